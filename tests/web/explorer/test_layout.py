"""Tests that the explorer fits its iframe in every state, without layout shifts."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import naive_kmeans as nk
from tests.helpers.embedding import (
    GERMAN_THEME_PATH,
    MEASURE_LAYOUT_SCRIPT,
    REDUCED_MOTION,
    VERTICAL_OVERFLOW_SCRIPT,
    find_layout_errors,
    set_container_width,
    write_host_page,
)
from tests.helpers.images import read_png

LONG_TITLE = "What k-means makes of income and satisfaction in three hundred households, and why"
LONG_COLUMN_NAMES = [
    "Yearly household income before taxes and transfers (euros, 2019 prices)",
    "How satisfied are you with your life as a whole these days?",
    "Age",
]
SURVEY_DATAFRAME = pd.DataFrame(
    np.random.default_rng(0).normal(1e5, [4e4, 2, 9], (60, 3)), columns=LONG_COLUMN_NAMES
)
# `MEASURE_STATES_SCRIPT` measures layout, overflow and control positions in 4 states per dataset.
MEASURE_STATES_SCRIPT = f"""() => pageData.datasets.map((datasetRecord) => {{
  const findElements = (selector) => [...document.querySelectorAll(selector)];
  const measureState = () => ({{
    ...({MEASURE_LAYOUT_SCRIPT})(),
    overflowingIds: findElements("#heading, #caption, #cost, #best-costs, #command, #sidebar")
      .filter((element) => element.scrollHeight > element.clientHeight + 1)
      .map((element) => element.id),
    controlBoxes: JSON.stringify(findElements("#plot canvas, #buttons :is(button, select)")
      .map((element) => element.getBoundingClientRect())),
  }});
  loadDataset(datasetRecord, createSnapshot([]));
  const states = [measureState()];
  for (const k of [2, 3, 4, 5, 6, 7, 8, 9, 20]) {{
    getElement("k").value = k;
    getElement("random").click();
    state.run.getStep(Infinity);
    state.stepIndex = state.run.steps.length - 1;
    renderPage();
  }}
  states.push(measureState());
  // Means that are clipped and have empty clusters produce the longest caption.
  resetRun(createSnapshot([state.initialMeans[0], [1e9, 1e9], [2e9, 1e9]]));
  getElement("play").click();
  states.push(measureState());
  getElement("step").click();
  return [...states, measureState()];
}})"""
CHARACTER_X_SCRIPT = """(element, character) => {
  const characterIndex = element.textContent.lastIndexOf(character);
  const range = new Range();
  range.setStart(element.firstChild, characterIndex);
  range.setEnd(element.firstChild, characterIndex + 1);
  return range.getBoundingClientRect().x;
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"theme": GERMAN_THEME_PATH},
        {"points": nk.load("iris")},
        {"points": SURVEY_DATAFRAME, "theme": GERMAN_THEME_PATH, "title": LONG_TITLE},
    ],
    ids=["german_theme", "iris", "long_column_names"],
)
def test_layout_has_no_overflow_or_shift_across_states(open_page, options):
    explorer = nk.Explorer(**options, standardize=False)
    explorer.save("a.html")
    host_page = write_host_page(f"<div id=container>{explorer.iframe('a.html')}</div>")
    page = open_page(host_page, width=1000, **REDUCED_MOTION)
    iframe = page.frames[1]
    for container_width in (288, 360, 559.4, 560, 720, 960):
        set_container_width(page, container_width)
        iframe.wait_for_function(f"innerWidth === Math.round(Math.min({container_width}, 920))")
        for states in iframe.evaluate(MEASURE_STATES_SCRIPT):
            errors = [find_layout_errors(state) + state["overflowingIds"] for state in states]
            assert errors == [[]] * 4, container_width
            assert len({state["controlBoxes"] for state in states}) == 1, container_width


@pytest.mark.slow
def test_iframe_does_not_scroll_with_maximum_mean_count(open_page, explorer_path):
    iframe_html = nk.Explorer().iframe(str(explorer_path))
    page = open_page(write_host_page(f'<div id="container">{iframe_html}</div>'), **REDUCED_MOTION)
    iframe = page.frames[1]
    for container_width in (399, 480, 550, 559):
        set_container_width(page, container_width)
        iframe.wait_for_function(f"innerWidth === {container_width}")
        for dataset_index in range(7):
            iframe.select_option("#datasets", index=dataset_index)
            iframe.select_option("#k", "4" if dataset_index == 1 else "20")
            assert iframe.evaluate(VERTICAL_OVERFLOW_SCRIPT) == 0, (container_width, dataset_index)


