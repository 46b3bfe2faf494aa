"""The `draw` API, which draws one step on a caller-supplied matplotlib Axes."""

import sys
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from .clustering.run import Run
from .data.columns import ColumnSelector
from .drawing.axes import compute_margins, get_axes_size
from .drawing.fonts import FontFallbacks, suppress_font_warnings
from .drawing.layout import MAIN_CHART_SIZE_PX, SUBHEADING_SCALE, inset_box
from .drawing.original_units import convert_to_original_units
from .drawing.panel import PanelView
from .drawing.text import (
    ELEMENT_GAP_PT,
    POINTS_PER_INCH,
    TextLine,
    create_header_boxes,
    sum_box_heights,
)
from .drawing.text_contrast import TextContrastAdjuster
from .drawing.theme_loader import ThemeInput
from .drawing.themes import Margins, Theme
from .equivalents import format_equivalent_hint
from .public_api import wrap_public_function
from .render.sizes import DEFAULT_SIDE_CHART_WIDTH_PX
from .scene import build
from .scene.timeline import parse_step, select_step_indices
from .scene.types import Chart, TimePoint
from .style import StringList, resolve_style
from .words import join_sentences

SUBPLOT_TOP_MARGIN_PT = 20  # A default subplot has a free top margin of `SUBPLOT_TOP_MARGIN_PT`.
STEP_SAMPLE_SIZE = 9
# `HEADER_WIDTH_FRACTION` estimates the subplot width that remains beside the y axis margin.
HEADER_WIDTH_FRACTION = 0.92
FIGURE_SIZE_INCHES = (6.4, 4.8)
SIDE_CHART_WIDTH_INCHES = 3.6
# The gap between charts, as a fraction of the chart width, contains the next chart's tick labels.
CHART_GAP_FRACTION = 0.4


@wrap_public_function
def draw(
    run: Run,
    step: int | str = -1,
    ax: Axes | None = None,
    *,
    theme: ThemeInput = "light",
    caption: bool = True,
    view: ColumnSelector | None = None,
    show: StringList = (),
    hide: StringList = (),
    axes: StringList | None = None,
) -> Axes:
    """Draw one `step` of `run` on the matplotlib Axes `ax`, and return that Axes.

    Parameters
    ----------
    run : Run
        The run to draw.
    step : int or "data"
        An index into `run.steps`, or "data" for the unclustered points. The default is the last.
    ax : Axes, optional
        The target Axes, which is subdivided for side charts. By default a new figure is created.
    caption : bool
        Whether to draw the header text above the plot. Pass False to set a custom title.
    theme, view, show, hide, axes
        See `animate`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> ax = nk.draw(nk.kmeans(nk.load("iris")), step=1, show="spokes")
    >>> ax.figure.savefig("first-assign.png")
    """
    Run.validate_instance(run)
    if isinstance(step, Axes):
        raise ValueError(f"step must not be an Axes{format_equivalent_hint('step=Axes')}")
    time_point = parse_step(step, len(run.steps))
    base_theme, options = resolve_style([run], theme, view=view, show=show, hide=hide, axes=axes)
    # The caller may save the figure in any format and at any resolution.
    vector_theme = base_theme.to_vector_theme()
    options = replace(options, show_captions=options.show_captions and caption)
    # Size the header for a sample of all steps, so that adjacent subplots of one run align.
    sample_step_indices = select_step_indices([run], STEP_SAMPLE_SIZE, options)
    scene = build.build_scene([run], [time_point, *map(TimePoint, sample_step_indices)], options)
    if options.show_data_panel:
        raise ValueError(
            'show="data" needs 2 panels, but draw creates 1: call draw again with step="data"'
        )
    (panel,) = scene.panels
    # There is no space below the Axes, so append the footnote to each caption.
    headers = {
        header_time_point: header._replace(caption=join_sentences(header.caption, scene.footnote))
        for header_time_point, header in panel.headers.items()
    }
    panel = replace(panel, headers=headers)
    side_chart_count = len(panel.charts) - 1
    if ax is None:
        ax = _create_axes(vector_theme, side_chart_count)
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, got {type(ax).__name__}")

    with suppress_font_warnings():
        header_width_pt = get_axes_size(ax)[0] * HEADER_WIDTH_FRACTION
        header_boxes = create_header_boxes(
            headers.values(), header_width_pt, vector_theme, SUBHEADING_SCALE
        )
        chart_axes = [ax, *_create_side_axes(ax, side_chart_count)]
        for chart_ax, chart in zip(chart_axes, panel.charts, strict=True):
            _reserve_margins(chart_ax, chart, sum_box_heights(header_boxes), vector_theme)
        main_chart = panel.charts[0]
        panel = convert_to_original_units(panel, chart_index=0, ax=ax)
        _lock_aspect_ratio(ax, main_chart)
        existing_texts = set(ax.findobj(Text)) - {ax.xaxis.label, ax.yaxis.label}
        font_fallbacks = FontFallbacks()
        panel_view = PanelView(chart_axes, panel, vector_theme, header_boxes)
        panel_view.draw_frame(time_point, font_fallbacks)
        for chart_view in panel_view.charts:
            chart_view.reorder_axes_children()
        font_fallbacks.apply_fonts(
            text
            for chart_ax in chart_axes
            for text in chart_ax.findobj(Text)
            if text not in existing_texts
        )
    for chart_ax in chart_axes:
        outer_texts = [
            *(text for text in chart_ax.findobj(TextLine) if text not in existing_texts),
            *chart_ax.get_xticklabels(),
            *chart_ax.get_yticklabels(),
            chart_ax.xaxis.label,
            chart_ax.yaxis.label,
        ]
        chart_ax.add_artist(TextContrastAdjuster(chart_ax, outer_texts, vector_theme))
    return ax


