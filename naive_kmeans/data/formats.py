"""File format dispatch with size limits, text decoding, and the ARFF parser."""

import codecs
import re
from pathlib import Path

import webencodings

from .. import validation
from . import dialect
from .arrays import is_binary_mat, read_mat, read_npy
from .binary import describe_binary_file
from .metadata import SourceFile
from .text import RawTable, read_text
from .workbook import read_workbook

WORKBOOK_SUFFIXES = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")
ENCODING_EXAMPLES = (
    "cp1252 (Western European), cp1250 (Central European), cp1251 (Cyrillic), "
    "cp932 (Japanese), gbk (Chinese), cp949 (Korean) or utf-16-le"
)
READ_CHUNK_BYTES = 2**20
JSON_PATTERN = re.compile(r'\s*(\[\s*[\[{]|\{\s*"|\[[-\d\s.,]+\]\s*\Z)')
ARFF_STRING_PATTERN = r"""'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*\""""
ARFF_ATTRIBUTE_PATTERN = re.compile(
    rf"(?im)^[ \t]*@attribute\s+({ARFF_STRING_PATTERN}|[^\s{{]+)\s*(\{{|\w+)"
)
ARFF_DATA_PATTERN = re.compile(r"(?im)^[ \t]*@data\b")
ARFF_STRING_OR_COMMENT_PATTERN = re.compile(rf"(?<![^\s,])(?:({ARFF_STRING_PATTERN})|%.*)")
ARFF_SPARSE_OR_RELATIONAL_PATTERN = re.compile(r"(?im)^[ \t]*(\{|@end\b)")
ARFF_MISSING_VALUE = "?"
NOMINAL_REASON = "nominal"
EXCLUSION_REASON_BY_ARFF_TYPE = {"{": NOMINAL_REASON, "string": "text", "date": "dates or times"}


def read_file(
    path: Path, encoding: str = "UTF-8", header: int | None = None, decimal: str | None = None
) -> RawTable:
    """Read the table at `path` with the reader for its format.

    `encoding`, `header` and `decimal` are the parameters of `load`.
    """
    validation.check_limit("bytes of table", path.stat().st_size, str(path))
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return read_npy(path)
    if is_binary_mat(path):
        return read_mat(path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, header, decimal)
    text = _decode_file(path, encoding)
    if JSON_PATTERN.match(text):
        lines_argument = ", lines=True" if re.search(r"}\s*\n{", text) else ""
        raise ValueError(
            f"{path} is JSON, which is not supported. To convert it to CSV in Python: "
            f"pandas.read_json({path.name!r}{lines_argument}).to_csv('table.csv', index=False)"
        )
    if suffix == ".arff":
        return read_arff(text, path)
    return read_text(text, header, decimal, is_from_workbook=False)


def compute_file_signature(path: Path) -> str | None:
    """Return the size and modification time of `path`, or None for a pipe (not rereadable)."""
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}" if path.is_file() else None


def validate_source_unchanged(source_file: SourceFile) -> None:
    """Raise ValueError if `source_file` is a pipe, or was modified or deleted after loading."""
    if source_file.signature is None:
        raise ValueError(
            f"{source_file.name} must be read again, but is a pipe: save it as a file first"
        )
    if compute_file_signature(source_file.path) != source_file.signature:
        raise ValueError(
            f"{source_file.path.name} must be read again, but was modified or deleted after loading"
        )


def reload_source(source_file: SourceFile) -> RawTable:
    """Reread all rows and columns of `source_file`."""
    validate_source_unchanged(source_file)
    return read_file(source_file.path, **source_file.read_options)


def _decode_file(path: Path, encoding: str) -> str:
    """Return the text of `path` with LF line endings. A byte order mark overrides `encoding`."""
    try:
        "".encode(encoding)
        fallback_encoding = webencodings.Encoding(encoding, codecs.lookup(encoding))
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from None
    content = _read_bytes(path)
    try:
        text, _ = webencodings.decode(content, fallback_encoding, "strict")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        hint = f"save it as CSV in UTF-8, or pass --encoding, such as {ENCODING_EXAMPLES}"
        message = describe_binary_file(path, content) or f"{path} is not {encoding} text: {hint}"
        raise ValueError(message) from None
    validation.check_limit("rows", text.count("\n"), str(path))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read_bytes(path: Path) -> bytes:
    """Return the content of `path`. The size limit of a pipe is checked while it is read."""
    if path.is_file():
        return path.read_bytes()
    content = bytearray()
    with path.open("rb") as file:
        while chunk := file.read(READ_CHUNK_BYTES):
            content += chunk
            validation.check_limit("bytes of table", len(content), str(path))
    return bytes(content)


def read_arff(text: str, path: Path) -> RawTable:
    """Parse dense ARFF `text` by converting its data section to CSV with the same line numbers."""
    declarations, *data_sections = ARFF_DATA_PATTERN.split(text, maxsplit=1)
    attributes = ARFF_ATTRIBUTE_PATTERN.findall(declarations)
    if not attributes or not data_sections or ARFF_SPARSE_OR_RELATIONAL_PATTERN.search(text):
        raise ValueError(
            f"{path} cannot be read as ARFF, which requires @attribute lines, @data, "
            "and rows that are neither sparse nor relational"
        )
    column_names = [_unquote_arff_value(name) for name, _ in attributes]
    declared_exclusions = {
        column_index: reason
        for column_index, (_, attribute_type) in enumerate(attributes)
        if (reason := EXCLUSION_REASON_BY_ARFF_TYPE.get(attribute_type.lower()))
    }

    (data_text,) = data_sections
    delimiter = "," if "," in ARFF_STRING_OR_COMMENT_PATTERN.sub("", data_text) else " "
    csv_text = ARFF_STRING_OR_COMMENT_PATTERN.sub(_convert_to_csv, data_text.replace(",\t", ","))
    return RawTable(
        column_names=column_names,
        text="\n" * declarations.count("\n") + dialect.normalize_text(csv_text, delimiter),
        delimiter=delimiter,
        declared_exclusions=declared_exclusions,
    )


def _unquote_arff_value(value: str) -> str:
    return re.sub(r"""\\([\\'"%])""", r"\1", value[1:-1]) if value[0] in "'\"" else value


def _convert_to_csv(match: re.Match[str]) -> str:
    """Return a quoted CSV cell if `match` is an ARFF string, or "" if it is a comment."""
    return '"' + _unquote_arff_value(match[1]).replace('"', '""') + '"' if match[1] else ""