def test_notebook_output_fits_iframe_and_hides_link_button(open_page):
    notebook_html = nk.Explorer(nk.load("blobs"), init="2,2")._repr_mimebundle_()["text/html"]
    iframe = open_page(write_host_page(notebook_html), width=340).frames[1]
    expect(iframe.locator("#link")).to_be_hidden()
    assert find_layout_errors(iframe.evaluate(MEASURE_LAYOUT_SCRIPT)) == []


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("width", [320, 375, 720])
def test_touch_targets_are_at_least_44_px(open_page, width):
    page = open_page(nk.Explorer(init="5,3").save("a.html")[0], width=width)
    boxes = [target.bounding_box() for target in page.locator(":is(button, select):visible").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44


def test_plot_cost_and_step_button_fit_small_phone_viewport(open_page):
    explorer = nk.Explorer(init="5,3 6,3", theme=GERMAN_THEME_PATH, title=LONG_TITLE[:40])
    page = open_page(explorer.save("a.html")[0])
    page.set_viewport_size({"width": 320, "height": 568})
    page.reload()
    for selector in ("#plot canvas", "#cost", "#step"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("width", [320, 700])
def test_plot_has_equal_aspect_ratio(open_page, width):
    page = open_page(nk.Explorer(nk.load("moons")).save("a.html")[0], width=width)
    (left, bottom), (right, top) = page.evaluate(
        "[[0, 0], [1, 1]].map((position) => plot.toPixels(position))"
    )
    assert right - left == pytest.approx(bottom - top, rel=0.01)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("points", [[[0, 0], [1, 3], [4, 1]], [0, 1, 4]])
def test_static_preview_shows_points_when_javascript_is_disabled(open_page, points):
    page = open_page(nk.Explorer(np.array(points)).save("a.html")[0], java_script_enabled=False)
    svg_path = page.locator("#static-preview path")
    assert svg_path.get_attribute("d").count("M") == 3
    assert svg_path.bounding_box()["width"] > 400


def test_hebrew_and_arabic_text_is_rendered_right_to_left(open_page):
    Path("t.csv").write_text("גובה (cm),وزن 2,c\n1.5,2,3\n2.5,1,5\n4.5,4,4\n", "utf-8")
    page = open_page(nk.Explorer(nk.load("t.csv"), title="שלום k-means!").save("a.html")[0])
    visual_order_by_selector = {"h1": "!kש", "#x-label": "(ג", "#footnote": "O(ג2ز"}
    for selector, characters in visual_order_by_selector.items():
        element = page.locator(selector).first
        x_positions = [element.evaluate(CHARACTER_X_SCRIPT, character) for character in characters]
        assert x_positions == sorted(x_positions), selector


@pytest.mark.slow
def test_japanese_y_label_is_rotated_without_font_warning(open_page):
    Path("t.csv").write_text("幅,高さ\n1,2\n3,5\n4,4\n", "utf-8")
    argv = [sys.executable, "-m", "naive_kmeans", "explore", "t.csv", "-o", "a.html"]
    # The unit warning must be the only line on stderr.
    (warning,) = subprocess.run(argv, capture_output=True, check=True).stderr.splitlines()
    assert warning.startswith(b"Kept the original units")
    page = open_page("a.html")
    page.evaluate("""() => {
      const label = getElement("y-label");
      label.textContent = "一";
      label.style.cssText += "font-size: 40px";
    }""")
    glyph_mask = read_png(io.BytesIO(page.locator("#y-label").screenshot())).max(axis=2) < 150
    # The glyph is one horizontal stroke, which must be vertical after the rotation.
    assert glyph_mask.any(axis=1).sum() > 3 * glyph_mask.any(axis=0).sum()


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("init", ["5,3", "5,3 6.25,3.25 7.25,3.25 5.25,2.25"])
def test_short_command_keeps_default_font_size(open_page, init):
    explorer = nk.Explorer(init=init, theme=GERMAN_THEME_PATH, title="Iris")
    explorer.save("a.html")
    iframe = open_page(write_host_page(explorer.iframe("a.html")), width=407).frames[1]
    expect(iframe.locator("#command")).to_have_css("font-size", "13px")


def test_standalone_page_does_not_stretch_to_tall_viewport(open_page, explorer_path):
    page = open_page(explorer_path)
    assert page.locator("main").bounding_box()["height"] < page.viewport_size["height"]
