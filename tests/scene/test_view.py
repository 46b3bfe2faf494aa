"""Tests of the projection, axis limits and axis labels of the scatter plot."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    CLUSTER_COLORS,
    compute_panel_state,
    find_mean_marker_color,
    get_axes,
)
from tests.helpers.scene_output import render_pixels, render_text

IRIS = nk.load("iris")
IRIS_ALL_COLUMNS = nk.load("iris", [1, 2, 3, 4])


@pytest.mark.parametrize(
    "points", [IRIS_ALL_COLUMNS, np.random.default_rng(0).normal(size=(20, 50))]
)
def test_projection_matches_pca_for_more_than_two_columns(points):
    positions = nk.animate(nk.kmeans(points)).scene.panels[0].marker_positions
    expected = PCA(2).fit_transform(np.asarray(points))
    assert cdist(expected, positions).min(axis=1).max() < 1e-8


def test_axis_labels_footnote_and_alt_text_describe_projection():
    run = nk.kmeans(IRIS_ALL_COLUMNS)
    animation = nk.animate(run)
    text = render_text(animation)
    assert "Component 1 (92%), mostly Petal length" in text
    assert "Component 2 (5%)" in text and "principal components" in text
    assert "principal components of 4 features" in animation.alt_text
    column_animation = nk.animate(run, view=["petal width", "sepal_length"])
    assert "Two are shown: Petal width (cm) and Sepal length" in render_text(column_animation)
    assert "first two are shown" in render_text(nk.animate(nk.julia_kmeans(IRIS_ALL_COLUMNS)))
    with pytest.raises(ValueError, match="'stem' in view matches no column"):
        nk.draw(run, view=["stem", 1])


def test_projection_separates_clusters_that_differ_only_in_later_columns():
    run = nk.kmeans(nk.load(DATA_DIRECTORY / "split-in-later-columns.csv"), restarts=10)
    animation = nk.animate(run)
    positions = animation.scene.panels[0].marker_positions
    state = compute_panel_state(animation, run.last_kmeans_index)
    assert (cdist(positions, state.means).argmin(axis=1) == run.labels).all()
    pixels = render_pixels(animation)
    ax = get_axes(animation)
    mean_colors = [find_mean_marker_color(pixels, ax, mean) for mean in state.means]
    assert mean_colors == list(CLUSTER_COLORS[:3])


@pytest.mark.parametrize("size", [None, "1000x420", "500x900"])
def test_axes_fit_data_range_and_fill_figure_for_narrow_data(size):
    animation = nk.animate(nk.kmeans(nk.load(DATA_DIRECTORY / "narrow.csv")), size=size)
    ax = get_axes(animation)
    assert 0 <= ax.get_xlim()[0] < 20 and 60 < ax.get_xlim()[1] < 80
    assert np.prod(ax.get_position().size) > 0.4


def test_axis_does_not_expand_on_side_with_clipped_outlier():
    animation = nk.animate(nk.kmeans(np.vstack([nk.load("rings"), (99, 0)]), 2), size="900x500")
    low, high = get_axes(animation).get_xlim()
    assert low < -2
    assert animation.scene.panels[0].marker_positions[:, 0].max() == pytest.approx(high)


@pytest.mark.parametrize("sign", [1, -1])
def test_axis_expands_to_equal_aspect_on_side_without_outlier(sign):
    points = np.vstack([nk.load("rings"), (99 * sign, 0)])
    ax = get_axes(nk.animate(nk.kmeans(points, 2), size="760x500"))
    x_scale, y_scale = ax.viewLim.size / ax.bbox.size
    assert x_scale == pytest.approx(y_scale, rel=0.01)


def test_tick_labels_use_original_units_for_standardized_run():
    points = nk.load(DATA_DIRECTORY / "two-scales.csv")
    ax = get_axes(nk.animate(nk.kmeans(points, 2, standardize=True)))
    for axis, (_, column) in zip((ax.xaxis, ax.yaxis), points.items(), strict=True):
        actual = [float(label.get_text()) for label in axis.get_ticklabels()]
        expected = column.mean() + column.std(ddof=0) * axis.get_ticklocs()
        assert actual == pytest.approx(expected) and len(actual) > 3


@pytest.mark.slow
def test_runs_share_axis_limits_only_when_units_match():
    transformed_runs = [nk.kmeans(IRIS, standardize=True), nk.kmeans(np.log(IRIS))]
    animation = nk.animate([nk.kmeans(IRIS), nk.kmeans(IRIS, 4), *transformed_runs], cost=True)
    for chart_index in (0, 1):
        first_limits, *other_limits = (
            get_axes(animation, panel_index, chart_index).get_ylim() for panel_index in range(4)
        )
        assert [limits == first_limits for limits in other_limits] == [True, False, False]
    assert re.search("as measured.*standardized", render_text(animation))


def test_axis_label_omits_unit_when_built_in_column_is_modified():
    assert "(cm)" not in render_text(nk.animate(nk.kmeans(np.log(IRIS))))
    modified_iris = IRIS.assign(sepal_width=IRIS["sepal_width"] * 10)
    text = render_text(nk.animate(nk.kmeans(modified_iris)))
    assert re.findall(r"\w+ \(cm\)", text) == ["length (cm)"]
