"""Readers for NumPy .npy files and MATLAB .mat files that contain one 2-D numeric array."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .. import validation
from ..log import format_names
from .text import RawTable

FLOAT_BYTES = 8
MAT_HEADER_BYTES = 128
NUMERIC_MAT_CLASSES = {"double", "single", "logical"} | {
    f"{prefix}int{bits}" for prefix in ("", "u") for bits in (8, 16, 32, 64)
}


class RawArray(RawTable):
    """A table with no header, whose cells come from an array of shape (rows, columns)."""

    def __init__(self, array: np.ndarray) -> None:
        super().__init__([f"column {index + 1}" for index in range(array.shape[1])])
        self.array = array
        self.columns = list(array.T)

    def iter_text_rows(self) -> Iterator[list[str]]:
        return (list(map(str, row)) for row in self.array)

    def locate_cell(self, row_index: int, column_index: int) -> tuple[str, str]:
        return f"row {row_index + 1}", str(self.array[row_index, column_index])


def read_npy(path: Path) -> RawArray:
    """Read `path` through a memory map, which checks the file size and never unpickles."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # A corrupt header raises several undocumented types.
        raise ValueError(f"{path} cannot be read as a numeric .npy array: {error}") from None
    _validate_shape(array.shape, path)
    return _build_table(array, path)


def is_binary_mat(path: Path) -> bool:
    """Return whether `path` is a binary MAT-file. Octave and `save -ascii` write text instead."""
    if path.suffix.lower() != ".mat" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"\0" in file.read(MAT_HEADER_BYTES)


def read_mat(path: Path) -> RawArray:
    """Read the only numeric matrix in `path`, ignoring scalars and non-numeric variables."""
    from scipy.io import loadmat, whosmat

    with _convert_mat_errors(path):
        variables = whosmat(path)
    matrix_shapes = {
        name: shape
        for name, shape, mat_class in variables
        if mat_class in NUMERIC_MAT_CLASSES and len(shape) == 2 and shape[0] * shape[1] > 1
    }
    if len(matrix_shapes) != 1:
        contents = format_names(
            [f"{name} ({_format_shape(shape)} {mat_class})" for name, shape, mat_class in variables]
        )
        message = (
            f"{path} must contain exactly one 2-D numeric array, got {contents or 'no variables'}"
        )
        if matrix_shapes:
            expression = f"scipy.io.loadmat({str(path)!r})[{next(iter(matrix_shapes))!r}]"
            message += f". To extract one in Python: numpy.save('table.npy', {expression})"
        raise ValueError(message)
    ((name, shape),) = matrix_shapes.items()
    _validate_shape(shape, path)  # Validate `shape` before the data is decompressed.
    with _convert_mat_errors(path):
        array = loadmat(path, variable_names=[name])[name]
    return _build_table(array, path)


@contextmanager
def _convert_mat_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        raise ValueError(
            f"{path} is a version 7.3 MAT-file, which is not supported. "
            "In MATLAB, save the file with the option -v7"
        ) from None
    except Exception as error:  # A corrupt file raises several undocumented types.
        raise ValueError(f"{path} cannot be read as a MAT-file: {error}") from None


def _validate_shape(shape: tuple[int, ...], path: Path) -> None:
    if len(shape) != 2:
        raise ValueError(f"{path} must contain a 2-D array, got shape {shape}")
    row_count, column_count = shape
    validation.check_limit("rows", row_count, str(path))
    validation.check_limit("columns", column_count, f"{path}, of shape {_format_shape(shape)},")
    validation.check_limit("bytes of table", row_count * column_count * FLOAT_BYTES, str(path))


def _format_shape(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))


def _build_table(array: np.ndarray, path: Path) -> RawArray:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{path} must contain real numbers, got dtype {array.dtype}")
    dtype = np.dtype(np.uint8) if array.dtype == bool else array.dtype.newbyteorder("=")
    return RawArray(np.array(array, dtype))  # Copy the array so that the memory map is closed.
