"""Tests for the column names and the photo colors in the CSV export."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import naive_kmeans as nk


def read_csv_columns(path):
    """Return a (column name, cells) pair for each column of the CSV file at `path`."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [(name, cells) for name, *cells in zip(*csv.reader(file), strict=True)]


@pytest.mark.parametrize(
    ("names", "expected_column_names"),
    [
        ("a,a,a", ["cluster (a)", "cluster (a) 2", "cluster (a) 3"]),
        (",b,", ["cluster ()", "cluster (b)", "cluster () 2"]),
    ],
)
def test_csv_keeps_labels_of_runs_with_duplicate_names(run_cli, names, expected_column_names):
    run_cli("animate", "-k", "2,3,4", "--seed", 1, "--names", names, "-o", "d.csv")
    expected_labels = [list(map(str, nk.kmeans(nk.load(), k, seed=1).labels)) for k in (2, 3, 4)]
    expected_columns = list(zip(expected_column_names, expected_labels, strict=True))
    assert read_csv_columns("d.csv")[-3:] == expected_columns


@pytest.fixture
def pixels():
    """Write p.png with a constant blue channel, and return its pixels, of shape (48, 3)."""
    rgb_values = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    rgb_values[0, :2] = [[0], [255]]
    rgb_values[..., 2] = 7
    Image.fromarray(rgb_values).save("p.png")
    return rgb_values.reshape(-1, 3)


def test_csv_of_standardized_photo_has_original_colors(run_cli, pixels):
    run_cli("animate", "p.png", "--standardize", "-o", "standardized.csv")
    run_cli("animate", "p.png", "--no-standardize", "-o", "original.csv")
    color_columns = read_csv_columns("standardized.csv")[:3]
    assert color_columns == read_csv_columns("original.csv")[:3]
    assert np.array_equal(np.array([cells for _, cells in color_columns], float).T, pixels)


@pytest.mark.parametrize("should_standardize_on_load", [False, True])
@pytest.mark.parametrize("channel_count", [2, 3])
def test_csv_of_standardized_photo_dataframe_has_original_colors(
    pixels, should_standardize_on_load, channel_count
):
    points = nk.load("p.png", standardize=should_standardize_on_load).iloc[:, :channel_count]
    nk.animate(nk.kmeans(points, standardize=True)).save("p.csv")
    colors = np.array([cells for _, cells in read_csv_columns("p.csv")[:-1]], float).T
    assert np.array_equal(colors, pixels[:, :channel_count])
