"""Tests of the explorer's column selection and of the command that reproduces its run."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import naive_kmeans as nk
from naive_kmeans.explore import MENU_DATASET_NAMES
from tests.helpers.embedding import GERMAN_THEME_PATH
from tests.helpers.environment import find_executable

CSV_ROWS = "1.5,2.5\n2.5,1.2\n8.1,9.3\n9.2,8.4\n"


def read_first_dataset(path="a.html"):
    page_html = Path(path).read_text("utf-8")
    return json.loads(re.search(r'id="page-data">(.*?)</script>', page_html)[1])["datasets"][0]


def read_command(path="a.html"):
    return "-1,1 9,9".join(read_first_dataset(path)["commandParts"])


def split_with_shell(command):
    """Return the arguments after `animate` in `command`, as parsed by a POSIX shell."""
    script = command.replace("naive-kmeans animate", r"printf '%s\0'", 1)
    process = subprocess.run(
        [find_executable("sh"), "-c", script], capture_output=True, text=True, check=True
    )
    return process.stdout.split("\0")[:-1]


def write_file(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")
    return path


@pytest.mark.parametrize(
    ("input_path", "header"),
    [
        ("data/my survey.csv", "height (cm),weight & co"),
        ("./-a.csv", "-a,-b"),
        ("./iris", "x,y"),
        ("./~a.csv", "50% off,it's"),
        ("$(touch ran).csv", "`touch ran`,$HOME"),
        ("a!.csv", '"say ""hi""","b\\\\c, d"'),
    ],
)
def test_command_quotes_shell_metacharacters(run_cli, run_cli_to_json, input_path, header):
    write_file(input_path, f"{header}\n{CSV_ROWS}")
    theme_path = write_file("styles/my theme.toml", 'base = "dark"')
    result = run_cli("explore", input_path, "--theme", theme_path, "--axes=-x,y", "-o", "a.html")
    argv = split_with_shell(read_command())
    assert run_cli_to_json(*argv)["columns"] == list(nk.load(input_path).columns)
    assert Path(argv[0]) == Path(input_path)
    assert {theme_path, "--axes=-x,y"} < set(argv)
    assert not Path("ran").exists()
    assert "directory" not in result.output


def test_command_uses_double_quotes_for_arguments_with_spaces(run_cli):
    input_path = write_file("my data/a.csv", f"-a,b c\n{CSV_ROWS}")
    run_cli("explore", input_path, "--decimal", ".", "-o", "a.html")
    expected_options = '"--columns=-a,b c" --decimal . --no-standardize --init "-1,1 9,9" --cost'
    assert read_command() == f'naive-kmeans animate "my data/a.csv" {expected_options}'


@pytest.mark.parametrize("directory_template", ["{home}/secret", "~/secret", "../ada/secret"])
def test_command_omits_private_directory_with_warning(run_cli, monkeypatch, directory_template):
    home_directory = Path("ada").absolute()
    write_file("ada/secret/a.csv", f"a,b\n{CSV_ROWS}")
    shutil.copy(GERMAN_THEME_PATH, "ada/secret/de.toml")
    for variable_name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable_name, str(home_directory))
    monkeypatch.chdir(home_directory)
    directory = directory_template.format(home=home_directory)
    result = run_cli(
        "explore", f"{directory}/a.csv", "--theme", f"{directory}/de.toml", "-o", "a.html"
    )
    assert "secret" not in Path("a.html").read_text("utf-8")
    assert "a.csv without its directory" in result.err
    assert "de.toml without its directory" in result.err


@pytest.mark.parametrize("cells", [["", 1, 2, 3], ["oops", 1, 2, 3], [1e3, 9e4, 3e5, 2e2]])
@pytest.mark.parametrize("options", [[], ["--columns", "a,b,c"], ["--exclude", "id"]])
def test_explore_command_ignores_values_in_unused_column(run_cli, run_cli_to_json, cells, options):
    rows = [f"{i},{row},{cells[i]}" for i, row in enumerate(CSV_ROWS.split())]
    input_path = write_file("t.csv", "\n".join(["id,a,b,c", *rows]))
    result = run_cli("explore", input_path, *options, "-o", "a.html")
    assert result.status == 0
    assert result.err.startswith("Kept the")
    assert result.err.count("\n") == 1
    assert "used: a and b" in read_first_dataset()["footnote"]
    assert len(run_cli_to_json(*split_with_shell(read_command()))["labels"]) == 4


