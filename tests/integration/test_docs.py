"""Execution of every command and Python example in the README and the manual."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from naive_kmeans.drawing.fonts import list_installed_fonts
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.images import count_differing_pixels, read_gif, read_png

GALLERY_MATPLOTLIB_VERSION = "3.11."  # Other versions rasterize text differently.
MANUAL_PAGES = [PROJECT_ROOT / "README.md", *sorted((PROJECT_ROOT / "docs").glob("*.md"))]
EXECUTABLE_SEARCH_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def find_code_blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in MANUAL_PAGES for block in pattern.findall(page.read_text("utf-8"))]


DOCUMENTED_COMMANDS = {
    line.partition("  #")[0].strip()
    for block in find_code_blocks("sh")
    for line in block.splitlines()
    if "pip install" not in line and not line.startswith("julia ")
}


@pytest.mark.slow_except(4)
@pytest.mark.parametrize("command", sorted(DOCUMENTED_COMMANDS))
def test_documented_command_succeeds(command, run_cli, monkeypatch):
    shutil.copy(PROJECT_ROOT / "datasets" / "blobs.csv", "my-data.csv")
    for directory in ("benchmarks", "examples", "tests/data"):
        shutil.copytree(PROJECT_ROOT / directory, directory)
    Path("gifs").mkdir()
    shutil.copy(PROJECT_ROOT / "gifs" / "make.py", "gifs")
    needs_shell = re.search("[|<>&]", command)
    if command.startswith("naive-kmeans") and not needs_shell:
        monkeypatch.setattr("webbrowser.open", lambda _: True)
        result = run_cli(*shlex.split(command)[1:])
        assert result.status == 0, result.err
        return
    result = subprocess.run(
        command,
        shell=True,
        env={**os.environ, "PATH": EXECUTABLE_SEARCH_PATH, "BROWSER": "true"},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr
    if "make.py" in command:
        check_gallery()


def check_gallery():
    """Assert that each committed gallery image equals a regenerated one."""
    assert {path.name for path in Path("gifs").glob("*.*")} == {
        path.name for path in PROJECT_ROOT.glob("gifs/*.*")
    }
    assert sum(path.stat().st_size for path in PROJECT_ROOT.glob("gifs/*.*")) < 6_000_000
    for image_path in [*Path().glob("gifs/*.gif"), *Path().glob("gifs/*.png")]:
        check_gallery_image(image_path)


def check_gallery_image(image_path):
    if image_path.name.startswith("julia") and "Calibri" in list_installed_fonts():
        return  # The gallery was rendered without Calibri.
    actual_frames, expected_frames = (
        read_gif(path)[0] if path.suffix == ".gif" else [read_png(path)]
        for path in (image_path, PROJECT_ROOT / image_path)
    )
    assert np.shape(actual_frames) == np.shape(expected_frames), f"{image_path} is stale"
    for actual, expected in zip(actual_frames, expected_frames, strict=True):
        max_differing_pixels = (
            10
            if matplotlib.__version__.startswith(GALLERY_MATPLOTLIB_VERSION)
            else actual.size // 50
        )
        assert count_differing_pixels(actual, expected, tolerance=60) <= max_differing_pixels, (
            f"{image_path} is stale"
        )


README_LISTING, *PYTHON_EXAMPLES = find_code_blocks("python")


def test_readme_listing_matches_algorithm_source():
    def parse_function_bodies(source):
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
        return {
            function.name: (
                [argument.arg for argument in function.args.args],
                [ast.unparse(line) for line in function.body[bool(ast.get_docstring(function)) :]],
            )
            for function in functions
        }

    source = (PROJECT_ROOT / "naive_kmeans" / "algorithm.py").read_text("utf-8")
    expected = parse_function_bodies(source.replace("labels: Labels =", "labels ="))
    del expected["cost"]
    assert parse_function_bodies(README_LISTING) == expected


@pytest.mark.parametrize("code", PYTHON_EXAMPLES, ids=lambda code: code.splitlines()[-1][:30])
def test_documented_python_example_writes_file(code):
    exec(code, {})
    assert list(Path().iterdir()), "the example wrote no file"


def list_heading_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page",
    [*MANUAL_PAGES, *sorted(PROJECT_ROOT.glob("[de]*/README.md"))],
    ids=lambda page: str(page.relative_to(PROJECT_ROOT)),
)
def test_relative_links_point_to_existing_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_heading_anchors(target), (path, anchor)


def test_examples_page_lists_every_example():
    directory = PROJECT_ROOT / "examples"
    listed_names = re.findall(r"^\| \[`(.*?)`", (directory / "README.md").read_text("utf-8"), re.M)
    assert {*listed_names, "README.md"} == {path.name for path in directory.glob("*.*")}


def test_python_example_reproduces_figure_of_command_line(run_cli):
    (code,) = [code for code in PYTHON_EXAMPLES if "seed=48" in code]
    exec(code, {})
    assert "--seed 48" in run_cli("animate", "penguins", "-o", "cli.gif").out
    assert Path("cli.gif").read_bytes() == Path("kmeans.gif").read_bytes()


def test_readme_header_images_match_their_commands(run_cli):
    header = (PROJECT_ROOT / "README.md").read_text("utf-8").partition("```")[0]
    image_paths, commands = (
        re.findall(r"\((gifs/.*?)\)", header),
        re.findall("`naive-kmeans (.*?)`", header),
    )
    assert len(image_paths) == 2
    for image_path, command in zip(image_paths, commands, strict=True):
        assert run_cli(*command.split(), "-o", Path("gifs", Path(image_path).name)).status == 0
        check_gallery_image(Path(image_path))
