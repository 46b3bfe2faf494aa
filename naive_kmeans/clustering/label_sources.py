"""The sources of a step's labels, which either store them or compute them on demand."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..algorithm import Floats, Labels
from .problem import Problem, RowIndex
from .step_functions import Membership, to_hard_labels


class LabelSource(Protocol):
    def get_membership(self, rows: RowIndex) -> Membership:
        """Return the labels or responsibilities of `rows`. The caller must not modify them."""


class StoredLabels:
    """A compact copy of N labels that cannot be recomputed, such as those of a custom function."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels.astype(np.int16)

    def get_membership(self, rows: RowIndex) -> Membership:
        return self._labels[rows]


@dataclass(frozen=True, eq=False)
class ComputedLabels:
    """The result of an assign step with `local_means`, which is recomputed to save memory."""

    problem: Problem
    local_means: Floats

    def get_membership(self, rows: RowIndex) -> Membership:
        return self.problem.assign_rows(self.local_means, rows)


@dataclass(frozen=True, eq=False)
class MergedLabels:
    """The labels of `cluster_labels`, with each cluster index replaced by its group index."""

    cluster_labels: LabelSource
    group_by_cluster: Labels

    def get_membership(self, rows: RowIndex) -> Membership:
        return self.group_by_cluster[to_hard_labels(self.cluster_labels.get_membership(rows))]
