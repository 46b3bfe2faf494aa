"""Assertions that compare a PNG image with the SVG image of the same step."""

from xml.etree import ElementTree

import numpy as np
from PIL import Image

from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers import oracle
from tests.helpers.svg import BACKGROUND_COLOR, POSITION_TOLERANCE_PT, parse_rgb

# The darkest pixel of an antialiased line or text has all its channels below `MAX_LINE_BRIGHTNESS`
# or `MAX_TEXT_BRIGHTNESS`, respectively.
MAX_LINE_BRIGHTNESS = 150
MAX_TEXT_BRIGHTNESS = 230


class PixelChecker:
    """A PNG image whose pixels are addressed in the coordinates of the corresponding SVG."""

    def __init__(self, png_path, svg_path):
        with Image.open(png_path) as image:
            self.pixels = np.array(image.convert("RGB"), float)
        svg_width_pt = ElementTree.parse(svg_path).getroot().get("viewBox").split()[2]
        self.px_per_pt = self.pixels.shape[1] / float(svg_width_pt)

    def crop_pixels(self, positions, margin_pt):
        """Return the M × 3 pixels in the bounding box of `positions`, padded by `margin_pt`."""
        bounds = np.array([positions.min(axis=0) - margin_pt, positions.max(axis=0) + margin_pt])
        (left, top), (right, bottom) = (bounds * self.px_per_pt).clip(0).astype(int)
        return self.pixels[top : bottom + 1, left : right + 1].reshape(-1, 3)

    def check_side_chart(self, chart):
        """Assert that the pixels show the texts, lines and fill colors of `chart`."""
        for text in chart.texts:
            pixels = self.crop_pixels(text.position[None], margin_pt=8)
            assert pixels.max(axis=1).min() < MAX_TEXT_BRIGHTNESS, text.text
        outlined_markers = [
            shape
            for shape in chart.find_shapes("PathCollection")
            if not shape.is_cross and shape.stroke == LIGHT_THEME.ink
        ]
        for shape in chart.find_shapes("line2d") + outlined_markers:
            lower_vertices = shape.vertices[shape.vertices[:, 1] >= np.median(shape.vertices[:, 1])]
            pixels = self.crop_pixels(lower_vertices, margin_pt=3 * POSITION_TOLERANCE_PT)
            assert pixels.max(axis=1).min() < MAX_LINE_BRIGHTNESS
        for shape in chart.find_shapes("PolyCollection") + chart.find_shapes("QuadMesh"):
            if np.ptp(shape.vertices, axis=0).min() > 5 * POSITION_TOLERANCE_PT:
                pixels = self.crop_pixels(shape.vertices, margin_pt=0)
                assert np.abs(pixels - parse_rgb(shape.fill)).max(axis=1).min() <= 2

    def check_blended_regions(self, plot, beta):
        """Assert that the background is a tint of the responsibility-weighted cluster colors.

        The median error is used, because markers cover some of the sampled positions.
        """
        points = plot.space.points
        sample_points = (points + np.roll(points, 1, axis=0)) / 2
        squared_distances = oracle.compute_squared_distances(sample_points, plot.step.means)
        responsibilities = oracle.compute_responsibilities(squared_distances, beta)
        expected_colors = responsibilities @ [parse_rgb(color) for color in plot.colors]
        positions = plot.to_clipped_positions(sample_points)
        if plot.is_one_dimensional:
            y_coordinates = [marker.center[1] + 10 for marker in plot.chart.point_markers]
            positions = np.column_stack([positions, y_coordinates])
        actual_colors = [
            np.median(self.crop_pixels(position[None], margin_pt=1), axis=0)
            for position in positions
        ]
        hue_errors = np.abs(_compute_hues(expected_colors) - _compute_hues(actual_colors))
        assert np.median(hue_errors.max(axis=1)) < 0.03


def _compute_hues(colors):
    """Return the differences of the M × 3 `colors` from the background, normalized to sum to 1."""
    differences = parse_rgb(BACKGROUND_COLOR) - colors
    return differences / differences.sum(axis=1, keepdims=True).clip(1)
