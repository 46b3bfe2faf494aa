"""Tests that `algorithm.py` is self-contained, and that the package runs its current source."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans import algorithm
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.images import read_svg_text
from tests.helpers.k_medians import assign_labels_by_manhattan_distance, update_medians


def copy_package_with_edit(old_text, new_text):
    """Copy the package to the working directory, and replace `old_text` in its `algorithm.py`."""
    shutil.copytree(PROJECT_ROOT / "naive_kmeans", "naive_kmeans")
    source_path = Path("naive_kmeans/algorithm.py")
    source = source_path.read_text("utf-8")
    assert old_text in source
    source_path.write_text(source.replace(old_text, new_text), "utf-8")


def test_algorithm_module_has_four_functions_and_no_relative_imports():
    source = Path(algorithm.__file__).read_text("utf-8")
    statements = ast.parse(source).body
    assert len(source.splitlines()) <= 60
    function_names = [node.name for node in statements if isinstance(node, ast.FunctionDef)]
    assert function_names == ["assign", "update", "cost", "iterate"]
    assert not any(node.level for node in statements if isinstance(node, ast.ImportFrom))


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("point_count", [300, 300_000])
@pytest.mark.parametrize(
    ("old_text", "new_text", "assign", "update"),
    [
        ("members.mean(axis=0)", "np.median(members, axis=0)", algorithm.assign, update_medians),
        ('"sqeuclidean"', '"cityblock"', assign_labels_by_manhattan_distance, algorithm.update),
    ],
)
def test_animate_command_uses_edited_source(point_count, old_text, new_text, assign, update):
    copy_package_with_edit(old_text, new_text)
    points = np.random.default_rng(0).exponential(size=(point_count, 2)).round(4)
    np.savetxt("t.csv", points, fmt="%.4f", delimiter=",", header="x,y", comments="")
    options = ["--init", "0,0 1,2 3,1", "--max-iter=2", "-o", "a.json", "-o", "a{}.svg"]
    subprocess.run([sys.executable, "-m", "naive_kmeans", "animate", "t.csv", *options], check=True)

    initial_means = np.array([(0.0, 0), (1, 2), (3, 1)])
    expected_means = initial_means
    for _ in range(2):
        expected_means = update(points, assign(points, expected_means), expected_means)
    np.testing.assert_allclose(json.loads(Path("a.json").read_text())["means"], expected_means)
    unedited_means = nk.kmeans(points, init=initial_means, max_iter=2).means
    assert not np.allclose(unedited_means, expected_means, atol=1e-3)
    assert " rule " in read_svg_text("a002.svg") + read_svg_text("a003.svg")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_custom_name"),
    [
        ("np.full(means.shape, np.nan)", "means.copy()", "update"),
        ("    return new_means", "    # This is a comment.\n    return (new_means)", ""),
        ("Move each mean", "Shift every mean", ""),
        ("def cost(", "def cdist(a, b, _):\n    return abs(a - b.T)\n\n\ndef cost(", "assign"),
    ],
)
def test_edit_is_detected_from_bytecode_even_if_few_rows_are_affected(
    old_text, new_text, expected_custom_name
):
    copy_package_with_edit(old_text, new_text)
    script = (
        "import numpy as np, naive_kmeans as nk;"
        "run = nk.kmeans(np.linspace(0, 1, 30_000), init='0 1 99', max_iter=2);"
        "print(run.means[2, 0] == 99, *run.problem.step_functions.custom_names)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    should_keep_empty_mean = expected_custom_name == "update"
    assert output.split() == f"{should_keep_empty_mean} {expected_custom_name}".split()
