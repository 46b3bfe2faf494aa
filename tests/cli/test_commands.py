"""Tests that each command-line option gives the same result as its Python keyword."""

import inspect
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans.cli.main import main
from naive_kmeans.cli.parser import COMMAND_DESCRIPTIONS
from naive_kmeans.julia import compare, recording

JULIA_RECORDING_PATH = Path(__file__).parents[1] / "data" / "seed-42.jsonl"


@dataclass(frozen=True)
class OptionCase:
    """An option with a value that is not its default, and the equivalent Python keywords.

    `context` has the keywords that are needed for the option to have an effect. They are also
    passed on the command line. `suffix` selects the cheapest output format that shows the effect.
    """

    option: str
    keywords: dict
    suffix: str = ".json"
    context: dict = field(default_factory=dict)

    @property
    def flag(self):
        return self.option.split()[0]


READ_CASES = [
    OptionCase("--columns b,c", {"columns": ["b", "c"]}),
    OptionCase("--exclude a", {"exclude": ["a"]}),
    OptionCase("--header 3", {"header": 3}),
    OptionCase("--decimal ,", {"decimal": ","}, context={"data": "ambiguous.csv"}),
    OptionCase("--encoding cp1252", {"encoding": "cp1252"}, context={"data": "accented.csv"}),
]
STANDARDIZE_CASES = [
    OptionCase("--standardize", {"standardize": True}),
    OptionCase("--no-standardize", {"standardize": False}, context={"data": "mixed-units.csv"}),
]
TITLE_CASE = OptionCase("--title Results", {"title": "Results"}, ".png")
COST_CASE = OptionCase("--cost", {"cost": True}, ".png")
STYLE_CASES = [
    OptionCase("--theme dark", {"theme": "dark"}, ".png"),
    OptionCase("--axes u,v", {"axes": ["u", "v"]}, ".png"),
]
OUTPUT_CASE = OptionCase("--output other.csv", {"output": "other.csv"})
FIGURE_CASES = [
    TITLE_CASE,
    OUTPUT_CASE,
    OptionCase("--size 400x300", {"size": (400, 300)}, ".png"),
    OptionCase("--fps 5", {"fps": 5}, ".gif"),
]
ANIMATE_AND_ELBOW_CASES = [
    *READ_CASES,
    *STANDARDIZE_CASES,
    *FIGURE_CASES,
    *STYLE_CASES,
    OptionCase("--classes kind", {"classes": "kind"}, ".png"),
    OptionCase("--row-names kind", {"row_names": "kind", "show": ["names"]}, ".png"),
    OptionCase("--seed 1", {"seed": 1}),
    OptionCase("--init partition", {"init": "partition"}),
    OptionCase("--restarts 8", {"restarts": 8}),
    OptionCase("--max-iter 1", {"max_iter": 1}),
    OptionCase("--view a,c", {"view": ["a", "c"]}, ".png"),
    OptionCase("--show spokes", {"show": ["spokes"]}, ".png"),
    OptionCase("--hide means", {"hide": ["means"]}, ".png"),
]
CASES_BY_COMMAND = {
    "julia": [
        *READ_CASES,
        *FIGURE_CASES,
        COST_CASE,
        OptionCase("-k 2", {"k": 2}),
        OptionCase("--seed 1", {"seed": 1}),
        OptionCase("--iterations 3", {"iterations": 3}),
    ],
    "animate": [
        *ANIMATE_AND_ELBOW_CASES,
        COST_CASE,
        OptionCase("-k 2", {"k": [2]}),
        OptionCase("--beta 2", {"beta": 2.0}),
        OptionCase("--merge 2", {"merge": 2}),
        OptionCase("--names u,v", {"names": ["u", "v"]}, ".png", {"k": [2, 3]}),
        OptionCase("--per-row 1", {"per_row": 1}, ".png", {"k": [2, 3]}),
        OptionCase("--smooth", {"smooth": True}, ".gif", {"max_iter": 1}),
        OptionCase("--max-frames 2", {"max_frames": 2}, ".gif"),
        OptionCase("--step 1", {"step": 1}, ".png"),
        OptionCase("--sheet sheet.png", {"sheet": "sheet.png"}, context={"max_iter": 1}),
    ],
    "elbow": [*ANIMATE_AND_ELBOW_CASES, OptionCase("-k 2-4", {"k": [2, 3, 4]})],
    "explore": [
        *READ_CASES,
        *STANDARDIZE_CASES,
        *STYLE_CASES,
        TITLE_CASE,
        OptionCase("--init '0,0 1,1'", {"init": [[0, 0], [1, 1]]}),
        OptionCase("--output other.html", {"output": "other.html"}),
    ],
    "compare": [
        OptionCase("--data sepals.csv", {"data": "sepals.csv"}, context={"data": "blobs"}),
        OptionCase("--columns x,y", {"columns": ["x", "y"]}, context={"data": "extra.csv"}),
        OptionCase("--exclude z", {"exclude": ["z"]}, context={"data": "extra.csv"}),
        OptionCase("--header 2", {"header": 2}, context={"data": "leading-row.csv"}),
        OptionCase("--decimal ,", {"decimal": ","}, context={"data": "ambiguous-sepals.csv"}),
        OptionCase(
            "--encoding utf-16-le", {"encoding": "utf-16-le"}, context={"data": "utf-16.csv"}
        ),
        OptionCase("--iterations 5", {"iterations": 5}, context={"trace": "short.jsonl"}),
    ],
}
# These keywords keep the runs short. The seed of `animate` disables its seed search.
BASE_KEYWORDS_BY_COMMAND = {
    "julia": {"iterations": 2},
    "animate": {"seed": 42, "max_iter": 3},
    "elbow": {"k": [3, 4], "restarts": 1},
    "explore": {},
    "compare": {"trace": JULIA_RECORDING_PATH, "iterations": 15},
}


