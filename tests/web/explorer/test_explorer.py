"""Tests of the explorer's algorithm, controls, URL state and generated page."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import naive_kmeans as nk
from naive_kmeans.scene.captions import Captions
from naive_kmeans.words import MessageFormatter
from tests.helpers.embedding import REDUCED_MOTION, serve_directory, write_host_page
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.explorer import WORKED_EXAMPLE_FRAGMENT, read_initial_means, to_screen_position

# `COMPUTE_RUNS_SCRIPT` runs the page's algorithm to termination on the first dataset, per input.
COMPUTE_RUNS_SCRIPT = """(initializations) => initializations.map((initialMeans) => {
  const run = new Run(pageData.datasets[0], initialMeans);
  run.getStep(Infinity);
  return run.steps.slice(1).map(
    (step) => [step.labels, formatHeading(step), formatCaption(step), step.cost]);
})"""


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("points", "standardize"),
    [
        (nk.load("iris"), False),
        (nk.load("moons"), True),
        (np.random.default_rng(0).integers(0, 6, (60, 2)), False),
        (np.random.default_rng(1).integers(0, 40, (50, 2)) + np.array([1.7e9, 0]), False),
        (np.random.default_rng(2).integers(0, 30, 40) * 1e-4, False),
    ],
    ids=["iris", "standardized", "ties", "timestamps", "one_column"],
)
def test_javascript_run_matches_python_labels_captions_and_costs(open_page, points, standardize):
    explorer = nk.Explorer(points, standardize=standardize)
    page = open_page(explorer.save("a.html")[0])
    rng = np.random.default_rng(0)
    distinct_points = np.unique(explorer.table.points, axis=0)
    initializations = [rng.permutation(distinct_points)[: rng.integers(1, 13)] for _ in range(40)]
    # Means outside the range of the data produce empty clusters.
    for initial_means in initializations[::3]:
        initial_means[1:3] += 3 * np.ptp(distinct_points, axis=0)
    actual_runs = page.evaluate(COMPUTE_RUNS_SCRIPT, [means.tolist() for means in initializations])

    empty_cluster_run_count = 0
    for initial_means, actual_steps in zip(initializations, actual_runs, strict=True):
        run = nk.kmeans(points, init=initial_means, standardize=standardize)
        captions = Captions(run, MessageFormatter(), "switched_ringed")
        expected_steps = [
            [
                step.labels.tolist(),
                captions.format_heading(step_index),
                captions.format_caption(step_index),
                pytest.approx(step.cost),
            ]
            for step_index, step in enumerate(run.steps)
            if step_index > 0
        ]
        assert actual_steps == expected_steps
        empty_cluster_run_count += any(step.empty_clusters for step in run.steps)
    assert empty_cluster_run_count >= 5


def test_play_button_reaches_convergence_after_interpolated_update(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT)
    mean_button = page.locator(".mean").first
    page.click("#step")
    initial_y = mean_button.bounding_box()["y"]
    page.click("#step")
    interpolated_y = mean_button.bounding_box()["y"]
    page.wait_for_timeout(800)
    assert mean_button.bounding_box()["y"] < interpolated_y <= initial_y
    page.click("#play")
    expect(page.locator("#heading")).to_contain_text("converged")
    expect(page.locator("#play")).to_have_text("Play")


def test_url_restores_initial_means_and_command_reproduces_run(
    open_page, explorer_path, run_cli_to_json
):
    page = open_page(explorer_path, **REDUCED_MOTION)
    page.select_option("#datasets", "Moons")
    page.select_option("#k", "5")
    page.click("#random")
    encoded_means = "+".join(f"{x:g},{y:g}" for x, y in read_initial_means(page))
    page.wait_for_url(lambda url: url.endswith(encoded_means))
    restored_page = open_page(explorer_path, "#" + page.url.partition("#")[2], **REDUCED_MOTION)
    assert read_initial_means(restored_page) == read_initial_means(page)
    record = run_cli_to_json(*shlex.split(restored_page.locator("#command").text_content())[2:])
    for _ in record["steps"][1:]:
        restored_page.click("#step")
    expect(restored_page.locator("#caption")).to_contain_text(
        f"converged. Cost {MessageFormatter().format_number(record['cost'])}"
    )


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("fragment", "expected_message"),
    [
        ("#init=1,2,3", "for other points"),
        ("#init=1,<b>", "for other points"),
        ("#data=penguins&init=40,18", "for other points"),
        ("#init=5,3+5,3", "a mean there already"),
        ("#data=worked-example&init=1,1+2,2+3,3+4,4+5,5", "4 means are the most"),
    ],
)
def test_caption_shows_error_for_invalid_url_fragment(
    open_page, explorer_path, fragment, expected_message
):
    expect(open_page(explorer_path, fragment).locator("#caption")).to_contain_text(expected_message)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("action", ["click", "drag", "#clear", "#random"])
def test_back_button_restores_run_after_initial_means_change(open_page, explorer_path, action):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, **REDUCED_MOTION)
    for _ in range(5):
        page.click("#step")
    if action == "click":
        page.mouse.click(*to_screen_position(page, (1, 5)))
    elif action == "drag":
        page.mouse.move(*to_screen_position(page, (4, 4.5)))
        page.mouse.down()
        for x in (3, 2):
            page.mouse.move(*to_screen_position(page, (x, 4.5)))
            page.wait_for_function(f"Math.abs(state.initialMeans[1][0] - {x}) < 0.1")
        page.mouse.up()
    else:
        page.click(action)
    page.click("#back")
    expect(page.locator("#heading")).to_have_text("Iteration 3 · assign · converged")
    assert read_initial_means(page) == [[1, 1], [3, 3]]


def test_back_button_is_disabled_after_loading_means_from_url(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, **REDUCED_MOTION)
    expect(page.locator("#back")).to_have_attribute("aria-disabled", "true")
    page.click("#back", force=True)
    page.wait_for_timeout(300)
    assert read_initial_means(page) == [[1, 1], [3, 3]]
    assert page.url.endswith(WORKED_EXAMPLE_FRAGMENT)


def test_k_selector_stays_synchronized_with_mean_count(open_page, explorer_path):
    page = open_page(explorer_path, "#init=5,3+6,3+7,3")
    page.select_option("#k", "5")
    assert len(read_initial_means(page)) == 5
    assert read_initial_means(page)[:3] == [[5, 3], [6, 3], [7, 3]]
    page.select_option("#k", "2")
    assert read_initial_means(page) == [[5, 3], [6, 3]]
    page.click("#back")
    expect(page.locator("#k")).to_have_value("5")
    page.select_option("#k", "6")
    page.select_option("#datasets", "Four points")
    expect(page.locator("#k")).to_have_value("4")


def test_random_button_uses_default_or_selected_k_after_clear(open_page, explorer_path):
    page = open_page(explorer_path, **REDUCED_MOTION)
    for expected_k in (3, 5):
        page.mouse.click(*to_screen_position(page, (6, 3)))
        page.click("#clear")
        page.click("#random")
        assert len(read_initial_means(page)) == expected_k
        page.select_option("#k", "5")


def test_dataset_selector_restores_step_and_undo_stack(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, **REDUCED_MOTION)
    page.mouse.click(*to_screen_position(page, (4, 2)))
    for _ in range(2):
        page.click("#step")
    initial_means = read_initial_means(page)
    page.select_option("#datasets", "Moons")
    expect(page.locator(".mean")).to_have_count(0)
    page.select_option("#datasets", "Four points")
    expect(page.locator("#heading")).to_have_text("Iteration 1 · update")
    assert read_initial_means(page) == initial_means
    for _ in range(3):
        page.click("#back")
    assert read_initial_means(page) == initial_means[:2]


def test_copy_buttons_write_to_clipboard_in_cross_origin_iframe(browser, explorer_path):
    with (
        serve_directory() as host_origin,
        serve_directory() as other_origin,
        browser.new_context() as browser_context,
    ):
        iframe_html = nk.Explorer().iframe(f"{other_origin}/{explorer_path}")
        write_host_page(iframe_html + "<textarea></textarea>")
        page = browser_context.new_page()
        page.goto(f"{host_origin}/post.html")
        iframe = page.frames[1]
        iframe.click("#random")
        command = iframe.text_content("#command")
        encoded_means = shlex.split(command)[-2].replace(" ", "+")
        share_url = f"{other_origin}/a.html#data=iris&init={encoded_means}"
        for selector, expected_text in {"#link": share_url, "#copy": command}.items():
            iframe.click(selector)
            expect(iframe.locator(selector)).to_have_text("Copied")
            page.fill("textarea", "")
            page.press("textarea", "ControlOrMeta+V")
            expect(page.locator("textarea")).to_have_value(expected_text)


def test_copy_buttons_keep_scroll_position_and_label_only_last_copy(open_page, explorer_path):
    fragment = "#init=" + "+".join(f"{5 + i / 8},3" for i in range(12))
    page = open_page(
        explorer_path, fragment, width=375, has_touch=True, is_mobile=True, **REDUCED_MOTION
    )
    page.set_viewport_size({"width": 375, "height": 560})
    page.wait_for_timeout(200)
    page.evaluate("scrollTo(0, 9999)")
    initial_box = page.locator("#copy").bounding_box()
    for selector in ("#copy", "#link"):
        page.tap(selector)
        expect(page.locator(selector)).to_have_text("Copied")
        page.wait_for_timeout(200)
        assert page.locator("#copy").bounding_box() == initial_box
    expect(page.locator("#copy")).to_have_text("Copy")


def test_default_page_is_under_size_limit_and_has_no_external_urls(explorer_path):
    assert explorer_path.stat().st_size < 80_000
    assert "http" not in explorer_path.read_text("utf-8")


def test_footnote_reports_sample_size_for_large_table(open_page):
    points = np.random.default_rng(0).normal(size=(9000, 2))
    page = open_page(nk.Explorer(points).save("a.html")[0])
    expect(page.locator("#footnote")).to_contain_text("sample of 5,000 of the 9,000 points")


def test_page_escapes_user_text_and_omits_input_directory(open_page, run_cli):
    title = "</script><b>$title</b> {x}"
    input_path = DATA_DIRECTORY / "odd-names.csv"
    result = run_cli("explore", input_path, "--title", title, "--init", "2,2", "-o", "a.html")
    page = open_page("a.html")
    assert page.locator("h1").text_content() == title
    assert page.locator("b").count() == 0
    assert page.locator("#y-label").text_content() == "<b>高さ</b> & more"
    assert '<iframe src="a.html"' in result.out
    assert str(DATA_DIRECTORY) not in Path("a.html").read_text("utf-8")


def test_javascript_cost_format_matches_python(open_page, explorer_path):
    costs = [0.12345, 2.5e-7, 1234.5, 9999.5, 999_960, 12_345_678_901.495, 5e11, 3e17]
    actual_texts = open_page(explorer_path).evaluate("(costs) => costs.map(formatCost)", costs)
    assert actual_texts == [MessageFormatter().format_cost(cost) for cost in costs]


def test_link_in_same_tab_keeps_earlier_runs(open_page, explorer_path):
    page = open_page(explorer_path, "#data=iris&init=5,3+6,3", **REDUCED_MOTION)
    for _ in range(3):
        page.click("#step")
    page.evaluate("location.hash = '#data=blobs&init=2,6+8,3'")
    expect(page.locator("#command")).to_contain_text("blobs")
    page.select_option("#datasets", "Iris")
    expect(page.locator("#heading")).to_have_text("Iteration 2 · assign")

    page.evaluate("location.hash = '#data=iris&init=7,4'")
    expect(page.locator(".mean")).to_have_count(1)
    page.click("#back")
    expect(page.locator("#heading")).to_have_text("Iteration 2 · assign")
    assert read_initial_means(page) == [[5, 3], [6, 3]]
