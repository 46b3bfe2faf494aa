"""Metadata about a table's source, and its attachment to the DataFrame that `load` returns."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from ..algorithm import Labels

ATTRS_KEY = "naive_kmeans.load"
ROWS_PER_CHECKSUM_BLOCK = 2**18


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read_file`, which are described in `load`."""

    encoding: str
    header: int | None
    decimal: str | None


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """A file that was read, with the information that is needed to read it again.

    Attributes
    ----------
    name
        The path or the built-in data set name that the user passed.
    path
        The absolute path of the file.
    is_built_in
        Whether the file is a built-in data set.
    signature
        The file's size and modification time, which are used to detect changes. A pipe has none.
    read_options
        The keyword arguments with which `read_file` reloads the file.
    """

    name: str
    path: Path
    is_built_in: bool
    signature: str | None
    read_options: ReadOptions


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceMetadata:
    """The result of reading a source, apart from its values.

    Attributes
    ----------
    file
        The file that was read, or None if the points did not come from a file.
    column_names
        The names of the selected feature columns.
    excluded_columns
        The exclusion reason for each excluded column name.
    restore_hints
        Hints with the --columns options that restore excluded numeric columns.
    class_column
        The name of the class column, if any.
    photo_shape
        The shape of the pixel array, if the source is a photo.
    row_names
        The names of the selected rows, if any.
    """

    file: SourceFile | None = None
    column_names: tuple[str, ...] = ()
    excluded_columns: Mapping[str, str] = field(default_factory=dict)
    restore_hints: tuple[str, ...] = ()
    class_column: str | None = None
    photo_shape: tuple[int, ...] | None = None
    row_names: np.ndarray | None = None

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def has_known_units(self) -> bool:
        return bool(self.photo_shape or (self.file and self.file.is_built_in))


EMPTY_METADATA = SourceMetadata()


class SourceMatch(NamedTuple):
    """The parts of a table that still equal its source, and to which the metadata applies.

    Attributes
    ----------
    column_names
        The names of the feature columns whose values are unchanged.
    scalings
        The center and scale of each unchanged column that `load` standardized.
    is_unmodified
        Whether the rows are the same, and no column was changed or added.
    """

    column_names: tuple[str, ...] = ()
    scalings: Mapping[str, Sequence[float]] = {}
    is_unmodified: bool = False

    def get_reloadable_file(self, metadata: SourceMetadata) -> SourceFile | None:
        """Return the file of `metadata` if it contains the complete table, otherwise None."""
        return metadata.file if self.is_unmodified and not metadata.photo_shape else None

    def get_photo_shape(self, metadata: SourceMetadata) -> tuple[int, ...] | None:
        """Return the photo shape of `metadata` if all pixels and channels are unchanged."""
        is_complete = self.is_unmodified and self.column_names == metadata.column_names
        return metadata.photo_shape if is_complete else None


NO_SOURCE_MATCH = SourceMatch()


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadRecord:
    """The state of a DataFrame when `load` returned it.

    Attributes
    ----------
    metadata
        The metadata of the source.
    rows
        The 1-based numbers of the data rows that were loaded.
    checksums
        The checksum of each feature column. `DataFrame.attrs` propagates through arithmetic, so
        checksums are needed to detect modified values.
    scalings
        The center and scale of each standardized column.
    """

    metadata: SourceMetadata
    rows: Labels
    checksums: Mapping[str, int]
    scalings: Mapping[str, Sequence[float]]

    def compare_to_source(
        self, values: Mapping[str, np.ndarray], rows: Labels, column_count: int
    ) -> SourceMatch:
        """Return which of the feature `values` and `rows` are unchanged since `load`.

        `column_count` is the number of columns that must be unchanged in an unmodified table.
        """
        unchanged_names = tuple(
            name
            for name, column in values.items()
            if name in self.checksums and self.checksums[name] == compute_checksum(column)
        )
        scalings = {name: self.scalings[name] for name in unchanged_names if name in self.scalings}
        is_unmodified = len(unchanged_names) == column_count and np.array_equal(rows, self.rows)
        return SourceMatch(unchanged_names, scalings, is_unmodified)


EMPTY_LOAD_RECORD = LoadRecord(
    metadata=EMPTY_METADATA, rows=np.arange(0), checksums={}, scalings={}
)


class LoadRecordHandle(str):
    """A reference to a LoadRecord that is stored in `DataFrame.attrs`.

    `to_parquet` and pickle serialize only its random string value, so no metadata is disclosed.
    """

    record: LoadRecord

    def __deepcopy__(self, _: object) -> "LoadRecordHandle":
        return self  # Avoid the deep copy of `attrs` that pandas makes in most operations.

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def compute_checksum(values: np.ndarray) -> int:
    """Return the CRC-32 of `values` as float64, converted in blocks to limit memory use."""
    checksum = 0
    for start_index in range(0, len(values), ROWS_PER_CHECKSUM_BLOCK):
        block = values[start_index : start_index + ROWS_PER_CHECKSUM_BLOCK]
        checksum = zlib.crc32(np.ascontiguousarray(block, float).data, checksum)
    return checksum
