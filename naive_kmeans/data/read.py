"""Loading of a built-in data set or a file, and selection of the rows and columns to cluster."""

import os
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import defaults, validation
from ..algorithm import Floats, Labels
from ..log import format_names, log_warning
from . import photo
from .cells import CODE_NAME_PATTERN, DATE_NAME_PATTERN, is_text, matches_name
from .classes import parse_classes, read_class_cells
from .columns import (
    DEFAULT_COLUMN_NAME_PATTERN,
    Column,
    ColumnSelector,
    build_columns,
    find_column_indices,
    find_row_name_column,
    format_exclude_option,
)
from .formats import compute_file_signature, read_file
from .metadata import ReadOptions, SourceFile, SourceMatch, SourceMetadata
from .restore import build_restore_hints
from .table import (
    CLASS_COLUMN_REASON,
    EXCLUDE_OPTION_REASON,
    NOT_SELECTED_REASON,
    OVER_COLUMN_LIMIT_REASON,
    ROW_NAMES_REASON,
    Classes,
    Table,
    build_table,
)
from .totals import find_totals

MAX_CODE_LEVELS = 20  # A level is one distinct value of a categorical code.
# A named column with more than MAX_LEVELS_WITH_HEADER consecutive integers is usually a count.
MAX_LEVELS_WITH_HEADER = 5
MIN_MEAN_ROWS_PER_LEVEL = 4
MIN_CLASS_LEVELS = 3  # A last column with two levels may be a binary feature.
# A row counter need not always increase by 1, because some rows may have been deleted.
MIN_UNIT_INCREMENT_FRACTION = 0.8
MIN_ROW_COUNTER_LENGTH = 4
SPREADSHEET_DATE_RANGE = range(25_569, 55_154)  # SPREADSHEET_DATE_RANGE spans 1970 to 2050.
# --exclude is suggested only if at least MIN_DROPPED_ROW_FRACTION of the rows are dropped.
MIN_DROPPED_ROW_FRACTION = 0.1
# The warning about missing values lists at most MAX_REPORTED_COLUMNS columns.
MAX_REPORTED_COLUMNS = 3
MAX_SUGGESTED_EXCLUSIONS = 5
DIGITS_PIXEL_COUNT = 64


class ReadResult(NamedTuple):
    """The selected rows and columns of a source, before standardization."""

    values: dict[str, np.ndarray]  # Each column name maps to an array of shape (point_count,).
    rows: Labels  # `rows` contains the 1-based data row numbers of the points.
    classes: Classes | None
    metadata: SourceMetadata

    def to_table(self, standardize: bool) -> Table:
        exclusion_reasons = self.metadata.excluded_columns.values()
        return build_table(
            self.values,
            self.rows,
            standardize=standardize,
            metadata=self.metadata,
            source_match=SourceMatch(column_names=tuple(self.values), is_unmodified=True),
            classes=self.classes,
            row_names=self.metadata.row_names,
            has_extra_columns=OVER_COLUMN_LIMIT_REASON in exclusion_reasons,
        )


