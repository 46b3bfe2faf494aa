"""Parity of `julia_kmeans` with recorded Julia runs, and the `compare` command."""

import gzip
import io
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive_kmeans as nk
from naive_kmeans import algorithm, defaults
from naive_kmeans.julia import ties
from naive_kmeans.julia.rand import random_rows
from tests.helpers.environment import DATA_DIRECTORY, PROJECT_ROOT

SEPAL_RECORDING_PATH = PROJECT_ROOT / "datasets" / "iris-sepal-k3.jsonl.gz"
SEED_42_RECORDING = (DATA_DIRECTORY / "seed-42.jsonl").read_text()


def read_records(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def write_recording(frames):
    Path("trace.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    return "trace.jsonl"


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("path", "columns", "k", "run_count"),
    [
        (SEPAL_RECORDING_PATH, [1, 2], 3, 200),
        (DATA_DIRECTORY / "iris-petal-k5.jsonl.gz", [3, 4], 5, 40),
        (DATA_DIRECTORY / "iris-all-k3.jsonl.gz", [1, 2, 3, 4], 3, 40),
    ],
)
def test_julia_kmeans_matches_recorded_frames_bit_for_bit(path, columns, k, run_count):
    points = nk.load("iris", columns)
    frames = read_records(path)
    assert len(frames) == 15 * run_count
    for first_index in range(0, len(frames), 15):
        run = nk.julia_kmeans(points, k, seed=frames[first_index]["seed"])
        for frame, step in zip(
            frames[first_index : first_index + 15], run.steps[2::2], strict=True
        ):
            assert (step.labels + 1).tolist() == frame["labels"]
            np.testing.assert_array_equal(step.means, frame["means"])


@pytest.mark.parametrize(
    ("seed", "rows"), [(1, [12, 53, 105]), (42, [95, 68, 72]), (7, [37, 108, 122])]
)
def test_random_rows_matches_julia_for_known_seeds(seed, rows):
    assert [row + 1 for row in random_rows(seed, 150, 3)] == rows


def compute_exact_fma(a, b, c):
    return float(Fraction(a) * Fraction(b) + Fraction(c))


# Short mantissas at scattered exponents produce halfway cases that expose double rounding.
halfway_floats = st.builds(
    lambda mantissa, tail, exponent: (mantissa + tail * 2.0**-49) * 2.0**exponent,
    st.integers(-7, 7),
    st.integers(-3, 3),
    st.integers(-60, 60),
)


@given(st.lists(st.tuples(*[halfway_floats | st.floats(1e-50, 1e50)] * 3), min_size=1, max_size=50))
def test_fused_multiply_add_matches_rational_arithmetic(triples):
    assert ties.compute_fused_multiply_add(*np.array(triples).T).tolist() == [
        compute_exact_fma(*triple) for triple in triples
    ]


def test_fused_multiply_add_does_not_round_twice():
    a = c = 1 + 2.0**-52
    b = 2.0**-53 - 2.0**-105
    assert (
        ties.compute_fused_multiply_add(*np.array([[a], [b], [c]]))[0]
        == compute_exact_fma(a, b, c)
        != a * b + c
    )


def test_fast_path_matches_julia_labels_and_summation_order_on_tied_data():
    points = np.random.default_rng(0).integers(40, 60, (150_000, 3)) / 10
    means = points[:6]
    distances = [
        ties.compute_squared_distance(points, np.tile(mean, (len(points), 1))) for mean in means
    ]
    step_functions = nk.julia_kmeans(points, 6, iterations=1).problem.step_functions
    labels = step_functions.assign(points, means)
    assert (labels == np.argmin(distances, axis=0)).all()
    assert (labels != algorithm.assign(points, means)).any()
    expected_means = [
        points[labels == k].cumsum(axis=0)[-1] / np.sum(labels == k) for k in range(6)
    ]
    np.testing.assert_array_equal(step_functions.update(points, labels, means), expected_means)


def test_julia_command_warns_and_writes_strict_json_when_run_collapses(run_cli):
    result = run_cli("julia", "--seed", 32, "-o", "run.json")
    assert result.status == 0
    assert result.err.count("\n") == 1
    assert all(fragment in result.err for fragment in ("Equal start points", "NaN", "animate"))
    record = json.loads(Path("run.json").read_text(), parse_constant=pytest.fail)
    assert [None, None] in record["means"]
    assert len(record["steps"]) == 31
    assert not record["converged"]


def test_compare_passes_bundled_recording(run_cli):
    result = run_cli("compare")
    assert result.status == 0
    assert all(
        count in result.out for count in ("200 of 200", "3,000 of 3,000", "450,000 of 450,000")
    )


def test_compare_reads_stdin_and_skips_other_output(run_cli, monkeypatch):
    mixed_output = (
        f'Activating project\n{{"note": 1}}\n{SEED_42_RECORDING}[ Info: Saved animation\n'
    )
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(mixed_output.replace("\n", "\r\n").encode()))
    )
    result = run_cli("compare", "-")
    assert (result.status, "15 of 15" in result.out) == (0, True)


