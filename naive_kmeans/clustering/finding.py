"""The description of a step that differs from k-means."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..algorithm import Floats, Labels
from ..words import MAX_SIGNIFICANT_DIGITS, MessageFormatter, join_sentences

MAX_DISPLAYED_COORDINATES = 6
MIN_SIGNIFICANT_DIGITS = 4


class MatchStatus(Enum):
    """The result of comparing a step of a history with the step that was expected."""

    MATCH = auto()
    INFERRED = auto()  # The step was not recorded, or there is nothing to compare it with.
    DIFFERENT = auto()


class Finding(NamedTuple):
    """The difference between one step of a run and the corresponding k-means step.

    Attributes
    ----------
    template_key : str
        The key of the message template in `words.toml`.
    step : int
        The index of the step in `Run.steps`.
    template_values : mapping
        The values of the template's placeholders.
    connector : 2 × D array or None
        The actual position, followed by the position that k-means gives.
    rows : array of int or None
        The row indices of the affected points.
    cause : str or None
        The name of the bug pattern that reproduces the step exactly, if one does.
    hint_key : str or None
        The key of the template that suggests a correction.
    """

    template_key: str
    step: int
    template_values: Mapping[str, object] = {}
    connector: Floats | None = None
    rows: Labels | None = None
    cause: str | None = None
    hint_key: str | None = None

    def format_message(self, points: Floats, iteration: int, formatter: MessageFormatter) -> str:
        """Describe the difference, followed by the hint if there is one."""
        template_values = {"iteration": iteration, **self.template_values}
        if self.connector is not None:
            column_ranges = [np.ptp(column) for column in points.T[:MAX_DISPLAYED_COORDINATES]]
            # Increase the precision until the two formatted positions differ.
            for digit_count in range(MIN_SIGNIFICANT_DIGITS, MAX_SIGNIFICANT_DIGITS):
                actual_text, expected_text = (
                    _format_position(position, column_ranges, digit_count, formatter)
                    for position in self.connector
                )
                if actual_text != expected_text:
                    break
            template_values |= {"place": actual_text, "right_place": expected_text}
        row_count = None if self.rows is None else len(self.rows)
        description = formatter(self.template_key, row_count, **template_values)
        return join_sentences(description, formatter(self.hint_key) if self.hint_key else "")


def _format_position(
    position: Floats, column_ranges: list[float], digit_count: int, formatter: MessageFormatter
) -> str:
    coordinate_texts = [
        formatter.format_coordinate(coordinate, column_range, digit_count)
        for coordinate, column_range in zip(position, column_ranges, strict=False)
    ]
    if len(position) > MAX_DISPLAYED_COORDINATES:
        coordinate_texts.append("…")
    return f"({formatter('list_mark').join(coordinate_texts)})"
