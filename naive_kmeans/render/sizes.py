"""The natural (default) size of a scene in pixels, and the scaling of figures to other sizes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ..drawing.figure import create_title_and_footnote_boxes
from ..drawing.layout import (
    MAIN_CHART_SIZE_PX,
    choose_grid_shape,
    compute_side_column_widths,
    group_side_charts,
    is_pair_with_side_charts,
    reserve_header_space,
)
from ..drawing.text import sum_box_heights
from ..drawing.themes import PT_PER_PX, Theme
from ..drawing.wrapped_layout import compute_plot_height
from ..scene.types import MAX_SPARSE_MARKERS, Chart, ChartKind, Scene
from .notebook_figure import NotebookFigure

Size = tuple[int, int]

NATURAL_DPI = 100  # A figure at its natural size is rendered at `NATURAL_DPI`.
PHOTO_FIGURE_SIZE_PX = (960, 480)
DEFAULT_SIDE_CHART_WIDTH_PX = 340  # `Theme.figure_sizes_px` assumes `DEFAULT_SIDE_CHART_WIDTH_PX`.
# The margins around a plot contain its header, tick labels and axis labels.
HORIZONTAL_MARGINS_PX = 80
VERTICAL_MARGINS_PX = 150
HEADER_HEIGHT_PX = 80
# `MARKER_LABEL_PADDING_PX` is added to the size of a plot with many labels.
MARKER_LABEL_PADDING_PX = (200, 140)
MAX_MAIN_CHART_WIDTH_PX = 820
# The `MIN_EQUAL_*` sizes apply to a figure that has side charts but no main chart.
MIN_EQUAL_CHARTS_FIGURE_SIZE_PX = (720, 450)
MIN_EQUAL_CHART_SIZE_PX = (440, 370)
DEFAULT_MULTI_PANEL_WIDTH_PX = 1200


def compute_natural_size(scene: Scene, theme: Theme) -> Size:
    """Return the (width, height) in pixels at which `scene` needs no scaling."""
    panel = scene.panels[-1]
    main_chart, *side_charts = panel.charts
    if len(scene.panels) > 1:
        return _compute_multi_panel_size(scene, theme)
    if panel.has_equal_charts:
        column_count, row_count = choose_grid_shape(len(panel.charts))
        cell_size = np.max(
            [MIN_EQUAL_CHART_SIZE_PX, *(chart.min_size_px for chart in panel.charts)], axis=0
        )
        grid_size = cell_size * (column_count, row_count) + (0, HEADER_HEIGHT_PX)
        width, height = np.maximum(MIN_EQUAL_CHARTS_FIGURE_SIZE_PX, grid_size)
        return round(width), round(height)

    width, height = theme.figure_sizes_px[min(len(side_charts), len(theme.figure_sizes_px) - 1)]
    if len(panel.marker_labels.texts) > MAX_SPARSE_MARKERS:
        width += MARKER_LABEL_PADDING_PX[0]
        height += MARKER_LABEL_PADDING_PX[1]
    if not side_charts:
        return width, height
    if main_chart.kind is ChartKind.PHOTO and len(side_charts) == 1:
        width, height = PHOTO_FIGURE_SIZE_PX
    main_width = width - DEFAULT_SIDE_CHART_WIDTH_PX
    height = max(height, _compute_side_charts_height(side_charts))
    if len(side_charts) > 1 and main_chart.min_fill_fraction is not None:
        # Widen the main chart so that it spans the available height at its aspect ratio.
        plot_width = (height - VERTICAL_MARGINS_PX) / main_chart.aspect_ratio
        required_width = plot_width + HORIZONTAL_MARGINS_PX
        main_width = np.clip(required_width, main_width, MAX_MAIN_CHART_WIDTH_PX)
    return round(main_width + sum(compute_side_column_widths(side_charts))), height


def _compute_multi_panel_size(scene: Scene, theme: Theme) -> Size:
    """Return the size of the panel grid of `scene`, using the upper quartile of plot heights."""
    panels = scene.panels
    side_charts = panels[-1].charts[1:]
    column_count, row_count = choose_grid_shape(len(panels), scene.per_row)
    cell_width = np.clip(DEFAULT_MULTI_PANEL_WIDTH_PX / column_count, *theme.panel_width_range_px)
    cell_box = Bbox.from_bounds(0, 0, PT_PER_PX * cell_width, PT_PER_PX * cell_width)
    _, body_box = reserve_header_space(cell_box, panels[0].charts[0], scene, theme)
    plot_heights_pt = [
        compute_plot_height(panel.charts[0], body_box.width, theme) for panel in panels
    ]
    plot_height = np.quantile(plot_heights_pt, 0.75) / PT_PER_PX
    header_height = cell_width - body_box.height / PT_PER_PX
    width = cell_width * column_count
    row_height = header_height + plot_height
    if is_pair_with_side_charts(panels) and column_count == 2:
        width += sum(compute_side_column_widths(side_charts))
        row_height = max(row_height, _compute_side_charts_height(side_charts))
    elif side_charts:
        # Side charts are stacked below the plot, and divide the height by their minimum sizes.
        side_charts_height = sum(chart.min_size_px[1] for chart in side_charts)
        row_height = header_height + max(plot_height, MAIN_CHART_SIZE_PX[1]) + side_charts_height
    text_boxes = create_title_and_footnote_boxes(scene, width * PT_PER_PX, theme)
    title_and_footnote_height = sum_box_heights(text_boxes) / PT_PER_PX
    return round(width), round(row_count * row_height + title_and_footnote_height)


def _compute_side_charts_height(side_charts: Sequence[Chart]) -> int:
    """Return the height in pixels of the tallest column of `side_charts`, with the header."""
    column_heights = [
        sum(chart.min_size_px[1] for chart in column) for column in group_side_charts(side_charts)
    ]
    return round(max(column_heights) + HEADER_HEIGHT_PX)


def compute_scale(size: Size, natural_size: Size) -> float:
    """Return the scale factor for text and markers in a figure of `size` pixels.

    Below `natural_size`, they scale sublinearly to remain legible, up to 1.3 times the
    proportional scale.
    """
    scale = min(size[0] / natural_size[0], size[1] / natural_size[1])
    return scale if scale >= 1 else min(scale**0.55, 1.3 * scale)


def create_figure(size: Size, natural_size: Size) -> Figure:
    """Create a figure of exactly `size` pixels, with its dpi scaled relative to `natural_size`."""
    dpi = NATURAL_DPI * compute_scale(size, natural_size)
    epsilon = 1e-6  # Without `epsilon`, truncation to an integer could remove one pixel.
    return NotebookFigure(figsize=((size[0] + epsilon) / dpi, (size[1] + epsilon) / dpi), dpi=dpi)
