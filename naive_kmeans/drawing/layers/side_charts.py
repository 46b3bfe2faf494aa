"""Layers for side charts: a curve, silhouette bars, the means as images, and a quantized photo."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from ...algorithm import Floats
from ...scene.types import (
    ChartKind,
    Curve,
    MeanImages,
    PanelState,
    QuantizedImage,
    SilhouetteBars,
    to_opaque_rgba,
)
from .artists import Markers, RasterImage, TextItem, TextPool, add_hidden_collection
from .base import Layer, LayerContext, ZOrder
from .tables import LINE_HEIGHT_PT, TAG_WIDTH_PT, ClusterTags, create_centered_text_pool

# Between `MIN_CURVE_MARKER_SIZE_PT` and `MAX_CURVE_MARKER_SIZE_PT`, a curve's marker size equals
# the spacing of its markers, 0.5 data units.
MIN_CURVE_MARKER_SIZE_PT = 1.5
MAX_CURVE_MARKER_SIZE_PT = 5.5
SELECTED_MARKER_SIZE_PT = 9
# A curve's label is preferably to the right of its marker and above it. If the curve is in the way
# on all sides, the vertical offset grows by the factors in `CURVE_LABEL_GAP_RATIOS`.
CURVE_LABEL_OFFSET_PT = np.array([4, 6])
CURVE_LABEL_GAP_RATIOS = (1, 2, 3, 5)
CURVE_CLEARANCE_PT = 1.5
DIGIT_HEIGHT_EM = 0.75
TILE_WIDTH_FRACTION = 0.88  # A mean's image fills `TILE_WIDTH_FRACTION` of its grid cell's width.
UNIT_SQUARE_VERTICES = np.array([(0, 0), (1, 0), (1, -1), (0, -1)])
# A tile without a cluster color has a border with `NEUTRAL_BORDER_FRACTION` of the foreground
# color.
NEUTRAL_BORDER_FRACTION = 0.25
# Tags use at most `MAX_TAG_HEIGHT_FRACTION` of the height of a row of tiles.
MAX_TAG_HEIGHT_FRACTION = 0.25
# The color bar fills `COLOR_BAR_HEIGHT_FRACTION` of the space below a photo.
COLOR_BAR_HEIGHT_FRACTION = 0.76
# `LUMA_COEFFICIENTS` holds the Rec. 601 weights of red, green and blue.
LUMA_COEFFICIENTS = 0.299, 0.587, 0.114


class CurveLayer(Layer):
    """A curve up to the current step, with a label for its current value."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        theme = context.theme
        marker_size = np.clip(
            0.5 / context.data_units_per_pt[0], MIN_CURVE_MARKER_SIZE_PT, MAX_CURVE_MARKER_SIZE_PT
        )
        # Each value is a marker's size, shape and fill color.
        self.marker_style_by_kind = {
            "assign": (marker_size, "o", theme.paper),
            "update": (marker_size, "o", theme.ink),
            "merge": (marker_size, "D", theme.ink),
            "chosen": (SELECTED_MARKER_SIZE_PT, "o", context.colors[0]),
        }
        self.markers_by_kind = {
            kind: Markers(
                context,
                fc=color,
                ec=theme.ink,
                lw=marker_size / 5,
                clip_on=False,
                zorder=ZOrder.RINGS,
            )
            for kind, (_, _, color) in self.marker_style_by_kind.items()
        }
        (self.line,) = context.ax.plot(
            [], [], color=theme.ink, linewidth=1.3, zorder=ZOrder.POINTS, visible=False
        )
        self.font = context.get_font(theme.text_size + 1, bold=True)
        self.label = TextPool(context.ax, zorder=ZOrder.LABELS)

    def update(self, state: PanelState) -> Sequence[Artist]:
        context = self.context
        curve = state.side_contents[context.chart.kind]
        if not isinstance(curve, Curve):
            return []
        self.line.set_data(*curve.positions.T)
        artists: list[Artist] = [self.line]
        for kind, (size, shape, _) in self.marker_style_by_kind.items():
            positions = curve.positions[np.array(curve.marker_kinds, str) == kind]
            artists += self.markers_by_kind[kind].update(positions, size, shape)
        if curve.label:
            x, y = self._place_label(curve)
            artists += self.label.update(
                [TextItem(x, y, curve.label, self.font, context.theme.ink)]
            )
        return artists

    def _place_label(self, curve: Curve) -> Floats:
        """Return the left end of the label's baseline, at the first position clear of `curve`."""
        context = self.context
        units_per_pt = context.data_units_per_pt
        (left, bottom), (right, _) = context.chart.bounds
        dx, dy = CURVE_LABEL_OFFSET_PT * units_per_pt
        size = np.array([self.font.measure_width(curve.label), DIGIT_HEIGHT_EM * self.font.size])
        width, height = size * units_per_pt
        marker_x, marker_y = curve.positions[curve.labeled_index]
        right_x = min(marker_x + dx, right - width - dx)
        left_x = max(marker_x - dx - width, left)
        candidates = [
            (x, y)
            for gap_ratio in CURVE_LABEL_GAP_RATIOS
            for y in (marker_y + gap_ratio * dy, marker_y - gap_ratio * dy - height)
            for x in (right_x, left_x)
        ]
        path = Path(curve.positions[np.isfinite(curve.positions).all(axis=1)])
        for x, y in candidates:
            box = Bbox.from_bounds(x, y, width, height).padded(*CURVE_CLEARANCE_PT * units_per_pt)
            if y >= bottom and not path.intersects_bbox(box, filled=False):
                return np.array([x, y])
        return np.array(candidates[0])


