"""Tests that the embedded player and explorer fit containers of every width."""

import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import naive_kmeans as nk
from naive_kmeans.drawing.blitting import BlitRenderer
from tests.helpers.embedding import (
    GERMAN_THEME_PATH,
    MEASURE_LAYOUT_SCRIPT,
    REDUCED_MOTION,
    VERTICAL_OVERFLOW_SCRIPT,
    find_layout_errors,
    serve_directory,
    set_container_width,
    write_host_page,
)

LONG_TITLE = "Three kinds of penguin, and how k-means finds them without being told their names"
CONTAINER_WIDTHS_BY_VIEWPORT = {
    (1280, 800): [288, 339.5, 420, 500, 519.6, 580, 640, 720, 810, 960],
    (375, 667): [343],
    (844, 390): [400, 780],
}
RESIZE_TIMEOUT_SECONDS = 3


def create_animation(dataset_name, k=3, classes=None, **options):
    points = nk.load(dataset_name, classes=classes)
    run = nk.kmeans(points, k, max_iter=1, standardize=dataset_name == "penguins")
    return nk.animate(run, max_frames=2, **options)


def create_short_animation():
    return nk.animate(nk.kmeans(nk.load("iris")), max_frames=2)


def create_survey_dataframe():
    column_names = ["Hours of sleep on an ordinary working day", "Cups of coffee in a week", "Age"]
    return pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=column_names)


def save_and_build_iframe(embeddable, file_name="a.html"):
    return embeddable.iframe(str(embeddable.save(file_name)[0]))


PAGE_FACTORIES = {
    "default": lambda: create_animation("iris"),
    "julia": lambda: nk.animate(nk.julia_kmeans(nk.load("iris"), iterations=2), cost=True),
    "german_theme": lambda: create_animation(
        "iris", cost=True, theme=GERMAN_THEME_PATH, title=LONG_TITLE
    ),
    "side_charts": lambda: create_animation(
        "penguins", classes="species", show="profiles,silhouette"
    ),
    "data_panel": lambda: create_animation("penguins", classes="species", show="data"),
    "row_names": lambda: nk.animate(
        nk.kmeans(create_survey_dataframe().rename("Person {}".format)), show="names", max_frames=2
    ),
    "mean_images": lambda: create_animation("digits", k=10, show="images", hide="plot"),
    "photo": lambda: create_animation("photo", k=4),
    "multiple_runs": lambda: nk.animate(
        [nk.kmeans(nk.load("blobs"), k, max_iter=1) for k in (2, 3, 4)]
    ),
    "elbow": lambda: nk.animate(nk.elbow(nk.load("blobs"), [2, 3], restarts=1)),
    "explorer": lambda: nk.Explorer(),
    "german_explorer": lambda: nk.Explorer(
        create_survey_dataframe(), init="0,0 1,1", theme=GERMAN_THEME_PATH, title=LONG_TITLE
    ),
}


@pytest.fixture
def font_size_by_image_size(monkeypatch):
    """Record the minimum rendered font size, in pixels, for each image size."""
    min_font_sizes = {}
    original_render_frame = BlitRenderer.render_frame

    def record_font_size(self):
        pixels = original_render_frame(self)
        figure = self.figure
        image_size = pixels.shape[1], pixels.shape[0]
        texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
        font_size_px = min(text.get_fontsize() for text in texts) * figure.dpi / 72
        min_font_sizes[image_size] = min(font_size_px, min_font_sizes.get(image_size, np.inf))
        return pixels

    monkeypatch.setattr(BlitRenderer, "render_frame", record_font_size)
    return min_font_sizes


def poll_layout_errors(iframe, expected_width, font_size_by_image_size):
    """Measure `iframe` until it has no layout errors or the timeout expires, and return them."""
    deadline = time.monotonic() + RESIZE_TIMEOUT_SECONDS
    while True:
        measurements = iframe.evaluate(MEASURE_LAYOUT_SCRIPT)
        if abs(measurements["width"] - expected_width) < 1:
            errors = find_layout_errors(measurements, font_size_by_image_size)
        else:
            errors = [f"expected a width of {expected_width} px, got {measurements['width']} px"]
        if not errors or time.monotonic() > deadline:
            return errors
        time.sleep(0.02)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("page_name", PAGE_FACTORIES)