@pytest.fixture(autouse=True)
def write_input_files(use_temporary_directory):
    points = np.random.default_rng(0).uniform(1, 9, size=(30, 3)).round(3)
    table = pd.DataFrame(points, columns=["a", "b", "c"])
    table.assign(kind=["east", "west"] * 15).to_csv("table.csv", index=False)
    table.assign(a=1000 * table["a"]).to_csv("mixed-units.csv", index=False)
    table.add_suffix("é").to_csv("accented.csv", index=False)
    # A comma before exactly three digits may separate either decimals or thousands.
    ambiguous_format = {"sep": "\t", "decimal": ",", "float_format": "%.3f", "index": False}
    table.to_csv("ambiguous.csv", **ambiguous_format)

    sepals = nk.load("iris").set_axis(["x", "y"], axis="columns")
    sepals.to_csv("sepals.csv", index=False)
    sepals.assign(z=sepals["x"] * sepals["y"]).to_csv("extra.csv", index=False)
    sepals.to_csv("ambiguous-sepals.csv", **ambiguous_format)
    sepals.to_csv("utf-16.csv", index=False, encoding="utf-16-le")
    sepal_lines = Path("sepals.csv").read_text().splitlines()
    Path("leading-row.csv").write_text("\n".join([sepal_lines[0], "1.5,2.5", *sepal_lines[1:]]))
    recorded_frames = JULIA_RECORDING_PATH.read_text().splitlines()
    Path("short.jsonl").write_text("\n".join(recorded_frames[:5]))


def pop_parameters(keywords, function):
    """Remove the items of `keywords` that are parameters of `function`, and return them."""
    parameter_names = inspect.signature(function).parameters
    return {name: keywords.pop(name) for name in list(keywords) if name in parameter_names}


def call_python_api(command, keywords):
    """Do the work of `command` through the Python API, and return the report of `compare`."""
    keywords = dict(keywords)
    points = nk.load(**pop_parameters(keywords, nk.load))
    if command == "compare":
        recorded_runs = recording.read_runs(keywords["trace"], keywords["iterations"])
        return compare.compare_with_recording(nk.julia_kmeans(points).table, recorded_runs)[0]
    output_path = keywords.pop("output")
    if command == "explore":
        nk.Explorer(points, **keywords).save(output_path)
        return None

    shows_cost = keywords.pop("cost", False)  # `nk.kmeans` has an unrelated `cost` parameter.
    if command == "julia":
        runs = nk.julia_kmeans(points, **pop_parameters(keywords, nk.julia_kmeans))
    elif command == "elbow":
        runs = nk.elbow(points, **pop_parameters(keywords, nk.elbow))
    else:
        k_values = keywords.pop("k", [None])
        kmeans_keywords = pop_parameters(keywords, nk.kmeans)
        runs = [nk.kmeans(points, k, **kmeans_keywords) for k in k_values]
    if group_count := keywords.pop("merge", None):
        runs = [nk.merge(run, group_count) for run in runs]
    step, sheet_path = keywords.pop("step", None), keywords.pop("sheet", None)
    animation = nk.animate(runs, cost=shows_cost, **keywords)
    animation.save(output_path, step)
    if sheet_path:
        animation.save_sheet(sheet_path)
    return None


