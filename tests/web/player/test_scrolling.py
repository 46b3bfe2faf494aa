"""Tests that an embedded player does not interfere with scrolling through a post."""

import numpy as np
import pytest
from playwright.sync_api import expect

import naive_kmeans as nk
from tests.helpers.embedding import REDUCED_MOTION, serve_directory, write_host_page

RUN = nk.kmeans(nk.load("iris"), max_iter=6)
STEP_COUNT = len(RUN.steps) + 1
INITIAL_SCROLL_PX = 400


def embed_player(open_page, animation=None, **context_options):
    """Open a long post that contains a player, and return the page and the player's frame."""
    animation = animation or nk.animate(RUN, fps=0.02, size="400x300")
    iframe_html = animation.iframe(str(animation.save("a.html")[0]))
    host_page = write_host_page(f'<div style="margin:700px 0 4000px">{iframe_html}</div>')
    page = open_page(host_page, **context_options)
    page.evaluate(f"scrollTo(0, {INITIAL_SCROLL_PX})")
    return page, page.frames[1]


def touch_scrubber(page, *offset_paths):
    """Move one finger along each path of offsets from a point near the scrubber's right end."""
    box = page.frames[1].locator("#scrubber").bounding_box()
    origin = np.array([box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2])
    cdp_session = page.context.new_cdp_session(page)
    for event_index, offsets in enumerate(zip(*offset_paths, strict=True)):
        touch_points = [
            {"x": float(x), "y": float(y), "id": touch_id}
            for touch_id, (x, y) in enumerate(origin + offsets)
        ]
        event_type = "touchMove" if event_index else "touchStart"
        cdp_session.send(
            "Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points}
        )
    page.wait_for_timeout(120)  # A finger that rests before it lifts starts no fling.
    cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_timeout(60)


def generate_curved_swipe(rng):
    """Return a path that starts sideways for less than 12 px, and then turns vertical."""
    sideways = np.array([rng.uniform(5, 9) * rng.choice([-1, 1]), -rng.uniform(0, 5)])
    drifts = np.cumsum(rng.uniform([-5, -25], [5, -15], (6, 2)), axis=0)
    return np.vstack([(0, 0), sideways, sideways + drifts]) * (1, rng.choice([-1, 1]))


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("button_text", ["Play", "Pause"])
def test_curved_swipe_on_scrubber_scrolls_and_keeps_step_and_playback(open_page, button_text):
    page, iframe = embed_player(open_page, width=420, has_touch=True, is_mobile=True)
    iframe.get_by_role("slider").fill("5")
    if button_text == "Pause":
        iframe.click("#play")
    rng = np.random.default_rng(0)
    reported_swipe = [(0, 0), (-7, -5), (-9, -15), (-10, -30), (-10, -60), (-10, -120)]
    for swipe in [reported_swipe, *(generate_curved_swipe(rng) for _ in range(6))]:
        page.evaluate(f"scrollTo(0, {INITIAL_SCROLL_PX})")
        page.wait_for_timeout(60)
        touch_scrubber(page, swipe)
        page.wait_for_function(f"Math.abs(scrollY - {INITIAL_SCROLL_PX}) > 40")
        expect(iframe.locator("#frame-canvas")).to_have_attribute("data-frame-index", "4")
        assert iframe.input_value("#scrubber") == "5"
        assert iframe.text_content("#play") == button_text


@pytest.mark.slow
@pytest.mark.parametrize("second_finger_dy", [0, 80])
def test_pinch_on_scrubber_keeps_step_and_playback(open_page, second_finger_dy):
    page, iframe = embed_player(open_page, width=420, has_touch=True, is_mobile=True)
    expect(iframe.locator("#play")).to_have_text("Pause")
    distances = np.linspace(0, 60, 8)
    touch_scrubber(
        page, [(dx, 0) for dx in distances], [(-40 - dx, second_finger_dy) for dx in distances]
    )
    assert iframe.text_content("#step-counter") == f"1 / {STEP_COUNT}"
    assert iframe.text_content("#play") == "Pause"


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("selector", ["#play", "#scrubber", "#frame-canvas"])
def test_keys_scroll_host_page_while_player_is_outside_viewport(browser, selector):
    animation = nk.animate(RUN, max_frames=2, size="400x300")
    animation.save("a.html")
    with (
        serve_directory() as host_origin,
        serve_directory() as other_origin,
        browser.new_context(**REDUCED_MOTION) as browser_context,
    ):
        # Another host name puts the player in another process, as another site does.
        iframe_html = animation.iframe(f"{other_origin.replace('127.0.0.1', 'localhost')}/a.html")
        host_page = write_host_page(f'{iframe_html}<div style="height:4000px"></div>')
        page = browser_context.new_page()
        page.goto(f"{host_origin}/{host_page}")
        iframe = page.frames[1]
        for key in ("Space", "PageDown"):
            iframe.click(selector)
            page.keyboard.press("End")
            expect(iframe.locator("#step-counter")).to_have_text("3 / 3")
            page.evaluate("scrollTo(0, 900)")
            page.wait_for_function("document.activeElement === document.body", timeout=5000)
            page.keyboard.press(key)
            page.wait_for_function("scrollY > 1400", timeout=5000)
            assert iframe.text_content("#step-counter") == "3 / 3"
            assert iframe.text_content("#play") == "Play"
            page.wait_for_timeout(300)
            page.evaluate("scrollTo(0, 0)")
            iframe.wait_for_function("state.hasShortcuts")


@pytest.mark.slow
def test_tall_player_autoplays_in_landscape_if_screen_reports_portrait_size(open_page):
    animation = nk.animate(RUN, show="profiles,silhouette", cost=True, max_frames=2)
    page, iframe = embed_player(open_page, animation)
    for target in (page, iframe):
        target.evaluate("Object.defineProperty(screen, 'height', { value: 844 })")
    page.evaluate("scrollTo(0, 0)")
    page.set_viewport_size({"width": 400, "height": 340})
    expect(iframe.locator("#play")).to_have_text("Play")
    assert page.locator("iframe").bounding_box()["height"] > 2 * 340
    page.evaluate("scrollTo(0, 700)")
    expect(iframe.locator("#play")).to_have_text("Pause")


def test_scrubber_keeps_its_size_when_counter_gains_a_digit(open_page):
    _, iframe = embed_player(open_page, **REDUCED_MOTION)
    scrubber = iframe.get_by_role("slider")
    boxes = []
    for step_number in ("9", "10"):
        scrubber.fill(step_number)
        boxes.append(scrubber.bounding_box())
    assert boxes[0] == boxes[1]
