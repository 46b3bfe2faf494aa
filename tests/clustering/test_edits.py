"""Equivalent edits to `algorithm.py` keep parity with Julia, and other edits take effect."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.clustering import fast_path
from naive_kmeans.clustering.edits import FUNCTION_NAMES, find_edited_functions
from tests.helpers.environment import DATA_DIRECTORY, PROJECT_ROOT

ALGORITHM_SOURCE = Path(algorithm.__file__).read_text("utf-8")
README_TEXT = (PROJECT_ROOT / "README.md").read_text("utf-8")
README_LISTING = re.search(r"```python\n(def assign.*?)```", README_TEXT, re.DOTALL)[1]
DISTANCE_EXPRESSION = 'cdist(points, means, "sqeuclidean")'
ARGMIN_EXPRESSION = "distances.argmin(axis=1)"
SEED_42_RECORDING_PATH = DATA_DIRECTORY / "seed-42.jsonl"


def replace_in_source(old_text, new_text):
    assert old_text in ALGORITHM_SOURCE
    return ALGORITHM_SOURCE.replace(old_text, new_text)


@pytest.fixture
def load_source(monkeypatch):
    """Return a function that replaces the functions of `algorithm` with those in `source`."""

    def replace_functions(source):
        namespace = {}
        exec(source, namespace)
        for name in FUNCTION_NAMES:
            if name in namespace:
                monkeypatch.setattr(algorithm, name, namespace[name])
            else:
                monkeypatch.delattr(algorithm, name)

    return replace_functions


def test_reference_matches_algorithm():
    assert find_edited_functions() == []


COSMETIC_EDITS = {
    "listing appended": ALGORITHM_SOURCE + README_LISTING,
    "listing replaces all functions": ALGORITHM_SOURCE.partition("def assign")[0] + README_LISTING,
    "locals renamed": replace_in_source("distances", "d").replace("members", "rows"),
    "parameter renamed": replace_in_source("points", "samples"),
}


@pytest.mark.parametrize("edit_name", COSMETIC_EDITS)
def test_cosmetic_edit_is_not_a_custom_function(load_source, edit_name):
    expected_cost = nk.kmeans(nk.load("iris")).cost
    load_source(COSMETIC_EDITS[edit_name])
    run = nk.kmeans(nk.load("iris"))
    assert (find_edited_functions(), run.problem.step_functions.custom_names) == ([], set())
    assert run.cost == expected_cost


EQUIVALENT_EDITS = {
    "listing": COSMETIC_EDITS["listing replaces all functions"],
    "norm": replace_in_source(
        DISTANCE_EXPRESSION, "np.linalg.norm(points[:, None] - means, axis=2)"
    ),
    "expanded square": replace_in_source(
        DISTANCE_EXPRESSION, "(means**2).sum(1) - 2 * points @ means.T"
    ),
    "sum over count": replace_in_source("members.mean(axis=0)", "members.sum(0) / len(members)"),
}


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("edit_name", EQUIVALENT_EDITS)
def test_equivalent_edit_keeps_parity(load_source, run_cli, edit_name):
    load_source(EQUIVALENT_EDITS[edit_name])
    result = run_cli("compare")
    assert (result.status, "200 of 200" in result.out) == (0, True), result.output


@pytest.mark.parametrize(
    ("old_text", "new_text", "function_name"),
    [
        ('"sqeuclidean"', '"cityblock"', "assign"),
        (ARGMIN_EXPRESSION, "distances.argmax(axis=1)", "assign"),
        ("members.mean(axis=0)", "np.median(members, axis=0)", "update"),
        ("means = update(points, labels, means)", "pass", "iterate"),
    ],
)
def test_compare_reports_edit_and_no_other_cause(
    load_source, run_cli, old_text, new_text, function_name
):
    load_source(replace_in_source(old_text, new_text))
    result = run_cli("compare", SEED_42_RECORDING_PATH)
    assert result.status == 1, result.output
    assert f"algorithm.py was edited: these results use the edited {function_name}." in result.out
    assert not re.search(r"\btie\b|rounding|another seed", result.out)


def test_compare_reports_no_edit_for_unedited_file(run_cli):
    assert "edited" not in run_cli("compare", SEED_42_RECORDING_PATH).out


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ('"sqeuclidean"', '"cityblock"'),
        (ARGMIN_EXPRESSION, "len(means) - 1 - distances[:, ::-1].argmin(axis=1)"),
        (ARGMIN_EXPRESSION, f"np.where(points[:, 0] > 50, 0, {ARGMIN_EXPRESSION})"),
        (DISTANCE_EXPRESSION, f"{DISTANCE_EXPRESSION} + np.array([1e-3, 0])"),
    ],
    ids=["metric", "last mean wins ties", "rare rows", "only valid for K = 2"],
)
def test_julia_rounding_does_not_override_edit(load_source, old_text, new_text):
    load_source(replace_in_source(old_text, new_text))
    # The origin is at Euclidean distance 5 from both means, and nearer to (5, 0) in L1.
    points = np.array([(0.0, 0), (3, 4), (5, 0)])
    means = np.array([(3.0, 4), (5, 0)])
    if "> 50" in new_text:
        points = np.vstack([points, (99, 0)])
    expected = algorithm.assign(points, means)
    assert (expected != cdist(points, means).argmin(axis=1)).any()
    assign = nk.julia_kmeans(points, 2, iterations=1).problem.step_functions.assign
    np.testing.assert_array_equal(assign(points, means), expected)


def test_replacing_imported_name_is_an_edit(load_source):
    load_source(replace_in_source("import cdist", "import pdist as cdist"))
    assert find_edited_functions() == ["assign"]


@pytest.mark.parametrize("run_kmeans", [nk.kmeans, nk.julia_kmeans])
def test_later_edit_does_not_change_existing_run(load_source, run_kmeans):
    def get_results(run):
        return [(step.labels.tolist(), step.cost) for step in run.steps[1:]]

    # `load_source` creates temporary functions, whose code is replaced below.
    load_source(ALGORITHM_SOURCE)
    expected = get_results(run_kmeans(nk.load("iris")))
    run = run_kmeans(nk.load("iris"))
    namespace = {}
    exec(replace_in_source("sqeuclidean", "cityblock").replace("** 2", "** 4"), namespace)
    for name in ("assign", "cost"):
        # IPython's %autoreload replaces the code object in the same way.
        getattr(algorithm, name).__code__ = namespace[name].__code__
    assert get_results(run) == expected


AUTORELOAD_SCRIPT = f"""
import os
from pathlib import Path

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from scipy.spatial.distance import cdist

