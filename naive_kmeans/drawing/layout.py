"""Grid layout of the panels in a figure, and of the header and charts in a panel.

Lengths are in typographic points unless stated otherwise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.transforms import Bbox

from ..scene.types import Chart, Panel, Scene
from .axes import compute_margins, measure_row_labels
from .text import Offset, TextBox, create_header_boxes, sum_box_heights
from .themes import Margins, Theme

# Side charts go right of the main chart if a panel's width divided by its height exceeds
# `LANDSCAPE_ASPECT_RATIO`, and below it otherwise.
LANDSCAPE_ASPECT_RATIO = 1.15
# A panel is divided in proportion to `MAIN_CHART_SIZE_PX` and to the side charts' `min_size_px`.
MAIN_CHART_SIZE_PX = 586, 357
# `PAIRED_CHART_WIDTH_PX` is the width of each main chart when a data panel is beside one run with
# side charts.
PAIRED_CHART_WIDTH_PX = 440
# Two side charts share a column if their minimum heights sum to at most
# `MAX_SIDE_COLUMN_HEIGHT_PX`.
MAX_SIDE_COLUMN_HEIGHT_PX = 640
# A grid's column count may exceed its row count by at most `MAX_EXTRA_COLUMNS`.
MAX_EXTRA_COLUMNS = 3
# A chart's left margin grows by less than `MAX_ALIGNMENT_INDENT_PT` to align with another chart.
MAX_ALIGNMENT_INDENT_PT = 60
# `CHART_GAP_PT` separates a chart from its left and upper neighbors.
CHART_GAP_PT = Margins(left=18, top=14)
# `SUBHEADING_SCALE` scales the title size for the first header line if there is a title or a second
# panel.
SUBHEADING_SCALE = 0.8
MARGIN_ITERATION_COUNT = 3
MIN_BOX_SIZE_PT = 12
HEADER_GAP_PT = 2
# The `*INLINE_CAPTION*` constants fit a two-line caption beside a centered title, within the
# title's height.
MIN_INLINE_CAPTION_WIDTH_PT = 125
INLINE_CAPTION_OFFSET_PT = 0, -3.5


class PanelLayout(NamedTuple):
    """The boxes of a panel's charts, which exclude their ticks and titles, and of its header."""

    chart_boxes: list[Bbox]
    header_boxes: list[TextBox]
    header_offset: Offset


PanelPlacements = list[tuple[Bbox, PanelLayout]]  # Each pair is a panel's cell and its layout.


def choose_grid_shape(cell_count: int, per_row: int | None = None) -> tuple[int, int]:
    """Return the column and row counts of a grid for `cell_count` cells.

    Unless `per_row` is set, minimize the empty cell count, then the difference of the two counts.
    """
    column_counts = [per_row] if per_row else range(math.isqrt(cell_count), cell_count + 1)
    shapes = [
        (min(column_count, cell_count), math.ceil(cell_count / column_count))
        for column_count in column_counts
    ]
    near_square_shapes = [
        (column_count, row_count)
        for column_count, row_count in shapes
        if 0 <= column_count - row_count <= MAX_EXTRA_COLUMNS
    ]
    return min(near_square_shapes or shapes, key=math.prod)


def split_into_cells(box: Bbox, cell_count: int, column_count: int) -> list[Bbox]:
    """Split `box` into `cell_count` equal cells, in row-major order from the upper left."""
    width = box.width / column_count
    height = box.height / math.ceil(cell_count / column_count)
    cells = []
    for cell_index in range(cell_count):
        row_index, column_index = divmod(cell_index, column_count)
        left = box.x0 + column_index * width
        bottom = box.y1 - (row_index + 1) * height
        cells.append(Bbox.from_bounds(left, bottom, width, height))
    return cells


def group_side_charts(side_charts: Sequence[Chart]) -> list[list[Chart]]:
    """Group `side_charts` into columns of up to two, within `MAX_SIDE_COLUMN_HEIGHT_PX`."""
    columns: list[list[Chart]] = []
    for chart in side_charts:
        last_column = columns[-1] if columns else []
        if (
            len(last_column) == 1
            and last_column[0].min_size_px[1] + chart.min_size_px[1] <= MAX_SIDE_COLUMN_HEIGHT_PX
        ):
            last_column.append(chart)
        else:
            columns.append([chart])
    return columns


def compute_side_column_widths(side_charts: Sequence[Chart]) -> list[float]:
    """Compute the minimum width in pixels of each column of `side_charts`."""
    return [
        max(chart.min_size_px[0] for chart in column) for column in group_side_charts(side_charts)
    ]


def is_pair_with_side_charts(panels: Sequence[Panel]) -> bool:
    """Return whether `panels` are a data panel followed by one run with side charts."""
    return len(panels) == 2 and len(panels[0].charts) < len(panels[1].charts)


def lay_out_panel(box: Bbox, panel: Panel, scene: Scene, theme: Theme) -> PanelLayout:
    """Divide `box` among the header and the charts of `panel`."""
    main_chart, *side_charts = panel.charts
    header_boxes, body_box = reserve_header_space(box, main_chart, scene, theme)
    is_landscape = box.width > LANDSCAPE_ASPECT_RATIO * box.height
    if panel.has_equal_charts:
        column_count = choose_grid_shape(len(panel.charts))[0] if is_landscape else 1
        cells = split_into_cells(body_box, len(panel.charts), column_count)
    elif is_landscape:
        main_width_px = PAIRED_CHART_WIDTH_PX if len(scene.panels) > 1 else MAIN_CHART_SIZE_PX[0]
        cells = _split_into_columns(body_box, side_charts, main_width_px)
    else:
        heights_px = [MAIN_CHART_SIZE_PX[1], *(chart.min_size_px[1] for chart in side_charts)]
        cells = _split_into_rows(body_box, heights_px)
    return fit_charts_to_cells(body_box, cells, panel, header_boxes, theme)


