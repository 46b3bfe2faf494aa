"""Tests of `nk.draw`, which draws one step on the caller's Axes."""

from pathlib import Path

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import naive_kmeans as nk
from tests.helpers.images import CLUSTER_COLORS, find_mean_marker_color, read_png

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)


def get_global_state():
    """Return a copy of matplotlib's rcParams and of NumPy's global random state."""
    return matplotlib.rcParams.copy(), np.random.get_state()[1].tolist()  # noqa: NPY002


def test_draw_fits_caption_inside_figure_and_omits_it_when_disabled():
    figure = Figure()
    left_ax, right_ax = figure.subplots(1, 2)
    nk.draw(IRIS_RUN, step=3, ax=left_ax)
    nk.draw(IRIS_RUN, step=3, ax=right_ax, caption=False)
    figure.draw_without_rendering()
    assert 0 < max(text.get_window_extent().y1 for text in left_ax.texts) < figure.bbox.y1
    assert not right_ax.texts


def test_draw_returns_supplied_axes_and_preserves_global_state():
    ax = Figure().subplots(1, 2)[1]
    nk.animate(IRIS_RUN).save("plain.png")
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "axes.grid": True}):
        initial_state = get_global_state()
        assert nk.draw(nk.kmeans(IRIS), step=3, ax=ax) is ax
        nk.animate(IRIS_RUN).save("styled.png")
        assert get_global_state() == initial_state
    assert "Iteration 2 · assign" in [text.get_text() for text in ax.findobj(Text)]
    assert Path("plain.png").read_bytes() == Path("styled.png").read_bytes()


def test_draw_aligns_subplots_and_keeps_axis_labels_visible_in_short_figure():
    figure = Figure(figsize=(13, 4))
    run = nk.kmeans(nk.load("penguins"), standardize=True)
    axes = [
        nk.draw(run, step, ax) for step, ax in zip((0, 1, -1), figure.subplots(1, 3), strict=True)
    ]
    figure.draw_without_rendering()
    assert np.ptp([ax.bbox.size for ax in axes], axis=0).max() < 1
    for ax in axes:
        for label_box in (ax.xaxis.label.get_window_extent(), ax.yaxis.label.get_window_extent()):
            assert figure.bbox.contains(*label_box.p0)
            assert figure.bbox.contains(*label_box.p1)
            assert not label_box.count_overlaps([other_ax.bbox for other_ax in axes])


def test_draw_uses_original_units_as_data_coordinates_for_standardized_run():
    run = nk.kmeans(nk.load("penguins", ["bill_length_mm", "body_mass_g"]), standardize=True)
    ax = nk.draw(run, ax=Figure(dpi=200).add_subplot())
    ax.figure.savefig(Path("a.png"))
    pixels = read_png("a.png")
    mean_colors = [find_mean_marker_color(pixels, ax, mean) for mean in run.original_means]
    assert mean_colors == list(CLUSTER_COLORS[:3])
    assert [float(label.get_text()) for label in ax.get_xticklabels()] == list(ax.get_xticks())
    dx, dy = np.diff(ax.transData.transform([(0, 0), run.table.scaling.scale]), axis=0)[0]
    assert dx == pytest.approx(dy)


def measure_outer_text_contrasts(ax):
    """Return the range of gray levels in the box of each text that lies outside of `ax`."""
    ax.figure.savefig("a.png")
    gray_levels = read_png("a.png").mean(axis=2)[::-1]
    contrasts = []
    for text in [*ax.texts, ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels()]:
        left, bottom, right, top = text.get_window_extent().extents.astype(int)
        contrasts.append(np.ptp(gray_levels[bottom:top, left:right]))
    return contrasts


@pytest.mark.parametrize(("style", "theme"), [("dark_background", "light"), ("default", "dark")])
def test_draw_makes_text_legible_on_opposite_background(style, theme):
    with matplotlib.style.context(style):
        ax = nk.draw(IRIS_RUN, ax=Figure().add_subplot(), theme=theme)
        assert min(measure_outer_text_contrasts(ax)) > 120


def test_draw_follows_background_that_is_set_later_and_keeps_custom_color():
    ax = nk.draw(IRIS_RUN, ax=Figure().add_subplot(), theme="dark")
    ax.figure.set_facecolor("black")
    assert min(measure_outer_text_contrasts(ax)) > 120
    ax.xaxis.label.set_color("navy")
    ax.figure.draw_without_rendering()
    assert ax.xaxis.label.get_color() == "navy"
