"""Tests that an array is converted without pandas, with the results of the pandas conversion."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from naive_kmeans.data.dataframes import convert_to_table
from naive_kmeans.data.points import to_table
from naive_kmeans.export.labels_csv import write_csv

POINTS = np.random.default_rng(0).normal(100, 20, (6, 3))
ARRAY_INPUTS = [
    *(POINTS.astype(dtype) for dtype in (float, "f4", "f2", ">f8", int, np.uint8, complex, str)),
    *(POINTS[:, 0], POINTS > 100, POINTS.tolist(), tuple(POINTS), np.asfortranarray(POINTS)),
    *(POINTS[:0], POINTS[:, :0], POINTS[np.newaxis], POINTS * 1e200, POINTS * 1e-200),
    np.ma.masked_greater(POINTS, 110),
    [],
    [[1, 2], [3]],
    [[1, 2], [3, None]],
    [[1, 2], [3, np.nan]],
    [[1, 2], [-np.inf, 4]],
    [2**60, 2**60 + 1],
]


def get_conversion_outcome(convert, points, standardize, max_columns):
    try:
        table = convert(points, standardize, None, max_columns)
    except ValueError as error:
        return str(error)
    outcome = {
        "points": (table.points.dtype, table.points.tolist()),
        "rows": table.rows.tolist(),
        "columns": table.columns,
        "scaling": table.scaling and np.array(table.scaling).tolist(),
        "has_extra_columns": table.has_extra_columns,
    }
    if max_columns is None:  # Only the explorer, which exports no CSV, limits the columns.
        write_csv(Path("labels.csv"), table, [("cluster", table.rows % 2)])
        outcome["csv"] = Path("labels.csv").read_bytes()
    return outcome


@pytest.mark.slow_except(32)
@pytest.mark.parametrize("points", ARRAY_INPUTS)
@pytest.mark.parametrize(("standardize", "max_columns"), [(False, None), (True, None), (False, 2)])
def test_array_conversion_matches_pandas_conversion(points, standardize, max_columns):
    expected = get_conversion_outcome(convert_to_table, points, standardize, max_columns)
    assert get_conversion_outcome(to_table, points, standardize, max_columns) == expected


def test_table_does_not_share_memory_with_input_array():
    table = to_table(POINTS, standardize=True)
    assert not np.shares_memory(table.array, POINTS)
    assert not np.shares_memory(to_table(POINTS).points, POINTS)


@pytest.mark.slow
def test_animating_array_or_nested_list_does_not_import_pandas():
    script = f"""
import sys, numpy as np, naive_kmeans as nk
points = {POINTS.tolist()}
nk.animate(nk.kmeans(np.array(points), 2, standardize=True)).save("a.gif")
nk.animate(nk.julia_kmeans(points, 2)).save("a.csv")
print("pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
