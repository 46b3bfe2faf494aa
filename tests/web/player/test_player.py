"""Tests of the player's controls, frame decoding, captions and responsive layouts."""

import io
import math
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import naive_kmeans as nk
from naive_kmeans.web.player import player
from naive_kmeans.web.player.layouts import build_responsive_layouts
from tests.helpers.embedding import GERMAN_THEME_PATH, REDUCED_MOTION, write_host_page
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import count_differing_pixels, read_png

IRIS_RUN = nk.kmeans(nk.load("iris"), seed=10)
DEFAULT_SEED_RUN = nk.kmeans(nk.load("iris"))
STEP_COUNT = len(IRIS_RUN.steps) + 1  # The additional step shows the unclustered data.
SMALL_SIZE = "400x300"  # A player of `SMALL_SIZE` has a single layout, so it renders quickly.
SMALL_PHONE_VIEWPORT_HEIGHT_PX = 450
UNUSED_HEIGHT_SCRIPT = "innerHeight - document.querySelector('main').getBoundingClientRect().height"


def capture_element(page, selector):
    return read_png(io.BytesIO(page.locator(selector).screenshot()))


def capture_frame(page, frame_index):
    """Wait until the canvas displays frame `frame_index`, and return its pixels."""
    expect(page.locator("#frame-canvas")).to_have_attribute("data-frame-index", str(frame_index))
    return capture_element(page, "#frame-canvas")


def assert_matches_image(actual_pixels, expected_path):
    assert count_differing_pixels(actual_pixels, read_png(expected_path), tolerance=60) < 100


def build_layouts(animation):
    return build_responsive_layouts(animation.scene, animation.spec.layout)


