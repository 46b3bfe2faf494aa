"""Tests of the layout and text of complete figures."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans.drawing.fonts import use_default_rc_params
from naive_kmeans.scene.types import TimePoint
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    compute_panel_state,
    count_pixels,
    get_axes,
    get_renderer,
    read_gif,
    read_png,
    read_svg_text,
)

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)
JULIA_RUN = nk.julia_kmeans(IRIS)
SOFT_RUN = nk.kmeans(IRIS, beta=4)
MERGED_RUN = nk.merge(nk.kmeans(nk.load("elongated"), 5), 2)
LONG_TITLE = (
    "How k-means sorts 150 iris flowers by the length and the width of their sepals, step by step"
)
LONG_LABELS_DATAFRAME = pd.DataFrame(
    IRIS_RUN.points * (1, 1e5) + 1.7e9, columns=["a long name for a column " * 2, "b " * 20]
)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("size", ["480x320", "880x440", "1000x420", "1920x1080", "600x900"])
@pytest.mark.parametrize(
    "runs",
    [
        IRIS_RUN,
        JULIA_RUN,
        SOFT_RUN,
        MERGED_RUN,
        [IRIS_RUN, SOFT_RUN],
        nk.kmeans(LONG_LABELS_DATAFRAME),
    ],
    ids=["default", "julia", "soft", "merged", "two_runs", "long_labels"],
)
def test_figure_text_is_not_clipped_truncated_or_overlapping(size, runs):
    animation = nk.animate(runs, cost=True, size=size, title=LONG_TITLE)
    renderer = get_renderer(animation)
    figure = renderer.view.figure
    for step_index in (animation.step_indices[3], animation.step_indices[-1]):
        with use_default_rc_params():
            renderer.render_pixels(TimePoint(step_index))
        texts = [*figure.texts]
        for ax in figure.axes:
            texts += [*ax.texts, ax.xaxis.label, ax.yaxis.label]
            texts += [*ax.get_xticklabels(), *ax.get_yticklabels()]
        with use_default_rc_params():
            box_by_text = {
                text: text.get_window_extent().padded(-1)
                for text in texts
                if text.get_text() and text.get_visible()
            }
        assert figure.canvas.get_width_height() == tuple(map(int, size.split("x")))
        for text, box in box_by_text.items():
            assert figure.bbox.contains(*box.p0), text
            assert figure.bbox.contains(*box.p1), text
            assert "…" not in text.get_text()
            assert not any(box.overlaps(panel.axes[0].bbox) for panel in renderer.view.panels), text
        overlapping_pairs = [
            (text, other_text)
            for text, other_text in combinations(box_by_text, 2)
            if box_by_text[text].overlaps(box_by_text[other_text])
        ]
        assert overlapping_pairs == []


def test_figure_renders_mathtext_and_html_syntax_literally():
    title = r"$x^2$ \alpha {a} <i>&amp;</i>"
    animation = nk.animate(nk.kmeans(nk.load(DATA_DIRECTORY / "odd-names.csv"), 2), title=title)
    for suffix in ("svg", "pdf", "png"):
        animation.save(f"a.{suffix}")
    for expected_text in (title, "price $ per $100", "<b>高さ</b> & more"):
        assert expected_text in read_svg_text("a.svg")


def test_figure_names_plotted_columns_and_omits_regions_for_three_columns():
    animation = nk.animate(nk.kmeans(nk.load("iris", [4, 3, 1], standardize=True)), view=[1, 2])
    animation.save("a.svg")
    assert "first two are shown: Petal width (cm) and Petal length" in read_svg_text("a.svg")
    assert "Petal width (cm)" in read_svg_text("a.svg")
    assert compute_panel_state(animation, 1).regions.polygons == ()


def test_figure_explains_nan_means_caused_by_equal_initial_means():
    nk.animate(nk.julia_kmeans(IRIS, seed=32), cost=True).save("a.svg")
    assert re.search("Equal start points.*NaN", read_svg_text("a.svg"))


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    "points",
    [
        [[1, 1]],
        [[0], [0]],
        [[1e139, 1], [-1e139, 2]],
        [[1e-130, 0], [2e-130, 5]],
        [[1e15, 0], [1e15 + 1, 0]],
    ],
    ids=["single_point", "duplicate_points", "large_magnitude", "small_magnitude", "large_offset"],
)
@pytest.mark.parametrize("beta", [None, 5e-324, 1e300])
def test_figure_renders_all_frames_for_degenerate_data(points, beta):
    run = nk.kmeans(points, len(np.unique(points, axis=0)), beta=beta)
    nk.animate(run, cost=True).save("a.gif")
    frames, _ = read_gif("a.gif")
    assert len(frames) == len(run.steps) + 1


def test_hide_option_removes_text_and_expands_chart():
    hidden_elements = "regions,trails,rings,means,captions,axes"
    animation = nk.animate(IRIS_RUN, hide=hidden_elements, size="1000x420")
    assert read_svg_text(animation.save("a.svg")[0]).strip() == ""
    assert np.prod(get_axes(animation).get_position().size) > 0.85
    pixels = read_png(animation.save("a.png")[0])
    assert count_pixels(pixels, animation.theme.ink, tolerance=20) == 0
    assert "ringed" not in read_svg_text(nk.animate(IRIS_RUN, hide="rings").save("a.svg", 3)[0])


def test_names_and_axes_options_set_panel_names_and_axis_labels(run_cli):
    result = run_cli(
        "animate",
        "--seed=1,2",
        "--names",
        'A,"B, $b$"',
        "--axes=Länge,Breite",
        "--step=-1",
        "-oa.svg",
    )
    assert all(name in read_svg_text("a.svg") for name in ("A · cost", "B, $b$ · cost", "Länge"))
    assert "plotted by Länge and Breite" in result.out


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("run", "expected_panel_labels"), [(SOFT_RUN, "abcdefghi"), (nk.kmeans(IRIS, 1), "abcd")]
)
def test_sheet_labels_panels_alphabetically_from_start_to_convergence(run, expected_panel_labels):
    nk.animate(run).save_sheet("sheet.svg")
    assert "".join(re.findall(r"\((\w)\) ", read_svg_text("sheet.svg"))) == expected_panel_labels
    assert re.search(r"\(a\) Start.*converged", read_svg_text("sheet.svg"))


def test_step_grid_has_axis_labels_only_on_outer_panels():
    svg_text = read_svg_text(nk.animate(IRIS_RUN).save_sheet("a.svg")[0])
    assert svg_text.count("Sepal length") == 3
    assert svg_text.count("Sepal width") == 3
