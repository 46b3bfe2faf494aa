"""Tests for the command handlers: errors, input limits and the automatic choice of seed."""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans import defaults
from tests.helpers.processes import CLI_COMMAND, linux_only, run_with_resource_limit


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("animate absent.csv", "neither a file nor a built-in data set"),
        ("animate --init 1,2,3", "needs 2 coordinates"),
        ("julia --iterations 0", "iterations"),
        ("compare absent.jsonl", "absent.jsonl"),
    ],
)
def test_main_reports_cause_of_invalid_input(run_failing_cli, command_line, expected_message):
    assert expected_message in run_failing_cli(*command_line.split())


@pytest.mark.slow_except(1)
@linux_only
@pytest.mark.parametrize(
    ("command_line", "limit_name"),
    [
        ("animate sparse.csv", "bytes of table"),
        ("animate wide.csv", "columns"),
        ("animate long.csv", "rows"),
        ("compare bomb.jsonl.gz", "bytes of recording"),
        ("julia --size 4000x4000 --iterations 400", "pixels"),
        ("animate many.csv -k 1000 --beta 1", "responsibilities"),
    ],
)
def test_oversized_input_is_rejected_within_memory_limit(command_line, limit_name):
    content_factories = {
        "wide.csv": lambda: b"1," * 3_000_000,
        "long.csv": lambda: b"1\n" * 21_000_000,
        "many.csv": lambda: b"1\n" * 260_000,
        "bomb.jsonl.gz": lambda: gzip.compress(b"\n" * 10**7) * 500,
    }
    argv = command_line.split()
    filename = argv[1]
    with Path(filename).open("wb") as file:
        if filename in content_factories:
            file.write(content_factories[filename]())
        else:
            file.truncate(2 * 10**9)
    process = run_with_resource_limit("RLIMIT_AS", 10**9, *argv)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert f"limit of {defaults.SIZE_LIMIT_BY_UNIT[limit_name]:,} {limit_name}" in process.stderr


def test_animate_supports_1000_columns_and_100_clusters(run_cli_to_json):
    np.savetxt("wide.txt", np.random.default_rng(0).normal(size=(120, 1000)), "%.3f")
    record = run_cli_to_json("wide.txt", "-k", 100, "-o", "last.png")
    assert np.shape(record["means"]) == (100, 1000)
    assert "principal components of 1000 features" in record["output"]


@linux_only
def test_csv_output_for_piped_input_is_rejected_before_any_write():
    command = [*CLI_COMMAND, "animate", "/dev/stdin", "-oa.png", "-oa.csv"]
    process = subprocess.run(command, input=b"x,y\n1,5\n2,7\n4,1\n9,3\n", capture_output=True)
    assert process.returncode == 2 and b"is a pipe" in process.stderr
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("dataset_name", "expected_cost", "expected_seed"),
    [("iris", 37.0507, 42), ("blobs", 133.04, 43), ("penguins", 379.3925, 48)],
)
def test_animate_chooses_seed_and_scale_for_built_in_dataset(
    run_cli_to_json, dataset_name, expected_cost, expected_seed
):
    record = run_cli_to_json(dataset_name)
    assert record["cost"] == pytest.approx(expected_cost, abs=5e-4)
    assert ("original_means" in record) == (dataset_name == "penguins")
    assert f"--seed {expected_seed} pins it" in record["output"]
    seeded_record = run_cli_to_json(dataset_name, "--seed", expected_seed)
    assert seeded_record["steps"] == record["steps"]
    assert "pins it" not in seeded_record["output"]


@pytest.mark.slow_except(3)
@pytest.mark.parametrize("k", [2, 4, 7])
@pytest.mark.parametrize("extra_options", [{}, {"init": "k-means++"}, {"beta": 2}])
def test_seed_search_keeps_default_seed_unless_improvement_exceeds_1_percent(
    run_cli_to_json, k, extra_options
):
    points = nk.load("uneven")
    options = {**extra_options, "max_iter": 30}
    objective_by_seed = nk.kmeans(points, k, restarts=10, **options).restarts
    expected_seed = min(objective_by_seed, key=objective_by_seed.get)
    improvement = objective_by_seed[42] - objective_by_seed[expected_seed]
    if improvement <= 0.01 * abs(objective_by_seed[42]):
        expected_seed = 42
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    record = run_cli_to_json("uneven", "-k", k, *flags)
    assert record["means"] == nk.kmeans(points, k, seed=expected_seed, **options).means.tolist()


def test_seed_search_on_sample_of_large_table_reports_reproducible_seed(run_cli_to_json):
    rng = np.random.default_rng(0)
    centers = np.array([(0, 0), (30, 0), (0, 30), (30, 30), (60, 10), (15, 60)])
    points = 1e6 + rng.normal(size=(30_000, 2)) + centers[rng.integers(6, size=30_000)]
    pd.DataFrame(points, columns=["x", "y"]).to_csv("t.csv", index=False)
    record = run_cli_to_json("t.csv", "-k", 6)
    seed = int(re.search(r"--seed (\d+) pins", record["output"])[1])
    assert record["cost"] == pytest.approx(nk.kmeans(points, 6, seed=seed).cost)
    objective_by_seed = nk.kmeans(points, 6, restarts=10).restarts
    assert record["cost"] < 1.01 * min(objective_by_seed.values()) < objective_by_seed[42]
    assert "trial on a sample" in record["output"] and "cheapest" not in record["output"]
    assert "a sample" not in run_cli_to_json("blobs")["output"]
