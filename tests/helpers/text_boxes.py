"""Helpers that measure the text labels inside a rendered chart."""

from itertools import combinations

import naive_kmeans as nk
from naive_kmeans.drawing.fonts import use_default_rc_params
from naive_kmeans.scene.timeline import parse_step
from tests.helpers.images import get_axes, get_renderer


def render_text_boxes(run, step=-1, **options):
    """Render `step` of `run`, and assert that no two texts inside the main chart overlap.

    Return the chart's Axes, and a mapping from each text to its bounding box in pixels.
    """
    animation = nk.animate(run, **options)
    with use_default_rc_params():
        get_renderer(animation).render_pixels(parse_step(step, animation.step_count))
    ax = get_axes(animation)
    texts_and_boxes = [
        (artist.get_text(), artist.get_window_extent())
        for artist in ax.texts
        if artist.get_text() and artist.get_visible()
    ]
    texts_and_boxes = [(text, box) for text, box in texts_and_boxes if box.y0 < ax.bbox.y1]
    overlapping_pairs = [
        (text, other_text)
        for (text, box), (other_text, other_box) in combinations(texts_and_boxes, 2)
        if box.padded(-1).overlaps(other_box.padded(-1))
    ]
    assert not overlapping_pairs, overlapping_pairs
    return ax, dict(texts_and_boxes)
