"""Flow layout that wraps panels and their charts into rows of a given width.

All lengths are in typographic points.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.transforms import Bbox

from ..scene.types import Chart, Panel, Scene
from .axes import compute_margins
from .layout import (
    CHART_GAP_PT,
    PanelPlacements,
    choose_grid_shape,
    fit_charts_to_cells,
    is_pair_with_side_charts,
    reserve_header_space,
    split_into_cells,
)
from .themes import PT_PER_PX, Theme

MIN_PANEL_WIDTH_PT = 200
MIN_MAIN_CHART_WIDTH_PT = 235
PLOT_HEIGHT_RANGE_PT = 100, 245
# A side chart may shrink to `MIN_SIDE_CHART_WIDTH_FRACTION` of the width in its `min_size_px`.
MIN_SIDE_CHART_WIDTH_FRACTION = 0.7


def compute_wrapped_layout(
    scene: Scene, width: float, top: float, theme: Theme
) -> tuple[PanelPlacements, float]:
    """Return each panel's cell and layout, downward from `top`, and the last row's bottom edge."""
    panels = scene.panels
    is_pair = is_pair_with_side_charts(panels)
    max_column_count, _ = choose_grid_shape(len(panels), scene.per_row)
    column_count = np.clip(int(width / MIN_PANEL_WIDTH_PT), 1, max_column_count)
    rows = [panels[start : start + column_count] for start in range(0, len(panels), column_count)]
    has_data_panel = not any(panels[0].screen_reader_texts.values())
    if column_count == 1 and has_data_panel:
        rows.append(rows.pop(0))  # Move the static data panel below the animated panels.
    placement_by_panel = {}
    for row in rows:
        row_box = Bbox.from_bounds(0, top - width, width, width)
        cells = split_into_cells(row_box, len(row), column_count)
        for cell, panel in zip(cells, row, strict=True):
            header_boxes, body_box = reserve_header_space(cell, panel.charts[0], scene, theme)
            # In a pair, the side charts also use the space below the data panel.
            left_extension = cell.x0 if is_pair else 0
            chart_cells = _compute_chart_cells(panel, body_box, theme, left_extension)
            layout = fit_charts_to_cells(body_box, chart_cells, panel, header_boxes, theme)
            placement_by_panel[panel] = cell, layout
            top = min(top, chart_cells[-1].y0 - theme.padding.bottom)
    return [placement_by_panel[panel] for panel in panels], top


def _compute_chart_cells(
    panel: Panel, body_box: Bbox, theme: Theme, left_extension: float
) -> list[Bbox]:
    """Compute a cell for each chart, in rows from the top of `body_box`.

    A row is as high as its tallest chart. Rows after the first extend `left_extension` points
    further left, and if that is nonzero, the main chart is alone in the first row.
    """
    max_row_width = body_box.width + left_extension
    min_widths = [
        MIN_SIDE_CHART_WIDTH_FRACTION * PT_PER_PX * chart.min_size_px[0] for chart in panel.charts
    ]
    if not panel.has_equal_charts:
        min_widths[0] = max_row_width if left_extension else MIN_MAIN_CHART_WIDTH_PT
    cells: list[Bbox] = []
    for chart_indices in _group_into_rows(min_widths, max_row_width):
        is_first_row = not cells
        left = body_box.x0 if is_first_row else body_box.x0 - left_extension
        top = body_box.y1 if is_first_row else cells[-1].y0
        top_gap = 0 if is_first_row else CHART_GAP_PT.top
        width_scale = (body_box.x1 - left) / sum(min_widths[index] for index in chart_indices)
        heights = [
            PT_PER_PX * panel.charts[index].min_size_px[1] + top_gap for index in chart_indices
        ]
        if is_first_row and not panel.has_equal_charts:
            heights[0] = compute_plot_height(panel.charts[0], width_scale * min_widths[0], theme)
        row_height = max(heights)
        for chart_index in chart_indices:
            cell_width = width_scale * min_widths[chart_index]
            cells.append(Bbox.from_bounds(left, top - row_height, cell_width, row_height))
            left = cells[-1].x1
    return cells


def _group_into_rows(min_widths: Sequence[float], max_row_width: float) -> list[list[int]]:
    """Return the chart indices of each row.

    Rows are filled greedily from the last chart, so that the first chart gets any unused width.
    """
    rows: list[list[int]] = []
    for chart_index in reversed(range(len(min_widths))):
        used_width = sum(min_widths[index] for index in rows[0]) if rows else 0
        if rows and min_widths[chart_index] + used_width <= max_row_width:
            rows[0].insert(0, chart_index)
        else:
            rows.insert(0, [chart_index])
    return rows


def compute_plot_height(chart: Chart, width: float, theme: Theme) -> float:
    """Compute the height of `chart` at `width` points, including its ticks and labels."""
    margins = compute_margins(chart, width, width * chart.aspect_ratio, theme)
    axes_height = np.clip((width - margins.left) * chart.aspect_ratio, *PLOT_HEIGHT_RANGE_PT)
    return axes_height + margins.bottom + margins.top
