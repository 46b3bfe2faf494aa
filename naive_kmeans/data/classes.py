"""Parsing of ground-truth classes, which are compared with clusters and never used as features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import validation
from ..algorithm import Labels
from ..log import format_names
from .cells import MISSING_VALUES, is_number, parse_number
from .columns import Column, build_columns, find_column_indices
from .formats import ARFF_MISSING_VALUE, NOMINAL_REASON, reload_source
from .metadata import SourceFile
from .table import Classes


def factorize_labels(cells: Any) -> tuple[Labels, np.ndarray]:
    """Encode `cells` as indices into their sorted unique values, and return both arrays.

    The index of a missing value is −1.
    """
    import pandas as pd

    if not _is_ordered_categorical(cells):
        cells = np.asarray(cells, object if isinstance(cells, Sequence) else None)
    try:
        codes, unique_values = pd.factorize(cells, sort=True)
    except TypeError as error:
        raise ValueError(
            f"each element of classes or labels must be a single string or number ({error})"
        ) from None
    return codes, np.asarray(unique_values, object)


def _is_ordered_categorical(cells: object) -> bool:
    return getattr(getattr(cells, "dtype", None), "ordered", False)


def parse_classes(cells: Any, point_count: int) -> Classes:
    """Convert `cells` to classes whose names are in categorical, numeric or alphabetical order."""
    import pandas as pd

    if np.ndim(cells) != 1 or len(cells) != point_count:
        raise ValueError(
            f"classes must be a column name or have one value for each of {point_count} points, "
            f"got shape {np.shape(cells)}"
        )
    codes, unique_values = factorize_labels(cells)
    texts = [_format_class_name(value) for value in unique_values]
    missing_markers = _get_missing_markers(cells, texts)
    class_names = [text for text in dict.fromkeys(texts) if text not in missing_markers]
    if not _is_ordered_categorical(cells):
        class_names.sort(key=parse_number if all(map(is_number, class_names)) else None)
    validation.check_limit("classes", len(class_names), f"{len(class_names):,} distinct values")
    if not class_names:
        raise ValueError(f"classes has a missing value for all {point_count} points")
    # The appended empty string maps the code −1, a missing class, to −1.
    class_index_by_code = pd.Index(class_names).get_indexer(pd.Index([*texts, ""]))
    return Classes(codes=class_index_by_code[codes], names=tuple(class_names))


def _get_missing_markers(cells: object, texts: list[str]) -> set[str]:
    """Return the strings that denote a missing class among `texts`."""
    if hasattr(getattr(cells, "dtype", None), "categories"):  # Every category is a declared class.
        return {""}
    non_missing_texts = [text for text in texts if text not in MISSING_VALUES]
    if non_missing_texts and all(map(is_number, non_missing_texts)):
        return set(MISSING_VALUES)
    # Among text values such as "Mild" and "Severe", "None" is a valid class.
    return set(MISSING_VALUES) - {"None"}


def read_class_cells(column: Column) -> Any:
    """Return the unparsed cells of `column`, as a Categorical if ARFF declares it nominal."""
    import pandas as pd

    cells = column.to_row_names()
    if column.source.declared_exclusions.get(column.index) == NOMINAL_REASON:
        return pd.Categorical(np.where(cells == ARFF_MISSING_VALUE, "", cells))
    return cells


def read_column_from_file(
    source_file: SourceFile | None,
    selector: str | int,
    row_indices: Labels,
    loaded_column_names: list[str],
) -> Any:
    """Reload `source_file` and return the cells of the excluded class column `selector`."""
    if source_file is None:
        raise ValueError(
            f"{selector!r} in classes matches no column among: {format_names(loaded_column_names)}"
        )
    columns = build_columns(reload_source(source_file))
    (column_index,) = find_column_indices([column.name for column in columns], selector, "classes")
    return read_class_cells(columns[column_index])[row_indices]


def _format_class_name(value: object) -> str:
    is_integral_float = isinstance(value, float) and value.is_integer()
    return str(value).removesuffix(".0") if is_integral_float else str(value).strip()
