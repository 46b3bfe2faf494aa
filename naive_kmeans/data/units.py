"""Detection of columns in different units, where one column would dominate the distances."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..algorithm import Floats
from ..log import log_warning
from ..sampling import compute_sample_stride
from .cells import KNOWN_UNIT_PATTERN, normalize_name
from .columns import format_exclude_option
from .table import Scaling, Table

# The *_STD_RATIO constants are relative to the median of the columns' standard deviations.
MIN_MIXED_UNITS_STD_RATIO = 5
MIN_WITHIN_GROUP_STD_RATIO = 0.2
MAX_WITHIN_GROUP_STD_RATIO = 2.5
# A gap wider than MIN_GROUP_GAP_FRACTION of a column's standard deviation separates two groups of
# values.
MIN_GROUP_GAP_FRACTION = 0.4
ROW_SAMPLE_SIZE = 2000
MIN_IDENTIFIER_UNIQUE_FRACTION = 0.9
# MAX_PLAUSIBLE_DISTANCE_RATIO is relative to the range of the standardized points, and exceeds the
# extent of the explorer's axes.
MAX_PLAUSIBLE_DISTANCE_RATIO = 10

LATITUDE_NAME_PATTERN = re.compile(r"(.* )?lat(itude)?")
LONGITUDE_NAME_PATTERN = re.compile(r"(.* )?(lng|lon(g|gitude)?)")
# Programs generate names such as V1 and V2 for arbitrary columns, so the stems in
# GENERIC_STEM_PATTERN imply no unit.
GENERIC_STEM_PATTERN = re.compile(r"|v|x|col(umn)?|var(iable)?|feat(ure)?|attr(ibute)?|field")
RATE_TOKENS = frozenset({"/", "per", "pro", "je", "par", "por"})
# The units in AMBIGUOUS_UNIT_PATTERN can also denote a statistic, a direction, a period or a count
# of arbitrary items.
AMBIGUOUS_UNIT_PATTERN = re.compile(r"min|in|second|hour|day|week|month|year|yr|(count|unit|pc)s?")


class ScaleChoice(NamedTuple):
    """The decision whether to standardize a table, with its reason."""

    standardize: bool
    reason: str  # `reason` is a clause that can follow "since".


def choose_scale(table: Table) -> ScaleChoice:
    """Choose to standardize `table` if its largest standard deviation is probably due to a unit."""
    if table.photo_shape or table.scaling:
        return ScaleChoice(standardize=False, reason="the columns share one scale")
    if len(table.columns) > 1 and has_shared_unit(table.columns):
        return ScaleChoice(standardize=False, reason="the column names suggest one shared unit")
    std_by_column = {}
    for column_index, values in enumerate(table.points.T):
        column_std = np.std(values - values[0])
        if column_std > 2 * np.spacing(abs(values[0])):  # Ignore variation from rounding error.
            std_by_column[column_index] = column_std
    if len(std_by_column) < 2:
        return ScaleChoice(standardize=False, reason="at most one column varies")
    dominant_index = max(std_by_column, key=std_by_column.__getitem__)
    max_std = std_by_column[dominant_index]
    median_std = median_low(std_by_column.values())
    sample = _sample_points(table)[:, dominant_index]
    column_name = table.columns[dominant_index]
    reference_name = "the median column" if len(std_by_column) > 2 else "the other column"
    if max_std < MIN_MIXED_UNITS_STD_RATIO * median_std:
        reason = (
            f"{column_name} varies less than {MIN_MIXED_UNITS_STD_RATIO} times as much as "
            f"{reference_name}"
        )
        return ScaleChoice(standardize=False, reason=reason)
    within_group_ratio = _compute_within_group_std(sample) / median_std
    if MIN_WITHIN_GROUP_STD_RATIO < within_group_ratio < MAX_WITHIN_GROUP_STD_RATIO:
        reason = f"the large variance of {column_name} comes from well-separated groups"
        return ScaleChoice(standardize=False, reason=reason)

    reason = f"{column_name} varies {max_std / median_std:,.0f} times as much as {reference_name}"
    is_mostly_unique = len(np.unique(sample)) >= MIN_IDENTIFIER_UNIQUE_FRACTION * len(sample)
    if dominant_index == 0 and is_mostly_unique and not np.any(sample % 1) and table.source_file:
        reason += f" (if it is an identifier, pass {format_exclude_option([column_name])})"
    return ScaleChoice(standardize=True, reason=reason)


def describe_mixed_units(table: Table) -> str:
    """Return the reason to standardize `table`, or an empty string if there is none."""
    choice = choose_scale(table)
    return choice.reason if choice.standardize else ""


def warn_about_mixed_units(table: Table) -> None:
    if reason := describe_mixed_units(table):
        log_warning(
            f"{reason}, so it may dominate the distances. "
            "Pass standardize=True to give all columns the same scale."
        )


def reject_means_in_original_units(means: Floats, points: Floats, scaling: Scaling) -> None:
    """Raise ValueError if `means` are near the standardized `points` only after `scaling`.

    Means within MAX_PLAUSIBLE_DISTANCE_RATIO are also valid in standard units, so they cause only
    a warning.
    """
    standardized_means = _to_standard_units(means, scaling)
    if _is_near_bounds(means, points).any():
        return
    if not _is_near_bounds(standardized_means, points).all():
        return
    suggestion = _format_means(standardized_means)
    max_distance = _compute_distances_to_bounds(means, points).max()
    if max_distance > MAX_PLAUSIBLE_DISTANCE_RATIO * max(np.ptp(points), 1):
        raise ValueError(
            "the initial means in init are in the original units, but a standardized run expects "
            f'standard units, got "{_format_means(means)}": try "{suggestion}"'
        )
    log_warning(
        "The initial means in init were read in standard units, and all are outside the range of "
        f'the points. If they are in the original units, use "{suggestion}".'
    )


def reject_means_in_standard_units(means: Floats, table: Table) -> None:
    """Raise ValueError if `table` has mixed units and `means` match only its z-scores."""
    sample = _sample_points(table)
    # A mean is out of range if it is outside the bounds in at least half of the columns.
    is_out_of_range = np.mean(_compute_distances_to_bounds(means, sample) > 0, axis=1) >= 1 / 2
    scaling = Scaling(center=sample.mean(axis=0), scale=sample.std(axis=0))
    standardized_sample = _to_standard_units(sample, scaling)
    if (
        is_out_of_range.all()
        and describe_mixed_units(table)
        and _is_near_bounds(means, standardized_sample).all()
    ):
        raise ValueError(
            "the initial means in init are in standard units, but explicit means disable automatic "
            "standardization: pass --standardize, or --no-standardize if they are in the original "
            f'units (in Python, standardize=). init is "{_format_means(means)}"'
        )


def _sample_points(table: Table) -> Floats:
    return table.points[:: compute_sample_stride(len(table.points), ROW_SAMPLE_SIZE)]


def _format_means(means: Floats) -> str:
    return " ".join(",".join(f"{coordinate:.4g}" for coordinate in mean) for mean in means)


def _to_standard_units(points: Floats, scaling: Scaling) -> Floats:
    return (points - scaling.center) / np.where(scaling.scale > 0, scaling.scale, 1)


def _compute_distances_to_bounds(means: Floats, points: Floats) -> Floats:
    """Return the distances from `means` to the range of `points`, of shape (k, column_count)."""
    return abs(means - means.clip(points.min(axis=0), points.max(axis=0)))


def _is_near_bounds(means: Floats, standardized_points: Floats) -> NDArray[np.bool_]:
    """Return a (k,) mask of the means within one standard deviation of the points' bounding box."""
    return _compute_distances_to_bounds(means, standardized_points).max(axis=1) <= 1


