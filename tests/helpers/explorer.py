"""Helpers that read the state of an explorer page in a browser."""

import shlex

WORKED_EXAMPLE_FRAGMENT = "#data=worked-example&init=1,1+3,3"


def to_screen_position(page, data_position):
    """Convert `data_position` from data coordinates to viewport coordinates."""
    x, y = page.evaluate("(position) => plot.toPixels(position)", list(data_position))
    canvas_box = page.locator("#plot canvas").bounding_box()
    return canvas_box["x"] + x, canvas_box["y"] + y


def read_initial_means(page):
    """Parse the initial means from the --init option of the command displayed in `page`."""
    argv = shlex.split(page.locator("#command").text_content())
    mean_texts = argv[argv.index("--init") + 1].split()
    return [[float(value) for value in mean_text.split(",")] for mean_text in mean_texts]
