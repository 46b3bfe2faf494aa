"""Detection of summary rows, such as totals and averages. Ambiguous rows are treated as data."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .. import defaults
from ..algorithm import Floats, Labels

# UNLABELED_TOLERANCE_FRACTION and LABELED_TOLERANCE_FRACTION are relative tolerances that allow for
# rows that were rounded after their total was computed.
UNLABELED_TOLERANCE_FRACTION = 0.005
LABELED_TOLERANCE_FRACTION = 0.05
# An unlabeled row is a total only if the estimated probability of a chance match is at most 2**-16.
MIN_EVIDENCE_BITS = 16
MAX_TRAILING_SUMMARY_ROWS = 6
AVERAGE_LABEL_PATTERN = re.compile(r"\b(average|avg|mean|mittelwert|moyenne)\b", re.IGNORECASE)
SUMMARY_LABEL_PATTERN = re.compile(
    rf"\b((sub)?totals?|sum|summe|gesamt)\b|{AVERAGE_LABEL_PATTERN.pattern}", re.IGNORECASE
)
STATISTIC_LABEL_PATTERN = re.compile(
    r"\b(count|n|median|min|max|minimum|maximum|sd|std|stdev|deviation)\b", re.IGNORECASE
)


def find_totals(values: Floats, get_row_label: Callable[[int], str]) -> list[int]:
    """Return the sorted indices of the rows of `values` that summarize other rows.

    `values` has shape (row_count, column_count), is non-finite where a cell is not a number, and
    is modified in place. `get_row_label` returns the text cells of the row at an index.
    """
    is_valid = (values >= -defaults.MAX_MAGNITUDE) & (values <= defaults.MAX_MAGNITUDE)
    row_indices = np.flatnonzero(is_valid.any(axis=1))
    values[~is_valid] = 0
    total_indices = _find_labeled_totals(values, row_indices, get_row_label)
    if not total_indices:  # Totals may also precede their groups.
        total_indices = _find_labeled_totals(values, row_indices[::-1], get_row_label)
    row_indices = row_indices[~np.isin(row_indices, total_indices)]
    values[total_indices] = 0
    if row_indices.size:
        # All rows before `first_index` and after `last_index` are now 0.
        first_index = row_indices[0]
        last_index = row_indices[-1]
        for candidate_index, other_rows in (
            (last_index, values[:last_index]),
            (first_index, values[first_index + 1 :]),
        ):
            if _is_unlabeled_total(values[candidate_index], other_rows):
                return sorted([*total_indices, candidate_index])
    return sorted(total_indices)


def _find_labeled_totals(
    values: Floats, row_indices: Labels, get_row_label: Callable[[int], str]
) -> list[int]:
    """Return the indices of the labeled totals and of any statistics rows that follow them.

    The result is empty unless `row_indices`, in order, form groups that each end in their total.
    """

    def has_summary_label(row_index: int) -> bool:
        return bool(SUMMARY_LABEL_PATTERN.search(get_row_label(row_index)))

    if not any(map(has_summary_label, row_indices[-MAX_TRAILING_SUMMARY_ROWS:])):
        return []
    summary_offsets = [
        offset for offset, row_index in enumerate(row_indices) if has_summary_label(row_index)
    ]
    for previous_offset, offset in pairwise([-1, *summary_offsets]):
        summary_index = row_indices[offset]
        group_indices = row_indices[previous_offset + 1 : offset]  # A grand total has no group.
        if group_indices.size and not _matches_group_summary(
            values[summary_index], values[group_indices], get_row_label(summary_index)
        ):
            return []
    trailing_indices = row_indices[summary_offsets[-1] + 1 :]
    has_only_trailing_statistics = all(
        STATISTIC_LABEL_PATTERN.search(get_row_label(row_index)) for row_index in trailing_indices
    )
    # A summary in the first row has no group, so it is accepted only as the total of subtotals.
    is_verified = summary_offsets[0] > 0 or len(summary_offsets) > 2
    # A label that occurs in most rows is a category, such as "total eclipse" or "average grade".
    is_category = 2 * len(summary_offsets) > len(row_indices)
    if has_only_trailing_statistics and is_verified and not is_category:
        return [*row_indices[summary_offsets], *trailing_indices]
    return []


def _matches_group_summary(row: Floats, group_rows: Floats, label: str) -> bool:
    """Return whether `row` is the mean or the sum of `group_rows`, as its `label` indicates.

    A mean must match in every nonzero column. A sum must match in only one, because other columns
    may contain non-additive values such as prices.
    """
    if AVERAGE_LABEL_PATTERN.search(label):
        is_close = np.isclose(row, group_rows.mean(axis=0), rtol=LABELED_TOLERANCE_FRACTION)
        return bool(is_close.all(where=row != 0))
    is_close = np.isclose(row, group_rows.sum(axis=0), rtol=LABELED_TOLERANCE_FRACTION)
    return bool(is_close.any(where=row != 0))


def _is_unlabeled_total(row: Floats, other_rows: Floats) -> bool:
    """Return whether `row` is the sum of `other_rows` in most columns, with enough evidence.

    Each addition and each matching binary digit of a sum counts as one bit of evidence.
    """
    column_sums = other_rows.sum(axis=0)
    is_match = np.isclose(row, column_sums, rtol=UNLABELED_TOLERANCE_FRACTION, atol=0)
    if not is_match.any():
        return False
    sum_magnitudes = abs(column_sums)
    max_magnitudes = abs(other_rows).max(axis=0, initial=0)
    # If one row dominates a sum, a match indicates a duplicate of that row instead of a total.
    is_match &= max_magnitudes < (1 - LABELED_TOLERANCE_FRACTION) * sum_magnitudes
    addition_counts = np.count_nonzero(other_rows, axis=0) - 1
    precision_bits = np.log2(sum_magnitudes.clip(1, 1 / UNLABELED_TOLERANCE_FRACTION))
    evidence_bits = addition_counts + precision_bits
    has_matching_majority = 2 * is_match.sum() > np.count_nonzero(row)
    return bool(has_matching_majority and evidence_bits[is_match].sum() >= MIN_EVIDENCE_BITS)