def read_source(
    data: validation.FilePath,
    columns: ColumnSelector | None = None,
    encoding: str = "UTF-8",
    exclude: ColumnSelector | None = None,
    header: int | None = None,
    decimal: str | None = None,
    classes: str | int | None = None,
    row_names: str | int | None = None,
    max_columns: int | None = None,
) -> ReadResult:
    """Read `data`, a data set name or a path, and select its feature columns and complete rows.

    At most `max_columns` columns are selected. The other parameters are those of `load`.
    """
    validation.validate_read_options(header, decimal)
    path = _resolve_source_path(data)
    read_options = ReadOptions(encoding=encoding, header=header, decimal=decimal)
    is_built_in = data in defaults.BUILT_IN_DATASETS
    source_file = SourceFile(
        name=os.fspath(data),
        path=path.absolute(),
        is_built_in=is_built_in,
        signature=compute_file_signature(path),
        read_options=ReadOptions() if is_built_in else read_options,
    )
    if photo.is_photo(path):
        if (columns, exclude, classes, row_names) != (None,) * 4:
            raise ValueError(
                f"{data} is a photo, so columns, exclude, classes and row_names are not supported"
            )
        channels, pixel_numbers, photo_shape = photo.read_photo(path)
        metadata = SourceMetadata(
            file=source_file, column_names=tuple(channels), photo_shape=photo_shape
        )
        return ReadResult(values=channels, rows=pixel_numbers, classes=None, metadata=metadata)

    if data == "iris" and columns is None and exclude is None:
        columns = [1, 2]  # The Julia original uses the two sepal columns.
    if data == "digits" and columns is None:
        # Select all pixels explicitly, because some would be excluded as categorical codes.
        columns = range(1, DIGITS_PIXEL_COUNT + 1)
    all_columns = build_columns(read_file(path, **source_file.read_options))
    column_names = [column.name for column in all_columns]
    explicit_exclusions = {}
    for option_name, selector, reason in (
        ("exclude", exclude, EXCLUDE_OPTION_REASON),
        ("classes", classes, CLASS_COLUMN_REASON),
        ("row_names", row_names, ROW_NAMES_REASON),
    ):
        for column_index in find_column_indices(column_names, selector, option_name):
            explicit_exclusions[column_names[column_index]] = reason
    selected_columns, row_indices, exclusion_reasons = _select_columns_and_rows(
        all_columns, columns, explicit_exclusions, max_columns
    )
    values = {column.name: column.get_validated_values(row_indices) for column in selected_columns}
    values, row_indices = _drop_incomplete_rows(values, row_indices)

    auto_excluded_columns = [
        column
        for column in all_columns
        if column.name in exclusion_reasons
        and column.name not in explicit_exclusions
        and exclusion_reasons[column.name] != NOT_SELECTED_REASON
    ]
    auto_excluded_columns.sort(
        key=lambda column: exclusion_reasons[column.name] == OVER_COLUMN_LIMIT_REASON
    )
    # If `max_columns` columns are selected, a restored column replaces the last one.
    retained_columns = (
        selected_columns if max_columns is None else selected_columns[: max_columns - 1]
    )
    restore_hints = build_restore_hints(
        all_columns, retained_columns, auto_excluded_columns, row_indices
    )

    class_column = None
    parsed_classes = None
    for column_index in find_column_indices(column_names, classes, "classes"):
        class_cells = read_class_cells(all_columns[column_index])[row_indices]
        parsed_classes = parse_classes(class_cells, len(row_indices))
        class_column = column_names[column_index]
    explicit_name_columns = [
        column for column in all_columns if exclusion_reasons.get(column.name) == ROW_NAMES_REASON
    ]
    row_name_column = (
        explicit_name_columns[0] if explicit_name_columns else find_row_name_column(all_columns)
    )
    metadata = SourceMetadata(
        file=source_file,
        column_names=tuple(values),
        excluded_columns=exclusion_reasons,
        restore_hints=restore_hints,
        class_column=class_column,
        row_names=row_name_column.to_row_names()[row_indices] if row_name_column else None,
    )
    return ReadResult(values, rows=row_indices + 1, classes=parsed_classes, metadata=metadata)


def _select_columns_and_rows(
    columns: list[Column],
    selector: ColumnSelector | None,
    explicit_exclusions: dict[str, str],
    max_columns: int | None,
) -> tuple[list[Column], Labels, dict[str, str]]:
    """Return the selected columns, the selected row indices, and each excluded column's reason.

    `explicit_exclusions` maps the name of each column that the user excluded to its reason.
    """
    column_names = [column.name for column in columns]
    non_feature_reasons = {
        column.name: reason for column in columns if (reason := column.get_exclusion_reason())
    }
    row_indices = _exclude_summary_rows(columns, non_feature_reasons)
    if selector is None:
        requested_columns = columns
        reasons = non_feature_reasons | explicit_exclusions
        candidates = {
            column.name: column.values[row_indices]
            for column in columns
            if column.name not in reasons
        }
        reasons |= _infer_exclusions_from_values(candidates, len(columns))
    else:
        requested_indices = find_column_indices(column_names, selector, "columns")
        requested_columns = [columns[index] for index in requested_indices]
        reasons = {
            column.name: NOT_SELECTED_REASON
            for column in columns
            if column not in requested_columns
        }
        reasons |= explicit_exclusions
    usable_columns = [column for column in requested_columns if column.name not in reasons]
    selected_columns = usable_columns[:max_columns]
    for column in usable_columns[len(selected_columns) :]:
        reasons[column.name] = OVER_COLUMN_LIMIT_REASON
    ordered_reasons = {name: reasons[name] for name in column_names if name in reasons}
    if not selected_columns:
        raise ValueError(
            f"the table has no usable numeric column among: {format_names(ordered_reasons)}"
        )
    return selected_columns, row_indices, ordered_reasons