class SilhouetteLayer(Layer):
    """A silhouette plot: a bar per point, sorted within clusters, and a line at the mean."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        ax = context.ax
        self.font = context.get_font(context.theme.text_size, bold=True)
        self.left, self.right = ax.get_xlim()
        # Reserve space above the bars for the label of the mean score.
        self.bars_height_pt = max(context.size_pt[1] - 1.3 * LINE_HEIGHT_PT, LINE_HEIGHT_PT)
        _, self.top = ax.set_ylim(0, context.size_pt[1] / self.bars_height_pt)
        self.polygons = PolyCollection([], linewidths=0)
        add_hidden_collection(ax, self.polygons)
        (self.mean_line,) = ax.plot(
            [], [], "--", color=context.theme.ink, linewidth=1, visible=False
        )
        self.label = TextPool(ax, ha="center", va="top")
        self.tags = ClusterTags(context)

    def update(self, state: PanelState) -> Sequence[Artist]:
        context = self.context
        bars = state.side_contents[context.chart.kind]
        if not isinstance(bars, SilhouetteBars):
            return []
        colors = context.get_cluster_colors(state)[list(bars.cluster_indices)]
        self.polygons.set(verts=bars.outlines, facecolor=colors)
        self.mean_line.set_data([bars.mean] * 2, [0, 1])
        label_half_width = self.font.measure_width(bars.label) / 2 * context.data_units_per_pt[0]
        label_x = np.clip(
            np.nan_to_num(bars.mean), self.left + label_half_width, self.right - label_half_width
        )
        label_item = TextItem(label_x, self.top, bars.label, self.font, context.theme.ink)
        return [
            self.polygons,
            self.mean_line,
            *self.label.update([label_item]),
            *self._update_tags(bars, colors),
        ]

    def _update_tags(self, bars: SilhouetteBars, colors: Floats) -> list[Artist]:
        """Center each tag on its cluster's bars, then shift the tags so that none overlap."""
        # Offsets are measured downward from the top of the bars, as fractions of their height.
        tag_count = len(colors)
        tag_height = min(LINE_HEIGHT_PT / self.bars_height_pt, 1 / max(tag_count, 1))
        min_offsets = tag_height * (np.arange(tag_count) + 0.5)
        preferred_offsets = np.array([1 - outline[:, 1].mean() for outline in bars.outlines])
        extra_offsets = np.maximum.accumulate(preferred_offsets - min_offsets)
        offsets = extra_offsets.clip(0, 1 - tag_height * tag_count) + min_offsets
        tag_x = self.left + TAG_WIDTH_PT / 2 * self.context.data_units_per_pt[0]
        return self.tags.update(
            np.column_stack([np.full(len(offsets), tag_x), 1 - offsets]),
            colors,
            [bars.cluster_ids[index] for index in bars.cluster_indices],
            max_width=TAG_WIDTH_PT,
            max_height=tag_height * self.bars_height_pt,
        )


