"""Randomized tests that compare every output of random tables and options with the oracle.

The seed is the test's parameter, and a failing case prints its command line.
`test_oracle_features.py` covers histories, external labels, wide tables, photos and themes.
"""

import json
import re
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import naive_kmeans as nk
from tests.helpers import oracle, svg_assertions, text_assertions
from tests.helpers.images import read_svg_text
from tests.helpers.pixel_assertions import PixelChecker
from tests.helpers.text_assertions import (
    FLOAT_TOLERANCE,
    approximate_value,
    match_numbers_in_text,
    match_score_in_text,
)

OPTIONAL_ELEMENTS = ["silhouette", "profiles", "numbers", "coordinates", "spokes"]


def join_with_commas(values):
    return ",".join(map(str, values))


def generate_table_and_options(rng):
    """Return a FeatureSpace, options valid for `animate` and `elbow`, and the `--show` names."""
    table = oracle.RandomTable(rng)
    options = {}
    if rng.random() < 0.3:
        table.select_columns(rng.permutation(table.column_names).tolist())
        options["--columns"] = join_with_commas(table.column_names)
    if rng.random() < 0.5:
        options["--classes"] = "tree"
    if rng.random() < 0.5:
        options[rng.choice(["--standardize", "--no-standardize"])] = None
    view_columns = None
    if len(table.column_names) > 1 and rng.random() < 0.4:
        view_columns = rng.permutation(table.column_names)[:2].tolist()
        options["--view"] = join_with_commas(view_columns)
    if shown_elements := [name for name in OPTIONAL_ELEMENTS if rng.random() < 0.6]:
        options["--show"] = join_with_commas(shown_elements)
    options["--init"] = rng.choice(["sample", "spread", "k-means++"])
    is_auto_standardized = table.has_mixed_units and "--no-standardize" not in options
    is_standardized = bool(is_auto_standardized or "--standardize" in options)
    return oracle.FeatureSpace(table, is_standardized, view_columns), options, shown_elements


def generate_run_options(rng, space):
    """Return options for one or two runs, which may set `--beta`, `--merge` or `--max-iter`."""
    k_values = rng.choice([1, 2, 3, 4, 5], rng.choice([1, 1, 2]), replace=False)
    options = {"-k": join_with_commas(k_values)}
    if len(k_values) == 1 and rng.random() < 0.3:
        options["--seed"] = join_with_commas(rng.choice(100, 2, replace=False))
    elif rng.random() < 0.7:
        options["--seed"] = rng.integers(100)
        if rng.random() < 0.4:
            options["--restarts"] = 3
    if rng.random() < 0.25:
        options["--beta"] = float(f"{rng.uniform(2, 6) / space.points.var(axis=0).sum():.2g}")
        options["--max-iter"] = 25
    elif min(k_values) > 2 and rng.random() < 0.6:
        options["--merge"] = rng.integers(2, min(k_values))
    elif rng.random() < 0.3:
        options["--max-iter"] = rng.integers(1, 3)
    if rng.random() < 0.7:
        options["--cost"] = None
    return options


@pytest.fixture
def run_command(run_cli):
    """Return a function that runs a command on table.csv and returns (result, JSON records)."""

    def run_on_table(command_name, options, *extra_arguments):
        flags = [flag if value is None else f"{flag}={value}" for flag, value in options.items()]
        argv = [command_name, "table.csv", *flags, *extra_arguments]
        result = run_cli(*argv, "-o", "run.json")
        print("naive-kmeans", *argv)
        assert result.status == 0, result.err
        records = json.loads(Path("run.json").read_text())
        return result, records if isinstance(records, list) else [records]

    return run_on_table


def run_oracle(space, initial_means, options):
    max_iter = options.get("--max-iter", 300)
    return oracle.run_kmeans(space.points, initial_means, max_iter, beta=options.get("--beta"))


def compute_expected_steps(record, space, options):
    """Return the oracle's k-means and merge steps from the initial means in the JSON `record`."""
    initial_means = record["steps"][0]["means"]
    steps = run_oracle(space, initial_means, options)
    group_count = options.get("--merge", len(initial_means))
    return steps + oracle.merge_clusters(space.points, steps[-1], group_count)