def _create_axes(theme: Theme, side_chart_count: int) -> Axes:
    """Create an Axes on a new figure, which pyplot manages if pyplot or a notebook is in use."""
    base_width, height = FIGURE_SIZE_INCHES
    size_inches = (base_width + SIDE_CHART_WIDTH_INCHES * side_chart_count, height)
    if "matplotlib.pyplot" in sys.modules or "ipykernel" in sys.modules:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=size_inches, facecolor=theme.paper).add_subplot()
    return Figure(size_inches, facecolor=theme.paper).add_subplot()


def _create_side_axes(ax: Axes, side_chart_count: int) -> list[Axes]:
    """Subdivide the grid cell of `ax`, and return a new Axes for each side chart."""
    if not side_chart_count:
        return []
    subplot_spec = ax.get_subplotspec()
    if subplot_spec is None:
        raise ValueError(
            "ax must be a subplot when show adds side charts, got an Axes without a SubplotSpec"
        )
    grid_spec = subplot_spec.subgridspec(
        nrows=1,
        ncols=1 + side_chart_count,
        width_ratios=[MAIN_CHART_SIZE_PX[0]] + [DEFAULT_SIDE_CHART_WIDTH_PX] * side_chart_count,
        wspace=CHART_GAP_FRACTION,
    )
    ax.set_subplotspec(grid_spec[0])
    return [ax.figure.add_subplot(grid_spec[i + 1]) for i in range(side_chart_count)]


def _lock_aspect_ratio(ax: Axes, chart: Chart) -> None:
    """Keep the equal aspect ratio of `chart`, if it has one, when the caller resizes the figure."""
    if chart.to_equal_aspect(get_axes_size(ax)) is not chart:
        ax.set_aspect(chart.x.unit / chart.y.unit, anchor="NW")


def _reserve_margins(ax: Axes, chart: Chart, header_height_pt: float, theme: Theme) -> None:
    """Shrink `ax` to fit its header and axis labels, unless its figure has a layout engine."""
    figure = ax.get_figure(root=True)
    subplot_spec = ax.get_subplotspec()
    if not figure or not subplot_spec or figure.get_layout_engine():
        return
    figure_size_pt = figure.get_size_inches() * POINTS_PER_INCH
    cell_box = Bbox(subplot_spec.get_position(figure).get_points() * figure_size_pt)
    plot_height_pt = max(cell_box.height - header_height_pt, cell_box.height / 2)
    required_margins = compute_margins(chart, cell_box.width, plot_height_pt, theme)

    available_left = cell_box.x0
    if not (subplot_spec.is_first_col() and subplot_spec.is_last_col()):
        column_gap_pt = figure.subplotpars.wspace * cell_box.width
        available_left = min(available_left, column_gap_pt - 2 * ELEMENT_GAP_PT)
    available_bottom = cell_box.y0 if subplot_spec.is_last_row() else 0

    left_inset = required_margins.left + ELEMENT_GAP_PT - available_left
    bottom_inset = required_margins.bottom + ELEMENT_GAP_PT - available_bottom
    top_inset = min(
        required_margins.top + header_height_pt - SUBPLOT_TOP_MARGIN_PT, cell_box.height / 2
    )
    insets = Margins(*np.clip([left_inset, bottom_inset, 0, top_inset], 0, None))
    ax.set_position(Bbox(inset_box(cell_box, insets).get_points() / figure_size_pt))
    ax.set_in_layout(True)
