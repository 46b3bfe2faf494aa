"""Tests of loading NumPy .npy files and MATLAB .mat files."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import SAMPLE_POINTS, export_labels


@pytest.mark.parametrize("file_name", ["points.npy", "points.mat"])
def test_array_file_is_loaded_and_exported(file_name):
    expected = np.load(DATA_DIRECTORY / "points.npy")
    assert expected.shape == (60, 2)
    assert np.array_equal(nk.load(DATA_DIRECTORY / file_name), expected)
    header, *rows = export_labels(DATA_DIRECTORY / file_name)
    assert header == ["column 1", "column 2", "cluster"]
    assert np.array_equal(np.array(rows, float)[:, :2], expected)
    assert {row[2] for row in rows} == {"0", "1"}


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "f2", "u1", ">i4"])
def test_npy_of_any_real_dtype_is_loaded(dtype):
    np.save("a.npy", np.asfortranarray(4 * SAMPLE_POINTS, dtype))
    assert np.array_equal(nk.load("a.npy"), 4 * SAMPLE_POINTS)


def test_array_file_supports_classes_and_missing_values():
    array = np.column_stack([SAMPLE_POINTS, [1, 1, 2, 2, 2]])
    array[1, 0] = np.nan
    np.save("a.npy", array)
    table = nk.load("a.npy", classes=3)
    assert table.index.tolist() == [0, 2, 3, 4]
    assert table["column 3"].tolist() == ["1", "2", "2", "2"]
    assert export_labels("a.npy", "--classes", 3)[2] == ["nan", "1.0", "1.0", ""]


@pytest.mark.parametrize(
    ("array", "expected_message"),
    [
        (np.ones(5), "must contain a 2-D array, got shape (5,)"),
        (np.ones((2, 3, 4)), "got shape (2, 3, 4)"),
        (np.ones((0, 2)), "at least 1 data row, got 0"),
        (np.ones((2, 6000)), "of shape 2 × 6000, is over the limit"),
        (SAMPLE_POINTS * 1j, "got dtype complex128"),
        (SAMPLE_POINTS.astype(str), "must contain real numbers"),
        (
            np.where(SAMPLE_POINTS == 2.5, np.inf, SAMPLE_POINTS),
            "row 2, column 1: 'inf' is not a finite",
        ),
    ],
)
def test_invalid_npy_is_rejected(run_failing_cli, array, expected_message):
    np.save("a.npy", array)
    assert expected_message in run_failing_cli("animate", "a.npy")


class CreatesFileWhenUnpickled:
    """Object that reveals unpickling by creating a file."""

    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_npy_is_never_unpickled(run_failing_cli):
    np.save("a.npy", np.full((2, 2), CreatesFileWhenUnpickled()))
    assert "cannot be read as a numeric .npy array" in run_failing_cli("animate", "a.npy")
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("file_name", ["points.npy", "points.mat"])
@pytest.mark.parametrize("byte_count", [20, 126, 150, 500])
def test_truncated_array_file_is_rejected(run_failing_cli, file_name, byte_count):
    Path(file_name).write_bytes((DATA_DIRECTORY / file_name).read_bytes()[:byte_count])
    run_failing_cli("animate", file_name)


@pytest.mark.parametrize("savemat_options", [{}, {"do_compression": True}, {"format": "4"}])
def test_mat_scalars_and_text_are_ignored(savemat_options):
    savemat("a.mat", {"k": 3, "X": SAMPLE_POINTS, "title": "blobs"}, **savemat_options)
    assert np.array_equal(nk.load("a.mat"), SAMPLE_POINTS)


def test_mat_error_lists_variables_when_file_has_several_matrices(run_failing_cli):
    savemat("a.mat", {"X": SAMPLE_POINTS, "y": SAMPLE_POINTS[:, :1]})
    message = run_failing_cli("animate", "a.mat")
    assert "X (5 × 2 double), y (5 × 1 double)" in message
    assert "scipy.io.loadmat('a.mat')['X']" in message


def test_mat_version_7_3_is_rejected(run_failing_cli):
    Path("a.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(512))
    assert "version 7.3" in run_failing_cli("animate", "a.mat")


def test_mat_file_with_text_content_is_parsed_as_text():
    np.savetxt("a.mat", SAMPLE_POINTS)
    assert np.array_equal(nk.load("a.mat"), SAMPLE_POINTS)
