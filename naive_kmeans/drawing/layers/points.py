"""Layers for the data points, as vector markers or a raster image, and for their rings."""

from collections.abc import Hashable, Sequence
from itertools import cycle, islice

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb

from ...algorithm import Floats, Labels
from ...sampling import create_fixed_rng
from ...scene.types import (
    CLASS_SHAPES,
    MAX_SPARSE_MARKERS,
    PanelState,
    PointColorSource,
    to_opaque_rgba,
    to_value_key,
)
from .artists import Markers, RasterImage
from .base import Layer, LayerContext, StaticLayer, ZOrder

# The marker size is calibrated on the Iris data set, and decreases as the marker count grows.
REFERENCE_MARKER_COUNT = 150
REFERENCE_MARKER_SIZE_PT = 5.4
MIN_MARKER_SIZE_PT = 3
MAX_MARKER_SIZE_PT = 8
# `MAX_COINCIDENT_SCALE` limits the scale of the marker with the most coincident points.
MAX_COINCIDENT_SCALE = 2.8
MAX_SPARSE_SCALE = 1.8  # `MAX_SPARSE_SCALE` limits the result of `compute_marker_enlargement`.
# Above `MAX_OUTLINED_MARKERS`, markers are drawn without edges, to reduce clutter, and in random
# order, so that row order does not let one cluster cover another.
MAX_OUTLINED_MARKERS = 500
# A point with zero sampling probability has `MIN_PROBABILITY_COLOR_FRACTION` of the foreground
# color.
MIN_PROBABILITY_COLOR_FRACTION = 0.22
# A point whose responsibilities differ by at most `UNIFORM_RESPONSIBILITY_TOLERANCE` is drawn as a
# circle.
UNIFORM_RESPONSIBILITY_TOLERANCE = 0.01
RING_GAP_PT = 4
RING_WIDTH_PT = 0.9
PHOTO_MARKER_EDGE_WIDTH_PT = 0.15

# A mask selects the raster cells that one point covers.
ROUND_POINT_MASK = np.array([[0, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1], [0, 1, 1, 0]])
SINGLE_CELL_MASK = np.array([[1]])
MIN_SINGLE_CELL_MARKERS = 30_000
ALPHA_BY_DENSITY_LEVEL = np.array([150, 185, 220, 255])
# A rasterized point that switched cluster is blended by `SWITCHED_BLEND_FRACTION` with black, or
# with white on a dark background.
SWITCHED_BLEND_FRACTION = 0.4


def compute_marker_enlargement(context: LayerContext) -> float:
    """Compute the scale factor, up to `MAX_SPARSE_SCALE`, of points, rings and means.

    The factor keeps a small data set legible on a projector.
    """
    if context.theme.point_size or context.panel.is_photo:
        return 1
    point_count = context.panel.marker_point_counts.sum()
    return np.clip((MAX_SPARSE_MARKERS / point_count) ** 0.4, 1, MAX_SPARSE_SCALE)


def compute_marker_sizes(context: LayerContext) -> Floats:
    """Compute each marker's diameter in typographic points, with shape (marker_count,)."""
    marker_count = len(context.panel.marker_positions)
    if context.theme.point_size and marker_count <= MAX_OUTLINED_MARKERS:
        return np.full(marker_count, context.theme.point_size, float)
    return (
        context.zoom
        * compute_marker_enlargement(context)
        * compute_sizes_from_counts(context.panel.marker_point_counts)
    )


def compute_sizes_from_counts(point_counts: Labels) -> Floats:
    """Compute marker diameters so that area grows with the square root of `point_counts`.

    The exponent is reduced where necessary so that no scale exceeds `MAX_COINCIDENT_SCALE`.
    """
    base_size = np.clip(
        REFERENCE_MARKER_SIZE_PT * (REFERENCE_MARKER_COUNT / len(point_counts)) ** 0.2,
        MIN_MARKER_SIZE_PT,
        MAX_MARKER_SIZE_PT,
    )
    exponent = min(0.25, np.log(MAX_COINCIDENT_SCALE) / np.log(point_counts.max(initial=2)))
    return base_size * point_counts**exponent


def compute_point_colors(
    context: LayerContext, state: PanelState, marker_indices: Labels, color_source: PointColorSource
) -> Floats:
    """Compute the RGB colors of `marker_indices`, with shape (len(marker_indices), 3)."""
    theme = context.theme
    if color_source.responsibilities is not None:
        return (color_source.responsibilities @ context.get_cluster_colors(state)).clip(0, 1)
    if color_source.labels is not None:
        # The noise label, -1, selects the last color.
        palette = np.vstack([context.get_cluster_colors(state), to_rgb(theme.unassigned)])
        return palette.take(color_source.labels, axis=0)
    if color_source.probabilities is not None:
        fractions = (
            MIN_PROBABILITY_COLOR_FRACTION
            + (1 - MIN_PROBABILITY_COLOR_FRACTION) * color_source.probabilities
        )
        return theme.blend_with_background(theme.ink, fractions)
    if color_source.pixel_colors is not None:
        return color_source.pixel_colors
    if state.is_colored_by_class and context.panel.marker_classes is not None:
        return get_class_colors(context)[context.panel.marker_classes[marker_indices]]
    return np.tile(to_rgb(theme.unassigned), (len(marker_indices), 1))