def format_argv(command, keywords):
    """Return the command line of `command` that is equivalent to `keywords`."""
    argv = [command]
    positional_name = "trace" if command == "compare" else "data"
    for name, value in keywords.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        if name == positional_name:
            argv.append(text)
        else:
            argv += ["-k" if name == "k" else f"--{name.replace('_', '-')}", text]
    return argv


def collect_output_files(function):
    """Call `function`, and delete the files that it creates. Return their contents by name."""
    input_paths = set(Path().iterdir())
    function()
    contents = {}
    for path in set(Path().iterdir()) - input_paths:
        contents[path.name] = path.read_bytes()
        path.unlink()
    return contents


@pytest.mark.parametrize("command", COMMAND_DESCRIPTIONS)
def test_option_cases_cover_all_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    # An entry of the help starts with its flags, and its description follows two or more spaces.
    entries = re.findall(r"^  (-\S+(?: \S+)*)", capsys.readouterr().out, re.MULTILINE)
    flags = {flag for entry in entries for flag in re.findall(r"(?:^|, )(--?[\w-]+)", entry)}
    assert flags - {"-h", "--help", "-o"} == {case.flag for case in CASES_BY_COMMAND[command]}


@pytest.mark.parametrize(
    ("command", "case"),
    [
        pytest.param(command, case, id=f"{command} {case.flag}")
        for command, cases in CASES_BY_COMMAND.items()
        if command != "compare"
        for case in cases
    ],
)
def test_option_writes_same_files_as_python_keyword(run_cli, command, case):
    suffix = ".html" if command == "explore" else case.suffix
    keywords = {"data": "table.csv", **BASE_KEYWORDS_BY_COMMAND[command], **case.context}
    keywords["output"] = f"output{suffix}"
    retained_keywords = {name: keywords[name] for name in keywords if name not in case.keywords}

    default_files = collect_output_files(lambda: run_cli(*format_argv(command, keywords)))
    argv = [*format_argv(command, retained_keywords), *shlex.split(case.option)]
    actual_files = collect_output_files(lambda: run_cli(*argv))
    expected_files = collect_output_files(
        lambda: call_python_api(command, keywords | case.keywords)
    )
    assert actual_files == expected_files
    assert actual_files != default_files


@pytest.mark.parametrize("case", CASES_BY_COMMAND["compare"], ids=lambda case: case.flag)
def test_compare_option_prints_same_report_as_python_keyword(run_cli, case):
    keywords = BASE_KEYWORDS_BY_COMMAND["compare"] | case.context
    argv = format_argv("compare", keywords)
    expected_report = call_python_api("compare", keywords | case.keywords)
    assert expected_report in run_cli(*argv, *shlex.split(case.option)).out
    assert expected_report not in run_cli(*argv).out


def test_several_beta_values_give_named_soft_runs_side_by_side(run_cli, run_failing_cli):
    assert run_cli("animate", "--beta", "0.5,2,8", "--seed", 3, "-o", "cli.png").status == 0
    animation = nk.animate([nk.kmeans(nk.load("iris"), beta=beta, seed=3) for beta in (0.5, 2, 8)])
    assert Path("cli.png").read_bytes() == animation.png()
    assert "β = 0.5 · cost" in animation.save("a.svg")[0].read_text("utf-8")
    assert "beta must be" in run_failing_cli("animate", "--beta", "1,0")
    assert "comma-separated numbers" in run_failing_cli("animate", "--beta", "1,x")
    assert "14 runs from" in run_failing_cli("animate", "--beta", "1,2", "-k", "1-7")
