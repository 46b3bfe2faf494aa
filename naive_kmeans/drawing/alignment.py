"""Alignment of panels in a grid, so that they differ only in the content being compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from matplotlib.transforms import Bbox

from ..scene.types import Chart, ChartKind, Panel
from .layout import PanelLayout, PanelPlacements


def align_panels(panels: Sequence[Panel], placements: PanelPlacements) -> Iterator[PanelLayout]:
    """Yield a layout for each of `panels`, with equal boxes for corresponding charts.

    Charts correspond if they have the same index and kind. All panels use the narrowest header
    boxes, so that their headers wrap identically.
    """
    # Each value is the intersection of corresponding boxes, relative to the cell's upper left.
    shared_boxes: dict[tuple[int, ChartKind], Bbox] = {}
    for panel, (cell, layout) in zip(panels, placements, strict=True):
        charts_and_boxes = zip(panel.charts, layout.chart_boxes, strict=True)
        for chart_index, (chart, box) in enumerate(charts_and_boxes):
            chart_key = chart_index, chart.kind
            relative_box = box.translated(-cell.x0, -cell.y1)
            previous_box = shared_boxes.get(chart_key, relative_box)
            shared_boxes[chart_key] = Bbox.intersection(relative_box, previous_box) or relative_box
    header_boxes = min(
        (layout.header_boxes for _, layout in placements),
        key=lambda boxes: boxes[0].available_width,
    )

    for panel, (cell, layout) in zip(panels, placements, strict=True):
        chart_boxes = [
            shared_boxes[chart_index, chart.kind].translated(cell.x0, cell.y1)
            for chart_index, chart in enumerate(panel.charts)
        ]
        dx, dy = layout.header_offset
        if dx:  # A header with a nonzero `dx` keeps its absolute position.
            dx = dx + layout.chart_boxes[0].x0 - chart_boxes[0].x0
        yield PanelLayout(chart_boxes, header_boxes, header_offset=(dx, dy))


def remove_duplicate_labels(panels: Sequence[Panel], cells: Sequence[Bbox]) -> Iterator[Panel]:
    """Yield copies of `panels` without the chart labels that the grid of `cells` would repeat.

    A repeated title, legend and y label stay only on the first panel of a row, and a repeated
    x label only on the last panel of a column.
    """
    all_charts = [chart for panel in panels for chart in panel.charts]
    for panel, cell in zip(panels, cells, strict=True):
        first_in_row = next(
            other_panel
            for other_panel, other_cell in zip(panels, cells, strict=True)
            if other_cell.y1 == cell.y1
        )
        row_labels = [_get_row_labels(chart) for chart in first_in_row.charts]
        has_panel_below = any(
            other_cell.x0 == cell.x0 and other_cell.y1 < cell.y1 for other_cell in cells
        )
        charts = []
        for chart_index, chart in enumerate(panel.charts):
            has_shared_x_label = all(
                other_chart.x.name == chart.x.name
                for other_chart in all_charts
                if other_chart.kind is chart.kind
            )
            if panel is not first_in_row and _get_row_labels(chart) in row_labels:
                chart = chart._replace(title="", legend_text="", y=chart.y._replace(name=""))
            is_last_chart = chart_index == len(panel.charts) - 1
            if is_last_chart and has_panel_below and has_shared_x_label:
                chart = chart._replace(x=chart.x._replace(name=""))
            charts.append(chart)
        yield replace(panel, charts=tuple(charts))


def _get_row_labels(chart: Chart) -> tuple[str, ...]:
    """Return the labels of `chart` that a row of panels can share."""
    return chart.title, chart.legend_text, chart.y.name
