"""Detection of unsupported binary file formats, with hints for converting them."""

from pathlib import Path
from typing import NamedTuple

EXPORT_HINT = "Export the table as CSV from the program that created it"
EXTRACT_HINT = "Extract the table from the archive first"
NUL_SEARCH_BYTES = 4096


class BinaryFormat(NamedTuple):
    """An unsupported file format, identified by its suffixes or its magic bytes."""

    description: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...] = ()
    # `pandas_reader` names the pandas function that reads the format, if any.
    pandas_reader: str = ""
    hint: str = EXPORT_HINT  # `hint` is used only if `pandas_reader` is empty.


BINARY_FORMATS = (
    BinaryFormat(
        "a Parquet file", (".parquet", ".pq"), signatures=(b"PAR1",), pandas_reader="read_parquet"
    ),
    BinaryFormat(
        "an Arrow or Feather file",
        (".feather", ".arrow"),
        signatures=(b"ARROW1",),
        pandas_reader="read_feather",
    ),
    BinaryFormat("an ORC file", (".orc",), pandas_reader="read_orc"),
    BinaryFormat(
        "a Stata file", (".dta",), signatures=(b"<stata_dta>",), pandas_reader="read_stata"
    ),
    BinaryFormat(
        "an SPSS file", (".sav", ".zsav"), signatures=(b"$FL2", b"$FL3"), pandas_reader="read_spss"
    ),
    BinaryFormat("a SAS file", (".sas7bdat", ".xpt"), pandas_reader="read_sas"),
    BinaryFormat("an R data file", (".rds", ".rda", ".rdata"), hint="In R, use write.csv"),
    BinaryFormat(
        "a Python pickle", (".pkl", ".pickle", ".joblib"), signatures=(b"\x80\x04", b"\x80\x05")
    ),
    BinaryFormat("an HDF5 file", (".h5", ".hdf5", ".jld2"), signatures=(b"\x89HDF",)),
    BinaryFormat("an SQLite database", (".sqlite", ".sqlite3"), signatures=(b"SQLite format 3",)),
    BinaryFormat("an Apple Numbers document", (".numbers",)),
    BinaryFormat("a Word document", (".doc", ".docx")),
    BinaryFormat("a PDF document", (".pdf",), signatures=(b"%PDF-",)),
    BinaryFormat("a NumPy archive", (".npz",), hint="Save a single array with numpy.save"),
    BinaryFormat(
        "a NumPy array",
        suffixes=(),
        signatures=(b"\x93NUMPY",),
        hint="Rename the file to end in .npy",
    ),
    BinaryFormat(
        "a MAT-file", suffixes=(), signatures=(b"MATLAB ",), hint="Rename the file to end in .mat"
    ),
    BinaryFormat(
        "a ZIP archive",
        (".zip",),
        signatures=(b"PK\x03\x04",),
        hint=f"{EXTRACT_HINT} or, if it is a workbook, rename it to end in .xlsx",
    ),
    BinaryFormat(
        "a compressed file or an archive",
        (".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".tar"),
        signatures=(b"\x1f\x8b",),
        hint=EXTRACT_HINT,
    ),
)


def describe_binary_file(path: Path, content: bytes) -> str | None:
    """Return an error message for `content` that failed to decode, or None if it may be text."""
    # The suffix takes precedence, since several formats are ZIP or gzip containers.
    matches = [
        candidate for candidate in BINARY_FORMATS if path.suffix.lower() in candidate.suffixes
    ]
    matches += [
        candidate for candidate in BINARY_FORMATS if content.startswith(candidate.signatures)
    ]
    if matches:
        binary_format = matches[0]
        hint = binary_format.hint
        if reader := binary_format.pandas_reader:
            conversion = f"pandas.{reader}({str(path)!r}).to_csv('table.csv', index=False)"
            hint = f"To convert it to CSV in Python: {conversion}"
        return f"{path} is {binary_format.description}, which is not supported. {hint}"
    if b"\0\0\0\0" in content[:NUL_SEARCH_BYTES]:  # Four zero bytes contain a NUL even in UTF-16.
        return f"{path} is a binary file of an unknown format. {EXPORT_HINT}"
    return None