def reserve_header_space(
    box: Bbox, main_chart: Chart, scene: Scene, theme: Theme
) -> tuple[list[TextBox], Bbox]:
    """Return the header boxes of a panel, and the part of `box` that remains for its charts."""
    content_box = inset_box(box, theme.padding)
    margins = compute_margins(main_chart, content_box.width, content_box.height, theme)
    indent = margins.left - measure_row_labels(main_chart, theme)
    title_scale = SUBHEADING_SCALE if scene.title or len(scene.panels) > 1 else 1
    header_boxes = create_header_boxes(
        scene.headers, content_box.width - indent, theme, title_scale
    )
    text_height = sum_box_heights(header_boxes)
    header_height = text_height + HEADER_GAP_PT if text_height else 0
    return header_boxes, inset_box(content_box, Margins(top=header_height))


def fit_charts_to_cells(
    body_box: Bbox, cells: Sequence[Bbox], panel: Panel, header_boxes: list[TextBox], theme: Theme
) -> PanelLayout:
    """Inset each of `cells` by the margins of the corresponding chart in `panel.charts`.

    Charts in one column share their left edge, and charts in one row share their bottom edge.
    """
    cells = [_inset_by_chart_gap(cell, body_box) for cell in cells]
    chart_margins = []
    for cell, chart in zip(cells, panel.charts, strict=True):
        margins = Margins()
        # Iterate, because a smaller chart may need different ticks or more lines for a label.
        for _ in range(MARGIN_ITERATION_COUNT):
            size = np.array(inset_box(cell, margins).size)
            margins = compute_margins(chart.to_equal_aspect(size), size[0], size[1], theme)
        chart_margins.append(margins)

    chart_boxes = []
    cells_and_margins = list(zip(cells, chart_margins, strict=True))
    for chart, (cell, margins) in zip(panel.charts, cells_and_margins, strict=True):
        left = max(
            other_margins.left
            for other_cell, other_margins in cells_and_margins
            if abs(other_cell.x0 - cell.x0) < 1
            and other_margins.left < margins.left + MAX_ALIGNMENT_INDENT_PT
        )
        bottom = max(
            other_margins.bottom
            for other_cell, other_margins in cells_and_margins
            if abs(other_cell.y0 - cell.y0) < 1
        )
        if chart.x.fixed_ticks == {}:  # A table or a photo has no x axis to align.
            bottom = margins.bottom
        chart_boxes.append(inset_box(cell, margins._replace(left=left, bottom=bottom)))

    header_width = max(box.width for box in header_boxes)
    max_dx = body_box.x1 - header_width - chart_boxes[0].x0
    dx = min(-measure_row_labels(panel.charts[0], theme), max_dx)
    return PanelLayout(chart_boxes, header_boxes, header_offset=(dx, chart_margins[0].top))


def _inset_by_chart_gap(cell: Bbox, body_box: Bbox) -> Bbox:
    """Inset the left and top edges of `cell` unless they lie on the edge of `body_box`."""
    left = CHART_GAP_PT.left if cell.x0 > body_box.x0 + 1 else 0
    top = CHART_GAP_PT.top if cell.y1 < body_box.y1 - 1 else 0
    return inset_box(cell, Margins(left=left, top=top))


def lay_out_caption_beside_title(
    box: Bbox, scene: Scene, theme: Theme, title_width: float
) -> PanelLayout | None:
    """Lay out a single panel with its caption left of a centered title, displacing no chart.

    Return None if the caption does not fit there.
    """
    (panel,) = scene.panels
    scene_without_headers = scene._replace(panels=[])
    chart_boxes = lay_out_panel(box, panel, scene_without_headers, theme).chart_boxes
    available_width = (chart_boxes[0].width - title_width) / 2 - CHART_GAP_PT.left
    if available_width < MIN_INLINE_CAPTION_WIDTH_PT:
        return None
    header_boxes = [
        TextBox(texts, available_width, theme, theme.text_size - 1, max_lines=2)
        for texts in zip(*scene.headers, strict=True)
    ]
    return PanelLayout(chart_boxes, header_boxes, INLINE_CAPTION_OFFSET_PT)


def inset_box(box: Bbox, margins: Margins) -> Bbox:
    """Return `box` without `margins`, but at least `MIN_BOX_SIZE_PT` wide and high."""
    width = max(MIN_BOX_SIZE_PT, box.width - margins.left - margins.right)
    height = max(MIN_BOX_SIZE_PT, box.height - margins.bottom - margins.top)
    return Bbox.from_bounds(box.x0 + margins.left, box.y0 + margins.bottom, width, height)


def _split_into_columns(
    body_box: Bbox, side_charts: Sequence[Chart], main_width_px: float
) -> list[Bbox]:
    """Split `body_box` into a cell for the main chart and, to its right, one per side chart."""
    right_edges = np.cumsum([main_width_px, *compute_side_column_widths(side_charts)])
    main_cell, *column_boxes = body_box.splitx(*right_edges[:-1] / right_edges[-1])
    cells = [main_cell]
    for column_box, charts in zip(column_boxes, group_side_charts(side_charts), strict=True):
        cells += _split_into_rows(column_box, [chart.min_size_px[1] for chart in charts])
    return cells


def _split_into_rows(box: Bbox, relative_heights: Sequence[float]) -> list[Bbox]:
    """Split `box` from top to bottom in proportion to `relative_heights`."""
    top_edges = np.cumsum(relative_heights[::-1]) / sum(relative_heights)
    return box.splity(*top_edges[:-1])[::-1]