@pytest.mark.slow
def test_buttons_keys_and_scrubber_change_step_while_paused(open_page):
    nk.animate(IRIS_RUN, smooth=True, fps=4, size=SMALL_SIZE).save("a.html")
    page = open_page("a.html", **REDUCED_MOTION)
    expect(page.locator("#play")).to_have_text("Play")
    for key, expected_caption in [
        ("ArrowRight", "Start"),
        ("ArrowRight", "1 · assign"),
        ("ArrowRight", "1 · update"),
        ("ArrowLeft", "1 · assign"),
        ("End", "converged"),
        ("Home", "The data"),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#caption")).to_contain_text(expected_caption)
    page.get_by_role("slider").fill("10")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", f"10 of {STEP_COUNT}")
    page.get_by_role("button", name="Step back").click()
    # The space bar must start playback instead of activating the clicked button again.
    page.keyboard.press(" ")
    expect(page.locator("#play")).to_have_text("Pause")


def test_decoded_frames_match_static_images_in_any_seek_order(open_page):
    animation = nk.animate(IRIS_RUN, cost=True)
    animation.save("a.html")
    image_paths = animation.save("{}.png")
    page = open_page("a.html", width=880, **REDUCED_MOTION)
    for frame_index in (9, 3, 4, STEP_COUNT - 1, 0):
        page.get_by_role("slider").fill(str(frame_index + 1))
        assert_matches_image(capture_frame(page, frame_index), image_paths[frame_index])


@pytest.mark.slow
def test_seek_decodes_from_last_keyframe(open_page, monkeypatch):
    monkeypatch.setattr(player, "KEYFRAME_INTERVAL", 4)
    animation = nk.animate(DEFAULT_SEED_RUN)
    image_paths = animation.save("{}.png")
    page = open_page(animation.save("a.html")[0], width=720, **REDUCED_MOTION)
    page.evaluate("""() => {
      const context = getElement("frame-canvas").getContext("2d");
      const originalDrawImage = context.drawImage;
      context.drawImage = (...args) => {
        window.drawnPatchCount++;
        originalDrawImage.apply(context, args);
      };
    }""")
    for frame_index in (len(image_paths) - 1, 3, 2, 7, 8):
        page.evaluate("window.drawnPatchCount = 0")
        page.get_by_role("slider").fill(str(frame_index + 1))
        assert_matches_image(capture_frame(page, frame_index), image_paths[frame_index])
        assert 1 <= page.evaluate("window.drawnPatchCount") <= 4


def test_autoplay_runs_only_while_player_is_in_viewport(open_page):
    animation = nk.animate(IRIS_RUN, fps=4, size=SMALL_SIZE)
    animation.save("a.html")
    body_html = f'<div style="height:3000px"></div>{animation.iframe("a.html")}'
    page = open_page(write_host_page(body_html))
    step_counter = page.frames[1].locator("#step-counter")
    page.wait_for_timeout(900)
    expect(step_counter).to_have_text(f"1 / {STEP_COUNT}")
    page.locator("iframe").scroll_into_view_if_needed()
    expect(step_counter).not_to_have_text(f"1 / {STEP_COUNT}")
    page.evaluate("scrollTo(0, 0)")
    page.wait_for_timeout(500)
    paused_counter_text = step_counter.text_content()
    page.wait_for_timeout(900)
    assert step_counter.text_content() == paused_counter_text


@pytest.mark.slow
def test_pause_during_interpolation_shows_final_frame_of_step(open_page):
    animation = nk.animate(nk.kmeans(nk.load("worked-example"), 2), fps=0.4, smooth=True)
    animation.save("a.html")
    page = open_page("a.html", **REDUCED_MOTION)
    page.get_by_role("slider").fill("3")
    page.click("#play")
    page.wait_for_function("Number(getElement('frame-canvas').dataset.frameIndex) > 3")
    page.click("#play")
    frame_index_by_step = [
        frame_index
        for frame_index, timed_frame in enumerate(animation.timeline)
        if timed_frame.time_point.interpolation_fraction == 1
    ]
    actual_pixels = capture_frame(page, frame_index_by_step[3])
    assert_matches_image(actual_pixels, animation.save("a.png", step=2)[0])


def test_mouse_down_on_scrubber_pauses_playback(open_page):
    nk.animate(IRIS_RUN, fps=0.1, max_frames=2, size=SMALL_SIZE).save("a.html")
    page = open_page("a.html")
    expect(page.locator("#play")).to_have_text("Pause")
    scrubber_box = page.get_by_role("slider").bounding_box()
    page.mouse.move(scrubber_box["x"] + 8, scrubber_box["y"] + scrubber_box["height"] / 2)
    page.mouse.down()
    expect(page.locator("#play")).to_have_text("Play")


@pytest.mark.slow
def test_play_button_starts_playback_when_player_is_partially_visible(open_page):
    animation = nk.animate(IRIS_RUN, cost=True, fps=4)
    animation.save("a.html")
    body_html = f'<div style="height:780px"></div>{animation.iframe("a.html")}'
    page = open_page(write_host_page(body_html), width=375)
    iframe = page.frames[1]
    expect(iframe.locator("#play")).to_have_text("Play")
    iframe.click("#play")
    page.evaluate("scrollTo(0, 50)")
    expect(iframe.locator("#step-counter")).to_have_text(re.compile(f"^[5-9] / {STEP_COUNT}"))


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("swipe_angle_degrees", [0, 20, -30, 40])
def test_scrubber_distinguishes_tap_drag_and_vertical_scroll(open_page, swipe_angle_degrees):
    animation = nk.animate(IRIS_RUN, fps=0.05, size=SMALL_SIZE)
    animation.save("a.html")
    body_html = f'<div style="margin:200px 0 3000px">{animation.iframe("a.html")}</div>'
    page = open_page(write_host_page(body_html), width=420, has_touch=True, is_mobile=True)
    iframe = page.frames[1]
    cdp_session = page.context.new_cdp_session(page)

    def touch_scrubber(width_fraction, dx=0, dy=0):
        scrubber_box = iframe.locator("#scrubber").bounding_box()
        x = scrubber_box["x"] + width_fraction * scrubber_box["width"]
        y = scrubber_box["y"] + scrubber_box["height"] / 2
        for i in range(9 if dx or dy else 1):
            touch_points = [{"x": x + dx * i / 8, "y": y + dy * i / 8}]
            event = {"type": "touchMove" if i else "touchStart", "touchPoints": touch_points}
            cdp_session.send("Input.dispatchTouchEvent", event)
        cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch_scrubber(0.98)
    expect(iframe.locator("#step-counter")).to_have_text(f"{STEP_COUNT} / {STEP_COUNT}")
    touch_scrubber(0.9, dx=-160)
    expect(iframe.locator("#step-counter")).to_have_text(f"1 / {STEP_COUNT}")
    iframe.click("#play")
    touch_scrubber(0.5, dx=130 * math.tan(math.radians(swipe_angle_degrees)), dy=-130)
    page.wait_for_function("scrollY > 20")
    assert iframe.input_value("#scrubber") == "1"
    assert iframe.text_content("#play") == "Pause"


@pytest.mark.slow
def test_scrubber_counter_and_frame_match_after_history_navigation(open_page):
    animation = nk.animate(DEFAULT_SEED_RUN, size=SMALL_SIZE)
    page = open_page(animation.save("a.html")[0], **REDUCED_MOTION)
    page.get_by_role("slider").fill("12")
    page.goto(Path(write_host_page("another page")).absolute().as_uri())
    page.go_back()
    page.wait_for_timeout(300)
    step_number = int(page.input_value("#scrubber"))
    expect(page.locator("#step-counter")).to_have_text(re.compile(f"^{step_number} /"))
    canvas = page.locator("#frame-canvas")
    expect(canvas).to_have_attribute("data-frame-index", str(step_number - 1))


@pytest.mark.slow
@pytest.mark.parametrize("show", ["profiles,silhouette", "data"])
def test_plot_and_controls_fit_small_phone_viewport(open_page, show):
    run = nk.kmeans(nk.load("penguins", classes="species"), max_iter=1)
    animation = nk.animate(run, show=show, theme=GERMAN_THEME_PATH, max_frames=2)
    animation.save("a.html")
    page = open_page(write_host_page(animation.iframe("a.html")), width=320, **REDUCED_MOTION)
    iframe = page.frames[1]
    expect(iframe.locator("#frame-canvas")).to_be_visible()
    canvas_box = iframe.locator("#frame-canvas").bounding_box()
    counter_box = iframe.locator("#step-counter").bounding_box()
    phone_layout = build_layouts(animation)[-1]
    renderer = animation.spec.create_renderer(animation.scene, phone_layout)
    plot_bounds = renderer.view.panels[-1].axes[0].get_position()
    plot_bottom = canvas_box["y"] + (1 - plot_bounds.y0) * canvas_box["height"]
    assert canvas_box["height"] > SMALL_PHONE_VIEWPORT_HEIGHT_PX
    assert counter_box["y"] < plot_bottom < SMALL_PHONE_VIEWPORT_HEIGHT_PX
    assert counter_box["x"] + counter_box["width"] <= canvas_box["x"] + canvas_box["width"]


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("run", "hide", "screen_reader_text", "visible_text"),
    [
        (IRIS_RUN, (), "The data. 150 points", ""),
        (IRIS_RUN, "captions", "The data. 150 points", ""),
        ([IRIS_RUN, IRIS_RUN], (), "The data. 150 points", ""),
        (nk.julia_kmeans(nk.load("iris")), (), "Iteration 1 · update", "Iteration 1 · update"),
    ],
)
def test_visible_caption_contains_only_text_missing_from_frame(
    open_page, run, hide, screen_reader_text, visible_text
):
    nk.animate(run, hide=hide, max_frames=2).save("a.html")
    page = open_page("a.html", **REDUCED_MOTION)
    assert screen_reader_text in page.locator("main").aria_snapshot()
    assert page.locator("#caption").bounding_box()["width"] == 1
    assert page.inner_text("#visible-caption") == visible_text


