"""Tests of `help`, tab completion, and the errors for names from other libraries."""

import inspect
import pickle
import re
import rlcompleter
from itertools import count, takewhile

import matplotlib
import pytest
from matplotlib.figure import Figure

import naive_kmeans as nk
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.images import count_pixels, read_png

POINTS = [[0, 0], [1, 0], [5, 5], [6, 5], [9, 0]]
RUN = nk.kmeans(POINTS, 2)


@pytest.mark.parametrize(
    ("expression", "error_type", "equivalent"),
    [
        ("nk.kmeans(points, n_clusters=2)", TypeError, "k="),
        ("nk.julia_kmeans(points, random_state=0)", TypeError, "seed="),
        ("nk.elbow(points, n_init=2)", TypeError, "restarts="),
        ("nk.kmeans(points, init='random')", ValueError, "init='sample'"),
        ("nk.elbow(points, init='kmeans++')", ValueError, "init='k-means++'"),
        ("run.cluster_centers_", AttributeError, ".means"),
        ("run.steps[1].centroids", AttributeError, ".means"),
        ("run.labels_", AttributeError, ".labels"),
        ("run.inertia_", AttributeError, ".cost"),
        ("run.n_iter_", AttributeError, ".iterations"),
        ("nk.animate(run, figsize=(6, 4))", TypeError, "size="),
        ("nk.animate(run).save('a.png', dpi=300)", TypeError, "to_figure"),
        ("nk.animate(run, colors=['red'])", TypeError, '"clusters"'),
        ("nk.draw(run, cmap='tab10')", TypeError, '"clusters"'),
        ("nk.draw(run, ax)", ValueError, "ax=ax"),
        ("nk.animate(run).save('a.webp')", ValueError, "to_figure"),
    ],
)
def test_error_for_foreign_name_gives_our_equivalent(expression, error_type, equivalent):
    namespace = {"nk": nk, "points": POINTS, "run": RUN, "ax": Figure().add_subplot()}
    with pytest.raises(error_type, match=rf"\. Use .*{re.escape(equivalent)}"):
        eval(expression, namespace)


def test_command_line_error_gives_our_equivalent(run_failing_cli):
    assert "to_figure" in run_failing_cli("animate", "-o", "a.webp")
    assert "Use init='sample'" in run_failing_cli("animate", "--init", "random")


def test_unknown_keyword_and_attribute_raise_default_errors():
    with pytest.raises(TypeError, match="unexpected keyword argument 'clusters'"):
        nk.kmeans(POINTS, clusters=2)
    with pytest.raises(AttributeError, match=r"object has no attribute 'labels_'$"):
        _ = nk.animate(RUN).labels_
    assert pickle.loads(pickle.dumps(RUN)).cost == RUN.cost


@pytest.mark.parametrize("name", sorted(set(nk.__all__) - {"Elbow", "Run", "Step"}))
def test_signature_is_short_and_names_all_keywords(name):
    signature = str(inspect.signature(getattr(nk, name)))
    assert len(signature) < 250 and "**" not in signature


@pytest.mark.parametrize(
    "expression", ["run", "run.steps[0]", "nk.animate(run)", "nk.elbow(points, [1, 2])"]
)
def test_tab_completion_offers_exactly_the_documented_names(expression):
    instance = eval(expression, {"nk": nk, "points": POINTS, "run": RUN})
    completer = rlcompleter.Completer({"instance": instance})
    completions = takewhile(bool, (completer.complete("instance.", index) for index in count()))
    offered_names = {re.search(r"\.(\w+)", completion)[1] for completion in completions}

    manual = (PROJECT_ROOT / "docs" / "python-api.md").read_text("utf-8")
    table_row = re.search(rf"^\| `{type(instance).__name__}` \|(.*)", manual, re.MULTILINE)[1]
    documented_names = set(re.findall(r"`(\w+)", table_row))
    assert offered_names == {name for name in documented_names if hasattr(instance, name)}


def test_version_is_the_latest_in_the_changelog():
    changelog = (PROJECT_ROOT / "CHANGELOG.md").read_text("utf-8")
    assert nk.__version__ == re.search(r"^## (\d\S+)", changelog, re.MULTILINE)[1]


@pytest.mark.parametrize(
    "clusters", [[(1, 0, 0), [0, 0, 1]], matplotlib.colormaps["bwr"]([1.0, 0.0])]
)
def test_theme_accepts_rgb_tuples_and_arrays(clusters):
    nk.animate(RUN, theme={"clusters": clusters, "paper": (0, 1, 0)}).save("a.png")
    pixels = read_png("a.png")
    assert min(count_pixels(pixels, color) for color in ("#ff0000", "#0000ff", "#00ff00")) > 20


def test_theme_errors_give_valid_range_and_keys():
    with pytest.raises(ValueError, match="numbers from 0 to 1"):
        nk.animate(RUN, theme={"paper": (255, 255, 255)})
    with pytest.raises(ValueError, match=r"The keys are base, paper, .*clusters"):
        nk.animate(RUN, theme={"colors": ["red"]})
