"""Tests of adding, moving and removing means by touch, mouse and keyboard."""

import io

import numpy as np
import pytest
from playwright.sync_api import expect

import naive_kmeans as nk
from naive_kmeans.words import MessageFormatter
from tests.helpers.embedding import REDUCED_MOTION
from tests.helpers.explorer import WORKED_EXAMPLE_FRAGMENT, read_initial_means, to_screen_position
from tests.helpers.images import REGION_TINTS, count_pixels, read_png

TOUCHSCREEN_OPTIONS = {"width": 375, "has_touch": True, **REDUCED_MOTION}


def test_taps_add_means_and_step_button_reaches_convergence(open_page, explorer_path):
    page = open_page(explorer_path, "#data=worked-example", **TOUCHSCREEN_OPTIONS)
    for position in [(1, 1.5), (3, 3)]:
        page.touchscreen.tap(*to_screen_position(page, position))
    np.testing.assert_allclose(read_initial_means(page), [(1, 1.5), (3, 3)], atol=0.03)
    for phase in ["assign", "update"] * 2 + ["assign"]:
        page.get_by_role("button", name=f"Step: {phase}").tap()
    expect(page.locator("#caption")).to_contain_text("has converged. Cost 1.5.")
    page.get_by_role("button", name="Back").tap()
    expect(page.locator("#heading")).to_have_text("Iteration 2 · update")
    page.get_by_role("button", name="Clear All").tap()
    expect(page.locator(".mean")).to_have_count(0)
    expect(page.locator("#best-costs")).to_contain_text("1.5 for K = 2")


def test_touch_drag_updates_regions_and_cost_before_release(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, **TOUCHSCREEN_OPTIONS)
    cdp_session = page.context.new_cdp_session(page)

    def dispatch_touch(event_type, position):
        x, y = to_screen_position(page, position)
        event = {"type": event_type, "touchPoints": [{"x": x, "y": y}]}
        cdp_session.send("Input.dispatchTouchEvent", event)

    def measure_first_region_area():
        screenshot = read_png(io.BytesIO(page.locator("#plot canvas").screenshot()))
        return count_pixels(screenshot, REGION_TINTS[0])

    initial_area = measure_first_region_area()
    dispatch_touch("touchStart", (3, 3))
    for position in [(3.3, 3.5), (3.8, 4.2), (4, 4.5)]:
        dispatch_touch("touchMove", position)
    page.wait_for_function("state.initialMeans[1][1] > 4.4")
    run = nk.kmeans(nk.load("worked-example"), init=read_initial_means(page))
    expect(page.locator("#cost")).to_have_text(MessageFormatter().format_number(run.steps[1].cost))
    assert measure_first_region_area() > 1.3 * initial_area


def test_drag_selects_nearest_mean_when_buttons_overlap(open_page, explorer_path):
    page = open_page(explorer_path, "#init=6,3+6.28,3", width=375, **REDUCED_MOTION)
    page.mouse.move(*to_screen_position(page, (6, 3)))
    page.mouse.down()
    page.mouse.move(*to_screen_position(page, (6, 4)))
    page.wait_for_function("state.initialMeans[0][1] > 3.9 && state.initialMeans[1][1] === 3")


def test_drag_ignores_right_mouse_button(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, **REDUCED_MOTION)
    page.mouse.move(*to_screen_position(page, (3, 3)))
    page.mouse.down(button="right")
    page.mouse.move(*to_screen_position(page, (4, 4)), steps=3)
    page.wait_for_timeout(100)
    assert read_initial_means(page) == [[1, 1], [3, 3]]


@pytest.mark.slow
def test_back_button_undoes_one_touch_gesture_per_click(open_page, explorer_path):
    page = open_page(explorer_path, WORKED_EXAMPLE_FRAGMENT, is_mobile=True, **TOUCHSCREEN_OPTIONS)
    cdp_session = page.context.new_cdp_session(page)

    def drag_means(means, distance_px):
        screen_positions = np.array([to_screen_position(page, mean) for mean in means])
        for event_index, dx in enumerate(np.linspace(0, distance_px, 5)):
            touch_points = [
                {"x": x + dx, "y": y, "id": touch_id}
                for touch_id, (x, y) in enumerate(screen_positions)
            ]
            event_type = "touchMove" if event_index else "touchStart"
            event = {"type": event_type, "touchPoints": touch_points}
            cdp_session.send("Input.dispatchTouchEvent", event)
            page.wait_for_timeout(40)
        cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(60)

    page.tap("#step")
    mean_history = [read_initial_means(page)]
    for mean_indices, distance_px in (([0], 20), ([0], 30), ([0, 1], 40)):
        drag_means([mean_history[-1][i] for i in mean_indices], distance_px)
        mean_history.append(read_initial_means(page))
        assert all(mean_history[-1][i] != mean_history[-2][i] for i in mean_indices)
    for expected_means in reversed(mean_history[:-1]):
        page.click("#back")
        assert read_initial_means(page) == expected_means
    expect(page.locator("#heading")).to_have_text("Iteration 1 · assign")


def test_keyboard_adds_moves_and_removes_means_and_advances_run(open_page, explorer_path):
    page = open_page(explorer_path, **REDUCED_MOTION)
    for key in ("Tab", "Enter", "Shift+ArrowRight", "Enter", "Shift+ArrowUp", "Enter", "Tab"):
        page.keyboard.press(key)
    added_means = read_initial_means(page)
    page.keyboard.press("ArrowLeft")
    assert len(added_means) == 3
    assert read_initial_means(page)[0][0] < added_means[0][0]
    for key in ("Delete", "Tab", "Tab", "Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    assert read_initial_means(page) == added_means[1:]
    expect(page.locator("[aria-live=polite]")).to_contain_text("Iteration 1 · update")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("width", [420, 720])
def test_mean_on_top_edge_does_not_cover_step_button(open_page, explorer_path, width):
    page = open_page(explorer_path, "#init=4.5,900", width=width, has_touch=True, **REDUCED_MOTION)
    page.evaluate("moveMean(0, [20, 0])")
    mean_box = page.locator(".mean").bounding_box()
    buttons_box = page.locator("#buttons").bounding_box()
    position = [mean_box["x"] + mean_box["width"] / 2, buttons_box["y"] + buttons_box["height"] - 2]
    assert mean_box["y"] < position[1]
    assert page.evaluate(
        "([x, y]) => !!document.elementFromPoint(x, y).closest('#buttons')", position
    )
