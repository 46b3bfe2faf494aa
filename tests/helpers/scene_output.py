"""Helpers that save one step of an animation and read the saved image."""

from tests.helpers.images import read_png, read_svg_text


def render_text(animation, step=None):
    """Return the text of the SVG image of `step`, or of the final result if `step` is None."""
    return read_svg_text(animation.save("a.svg", step)[0])


def render_pixels(animation, step=-1):
    """Return the pixels of the PNG image of `step`."""
    return read_png(animation.save("a.png", step)[0])