def test_captions_report_skipped_steps_of_subsampled_run(open_page):
    animation = nk.animate(IRIS_RUN, max_frames=6, size=SMALL_SIZE)
    animation.save("a.html")
    page = open_page("a.html", **REDUCED_MOTION)
    skipped_count = 0
    for _ in animation.step_indices:
        page.click("#forward")
        if visible_text := page.inner_text("#visible-caption"):
            assert page.text_content("#caption").startswith(visible_text)
            expect(page.locator("#visible-caption")).to_be_in_viewport()
            skipped_count += int(re.fullmatch(r"Skipped (\d+) steps?\.", visible_text)[1])
    assert skipped_count == len(IRIS_RUN.steps) - len(animation.step_indices) > 0


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("has_javascript", [True, False])
def test_standalone_page_fills_width_of_tall_viewport(open_page, has_javascript):
    nk.animate(IRIS_RUN, cost=True, max_frames=2).save("a.html")
    page = open_page("a.html", java_script_enabled=has_javascript, **REDUCED_MOTION)
    image = page.locator("#frame-canvas" if has_javascript else "#static-image")
    for width, height in [(667, 500), (375, 553)]:
        page.set_viewport_size({"width": width, "height": height})
        # Unlike `width`, clientWidth excludes the scrollbar.
        available_width = page.evaluate("document.documentElement.clientWidth")
        expect(image).to_have_css("width", f"{available_width}px")
        expect(page.locator("#toolbar")).to_be_in_viewport(ratio=0.99)


