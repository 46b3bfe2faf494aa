"""Layers for the means: markers, initial positions, trails, assignment lines and connectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import FancyArrowPatch

from ...sampling import create_fixed_rng
from ...scene.types import MAX_SPARSE_MARKERS, LayerName, PanelState
from .artists import Markers, add_hidden_collection
from .base import Layer, LayerContext, ZOrder
from .points import MAX_OUTLINED_MARKERS, compute_marker_enlargement

MIN_MEAN_SCALE = 0.5
MAX_MEAN_SCALE_WITH_ROW_NAMES = 0.7
# If k exceeds `MAX_FOREGROUND_MEANS`, means have no halo, and are drawn below points that are not
# rasterized.
MAX_FOREGROUND_MEANS = 30
INITIAL_MEAN_SIZE_PT = 8.1
CONNECTOR_RING_SIZE_PT = 20  # The ring encloses a mean marker.
ANNOTATION_LINE_WIDTH_PT = 1.5
DASHED_LINE_STYLE = 0, (2, 1.3)
ARROW_STYLE = "-|>, head_length=6, head_width=3"
# More than `MAX_ASSIGNMENT_LINES` lines would be indistinguishable, so the points are subsampled.
MAX_ASSIGNMENT_LINES = 1500
# A mean marker's face color blends `MEAN_FILL_FRACTION` of its cluster's color into the background,
# so that points contrast with it.
MEAN_FILL_FRACTION = 0.45
MEAN_OVERLAY_ALPHA = 0.65


def compute_mean_scale(context: LayerContext) -> float:
    """Compute the scale factor of mean markers, which decreases with k to keep the data visible."""
    panel = context.panel
    scale = (context.theme.max_full_size_means / panel.k) ** (1 / 3)
    if (
        LayerName.NAMES in context.chart.layers
        and len(panel.marker_positions) <= MAX_OUTLINED_MARKERS
    ):
        # Limit `scale` so that mean markers do not cover points labeled with row names.
        scale = min(scale, MAX_MEAN_SCALE_WITH_ROW_NAMES)
    zoom = 1 if panel.is_photo else context.zoom  # For a photo, the fill color must stay visible.
    return zoom * compute_marker_enlargement(context) * np.clip(scale, MIN_MEAN_SCALE, 1)


class MeansLayer(Layer):
    """A cross at each mean, with its fill below the points and its outline above them."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        theme = context.theme
        panel = context.panel
        scale = compute_mean_scale(context)
        self.size = scale * theme.mean_size
        self.shapes = [theme.mean_marker_vertices or "X"]
        # Rasterized points would completely cover means that were drawn below them.
        is_below_points = panel.k > MAX_FOREGROUND_MEANS and not panel.is_rasterized
        outline_zorder = ZOrder.GRID if is_below_points else ZOrder.MEANS
        # The Julia original's marker is opaque. A photo's is opaque too, to show the exact color.
        is_opaque = bool(theme.mean_marker_vertices) or panel.is_photo
        # Above `MAX_OUTLINED_MARKERS` markers, or if `theme.point_size` is set, points can cover a
        # mean, so its halo and a translucent fill are drawn above them.
        is_dense = (
            len(panel.marker_positions) > MAX_OUTLINED_MARKERS or theme.point_size is not None
        )
        self.overlay_alpha = 1 if is_opaque else MEAN_OVERLAY_ALPHA * is_dense

        self.halos = None
        if theme.mean_outline_width and panel.k <= MAX_FOREGROUND_MEANS:
            self.halos = Markers(
                context,
                fc="none",
                ec=theme.paper,
                lw=scale * theme.mean_outline_width,
                zorder=outline_zorder if self.overlay_alpha else ZOrder.GRID,
                clip_on=False,
            )
        self.fills = (
            None if is_opaque else Markers(context, lw=0, zorder=ZOrder.GRID, clip_on=False)
        )
        edge_width = np.sqrt(scale) * theme.mean_edge_width
        self.overlays = Markers(
            context, ec=theme.ink, lw=edge_width, zorder=outline_zorder, clip_on=False
        )

    def update(self, state: PanelState) -> Sequence[Artist]:
        colors = self.context.get_cluster_colors(state)
        artists = []
        if self.halos:
            artists += self.halos.update(state.means, self.size, self.shapes)
        if self.fills:
            fill_colors = self.context.theme.blend_with_background(colors, MEAN_FILL_FRACTION)
            artists += self.fills.update(state.means, self.size, self.shapes, fill_colors)
        overlay_colors = to_rgba_array(colors, self.overlay_alpha)
        return artists + self.overlays.update(state.means, self.size, self.shapes, overlay_colors)