points = np.random.default_rng(0).normal(size=({fast_path.MIN_FAST_PATH_POINTS}, 2))
shell = InteractiveShell.instance(user_ns=dict(points=points))
shell.run_cell("%load_ext autoreload\\n%autoreload 2\\nimport naive_kmeans as nk")
path = Path("naive_kmeans/algorithm.py")
source = path.read_text("utf-8")
for index, metric in enumerate(["sqeuclidean", "cityblock", "sqeuclidean"]):
    path.write_text(source.replace("sqeuclidean", metric), "utf-8")
    modified_time = path.stat().st_mtime + 10 * index
    os.utime(path, (modified_time, modified_time))
    shell.run_cell("runs = nk.kmeans(points, max_iter=1), nk.julia_kmeans(points, iterations=1)")
    for run in shell.user_ns["runs"]:
        expected = cdist(points, run.steps[1].means, metric).argmin(axis=1)
        custom_names = run.problem.step_functions.custom_names
        print(np.array_equal(run.steps[1].labels, expected), *custom_names)
"""


def test_autoreload_applies_and_reverts_edit_on_large_data(monkeypatch, tmp_path):
    shutil.copytree(PROJECT_ROOT / "naive_kmeans", "naive_kmeans")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    output = subprocess.check_output([sys.executable, "-c", AUTORELOAD_SCRIPT], text=True)
    assert output.splitlines() == ["True", "True", "True assign", "True assign", "True", "True"]
