"""Tests for the automatic choice between standardized and original units."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import naive_kmeans as nk
from naive_kmeans.data.table import Table
from naive_kmeans.data.units import describe_mixed_units, has_shared_unit
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import read_svg_text


def write_table_with_stds(*standard_deviations):
    """Write t.csv with columns V0, V1, ... that have the given `standard_deviations`."""
    values = np.random.default_rng(0).normal(size=(60, len(standard_deviations)))
    values = 7.1 + values / values.std(axis=0) * standard_deviations
    pd.DataFrame(values).add_prefix("V").to_csv("t.csv", index=False)
    return "t.csv"


def has_mixed_units(points, column_names=None):
    column_names = column_names or [f"column {i + 1}" for i in range(points.shape[1])]
    return bool(describe_mixed_units(Table(points, np.arange(len(points)), tuple(column_names))))


@pytest.mark.parametrize(
    ("standard_deviations", "expected_dominant_columns"),
    [
        ((1, 5.01), ["V1"]),
        ((1, 4.99), []),
        ((9, 1, 2, 3), []),
        ((11, 1, 2, 3), ["V0"]),  # The ratio is relative to the lower median.
        ((0, 0, 0, 1, 2), []),  # Constant columns are ignored.
        ((0.01, 3, 4), []),
    ],
)
def test_cli_standardizes_table_with_mixed_units(
    run_cli_to_json, standard_deviations, expected_dominant_columns
):
    record = run_cli_to_json(write_table_with_stds(*standard_deviations))
    assert ("original_means" in record) == bool(expected_dominant_columns)
    pattern = r"Standardized the columns, since (\w+) varies.*--no-standardize"
    assert re.findall(pattern, record["output"]) == expected_dominant_columns


@pytest.mark.parametrize(
    ("filename", "k", "expected_cost"),
    [("road.csv", 5, 162.04), ("three-in-a-row.txt", 3, 160.585), ("components.csv", 3, None)],
)
def test_cli_does_not_standardize_table_with_shared_unit(
    run_cli_to_json, filename, k, expected_cost
):
    record = run_cli_to_json(DATA_DIRECTORY / filename, "-k", k)
    assert "original_means" not in record and "Kept the original units" in record["output"]
    assert expected_cost is None or record["cost"] == pytest.approx(expected_cost, abs=0.005)


@pytest.mark.parametrize(
    ("header", "is_shared_unit"),
    [
        ("X,Y", True),
        ("Longitude,Latitude", True),
        ("pickup_lat,pickup_lng", True),
        ("east_km,northKm", True),
        ("Length (cm),Width [cm]", True),
        ("pixel_0_1,pixel_7_7", True),
        ("PC1,PC2", True),
        ("V1,V2", False),
        ("X1,X2", False),
        ("feature_1,feature_2", False),
        ("0,1", False),
        ("mass_g,bill_mm", False),
        ("age_mean,pay_mean", False),
        ("x,pay", False),
    ],
)
def test_mixed_unit_detection_is_disabled_when_names_imply_shared_unit(header, is_shared_unit):
    points = np.random.default_rng(0).normal(0, (1, 50), (60, 2))
    assert has_mixed_units(points, header.split(",")) != is_shared_unit


def test_mixed_unit_detection_separates_isotropic_from_rescaled_blobs():
    rng = np.random.default_rng(0)
    false_positive_count = 0
    for seed in range(1000):
        point_count = rng.integers(30, 600)
        column_count = rng.choice([2, 2, 2, 3, 5])
        k = rng.integers(2, 5)
        points, _ = make_blobs(point_count, column_count, centers=k, random_state=seed)
        false_positive_count += has_mixed_units(points)
        points[:, rng.integers(column_count)] *= 1000
        assert has_mixed_units(points)
    assert false_positive_count <= 5


def test_mixed_unit_detection_flags_discrete_column_with_high_variance():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.normal(size=90), rng.choice([500, 1000, 2000], 90)])
    assert has_mixed_units(points)


def test_scale_warning_suggests_exclude_for_possible_identifier_column(run_cli_to_json):
    rng = np.random.default_rng(0)
    dataframe = pd.DataFrame({"a": rng.integers(10**5, 10**6, 50), "b": rng.random(50)})
    dataframe.to_csv("t.csv", header=False, index=False)
    record = run_cli_to_json("t.csv")
    assert len(record["columns"]) == 2 and "identifier, pass --exclude 1)" in record["output"]
    for control_dataframe in (dataframe + 0.5, dataframe.iloc[:, ::-1]):
        control_dataframe.to_csv("t.csv", index=False)
        assert "--exclude" not in run_cli_to_json("t.csv")["output"]


def test_cli_skips_standardization_only_for_opt_out_explicit_means_or_julia(
    run_cli, run_cli_to_json
):
    path = DATA_DIRECTORY / "two-scales.csv"
    assert "original_means" in run_cli_to_json(path, "-k", 2)
    for options in (["--no-standardize"], ["--init", "20,1000 60,5000"]):
        assert "original_means" not in run_cli_to_json(path, *options)
    run_cli("julia", path, "-o", "julia.json")
    assert "original_means" not in Path("julia.json").read_text()
    run_cli("elbow", path, "-k", "1-3", "-o", "elbow.json")
    assert all("original_means" in record for record in json.loads(Path("elbow.json").read_text()))


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("command", ["animate", "explore"])
def test_init_in_standard_units_is_rejected_with_hint(run_cli, run_failing_cli, command):
    options = ["--init", "-1,-1 1,1", "-o", "a.html"]
    argv = [command, DATA_DIRECTORY / "two-scales.csv", *options]
    assert "pass --standardize" in run_failing_cli(*argv)
    for scale_option in ("--standardize", "--no-standardize"):
        assert run_cli(*argv, scale_option).status == 0
    # Iris is never standardized automatically, so the units of its means are unambiguous.
    assert run_cli(command, "iris", *options).status == 0


def test_explore_chooses_scale_from_first_two_columns(run_cli):
    result = run_cli("explore", write_table_with_stds(1, 2, 99), "-o", "a.html")
    assert "Standardized" not in result.output
    result = run_cli("explore", write_table_with_stds(1, 9, 9), "-o", "a.html")
    assert "Standardized" in result.output


@pytest.mark.parametrize("api_function", [nk.kmeans, nk.elbow, nk.Explorer])
def test_python_api_warns_about_mixed_units_without_standardizing(caplog, api_function):
    points = nk.load(write_table_with_stds(1, 50))
    api_function(points, standardize=False)
    assert "standardize" not in caplog.text
    result = api_function(points)
    assert "V1 varies 50 times" in caplog.text and "standardize=True" in caplog.text
    assert getattr(result, "suggested", result).table.scaling is None


def test_figure_and_page_report_dominant_column_without_option_hint(run_cli):
    path = write_table_with_stds(1, 50)
    run_cli("animate", path, "--no-standardize", "-o", "a.svg")
    run_cli("explore", path, "--no-standardize", "-o", "a.html")
    for text in (read_svg_text("a.svg"), Path("a.html").read_text("utf-8")):
        assert "V1 alone decides" in text and "--exclude" not in text


def test_rates_with_shared_denominator_are_standardized(run_cli_to_json):
    record = run_cli_to_json(DATA_DIRECTORY / "per-month.csv", "--classes", "kind")
    assert "original_means" in record
    assert record["adjusted_rand"] == 1


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("dollars_per_month,visits_per_month", False),
        ("price per kg,calories per kg", False),
        ("Preis pro kg,Energie pro kg", False),
        ("price / kg,calories / kg", False),
        ("sugar_g_l,sulfur_mg_l", False),
        ("temp_min,pressure_min", False),
        ("bytes_in,packets_in", False),
        ("word_count,page_count", False),
        ("spend_last_year,visits_last_year", False),
        ("spend_30_days,visits_30_days", False),
        ("east_km,north_km", True),
        ("wind_km_per_h,gust_km_per_h", True),
        ("wind (km/h),gust (km/h)", True),
        ("rent_usd_per_month,food_usd_per_month", True),
        ("age_years,tenure_years", True),
        ("wait_minutes,ride_minutes", True),
    ],
)
def test_shared_unit_must_be_complete_and_unambiguous(header, expected):
    assert has_shared_unit(header.split(",")) == expected


SCALING_COMMANDS = [
    ("animate", "-k", "2", "-o", "run.json"),
    ("elbow", "-k", "1-2", "-o", "run.json"),
    ("explore", "-o", "page.html"),
]


def find_scale_lines(output):
    return re.findall(
        r"^(?:Standardized the columns|Kept the original units), .*", output, re.MULTILINE
    )


@pytest.mark.slow_except(5)
@pytest.mark.parametrize("command", SCALING_COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("filename", "reason", "option"),
    [
        ("two-scales.csv", "pay varies 100 times", "--no-standardize"),
        ("clean.csv", "less than 5 times", "--standardize"),
        ("road.csv", "one shared unit", "--standardize"),
        ("three-in-a-row.txt", "well-separated groups", "--standardize"),
    ],
)
def test_scale_choice_is_printed_with_opposite_option(run_cli, command, filename, reason, option):
    (line,) = find_scale_lines(run_cli(*command, DATA_DIRECTORY / filename).err)
    assert reason in line and f" {option} " in line
    override_result = run_cli(*command, DATA_DIRECTORY / filename, option)
    assert override_result.status == 0 and not find_scale_lines(override_result.err)


@pytest.mark.parametrize(
    "arguments", [["mixed-units.csv"], ["one-column.csv"], ["clean.csv", "--init", "2,2 7,9"]]
)
def test_scale_line_matches_applied_scaling(run_cli_to_json, arguments):
    record = run_cli_to_json(DATA_DIRECTORY / arguments[0], *arguments[1:])
    (line,) = find_scale_lines(record["output"])
    assert line.startswith("Standardized") == ("original_means" in record)


@pytest.mark.parametrize("command", SCALING_COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("filename", "options", "column"),
    [
        ("region-code.csv", [], "kode_wilayah"),
        ("road.csv", [], "east_km"),
        ("two-scales.csv", ["--no-standardize"], "pay"),
    ],
)
def test_dominant_column_is_reported(run_cli, command, filename, options, column):
    warning_pattern = rf"^{column} alone decides .* --standardize .* or --exclude"
    assert re.search(
        warning_pattern, run_cli(*command, DATA_DIRECTORY / filename, *options).err, re.MULTILINE
    )
    assert (
        "of the distance" not in run_cli(*command, DATA_DIRECTORY / filename, "--standardize").err
    )


@pytest.mark.parametrize("filename", ["clean.csv", "one-column.csv", "code-in-survey.csv"])
def test_balanced_columns_get_no_dominance_warning(run_cli_to_json, filename):
    assert "of the distance" not in run_cli_to_json(DATA_DIRECTORY / filename)["output"]


def test_init_plausible_in_both_units_causes_only_warning(run_cli_to_json):
    record = run_cli_to_json(
        "elongated", "--standardize", "--init", "0.71,3.65 1.72,3.65 2.73,3.65"
    )
    assert record["steps"][0]["means"][0] == [0.71, 3.65]
    assert "read in standard units" in record["output"]
