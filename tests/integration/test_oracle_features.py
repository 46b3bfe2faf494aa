"""Oracle tests for histories, external labels, wide tables, soft k-means, photos and themes.

The inputs are random and asymmetric, so that an indexing error cannot produce the expected result.
"""

import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import naive_kmeans as nk
from tests.helpers import oracle, svg, svg_assertions
from tests.helpers.images import get_renderer, read_png, read_svg_text_nodes
from tests.helpers.text_assertions import match_numbers_in_text


def generate_case(seed, k=3, min_iterations=3):
    """Return `rng`, a random FeatureSpace, and oracle steps for at least `min_iterations`."""
    rng = np.random.default_rng(seed)
    while True:
        space = oracle.FeatureSpace(oracle.RandomTable(rng), is_standardized=True)
        # Use the bit-identical values that a student's loop would receive from `load`.
        space.points = load_standardized_table().to_numpy()
        steps = oracle.run_kmeans(space.points, rng.permutation(space.points)[:k])
        if steps[-1].iteration >= min_iterations and len(space.table.column_names) > 1:
            return rng, space, steps


def load_standardized_table():
    return nk.load("table.csv", standardize=True)


def build_history(initial_step, recorded_steps):
    return [initial_step.means, *((step.labels, step.means) for step in recorded_steps)]


HISTORY_BUILDERS = {
    "means_only": lambda steps: [step.means for step in steps[::2]],
    "after_update": lambda steps: build_history(steps[0], steps[2::2]),
    "after_assign": lambda steps: build_history(steps[0], steps[3::2]),
    "half_steps": lambda steps: build_history(steps[0], steps[1:]),
}


@pytest.mark.slow_except(3)
@pytest.mark.parametrize(("seed", "layout"), list(enumerate([*HISTORY_BUILDERS] * 2)))
def test_from_history_reproduces_oracle_steps_and_iteration_numbers(seed, layout):
    rng, space, steps = generate_case(seed)
    run = nk.from_history(load_standardized_table(), HISTORY_BUILDERS[layout](steps))
    assert run.finding is None and run.converged and len(run.steps) >= len(steps) - 1
    for actual, expected in zip(run.steps[1:], steps[1:], strict=False):
        assert (actual.iteration, actual.phase) == (expected.iteration, expected.phase)
        assert actual.means == pytest.approx(expected.means)
        assert actual.cost == pytest.approx(expected.cost)
        assert np.array_equal(actual.labels, expected.labels)
    step_index = int(rng.integers(1, len(steps) - 1))
    step = steps[step_index]
    path = nk.animate(run, show="spokes").save("a.svg", step_index)[0]
    (panel,) = svg_assertions.read_panels(path)
    svg_assertions.check_panel(panel, space, step, shown_elements=["spokes"])
    assert f"Iteration {step.iteration} · {step.phase}" in panel["plot"].strings


@pytest.mark.parametrize("seed", range(10, 16))
def test_finding_identifies_the_incorrect_point_or_mean(seed, caplog):
    rng, space, steps = generate_case(seed, k=4)
    history = HISTORY_BUILDERS["half_steps"](steps)
    correct_labels = steps[3].labels
    row_index = rng.choice(np.flatnonzero(correct_labels != correct_labels[0]))
    correct_label = correct_labels[row_index]
    incorrect_label = rng.choice(list({0, 1, 2, 3} - {correct_labels[0], correct_label}))
    incorrect_labels = correct_labels.copy()
    incorrect_labels[row_index] = incorrect_label
    run = nk.from_history(space.points, [*history[:3], (incorrect_labels, steps[3].means)])
    assert run.finding.step == 3 and run.finding.rows.tolist() == [row_index]
    message_pattern = (
        f"In iteration 2, 1 point .* It is point {row_index}, at .*: "
        f"in cluster {incorrect_label}, but nearest to mean {correct_label}"
    )
    assert re.search(message_pattern, caplog.text)
    expected_connector = np.array([space.points[row_index], steps[3].means[correct_label]])
    assert run.finding.connector == pytest.approx(expected_connector)

    cluster_index = rng.choice(list(set(correct_labels) - {0}))
    incorrect_means = steps[4].means.copy()
    incorrect_means[cluster_index] += 0.123
    run = nk.from_history(space.points, [*history[:4], (correct_labels, incorrect_means)])
    assert run.finding.step == 4 and run.finding.cause is None
    incorrect_mean = incorrect_means[cluster_index]
    expected_connector = np.array([incorrect_mean, steps[4].means[cluster_index]])
    assert run.finding.connector == pytest.approx(expected_connector)
    assert match_numbers_in_text(
        caplog.text, "In iteration #, mean # is at (#,", 2, cluster_index, incorrect_mean[0]
    )


@pytest.mark.parametrize("seed", range(20, 24))
def test_from_labels_aligns_shuffled_labels_and_classes_by_index(seed):
    rng, space, steps = generate_case(seed)
    points = load_standardized_table()
    final_step = steps[-1]
    labels, classes = (
        pd.Series(values, points.index).sample(frac=1, random_state=rng)
        for values in (np.array([3, 10, 25])[final_step.labels], space.table.classes)
    )
    run = nk.from_labels(points, labels, classes=classes)
    assert np.array_equal(run.labels, final_step.labels)
    assert run.cost == pytest.approx(final_step.cost)
    assert run.means == pytest.approx(final_step.means)
    adjusted_rand = oracle.compute_adjusted_rand(space.table.classes, final_step.labels)
    assert run.adjusted_rand == pytest.approx(adjusted_rand)
    nk.animate(run).save("a.csv")
    saved_labels = pd.read_csv("a.csv")["cluster"]
    assert saved_labels.dropna().to_dict() == labels.to_dict()


