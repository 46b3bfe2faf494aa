"""Tests of custom layers that are registered in LAYERS."""

import re

import naive_kmeans as nk
from naive_kmeans.drawing.layers import LAYERS
from naive_kmeans.drawing.layers.base import Layer
from naive_kmeans.scene.types import LayerName
from tests.helpers.images import (
    count_pixels,
    read_gif,
    read_svg_text_nodes,
)

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)


def test_custom_layer_is_rendered_in_gif_and_svg(monkeypatch):
    class BadgeLayer(Layer):
        def __init__(self, context):
            self.artist = context.ax.text(5, 4, "", color="#ff0000", size=30, visible=False)

        def update(self, state):
            self.artist.set_text(f"\N{MATHEMATICAL SCRIPT CAPITAL A} ${len(state.means)}$")
            return [self.artist]

    monkeypatch.setitem(LAYERS, LayerName.SPOKES, BadgeLayer)
    animation = nk.animate(IRIS_RUN, show="spokes")
    frames, _ = read_gif(animation.save("a.gif")[0])
    first_pixel_count = count_pixels(frames[0], "#ff0000", tolerance=40)
    last_pixel_count = count_pixels(frames[-1], "#ff0000", tolerance=40)
    assert min(first_pixel_count, last_pixel_count) > 100
    assert first_pixel_count != last_pixel_count
    text_nodes = read_svg_text_nodes(animation.save("a.svg")[0])
    (badge_node,) = [node for node in text_nodes if "$3$" in (node.text or "")]
    assert re.search(r"'DejaVu Sans', '[^']+'", badge_node.get("style"))