def is_latitude_longitude(column_names: Sequence[str]) -> bool:
    """Return whether `column_names` are a latitude followed by a longitude."""
    normalized_names = [normalize_name(name) for name in column_names]
    patterns = (LATITUDE_NAME_PATTERN, LONGITUDE_NAME_PATTERN)
    return len(normalized_names) == 2 and all(map(re.fullmatch, patterns, normalized_names))


def has_shared_unit(column_names: Sequence[str]) -> bool:
    """Return whether `column_names` imply that all columns have the same unit.

    Examples are x and y, latitude and longitude, east_km and north_km, and PC1 and PC2.
    """
    normalized_names = [normalize_name(re.sub(r"[][()]", " ", name)) for name in column_names]
    units = {_parse_unit_suffix(name) for name in normalized_names}
    stems = {re.sub(r"[\d ]", "", name) for name in normalized_names}
    if (
        set(normalized_names) <= {"x", "y", "z"}
        or is_latitude_longitude(column_names)
        or is_latitude_longitude(column_names[::-1])
    ):
        return True
    if len(units) == 1 and None not in units:
        return True
    return len(stems) == 1 and not GENERIC_STEM_PATTERN.fullmatch(min(stems))


def _parse_unit_suffix(name: str) -> tuple[str, ...] | None:
    """Return the complete unit that ends the lowercase column `name`, such as "km per h".

    Return None if the suffix is ambiguous ("min") or only a denominator ("per kg", "30 days").
    """
    tokens = name.split()
    suffix: list[str] = []
    while tokens and (tokens[-1] in RATE_TOKENS or KNOWN_UNIT_PATTERN.fullmatch(tokens[-1])):
        suffix.insert(0, tokens.pop())
    if not suffix or suffix[0] in RATE_TOKENS or AMBIGUOUS_UNIT_PATTERN.fullmatch(suffix[0]):
        return None
    is_after_number = bool(tokens) and tokens[-1].isdecimal()
    return None if is_after_number else tuple(suffix)


def _compute_within_group_std(values: Floats) -> float:
    """Return the pooled standard deviation of the single-linkage groups in the 1-D `values`."""
    sorted_values = np.sort(values - values[0])
    is_group_boundary = np.diff(sorted_values) > MIN_GROUP_GAP_FRACTION * sorted_values.std()
    groups = np.split(sorted_values, 1 + np.flatnonzero(is_group_boundary))
    sum_of_squares = sum(len(group) * group.var() for group in groups)
    return np.sqrt(sum_of_squares / len(values))
