"""The title, legend, ticks and axis labels of a chart, and the margins that they need.

All lengths are in typographic points.
"""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..algorithm import Floats
from ..scene.types import Axis, Chart
from .text import (
    ELEMENT_GAP_PT,
    LINE_HEIGHT_EM,
    POINTS_PER_INCH,
    Font,
    TextBox,
    TextStack,
    sum_box_heights,
)
from .themes import Margins, Theme

TICK_WIDTH_PT = 0.5
# The y label may be `MIN_Y_LABEL_LENGTH_PT` long, even if that exceeds the chart's height.
MIN_Y_LABEL_LENGTH_PT = 120
# The title of a chart narrower than `NARROW_CHART_WIDTH_PT` may wrap to two lines, if the chart's
# height exceeds `NARROW_CHART_WIDTH_PT / 2`.
NARROW_CHART_WIDTH_PT = 170
MIN_X_TICK_LABEL_GAP_PT = 14
MIN_Y_TICK_SPACING_EM = 2.2
# Tick labels use fixed-point notation if the tick interval has a decimal exponent in
# `FIXED_POINT_EXPONENTS`.
FIXED_POINT_EXPONENTS = range(-5, 9)
# Values below `MAX_FIXED_POINT_VALUE` use fixed-point notation with any interval above 1, as they
# do in captions.
MAX_FIXED_POINT_VALUE = 1e11
MIN_THOUSANDS_SEPARATOR_VALUE = 10_000

TickLabels = dict[float, str]  # The keys are tick positions in data coordinates.


def get_axes_size(ax: Axes) -> Floats:
    """Return the width and height of `ax` in points."""
    return np.multiply(ax.bbox.size, POINTS_PER_INCH / ax.figure.dpi)


def compute_margins(chart: Chart, width: float, height: float, theme: Theme) -> Margins:
    """Compute the margins that the labels of `chart` need at about `width` × `height` points."""
    x_label_box, y_label_box, title_box, legend_box = _create_label_boxes(
        chart, width, height, theme
    )
    left = sum_box_heights([y_label_box])
    bottom = sum_box_heights([x_label_box])
    if y_ticks := _choose_y_ticks(chart.y, height, theme):
        left += measure_widest_tick_label(y_ticks, theme) + theme.tick_pad
    if chart.x.fixed_ticks != {}:
        bottom += theme.tick_size + theme.tick_pad
    return Margins(
        left=max(left, theme.min_margins.left),
        bottom=max(bottom, theme.min_margins.bottom),
        top=sum_box_heights([title_box, legend_box]),
    )


def configure_axes(ax: Axes, chart: Chart, theme: Theme) -> None:
    """Apply the limits, ticks, axis labels, title and legend of `chart` to `ax`."""
    width, height = get_axes_size(ax)
    ax.set(
        xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), facecolor=theme.paper
    )
    # An interactive window uses the axis formatters to display the pointer's coordinates.
    ax.fmt_xdata = ax.fmt_ydata = "{:.6g}".format
    ax.grid(False)
    ax.spines[:].set(visible=theme.border_width > 0, color=theme.ink, linewidth=theme.border_width)
    ax.tick_params(
        direction="in",
        length=theme.tick_length,
        width=TICK_WIDTH_PT,
        pad=theme.tick_pad,
        color=theme.muted,
    )
    x_label_box, y_label_box, title_box, legend_box = _create_label_boxes(
        chart, width, height, theme
    )
    max_overflow = compute_margins(chart, width, height, theme).left, theme.padding.right
    x_ticks = _choose_x_ticks(chart.x, width, max_overflow, theme)
    y_ticks = _choose_y_ticks(chart.y, height, theme)
    for axis, ticks, label_box, label in (
        (ax.xaxis, x_ticks, x_label_box, chart.x.name),
        (ax.yaxis, y_ticks, y_label_box, chart.y.name),
    ):
        tick_properties = _get_tick_font(theme).to_text_properties(theme.muted)
        axis.set_ticks(list(ticks), list(ticks.values()), **tick_properties)
        label_properties = label_box.font.to_text_properties(theme.muted)
        axis.set_label_text("\n".join(label_box.fit_text(label)), **label_properties)
    offset = -measure_row_labels(chart, theme), 0
    title_stack = TextStack(ax, [title_box, legend_box], [theme.muted] * 2, offset)
    title_stack.update([chart.title, chart.legend_text])


def measure_row_labels(chart: Chart, theme: Theme) -> float:
    """Return the width of the row labels of `chart`, or 0 if it is not a table.

    The title of a table starts above its row labels.
    """
    return measure_widest_tick_label(chart.y.fixed_ticks or {}, theme)


