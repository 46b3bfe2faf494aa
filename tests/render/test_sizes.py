"""Tests for the sizes and aspect ratios of the charts in a rendered figure."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import naive_kmeans as nk
from tests.helpers.images import get_axes, get_renderer


def measure_unit_square_px(ax):
    """Return the width and the height in pixels of a 1 × 1 data-coordinate square in `ax`."""
    return np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]


def test_panels_of_different_datasets_have_separate_limits_and_equal_aspect():
    dataset_names = ("moons", "rings", "elongated", "uneven")
    animation = nk.animate([nk.kmeans(nk.load(name), 2) for name in dataset_names])
    axes = [get_axes(animation, panel_index) for panel_index in range(4)]
    assert all(ax.get_xlim() != other_ax.get_xlim() for ax, other_ax in combinations(axes, 2))
    for ax in axes:
        dx, dy = measure_unit_square_px(ax)
        assert dx == pytest.approx(dy, rel=0.01)


def test_main_chart_spans_height_of_two_stacked_side_charts():
    run = nk.kmeans(nk.load("penguins"), standardize=True)
    animation = nk.animate(run, show="profiles,silhouette")
    main_ax, _, lower_side_ax = get_renderer(animation).view.panels[0].axes
    assert abs(main_ax.bbox.y0 - lower_side_ax.bbox.y0) < 40


@pytest.mark.parametrize("size", [None, "1920x1080"])
def test_main_chart_of_four_points_fills_figure_width(size):
    animation = nk.animate(nk.kmeans(nk.load("worked-example"), init="1,1 3,3"), size=size)
    ax = get_axes(animation)
    assert ax.get_position().width > 0.7 and ax.get_xlim()[0] >= 0


@pytest.mark.parametrize("k_values", [[2], [2, 3]])
def test_cost_chart_keeps_minimum_width_beside_tall_photo(k_values):
    pixels = np.random.default_rng(0).integers(0, 256, (200, 30, 3), np.uint8)
    Image.fromarray(pixels).save("tall.png")
    runs = [nk.kmeans(nk.load("tall.png"), k, max_iter=2) for k in k_values]
    assert get_axes(nk.animate(runs, cost=True), 0, -1).bbox.width > 230


def test_cover_image_keeps_equal_aspect():
    run = nk.kmeans(nk.load("blobs"))
    ax = get_axes(nk.animate(run, size="1000x420", hide="captions,axes", title="K"))
    dx, dy = measure_unit_square_px(ax)
    assert dx == pytest.approx(dy, rel=0.01) and ax.get_position().width > 0.8
