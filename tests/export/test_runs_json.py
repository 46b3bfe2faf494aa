"""Tests for the JSON export of runs."""

import json
from pathlib import Path

import naive_kmeans as nk


def test_json_record_has_expected_keys_and_steps(run_cli_to_json):
    record = run_cli_to_json("worked-example", "--init", "1,1 3,3")
    assert " ".join(record) == "columns rows labels means cost converged steps k output"
    assert record["steps"][:2] == [
        {"iteration": 0, "phase": "start", "means": [[1, 1], [3, 3]], "cost": None},
        {"iteration": 1, "phase": "assign", "means": [[1, 1], [3, 3]], "cost": 9},
    ]
    assert "free_energy" in run_cli_to_json("--beta", 2)["steps"][1]


def test_json_of_several_seeds_is_list(run_cli):
    run_cli("animate", "blobs", "--seed", "1,4", "-o", "runs.json")
    costs = [record["cost"] for record in json.loads(Path("runs.json").read_text())]
    assert costs == [nk.kmeans(nk.load("blobs"), seed=seed).cost for seed in (1, 4)]


def test_json_of_elbow_with_one_k_is_list(run_cli):
    Path("t.csv").write_text("x,y\n1.5,2.5\n2.5,1.2\n8.1,9.3\n9.2,8.4\n")
    assert run_cli("elbow", "t.csv", "-k", "4-9", "-o", "elbow.json").status == 0
    assert [record["k"] for record in json.loads(Path("elbow.json").read_text())] == [4]
