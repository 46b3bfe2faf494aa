"""Tests for the results and warnings that the commands print."""

import re
from pathlib import Path, PureWindowsPath

import pytest

from naive_kmeans.cli import report
from tests.helpers.environment import DATA_DIRECTORY


def test_report_lists_each_restart_cost_with_seed_that_reproduces_it(run_cli_to_json):
    record = run_cli_to_json("blobs", "--seed", 4, "--restarts", 8)
    cost_seed_pairs = re.findall(r"([\d.]+)  seed (\d+)", record["output"])
    assert len(cost_seed_pairs) > 1
    assert record["cost"] == pytest.approx(float(cost_seed_pairs[0][0]), rel=1e-5)
    for cost_text, seed in cost_seed_pairs:
        actual_cost = run_cli_to_json("blobs", "--seed", seed)["cost"]
        assert actual_cost == pytest.approx(float(cost_text), rel=1e-5)


def test_report_states_nonconvergence_when_max_iter_is_reached(run_cli_to_json):
    record = run_cli_to_json("--max-iter", 2, "-o", "last.svg")
    assert (record["converged"], record["steps"][-1]["iteration"]) == (False, 2)
    assert "not converged" in record["output"]
    assert "Not converged" in Path("last.svg").read_text("utf-8")


def test_report_and_alt_text_state_standardized_units_of_cost(run_cli):
    for command, *options in (["animate"], ["animate", "--step", 3], ["elbow", "-k", "1-3"]):
        for dataset_name, expected_count in (("penguins", 2), ("blobs", 0)):
            stdout = run_cli(command, dataset_name, *options, "-o", "a.png").out
            assert stdout.count("in standardized units") == expected_count


def test_markdown_image_escapes_alt_text_and_url(run_cli):
    input_path = DATA_DIRECTORY / "odd-names.csv"
    stdout = run_cli("animate", input_path, "-k", 2, "-o", "my pictures/a.png").out
    assert re.search(
        r"!\[.*6 points.*\\<b\\>.*K = 2.*2 iterations, cost 2\.\]\(my%20pictures/a.png\)", stdout
    )


def test_format_written_paths_returns_relative_url_for_windows_path():
    _, url = report.format_written_paths([PureWindowsPath(r"C:\my posts\k.png")])
    assert url == "k.png"
    _, url = report.format_written_paths([PureWindowsPath(r"my posts\k.png")])
    assert url == "my%20posts/k.png"


def test_report_warns_when_gif_exceeds_blog_pixel_limit(run_cli, monkeypatch):
    assert "megapixels" not in run_cli("animate", "--max-frames=2").err
    monkeypatch.setattr(report, "MAX_BLOG_GIF_PIXELS", 3 * 720 * 500 - 1)
    assert "over 100 megapixels" in run_cli("animate", "--max-frames=2").err