class TrajectoriesLayer(Layer):
    """A polyline through the previous positions of each mean."""

    def __init__(self, context: LayerContext) -> None:
        scale = np.sqrt(compute_mean_scale(context))
        style: dict[str, Any] = {"color": context.theme.ink, "zorder": ZOrder.GRID}
        self.trails = LineCollection([], lw=0.9 * scale, alpha=0.65, **style)
        add_hidden_collection(context.ax, self.trails)
        self.dots = Markers(context, lw=0, alpha=0.75, **style)
        self.dot_size = 2.6 * scale

    def update(self, state: PanelState) -> Sequence[Artist]:
        if len(state.mean_history) <= 1:
            return []
        self.trails.set_segments(list(state.mean_history.swapaxes(0, 1)))
        previous_positions = state.mean_history[:-1].reshape(-1, 2)
        return [self.trails, *self.dots.update(previous_positions, self.dot_size, "o")]


class InitialMeansLayer(Layer):
    """A diamond at the initial position of each mean."""

    def __init__(self, context: LayerContext) -> None:
        theme = context.theme
        self.size = INITIAL_MEAN_SIZE_PT * compute_mean_scale(context)
        self.diamonds = Markers(
            context, fc=theme.paper, ec=theme.ink, lw=ANNOTATION_LINE_WIDTH_PT, zorder=ZOrder.LABELS
        )

    def update(self, state: PanelState) -> Sequence[Artist]:
        return self.diamonds.update(state.initial_means, self.size, "D")


class ConnectorLayer(Layer):
    """A line between rings at the two positions in `state.connector`.

    If `state.expected_position_label` is set, the second ring is dashed and the line is an arrow.
    """

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        self.ring_size = CONNECTOR_RING_SIZE_PT * context.zoom * compute_marker_enlargement(context)
        self.style: dict[str, Any] = {
            "ec": context.theme.ink,
            "lw": ANNOTATION_LINE_WIDTH_PT,
            "zorder": ZOrder.MEANS,
        }

    # Most runs have no connector, so its artists are created on first use.
    @cached_property
    def rings(self) -> Markers:
        return Markers(self.context, fc="none", clip_on=False, **self.style)

    @cached_property
    def arrow(self) -> FancyArrowPatch:
        arrow = FancyArrowPatch((0, 0), (0, 0), fc=self.context.theme.ink, **self.style)
        self.context.ax.add_artist(arrow)
        return arrow

    def update(self, state: PanelState) -> Sequence[Artist]:
        if not len(state.connector):
            return []
        end_line_style = DASHED_LINE_STYLE if state.expected_position_label else "-"
        self.rings.collection.set(linestyle=["-", end_line_style])
        artists = self.rings.update(state.connector, self.ring_size, "o")
        if np.isnan(state.connector).any():
            return artists
        self.arrow.set_positions(*state.connector)
        self.arrow.set_arrowstyle(ARROW_STYLE if state.expected_position_label else "-")
        return [*artists, self.arrow]


class AssignmentLinesLayer(Layer):
    """A line from each point to its mean. The cost is the sum of their squared lengths."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        marker_count = len(context.panel.marker_positions)
        if marker_count <= MAX_ASSIGNMENT_LINES:
            self.marker_indices = np.arange(marker_count)
        else:
            self.marker_indices = create_fixed_rng().choice(marker_count, MAX_ASSIGNMENT_LINES)
        line_width = context.zoom * (1.3 if marker_count <= MAX_SPARSE_MARKERS else 0.6)
        self.spokes = LineCollection([], linewidths=line_width, alpha=0.5, zorder=ZOrder.GRID)
        add_hidden_collection(context.ax, self.spokes)

    def update(self, state: PanelState) -> Sequence[Artist]:
        positions = self.context.panel.marker_positions[self.marker_indices]
        labels = state.get_color_source(self.marker_indices).labels
        polylines = []
        for cluster_index, mean in enumerate(state.means if labels is not None else ()):
            # Each cluster is one polyline whose vertices alternate between the mean and a point.
            vertices = positions[labels == cluster_index].repeat(2, axis=0)
            vertices[::2] = mean
            polylines.append(np.vstack([vertices, mean]))
        self.spokes.set(segments=polylines, color=self.context.get_cluster_colors(state))
        return [self.spokes]
