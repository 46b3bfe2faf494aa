"""Assertions that compare JSON, CSV and terminal output with the oracle's values."""

import csv
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
from pytest import approx

from tests.helpers import oracle
from tests.helpers.svg import NUMBER_PATTERN, normalize_number_text, parse_number

# `FLOAT_TOLERANCE` bounds the floating-point error of arithmetic on values near 1,700,000,000.
FLOAT_TOLERANCE = 2e-5
# The formatter increases a value by `ROUNDING_BIAS_FRACTION` so that halves always round up.
ROUNDING_BIAS_FRACTION = 1e-12


def approximate_value(value):
    return None if value is None else approx(value, rel=FLOAT_TOLERANCE, abs=FLOAT_TOLERANCE)


def matches_rounded(text, value, significant_digits=3):
    """Return whether `text` is `value` correctly rounded to at least `significant_digits`."""
    resolution = 10.0 ** Decimal(normalize_number_text(text)).as_tuple().exponent
    rounding_error = min(resolution / 2, 5 * abs(value) / 10**significant_digits)
    tolerance = rounding_error + FLOAT_TOLERANCE + ROUNDING_BIAS_FRACTION * abs(value)
    return abs(parse_number(text) - value) <= tolerance


def match_numbers_in_text(text, pattern, *values, significant_digits=3):
    """Return whether `text` contains `pattern` with `values` substituted for its # characters."""
    matches = re.finditer(re.escape(pattern).replace(r"\#", f"({NUMBER_PATTERN})"), text)
    return any(
        all(
            matches_rounded(number_text, value, significant_digits)
            for number_text, value in zip(match.groups(), values, strict=True)
        )
        for match in matches
    )


def match_score_in_text(text, prefix, score):
    return match_numbers_in_text(text, f"{prefix} #", round(score, 3))


def build_coordinate_pattern(coordinate_count):
    return ", ".join("#" * coordinate_count)


def check_json_record(record, space, steps, options):
    """Assert that the JSON `record` of one run matches the oracle's `steps`."""
    table = space.table
    final_step = steps[-1]
    assert record["columns"] == table.column_names
    assert record["rows"] == list(table.row_indices + 1)
    assert record["k"] == len(steps[0].means)
    assert record["converged"] == any(step.is_converged for step in steps)
    assert record["labels"] == list(final_step.labels)
    for actual, expected in zip([*record["steps"], record], [*steps, final_step], strict=True):
        assert np.array(actual["means"]) == approx(expected.means, abs=FLOAT_TOLERANCE)
        assert actual["cost"] == approximate_value(expected.cost)
    for actual, expected in zip(record["steps"], steps, strict=True):
        assert (actual["iteration"], actual["phase"]) == (expected.iteration, expected.phase)
        assert actual.get("free_energy") == approximate_value(expected.free_energy)

    assert ("original_means" in record) == space.is_standardized
    if space.is_standardized:
        expected_means = approx(
            space.to_original_units(final_step.means), abs=100 * FLOAT_TOLERANCE
        )
        assert np.array(record["original_means"]) == expected_means
    adjusted_rand = None
    if "--classes" in options:
        adjusted_rand = oracle.compute_adjusted_rand(table.classes, final_step.labels)
    assert record.get("adjusted_rand") == approximate_value(adjusted_rand)


def check_json_silhouette(record, space, final_step):
    scores = oracle.compute_silhouettes(space.points, final_step.labels)
    assert record["silhouette"] == approximate_value(None if scores is None else scores.mean())


def check_csv(path, table, runs):
    """Assert that `path` holds `table` plus a label column per run, and return the new headers."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        cells = np.array(list(csv.reader(file)))
    input_cells, label_cells = np.hsplit(cells, [len(table.csv_rows[0])])
    assert input_cells.tolist() == table.csv_rows
    expected_labels = np.full((len(cells) - 1, len(runs)), "", object)
    final_labels = np.column_stack([steps[-1].labels for steps in runs])
    expected_labels[table.row_indices] = final_labels.astype(str)
    assert label_cells[1:].tolist() == expected_labels.tolist()
    return label_cells[0]


def check_warnings(stderr, space, options):
    """Assert that `stderr` reports rows with missing values and automatic standardization."""
    missing_columns = space.table.missing_value_columns
    has_missing_warning = match_numbers_in_text(
        stderr, "Excluded # rows with a missing", len(missing_columns)
    )
    assert has_missing_warning == bool(missing_columns)
    for name in missing_columns:
        assert match_numbers_in_text(stderr, f"# in {name}", missing_columns.count(name))
    is_auto_standardized = space.is_standardized and "--standardize" not in options
    assert ("Standardized the columns, since" in stderr) == is_auto_standardized
    if is_auto_standardized:
        dominant_column = space.table.column_names[space.scale.argmax()]
        assert match_numbers_in_text(
            stderr, f"{dominant_column} varies # times", round(space.table.scale_ratio)
        )


def parse_means_table(report):
    """Parse the table of means in `report` into a dict from column header to cluster cells."""
    columns = {}
    for block in re.findall(r"^  Cluster  .*\n(?: +\d+  .*\n)+", report, re.MULTILINE):
        rows = [re.split(r"  +", line.strip()) for line in block.splitlines()]
        columns |= {name: list(cells) for name, *cells in zip(*rows, strict=True)}
    assert columns.pop("Cluster") == [str(index) for index in range(len(columns["Points"]))]
    return columns


def check_report(report, space, steps, options):
    """Assert that the terminal `report` of one run matches the oracle's `steps`."""
    table = space.table
    final_step = steps[-1]
    cluster_count = len(final_step.means)
    summary, *lines = report.splitlines()
    status = "converged in" if any(step.is_converged for step in steps) else "not converged after"
    assert match_numbers_in_text(summary, "K = #,", len(steps[0].means))
    assert match_numbers_in_text(summary, f": {status} # iteration", final_step.iteration)
    assert match_numbers_in_text(summary, "cost #", final_step.cost, significant_digits=6)
    if "--beta" in options:
        assert match_numbers_in_text(
            summary, "free energy #", final_step.free_energy, significant_digits=6
        )
    means_table = parse_means_table(report)
    assert list(means_table) == ["Points", *table.column_names]
    cluster_sizes = np.bincount(final_step.labels, minlength=cluster_count)
    assert means_table["Points"] == [str(size) for size in cluster_sizes]
    original_means = space.to_original_units(final_step.means)
    for name, values in zip(table.column_names, original_means.T, strict=True):
        for cell, value in zip(means_table[name], values, strict=True):
            assert matches_rounded(cell, value, significant_digits=5)
    assert ("in standardized units" in summary) == space.is_standardized

    if "--classes" in options:
        adjusted_rand = oracle.compute_adjusted_rand(table.classes, final_step.labels)
        assert match_score_in_text(summary, "Rand index", adjusted_rand)
        class_rows = {
            cells[0]: cells[1:] for cells in map(str.split, lines[cluster_count:]) if cells
        }
        cluster_indices = range(cluster_count)
        assert class_rows["Class"] == ["\\", "cluster", *map(str, cluster_indices)]
        for name in set(table.classes) - {""}:
            labels = final_step.labels[table.classes == name]
            assert class_rows[name] == [str(np.sum(labels == index)) for index in cluster_indices]
