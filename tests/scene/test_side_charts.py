"""Tests of the side charts: mean images, class table, silhouettes, profiles and photo palette."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import naive_kmeans as nk
from naive_kmeans.scene.types import TimePoint
from tests.helpers import svg
from tests.helpers.images import (
    CLUSTER_COLORS,
    compute_panel_state,
    count_pixels,
    crop_to_axes,
    get_axes,
    get_color_at,
    get_renderer,
    read_png,
    read_svg_text_nodes,
    to_hex_color,
)
from tests.helpers.scene_output import render_pixels, render_text

RANDOM_POINTS = np.random.default_rng(0).normal(size=(300, 2))
IRIS_ALL_COLUMNS = nk.load("iris", [1, 2, 3, 4])
IRIS_RUN = nk.kmeans(nk.load("iris"))
IRIS_SPECIES_RUN = nk.kmeans(IRIS_ALL_COLUMNS, restarts=10, classes="species")


def find_chart_by_text(animation, text, step=-1):
    """Save `step` as a.svg, and return the only chart that contains `text`."""
    charts = svg.read_charts(animation.save("a.svg", step)[0])
    (matching_chart,) = [chart for chart in charts if text in chart.strings]
    return matching_chart


def test_digits_dataset_matches_scikit_learn():
    expected = load_digits()
    assert np.array_equal(nk.load("digits"), expected.data)
    assert nk.load("digits", exclude="pixel_0_0").shape == (1797, 63)
    assert np.array_equal(nk.load("digits", classes="digit")["digit"].astype(int), expected.target)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(("standardize", "step_index"), [(False, 0), (True, 2)])
def test_mean_images_are_upright_and_in_original_units(standardize, step_index):
    run = nk.kmeans(nk.load("digits")[:200], 4, standardize=standardize)
    means = run.table.to_original_units(run.steps[step_index].means)
    animation = nk.animate(run, show="images,numbers")
    pixels = render_pixels(animation, step_index)
    ax = get_axes(animation, 0, 1)
    get_renderer(animation).view.draw_frame(TimePoint(step_index))
    pixel_centers = (np.arange(8) + 0.5) / 8
    for image, mean in zip(ax.images, means, strict=True):
        left, right, bottom, top = image.get_extent()
        x_values = left + pixel_centers * (right - left)
        y_values = top - pixel_centers * (top - bottom)
        red_values = np.array(
            [svg.parse_rgb(get_color_at(pixels, ax, (x, y)))[0] for y in y_values for x in x_values]
        )
        intensities = (255 - red_values) / (255 - red_values.min())
        assert intensities == pytest.approx(mean / mean.max(), abs=0.02)

    chart = find_chart_by_text(animation, "value: 0 to 16", step_index)
    mean_colors = [marker.fill for marker in svg.read_charts("a.svg")[0].mean_markers]
    assert [border.stroke for border in chart.find_shapes("PolyCollection")] == mean_colors
    for cluster_index, border in enumerate(chart.find_shapes("PolyCollection")):
        (label,) = [
            text for text in chart.texts if text.text.startswith(f"cluster {cluster_index}")
        ]
        assert border.contains_coordinate(label.position, 0)
        assert 0 < border.vertices[:, 1].min() - label.position[1] < 14


@pytest.mark.parametrize(("dataset", "column_count"), [("blobs", 2), ("penguins", 4), ("photo", 3)])
def test_mean_images_reject_invalid_column_count(run_failing_cli, dataset, column_count):
    message = run_failing_cli(
        "animate", dataset, "--show", "images", "--no-standardize", "--restarts=1"
    )
    assert "images" in message and f"is {column_count}" in message


@pytest.mark.parametrize(("hide", "has_colored_border"), [("plot", False), ((), True)])
def test_mean_images_use_cluster_colors_only_with_another_chart(hide, has_colored_border):
    run = nk.kmeans(np.random.default_rng(0).random((30, 9)), 2)
    (path,) = nk.animate(run, show="images", hide=hide).save("a.svg")
    assert ("stroke: #0072b2" in path.read_text()) == has_colored_border


@pytest.mark.parametrize(("dataset", "k"), [("moons", 2), ("rings", 2), ("uneven", 3)])
def test_adjusted_rand_is_low_for_nonconvex_and_uneven_datasets(dataset, k):
    assert nk.kmeans(nk.load(dataset, classes="group"), k, restarts=10).adjusted_rand < 0.5


def test_class_table_matches_reference_counts_for_iris_species():
    assert IRIS_SPECIES_RUN.adjusted_rand == pytest.approx(0.730238, abs=1e-6)
    assert IRIS_SPECIES_RUN.table.columns == tuple(IRIS_ALL_COLUMNS)
    text = render_text(nk.animate(IRIS_SPECIES_RUN))
    assert "50 0 0 0 48 2 0 14 36" in text
    assert "setosa" in text and "Adjusted Rand index 0.730" in text


def test_cost_and_adjusted_rand_match_reference_for_penguin_species(run_cli_to_json):
    columns_option = "--columns=bill_length_mm,flipper_length_mm"
    record = run_cli_to_json(
        "penguins", columns_option, "--standardize", "--classes=species", "--restarts=10"
    )
    assert record["cost"] == pytest.approx(157.8153, abs=1e-4)
    assert record["adjusted_rand"] == pytest.approx(0.887030, abs=1e-4)
    assert [47.556, 217.031] in np.round(record["original_means"], 3).tolist()


def test_rows_with_missing_class_are_clustered_but_not_scored():
    Path("t.csv").write_text("x,y,kind\n1,1,7\n1,2,7\n2,1,\n8,8,10\n9,8,10\n8,9,7\n")
    dataframe = nk.load("t.csv", classes="kind")
    for run in (
        nk.kmeans(dataframe, 2),
        nk.kmeans(pd.read_csv("t.csv"), 2, classes="kind"),
        nk.kmeans(dataframe[["x", "y"]].to_numpy(), 2, classes=[7, 7, None, 10, 10, 7]),
    ):
        assert run.points.shape == (6, 2)
        assert run.table.classes.names == ("7", "10")
        expected = adjusted_rand_score([7, 7, 10, 10, 7], np.delete(run.labels, 2))
        assert run.adjusted_rand == pytest.approx(expected)
    assert "no class" in render_text(nk.animate(run))
    with pytest.raises(ValueError, match="one value for each of 6 points"):
        nk.kmeans(dataframe, classes=[1, 2])


def test_class_table_labels_axes_and_separates_rows_with_30_classes():
    run = nk.kmeans(RANDOM_POINTS, 5, classes=[f"kind {i % 30}" for i in range(300)])
    for size in (None, "640x360"):
        chart = find_chart_by_text(nk.animate(run, size=size), "Class (shape)")
        assert "True class" in chart.strings and "Cluster" in chart.strings
        y_positions = sorted(tick.position[1] for tick in chart.ticks[1])
        assert len(y_positions) == 30
        assert np.diff(y_positions).min() >= 8
        top = min(cell.vertices[:, 1].min() for cell in chart.find_shapes("QuadMesh"))
        column_headers = sorted(
            (text for text in chart.texts if text.position[1] < top and text.text.isdigit()),
            key=lambda text: text.position[0],
        )
        assert [header.text for header in column_headers] == list("01234")


def test_class_table_draws_counts_and_shades_as_fractions_of_each_class():
    expected_counts = np.array([[1, 3, 0], [6, 2, 2]])  # Rows are classes, and columns clusters.
    class_indices, labels = np.repeat(np.indices((2, 3)).reshape(2, -1), expected_counts.ravel(), 1)
    points = 10 * labels + np.linspace(0, 1, len(labels))
    run = nk.kmeans(points, init=[0, 10, 20], classes=np.array(["a", "b"])[class_indices])
    figure = nk.animate(run).to_figure()
    figure.savefig("a.png")
    ax = figure.axes[1]
    text_by_position = {text.get_position(): text.get_text() for text in ax.texts}
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    for (row_index, cluster_index), count in np.ndenumerate(expected_counts):
        assert text_by_position[cluster_index + 0.5, -row_index - 0.5] == str(count)
        class_fraction = count / expected_counts[row_index].sum()
        color_fraction = 0.06 + 0.54 * class_fraction
        cluster_rgb = np.array(svg.parse_rgb(CLUSTER_COLORS[cluster_index]))
        cell_color = get_color_at(read_png("a.png"), ax, (cluster_index + 0.2, -row_index - 0.2))
        expected_rgb = 255 + color_fraction * (cluster_rgb - 255)
        assert svg.parse_rgb(cell_color) == pytest.approx(expected_rgb, abs=1.5)


def test_silhouette_chart_matches_scikit_learn(run_cli_to_json):
    animation = nk.animate(IRIS_RUN, show="silhouette")
    labels = IRIS_RUN.labels
    expected_scores = silhouette_samples(IRIS_RUN.points, labels)
    state = compute_panel_state(animation, IRIS_RUN.last_kmeans_index)
    for cluster_index, outline in enumerate(state.side_contents["silhouette"].outlines):
        sorted_scores = np.sort(expected_scores[labels == cluster_index])[::-1]
        np.testing.assert_allclose(outline[1:-1:2, 0], sorted_scores)
    pixels = render_pixels(animation)
    ax = get_axes(animation, 0, 1)
    bar_positions = [(0.05, 1 - (cluster_index + 0.3) / 3) for cluster_index in range(3)]
    bar_colors = [get_color_at(pixels, ax, position) for position in bar_positions]
    assert bar_colors == list(CLUSTER_COLORS[:3])
    chart_pixels = crop_to_axes(pixels, ax)
    areas = np.array([count_pixels(chart_pixels, color) for color in CLUSTER_COLORS[:3]])
    expected_fractions = np.bincount(labels, weights=expected_scores) / expected_scores.sum()
    assert areas / areas.sum() == pytest.approx(expected_fractions, abs=0.02)
    record = run_cli_to_json("--show", "silhouette")
    assert record["silhouette"] == pytest.approx(expected_scores.mean())


def test_silhouette_chart_reports_sample_size_for_large_data():
    run = nk.kmeans(np.random.default_rng(0).normal(size=(4000, 2)))
    assert run.silhouette == pytest.approx(silhouette_score(run.points, run.labels), abs=0.02)
    assert "sample of 2,000" in render_text(nk.animate(run, show=["silhouette"]))


def test_silhouette_chart_labels_clusters_and_has_limits_that_fit_all_steps():
    animation = nk.animate(IRIS_RUN, show="silhouette")
    scores = np.array(
        [silhouette_samples(IRIS_RUN.points, step.labels) for step in IRIS_RUN.steps[1:]]
    )
    for step_index in (1, IRIS_RUN.last_kmeans_index):
        chart = find_chart_by_text(animation, "Silhouette of each", step_index)
        for cluster_index, bars in enumerate(chart.find_shapes("PolyCollection")):
            (label,) = [text for text in chart.texts if text.text == str(cluster_index)]
            assert bars.contains_coordinate(label.position, 1)
        low, high = get_axes(animation, 0, 1).get_xlim()
        assert low <= scores.min() and scores.max() <= high
        assert np.ptp(scores) > 0.8 * (high - low)


def test_silhouette_bars_fill_chart_without_overlapping():
    run = nk.kmeans(nk.load("blobs"), 4)
    state = compute_panel_state(nk.animate(run, show="silhouette"), 1)
    outlines = state.side_contents["silhouette"].outlines
    edges = [edge for outline in outlines for edge in (outline[:, 1].max(), outline[:, 1].min())]
    assert edges == sorted(edges, reverse=True) and edges[0] == 1 and 0 <= edges[-1] < 0.02


def test_profiles_chart_shows_means_of_current_step():
    run = IRIS_SPECIES_RUN
    animation = nk.animate(run, show="profiles")
    for step_index in (0, run.last_kmeans_index):
        expected_text = " ".join(f"{value:.3g}" for value in run.steps[step_index].means.T.flat)
        assert expected_text in render_text(animation, step_index)
    shades = (
        compute_panel_state(animation, run.last_kmeans_index).side_contents["profiles"].intensities
    )
    assert (shades.argsort(axis=1) == run.means.T.argsort(axis=1)).all()


def test_profiles_chart_distinguishes_large_values_with_small_differences():
    points = np.array([(0, 0), (1, 0), (2, 9), (3, 9)]) + np.array([1_700_000_001, 0])
    run = nk.kmeans(points, init=points[[0, 3]])
    text = find_chart_by_text(nk.animate(run, show="profiles"), "The means, by").strings
    assert "1,700,000,001.5" in text and "1,700,000,003.5" in text


def test_photo_palette_widths_and_labels_match_cluster_fractions():
    run = nk.kmeans(nk.load("photo"), 3)
    fractions = np.bincount(run.labels) / len(run.labels)
    animation = nk.animate(run)
    palette_row = crop_to_axes(render_pixels(animation), get_axes(animation))[-2:-1]
    widths = np.array([count_pixels(palette_row, to_hex_color(mean / 255)) for mean in run.means])
    assert widths / widths.sum() == pytest.approx(fractions, abs=0.01)
    chart = svg.read_charts(animation.save("a.svg", -1)[0])[0]
    percent_labels = [text for text in chart.texts if text.text.endswith("%")]
    assert [label.text for label in percent_labels] == [f"{fraction:.0%}" for fraction in fractions]
    assert all(left.position[0] < right.position[0] for left, right in pairwise(percent_labels))
    unclustered_pixels = crop_to_axes(render_pixels(animation, "data"), get_axes(animation))
    assert (unclustered_pixels[-5:] == 255).all()


def test_svg_is_well_formed_when_labels_contain_control_characters():
    points = pd.DataFrame(RANDOM_POINTS, columns=["a\x01b", "c\uffffd"])
    run = nk.kmeans(points, classes=["e\x1bf", "g\x00h"] * 150)
    (path,) = nk.animate(run, show="profiles", title="i\ufffej").save("a.svg")
    assert {"a b", "c d", "e f", "g h", "i j"} <= {node.text for node in read_svg_text_nodes(path)}


@pytest.mark.parametrize("show", [["images"], ["images", "numbers"]])
def test_mean_image_label_has_size_and_adds_cluster_id_with_show_numbers(show):
    run = nk.kmeans(nk.load("digits"), 10, max_iter=2)
    animation = nk.animate(run, show=show, hide="plot")
    texts = [node.text for node in read_svg_text_nodes(animation.save("a.svg")[0])]
    prefix = "cluster {}: " if "numbers" in show else ""
    expected = [f"{prefix.format(index)}{size} points" for index, size in enumerate(run.sizes)]
    assert [text for text in texts if text.endswith(" points")] == expected
    start_texts = [node.text for node in read_svg_text_nodes(animation.save("a.svg", step=0)[0])]
    assert not [text for text in start_texts if text.endswith(" points")]
