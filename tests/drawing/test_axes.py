"""Tests of the ticks, labels and aspect ratio of a chart's axes."""

import re

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    get_axes,
    read_svg_text_nodes,
)
from tests.helpers.text_boxes import render_text_boxes

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)


def measure_pixels_per_data_unit(ax):
    """Return the pixels per data unit along the x axis and the y axis of `ax`."""
    return np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]


def test_scatter_chart_has_equal_aspect_ratio():
    x_scale, y_scale = measure_pixels_per_data_unit(get_axes(nk.animate(IRIS_RUN, cost=True)))
    assert x_scale == pytest.approx(y_scale, rel=0.005)


def test_geographic_data_has_latitude_on_y_axis_and_equal_aspect_ratio():
    ax = get_axes(nk.animate(nk.kmeans(nk.load(DATA_DIRECTORY / "places.csv"))))
    x_scale, y_scale = measure_pixels_per_data_unit(ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("longitude", "latitude")
    assert x_scale == pytest.approx(y_scale, rel=0.01)
    assert ax.get_ylim()[0] > -50


@pytest.mark.parametrize("max_y", [2e10, 3e12, 1.2e-4])
def test_axis_has_consistent_notation_and_at_least_two_ticks_for_extreme_values(max_y):
    x, y = np.random.default_rng(0).uniform(size=(2, 40))
    run = nk.kmeans(np.column_stack([1.7e9 + 10 * x, max_y * (0.7 + 0.3 * y)]))
    ax, _ = render_text_boxes(run, cost=True, size=(640, 400))
    x_tick_boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(x_tick_boxes) >= 2
    assert not x_tick_boxes[0].overlaps(x_tick_boxes[1])
    assert {"e" in label.get_text() for label in ax.get_yticklabels()} == {max_y != 2e10}


def test_axis_labels_match_their_columns():
    nk.animate(IRIS_RUN).save("a.svg")
    is_rotated_by_text = {
        node.text: bool(re.search(r"rotate\(-90", node.get("transform", "")))
        for node in read_svg_text_nodes("a.svg")
    }
    assert not is_rotated_by_text["Sepal length (cm)"]
    assert is_rotated_by_text["Sepal width (cm)"]
