"""A table layer with one column per cluster, and the tags that identify clusters in side charts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh

from ...algorithm import Floats
from ...scene.types import ChartKind, LayerName, PanelState, TableContent
from ..axes import measure_row_labels
from ..text import Font
from .artists import Markers, TextItem, TextPool
from .base import Layer, LayerContext, ZOrder
from .points import get_class_colors, get_class_shapes

# Text remains readable on a cell whose fraction of the cluster's color is between
# `MIN_CELL_COLOR_FRACTION` and `MAX_CELL_COLOR_FRACTION`.
MIN_CELL_COLOR_FRACTION = 0.06
MAX_CELL_COLOR_FRACTION = 0.6
MAX_LABELED_CELLS = 500  # More than `MAX_LABELED_CELLS` text artists would take too long to draw.
MIN_CELL_TEXT_GAP_EM = 0.9  # A narrower gap between two numbers looks like a digit separator.
TEXT_HEIGHT_FRACTION = 0.8  # The font size is at most `TEXT_HEIGHT_FRACTION` of the row's height.

LINE_HEIGHT_PT = 14
MAX_ROW_HEIGHT_PT = 60
TAG_WIDTH_PT = 25
TAG_MARKER_SIZE_PT = 9
# `TAG_MARKER_SPACE_PT` is the width of a tag's marker including its padding.
TAG_MARKER_SPACE_PT = 13
LEGEND_MARKER_SIZE_PT = 7


def create_centered_text_pool(context: LayerContext) -> TextPool:
    """Create a pool of texts that are centered on their data coordinates."""
    return TextPool(context.ax, ha="center", va="center_baseline")


class ClusterTags:
    """The mean marker and the ID of each cluster."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        self.markers = Markers(
            context, ec=context.theme.ink, lw=0.7, clip_on=False, zorder=ZOrder.LABELS
        )
        self.texts = create_centered_text_pool(context)

    def update(
        self,
        positions: Floats,
        colors: Floats,
        cluster_ids: Sequence[str],
        max_width: float,
        max_height: float,
    ) -> list[Artist]:
        """Center each tag on its row of `positions`, and return the artists to show.

        A tag must fit in `max_width` × `max_height` points. If it does not, the marker is omitted,
        and if the ID would then be unreadable, the result is empty.
        """
        context = self.context
        theme = context.theme
        text_width_em = max(map(Font(theme.font, size=1).measure_width, cluster_ids), default=0)
        font_size = min(
            theme.tick_size, max_width / (text_width_em or 1), TEXT_HEIGHT_FRACTION * max_height
        )
        if not context.is_readable(font_size):
            return []
        artists = []
        if len(colors) and max_width >= text_width_em * font_size + TAG_MARKER_SPACE_PT:
            # To center a tag, shift its marker and its text by half of each other's width.
            half_pt_offset = np.array([context.data_units_per_pt[0] / 2, 0])
            artists += self.markers.update(
                positions - half_pt_offset * text_width_em * font_size,
                sizes=min(TAG_MARKER_SIZE_PT, TEXT_HEIGHT_FRACTION * max_height),
                shapes="X",
                colors=colors,
            )
            positions = positions + half_pt_offset * TAG_MARKER_SPACE_PT
        font = context.get_font(font_size)
        artists += self.texts.update(
            TextItem(x, y, cluster_id, font, theme.ink)
            for (x, y), cluster_id in zip(positions, cluster_ids, strict=True)
        )
        return artists