@pytest.mark.parametrize("seed", range(2))
def test_profiles_chart_shows_most_discriminative_columns_of_wide_table(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(60, 24)) + rng.normal(size=(4, 24))[rng.integers(4, size=60)]
    dataframe = pd.DataFrame(points + rng.uniform(-50, 50, 24)).add_prefix("c")
    means = oracle.run_kmeans(dataframe.to_numpy(), dataframe.to_numpy()[:4])[-1].means
    run = nk.kmeans(dataframe, init=dataframe[:4])
    (panel,) = svg_assertions.read_panels(nk.animate(run, show="profiles").save("a.svg")[0])
    column_names = (means.std(axis=0) / dataframe.std(ddof=0)).nlargest(16).index
    colors = [marker.fill for marker in panel["plot"].mean_markers]
    values_by_row = {name: means[:, dataframe.columns.get_loc(name)] for name in column_names}
    svg_assertions.check_table_chart(panel["profiles"], colors, values_by_row)


def test_soft_run_panels_share_cluster_colors_when_initial_means_are_permuted():
    _, space, steps = generate_case(30)
    permuted_means = [steps[0].means[list(order)] for order in list(permutations(range(3)))[::2]]
    runs = [
        nk.kmeans(load_standardized_table(), init=initial_means, beta=3, max_iter=2)
        for initial_means in permuted_means
    ]
    panels = svg_assertions.read_panels(nk.animate(runs).save("a.svg")[0])
    color_assignments = set()
    for panel, initial_means in zip(panels, permuted_means, strict=True):
        final_step = oracle.run_kmeans(space.points, initial_means, max_iter=2, beta=3)[-1]
        plot = svg_assertions.check_panel(panel, space, final_step)
        color_assignments.add(frozenset(zip(plot.colors, initial_means[:, 0], strict=True)))
    assert len(color_assignments) == 1


@pytest.mark.parametrize("should_standardize", [False, True])
def test_quantized_photo_matches_oracle_means_and_cluster_fractions(should_standardize):
    rng = np.random.default_rng(4)
    base_colors = rng.integers(20, 236, (4, 3))[rng.choice(4, (9, 14), p=[0.1, 0.2, 0.3, 0.4])]
    pixels = (base_colors + rng.integers(-20, 20, base_colors.shape)).astype(np.uint8)
    Image.fromarray(pixels).save("photo.png")
    values = pixels.reshape(-1, 3).astype(float)
    center = values.mean(axis=0) if should_standardize else 0
    scale = values.std(axis=0) if should_standardize else 1
    points = (values - center) / scale
    final_step = oracle.run_kmeans(points, points[:3])[-1]
    palette = np.round(center + scale * final_step.means)
    expected_pixels = palette[final_step.labels].reshape(pixels.shape)

    run = nk.kmeans(nk.load("photo.png"), init=points[:3], standardize=should_standardize)
    assert np.array_equal(run.image(), expected_pixels)
    animation = nk.animate(run, hide="plot")
    rendered_pixels = read_png(animation.save("a.png", -1)[0])
    data_transform = get_renderer(animation).view.panels[0].axes[0].transData
    for row_index, column_index in np.ndindex(9, 14):
        x, y = data_transform.transform((column_index + 0.5, 9 - row_index - 0.5)).astype(int)
        assert rendered_pixels[-y, x].tolist() == expected_pixels[row_index, column_index].tolist()
    text_nodes = read_svg_text_nodes(animation.save("a.svg")[0])
    percentages = [node.text for node in text_nodes if "%" in node.text]
    cluster_fractions = final_step.responsibilities.mean(axis=0)
    assert percentages == [f"{100 * fraction:.0f}%" for fraction in cluster_fractions]


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("omitted_key", [None, "paper", "ink", "muted", "faint"])
def test_theme_colors_are_applied_when_one_key_is_omitted(omitted_key):
    custom_colors = {"paper": "#fdf6e3", "ink": "#102030", "muted": "#aa3366", "faint": "#99ddbb"}
    custom_colors.pop(omitted_key, None)
    cluster_colors = ["#cb4b16", "#268bd2", "#859900"]
    run = nk.kmeans(nk.load("penguins"), standardize=True, max_iter=1)
    (path,) = nk.animate(run, theme=custom_colors | {"clusters": cluster_colors}).save("a.svg", -1)
    fill_by_text = {
        node.text: re.search("fill: (#\\w+)", node.get("style"))[1]
        for node in read_svg_text_nodes(path)
    }
    (chart,) = svg.read_charts(path)
    actual_colors = {
        "paper": chart.find_shapes("patch")[0].fill,
        "ink": next(fill for text, fill in fill_by_text.items() if text.startswith("Iteration")),
        "muted": fill_by_text["0"],
        "faint": chart.find_shapes("LineCollection")[0].stroke,
    }
    assert custom_colors.items() <= actual_colors.items()
    marker_fills = [marker.fill for marker in chart.find_shapes("PathCollection")]
    assert [marker_fills.count(color) for color in cluster_colors] == run.sizes.tolist()


def test_load_warning_lists_excluded_total_rows(caplog):
    rows = ["a,3,10", "b,4,21", "c,9,5", "North total,16,36", "d,1,8", "e,7,2", "South total,8,10"]
    Path("t.csv").write_text("\n".join(["name,x,y", *rows]))
    assert nk.load("t.csv").index.tolist() == [0, 1, 2, 4, 5]
    assert "rows: row 4 North total, row 7 South total." in caplog.text
