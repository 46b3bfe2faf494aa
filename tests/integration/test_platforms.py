"""Simulated behavior of macOS, Windows and Spyder, and the lowest supported dependencies."""

import pickle
import re
import sys
import tomllib
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from fontTools.ttLib import TTFont
from matplotlib.font_manager import fontManager
from packaging.requirements import Requirement
from packaging.version import Version

import naive_kmeans as nk
from naive_kmeans.drawing import fonts
from naive_kmeans.render import workers
from tests.helpers.environment import PROJECT_ROOT, require_dependency

UNASSIGNED_CHARACTER = "\u0378"  # No real font has a glyph for U+0378.


@pytest.fixture
def install_font(monkeypatch):
    """Register a font with the given family name that covers UNASSIGNED_CHARACTER."""
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))

    def register_font(family):
        path = Path(f"font{len(fontManager.ttflist)}.ttf").absolute()
        with TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/cmr10.ttf")) as font:
            for name_id in (1, 4):  # Name ID 1 is the family name, and 4 is the full name.
                font["name"].removeNames(nameID=name_id)
                font["name"].setName(family, name_id, 3, 1, 0x409)
            for table in font["cmap"].tables:
                if table.isUnicode():
                    table.cmap[ord(UNASSIGNED_CHARACTER)] = table.cmap[ord("a")]
            font.save(path)
        fontManager.addfont(path)
        fonts.find_font_for_character.cache_clear()

    yield register_font
    fonts.find_font_for_character.cache_clear()


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("family", [".LastResort", "LastResort", "Last Resort"])
def test_last_resort_font_is_never_a_fallback(install_font, family):
    install_font(family)
    assert fonts.find_font_for_character(UNASSIGNED_CHARACTER, fonts.BUNDLED_FONT) == ""
    install_font("Regular Font")
    assert fonts.find_font_for_character(UNASSIGNED_CHARACTER, fonts.BUNDLED_FONT) == "Regular Font"


def test_public_font_is_preferred_to_private_system_font(install_font):
    install_font(".Private Font")
    assert (
        fonts.find_font_for_character(UNASSIGNED_CHARACTER, fonts.BUNDLED_FONT) == ".Private Font"
    )
    install_font("Regular Font")
    assert fonts.find_font_for_character(UNASSIGNED_CHARACTER, fonts.BUNDLED_FONT) == "Regular Font"


def render_batch(batch_index):
    return [b"parent %d" % batch_index]


@pytest.mark.parametrize("fault", ["unopenable", "empty", "truncated", "not a pickle"])
def test_unreadable_worker_result_is_recomputed(monkeypatch, fault):
    valid_result = pickle.dumps([b"worker"])
    contents = {"empty": b"", "truncated": valid_result[:-5], "not a pickle": b"corrupt\ndata\n"}

    def start_fake_worker(directory, _):
        (directory / "2").write_bytes(valid_result)
        if fault == "unopenable":
            (directory / "1").mkdir()  # Reading a directory raises OSError, like a locked file.
        else:
            (directory / "1").write_bytes(contents[fault])
        return nullcontext(SimpleNamespace(kill=lambda: None))

    monkeypatch.setattr(workers, "_start_worker", start_fake_worker)
    assert list(workers.iter_batch_results(render_batch, 3, 1)) == [
        b"parent 0",
        b"parent 1",
        b"worker",
    ]


@pytest.mark.parametrize(
    ("modules", "has_shell", "expected_page_count"),
    [
        (["ipykernel"], True, 0),
        (["ipykernel", "spyder_kernels"], True, 1),
        (["ipykernel"], False, 1),
        ([], True, 1),
    ],
    ids=["notebook", "Spyder", "script that imports ipykernel", "terminal IPython"],
)
def test_explore_opens_browser_unless_in_notebook(
    monkeypatch, tmp_path, modules, has_shell, expected_page_count
):
    opened_urls = []
    monkeypatch.setattr("webbrowser.open", opened_urls.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("IPython.get_ipython", lambda: object() if has_shell else None)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    for name in modules:
        monkeypatch.setitem(sys.modules, name, SimpleNamespace())
    nk.explore(nk.load("blobs"))
    assert opened_urls == [path.as_uri() for path in tmp_path.glob("*/explore.html")]
    assert len(opened_urls) == expected_page_count


def get_versions(requirements, operator):
    """Return the (package name, version) pairs of the `requirements` that use `operator`."""
    return {
        (requirement.name, Version(specifier.version))
        for requirement in map(Requirement, requirements)
        for specifier in requirement.specifier
        if specifier.operator == operator
    }


def test_lowest_constraints_pin_every_lower_bound():
    constraints_path = PROJECT_ROOT / ".ci" / "lowest.txt"
    # The sdist does not include `constraints_path`.
    require_dependency(constraints_path.exists(), ".ci/lowest.txt")
    lines = constraints_path.read_text("utf-8").splitlines()
    pins = get_versions([line for line in lines if line and not line.startswith("#")], "==")

    config = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text("utf-8"))
    requirements = config["build-system"]["requires"] + config["project"]["dependencies"]
    for extra in config["project"]["optional-dependencies"].values():
        requirements += extra
    lower_bounds = get_versions(requirements, ">=")

    assert {pin for pin in pins if pin[0] != "pyparsing"} == lower_bounds
    assert {Requirement(line).name for line in config["project"]["dependencies"]} <= {
        name for name, _ in lower_bounds
    }


def test_possessive_groups_are_atomic_as_python_3_11_2_requires():
    possessive_group_count = 0
    for path in (PROJECT_ROOT / "naive_kmeans").rglob("*.py"):
        for line in path.read_text("utf-8").splitlines():
            open_offsets = []
            for match in re.finditer(r"\(|\)((?:[*+?]|\{\{.*?\}\})\+)?", line):
                if match[0] == "(":
                    open_offsets.append(match.start())
                elif open_offsets and (offset := open_offsets.pop()) and match[1]:
                    assert line.startswith("(?>", offset), f"{path.name}: {line}"
                    possessive_group_count += 1
    assert possessive_group_count > 5