def check_seed(report, stdout, space, steps, options, requested_seed):
    """Assert that the reported seed is the best candidate and reproduces the initial means.

    A negative `requested_seed` means that the command selects the seed automatically.
    """
    reported_seed = int(re.search(r"seed (\d+):", report)[1])
    if requested_seed >= 0:
        candidate_seeds = range(requested_seed, requested_seed + options.get("--restarts", 1))
    else:
        candidate_seeds = range(42, 52)
    objective_by_seed = {}
    for seed in candidate_seeds:
        run = nk.kmeans(
            space.table.values,
            len(steps[0].means),
            seed=seed,
            init=options["--init"],
            standardize=space.is_standardized,
            max_iter=1,
        )
        initial_means = run.steps[0].means
        if seed == reported_seed:
            assert initial_means == pytest.approx(steps[0].means, abs=FLOAT_TOLERANCE)
        objective_by_seed[seed] = run_oracle(space, initial_means, options)[-1].objective
    if "--restarts" in options:
        for objective in objective_by_seed.values():
            tied_seeds = [
                seed
                for seed in candidate_seeds
                if objective_by_seed[seed] == pytest.approx(objective)
            ]
            assert any(
                match_numbers_in_text(
                    stdout,
                    "#  seed # (# run",
                    objective,
                    seed,
                    len(tied_seeds),
                    significant_digits=6,
                )
                for seed in tied_seeds
            )
    best_objective = min(objective_by_seed.values())
    if requested_seed < 0 and (
        objective_by_seed[42] - best_objective <= 0.01 * abs(objective_by_seed[42])
    ):
        assert reported_seed == 42
    else:
        assert objective_by_seed[reported_seed] == pytest.approx(best_objective)


def check_step(panel, space, steps, step_index, options, shown_elements):
    """Assert that `panel` in run.svg shows `steps[step_index]`, and return its PlotChecker."""
    step = steps[step_index]
    previous_step = steps[step_index - 1]
    plot_text = panel["plot"].strings
    plot = svg_assertions.check_panel(panel, space, step, shown_elements)
    plot.check_axes()
    assert ("classes" in panel) == ("--classes" in options)
    figure_text = read_svg_text("run.svg")
    variances = space.points.var(axis=0)
    has_dominant_column = len(variances) > 1 and variances.max() >= 0.95 * variances.sum()
    dominant_column = space.table.column_names[variances.argmax()]
    assert (f"{dominant_column} alone decides" in figure_text) == has_dominant_column
    if outlier_count := plot.is_clipped(space.points).sum():
        assert re.search(rf"\b{outlier_count} points? lies? far", figure_text)
    if "--cost" in options:
        svg_assertions.check_cost_chart(panel["cost"], steps[1 : step_index + 1])
    if step.phase == "merge":
        plot.check_rings(step.linked_rows)
        merge_count = len(steps[0].means) - len(step.means)
        assert match_numbers_in_text(plot_text, "Merge # · # group", merge_count, len(step.means))
    else:
        plot.check_mean_trajectories(steps[: step_index + 1])
        heading = f"Iteration {step.iteration} · {step.phase}" if step_index else "Start"
        assert heading in plot_text
        assert ("· converged" in plot_text) == step.is_converged
    if step is steps[-1]:
        assert match_numbers_in_text(plot_text.lower(), "cost #", step.cost, significant_digits=4)
    if "--beta" in options:
        return plot

    switched_rows = np.flatnonzero(step.labels != previous_step.labels) if step_index > 1 else []
    if step.phase == "assign" and len(switched_rows):
        assert match_numbers_in_text(plot_text, "# point", len(switched_rows))
    if step.phase != "merge":
        plot.check_rings(switched_rows if step.phase == "assign" else [])
    if len(space.table.column_names) <= 2:
        if step.phase == "merge":
            converged_step = next(candidate for candidate in steps if candidate.is_converged)
            group_labels = step.labels[converged_step.responsibilities.argmax(axis=0)]
            plot.check_regions(converged_step.means, group_labels)
        else:
            plot.check_regions(step.means, np.arange(len(step.means)))
    return plot