def test_iframe_has_no_layout_errors_at_any_container_width(
    browser, font_size_by_image_size, page_name
):
    embeddable = PAGE_FACTORIES[page_name]()
    embeddable.save("a.html")
    font_sizes = font_size_by_image_size if isinstance(embeddable, nk.Animation) else None
    errors_by_case = {}
    with serve_directory() as host_origin, serve_directory() as other_origin:
        # Only the first configuration tests every width, because the layout does not depend on
        # the origin or on JavaScript.
        configurations = [
            (other_origin, True, slice(None)),
            (other_origin, False, slice(0, None, 2)),
            (host_origin, True, slice(1, None, 2)),
        ]
        for origin, has_javascript, width_slice in configurations:
            iframe_html = embeddable.iframe(f"{origin}/a.html")
            write_host_page(f'<div id="container" style="width:500px">{iframe_html}</div>')
            is_same_origin = origin == host_origin
            with browser.new_context(
                java_script_enabled=has_javascript, **REDUCED_MOTION
            ) as browser_context:
                page = browser_context.new_page()
                page.goto(f"{host_origin}/post.html")
                for (width, height), container_widths in CONTAINER_WIDTHS_BY_VIEWPORT.items():
                    page.set_viewport_size({"width": width, "height": height})
                    for container_width in container_widths[width_slice]:
                        set_container_width(page, container_width)
                        iframe_width = page.locator("iframe").bounding_box()["width"]
                        case = f"{container_width=}, {width=}, {has_javascript=}, {is_same_origin=}"
                        if errors := poll_layout_errors(page.frames[1], iframe_width, font_sizes):
                            errors_by_case[case] = errors
                        assert len(errors_by_case) < 4, errors_by_case
    assert errors_by_case == {}


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("container_width", [420, 780])
def test_controls_are_adjacent_to_caption_in_landscape_viewport(open_page, container_width):
    player_html = save_and_build_iframe(create_short_animation(), "a.html")
    explorer_html = save_and_build_iframe(nk.Explorer(init="5,3 6,3"), "b.html")
    body_html = f'<div style="width:{container_width}px">{player_html}{explorer_html}</div>'
    page = open_page(write_host_page(body_html), width=844, **REDUCED_MOTION)
    player_iframe, explorer_iframe = page.frames[1:]
    # The player's caption is rendered at the top of the canvas.
    canvas_box = player_iframe.locator("#frame-canvas").bounding_box()
    controls_box = player_iframe.locator("#controls").bounding_box()
    assert 0 < canvas_box["y"] - controls_box["y"] < 80
    status_box = explorer_iframe.locator("#status").bounding_box()
    button_box = explorer_iframe.locator("#step").bounding_box()
    assert button_box["y"] + button_box["height"] - status_box["y"] < 150


def test_player_iframe_has_no_scrollbar_after_viewport_widens(browser):
    host_page = write_host_page(save_and_build_iframe(create_short_animation()))
    with (
        serve_directory() as host_origin,
        browser.new_context(viewport={"width": 683, "height": 700}) as browser_context,
    ):
        page = browser_context.new_page()
        page.goto(f"{host_origin}/{host_page}")
        for width in range(683, 1367, 97):
            page.set_viewport_size({"width": width, "height": 700})
        page.frames[1].wait_for_function("document.documentElement.clientWidth === 720")
        assert page.frames[1].evaluate(VERTICAL_OVERFLOW_SCRIPT) == 0


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("create_embeddable", [create_short_animation, nk.Explorer])
def test_iframe_fills_container_inside_shrink_to_fit_figure(open_page, create_embeddable):
    iframe_html = save_and_build_iframe(create_embeddable())
    style_pairs = [
        ("display:flex;flex-direction:column;align-items:center", ""),
        ("", "display:table"),
        ("display:flex", ""),
    ]
    body_html = "".join(
        f"<div style='width:{width}px;{container_style}'>"
        f"<figure style='margin:0;{figure_style}'>{iframe_html}</figure></div>"
        for width in (300, 640)
        for container_style, figure_style in style_pairs
    )
    page = open_page(write_host_page(body_html))
    actual_widths = [iframe.bounding_box()["width"] for iframe in page.locator("iframe").all()]
    assert actual_widths == [300] * 3 + [640] * 3


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("suffix", ["html", "gif", "mp4", "png", "pdf"])
def test_embed_snippet_omits_directory_of_absolute_output_path(run_cli, suffix):
    path = Path(f"secret directory/my post.{suffix}").absolute()
    stdout = run_cli("animate", "worked-example", "--size", "300x200", "-o", path).out
    assert re.search(rf'["(]my%20post.{suffix}[")]', stdout)
    assert "secret%20" not in stdout
