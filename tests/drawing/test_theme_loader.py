"""Tests of custom themes: colors, fonts, templates and validation."""

import re
import tomllib
from pathlib import Path

import pytest

import naive_kmeans as nk
from naive_kmeans.words import ENGLISH_TEMPLATES
from tests.helpers.environment import DATA_DIRECTORY, PROJECT_ROOT
from tests.helpers.images import (
    get_axes,
    get_color_at,
    read_gif,
    read_png,
    read_svg_text,
)

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)
GERMAN_THEME_PATH = PROJECT_ROOT / "examples" / "german.toml"
ACCESSIBLE_TEXT_SCRIPT = (
    "[...document.querySelectorAll('*')]"
    ".flatMap((element) => [element.ariaLabel, element.title]).join()"
)


def test_theme_file_in_first_released_format_loads():
    animation = nk.animate(IRIS_RUN, theme=DATA_DIRECTORY / "theme-1.toml", cost=True)
    frames, _ = read_gif(animation.save("a.gif")[0])
    actual_colors = [
        get_color_at(frames[-1], get_axes(animation), IRIS_RUN.points[row_index])
        for row_index in (15, 60, 131)
    ]
    assert actual_colors == ["#cb4b16", "#268bd2", "#859900"]
    assert frames[-1][0, 0].tobytes().hex() == "fdf6e3"
    svg_source = animation.save("a.svg", 1)[0].read_text("utf-8")
    assert "Jeder Punkt geht zum nächsten Mittelpunkt." in svg_source
    assert "'DejaVu Serif'" in svg_source
    assert "1 Punkt wechselt." in read_svg_text(animation.save("a.svg", 13)[0])


def test_german_theme_translates_all_templates():
    settings = tomllib.loads(GERMAN_THEME_PATH.read_text("utf-8"))
    assert set(settings["words"]) == set(ENGLISH_TEMPLATES)


@pytest.mark.slow
def test_outputs_contain_no_english_when_templates_have_only_placeholders(open_page):
    def strip_literal_text(entry):
        template = entry if isinstance(entry, str) else entry["other"]
        return " ".join(["·", *re.findall(r"\{\w+\}", template)])

    templates = {key: strip_literal_text(entry) for key, entry in ENGLISH_TEMPLATES.items()}
    theme = {"words": templates | {"decimal_mark": ".", "thousands_mark": ","}}
    texts = []
    for runs in (
        nk.kmeans(nk.load("iris", [1, 2, 3]), init="k-means++", classes=[1, None] * 75),
        [nk.merge(nk.kmeans(IRIS.to_numpy(), 4), 2), nk.kmeans(IRIS, beta=2, standardize=True)],
        nk.elbow(IRIS, [1, 2]),
        nk.kmeans(nk.load("photo"), max_iter=1),
    ):
        animation = nk.animate(
            runs, theme=theme, cost=True, show="silhouette,profiles", max_frames=3
        )
        texts += [animation.alt_text, *map(read_svg_text, animation.save("{}.svg"))]
    for document in (animation, nk.Explorer(theme=theme, init="5,3")):
        page = open_page(document.save("a.html")[0])
        page.evaluate("document.getElementById('command')?.remove()")
        texts += [page.inner_text("body"), page.title(), page.evaluate(ACCESSIBLE_TEXT_SCRIPT)]
    assert re.findall("[A-Za-z]{2,}", " ".join(texts)) == []


def test_captions_and_ticks_use_decimal_separator_of_theme():
    svg_text = read_svg_text(nk.animate(IRIS_RUN, theme=GERMAN_THEME_PATH).save("a.svg", -1)[0])
    assert "Kosten 37,05." in svg_text
    assert "4,5" in svg_text


@pytest.mark.slow_except(4)
@pytest.mark.parametrize(
    ("theme_source", "expected_message"),
    [
        ('papr = "red"', "unknown key 'papr' in the theme. Did you mean 'paper'?"),
        (
            'ink = "reddish"',
            "'ink' requires an opaque color, such as '#268bd2', 'teal' or an RGB tuple",
        ),
        (
            'clusters = ["red", 3]',
            "'clusters' requires an opaque color, such as '#268bd2', 'teal'",
        ),
        ('clusters = "red"', "'clusters' must be a nonempty list"),
        ('base = "blue"', "'base' must be light or dark, got 'blue'"),
        ("tint = 2", "'tint' must be a number from 0 to 1"),
        ('font = "No Such Font"', "'font' must name an installed font, got 'No Such Font'"),
        ('words.asign = "x"', "unknown key 'asign' in theme table 'words'. Did you mean 'assign'?"),
        (
            'words.cost = "{price}"',
            "unknown placeholder {price} in theme key 'words.cost'. Valid placeholders: {cost}",
        ),
        ('words.cost = "{cost.__class__}"', "unknown placeholder {cost.__class__}"),
        ('words.switched.few = "x"', "unknown key 'few' in theme table 'words.switched'"),
        ("words.assign = 3", "'words.assign' must be a string"),
        ("paper = ", "theme.toml: Invalid value"),
    ],
)
def test_invalid_theme_file_is_rejected_with_specific_error(
    run_failing_cli, theme_source, expected_message
):
    Path("theme.toml").write_text(theme_source)
    assert expected_message in run_failing_cli("animate", "--theme", "theme.toml")


@pytest.mark.slow
def test_markup_in_theme_templates_is_rendered_literally(open_page):
    markup = "</script><b>$x^2$</b> & $play"
    theme = {"words": dict.fromkeys(["heading_data", "explorer_heading", "play"], markup)}
    animation = nk.animate(IRIS_RUN, theme=theme)
    assert markup in read_svg_text(animation.save("a.svg", "data")[0])
    for document in (animation, nk.Explorer(theme=theme)):
        page = open_page(document.save("a.html")[0], reduced_motion="reduce")
        assert page.inner_text("#play") == markup
        assert page.locator("b").count() == 0


def test_theme_file_loads_when_name_starts_with_tilde():
    Path("~draft.toml").write_text('paper = "#fdf6e3"')
    pixels = read_png(nk.animate(IRIS_RUN, theme="~draft.toml").save("a.png")[0])
    assert pixels[0, 0, :3].tobytes().hex() == "fdf6e3"