def test_compare_fails_when_one_label_differs(run_cli):
    frames = read_records(SEPAL_RECORDING_PATH)[:45]
    frames[18]["labels"][9] = frames[18]["labels"][9] % 3 + 1
    result = run_cli("compare", write_recording(frames))
    assert result.status == 1
    assert all(
        fragment in result.out
        for fragment in ("seed 2, iteration 4, point 10", "not a tie", "2 of 3")
    )


def test_compare_reports_tie_when_rounding_differs(run_cli, monkeypatch):
    monkeypatch.setattr(ties, "assign", algorithm.assign)
    result = run_cli("compare", write_recording(read_records(SEPAL_RECORDING_PATH)[:300]))
    assert (result.status, "It was a tie" in result.out) == (1, True)


def test_compare_names_likely_causes_when_initial_means_differ(run_cli):
    Path("trace.jsonl").write_text(SEED_42_RECORDING.replace('"seed": 42', '"seed": 7'))
    result = run_cli("compare", "trace.jsonl")
    assert result.status == 1
    assert all(cause in result.out for cause in ("another seed than the 7", "Julia before 1.7"))
    frames = read_records(SEPAL_RECORDING_PATH)[:15]
    frames[0]["labels"][9] = frames[0]["labels"][9] % 3 + 1
    assert "another seed" not in run_cli("compare", write_recording(frames)).out


def test_compare_fails_when_last_bit_of_mean_differs(run_cli):
    frames = read_records(SEPAL_RECORDING_PATH)[:15]
    frames[4]["means"][1][0] = np.nextafter(frames[4]["means"][1][0], 99)
    result = run_cli("compare", write_recording(frames))
    assert (result.status, "iteration 5, mean 2" in result.out) == (1, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("no records here\n", "empty"),
        (SEED_42_RECORDING[:-40], "line 15"),
        (SEED_42_RECORDING + '{"se', "line 16"),
        ("".join(SEED_42_RECORDING.splitlines(True)[:14]), "14 of 15"),
        (SEED_42_RECORDING + "".join(SEED_42_RECORDING.splitlines(True)[-5:]), "more than 15"),
        (SEED_42_RECORDING.replace("[1, 1,", "[0, 1,"), "corrupt"),
        (SEED_42_RECORDING.replace("[1, 1,", "[1,"), "data set does not match"),
    ],
    ids=range(8),
)
def test_compare_rejects_corrupt_recording(run_failing_cli, text, cause):
    Path("trace.jsonl").write_text(text)
    assert cause in run_failing_cli("compare", "trace.jsonl")


def test_compare_rejects_truncated_gzip_file(run_failing_cli):
    Path("cut.jsonl.gz").write_bytes(SEPAL_RECORDING_PATH.read_bytes()[:5000])
    assert "truncated" in run_failing_cli("compare", "cut.jsonl.gz")


def test_compare_rejects_data_of_other_columns(run_cli, run_failing_cli):
    petal_recording_path = DATA_DIRECTORY / "iris-petal-k5.jsonl.gz"
    assert "data set does not match" in run_failing_cli("compare", petal_recording_path)
    assert run_cli("compare", petal_recording_path, "--columns", "3,4").status == 0


def test_compare_accepts_other_iteration_count_and_repeated_runs(run_cli):
    frames = read_records(SEPAL_RECORDING_PATH)[:10]
    assert (
        run_cli(
            "compare", write_recording(frames * 2), "--iterations", defaults.JULIA_ITERATIONS - 5
        ).status
        == 0
    )
