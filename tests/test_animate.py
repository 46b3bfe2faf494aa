"""Tests for the static images of `Animation`: results, standalone charts and multiple runs."""

import re
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

import naive_kmeans as nk
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    CLUSTER_COLORS,
    count_pixels,
    find_mean_marker_color,
    get_axes,
    get_color_at,
    get_renderer,
    read_png,
    read_svg_text,
    read_svg_text_nodes,
)

IRIS_POINTS = nk.load("iris")
BLOB_POINTS = nk.load("blobs")
IRIS_RUN = nk.kmeans(IRIS_POINTS)
BLOB_ELBOW = nk.elbow(BLOB_POINTS, range(1, 6))


def render_svg_text(animation, step=None):
    return read_svg_text(animation.save("a.svg", step)[0])


def render_last_step(animation):
    return read_png(animation.save("a.png", step=-1)[0])


def compute_area_fraction(ax):
    return np.prod(ax.get_position().size)


def test_default_image_shows_result_without_step_caption_or_trails():
    animation = nk.animate(IRIS_RUN)
    assert "K = 3 · cost 37.05" in render_svg_text(animation)
    assert not re.search("Iteration|converged", render_svg_text(animation))
    assert "Iteration 8 · assign · converged" in render_svg_text(animation, step=-1)
    result_pixels = read_png(animation.save("a.png")[0])
    step_pixels = render_last_step(animation)
    result_dark_count = count_pixels(result_pixels[60:-60, 80:], LIGHT_THEME.ink, tolerance=90)
    step_dark_count = count_pixels(step_pixels[60:-60, 80:], LIGHT_THEME.ink, tolerance=90)
    assert result_dark_count < 0.8 * step_dark_count


def test_title_or_run_name_replaces_heading_but_keeps_warning():
    unconverged_run = nk.kmeans(IRIS_POINTS, max_iter=1)
    for options in ({"title": "Sepals"}, {"names": ["Sepals"]}):
        text = render_svg_text(nk.animate(unconverged_run, **options))
        assert "Sepals" in text
        assert "Not converged" in text
        assert ("cost" in text) == ("names" in options)


def test_photo_panels_have_one_heading_each_with_original_first():
    photo = nk.load("photo")
    animation = nk.animate([nk.kmeans(photo, k, max_iter=99) for k in (2, 3)], show="data")
    text_nodes = read_svg_text_nodes(animation.save("a.svg")[0])
    headings = [node.text for node in text_nodes if "%" not in node.text]
    assert [heading.split(" · ")[0] for heading in headings] == ["The photo", "K = 2", "K = 3"]
    pixels = render_last_step(animation)
    color_counts = []
    for panel_index in range(3):
        left, _, right, top = np.round(get_axes(animation, panel_index).bbox.extents).astype(int)
        cropped_pixels = pixels[len(pixels) - top + 5 :][:150, left + 5 : right - 5]
        color_counts.append(len(np.unique(cropped_pixels.reshape(-1, 3), axis=0)))
    assert color_counts[0] > 1000 and color_counts[1:] == [2, 3]


def test_alt_text_matches_selected_step_and_charts(run_cli):
    def get_alt_text(*options):
        return run_cli("animate", *options, "-o", "a.png").out.splitlines()[-1]

    initial_step_text = get_alt_text("worked-example", "--init", "1,1 3,3", "--step", 0)
    assert "Start" in initial_step_text and not re.search("cost|converged", initial_step_text)
    assert "original" in get_alt_text("photo", "--step", "data", "--max-iter", 1)
    assert "Beside it: Cost" in get_alt_text("--cost")
    silhouette_text = get_alt_text("--show", "silhouette", "--hide", "plot")
    assert "Silhouette of each point" in silhouette_text and "plotted by" not in silhouette_text
    assert "plotted by" not in nk.animate(BLOB_ELBOW, hide="plot").alt_text


