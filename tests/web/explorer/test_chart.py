"""Tests of the explorer's axes, and of the rules that they share with the Python figures."""

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.drawing import axes
from naive_kmeans.drawing.themes import LIGHT_THEME
from naive_kmeans.scene.types import Axis, Chart, ChartKind
from tests.helpers.embedding import GERMAN_THEME_PATH, REDUCED_MOTION, write_host_page

FORMAT_TICKS_SCRIPT = """(cases) => cases.map(([values, maxMagnitude]) =>
  values.map((value) => formatTickValue(value, values[1] - values[0], maxMagnitude)))"""
EQUAL_ASPECT_SCRIPT = """(cases) => cases.map(([spans, size, minFillFraction]) => {
  const axes = spans.map((high) => ({ low: 0, high }));
  const extendedAxes = plot.toEqualAspect.call({ size, dataset: { minFillFraction } }, axes);
  return extendedAxes.map(({ low, high }) => high - low);
})"""
TICK_BOXES_SCRIPT = """[...document.querySelectorAll(".x-ticks, .y-ticks")].map((container) =>
  [...container.children].map((label) => label.getBoundingClientRect().toJSON()))"""


@pytest.mark.slow
def test_tick_labels_match_python_at_every_magnitude(open_page, explorer_path):
    rng = np.random.default_rng(0)
    cases = []
    expected_labels = []
    for span in 10 ** rng.uniform(-9, 14, 300):
        low = span * rng.choice([-0.5, 0, 3, 40, -2000])
        ticks = axes._locate_ticks(Axis(low=low, high=low + span), 8, LIGHT_THEME)
        cases.append([list(ticks), max(-low, low + span)])
        expected_labels.append(list(ticks.values()))
    assert open_page(explorer_path).evaluate(FORMAT_TICKS_SCRIPT, cases) == expected_labels


def test_equal_aspect_ratio_is_used_when_python_uses_it(open_page, explorer_path):
    rng = np.random.default_rng(0)
    cases = [
        [(10 ** rng.uniform(0, 1.5, 2)).tolist(), rng.uniform(100, 600, 2).tolist(), fraction]
        for fraction in [0.07, 0.3, 0.5, None] * 50
    ]
    expected_spans = [
        Chart(ChartKind.SCATTER, Axis(high=x), Axis(high=y), (), min_fill_fraction=fraction)
        .to_equal_aspect(np.array(size))
        .spans
        for (x, y), size, fraction in cases
    ]
    actual_spans = open_page(explorer_path).evaluate(EQUAL_ASPECT_SCRIPT, cases)
    np.testing.assert_allclose(actual_spans, expected_spans)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("width", [288, 340, 560])
def test_german_page_has_two_separate_ticks_on_each_axis(open_page, width):
    explorer = nk.Explorer(theme=GERMAN_THEME_PATH)
    iframe_html = explorer.iframe(str(explorer.save("a.html")[0]))
    host_page = write_host_page(f'<div style="width:{width}px">{iframe_html}</div>')
    iframe = open_page(host_page, **REDUCED_MOTION).frames[1]
    for dataset_index in range(7):
        iframe.select_option("#datasets", index=dataset_index)
        for boxes in iframe.evaluate(TICK_BOXES_SCRIPT):
            visible_boxes = [box for box in boxes if box["width"]]
            assert len(visible_boxes) >= 2, dataset_index
            first, second = visible_boxes[:2]
            assert first["right"] < second["left"] or second["bottom"] <= first["top"] + 1


def test_german_caption_has_one_period_after_abbreviated_cost(open_page):
    page = open_page(nk.Explorer(theme=GERMAN_THEME_PATH).save("a.html")[0])
    assert page.evaluate("formatMessage('cost', { cost: formatCost(2.5e6) })") == "Kosten 2,5 Mio."
