"""Tests of number formatting by `MessageFormatter`."""

import pytest

from naive_kmeans.words import MessageFormatter


@pytest.mark.parametrize(
    ("value", "spread", "expected"),
    [
        (1700000001.5, 1.2, "1,700,000,001.5"),
        (-1700000001.499, 30, "−1,700,000,001"),
        (1700000001.499, 1e8, "1,700,000,001"),
        (47.37689, 0.002, "47.3769"),
        (5.006, 0.8, "5.01"),
        (2.675, 1, "2.68"),
        (4201.75, 800, "4,202"),
        (0, 0, "0"),
        (-4e-16, 5, "0"),
    ],
)
def test_format_coordinate_chooses_precision_from_column_spread(value, spread, expected):
    assert MessageFormatter().format_coordinate(value, spread) == expected


def test_template_does_not_repeat_period_of_abbreviation():
    formatter = MessageFormatter()
    assert formatter("cost", cost="1,2 Mio.") == "Cost 1,2 Mio."
    assert formatter("cost", cost="1.2") == "Cost 1.2."
