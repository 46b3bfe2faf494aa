"""The charts of one panel, updated for each frame."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from matplotlib.axes import Axes

from ..scene.types import ChartKind, Panel, PanelHeader, PanelState, TimePoint
from .axes import get_axes_size
from .chart import ChartView
from .fonts import FontFallbacks
from .text import Offset, TextBox, TextStack
from .themes import Theme


class PanelView:
    """The header of a panel and its charts, with one Axes for each chart."""

    def __init__(
        self,
        axes: Sequence[Axes],
        panel: Panel,
        theme: Theme,
        header_boxes: Sequence[TextBox],
        header_offset: Offset = (0, 0),
    ) -> None:
        charts = [
            chart.to_equal_aspect(get_axes_size(ax))
            for ax, chart in zip(axes, panel.charts, strict=True)
        ]
        self.axes = axes
        self.panel = panel
        scatter_chart = next(
            (chart for chart in charts if chart.kind is ChartKind.SCATTER), charts[0]
        )
        self.bounds = scatter_chart.bounds
        # A caller usually computes the key of a frame immediately before it draws that frame.
        self._compute_state = lru_cache(maxsize=1)(
            lambda time_point: panel.compute_state(time_point, scatter_chart.bounds)
        )
        header = TextStack(
            axes[0], header_boxes, (theme.ink, theme.ink, theme.muted), header_offset
        )
        self.charts = [
            ChartView(ax, chart, panel, theme, header if chart_index == 0 else None)
            for chart_index, (ax, chart) in enumerate(zip(axes, charts, strict=True))
        ]

    def compute_frame_key(self, time_point: TimePoint) -> Hashable:
        """Return a key that is equal for two time points only if the panel is the same at both."""
        header, state = self._compute_content(time_point)
        return tuple(chart.compute_key(header, state) for chart in self.charts)

    def draw_frame(self, time_point: TimePoint, font_fallbacks: FontFallbacks) -> None:
        """Update the header and the charts to show `time_point`."""
        header, self.state = self._compute_content(time_point)
        for chart in self.charts:
            chart.update(header, self.state, font_fallbacks)

    def _compute_content(self, time_point: TimePoint) -> tuple[PanelHeader, PanelState]:
        return self.panel.headers[time_point.interpolation_end], self._compute_state(time_point)