def test_describe_data_step_states_that_points_are_unclustered():
    description = nk.animate(nk.kmeans(BLOB_POINTS)).describe("data")
    assert description.endswith("points, plotted by x and y, before any clustering.")


def test_elbow_cost_curve_is_largest_chart():
    animation = nk.animate(BLOB_ELBOW)
    curve_ax, *other_axes = get_renderer(animation).view.panels[0].axes
    assert all(compute_area_fraction(curve_ax) > 2 * compute_area_fraction(ax) for ax in other_axes)
    marker_position = (3, BLOB_ELBOW.runs[2].cost)
    assert get_color_at(render_last_step(animation), curve_ax, marker_position) == CLUSTER_COLORS[0]


def test_elbow_silhouette_axis_includes_bars_for_all_k():
    elbow = nk.elbow(nk.load("iris", [1, 2, 3, 4]))
    (panel,) = nk.animate(elbow, show="silhouette").scene.panels
    max_score = max(
        outline[:, 0].max()
        for time_point in panel.headers
        for outline in panel.compute_state(time_point, None).side_contents["silhouette"].outlines
    )
    assert 0.8 < max_score <= panel.charts[-1].x.high


def test_elbow_charts_have_no_trails_layer():
    charts = nk.animate(BLOB_ELBOW).scene.panels[0].charts
    assert not any("trails" in chart.layers for chart in charts)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("runs", "options", "expected_title"),
    [
        (BLOB_ELBOW, {"hide": "plot,silhouette"}, "Lowest cost"),
        (BLOB_ELBOW, {"hide": "plot,cost"}, "Mean silhouette"),
        (IRIS_RUN, {"hide": "plot", "cost": True}, "Cost (sum"),
        (IRIS_RUN, {"hide": "plot", "show": "silhouette"}, "Silhouette of each"),
        (IRIS_RUN, {"hide": "plot", "show": "profiles"}, "The means, by"),
    ],
)
def test_side_chart_fills_figure_when_other_charts_are_hidden(runs, options, expected_title):
    animation = nk.animate(runs, **options)
    (ax,) = get_renderer(animation).view.panels[0].axes
    assert compute_area_fraction(ax) > 0.45 and expected_title in render_svg_text(animation)
    for extension in ("gif", "html"):
        animation.save(f"a.{extension}")


def test_hide_option_is_rejected_when_it_removes_all_charts(run_failing_cli):
    assert "no chart" in run_failing_cli("animate", "--hide", "plot")
    assert "no chart" in run_failing_cli("elbow", "--hide", "plot,cost,silhouette")


def test_class_colors_are_consistent_and_distinct_from_cluster_colors():
    points = [(0, 0), (0, 4), (9, 0), (9, 4), (5, 9), (3, 9)]
    runs = [nk.kmeans(points, k, restarts=5, classes=list("ababab")) for k in (2, 3)]
    animation = nk.animate(runs, show="data")
    data_pixels = read_png(animation.save("a.png", step="data")[0])
    final_pixels = render_last_step(animation)
    class_panels = ((final_pixels, 0), (data_pixels, 0), (data_pixels, 1), (data_pixels, 2))
    for pixels, panel_index in class_panels:
        ax = get_axes(animation, panel_index)
        actual_colors = [get_color_at(pixels, ax, point) for point in points[2:4]]
        assert actual_colors == list(CLUSTER_COLORS[3:5])
    assert "The true classes" in render_svg_text(animation)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    "runs",
    [
        [nk.kmeans(BLOB_POINTS, seed=seed) for seed in range(1, 7)],
        [
            nk.kmeans(nk.load(DATA_DIRECTORY / "five-groups.csv"), k, restarts=10)
            for k in (5, 2, 3, 4)
        ],
        [
            nk.kmeans(BLOB_POINTS, seed=1),
            nk.kmeans(BLOB_POINTS, seed=2, standardize=True, restarts=5),
        ],
        [nk.kmeans(BLOB_POINTS, seed=1), nk.kmeans(BLOB_POINTS, seed=2, beta=9)],
    ],
    ids=["seeds", "k_values", "standardized", "soft"],
)
def test_identical_clusters_have_same_color_in_all_panels(runs):
    animation = nk.animate(runs, hide="trails", size="2000x1200")
    pixels = render_last_step(animation)
    colors_by_members = {}
    for panel_index, run in enumerate(runs):
        ax = get_axes(animation, panel_index)
        mean_colors = [find_mean_marker_color(pixels, ax, mean) for mean in run.means]
        assert sorted(mean_colors) == sorted(CLUSTER_COLORS[: run.k])
        for cluster_index, color in enumerate(mean_colors):
            member_indices = np.flatnonzero(run.labels == cluster_index)
            colors_by_members.setdefault(tuple(member_indices), []).append(color)
            point_colors = [get_color_at(pixels, ax, point) for point in run.points[member_indices]]
            assert point_colors.count(color) > len(point_colors) / 3
    assert max(map(len, colors_by_members.values())) > 1
    assert all(len(set(colors)) == 1 for colors in colors_by_members.values())


