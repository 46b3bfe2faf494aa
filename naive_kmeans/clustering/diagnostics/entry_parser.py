"""Extraction of the labels and means from one history entry, for any common container type."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ... import defaults, validation
from ...algorithm import Floats, Labels
from ...data.table import Table

RECORDING_HINT = "history.append(copy.deepcopy((labels, means)))"
# A column of labels, or an array with one mean per point, has at least `MIN_ROWS_PER_VALUE` rows
# for each distinct value.
MIN_ROWS_PER_VALUE = 3


class RecordedArray(NamedTuple):
    """An array that was parsed from a history entry."""

    values: np.ndarray  # The shape is N for labels, and K × D or D × K for means.
    source: Any  # The original container is retained to detect aliasing.
    # If `source` has the wrong number of members or means, `recorded_size` is that number, and
    # `values` is the closest valid array.
    recorded_size: int | None = None


class EntryParser:
    """A parser for consecutive history entries of a loop over the points of `table`."""

    def __init__(self, table: Table) -> None:
        self.points = table.points
        self.column_names = table.columns
        # The mapping from each cluster key to the length of its member list in the previous entry.
        self.previous_member_counts: dict[Any, int] = {}

    def parse_entry(self, entry: Any, should_prefer_means: bool = False) -> list[RecordedArray]:
        """Return the labels and means in `entry`, in that order. Either may be absent.

        The list is empty if `entry` contains anything else, apart from scalars and None.
        If N is small, a container's shape may be valid for both labels and means. The container
        is then parsed as labels, unless `should_prefer_means` is true.
        """
        if single_array := self._parse_array(entry, should_prefer_means):
            return [single_array]
        if not isinstance(entry, tuple | list | Mapping):
            return []
        containers = [item for item in _get_values(entry) if not isinstance(item, Number | None)]
        arrays = [
            array
            for container in containers
            if (array := self._parse_array(container, should_prefer_means))
        ]
        arrays.sort(key=lambda array: array.values.ndim)
        is_unambiguous = len({array.values.ndim for array in arrays}) == len(containers)
        return arrays if is_unambiguous else []

    def _parse_array(self, source: Any, should_prefer_means: bool) -> RecordedArray | None:
        parsers = [
            self._parse_labels,
            self._parse_one_hot_labels,
            self._parse_member_lists,
            self._parse_means,
        ]
        for parser in reversed(parsers) if should_prefer_means else parsers:
            with suppress(TypeError, ValueError):
                if (values := parser(source)) is not None:
                    return self._collapse_means_per_point(RecordedArray(values, source))
        with suppress(TypeError, ValueError):
            return self._parse_miscounted_member_lists(source)
        return None

    def _collapse_means_per_point(self, array: RecordedArray) -> RecordedArray:
        """Keep one row per cluster if `array` repeats a cluster's mean for each of its points."""
        if array.values.shape != self.points.shape or not _has_few_distinct_rows(array.values):
            return array
        _, first_rows = np.unique(array.values, axis=0, return_index=True)
        return RecordedArray(array.values[np.sort(first_rows)], array.source, len(array.values))

    def _parse_one_hot_labels(self, source: Any) -> Labels | None:
        """Convert an N × K or K × N matrix with a single 1 for each point to N labels."""
        matrix = np.asarray(_get_values(source))
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            return None
        for rows in (matrix, matrix.T):
            if len(rows) != len(self.points) or not np.all((rows == 0) | (rows == 1)):
                continue
            if np.all(rows.sum(axis=1) == 1):
                return rows.argmax(axis=1)
        return None

    def _parse_labels(self, source: Any) -> Labels | None:
        labels = np.asarray(_get_values(source))
        is_single_member_list = isinstance(source, Mapping) and labels.ndim > 1 and len(source) == 1
        if is_single_member_list or not labels.size == len(self.points) == max(labels.shape):
            return None
        if labels.dtype.kind in "UO":  # Factorize string and object labels.
            return np.unique(labels.ravel(), return_inverse=True)[1]
        is_integral = labels.dtype.kind in "biu" or np.all(np.modf(labels)[0] == 0)
        return np.asarray(labels.ravel(), np.intp) if is_integral else None

    def _parse_member_lists(self, source: Any) -> Labels | None:
        """Convert `source`, one list of row indices or of points per cluster, to N labels."""
        point_count = len(self.points)
        member_lists = self._get_member_lists(source)
        member_counts = {key: len(members) for key, members in member_lists.items()}
        total_member_count = sum(member_counts.values())
        if total_member_count % point_count:
            return None
        if total_member_count > point_count:
            # The loop never clears its lists, so keep only the newly appended members.
            member_lists = {
                key: members[self.previous_member_counts.get(key, 0) :]
                for key, members in member_lists.items()
            }

        actual_members, member_labels = _flatten_member_lists(member_lists)
        row_indices = np.arange(point_count)[:, None]
        for expected_members in (row_indices, self.points):
            expected_order = np.lexsort(expected_members.T)
            actual_order = np.lexsort(actual_members.T)
            if np.array_equal(expected_members[expected_order], actual_members[actual_order]):
                self.previous_member_counts = member_counts
                return member_labels[actual_order][expected_order.argsort()]
        return None

    def _parse_miscounted_member_lists(self, source: Any) -> RecordedArray | None:
        """Parse member lists that contain some points twice, or omit some."""
        members, member_labels = _flatten_member_lists(self._get_member_lists(source))
        point_count = len(self.points)
        if len(members) == point_count or 2 * len(members) < point_count:
            return None
        label_by_member = dict(zip(map(tuple, members.tolist()), member_labels, strict=True))
        for candidates in (np.arange(point_count)[:, None], self.points):
            keys = list(map(tuple, candidates.tolist()))
            if not label_by_member.keys() <= set(keys):
                continue
            # A point that is in no list is drawn with the label of the nearest one that is.
            listed_rows = [row for row, key in enumerate(keys) if key in label_by_member]
            _, nearest_indices = KDTree(self.points[listed_rows]).query(self.points)
            labels = np.array([label_by_member[keys[row]] for row in listed_rows])[nearest_indices]
            return RecordedArray(labels, source, recorded_size=len(members))
        return None

    def _get_member_lists(self, source: Any) -> dict[Any, Any]:
        items = source.items() if isinstance(source, Mapping) else enumerate(source)
        return {key: self._get_rows(members) for key, members in items}

    def _get_rows(self, container: Any) -> Any:
        """Return the elements of `container`, with each record converted to its coordinates."""
        rows = _get_values(container)
        if not isinstance(rows, list | tuple):
            return rows
        return [
            [row.get(name) for name in self.column_names] if isinstance(row, Mapping) else row
            for row in rows
        ]

    def _parse_means(self, source: Any) -> Floats | None:
        column_count = self.points.shape[1]
        rows = self._get_rows(source)
        if not 0 < len(rows) <= defaults.SIZE_LIMIT_BY_UNIT["columns"]:
            return None
        # Broadcast the rows, because the average of an empty cluster may be a scalar NaN.
        means = np.array(np.broadcast_arrays(*rows))
        if column_count == 1 and means.ndim == 1:
            means = means[:, None]
        is_valid = means.ndim == 2 and column_count in means.shape and means.dtype.kind in "iuf"
        if is_valid and len(means) == len(self.points) and not _has_few_distinct_rows(means):
            # Reject N rows with a label column: they are per-point data, such as (label, distance).
            is_valid = find_label_column(means) is None
        return means if is_valid else None