def _resolve_source_path(data: object) -> Path:
    if not isinstance(data, str | os.PathLike):
        raise ValueError(
            f"data must be a built-in data set name or a path, got {type(data).__name__}"
        )
    if data in defaults.BUILT_IN_DATASETS:
        file_name = "photo.png" if data == "photo" else f"{data}.csv"
        return Path(str(files("naive_kmeans_data") / file_name))
    path = validation.to_path(data)
    if not path.exists() or path.is_dir():
        dataset_names = ", ".join(defaults.BUILT_IN_DATASETS)
        raise ValueError(f"{data} is neither a file nor a built-in data set ({dataset_names})")
    return path


def _exclude_summary_rows(columns: list[Column], non_feature_reasons: dict[str, str]) -> Labels:
    """Return the indices of the rows of `columns` that are not totals or averages of others."""

    def get_row_label(row_index: int) -> str:
        cells = (column.cells[row_index] for column in columns)
        return " ".join(cell for cell in cells if isinstance(cell, str) and is_text(cell.strip()))

    row_indices = np.arange(len(columns[0].cells))
    feature_values = [column.values for column in columns if column.name not in non_feature_reasons]
    if not feature_values:
        return row_indices
    summary_indices = find_totals(np.array(feature_values).T, get_row_label)
    if summary_indices:
        row_descriptions = [
            f"row {index + 1} {get_row_label(index)}".strip() for index in summary_indices
        ]
        log_warning(
            f"Excluded as totals or averages of other rows: {format_names(row_descriptions)}."
        )
    return np.delete(row_indices, summary_indices)


def _drop_incomplete_rows(
    values: dict[str, Floats], row_indices: Labels
) -> tuple[dict[str, Floats], Labels]:
    """Return `values` and `row_indices` without the rows that have a missing value."""
    missing_masks = {
        name: mask for name, column in values.items() if (mask := np.isnan(column)).any()
    }
    if not missing_masks:
        return values, row_indices
    sorted_names = sorted(missing_masks, key=lambda name: -missing_masks[name].sum())
    is_incomplete = np.any(list(missing_masks.values()), axis=0)
    dropped_row_count = is_incomplete.sum()
    sorted_masks = [missing_masks[name] for name in sorted_names]
    hint = _format_missing_value_hint(sorted_masks, sorted_names, column_count=len(values))
    if is_incomplete.all():
        raise ValueError(
            f"every row of the table has a missing value, most often in {sorted_names[0]}.{hint}"
        )
    count_summary = ", ".join(
        f"{missing_masks[name].sum()} in {name}" for name in sorted_names[:MAX_REPORTED_COLUMNS]
    )
    noun = "row" if dropped_row_count == 1 else "rows"
    log_warning(
        f"Excluded {dropped_row_count} {noun} with a missing value ({count_summary}).{hint}"
    )
    complete_values = {name: column[~is_incomplete] for name, column in values.items()}
    return complete_values, row_indices[~is_incomplete]


