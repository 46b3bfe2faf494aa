"""Conversion of a standardized scatter plot to the units of its tick labels."""

from dataclasses import replace

from matplotlib.axes import Axes

from ..algorithm import Floats
from ..scene.types import Panel, PanelState, TimePoint
from .axes import get_axes_size


def convert_to_original_units(panel: Panel, chart_index: int, ax: Axes) -> Panel:
    """Return a copy of `panel` for which the data coordinates of `ax` match its tick labels.

    `ax` holds the chart at `chart_index`. Only a scatter plot can have ticks in other units.
    """
    chart = panel.charts[chart_index].to_equal_aspect(get_axes_size(ax))
    origin = (chart.x.origin, chart.y.origin)
    scale = (chart.x.unit, chart.y.unit)

    def to_original_units(positions: Floats) -> Floats:
        return positions * scale + origin

    def compute_state(time_point: TimePoint, bounds: Floats) -> PanelState:
        state = panel.compute_state(time_point, (bounds - origin) / scale)
        polygons = list(map(to_original_units, state.regions.polygons))
        return state._replace(
            mean_history=to_original_units(state.mean_history),
            initial_means=to_original_units(state.initial_means),
            connector=to_original_units(state.connector),
            regions=state.regions._replace(polygons=polygons),
        )

    (left, bottom), (right, top) = to_original_units(chart.bounds)
    charts = list(panel.charts)
    charts[chart_index] = chart._replace(
        x=chart.x._replace(low=left, high=right, origin=0, unit=1),
        y=chart.y._replace(low=bottom, high=top, origin=0, unit=1),
        min_fill_fraction=None,
    )
    avoided_positions = to_original_units(panel.marker_labels.avoided_positions)
    return replace(
        panel,
        charts=tuple(charts),
        compute_state=compute_state,
        marker_positions=to_original_units(panel.marker_positions),
        marker_labels=panel.marker_labels._replace(avoided_positions=avoided_positions),
    )
