"""Tests of detecting total rows without dropping data rows."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans.data.totals import find_totals
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import load_text


def generate_integer_tables(table_count):
    """Yield `(values, has_row_names)` for random tables of binary values, ratings or counts.

    Most tables have a low row count, because coincidental sums are most likely in short tables.
    """
    rng = np.random.default_rng(0)
    for _ in range(table_count):
        shape = rng.integers(4, rng.choice([9, 21, 101])), rng.integers(1, 7)
        candidates = rng.integers(0, 2, shape), rng.integers(1, 6, shape), rng.poisson(1.5, shape)
        yield candidates[rng.integers(3)], rng.random() < 0.5


def test_find_totals_has_no_false_positives_on_random_tables():
    for values, has_row_names in generate_integer_tables(5000):
        get_row_label = "item {}".format if has_row_names else lambda _: ""
        assert find_totals(values.astype(float), get_row_label) == [], values


def test_load_keeps_all_rows_of_random_tables():
    for values, has_row_names in generate_integer_tables(300):
        table = pd.DataFrame(values).add_prefix("q").rename(index="item {}".format)
        assert len(load_text(table.to_csv(index=has_row_names))) == len(values), table


@pytest.mark.parametrize(
    ("file_name", "expected_row_count"), [("zeros-and-ones.csv", 12), ("far-last-row.csv", 5)]
)
def test_row_with_coincidental_sum_is_kept(file_name, expected_row_count):
    assert len(nk.load(DATA_DIRECTORY / file_name)) == expected_row_count


@pytest.mark.parametrize("row_index", [0, 12])
def test_find_totals_detects_unlabeled_first_or_last_row(row_index):
    values = np.random.default_rng(0).lognormal(3, 1, (12, 3))
    values = np.insert(values, row_index, values.sum(axis=0), axis=0).round(1)
    assert find_totals(values, lambda _: "") == [row_index]


@pytest.mark.parametrize(
    ("rows", "expected_values"),
    [
        # No row label contains a keyword for a total.
        ("N,19 a,12 b,7 S,24 c,15 d,9", "19 12 7 24 15 9"),
        ("a,12 b,7 Subtotal,19 c,15 Subtotal,15 Total,34", "12 7 15"),
        ("partial,2 total,2 partial,3 total,1 partial,4 total,4", "2 2 3 1 4 4"),
        ("partial,2 total,2 total,3 total,1", "2 2 3 1"),
        ("a,1 b,2 Total,3 c,4 d,5", "1 2 3 4 5"),
        ("Total,1 a,50 b,60 Max,110", "1 50 60 110"),
    ],
)
def test_subtotal_requires_keyword_and_consistent_grouping(rows, expected_values):
    table = load_text("\n".join(["name,x", *rows.split()]))
    assert table["x"].tolist() == [int(number) for number in expected_values.split()]