@pytest.mark.parametrize("cell", [np.nan, "oops", 1e200])
def test_explorer_ignores_invalid_value_in_unused_dataframe_column(caplog, cell):
    points = pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 3], "c": [cell, 1, 2]})
    assert nk.Explorer(points).table.points.shape == (3, 2)
    assert not caplog.text


def test_explorer_restores_dropped_rows_and_keeps_path_of_loaded_table():
    points = nk.load(write_file("data/t.csv", "a,b,c\n1.5,2,\n2.5,4,1.5\n3.1,3,2.5\n"))
    explorer = nk.Explorer(points)
    assert len(points) == 2
    assert len(explorer.table.points) == 3
    assert read_command(explorer.save("a.html")[0]).startswith("naive-kmeans animate data/t.csv ")


def test_explore_command_rejects_photo(run_failing_cli):
    assert "requires a table, got the photo" in run_failing_cli("explore", "photo", "-o", "a.html")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("column_names", ["a b c d", "id a b c", "a id b c", "a b c id"])
def test_python_statement_selects_displayed_columns(open_page, monkeypatch, column_names):
    values = np.random.default_rng(0).normal(size=(20, 4))
    points = pd.DataFrame(values, columns=column_names.split())
    page = open_page(nk.Explorer(points, init="0,0 1,1").save("a.html")[0])
    saved_animations = []
    monkeypatch.setattr(nk.Animation, "save", lambda self, _: saved_animations.append(self))
    exec(page.locator("#command").text_content(), {"nk": nk, "np": np, "points": points})
    assert np.array_equal(saved_animations[0].runs[0].points, points[["a", "b"]])


def test_python_statement_selects_duplicate_names_by_index_after_class_column():
    points = nk.load("penguins", classes="species").iloc[:, [-1, 0, 1, 2]]
    points.columns = ["species", "bill", "bill", "flipper"]
    assert "points.iloc[:, [1, 2]]" in nk.Explorer(points).page


def test_explore_opens_browser_and_logs_path_only_without_output_option(run_cli, monkeypatch):
    opened_urls = []
    monkeypatch.setattr("webbrowser.open", opened_urls.append)
    run_cli("explore", "-o", "only.html")
    assert opened_urls == []
    assert str(Path("explore.html").absolute()) in run_cli("explore", "blobs").err
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    nk.explore(nk.load("blobs"))
    assert [url.rpartition("/")[2] for url in opened_urls] == ["explore.html"] * 2


def test_explore_logs_page_path_when_browser_opens(monkeypatch, caplog):
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    nk.explore(nk.load("blobs"))
    assert Path(caplog.messages[-1].removeprefix("Wrote the explorer page to ")).is_file()


# `RUN_FROM_BORDER_SCRIPT` adds three means on a plot edge or in a corner, and returns the command
# and the steps. `anchor` is a position in fractions of the plot's size. The means are distributed
# along an axis whose fraction is 0.5.
RUN_FROM_BORDER_SCRIPT = """(anchor) => {
  const means = [0, 1, 2].map((meanIndex) => {
    const computeOffset = (fraction) =>
      fraction === 0.5 ? 0.1 * (meanIndex - 1) : 0.02 * meanIndex * (1 - 2 * fraction);
    const pixelPosition = anchor.map(
      (fraction, axisIndex) => (fraction + computeOffset(fraction)) * plot.size[axisIndex]);
    return convertPixelsToMean(pixelPosition, plot, state.dataAxes);
  });
  if (!resetRun(createSnapshot(means))) throw new Error(`initial means are invalid: ${means}`);
  state.run.getStep(Infinity);
  const steps = state.run.steps.slice(1).map((step) => [step.labels, step.cost]);
  return [getElement("command").textContent, steps];
}"""
BORDER_ANCHORS = [anchor for anchor in product((0, 0.5, 1), repeat=2) if anchor != (0.5, 0.5)]


def extract_labels_and_costs(run):
    """Return the steps of `run` in the format of RUN_FROM_BORDER_SCRIPT, with approximate costs."""
    return [[step.labels.tolist(), pytest.approx(step.cost)] for step in run.steps[1:]]


