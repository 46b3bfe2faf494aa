"""Tests of automatic and explicit column selection."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import (
    generate_codes,
    generate_feature_table,
    load_text,
    write_columns,
)

MEASUREMENT_VALUES = np.linspace(10.5, 900, 997)
RATING_VALUES = range(1, 6)
BINARY_VALUES = (0, 1)


@pytest.mark.parametrize(
    ("file_name", "expected_columns", "expected_cost", "expected_output"),
    [
        ("label-column.csv", ["x", "y"], 0.11, "label (class labels)"),
        ("row-number-first.data", ["column 2", "column 3"], 1.984, "column 1 (row counter)"),
        ("named.arff", ["width", "height"], 0.09333, "class (nominal)"),
        ("sparse-column.csv", ["x", "y"], 2, "refund (mostly empty)"),
        ("workbook.xlsx", ["width", "height"], 2, "Using line 3 as the header"),
    ],
)
def test_cli_clusters_only_measurement_columns(
    run_cli_to_json, file_name, expected_columns, expected_cost, expected_output
):
    record = run_cli_to_json(DATA_DIRECTORY / file_name, "-k", 2)
    assert (record["columns"], record["cost"]) == (
        expected_columns,
        pytest.approx(expected_cost, abs=1e-4),
    )
    assert expected_output in record["output"]


def test_columns_option_can_select_identifier(run_cli_to_json):
    record = run_cli_to_json(DATA_DIRECTORY / "id-column.csv", "--columns", "Customer ID,3")
    assert record["columns"] == ["customer_id", "height"]
    assert "since customer_id varies" in record["output"]


def test_categorical_columns_are_excluded_only_with_continuous_features(run_cli_to_json):
    path = write_columns(
        kanal=generate_codes(2),
        jahr=2006 + generate_codes(3),
        a=generate_feature_table(),
        b=generate_feature_table(),
        c=generate_feature_table(),
    )
    assert run_cli_to_json(path)["columns"] == ["a", "b", "c"]
    assert run_cli_to_json(path, "--columns", "kanal,a")["columns"] == ["kanal", "a"]
    assert (
        "b (listed in exclude)"
        in run_cli_to_json(path, "--exclude", "b", "--columns", "a,b,c")["output"]
    )
    assert run_cli_to_json(path, "--exclude", "5")["columns"] == ["a", "b"]
    survey_path = write_columns(
        q1=generate_codes(5),
        q2=generate_codes(5),
        q3=generate_codes(5),
        age=17 + generate_codes(60),
    )
    assert run_cli_to_json(survey_path)["columns"] == ["q1", "q2", "q3", "age"]


def test_row_counter_is_kept_when_only_one_other_column_remains():
    assert list(nk.load(write_columns(day=range(120), sales=generate_feature_table()))) == [
        "day",
        "sales",
    ]


def test_kmeans_keeps_code_columns_of_dataframe_and_all_loaded_columns():
    dataframe = pd.DataFrame(
        {
            "n": range(120),
            "c": generate_codes(2),
            "a": generate_feature_table(),
            "target": generate_codes(2),
        }
    )
    assert nk.kmeans(dataframe.assign(b=generate_feature_table())).table.columns == (
        "n",
        "c",
        "a",
        "b",
    )
    assert nk.kmeans(dataframe.to_numpy()).points.shape[1] == 4
    loaded_table = nk.load(DATA_DIRECTORY / "label-column.csv", columns=["x", "label"])
    assert nk.kmeans(loaded_table).table.columns == ("x", "label")


@pytest.mark.parametrize(
    ("file_name", "expected_columns"),
    [
        ("category-ratings.csv", [f"Category {number}" for number in range(1, 5)]),
        ("customer-key.csv", ["visits", "calls"]),
        ("noise-class.txt", ["column 2", "column 3", "column 4"]),
    ],
)
def test_load_keeps_ratings_and_excludes_keys_and_noisy_classes(file_name, expected_columns):
    assert list(nk.load(DATA_DIRECTORY / file_name)) == expected_columns


def test_fractional_target_and_unqualified_key_columns_are_kept():
    path = write_columns(
        target=-generate_feature_table(),
        key=generate_feature_table(),
        label=generate_codes(50),
        **{"Category 1": generate_codes(50)},
    )
    assert list(nk.load(path)) == ["target", "key", "Category 1"]
    assert nk.kmeans(pd.read_csv(path)).table.columns == ("target", "key", "Category 1")


def test_column_options_accept_position_ranges(run_cli_to_json, run_failing_cli):
    path = write_columns(
        **{name: generate_feature_table() for name in ("a", "b", "c", "2-3", "e", "f")}
    )
    assert run_cli_to_json(path, "--columns", "6,1-3")["columns"] == ["f", "a", "b", "c"]
    assert run_cli_to_json(path, "--exclude", "2-4", "--exclude", "f")["columns"] == ["a", "e"]
    assert run_cli_to_json(path, "--columns", "2-3,a")["columns"] == ["2-3", "a"]
    assert list(nk.load(path, "1,4-5")) == ["a", "2-3", "e"]
    for invalid_range in ("5-7", "3-1", "0-2"):
        assert f"'{invalid_range}' in columns matches no column" in run_failing_cli(
            "animate", path, "--columns", invalid_range
        )


def test_missing_value_hint_names_columns_to_exclude(run_cli_to_json, run_failing_cli):
    record = run_cli_to_json(DATA_DIRECTORY / "many-gaps.csv")
    assert (
        len(record["rows"]) == 17 and "--exclude girth would keep all 30 rows" in record["output"]
    )

    table = {name: generate_feature_table() for name in ("a", "b", "c", "fat %", "e", "f")}
    table["e"][:40] = table["fat %"][40:70] = table["a"][70:72] = np.nan
    assert (
        '--exclude "e,fat %" would keep 118 of the 120 rows'
        in run_cli_to_json(write_columns(**table))["output"]
    )
    assert len(run_cli_to_json("t.csv", "--exclude", "e,fat %")["rows"]) == 118
    table["e"][:55] = table["fat %"][55:70] = table["f"][70:] = np.nan
    assert '--exclude "5,6,4" would keep 118 of' in run_failing_cli(
        "animate", write_columns(has_header=False, **table)
    )


def test_exclude_hint_is_omitted_when_missing_values_are_rare_or_uniform(run_cli_to_json):
    table = {name: generate_feature_table() for name in "abcd"}
    table["a"][:5] = np.nan
    assert "--exclude" not in run_cli_to_json(write_columns(**table))["output"]
    for i, column in enumerate(table.values()):
        column[10 * i : 10 * i + 10] = np.nan
    assert "--exclude" not in run_cli_to_json(write_columns(**table))["output"]


@pytest.mark.parametrize(
    ("file_name", "expected_columns"),
    [
        ("whole-measurement.csv", "tempo energy loudness_db"),
        ("code-in-survey.csv", "q1 q2 q3 q4"),
        ("ticket.csv", "age fare"),
    ],
)
def test_load_excludes_code_and_text_columns_and_keeps_measurements(file_name, expected_columns):
    table = nk.load(DATA_DIRECTORY / file_name)
    assert (list(table), len(table)) == (
        expected_columns.split(),
        len(pd.read_csv(DATA_DIRECTORY / file_name)),
    )


@pytest.mark.parametrize(
    ("header", "column_domains", "excluded_columns"),
    [
        ("bill mass year", [MEASUREMENT_VALUES, MEASUREMENT_VALUES, (2007, 2008, 2009)], [3]),
        (
            "channel region milk fresh",
            [(1, 2), (1, 2, 3), MEASUREMENT_VALUES, MEASUREMENT_VALUES],
            [1, 2],
        ),
        (
            "mpg cyl am gear hp wt",
            [
                MEASUREMENT_VALUES,
                (4, 6, 8),
                BINARY_VALUES,
                (3, 4, 5),
                MEASUREMENT_VALUES,
                MEASUREMENT_VALUES,
            ],
            [3],
        ),
        ("age height weight", [range(6, 18), MEASUREMENT_VALUES, MEASUREMENT_VALUES], []),
        ("income visits_per_year", [MEASUREMENT_VALUES, (2, 4, 12)], []),
        ("year", [(2007, 2008, 2009)], []),
        # The class is the first column, as in the UCI Wine data set.
        ("", [(1, 2, 3), MEASUREMENT_VALUES, MEASUREMENT_VALUES], [1]),
        # The class is the last column, as in the UCI Zoo data set.
        ("", [BINARY_VALUES, BINARY_VALUES, BINARY_VALUES, range(1, 8)], [4]),
        ("", [range(10**6), range(1, 11), range(1, 11), (2, 4)], []),
        ("", [RATING_VALUES, RATING_VALUES, RATING_VALUES, RATING_VALUES], []),
        ("", [range(18, 80), RATING_VALUES, RATING_VALUES, RATING_VALUES], []),
    ],
)
def test_low_cardinality_alone_does_not_exclude_integer_column(
    header, column_domains, excluded_columns
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {i: rng.choice(domain, 120) for i, domain in enumerate(column_domains, start=1)}
    )
    loaded_table = load_text(table.to_csv(index=False, header=header.split() or False))
    np.testing.assert_array_equal(loaded_table, table.drop(columns=excluded_columns))


def test_numeric_column_becomes_text_at_three_distinct_strings():
    text = "x,y\n" + "1.5,2\n2.5,3\n" * 6000 + "3,lost\n4,broken\n"
    with pytest.raises(ValueError, match="column y: 'lost'"):
        load_text(text)
    assert load_text(text + "5,late\n").shape == (12003, 1)


def test_load_warns_only_when_heuristic_excludes_numeric_column(caplog):
    nk.load("penguins")
    nk.load(DATA_DIRECTORY / "subtotals.csv", exclude="staff")
    nk.load(DATA_DIRECTORY / "code-in-survey.csv", columns=["q1", "q2"])
    assert "Excluded column" not in caplog.text
    nk.load(DATA_DIRECTORY / "code-in-survey.csv")
    expected_warning = "Excluded columns: course code (categorical code with 4 distinct values)"
    assert caplog.messages[-1] == expected_warning


def test_cli_reports_excluded_column_once(run_cli):
    output = run_cli("animate", DATA_DIRECTORY / "code-in-survey.csv", "-o", "run.json").output
    assert output.count("Excluded columns: course code") == 1
    assert output.count("Excluded columns") == 1


@pytest.mark.parametrize(("max_value", "expected_column_count"), [(5, 4), (6, 4), (7, 3)])
def test_last_column_is_class_only_if_range_differs_from_ratings(max_value, expected_column_count):
    ratings = np.random.default_rng(0).integers(1, 6, (60, 4))
    ratings[:, 3] = np.resize([max_value, 2, 3], 60)
    np.savetxt("table.csv", ratings, "%d", ",")
    assert nk.load("table.csv", header=0).shape[1] == expected_column_count


@pytest.mark.parametrize(
    ("numeric_cells", "is_text"), [("5555", False), ("555", True), ("58", False)]
)
def test_column_is_numeric_if_half_of_cells_or_distinct_values_are_numbers(numeric_cells, is_text):
    cells = [*numeric_cells, "low", "top", "low", "top"]
    text = "\n".join(["x,y,z", *(f"{i}.5,{i * i}.5,{cell}" for i, cell in enumerate(cells))])
    if is_text:
        assert list(load_text(text)) == ["x", "y"]
    else:
        with pytest.raises(ValueError, match="'low' is not a finite number"):
            load_text(text)
