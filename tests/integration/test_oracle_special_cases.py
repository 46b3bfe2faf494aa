"""Oracle tests for code paths that small random tables on the command line do not exercise."""

import io
import json
import shlex
from pathlib import Path
from statistics import mode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import silhouette_score

import naive_kmeans as nk
from tests.helpers import oracle, svg_assertions
from tests.helpers.svg import POSITION_TOLERANCE_PT, parse_number
from tests.helpers.text_assertions import match_numbers_in_text

# The event is dispatched synchronously, before the page can overwrite the URL fragment.
SET_URL_FRAGMENT_SCRIPT = """(fragment) => {
  history.replaceState(null, "", fragment);
  dispatchEvent(new HashChangeEvent("hashchange"));
}"""


def test_elbow_initial_means_are_determined_by_seed(run_cli):
    points = nk.load("blobs")
    for seed in (3, 4):
        expected_means = nk.kmeans(points, 5, seed=seed, init="k-means++").steps[0].means.tolist()
        elbow = nk.elbow(points, [5, 6], seed=seed, restarts=1)
        assert elbow.runs[0].steps[0].means.tolist() == expected_means
        run_cli("elbow", "blobs", "-k", "5,6", "--seed", seed, "--restarts", 1, "-o", "elbow.json")
        assert json.loads(Path("elbow.json").read_text())[0]["steps"][0]["means"] == expected_means


def test_sampled_silhouette_is_unbiased_when_rows_are_sorted():
    # The variance increases with the row index, so the first 2,000 rows are a biased sample.
    rng = np.random.default_rng(0)
    standard_deviations = np.linspace(0.1, 3, 4000)[:, None]
    points = standard_deviations * rng.normal(size=(4000, 2)) + rng.choice([0, 8], (4000, 1))
    run = nk.kmeans(points, init=[[0, 0], [8, 8]])
    expected_score = pytest.approx(silhouette_score(points, run.labels), abs=0.015)
    assert run.silhouette == expected_score
    assert nk.elbow(points, [2, 3], restarts=1).silhouettes[0] == expected_score


def test_sampled_silhouette_weights_clusters_by_size():
    # The 40 small clusters are oversampled, and must not outweigh the 2 large clusters.
    rng = np.random.default_rng(0)
    means = np.array([(0, 0), (2, 0), *((50 * i, 50) for i in range(40))], float)
    points = means.repeat([2500, 2500, *[25] * 40], axis=0) + rng.normal(size=(6000, 2))
    run = nk.kmeans(points, init=means, standardize=False)
    assert run.silhouette == pytest.approx(silhouette_score(points, run.labels), abs=0.015)


def test_marker_of_coincident_points_has_majority_color_and_shape():
    # Each marker represents 5 or 7 points, which differ in class and in a column that is not shown.
    rng = np.random.default_rng(0)
    positions = rng.normal(size=(12, 2))
    marker_indices = np.arange(12).repeat(rng.choice([5, 7], 12))
    points = np.column_stack([positions[marker_indices], rng.choice([0, 9], len(marker_indices))])
    classes = rng.choice(["ash", "elm"], len(marker_indices))
    run = nk.kmeans(points, init=[(0, 0, 0), (0, 0, 9)], classes=classes)
    (panel,) = svg_assertions.read_panels(nk.animate(run, view=[1, 2]).save("run.svg", -1)[0])
    chart = panel["plot"]
    outlines = svg_assertions.read_class_outlines(panel["classes"], classes)
    for marker_index, position in enumerate(positions):
        row_indices = np.flatnonzero(marker_indices == marker_index)
        svg_position = [chart.to_svg_coordinates(axis, position[axis]) for axis in (0, 1)]
        (marker,) = [
            candidate
            for candidate in chart.point_markers
            if candidate.center == pytest.approx(svg_position, abs=POSITION_TOLERANCE_PT)
        ]
        assert marker.fill == chart.mean_markers[mode(run.labels[row_indices])].fill
        assert marker.normalized_outline == mode(outlines[index] for index in row_indices)
        adjacent_texts = [
            text.text for text in chart.texts if np.abs(text.position - svg_position).max() < 40
        ]
        assert f"×{len(row_indices)}" in adjacent_texts


def test_blitted_frame_equals_independently_rendered_image():
    # Blitting reuses one background, which must not retain any animated artist.
    points = nk.load("iris", classes="species")
    run = nk.merge(nk.kmeans(points, 4, max_iter=2), 3)
    style = {"cost": True, "show": ["silhouette", "profiles", "numbers", "coordinates", "spokes"]}
    step_paths = nk.animate(run, **style).save("{}.png")[1:]
    for step_index in (3, -1):
        png_bytes = nk.animate(run, **style).png(step_index)
        with (
            Image.open(step_paths[step_index]) as actual_image,
            Image.open(io.BytesIO(png_bytes)) as expected_image,
        ):
            assert np.array_equal(actual_image, expected_image)