class MeanImagesLayer(Layer):
    """Each mean as an image with a border of its cluster's color.

    The column count is chosen to give large images and few empty grid cells.
    """

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        k = context.panel.k
        height = context.size_pt[1]
        # The lengths and coordinates below are in points, until scaled by `data_units_per_pt`.
        column_count = max(range(1, k + 1), key=self._score_grid)
        self.cell_size = self._compute_cell_size(column_count)
        tile_size = TILE_WIDTH_FRACTION * self.cell_size
        row_height = height / math.ceil(k / column_count)
        row_indices, column_indices = np.divmod(np.arange(k), column_count)
        self.tag_height = min(row_height - self.cell_size, LINE_HEIGHT_PT)
        top_margin = (row_height - self.cell_size + self.tag_height) / 2
        top_edges = height - row_indices * row_height - top_margin
        upper_left_corners = np.column_stack([column_indices * self.cell_size + 1, top_edges])
        tile_vertices = (
            upper_left_corners[:, None] + tile_size * UNIT_SQUARE_VERTICES
        ) * context.data_units_per_pt
        tag_offset = np.array([tile_size, self.tag_height + 2]) / 2
        self.tag_positions = (upper_left_corners + tag_offset) * context.data_units_per_pt

        self.images = []
        for (left, top), _, (right, bottom), _ in tile_vertices:
            image = RasterImage(context.ax, ZOrder.POINTS)
            image.set_extent((left, right, bottom, top))
            self.images.append(image)
        self.borders = PolyCollection(
            list(tile_vertices), facecolors="none", zorder=ZOrder.RINGS, clip_on=False
        )
        # Cluster colors are meaningful only if another chart in the panel uses them.
        self.has_colored_borders = len(context.panel.charts) > 1
        border_width = context.theme.grid_width
        if self.has_colored_borders:
            border_width = min(2.5, self.cell_size / 25)
        self.borders.set(linewidth=border_width, joinstyle="miter")
        add_hidden_collection(context.ax, self.borders)
        self.tags = ClusterTags(context)

    def _compute_cell_size(self, column_count: int) -> float:
        width, height = self.context.size_pt
        row_height = height / math.ceil(self.context.panel.k / column_count)
        max_cell_size = max(row_height - LINE_HEIGHT_PT, (1 - MAX_TAG_HEIGHT_FRACTION) * row_height)
        return min(width / column_count, max_cell_size)

    def _score_grid(self, column_count: int) -> float:
        cell_count = column_count * math.ceil(self.context.panel.k / column_count)
        return self._compute_cell_size(column_count) / cell_count

    def update(self, state: PanelState) -> Sequence[Artist]:
        context = self.context
        theme = context.theme
        content = state.side_contents[context.chart.kind]
        if not isinstance(content, MeanImages):
            return []
        images = self.images[: len(content.intensities)]
        for image, intensities in zip(images, content.intensities, strict=True):
            image.set_pixels(
                to_opaque_rgba(theme.blend_with_background(theme.ink, intensities[::-1]))
            )
        colors = context.get_cluster_colors(state)[: len(images) if self.has_colored_borders else 0]
        neutral_color = theme.blend_foreground_hex(NEUTRAL_BORDER_FRACTION)
        self.borders.set(edgecolor=[*colors, *[neutral_color] * (context.panel.k - len(colors))])
        tags = self.tags.update(
            self.tag_positions[: len(images)],
            colors,
            content.labels,
            max_width=TILE_WIDTH_FRACTION * self.cell_size,
            max_height=self.tag_height,
        )
        return [self.borders, *images, *tags]


class PhotoLayer(Layer):
    """The quantized photo above a stacked bar of each color's fraction of the pixels."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        # The panel's chart has the photo's bounds, but `context.chart` is widened to equal aspect.
        photo_chart = next(chart for chart in context.panel.charts if chart.kind is ChartKind.PHOTO)
        (_, self.bar_bottom), (self.photo_width, photo_height) = photo_chart.bounds
        self.bar_height = -COLOR_BAR_HEIGHT_FRACTION * self.bar_bottom
        bar_height_pt = self.bar_height / context.data_units_per_pt[1]
        self.font = context.get_font(min(context.theme.tick_size, 0.8 * bar_height_pt))
        self.has_readable_texts = self.font.size <= bar_height_pt and context.is_readable(
            self.font.size
        )
        self.image = RasterImage(context.ax, ZOrder.POINTS)
        self.image.set_extent((0, self.photo_width, 0, photo_height))
        self.color_bar = PolyCollection([], linewidth=0, antialiased=False)
        add_hidden_collection(context.ax, self.color_bar)
        self.texts = create_centered_text_pool(context)

    def update(self, state: PanelState) -> Sequence[Artist]:
        context = self.context
        photo = state.side_contents[context.chart.kind]
        if not isinstance(photo, QuantizedImage):
            return []
        self.image.set_pixels(photo.pixels)
        widths = self.photo_width * photo.cluster_fractions
        left_edges = widths.cumsum() - widths
        colors = context.get_cluster_colors(state)
        bottom = self.bar_bottom
        top = bottom + self.bar_height
        rectangles = [
            [(left, bottom), (left, top), (right, top), (right, bottom)]
            for left, right in zip(left_edges, left_edges + widths, strict=True)
        ]
        self.color_bar.set(verts=rectangles, facecolor=colors)
        items = []
        for text, left, width, color in zip(photo.texts, left_edges, widths, colors, strict=False):
            is_wide_enough = (
                self.font.measure_width(text) + 2 < width / context.data_units_per_pt[0]
            )
            if is_wide_enough and self.has_readable_texts:
                text_color = "black" if color @ LUMA_COEFFICIENTS > 0.5 else "white"
                y = bottom + self.bar_height / 2
                items.append(TextItem(left + width / 2, y, text, self.font, text_color))
        return [self.image, self.color_bar, *self.texts.update(items)]