def find_label_column(array: np.ndarray) -> int | None:
    """Return the index of the first column of `array` that has few distinct integer values."""
    for column_index, column in enumerate(array.T):
        if np.all(np.modf(column)[0] == 0) and _has_few_distinct_rows(column):
            return column_index
    return None


def _has_few_distinct_rows(array: np.ndarray) -> bool:
    return MIN_ROWS_PER_VALUE * len(np.unique(array, axis=0)) <= len(array)


def _flatten_member_lists(member_lists: Mapping[Any, Any]) -> tuple[np.ndarray, Labels]:
    """Return the members of all lists, one per row, and the cluster index of each."""
    has_integer_keys = all(map(validation.is_integer, member_lists))
    cluster_indices = list(member_lists) if has_integer_keys else range(len(member_lists))
    cluster_sizes = [len(members) for members in member_lists.values()]
    # Reject a (labels, means) pair before iterating over its N labels, which is slow.
    shapes = {np.shape(next(iter(members))) for members in member_lists.values() if len(members)}
    if len(shapes) > 1:
        raise ValueError(f"member_lists must contain members of one shape, got {shapes}")
    flattened_members = [member for members in member_lists.values() for member in members]
    members = np.array(flattened_members).reshape(len(flattened_members), -1)
    return members, np.repeat(cluster_indices, cluster_sizes)


def _get_values(container: Any) -> Any:
    """Return the elements of `container`. The values of a mapping are sorted by key."""
    if isinstance(container, Mapping):
        return [container[key] for key in sorted(container)]
    return np.asarray(container) if hasattr(container, "__array__") else container


def is_aliased(first: Any, second: Any) -> bool:
    """Return whether `first` and `second` are the same container or shallow copies of one."""
    if _is_same_mutable_object(first, second):
        return True
    first_rows = _get_values(first)
    second_rows = _get_values(second)
    if len(first_rows) != len(second_rows):
        return False
    return all(map(_is_same_mutable_object, first_rows, second_rows))


def _is_same_mutable_object(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.shares_memory(first, second)
    return first is second and not isinstance(first, Number | str | tuple)