@pytest.mark.slow
def test_size_limits_player_width_and_warns_below_minimum(open_page, caplog):
    animation = nk.animate(DEFAULT_SEED_RUN, size="400x300", max_frames=2)
    for path in (animation.save("a.html")[0], write_host_page(animation.iframe("a.html"))):
        player_document = open_page(path).frames[-1]
        assert player_document.locator("#frame-canvas").bounding_box()["width"] == 400
    assert not caplog.text
    nk.animate(DEFAULT_SEED_RUN, size="200x150", max_frames=2).save("a.html")
    assert "288 pixels wide" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, "1000x420", "400x900", "300x200"])
def test_page_and_iframe_select_same_layout_near_breakpoints(open_page, size):
    animation = nk.animate(IRIS_RUN, cost=True, max_frames=2, size=size)
    animation.save("a.html")
    iframe_html = animation.iframe("a.html")
    body_html = "".join(
        f'<div style="width:{layout.min_width + offset}px;margin-left:0.3px">{iframe_html}</div>'
        for layout in build_layouts(animation)
        for offset in (-1, -0.6, -0.3, 0, 0.4, 1)
    )
    page = open_page(write_host_page(body_html), width=1100, java_script_enabled=False)
    for iframe in page.frames[1:]:
        assert 0 <= iframe.evaluate(UNUSED_HEIGHT_SCRIPT) < 10


@pytest.mark.slow
def test_page_shows_last_frame_when_javascript_is_disabled(open_page):
    animation = nk.animate(IRIS_RUN, max_frames=2)
    animation.save("a.html")
    page = open_page("a.html", width=720, java_script_enabled=False)
    actual_pixels = capture_element(page, "#static-image")
    assert_matches_image(actual_pixels, animation.save("a.png", step=-1)[0])


@pytest.mark.slow
def test_patch_encoding_keeps_page_under_size_limit():
    iris_animation = nk.animate(DEFAULT_SEED_RUN, cost=True)
    assert iris_animation.save("a.html")[0].stat().st_size < 600_000
    smooth_animation = nk.animate(nk.kmeans(nk.load("blobs")), cost=True, smooth=True)
    assert smooth_animation.save("a.html")[0].stat().st_size < 2_000_000


def test_page_escapes_title_and_column_names(open_page):
    title = "</title></script><b>$title</b>"
    nk.animate(nk.kmeans(nk.load(DATA_DIRECTORY / "odd-names.csv"), 2), title=title).save("a.html")
    page = open_page("a.html", width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.title() == title
    assert page.locator("b").count() == 0
    assert "<b>高さ</b> & more" in page.locator("#frame-canvas").get_attribute("aria-label")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("is_embedded", [True, False])
@pytest.mark.parametrize("has_cost", [True, False])
def test_controls_and_plot_are_visible_together_in_landscape(open_page, is_embedded, has_cost):
    animation = nk.animate(DEFAULT_SEED_RUN, cost=has_cost, max_frames=2)
    path = animation.save("a.html")[0]
    page = open_page(write_host_page(animation.iframe("a.html")) if is_embedded else path)
    player_document = page.frames[-1]
    canvas = player_document.locator("#frame-canvas")
    for viewport_height in (300, 340, 390, 450, 490):
        page.set_viewport_size({"width": 844, "height": viewport_height})
        page.wait_for_timeout(200)
        player_document.evaluate("state.renderPromise")
        image_size = tuple(canvas.evaluate("(canvas) => [canvas.width, canvas.height]"))
        (layout,) = [layout for layout in build_layouts(animation) if layout.size == image_size]
        ax = animation.spec.create_renderer(animation.scene, layout).view.panels[0].axes[0]
        canvas_box = canvas.bounding_box()
        plot_bottom = canvas_box["y"] + (1 - ax.get_position().y0) * canvas_box["height"]
        controls_top = player_document.locator("#controls").bounding_box()["y"]
        assert plot_bottom - controls_top <= viewport_height + 1
        assert canvas_box["width"] >= layout.min_width - 1  # The text is readable.


@pytest.mark.slow
def test_elbow_player_fits_laptop_window_in_720_px_column(open_page):
    animation = nk.animate(nk.elbow(nk.load("penguins"), [2, 3], restarts=1, standardize=True))
    iframe_html = animation.iframe(str(animation.save("a.html")[0]))
    page = open_page(write_host_page(f'<div style="width:720px">{iframe_html}</div>'))
    iframe_box = page.locator("iframe").bounding_box()
    assert iframe_box["width"] == 720 and iframe_box["height"] < 600
