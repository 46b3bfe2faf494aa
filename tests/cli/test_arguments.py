"""Tests for the parsing and validation of command-line arguments."""

from pathlib import Path

import pytest

import naive_kmeans as nk

EXPECTED_ERROR_BY_OPTIONS = {
    "-k 0": "k must be an integer from 1 to 1,000, got 0",
    "-k 2.5": "'2.5'",
    "-k 1001": "from 1 to 1,000, got 1001",
    "--beta 0": "beta must be a finite number above 0, got 0",
    "--beta nan": "above 0, got nan",
    "--beta inf": "above 0, got inf",
    "--seed -1": "seed must be an integer of at least 0",
    "--seed x": "--seed: expected comma-separated integers, got 'x'",
    "--seed 1,": "--seed: expected comma-separated integers, got '1,'",
    "--size 9x9": "width must be an integer from 160",
    "--size big": "size must be a width and a height",
    "--size 99999x400": "to 8,192, got 99999",
    "--fps 0": "fps must be a number from 0.01 to 1,000, got 0",
    "--fps nan": "to 1,000, got nan",
    "--init best": "init must be sample, spread",
    "--init 1,nan": "must be finite",
    "--merge 0": "merge must be an integer from 1",
    "--merge 4": "merge must be at most k=3, got 4",
    "--max-iter 0": "max_iter must be",
    "--restarts 0": "restarts must be",
    "--max-frames 1": "max_frames must be an integer of at least 2",
    "--theme blue": "'blue'",
    "--show legs": "show must be one of spokes",
    "--hide points": "hide must be one of regions",
    "--step 2": "step=2 needs a static image output",
    "--step all -o a.png": "step='all' needs a PDF",
    "--step 2 -o a{}.png": "writes every step",
    "--axes x": "one name for each axis: expected 2, got 1",
    "-k 2,3 --names a": "one name for each run: expected 2, got 1",
    "-k 5-2": "-k: expected integers or ascending ranges",
    "-k 2,3 --sheet a.png": "--sheet needs exactly 1 run, got 2",
    "--nonsense": "unrecognized arguments: --nonsense",
    "-o a.bmp": "must end in .gif",
    "-o a{}.gif": "valid only for one static image per step",
    "--sheet a.gif": "must end in .png",
    "-o a.png --sheet a.png": "would overwrite the --sheet file",
    "--init 1,1;1,1": "must all differ",
    "--init 1,1 -k 2": "k is 2, but init contains 1 means",
    "--init 1,1 --restarts 2": "restarts=2 needs a random init method",
    "--seed 1,2 --restarts 2": "cannot be combined with --restarts",
    "--seed 1,2 --sheet a.png": "--sheet needs exactly 1 run, got 2",
    "-k 1-7 --seed 1,2": "limit of 12 runs",
}


def test_cli_prints_help_with_examples_when_argv_is_empty(run_cli):
    result = run_cli()
    assert result.status == 0
    assert "naive-kmeans julia" in result.out


@pytest.mark.parametrize("options", EXPECTED_ERROR_BY_OPTIONS)
def test_invalid_option_is_rejected_before_data_is_read(run_failing_cli, monkeypatch, options):
    monkeypatch.setattr(
        "naive_kmeans.data.read.read_source", lambda *_, **__: pytest.fail("read_source was called")
    )
    assert EXPECTED_ERROR_BY_OPTIONS[options] in run_failing_cli("animate", *options.split())


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("animate -k 1-100", ": 100 runs"),
        ("animate -k 1-100,90-200 --seed 1,2", ": 400 runs"),
        ("animate -k 1-99999999999999999999", "k must be an integer from 1 to 1,000"),
        ("elbow -k 1-100", "limit of 50 values of K"),
    ],
)
def test_error_for_long_k_range_is_accurate(run_failing_cli, command_line, expected_message):
    assert expected_message in run_failing_cli(*command_line.split())


def test_axes_option_parses_quoted_comma_like_python_api(run_cli):
    axis_names = '"Mass, kg",Height'
    run_cli("animate", "--seed=42", "--axes", axis_names, "-o", "command.svg")
    nk.animate(nk.kmeans(nk.load()), axes=axis_names).save("python.svg")
    for filename in ("command.svg", "python.svg"):
        svg_markup = Path(filename).read_text("utf-8")
        assert ">Mass, kg<" in svg_markup and ">Height<" in svg_markup
