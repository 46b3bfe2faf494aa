"""The public `load` function, which reads a built-in data set or a file into a DataFrame."""

import os
from collections.abc import Sequence

import pandas as pd

from .. import defaults, validation
from ..log import format_names, log_warning
from ..public_api import wrap_public_function
from .columns import ColumnSelector
from .formats import NOMINAL_REASON
from .metadata import ATTRS_KEY, LoadRecord, LoadRecordHandle, compute_checksum
from .read import read_source
from .table import (
    CLASS_COLUMN_REASON,
    EXCLUDE_OPTION_REASON,
    NOT_SELECTED_REASON,
    ROW_NAMES_REASON,
    standardize_columns_in_place,
)

# SILENT_EXCLUSION_REASONS cause no warning, because the user requested the exclusion or the column
# has no numbers.
SILENT_EXCLUSION_REASONS = (
    EXCLUDE_OPTION_REASON,
    NOT_SELECTED_REASON,
    CLASS_COLUMN_REASON,
    ROW_NAMES_REASON,
    NOMINAL_REASON,
    "text",
    "empty",
)


@wrap_public_function
def load(
    data: validation.FilePath = "iris",
    columns: ColumnSelector | None = None,
    standardize: bool = False,
    encoding: str = "UTF-8",
    *,
    exclude: ColumnSelector | None = None,
    header: int | None = None,
    decimal: str | None = None,
    classes: str | int | None = None,
    row_names: str | int | None = None,
) -> pd.DataFrame:
    """Read a table or a photo, and return its numeric feature columns as a DataFrame.

    Parameters
    ----------
    data
        The name of a built-in data set, or the path of a table or a photo.
    columns
        The columns to use, by name or 1-based position. The default is every numeric feature
        column, or the two sepal columns for "iris".
    standardize
        Whether to scale each column to mean 0 and standard deviation 1.
    encoding
        The encoding of a text file.
    exclude
        The columns to exclude, by name or 1-based position.
    header
        The 1-based line number of the header, or 0 for no header. By default, it is detected.
    decimal
        The decimal separator, "." or ",". By default, it is detected.
    classes
        The column of ground-truth classes. It is returned as the last column, with a categorical
        dtype, and is never used as a feature.
    row_names
        The column that names the rows for `show="names"`. It is excluded from the DataFrame. The
        default is the first text column whose values are all distinct.

    Returns
    -------
    pandas.DataFrame
        The rows with no missing value, or one row per pixel. The index is the 0-based position of
        each data row in the source, so it skips excluded rows.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> nk.load("iris", ["petal_length", "petal_width"], classes="species").shape
    (150, 3)
    """
    values, row_numbers, parsed_classes, metadata = read_source(
        data,
        columns=columns,
        encoding=encoding,
        exclude=exclude,
        header=header,
        decimal=decimal,
        classes=classes,
        row_names=row_names,
    )
    inferred_exclusions = {
        name: reason
        for name, reason in metadata.excluded_columns.items()
        if reason not in SILENT_EXCLUSION_REASONS
    }
    if inferred_exclusions and data not in defaults.BUILT_IN_DATASETS:
        log_warning(f"Excluded columns: {format_names(inferred_exclusions)}")

    scalings: dict[str, Sequence[float]] = {}
    standardize_columns_in_place(values, scalings, standardize)
    index: pd.Index
    if row_numbers[-1] == len(row_numbers):
        index = pd.RangeIndex(len(row_numbers))
    else:
        index = pd.Index(row_numbers.astype(int) - 1)
    dataframe = pd.DataFrame(values, index)
    if parsed_classes:
        dataframe[metadata.class_column] = pd.Categorical.from_codes(
            parsed_classes.codes, pd.Index(parsed_classes.names)
        )

    checksums = {name: compute_checksum(column) for name, column in values.items()}
    handle = LoadRecordHandle(os.urandom(8).hex())
    handle.record = LoadRecord(
        metadata=metadata, rows=row_numbers, checksums=checksums, scalings=scalings
    )
    dataframe.attrs[ATTRS_KEY] = handle
    return dataframe