def _create_label_boxes(chart: Chart, width: float, height: float, theme: Theme) -> list[TextBox]:
    """Create text boxes for the x label, y label, title and legend of `chart`, in that order."""
    font_size = theme.text_size
    title_width = width + measure_row_labels(chart, theme) + ELEMENT_GAP_PT
    y_label_length = max(height + LINE_HEIGHT_EM * font_size, MIN_Y_LABEL_LENGTH_PT)
    max_title_lines = 2 if title_width < NARROW_CHART_WIDTH_PT < 2 * height else 1
    return [
        TextBox([chart.x.name], width, theme, font_size, max_lines=2),
        TextBox([chart.y.name], y_label_length, theme, font_size, max_lines=2),
        TextBox([chart.title], title_width, theme, font_size, max_lines=max_title_lines),
        TextBox([chart.legend_text], title_width, theme, theme.tick_size, max_lines=3),
    ]


def _get_tick_font(theme: Theme) -> Font:
    return Font(theme.tick_font or theme.font, theme.tick_size)


def measure_widest_tick_label(ticks: TickLabels, theme: Theme) -> float:
    """Return the width in points of the widest label in `ticks`, or 0 if there is none."""
    return max(map(_get_tick_font(theme).measure_width, ticks.values()), default=0)


def _choose_y_ticks(axis: Axis, height: float, theme: Theme) -> TickLabels:
    """Return the most ticks that fit on the vertical `axis`, which is `height` points long."""
    if axis.fixed_ticks is not None:
        return axis.fixed_ticks
    interval_count = int(height / (MIN_Y_TICK_SPACING_EM * theme.tick_size))
    return _locate_ticks(axis, interval_count, theme)


def _choose_x_ticks(
    axis: Axis, width: float, max_overflow: tuple[float, float], theme: Theme
) -> TickLabels:
    """Return the most ticks that fit on the horizontal `axis`, which is `width` points long.

    `max_overflow` limits how far a label may extend past the left and the right end of the axis.
    """
    if axis.fixed_ticks is not None:
        return axis.fixed_ticks
    max_left_overflow, max_right_overflow = max_overflow
    data_units_per_pt = (axis.high - axis.low) / width
    # If no complete set fits, fall back to two outer ticks whose labels do not overlap.
    fallback_ticks: TickLabels = {}
    for interval_count in range(theme.max_ticks, 0, -1):
        ticks = _locate_ticks(axis, interval_count, theme)
        label_width = measure_widest_tick_label(ticks, theme)
        min_position = axis.low + (label_width / 2 - max_left_overflow) * data_units_per_pt
        max_position = axis.high - (label_width / 2 - max_right_overflow) * data_units_per_pt
        ticks = {
            position: label
            for position, label in ticks.items()
            if min_position <= position <= max_position
        }
        if len(ticks) > 1 and interval_count * (label_width + MIN_X_TICK_LABEL_GAP_PT) <= width:
            return ticks
        if ticks and max(ticks) - min(ticks) >= (label_width + ELEMENT_GAP_PT) * data_units_per_pt:
            fallback_ticks = {position: ticks[position] for position in (min(ticks), max(ticks))}
    return fallback_ticks or ticks


def _locate_ticks(axis: Axis, interval_count: int, theme: Theme) -> TickLabels:
    """Return ticks at round values that divide `axis` into at most `interval_count` intervals."""
    interval_count = max(1, min(interval_count, axis.max_ticks, theme.max_ticks))
    locator = MaxNLocator(
        interval_count, steps=[1, 2, 5, 10], integer=axis.has_integer_ticks, min_n_ticks=1
    )
    min_value = axis.origin + axis.unit * axis.low
    max_value = axis.origin + axis.unit * axis.high
    tick_values = locator.tick_values(min_value, max_value)
    interval = tick_values[1] - tick_values[0] if len(tick_values) > 1 else 1
    format_spec = _choose_tick_format(interval, max_magnitude=max(-min_value, max_value))
    ticks = {}
    for value in tick_values:
        if min_value <= value <= max_value:
            label = "0" if value == 0 and "e" in format_spec else format(value, format_spec)
            label = label.replace("-", "−").translate(theme.number_translation)
            position = (value - axis.origin) / axis.unit
            ticks[position] = axis.format_tick(value) if axis.format_tick else label
    return ticks


def _choose_tick_format(interval: float, max_magnitude: float) -> str:
    """Return a format spec with the minimum precision that distinguishes ticks `interval` apart."""
    # The factor 1.1 absorbs rounding error, as when an interval of 0.1 is computed as 0.0999.
    exponent = math.floor(math.log10(1.1 * interval))
    if exponent in FIXED_POINT_EXPONENTS or 1 < interval < max_magnitude < MAX_FIXED_POINT_VALUE:
        thousands_separator = "," if max_magnitude >= MIN_THOUSANDS_SEPARATOR_VALUE else ""
        return f"z{thousands_separator}.{max(0, -exponent)}f"
    return f"z.{max(0, math.floor(math.log10(max_magnitude)) - exponent)}e"