@pytest.mark.slow_except(6)
@pytest.mark.parametrize("seed", range(40))
def test_animate_outputs_match_oracle(run_command, seed):
    rng = np.random.default_rng(seed)
    space, options, shown_elements = generate_table_and_options(rng)
    options |= generate_run_options(rng, space)
    result, records = run_command("animate", options, "-o", "run.csv")
    runs = [compute_expected_steps(record, space, options) for record in records]

    k_values = [int(value) for value in options["-k"].split(",")]
    run_seeds = [int(value) for value in str(options.get("--seed", -1)).split(",")]
    run_parameters = list(product(k_values, run_seeds))
    reports = re.split(r"^(?=K = )", result.out, flags=re.MULTILINE)[1:]
    for (k, run_seed), record, report, steps in zip(
        run_parameters, records, reports, runs, strict=True
    ):
        assert record["k"] == k
        text_assertions.check_json_record(record, space, steps, options)
        if "silhouette" in shown_elements:
            text_assertions.check_json_silhouette(record, space, steps[-1])
        text_assertions.check_report(report, space, steps, options)
        check_seed(report, result.out, space, steps, options, requested_seed=run_seed)
    text_assertions.check_warnings(result.err, space, options)
    label_headers = text_assertions.check_csv("run.csv", space.table, runs)
    run_names = [
        f"K = {k}" if len(k_values) > 1 else f"seed {run_seed}" for k, run_seed in run_parameters
    ]
    if len(runs) > 1:
        assert all(name in header for name, header in zip(run_names, label_headers, strict=True))

    last_index = max(map(len, runs)) - 1
    step_index = rng.choice([last_index, rng.integers(last_index), min(3, last_index)])
    should_check_png = "--beta" in options or rng.random() < 0.3
    output_arguments = ["-o", "run.svg"]
    if should_check_png:
        output_arguments += ["-o", "run.png"]
    step_argument = -1 if step_index == last_index else step_index
    run_command("animate", options, "--step", step_argument, *output_arguments)
    panels = svg_assertions.read_panels("run.svg")
    for panel, run_name, steps in zip(panels, run_names, runs, strict=True):
        # A run with fewer steps remains at its final step.
        run_step_index = min(step_index, len(steps) - 1)
        plot = check_step(panel, space, steps, run_step_index, options, shown_elements)
        if should_check_png:
            pixel_checker = PixelChecker("run.png", "run.svg")
            for chart_kind in panel.keys() - {"plot"}:
                pixel_checker.check_side_chart(panel[chart_kind])
            if "--beta" in options and len(space.table.column_names) <= 2:
                pixel_checker.check_blended_regions(plot, options["--beta"])
        if len(runs) > 1 and run_step_index:
            plot_text = panel["plot"].strings
            assert run_name in plot_text
            cost = steps[run_step_index].cost
            assert match_numbers_in_text(plot_text, "· cost #", cost, significant_digits=4)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(100, 106))
