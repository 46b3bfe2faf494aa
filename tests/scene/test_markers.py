"""Tests of markers for coincident points and of outlier clipping."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    CLUSTER_COLORS,
    count_pixels,
    crop_pixels_around,
    get_axes,
    get_color_at,
    read_png,
)
from tests.helpers.scene_output import render_pixels, render_text


@pytest.mark.parametrize("copy_count", [1, 100])
def test_marker_of_coincident_points_is_enlarged_and_shows_count(copy_count):
    points = pd.concat([nk.load(DATA_DIRECTORY / "stacked.csv")] * copy_count)
    animation = nk.animate(nk.kmeans(points, init="2,1 5,5"))
    assert f"×{40 * copy_count:,}" in render_text(animation)
    pixels = read_png(animation.save("{}.png")[-len(animation.step_indices) + 1])
    ax = get_axes(animation)
    coincident_area, single_area = (
        count_pixels(crop_pixels_around(pixels, ax, position, 20), CLUSTER_COLORS[0])
        for position in [(1, 1), (1, 2)]
    )
    assert coincident_area > 2.5 * single_area > 0


def test_marker_of_coincident_points_has_color_of_majority_label():
    points = [(0, 0, 9)] + [(0, 0, 0)] * 3 + [(0, 0, 9), (5, 5, 9), (5, 0, 0), (9, 9, 9), (9, 0, 0)]
    animation = nk.animate(nk.kmeans(points, init="3,3,9 3,0,0"), view=[1, 2])
    assert get_color_at(render_pixels(animation), get_axes(animation), (0, 0)) == CLUSTER_COLORS[1]


def test_outliers_are_excluded_from_axis_limits_and_counted_in_footnote():
    iris = nk.load("iris")
    animation = nk.animate(nk.kmeans(np.vstack([iris, [(500, 3), (600, 3)]])))
    assert get_axes(animation).get_xlim()[1] < 9
    assert "2 points lie far outside" in render_text(animation)
    assert "outside" not in render_text(nk.animate(nk.kmeans(iris)))


def test_point_markers_remain_visible_with_100_means():
    points = np.random.default_rng(0).uniform(size=(450, 2))
    run = nk.kmeans(points, 100)
    animation = nk.animate(run)
    pixels = render_pixels(animation)
    ax = get_axes(animation)
    actual_colors = [get_color_at(pixels, ax, point) for point in points]
    expected_colors = np.take(CLUSTER_COLORS, run.labels % 20)
    assert np.mean(np.equal(actual_colors, expected_colors)) > 0.8
