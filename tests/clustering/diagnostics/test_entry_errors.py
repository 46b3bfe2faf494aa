"""Tests of the errors for history entries and points in a nearly accepted form."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.histories import INITIAL_MEANS, IRIS_POINTS, record_history


@pytest.mark.parametrize("has_means", [False, True])
@pytest.mark.parametrize("label_column", [0, 1])
def test_error_reports_label_column_when_labels_include_distances(label_column, has_means):
    history = []
    for labels, means in record_history(layout="pairs"):
        distances = np.linalg.norm(IRIS_POINTS - means[labels], axis=1)
        table = np.insert(distances[:, None], label_column, labels, axis=1)
        history.append((table, means) if has_means else table)
    with pytest.raises(ValueError, match=rf"ndarray of shape \(150, 2\).*\[:, {label_column}\]"):
        nk.from_history(IRIS_POINTS, history)


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize(("extra_index", "selection"), [(0, "1:"), (2, ":2")])
@pytest.mark.parametrize("layout", ["means", "initial_and_pairs"])
def test_error_reports_coordinate_columns_when_means_have_extra_column(
    k, extra_index, selection, layout
):
    def add_column(means):
        return np.insert(means, extra_index, range(k), axis=1)

    history = [
        (entry[0], add_column(entry[1])) if isinstance(entry, tuple) else add_column(entry)
        for entry in record_history(means=INITIAL_MEANS[:k], layout=layout)
    ]
    with pytest.raises(ValueError, match=rf"3 columns, but the points have 2.*\[:, {selection}\]"):
        nk.from_history(IRIS_POINTS, history)


def test_list_of_dicts_is_read_as_records():
    def to_records(array):
        return [{"x": x, "y": y} for x, y in array]

    history = [to_records(means) for means in record_history()]
    run = nk.from_history(to_records(IRIS_POINTS), history)
    assert run.finding is None and run.converged
    np.testing.assert_array_equal(run.points, IRIS_POINTS)


def test_point_objects_raise_error_that_asks_for_coordinates():
    points = [SimpleNamespace(x=x, y=y) for x, y in IRIS_POINTS]
    with pytest.raises(ValueError, match=r"got SimpleNamespace objects\. Pass their coordinates"):
        nk.from_history(points, record_history())


def test_python_calls_do_not_suggest_exclude_option(caplog):
    with pytest.raises(ValueError, match=r"exclude the column$"):
        nk.kmeans(pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, 2, 3, np.inf]}))
    pd.DataFrame({"x": np.arange(20) / 7, "y": [0.5, 1.5, None, 2.5] * 5}).to_csv(
        "t.csv", index=False
    )
    nk.load("t.csv")
    assert "exclude=['y']" in caplog.text and "--exclude" not in caplog.text


def test_error_names_invalid_entry_when_points_have_more_columns_than_rows():
    points = np.random.default_rng(0).normal(size=(50, 64))
    history = [points[:3]] * 4 + [points[:3, :10]]
    with pytest.raises(ValueError, match=r"history\[4\] must be K × 64 means.* shape \(3, 10\)"):
        nk.from_history(points, history)