def test_pdf_of_all_steps_includes_kmeans_plus_plus_initialization():
    run = nk.kmeans(BLOB_POINTS, init="k-means++")
    pages = PdfReader(nk.animate(run).save("a.pdf", step="all")[0]).pages
    assert len(pages) == 3 + len(run.steps) and "mean 2 of 3" in pages[2].extract_text()


def test_row_name_label_has_color_of_its_cluster():
    path = DATA_DIRECTORY / "named-rows.csv"
    run = nk.kmeans(nk.load(path), restarts=5)
    text_nodes = read_svg_text_nodes(nk.animate(run, show="names").save("a.svg")[0])
    color_by_text = {
        node.text: re.search(r"fill: (#\w+)", node.get("style"))[1] for node in text_nodes
    }
    row_names = [line.split(",")[0] for line in path.read_text().split()[1:]]
    row_colors = [color_by_text[name] for name in row_names]
    assert len(set(zip(row_colors, run.labels, strict=True))) == 3
    assert len(set(row_colors)) == 3


def test_heading_mentions_merge_only_for_merged_run():
    run = nk.kmeans(BLOB_POINTS, 4)
    assert "K = 4 · cost" in render_svg_text(nk.animate(run))
    assert "K = 4, merged into 2 groups ·" in render_svg_text(nk.animate(nk.merge(run, 2)))


def test_frame_pixel_limit_applies_to_animation_but_not_static_image(run_failing_cli):
    message = run_failing_cli("animate", "--size", "4097x4096")
    assert "16,777,216 pixels per animation frame" in message
    assert nk.animate(nk.kmeans([0, 1], 2), size="4097x4096").validate_output(Path("a.png"))


def test_notebook_output_has_player_with_png_fallback_and_ignores_window_height():
    animation = nk.animate(IRIS_RUN, max_frames=2, size="400x300")
    bundle = animation._repr_mimebundle_()
    assert bundle["image/png"] == animation.png()
    wrapper_html, _, player_html = bundle["text/html"].partition("<iframe srcdoc=")
    assert "frame-canvas" in player_html
    assert "svh" not in wrapper_html and "svh" in animation.iframe("a.html")


def test_doubled_size_gives_same_layout_at_twice_the_resolution():
    def get_layout(size):
        figure = nk.animate(IRIS_RUN, cost=True, size=size).to_figure(step=3)
        texts = [text.get_text() for text in figure.axes[0].texts]
        return figure.dpi, texts, [ax.get_position().bounds for ax in figure.axes]

    dpi, texts, bounds = get_layout((880, 480))
    doubled_dpi, doubled_texts, doubled_bounds = get_layout((1760, 960))
    assert (doubled_dpi, doubled_texts) == (2 * dpi, texts)
    np.testing.assert_allclose(doubled_bounds, bounds, atol=0.003)
