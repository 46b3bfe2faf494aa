"""Tests of in-memory inputs: pandas, polars and pyarrow tables, arrays and lists."""

import datetime
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix

import naive_kmeans as nk
from tests.helpers.table_files import (
    generate_feature_table,
    write_columns,
)

WEATHER_COLUMNS = {
    "id": [101, 205, 309, 412, 518, 623],
    "town": ["Ayr", "Bath", "Cork", "Deal", "Ely", "Fife"],
    "day": [datetime.date(2020, month, 1) for month in range(1, 7)],
    "time": [datetime.datetime(2020, 1, 1, hour) for hour in range(6)],
    "rain": [1.0, 1.5, 2.0, 8.0, 8.5, 9.5],
    "sun": [9, 7, 8, 2, 1, 3],
    "coast": [True, False, True, False, False, True],
    "kind": ["dry", "dry", None, "wet", "wet", "dry"],
}


VECTOR_COLUMNS = {"year": [1, 5, 2], "vector": [[1.0, 2.0], [3.0, 4.0], [9.0, 9.0]]}


CLEAN_ROWS = [[1.5, 2], [2.5, 3], [2, 2.5], [7, 8.5], [8, 9.5], [7.5, 9]]

parametrize_table_library = pytest.mark.parametrize("create_table", [pl.DataFrame, pa.table])


@pytest.mark.slow_except(1)
@parametrize_table_library
def test_polars_and_pyarrow_results_match_pandas(create_table, caplog):
    def collect_outputs(points, classes):
        caplog.clear()
        run = nk.kmeans(points, k=2, classes=classes)
        png_bytes = nk.animate(run, show="names").png()
        return run.points.tolist(), run.adjusted_rand, caplog.messages, png_bytes

    table = create_table(WEATHER_COLUMNS)
    dataframe = pd.DataFrame(WEATHER_COLUMNS).astype({"day": "datetime64[s]"})
    assert collect_outputs(table, "kind") == collect_outputs(dataframe, "kind")
    assert collect_outputs(table, table["kind"]) == collect_outputs(dataframe, dataframe["kind"])
    assert nk.kmeans(table, k=2).points[0].tolist() == [1, 9, 1]


def test_polars_series_keeps_column_name():
    pandas_series = pd.Series(WEATHER_COLUMNS["rain"], name="rain")
    polars_series = pl.Series("rain", WEATHER_COLUMNS["rain"])
    assert nk.animate(nk.kmeans(polars_series)).png() == nk.animate(nk.kmeans(pandas_series)).png()


@parametrize_table_library
@pytest.mark.parametrize("cells", [[1, None, 3], [1.5, None, 3.5]])
def test_kmeans_rejects_null_value(create_table, cells):
    with pytest.raises(ValueError, match=r"row 2 \(index 1\), .*sun.*: the value is NaN or miss"):
        nk.kmeans(create_table({"rain": [1.0, 2.0, 4.0], "sun": cells}), k=2)