def open_explorer(open_page, points, initial_means, **options):
    path = nk.Explorer(points, init=initial_means, **options).save("explorer.html")[0]
    return open_page(path, reduced_motion="reduce")


def get_element_center(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def to_page_positions(page, chart_selector, values):
    """Map M × 2 data `values` to page coordinates by a linear fit to the chart's tick labels."""
    coordinates = []
    for axis, axis_name in enumerate("xy"):
        ticks = page.locator(f"{chart_selector} .{axis_name}-ticks span:visible").all()
        tick_values = np.array([parse_number(tick.text_content()) for tick in ticks])
        tick_coordinates = [get_element_center(tick)[axis] for tick in ticks]
        coefficients = np.polyfit(tick_values - tick_values[0], tick_coordinates, deg=1)
        coordinates.append(np.polyval(coefficients, values[:, axis] - tick_values[0]))
    return np.column_stack(coordinates)


def test_explorer_retains_lowest_cost_for_each_k(open_page):
    points = np.array([(0, 0), (0, 1), (4, 0), (4, 1.5)])
    optimal_means = points[[0, 2]]
    suboptimal_means = np.array([(2, 0), (2, 1)])
    page = open_explorer(open_page, points, initial_means=None)
    lowest_cost_by_k = {}
    for initial_means in (suboptimal_means, optimal_means, points[:3], suboptimal_means):
        encoded_means = "+".join(f"{x},{y}" for x, y in initial_means)
        page.evaluate(SET_URL_FRAGMENT_SCRIPT, f"#init={encoded_means}")
        expect(page.locator("#step")).to_have_text("Step: assign")
        steps = oracle.run_kmeans(points, initial_means)
        for step in steps[1:]:
            page.click("#step")
            cost_text = page.text_content("#cost")
            assert match_numbers_in_text(cost_text, "#", step.cost, significant_digits=4)
        mean_count = len(initial_means)
        lowest_cost_by_k[mean_count] = min(steps[-1].cost, lowest_cost_by_k.get(mean_count, np.inf))
        lowest_costs_text = " ".join(page.text_content("#best-costs").split())
        for k, cost in lowest_cost_by_k.items():
            assert match_numbers_in_text(lowest_costs_text, "# for K = #", cost, k)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("should_standardize", [True, False])
def test_explorer_ticks_show_original_units(open_page, should_standardize):
    values = np.random.default_rng(0).normal([1700000001.5, -3, 50], [400, 0.2, 9], (30, 3))
    points = (values - values.mean(axis=0)) / values.std(axis=0) if should_standardize else values
    page = open_explorer(open_page, values, points[:3, :2], standardize=should_standardize)
    mean_positions = np.array([get_element_center(mean) for mean in page.locator(".mean").all()])
    assert mean_positions == pytest.approx(to_page_positions(page, "#plot", values[:3]), abs=2)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("scaling_flag", ["--standardize", "--no-standardize"])
def test_explorer_cost_curve_and_command_match_oracle(
    run_cli, run_cli_to_json, open_page, scaling_flag
):
    table = oracle.RandomTable(np.random.default_rng(4))
    table.select_columns(table.column_names[:2])
    points = oracle.FeatureSpace(table, is_standardized=scaling_flag == "--standardize").points
    steps = oracle.run_kmeans(points, points[:3])[1:]
    init_argument = " ".join(f"{x},{y}" for x, y in points[:3])
    run_cli("explore", "table.csv", scaling_flag, f"--init={init_argument}", "-o", "explorer.html")
    page = open_page("explorer.html", reduced_motion="reduce")
    for _ in steps:
        page.click("#step")

    costs = [step.cost for step in steps]
    curve_values = np.column_stack([1 + np.arange(len(costs)) / 2, costs])
    positions = to_page_positions(page, "#curve", curve_values)
    with Image.open(io.BytesIO(page.screenshot(full_page=True))) as image:
        pixels = np.array(image.convert("L"))
    for step, (x, y) in zip(steps, positions.round().astype(int), strict=True):
        assert pixels[y - 4 : y + 5, x - 4 : x + 5].min() < 100
        assert step.phase == "assign" or pixels[y, x] < 100  # An assign step has a hollow marker.

    record = run_cli_to_json(*shlex.split(page.text_content("#command"))[2:])
    assert [step["cost"] for step in record["steps"][1:]] == pytest.approx(costs, rel=1e-4)
