"""Tests of standardization, and of columns and initial means in different units."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import generate_codes, load_text, write_columns
from tests.helpers.text_assertions import parse_means_table

MIXED_UNIT_TABLE = pd.DataFrame(
    {"age": [3.0, 3.2, 3.1, 3.5, 3.3], "pay": [100, 900, 500, 300, 700.0]}
)


def test_standardization_maps_constant_column_to_zero(run_cli_to_json):
    record = run_cli_to_json(DATA_DIRECTORY / "constant-column.csv", "-k", 2, "--standardize")
    assert record["labels"] in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    assert [mean[2] for mean in record["means"]] == [0, 0]
    assert load_text("x,y\n0.3,1\n0.30000000000000004,2", standardize=True)["x"].tolist() == [0, 0]


def test_extreme_magnitudes_are_accepted_only_when_standardized():
    for exponent in ("e200", "e-200"):
        text = f"x\n1{exponent}\n3{exponent}\n"
        assert load_text(text, standardize=True)["x"].tolist() == pytest.approx([-1, 1])
        with pytest.raises(ValueError, match="to square"):
            nk.kmeans(load_text(text), 2)


def test_dominant_column_triggers_standardization_or_warning(run_cli_to_json):
    identifiers = np.random.default_rng(0).integers(10**5, 10**6, size=120)
    path = write_columns(
        has_header=False,
        a=identifiers,
        b=generate_codes(10),
        c=generate_codes(10),
        d=generate_codes(10),
    )
    assert "Standardized the columns, since column 1 varies" in run_cli_to_json(path)["output"]
    output = run_cli_to_json(path, "--init", "1,1,1,1 2,2,2,2")["output"]
    assert all(fragment in output for fragment in ("Column 1 alone", "--standardize", "--exclude"))


def test_standardized_run_reports_means_in_both_units(run_cli_to_json, run_failing_cli):
    path = DATA_DIRECTORY / "two-scales.csv"
    record = run_cli_to_json(path, "-k", 2, "--standardize")
    np.testing.assert_allclose(sorted(record["original_means"]), [(21, 1100), (61, 5100)])
    assert sorted(parse_means_table(record["output"])["pay"]) == ["1100", "5100"]
    assert "standard units" in run_failing_cli(
        "animate", path, "--standardize", "--init", "21,1100 61,5100"
    )
    assert run_cli_to_json(path, "--standardize", "--init", "-1,-1 1,1")["converged"]


def test_standardization_in_load_and_kmeans_gives_same_means():
    raw_table = nk.load("iris")
    standardized_table = nk.load("iris", standardize=True)
    runs = [
        nk.kmeans(points, standardize=True)
        for points in (raw_table, raw_table.to_numpy(), standardized_table)
    ]
    for run in (*runs, nk.kmeans(standardized_table)):
        assert (run.means == runs[0].means).all()
        np.testing.assert_allclose(run.original_means[0], raw_table[run.labels == 0].mean())
    assert nk.kmeans(raw_table).original_means is None
    assert nk.kmeans(standardized_table * 2).original_means is None


@pytest.mark.parametrize(
    ("init", "standardize", "expected_error"),
    [
        ("3.1,200 3.4,800", True, "are in the original units"),
        # The second mean is out of range in both original and standard units.
        ("3.1,200 99,9000", True, None),
        ("3.1,200 0,0", True, None),
        ("-1,1 1,-1", None, "are in standard units"),
        ("2.5,1 2.5,-1", None, "are in standard units"),
        ("-1,1 3.1,200", None, None),
        ("-9,9 9,-9", None, None),
    ],
)
def test_initial_means_are_rejected_only_if_all_match_other_units(
    init, standardize, expected_error
):
    if expected_error is None:
        assert nk.kmeans(MIXED_UNIT_TABLE, init=init, standardize=standardize).k == 2
    else:
        with pytest.raises(ValueError, match=expected_error):
            nk.kmeans(MIXED_UNIT_TABLE, init=init, standardize=standardize)
