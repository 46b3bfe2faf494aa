"""Enumeration of the chronological orders that the arrays in a history can have."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ... import defaults
from ...data.table import Table
from .entry_errors import EntryError, create_format_error
from .entry_parser import EntryParser, RecordedArray, is_aliased
from .record import HistoryInterpretation, RecordedStep, get_next_phase

ArrayList = list[np.ndarray]

ALL_COLUMNS = slice(None)
# An entry may duplicate nothing, the initial state, or one array of the previous half step.
DUPLICATION_MODES = ("none", "initial_state", "half_step")


class ParsedHistory:
    """The entries of `history`, parsed as labels and means for the points of `table`."""

    def __init__(self, history: Sequence[Any], table: Table) -> None:
        self.table = table
        self.column_count = table.points.shape[1]
        parser = EntryParser(table)
        self.first_entry_candidates = [
            _parse_first_entry(history[0], parser, should_prefer_means)
            for should_prefer_means in (False, True)
        ]
        self.remaining_entries: list[list[RecordedArray]] = []
        self.last_entry = max(self.first_entry_candidates, key=len)
        for entry_index, entry in enumerate(history):
            if entry_index:
                self.last_entry = parser.parse_entry(entry)
                self.remaining_entries.append(self.last_entry)
            if not self.last_entry:
                raise create_format_error(entry, entry_index, table.points.shape)
            values = self.last_entry[-1].values
            if values.ndim == 2 and np.any(abs(values) > np.float64(defaults.MAX_MAGNITUDE)):
                raise EntryError(
                    entry_index,
                    f"has a mean that is infinite or exceeds {defaults.MAX_MAGNITUDE:g} in "
                    f"magnitude, got {np.nanmax(abs(values)):g}",
                )
            if any(array.recorded_size is not None for array in self.last_entry):
                break  # The later entries cannot be compared with k-means.
        self.means = [array.values for array in self.get_arrays(ndim=2)]

    def get_arrays(self, ndim: int) -> list[RecordedArray]:
        """Return all the label arrays if `ndim` is 1, or all the mean arrays if it is 2."""
        entries = [self.first_entry_candidates[0], *self.remaining_entries]
        return [array for arrays in entries for array in arrays if array.values.ndim == ndim]

    def describe_arrays(self) -> str:
        """Describe the shapes of the means and the range of the labels, for an error message."""
        descriptions = []
        if self.means:
            shapes = dict.fromkeys(str(means.shape) for means in self.means)
            descriptions.append(f"means of shape {', '.join(shapes)}")
        if label_arrays := [array.values for array in self.get_arrays(ndim=1)]:
            descriptions.append(f"labels from {np.min(label_arrays)} to {np.max(label_arrays)}")
        return " and ".join(descriptions) or "no arrays"

    @property
    def has_aliased_entries(self) -> bool:
        """Whether all label arrays, or all mean arrays, after the first share a container."""
        for ndim in (1, 2):
            arrays = self.get_arrays(ndim)
            if len(arrays) > 2:
                arrays = arrays[1:]
            if len(arrays) > 1 and is_aliased(arrays[0].source, arrays[-1].source):
                return True
        return False

    def iter_interpretations(
        self, mean_columns: slice = ALL_COLUMNS
    ) -> Iterator[HistoryInterpretation]:
        """Yield each distinct interpretation, starting with the most common recording format.

        Only the `mean_columns` of each array of means are used.
        """
        seen_signatures = set()
        # Constant means fit either order within an entry, so treat them as update results.
        has_constant_means = all(_is_equal(means, self.means[0]) for means in self.means)
        means_first_options = (False,) if has_constant_means else (False, True)
        for first_entry, duplication_mode, is_means_first in product(
            self.first_entry_candidates, DUPLICATION_MODES, means_first_options
        ):
            if not first_entry:
                continue
            entries = [
                [
                    array.values[:, mean_columns] if array.values.ndim == 2 else array.values
                    for array in entry
                ]
                for entry in (first_entry, *self.remaining_entries)
            ]
            arrays = _flatten_entries(entries, duplication_mode, is_means_first)
            # Two interpretations are equal if they have means and labels at the same indices.
            signature = (tuple(array.ndim for array in arrays), duplication_mode)
            if len(arrays) > 1 and signature not in seen_signatures:
                seen_signatures.add(signature)
                yield from _iter_valid_interpretation(arrays, self.column_count)
                # Do not transpose a single column, which is more likely N labels than one mean.
                if self.means and self.means[0].shape[1] > 1 and mean_columns == ALL_COLUMNS:
                    transposed_arrays = [array.T for array in arrays]
                    yield from _iter_valid_interpretation(transposed_arrays, self.column_count)


def _parse_first_entry(
    entry: Any, parser: EntryParser, should_prefer_means: bool
) -> list[RecordedArray]:
    """Parse the first entry, discarding placeholder labels that are empty, invalid or constant."""
    arrays = parser.parse_entry(entry, should_prefer_means)
    if not arrays and isinstance(entry, tuple | list) and len(entry) == 2:
        valid_arrays = [
            array
            for item in entry
            for array in parser.parse_entry([item, None], should_prefer_means)
        ]
        if len(valid_arrays) == 1 and valid_arrays[0].values.ndim == 2:
            arrays = valid_arrays
    has_constant_labels = len(arrays) == 2 and np.ptp(arrays[0].values) == 0
    return arrays[1:] if has_constant_labels else arrays


def _flatten_entries(
    entries: list[ArrayList], duplication_mode: str, is_means_first: bool
) -> ArrayList:
    """Flatten `entries` in chronological order, and remove duplicated arrays.

    The result is empty if the entries are inconsistent with `duplication_mode`.
    """
    arrays: ArrayList = []
    for entry in entries:
        new_arrays = entry[::-1] if is_means_first else entry
        if duplication_mode == "half_step" and arrays:
            new_arrays = [
                array for array in new_arrays if len(entry) == 1 or not _is_equal(array, arrays[-1])
            ]
            if len(new_arrays) == 2 and len(arrays) > 1:
                return []
        arrays += new_arrays
    if duplication_mode == "initial_state":
        return arrays[1:] if len(arrays) > 1 and _is_equal(arrays[0], arrays[1]) else []
    if duplication_mode == "half_step" and len(arrays) == sum(map(len, entries)):
        return []
    return arrays


def _is_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=True)


def _iter_valid_interpretation(
    arrays: ArrayList, column_count: int
) -> Iterator[HistoryInterpretation]:
    """Yield the interpretation of the chronological `arrays`, or nothing if they are invalid.

    The first means must be K × `column_count`, and later means may have fewer rows. The labels
    must be 0-based or 1-based indices of those K means.
    """
    mean_shapes = [array.shape for array in arrays if array.ndim == 2]
    k = mean_shapes[0][0] if mean_shapes else 0
    if any(shape[0] > k or shape[1] != column_count for shape in mean_shapes):
        return
    label_arrays = [array for array in arrays if array.ndim == 1]
    min_label = min((labels.min() for labels in label_arrays), default=0)
    max_label = max((labels.max() for labels in label_arrays), default=0)
    label_offset = int(min_label >= 1 and max_label >= k)
    if arrays[0].ndim == 1:  # Without initial means, a cluster may appear only in the labels.
        k = max(k, int(max_label) - label_offset + 1)
    if min_label < 0 or max_label - label_offset >= k or k > defaults.INTEGER_RANGES["k"][1]:
        return

    record: list[RecordedStep] = []
    for array in arrays:
        phase = get_next_phase(record[-1].phase) if record else "start"
        has_labels = array.ndim == 1
        if has_labels != (phase == "assign"):
            record.append(RecordedStep(phase))  # The preceding half step was not recorded.
            phase = get_next_phase(phase)
        if has_labels:
            record.append(RecordedStep(phase, labels=array - 1 if label_offset else array))
        else:
            record.append(RecordedStep(phase, means=array.astype(float)))
    if len(record) > 2:
        yield HistoryInterpretation(record, k)
