"""Tests of scene assembly: panel grids, shared axes and deduplicated text."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_wine

import naive_kmeans as nk
from tests.helpers import svg
from tests.helpers.images import get_axes, read_gif, read_svg_text, read_svg_text_nodes
from tests.helpers.scene_output import render_text

BLOBS = nk.load("blobs")
SHAPE_DATASETS = {name: nk.load(name) for name in ("moons", "rings", "elongated", "uneven")}


def read_chart_boxes(path):
    """Return the (left, top, width, height) of each chart at `path`, in shape (chart_count, 4)."""
    borders = [chart.border_vertices for chart in svg.read_charts(path)]
    boxes = [[*vertices.min(axis=0), *np.ptp(vertices, axis=0)] for vertices in borders]
    return np.array(boxes).round()


def read_headings(path):
    """Return the bold text (font weight 700) of the SVG file at `path`."""
    return [node.text for node in read_svg_text_nodes(path) if "700" in node.get("style")]


def test_panel_grid_has_one_column_per_dataset_and_one_row_per_method():
    runs = [nk.kmeans(points, 2 + (name == "uneven")) for name, points in SHAPE_DATASETS.items()]
    runs += [
        nk.from_estimator(DBSCAN(eps=0.5).fit(points), points) for points in SHAPE_DATASETS.values()
    ]
    animation = nk.animate(runs)
    (path,) = animation.save("a.svg")
    left, top, width, height = read_chart_boxes(path).T
    assert np.ptp(width) <= 1 and np.ptp(height) <= 1
    assert (left[:4] == left[4:]).all() and len(set(top[:4])) == len(set(top[4:])) == 1
    expected_headings = [
        f"{name.title()}, {method}" for method in ("k-means", "DBSCAN") for name in SHAPE_DATASETS
    ]
    assert read_headings(path) == expected_headings
    assert read_svg_text(path).count("noise") == 1
    for panel_index in range(8):
        unit_corners = get_axes(animation, panel_index).transData.transform([(0, 0), (1, 1)])
        x_scale, y_scale = np.diff(unit_corners, axis=0)[0]
        assert x_scale == pytest.approx(y_scale, rel=0.01)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("run_count", "per_row", "column_count"),
    [(3, None, 3), (4, None, 2), (5, None, 3), (10, None, 5), (12, None, 4), (4, 4, 4), (3, 1, 1)],
)
def test_panel_grid_minimizes_empty_cells_unless_per_row_is_set(
    run_cli, run_count, per_row, column_count
):
    per_row_argv = ["--per-row", per_row] if per_row else []
    result = run_cli(
        "animate", "blobs", "-k", f"1-{run_count}", "--seed", 1, *per_row_argv, "-o", "a.svg"
    )
    assert result.status == 0
    left, top, *_ = read_chart_boxes("a.svg").T
    assert len(set(left)) == column_count
    assert len(set(top)) == -(-run_count // column_count)


def test_cli_builds_one_panel_per_init_method_with_shared_seed(run_cli):
    run_cli("animate", "blobs", "--init", "sample,k-means++", "-o", "a.svg", "-o", "a.json")
    runs = [nk.kmeans(BLOBS, init=init) for init in ("sample", "k-means++")]
    records = json.loads(Path("a.json").read_text())
    assert [record["cost"] for record in records] == [run.cost for run in runs]
    run_names = [heading.split(" · ")[0] for heading in read_headings("a.svg")]
    assert run_names == ["random start", "k-means++"]


def test_cli_builds_one_panel_per_k(run_cli):
    assert run_cli("animate", "blobs", "-k", "2,3,4", "--restarts", 5, "-o", "a.svg").status == 0
    assert re.findall(r"K = (\d) · cost", read_svg_text("a.svg")) == ["2", "3", "4"]


def test_header_shows_cost_once_and_only_when_costs_are_comparable():
    runs = [nk.kmeans(BLOBS, seed=seed) for seed in (1, 4)]
    animation = nk.animate(runs, names="Lucky,Unlucky")
    assert read_headings(animation.save("a.svg")[0]) == ["Lucky · cost 133", "Unlucky · cost 384.5"]
    assert render_text(animation, -1).count("384.5") == 1
    scaled_runs = [nk.kmeans(BLOBS, standardize=standardize) for standardize in (False, True)]
    (path,) = nk.animate(scaled_runs).save("a.svg")
    assert read_headings(path) == ["as measured", "standardized"]


def test_panels_share_side_chart_limits_and_omit_duplicate_text():
    animation = nk.animate([nk.kmeans(nk.load("iris"), k) for k in (2, 3, 6)], show="silhouette")
    assert len({get_axes(animation, panel_index, 1).get_xlim() for panel_index in range(3)}) == 1
    text = render_text(animation, 2)
    for phrase in ("Silhouette of each point", "further right", "Sepal width", "Each mean moves"):
        assert text.count(phrase) == 1, phrase


def test_hide_plot_removes_shape_legend_ring_caption_and_intro_frame():
    run = nk.kmeans(nk.load("iris", classes="species"), max_iter=9)
    animation = nk.animate(nk.merge(run, 2), hide="plot")
    text = render_text(animation, -1)
    assert "smallest gap" in text and "ringed" not in text and "shape" not in text
    assert len(read_gif(animation.save("a.gif")[0])[0]) == len(animation.runs[0].steps)
    markers = svg.read_charts("a.svg")[0].find_shapes("PathCollection")
    assert all(len(marker.normalized_outline) == 12 for marker in markers)


def test_result_image_marks_initial_means_when_init_methods_differ():
    runs = [nk.kmeans(BLOBS, init=init) for init in ("sample", "k-means++")]
    (path,) = nk.animate(runs).save("a.svg")
    assert "where each mean started" in read_svg_text(path)
    for run, chart in zip(runs, svg.read_charts(path), strict=True):
        actual = [
            marker.center
            for marker in chart.find_shapes("PathCollection")
            if marker.fill == svg.BACKGROUND_COLOR
        ]
        expected = np.transpose(
            [chart.to_svg_coordinates(axis, run.steps[0].means[:, axis]) for axis in (0, 1)]
        )
        assert np.array(actual) == pytest.approx(expected, abs=svg.POSITION_TOLERANCE_PT)
    assert "started" not in render_text(nk.animate([runs[0], nk.kmeans(BLOBS, 4)]))


@pytest.mark.parametrize("width", range(660, 720, 20))
def test_headings_are_aligned_when_caption_is_near_wrap_width(width):
    wine = load_wine(as_frame=True).data
    runs = [nk.kmeans(wine, standardize=standardize) for standardize in (False, True)]
    (path,) = nk.animate(runs, size=(width, 450)).save("a.svg")
    texts = [text for chart in svg.read_charts(path) for text in chart.texts]
    y_positions = [
        text.position[1] for text in texts if text.text in ("as measured", "standardized")
    ]
    assert y_positions == pytest.approx([y_positions[0]] * 2, abs=0.1)


def test_silhouette_chart_aligns_with_plot_and_centers_label_on_mean_line():
    (path,) = nk.animate([nk.kmeans(BLOBS, k) for k in (2, 3)], show="silhouette").save("a.svg")
    left = read_chart_boxes(path)[:, 0]
    assert (left[::2] == left[1::2]).all()
    for chart in svg.read_charts(path)[1::2]:
        (line,) = [shape for shape in chart.shapes if shape.is_dashed]
        (label,) = [text for text in chart.texts if text.text.startswith("mean")]
        assert label.position[0] == pytest.approx(line.center[0], abs=svg.POSITION_TOLERANCE_PT)


def test_title_is_enlarged_and_indented_when_captions_and_axes_are_hidden():
    animation = nk.animate(nk.kmeans(BLOBS), title="Blobs", hide="captions,axes")
    (title,) = read_svg_text_nodes(animation.save("a.svg")[0])
    assert "28px" in title.get("style") and float(title.get("x")) > 30


def test_julia_title_keeps_its_size_when_captions_and_axes_are_hidden():
    animation = nk.animate(nk.julia_kmeans(BLOBS), hide="captions,axes")
    (title,) = read_svg_text_nodes(animation.save("a.svg")[0])
    assert "14px" in title.get("style")


def test_standardized_runs_have_separate_axes_when_original_units_differ():
    # Both `tables` are identical after standardization.
    tables = [BLOBS.to_numpy(), 4 * BLOBS.to_numpy()]
    runs = [nk.kmeans(points, standardize=True) for points in tables]
    (path,) = nk.animate(runs).save("a.svg")
    original_ticks, scaled_ticks = (chart.get_tick_scale(0)[0] for chart in svg.read_charts(path))
    assert max(scaled_ticks) > 3 * max(original_ticks)


def test_cli_reports_init_method_only_when_methods_differ(run_cli):
    stdout = run_cli("animate", "blobs", "--init", "sample,k-means++", "-o", "a.json").out
    assert re.findall(r"With --init (.*):\nK = 3", stdout) == ["sample", "k-means++"]
    assert "--init" not in run_cli("animate", "blobs", "-k", "2,3", "-o", "a.json").out


@pytest.mark.parametrize("aspect_ratio", [0.65, 0.75])
def test_panel_axes_match_aspect_ratio_of_data(aspect_ratio):
    points = np.array([(0, 0), (8, 0), (0, 8 * aspect_ratio), (8, 8 * aspect_ratio)])
    width, height = get_axes(nk.animate([nk.kmeans(points, k) for k in (2, 3)])).bbox.size
    assert height / width == pytest.approx(aspect_ratio, abs=0.03)


def test_draw_accepts_show_view_and_axes_options():
    run = nk.kmeans(nk.load("iris", [1, 2, 3, 4]), restarts=10, classes="species")
    figure = Figure((12, 5))
    nk.draw(run, ax=figure.add_subplot(), show="silhouette,numbers", view=[3, 4], axes="p,q")
    figure.savefig("a.png")
    assert len(figure.axes) == 3
    assert figure.axes[0].get_ylabel() == "q"