def test_polars_input_does_not_require_pyarrow():
    script = f"""
import datetime, sys
sys.modules["pyarrow"] = None
import polars, naive_kmeans
table = polars.DataFrame({WEATHER_COLUMNS!r})
assert naive_kmeans.kmeans(table, classes="kind").points.shape == (6, 3)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pandas_index_column_in_pyarrow_table_is_excluded():
    subset = pd.DataFrame(WEATHER_COLUMNS)[["rain", "sun"]].iloc[[5, 0, 2, 1]]
    assert (
        nk.kmeans(pa.Table.from_pandas(subset), k=2).points.tolist() == subset.to_numpy().tolist()
    )


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(VECTOR_COLUMNS),
        pl.DataFrame(VECTOR_COLUMNS),
        pl.DataFrame(VECTOR_COLUMNS, schema_overrides={"vector": pl.Array(pl.Float64, 2)}),
        pa.table(VECTOR_COLUMNS),
    ],
)
def test_list_column_error_suggests_valid_conversion(table):
    with pytest.raises(ValueError, match=r"column vector contains lists.*np.stack"):
        nk.kmeans(table, k=2)
    assert (
        nk.kmeans(np.stack(table["vector"].to_numpy()), 2).points.tolist()
        == VECTOR_COLUMNS["vector"]
    )


def test_lazy_frame_and_sparse_matrix_errors_have_conversion_hints():
    with pytest.raises(ValueError, match=r"points.collect\(\)"):
        nk.kmeans(pl.DataFrame(WEATHER_COLUMNS).lazy())
    with pytest.raises(ValueError, match=r"points.toarray\(\)"):
        nk.kmeans(csr_matrix(np.eye(4)))


def test_serialized_dataframe_omits_source_metadata():
    Path("secret.csv").write_text("name,x\nada,1\nbob,2\ncy,9\n")
    dataframe = nk.load("secret.csv")
    assert nk.kmeans(dataframe.copy(), 2).table.name == "secret.csv"
    dataframe.to_pickle("a.pickle")
    dataframe.to_parquet("a.parquet")
    for file_name in ("a.pickle", "a.parquet"):
        assert (
            b"secret" not in Path(file_name).read_bytes()
            and b"bob" not in Path(file_name).read_bytes()
        )


def test_dataframe_attrs_omit_source_directory():
    dataframe = nk.load(
        Path(write_columns(a=generate_feature_table(), b=generate_feature_table())).absolute()
    )
    assert dataframe.attrs and Path.cwd().name not in str(dataframe.attrs)


def test_column_of_mixed_type_lists_is_treated_as_text():
    dataframe = pd.DataFrame({"x": [1.0, 2, 9], "tags": [[1, "a"], [2, "b"], [3, "c"]]})
    assert nk.kmeans(dataframe, 2).points.shape == (3, 1)


@pytest.mark.parametrize("index", [[7, 8, 9], [0, 0, 1]])
def test_series_with_unalignable_index_is_matched_by_position(index):
    labels = pd.Series([1, 0, 0], index)
    assert nk.from_labels(pd.DataFrame({"x": [0.5, 4, 5]}), labels).labels.tolist() == [1, 0, 0]


def test_kmeans_rejects_negative_value_that_overflows_when_squared():
    with pytest.raises(ValueError, match="too large to square"):
        nk.kmeans([-1e200, 0, 1], 2)


@pytest.mark.parametrize(
    "convert_rows",
    [
        list,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows, columns=["x", "y"]).to_records(index=False),
        lambda rows: np.array(rows, np.float16),
        lambda rows: np.array(rows, np.longdouble, order="F"),
        lambda rows: pd.DataFrame(rows, dtype="Float64").assign(id=range(6), kind="a"),
        lambda rows: [[Decimal(x), Fraction(y)] for x, y in rows],
    ],
)
def test_kmeans_accepts_any_numeric_table_type(convert_rows):
    assert sorted(nk.kmeans(convert_rows(CLEAN_ROWS), 2).means.tolist()) == [[2, 2.5], [7.5, 9]]


def test_uint8_points_do_not_overflow():
    assert nk.kmeans(np.array([[0], [250], [254]], np.uint8), 1).means.tolist() == [[168]]


@pytest.mark.parametrize(
    ("points", "expected_pattern"),
    [
        ([[1, 2], [3, np.nan]], r"row 2 \(index 1\), column 2"),
        ([[1, 2], [None, 4]], "row 2"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "row 2"),
        (pd.DataFrame({"x": [1, pd.NA]}, index=["a", "b"], dtype="Int64"), r"row 2 \(index b\)"),
        (pd.DataFrame({"x": [1, 2, "3cm"]}), "row 3.*3cm"),
        ([[1, np.inf]], "not a finite number"),
        ([[1, 2j]], r"'\(1\+0j\)' is not a finite number"),
        ([[1, 2], [3]], "same length"),
        (np.zeros((2, 2, 2)), "N × D"),
        ([], "at least 1 data row, got 0"),
        ("iris", "load"),
    ],
)
def test_kmeans_rejects_invalid_in_memory_points(points, expected_pattern):
    with pytest.raises(ValueError, match=expected_pattern):
        nk.kmeans(points, 1)