def _format_missing_value_hint(
    missing_masks: list[NDArray[np.bool_]], column_names: list[str], column_count: int
) -> str:
    """Return an --exclude hint that would recover most of the dropped rows, or "".

    The result is "" if less than MIN_DROPPED_ROW_FRACTION of the rows are dropped.

    `missing_masks` and `column_names` are sorted by decreasing number of missing values.
    """
    row_count = len(missing_masks[0])
    max_excluded_count = min(MAX_SUGGESTED_EXCLUSIONS, column_count // 2, len(missing_masks))
    # Element i is the number of rows that are dropped if the first i columns are excluded.
    dropped_counts = [
        np.any(missing_masks[i:], axis=0).sum() for i in range(max_excluded_count + 1)
    ]
    if (
        dropped_counts[0] < MIN_DROPPED_ROW_FRACTION * row_count
        or 2 * dropped_counts[-1] >= dropped_counts[0]
    ):
        return ""
    # Stop when excluding more columns would recover only a small fraction of the dropped rows.
    excluded_count = next(
        i
        for i, dropped_count in enumerate(dropped_counts)
        if dropped_count - dropped_counts[-1] < MIN_DROPPED_ROW_FRACTION * dropped_counts[0]
    )
    retained_count = row_count - dropped_counts[excluded_count]
    quantifier = "all" if retained_count == row_count else f"{retained_count:,} of the"
    option = format_exclude_option(column_names[:excluded_count])
    return f" {option} would keep {quantifier} {row_count:,} rows."


def _infer_exclusions_from_values(
    candidates: dict[str, Floats], file_column_count: int
) -> dict[str, str]:
    """Return a reason for each of `candidates` that is mostly empty, a counter, a date or a code.

    Return an empty dictionary if all `candidates` would be excluded.
    """
    reasons = {
        name: "mostly empty" for name, values in candidates.items() if np.isnan(values).mean() > 0.5
    }
    for name, values in candidates.items():
        if name not in reasons and len(candidates) - len(reasons) > 2 and _is_row_counter(values):
            reasons[name] = "row counter"
        if (
            matches_name(DATE_NAME_PATTERN, name)
            and np.isin(values, SPREADSHEET_DATE_RANGE).mean() > 0.9
        ):
            reasons[name] = "spreadsheet serial dates"
    remaining_columns = {name: values for name, values in candidates.items() if name not in reasons}
    levels_by_name = {
        name: levels
        for name, values in remaining_columns.items()
        if (levels := _find_integer_levels(values))
    }
    continuous_column_count = len(remaining_columns) - len(levels_by_name)
    has_header = not all(map(DEFAULT_COLUMN_NAME_PATTERN.fullmatch, candidates))
    for name, levels in levels_by_name.items():
        codes = levels[1:] if levels[0] == -1 else levels  # The value −1 may denote outliers.
        is_index_sequence = codes[0] in (0, 1) and codes[-1] - codes[0] == len(codes) - 1
        has_code_values = is_index_sequence and continuous_column_count >= len(levels_by_name)
        if has_header and (len(levels) > MAX_LEVELS_WITH_HEADER or continuous_column_count < 2):
            has_code_values = False
        # In a file with no header, the class column is usually last. If its maximum is close to
        # that of the other columns, it is more likely to be a rating on the same scale.
        is_class = False
        if name == f"column {file_column_count}" and len(levels) >= MIN_CLASS_LEVELS:
            median_maximum = np.median([*map(np.nanmax, remaining_columns.values())])
            is_class = abs(levels[-1] - median_maximum) > 1
        if has_code_values or matches_name(CODE_NAME_PATTERN, name) or is_class:
            reasons[name] = f"categorical code with {len(levels)} distinct values"
    return reasons if len(reasons) < len(candidates) else {}


def _is_row_counter(values: Floats) -> bool:
    if len(values) < MIN_ROW_COUNTER_LENGTH or not values[0].is_integer():
        return False
    increments = np.diff(values[np.isfinite(values)])
    return bool(
        increments.size
        and np.all(increments >= 1)
        and np.mean(increments == 1) >= MIN_UNIT_INCREMENT_FRACTION
    )


def _find_integer_levels(values: Floats) -> list[float]:
    """Return the sorted distinct `values` if they are a few repeated integers, else []."""
    # Test a short prefix first, which rejects most columns without sorting all of their values.
    for sample in (values[: MIN_MEAN_ROWS_PER_LEVEL * MAX_CODE_LEVELS], values):
        levels = np.unique(sample[np.isfinite(sample)])
        if len(levels) > MAX_CODE_LEVELS or np.any(levels % 1):
            return []
    if len(levels) > 1 and np.isfinite(values).sum() >= MIN_MEAN_ROWS_PER_LEVEL * len(levels):
        return list(levels)
    return []