class TableLayer(Layer):
    """A table of cells shaded in their cluster's color, with an optional legend of classes."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        ax = context.ax
        k = context.panel.k
        width, height = context.size_pt
        self.row_count = len(context.chart.y.fixed_ticks or ())
        has_legend = LayerName.SHAPES in context.chart.layers
        # Reserve a two-line header, a footer for a class table, and a left margin for the legend.
        self.line_height = min(LINE_HEIGHT_PT, height / 5)
        header_height = 2 * self.line_height
        self.footer_height = (
            1.3 * self.line_height if context.chart.kind is ChartKind.CLASSES else 0
        )
        legend_width = 2 * LEGEND_MARKER_SIZE_PT if has_legend else 0
        self.cell_width = max(width - legend_width, 1) / k
        rows_height = height - header_height - self.footer_height
        self.cell_height = min(rows_height / self.row_count, MAX_ROW_HEIGHT_PT)
        # One data unit is one cell, and the origin is the upper left corner of the first cell.
        ax.set_xlim(-legend_width / self.cell_width, k)
        ax.set_ylim((header_height - height) / self.cell_height, header_height / self.cell_height)
        context.data_units_per_pt = 1 / np.array([self.cell_width, self.cell_height])
        self.font = context.get_font(
            min(context.theme.tick_size, TEXT_HEIGHT_FRACTION * self.cell_height)
        )
        ax.tick_params(labelsize=self.font.size)
        ax.yaxis.label.set_y(1 - (header_height + self.row_count * self.cell_height / 2) / height)

        self.legend = Markers(context, lw=0) if has_legend else None
        # The coordinates of a mesh are immutable, and a merge reduces the column count.
        self.mesh_by_column_count: dict[int, QuadMesh] = {}
        self.cell_texts = create_centered_text_pool(context)
        self.tags = ClusterTags(context)
        self.heading = create_centered_text_pool(context)
        self.footer = TextPool(ax, ha="right", va="bottom")

    def update(self, state: PanelState) -> Sequence[Artist]:
        artists = self._update_legend(state)
        table = state.side_contents[self.context.chart.kind]
        if not isinstance(table, TableContent):
            return artists
        colors = self.context.get_cluster_colors(state)
        # With fewer than k clusters, the columns widen to fill the table.
        column_edges = np.linspace(0, self.context.panel.k, len(colors) + 1)
        column_centers = column_edges[1:] - column_edges[1] / 2
        column_width = column_edges[1] * self.cell_width
        artists.append(self._update_mesh(table.intensities, colors, column_edges))
        if table.intensities.size <= MAX_LABELED_CELLS:
            artists += self._update_cell_texts(table.texts, column_centers, column_width)
        tag_y = self.line_height / 2 / self.cell_height
        artists += self.tags.update(
            np.column_stack([column_centers, np.full(len(column_centers), tag_y)]),
            colors,
            table.cluster_ids,
            max_width=column_width,
            max_height=self.line_height,
        )
        return [*artists, *self._update_heading(table.heading), *self._update_footer(table.label)]

    def _update_legend(self, state: PanelState) -> list[Artist]:
        """Show each class's marker to the left of its table row."""
        if self.legend is None:
            return []
        context = self.context
        x = -LEGEND_MARKER_SIZE_PT * context.data_units_per_pt[0]
        positions = np.array([(x, -row_index - 0.5) for row_index in range(self.row_count)])
        size = min(LEGEND_MARKER_SIZE_PT, TEXT_HEIGHT_FRACTION * self.font.size)
        shapes = get_class_shapes(context.panel.class_count)[: self.row_count]
        class_colors = get_class_colors(context)[: self.row_count]
        colors = class_colors if state.has_class_legend else context.theme.muted
        return self.legend.update(positions, size, shapes, colors)

    def _update_mesh(self, intensities: Floats, colors: Floats, column_edges: Floats) -> QuadMesh:
        theme = self.context.theme
        color_fractions = (
            MIN_CELL_COLOR_FRACTION
            + (MAX_CELL_COLOR_FRACTION - MIN_CELL_COLOR_FRACTION) * intensities
        )
        cell_colors = theme.blend_with_background(colors, color_fractions)
        if len(colors) not in self.mesh_by_column_count:
            row_edges = -np.arange(self.row_count + 1)
            mesh = self.context.ax.pcolormesh(
                column_edges, row_edges, cell_colors, antialiased=True
            )
            line_width = min(1.5, self.cell_width / 10, self.cell_height / 10)
            mesh.set(edgecolor=theme.paper, linewidth=line_width)
            self.mesh_by_column_count[len(colors)] = mesh
        mesh = self.mesh_by_column_count[len(colors)]
        mesh.set_array(cell_colors)
        return mesh

    def _update_cell_texts(
        self, texts: Sequence[Sequence[str]], column_centers: Floats, column_width: float
    ) -> Sequence[Artist]:
        """Show the rows of `texts`, shrunk to fit `column_width`, unless they are unreadable."""
        text_width = max(self.font.measure_width(text) for row in texts for text in row)
        required_width = text_width + MIN_CELL_TEXT_GAP_EM * self.font.size
        font_size = self.font.size * min(1, column_width / required_width)
        if not self.context.is_readable(font_size):
            return []
        font = self.context.get_font(font_size)
        return self.cell_texts.update(
            TextItem(x, -row_index - 0.5, text, font, self.context.theme.ink)
            for row_index, row in enumerate(texts)
            for x, text in zip(column_centers, row, strict=True)
        )

    def _update_heading(self, text: str) -> Sequence[Artist]:
        theme = self.context.theme
        font = self.context.get_font(min(theme.text_size, self.line_height))
        y = 1.55 * self.line_height / self.cell_height
        return self.heading.update([TextItem(self.context.panel.k / 2, y, text, font, theme.muted)])

    def _update_footer(self, text: str) -> Sequence[Artist]:
        context = self.context
        theme = context.theme
        width_em = Font(theme.font, size=1, bold=True).measure_width(text) or 1
        available_width = context.size_pt[0] + measure_row_labels(context.chart, theme)
        font = context.get_font(min(theme.text_size, available_width / width_em), bold=True)
        y = -self.row_count - self.footer_height / self.cell_height
        return self.footer.update([TextItem(context.panel.k, y, text, font, theme.ink)])
