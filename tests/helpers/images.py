"""Helpers that inspect saved images, using the package's renderer only to locate the Axes."""

from functools import lru_cache
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageSequence

from naive_kmeans.drawing.fonts import use_default_rc_params
from naive_kmeans.drawing.themes import LIGHT_THEME
from naive_kmeans.scene.types import TimePoint


def to_hex_color(rgb):
    """Convert `rgb`, whose channels are in [0, 1], to a #rrggbb string."""
    return "#" + np.round(np.multiply(rgb, 255)).astype(np.uint8).tobytes().hex()


CLUSTER_COLORS = LIGHT_THEME.clusters
MEAN_FILL_COLORS = [
    to_hex_color(rgb)
    for rgb in LIGHT_THEME.blend_with_background(LIGHT_THEME.get_cluster_colors(20), 0.45)
]
REGION_TINTS = [
    to_hex_color(rgb) for rgb in LIGHT_THEME.apply_tint(LIGHT_THEME.get_cluster_colors(20))
]


def read_gif(path):
    """Return the RGB frames of the GIF at `path`, and their durations in milliseconds."""
    frames = []
    durations_ms = []
    with Image.open(path) as gif:
        for frame in ImageSequence.Iterator(gif):
            frames.append(np.array(frame.convert("RGB")))
            durations_ms.append(frame.info["duration"])
    return frames, durations_ms


def read_png(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def read_svg_text_nodes(path):
    return list(ElementTree.parse(path).iterfind(".//{*}text"))


def read_svg_text(path):
    return " ".join(node.text or "" for node in read_svg_text_nodes(path))


@lru_cache(4)
def get_renderer(animation):
    with use_default_rc_params():
        return animation.spec.create_renderer(animation.scene, animation.spec.layout)


def get_axes(animation, panel_index=0, chart_index=0):
    return get_renderer(animation).view.panels[panel_index].axes[chart_index]


def save_step_images(animation, suffix="png"):
    """Save each displayed step of `animation` as a `suffix` file, and return the paths by index."""
    paths = animation.save(f"stills/{{}}.{suffix}")
    return dict(zip(animation.step_indices[::-1], paths[::-1], strict=False))


def get_color_at(pixels, ax, position):
    """Return the color of the pixel at `position`, in data coordinates, as #rrggbb."""
    x, y = ax.transData.transform(position)
    return "#" + pixels[int(len(pixels) - y), int(x), :3].tobytes().hex()


def find_mean_marker_color(pixels, ax, mean):
    """Return the cluster color whose marker fill is most frequent around `mean`, or None."""
    marker_pixels = crop_pixels_around(pixels, ax, mean, radius_px=12)
    pixel_counts = [count_pixels(marker_pixels, color, tolerance=3) for color in MEAN_FILL_COLORS]
    return CLUSTER_COLORS[np.argmax(pixel_counts)] if max(pixel_counts) else None


def crop_to_axes(pixels, ax):
    left, bottom, right, top = np.round(ax.bbox.extents).astype(int)
    return pixels[len(pixels) - top : len(pixels) - bottom, left:right]


def crop_pixels_around(pixels, ax, position, radius_px):
    """Return the square of pixels within `radius_px` of `position`, in data coordinates."""
    x, y = ax.transData.transform(position)
    row_index = int(len(pixels) - y)
    column_index = int(x)
    return pixels[
        row_index - radius_px : row_index + radius_px + 1,
        column_index - radius_px : column_index + radius_px + 1,
    ]


def count_pixels(pixels, hex_color, tolerance=0):
    """Count the pixels that are within `tolerance` of `hex_color` in all channels."""
    expected_rgb = np.frombuffer(bytes.fromhex(hex_color[1:]), np.uint8)
    return int(np.sum(np.abs(pixels.astype(int) - expected_rgb).max(axis=-1) <= tolerance))


def count_differing_pixels(pixels, other_pixels, tolerance=16):
    """Count the `pixels` that differ from `other_pixels` by over `tolerance` in any channel."""
    return int(np.sum(np.abs(pixels.astype(int) - other_pixels).max(axis=-1) > tolerance))


def compute_panel_state(animation, step_index, interpolation_fraction=1, panel_index=0):
    """Compute the PanelState of `panel_index` at `step_index` and `interpolation_fraction`."""
    panel = animation.scene.panels[panel_index]
    time_point = TimePoint(step_index, interpolation_fraction)
    return panel.compute_state(time_point, panel.charts[0].bounds)