@pytest.fixture
def run_copied_command(run_cli, monkeypatch):
    """Execute a shell command or a Python statement, and return the run that it would animate."""
    saved_runs = []

    def record_run(animation, path, step=None):
        saved_runs.extend(animation.runs)
        return [Path(path)]

    monkeypatch.setattr(nk.Animation, "save", record_run)
    Path("kmeans.gif").touch()

    def execute_command(command, points=None):
        if command.startswith("naive-kmeans"):
            result = run_cli(*shlex.split(command)[1:])
            assert result.status == 0, (command, result.err)
        else:
            exec(command, {"nk": nk, "np": np, "points": points})
        return saved_runs.pop()

    return execute_command


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("source", [*MENU_DATASET_NAMES, "penguins", "file", "array"])
def test_copied_command_reproduces_run_from_each_edge_and_corner(
    open_page, run_copied_command, source, standardize
):
    # The ranges of the two columns differ enough to trigger the mixed-unit heuristic.
    points = np.random.default_rng(0).uniform([0, 2.5], [90, 3], (40, 2))
    if source == "file":
        np.savetxt("t.csv", points, delimiter=",", header="pay,age", comments="")
    if source != "array":
        points = nk.load("t.csv" if source == "file" else source)
    page = open_page(nk.Explorer(points, standardize=standardize).save("a.html")[0])
    for anchor in BORDER_ANCHORS:
        command, expected_steps = page.evaluate(RUN_FROM_BORDER_SCRIPT, list(anchor))
        run = run_copied_command(command, points)
        assert extract_labels_and_costs(run) == expected_steps, command


@pytest.mark.parametrize("source", ["file", "array"])
def test_copied_command_accepts_unscaled_means_that_resemble_standard_units(
    run_copied_command, source
):
    points = np.random.default_rng(0).uniform([5, 0.5], [90, 1], (40, 2))
    if source == "file":
        np.savetxt("t.csv", points, delimiter=",", header="pay,age", comments="")
        points = nk.load("t.csv")
    nk.Explorer(points).save("a.html")
    run = run_copied_command("1.5,0.6 1.5,0.9".join(read_first_dataset()["commandParts"]), points)
    assert run.steps[0].means.tolist() == [[1.5, 0.6], [1.5, 0.9]]
    assert np.array_equal(run.points, points)


@pytest.mark.parametrize("header", ["2,1,c", "1-2,3,c", "a,a,a", "a,A,c", '"a\nb",c,d'])
def test_copied_command_selects_columns_with_ambiguous_names(run_cli, run_copied_command, header):
    rows = [f"{row},{row_index}.7" for row_index, row in enumerate(CSV_ROWS.split())]
    write_file("t.csv", "\n".join([header, *rows]))
    run_cli("explore", "t.csv", "--header", 1, "--no-standardize", "-o", "a.html")
    expected_points = np.loadtxt(CSV_ROWS.split(), delimiter=",")
    assert np.array_equal(run_copied_command(read_command()).points, expected_points)


def test_copied_command_reproduces_run_when_axes_are_fully_extended(open_page, run_copied_command):
    # The means in `init` extend the axis limits, and thus the range in which means can be added.
    points = np.random.default_rng(0).uniform(0, 100, (12, 2))
    explorer = nk.Explorer(points, standardize=True, init="-7,-7 7,7")
    page = open_page(explorer.save("a.html")[0], width=1400)
    command, expected_steps = page.evaluate(RUN_FROM_BORDER_SCRIPT, [1, 0])
    run = run_copied_command(command, points)
    assert run.steps[0].means.max() > 2 * np.ptp(run.points)
    assert extract_labels_and_costs(run) == expected_steps


def test_initial_means_valid_in_both_scales_are_used_with_warning(run_cli_to_json):
    record = run_cli_to_json(
        "elongated", "--standardize", "--init", "0.71,3.65 1.72,3.65 2.73,3.65"
    )
    assert record["steps"][0]["means"] == [[0.71, 3.65], [1.72, 3.65], [2.73, 3.65]]
    assert "If they are in the original units, use" in record["output"]


@pytest.mark.parametrize("dataframe_type", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column_names", ["a b c name", "name a b c"])
def test_python_statement_accepts_pandas_and_polars(
    run_copied_command, dataframe_type, column_names
):
    columns = {
        "name": list("wxyz"),
        "a": [1.5, 2.5, 8.1, 9.2],
        "b": [2.5, 1.2, 9.3, 8.4],
        "c": [0.5, 0.1, 0.7, 0.2],
    }
    points = dataframe_type({name: columns[name] for name in column_names.split()})
    nk.Explorer(points).save("a.html")
    run = run_copied_command(read_command(), points)
    assert run.points.T.tolist() == [columns["a"], columns["b"]]