def test_elbow_outputs_match_oracle(run_command, seed):
    rng = np.random.default_rng(seed)
    space, options, shown_elements = generate_table_and_options(rng)
    k_values = sorted(rng.choice(range(1, 7), 3, replace=False))
    options["-k"] = join_with_commas(k_values)
    options["--seed"] = rng.integers(100)
    options["--restarts"] = rng.integers(1, 4)
    options["--max-iter"] = rng.choice([1, 300])
    result, records = run_command("elbow", options, "-o", "run.csv", "-o", "k{}.svg")
    runs = [compute_expected_steps(record, space, options) for record in records]
    final_steps = [steps[-1] for steps in runs]
    costs = [step.cost for step in final_steps]
    assert [record["k"] for record in records] == k_values
    assert costs == sorted(costs, reverse=True)
    text_assertions.check_csv("run.csv", space.table, runs)

    silhouette_by_k = {}
    lines = re.findall(r"^ +\d.*", result.out, flags=re.MULTILINE)
    for k, record, steps, line in zip(k_values, records, runs, lines, strict=True):
        text_assertions.check_json_record(record, space, steps, options)
        text_assertions.check_json_silhouette(record, space, steps[-1])
        cells = line.split()
        assert match_numbers_in_text(
            " ".join(cells), "# #", k, steps[-1].cost, significant_digits=6
        )
        if k > 1:
            silhouette_by_k[k] = record["silhouette"]
            assert cells[2] == f"{silhouette_by_k[k]:.3f}"
    suggested_k = max(silhouette_by_k, key=silhouette_by_k.get)
    assert ["suggestion" in line for line in lines] == [k == suggested_k for k in k_values]

    # There is one image for each K, followed by one for the suggested K.
    image_paths = sorted(Path().glob("k*.svg"))
    run_indices = [*range(len(k_values)), k_values.index(suggested_k)]
    plots = []
    for image_count, (path, run_index) in enumerate(zip(image_paths, run_indices, strict=True), 1):
        (panel,) = svg_assertions.read_panels(path)
        k = k_values[run_index]
        plot = svg_assertions.check_panel(panel, space, final_steps[run_index], shown_elements)
        plot.check_axes()
        plots.append(plot)
        cost_chart = panel["cost"]
        assert f"K = {k}" in cost_chart.strings
        plotted_k_values = k_values[:image_count]
        markers = svg_assertions.check_curve(cost_chart, plotted_k_values, costs[:image_count])
        assert svg_assertions.has_value_label(cost_chart, markers[run_index], costs[run_index])
        silhouette_chart = panel["silhouettes"]
        scored_k_values = [value for value in plotted_k_values if value in silhouette_by_k]
        scores = [silhouette_by_k[value] for value in scored_k_values]
        markers = svg_assertions.check_curve(silhouette_chart, scored_k_values, scores)
        if k in silhouette_by_k:
            score = silhouette_by_k[k]
            marker = markers[scored_k_values.index(k)]
            assert svg_assertions.has_value_label(silhouette_chart, marker, round(score, 3))
            assert match_score_in_text(
                cost_chart.strings.replace(",", " is"), "silhouette is", score
            )

    # Clusters of consecutive K values have the same color if their Jaccard index exceeds 0.9.
    for previous_plot, plot in pairwise(plots[:-1]):
        for previous_index, previous_color in enumerate(previous_plot.colors):
            for cluster_index, color in enumerate(plot.colors):
                previous_mask = previous_plot.step.labels == previous_index
                member_mask = plot.step.labels == cluster_index
                if np.sum(previous_mask & member_mask) > 0.9 * np.sum(previous_mask | member_mask):
                    assert color == previous_color


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(200, 212))
def test_python_api_matches_oracle_when_options_are_passed_to_load_or_kmeans(seed):
    rng = np.random.default_rng(seed)
    table = oracle.RandomTable(rng)
    should_standardize_in_load = seed % 2 == 1
    should_standardize_in_kmeans = seed % 4 > 1
    space = oracle.FeatureSpace(
        table, is_standardized=should_standardize_in_load or should_standardize_in_kmeans
    )
    load_classes, kmeans_classes = [("tree", None), (None, "tree"), (None, table.classes)][seed % 3]
    initial_means = space.points[rng.choice(len(space.points), 3, replace=False)]
    points = nk.load("table.csv", standardize=should_standardize_in_load, classes=load_classes)
    run = nk.kmeans(
        points, init=initial_means, standardize=should_standardize_in_kmeans, classes=kmeans_classes
    )

    steps = oracle.run_kmeans(space.points, initial_means)
    options = {"--classes": "tree"}
    for suffix in ("json", "csv"):
        nk.animate(run).save(f"run.{suffix}")
    record = json.loads(Path("run.json").read_text())
    text_assertions.check_json_record(record, space, steps, options)
    assert list(run.history()["cost"][1:]) == [approximate_value(step.cost) for step in steps[1:]]
    text_assertions.check_csv("run.csv", table, [steps])

    step_index = int(rng.integers(len(steps)))
    shown_elements = ["numbers", "coordinates", "spokes"]
    figure = nk.draw(run, step_index, Figure((14, 7)).add_subplot(), show=shown_elements).figure
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig("run.svg")
    (panel,) = svg_assertions.read_panels("run.svg")
    check_step(panel, space, steps, step_index, options, shown_elements)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(300, 303))
def test_sheet_panels_match_oracle(run_command, seed):
    space, options, _ = generate_table_and_options(np.random.default_rng(seed))
    options.pop("--show", None)
    options.pop("--classes", None)
    _, (record,) = run_command("animate", options, "--sheet", "sheet.svg")
    step_by_key = {
        (step.iteration, step.phase): step
        for step in compute_expected_steps(record, space, options)
    }
    first_panel, *panels = svg_assertions.read_panels("sheet.svg")
    svg_assertions.check_panel(first_panel, space, step_by_key[0, "start"])
    assert len(panels) == min(len(step_by_key), 9) - 1
    for panel in panels:
        plot_text = panel["plot"].strings
        iteration, phase = re.search(r"Iteration (\d+) · (\w+)", plot_text).groups()
        step = step_by_key[int(iteration), phase]
        svg_assertions.check_panel(panel, space, step)
        assert match_numbers_in_text(plot_text, "Cost #", step.cost, significant_digits=4)