def compute_point_color_key(state: PanelState) -> Hashable:
    """Return a key of the values in `state` that determine the colors and shapes of points."""
    return to_value_key(
        (state.color_key, state.color_indices, state.palette, state.is_colored_by_class)
    )


def get_class_colors(context: LayerContext) -> Floats:
    """Return a color for each class that no cluster uses, then one for points without a class."""
    start_index = context.panel.first_class_color_index
    palette = context.theme.get_cluster_colors(start_index + context.panel.class_count)
    return np.vstack([palette[start_index:], to_rgb(context.theme.unassigned)])


def get_class_shapes(class_count: int) -> list[str]:
    """Return `class_count` marker codes, followed by one for points without a class."""
    return [*islice(cycle(CLASS_SHAPES), class_count), "."]


def create_points_layer(context: LayerContext) -> Layer:
    """Draw the points as a raster image if the panel is rasterized, and otherwise as markers."""
    if context.panel.is_rasterized:
        return PointRasterLayer(context)
    return PointMarkersLayer(context)


class PointMarkersLayer(Layer):
    """A vector marker for each point, with its cluster's color and shape."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        panel = context.panel
        theme = context.theme
        marker_count = len(panel.marker_positions)
        sizes = compute_marker_sizes(context)
        if marker_count > MAX_OUTLINED_MARKERS:
            marker_indices = create_fixed_rng().permutation(marker_count)
        else:
            marker_indices = np.arange(marker_count)
        # Draw smaller markers last, so that larger ones do not cover them.
        self.marker_indices = marker_indices[np.argsort(-sizes[marker_indices], kind="stable")]
        self.positions = panel.marker_positions[self.marker_indices]
        self.sizes = sizes[self.marker_indices]
        self.shape_cycle = list("o" if panel.is_photo else theme.marker_shapes)
        if panel.marker_classes is not None:
            self.shape_cycle = get_class_shapes(panel.class_count)

        edge_color = theme.ink if theme.has_dark_point_edges else theme.paper
        edge_width = 0 if marker_count > MAX_OUTLINED_MARKERS else theme.point_edge_width
        if panel.is_photo:  # A pixel's color may equal the background color.
            edge_color = theme.muted
            edge_width = PHOTO_MARKER_EDGE_WIDTH_PT
        # Outliers are clamped to the edge of the Axes, where clipping would halve their markers.
        has_clamped_markers = np.any(panel.marker_positions[:, None] == context.chart.bounds)
        self.markers = Markers(
            context,
            ec=edge_color,
            lw=edge_width,
            clip_on=not has_clamped_markers,
            zorder=ZOrder.POINTS,
        )
        self.key: Hashable = None

    def update(self, state: PanelState) -> Sequence[Artist]:
        key = compute_point_color_key(state)
        if key != self.key:  # The points are unchanged while the means move.
            self._update_markers(state)
            self.key = key
        return [self.markers.collection]

    def _update_markers(self, state: PanelState) -> None:
        color_source = state.get_color_source(self.marker_indices)
        shape_indices = np.zeros_like(self.marker_indices)
        if color_source.labels is not None:
            # The noise label, -1, selects the appended index 0, which is a circle.
            shape_indices = np.append(state.color_indices, 0)[color_source.labels]
        if color_source.responsibilities is not None:
            ranges = np.ptp(color_source.responsibilities, axis=1)
            shape_indices = np.where(ranges > UNIFORM_RESPONSIBILITY_TOLERANCE, shape_indices, 0)
        if self.context.panel.marker_classes is not None:
            shape_indices = self.context.panel.marker_classes[self.marker_indices]
        shapes = [self.shape_cycle[index] for index in shape_indices % len(self.shape_cycle)]
        colors = compute_point_colors(self.context, state, self.marker_indices, color_source)
        self.markers.update(self.positions, self.sizes, shapes, colors)


class PointRasterLayer(Layer):
    """A raster image of the points, in which each cell shows a random point that covers it.

    The image is therefore independent of cluster order, and an isolated outlier is always visible.
    """

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        cell_size_px = max(1, round(context.zoom * context.ax.figure.dpi / 100))
        point_mask = ROUND_POINT_MASK
        if len(context.panel.marker_positions) >= MIN_SINGLE_CELL_MARKERS:
            point_mask = SINGLE_CELL_MASK
            cell_size_px *= 2
        axes_size_px = np.array(context.ax.bbox.size)
        raster_size = np.maximum(len(point_mask), axes_size_px // cell_size_px).astype(int)
        cell_indices_by_marker = _find_covered_cells(context, point_mask, raster_size)

        # Markers are written to their cells in random order, and each cell keeps the last value
        # written.
        write_order = create_fixed_rng().permutation(len(cell_indices_by_marker))
        marker_index_by_cell = np.full(raster_size.prod(), -1)
        marker_index_by_cell[cell_indices_by_marker[write_order]] = write_order[:, None]
        self.occupied_cell_indices = np.flatnonzero(marker_index_by_cell >= 0)
        self.marker_indices, self.inverse_indices = np.unique(
            marker_index_by_cell[self.occupied_cell_indices], return_inverse=True
        )

        marker_counts = np.bincount(cell_indices_by_marker.ravel())[self.occupied_cell_indices]
        log_densities = np.log(2 * marker_counts)
        density_levels = np.ceil(len(ALPHA_BY_DENSITY_LEVEL) * log_densities / log_densities.max())
        self.alphas = ALPHA_BY_DENSITY_LEVEL[density_levels.astype(int) - 1]
        self.pixels = np.zeros((raster_size[1], raster_size[0], 4), np.uint8)
        self.image = RasterImage(context.ax, ZOrder.POINTS)
        self.key: Hashable = None

    def update(self, state: PanelState) -> Sequence[Artist]:
        key = compute_point_color_key(state), state.switched_step_index
        if key != self.key:  # The points are unchanged while the means move.
            self._update_image(state)
            self.key = key
        return [self.image]

    def _update_image(self, state: PanelState) -> None:
        color_source = state.get_color_source(self.marker_indices)
        colors = compute_point_colors(self.context, state, self.marker_indices, color_source)
        switched_indices = state.find_switched(self.marker_indices)
        highlight_color = np.round(to_rgb(self.context.theme.ink))
        colors[switched_indices] += SWITCHED_BLEND_FRACTION * (
            highlight_color - colors[switched_indices]
        )
        cell_colors = to_opaque_rgba(colors).take(self.inverse_indices, axis=0)
        cell_colors[:, 3] = self.alphas
        # Writing each RGBA value as one uint32 is several times faster than writing four bytes.
        self.pixels.view(np.uint32).put(self.occupied_cell_indices, cell_colors.view(np.uint32))
        self.image.set_pixels(self.pixels)


def _find_covered_cells(context: LayerContext, point_mask: Labels, raster_size: Labels) -> Labels:
    """Return the row-major indices of the cells under `point_mask` at each marker's position.

    `raster_size` is (width, height) in cells. The result has shape (marker_count, mask_area).
    """

    def compute_mask_origins(axis: int) -> Labels:
        # NumPy processes one long column several times faster than many rows of two values.
        low, high = context.chart.bounds[:, axis]
        origins = context.panel.marker_positions[:, axis] - low
        origins *= raster_size[axis] / (high - low)
        origins -= (len(point_mask) - 1) / 2
        return origins.clip(0, raster_size[axis] - len(point_mask), out=origins).astype(int)

    x = compute_mask_origins(axis=0)
    y = compute_mask_origins(axis=1)
    dy, dx = np.nonzero(point_mask)
    raster_width = raster_size[0]
    return (y * raster_width + x)[:, None] + (dy * raster_width + dx)


def create_rings_layer(context: LayerContext) -> Layer:
    """Create the rings, unless the panel is rasterized and highlights switched points instead."""
    return StaticLayer() if context.panel.is_rasterized else RingsLayer(context)


class RingsLayer(Layer):
    """A ring around each point that switched cluster in the current step."""

    def __init__(self, context: LayerContext) -> None:
        theme = context.theme
        ring_gap = RING_GAP_PT * context.zoom * compute_marker_enlargement(context)
        self.positions = context.panel.marker_positions
        self.sizes = compute_marker_sizes(context) + ring_gap
        line_width = 2 * RING_WIDTH_PT * context.zoom
        self.outlines = Markers(context, fc="none", ec=theme.ink, lw=line_width, zorder=ZOrder.GRID)
        # Fill each ring with the background color, so that overlapping rings form one outline.
        self.fills = Markers(context, color=theme.paper, lw=0, zorder=ZOrder.GRID)

    def update(self, state: PanelState) -> Sequence[Artist]:
        marker_indices = state.find_switched(np.arange(len(self.sizes)))
        positions = self.positions[marker_indices]
        sizes = self.sizes[marker_indices]
        return self.outlines.update(positions, sizes, "o") + self.fills.update(
            positions, sizes, "o"
        )
