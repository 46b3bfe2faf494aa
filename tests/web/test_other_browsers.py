"""Tests of embedding, autoplay and stepping in Firefox and WebKit."""

import time

import pytest

import naive_kmeans as nk
from tests.helpers.embedding import (
    MEASURE_LAYOUT_SCRIPT,
    find_layout_errors,
    serve_directory,
    write_host_page,
)
from tests.helpers.webdriver import start_firefox, start_webkit, wait_until

IFRAMES_EXPRESSION = "document.querySelectorAll('iframe')"
PLAYER_IFRAME_INDEX = 0
EXPLORER_IFRAME_INDEX = 1


@pytest.mark.slow
@pytest.mark.parametrize("start_browser", [start_firefox, start_webkit])
def test_embedded_pages_autoplay_step_and_resize_in_firefox_and_webkit(start_browser):
    def evaluate_script(expression):
        return send_command("ExecuteScript", script=f"return {expression}", args=[])

    def get_bounding_box(element_expression):
        return evaluate_script(f"{element_expression}.getBoundingClientRect().toJSON()")

    def click_element(iframe_index, element_id):
        """Click `element_id` at host page coordinates, as drivers miscompute them in iframes."""
        iframe_expression = f"{IFRAMES_EXPRESSION}[{iframe_index}]"
        element_box = get_bounding_box(f"document.getElementById('{element_id}')")
        send_command("SwitchToFrame", id=None)
        evaluate_script(
            f"scrollBy(0, {iframe_expression}.getBoundingClientRect().y + {element_box['y']} - 300)"
        )
        iframe_box = get_bounding_box(iframe_expression)
        position = {axis: round(iframe_box[axis] + element_box[axis]) + 10 for axis in "xy"}
        pointer_actions = [
            {"type": "pause", "duration": 300},
            {"type": "pointerMove", **position},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        input_source = {"type": "pointer", "id": "mouse", "actions": pointer_actions}
        send_command("PerformActions", actions=[input_source])
        send_command("SwitchToFrame", id=iframe_index)

    def switch_to_iframe(iframe_index, should_scroll=True):
        send_command("SwitchToFrame", id=None)
        if should_scroll:
            evaluate_script(f"{IFRAMES_EXPRESSION}[{iframe_index}].scrollIntoView()")
        send_command("SwitchToFrame", id=iframe_index)

    def get_text(element_id):
        return evaluate_script(f"document.getElementById('{element_id}').textContent")

    def get_frame_index():
        return evaluate_script("document.getElementById('frame-canvas').dataset.frameIndex")

    def measure_layout():
        return evaluate_script(f"({MEASURE_LAYOUT_SCRIPT})()")

    run = nk.kmeans(nk.load("worked-example"), init="1,1 3,3")
    embeddable_by_file_name = {
        "player.html": nk.animate(run, cost=True, fps=2),
        "explorer.html": nk.Explorer(nk.load("worked-example"), init="1,1 3,3"),
    }
    with (
        serve_directory() as host_origin,
        serve_directory() as other_origin,
        start_browser() as send_command,
    ):
        iframes_html = "".join(
            embeddable.iframe(f"{other_origin}/{embeddable.save(file_name)[0]}")
            for file_name, embeddable in embeddable_by_file_name.items()
        )
        write_host_page(
            f'<div id="container" style="width:500px;margin-top:3000px">{iframes_html}</div>'
        )
        send_command("Navigate", url=f"{host_origin}/post.html")

        switch_to_iframe(PLAYER_IFRAME_INDEX, should_scroll=False)
        time.sleep(1.2)
        assert get_text("step-counter").startswith("1 /")
        switch_to_iframe(PLAYER_IFRAME_INDEX)
        wait_until(lambda: not get_text("step-counter").startswith("1 /"))
        click_element(PLAYER_IFRAME_INDEX, "back")
        wait_until(lambda: get_text("play") == "Play")
        paused_step_number = int(get_text("step-counter").split()[0])
        click_element(PLAYER_IFRAME_INDEX, "forward")
        wait_until(lambda: get_text("step-counter").startswith(f"{paused_step_number + 1} /"))
        wait_until(lambda: get_frame_index() == str(paused_step_number))

        switch_to_iframe(EXPLORER_IFRAME_INDEX)
        for expected_cost in ("9", "4.667"):
            click_element(EXPLORER_IFRAME_INDEX, "step")
            wait_until(lambda expected_cost=expected_cost: get_text("cost") == expected_cost)

        for width in (288, 500, 720):
            send_command("SwitchToFrame", id=None)
            evaluate_script(f"document.getElementById('container').style.width = '{width}px'")
            for iframe_index in (PLAYER_IFRAME_INDEX, EXPLORER_IFRAME_INDEX):
                switch_to_iframe(iframe_index)
                wait_until(lambda: not find_layout_errors(measure_layout()))
