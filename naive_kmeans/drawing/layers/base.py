"""The protocol that every layer implements, and the context that is passed to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ...algorithm import Floats
from ...scene.types import Chart, Panel, PanelState
from ..axes import get_axes_size
from ..text import Font
from ..themes import Theme

# Markers are scaled down in a chart with less area than a square of side length
# `REFERENCE_CHART_SIZE_PT`.
REFERENCE_CHART_SIZE_PT = 290
MIN_READABLE_FONT_SIZE_PT = 5.5


class ZOrder(IntEnum):
    """The drawing order of artists, from back to front."""

    REGIONS = 1
    GRID = 2
    POINTS = 3
    RINGS = 4
    MEANS = 5
    LABELS = 6


class LayerContext:
    """One chart of a panel, with the Axes and the theme that a layer needs to draw it."""

    def __init__(self, ax: Axes, chart: Chart, panel: Panel, theme: Theme) -> None:
        self.ax = ax
        self.chart = chart
        self.panel = panel
        self.theme = theme
        self.colors = theme.get_cluster_colors(panel.k)
        self.size_pt = get_axes_size(ax)
        self.data_units_per_pt = chart.spans / self.size_pt  # The two values are for x and y.
        relative_size = np.sqrt(self.size_pt.prod()) / REFERENCE_CHART_SIZE_PT
        self.zoom = np.clip(relative_size, theme.min_zoom, 1)

    def get_cluster_colors(self, state: PanelState) -> Floats:
        """Return the RGB colors of the clusters in `state`, with shape (cluster_count, 3)."""
        return self.colors[state.color_indices] if state.palette is None else state.palette

    def get_font(self, font_size: float, bold: bool = False) -> Font:
        """Return the theme's font at the larger of `font_size` and `theme.min_text_size`."""
        return Font(self.theme.font, max(font_size, self.theme.min_text_size), bold)

    def is_readable(self, font_size: float) -> bool:
        """Return whether text of `font_size` points is large enough to be drawn."""
        return font_size >= max(MIN_READABLE_FONT_SIZE_PT, self.theme.min_text_size)


class Layer(Protocol):
    """One element of a chart. A layer adds each of its artists to the Axes once, and reuses it."""

    # `fixed_artists` are visible in every frame. Other artists are visible only in the frames for
    # which `update` returns them, so a layer creates them with `visible=False`.
    fixed_artists: Sequence[Artist] = ()

    def update(self, state: PanelState) -> Sequence[Artist]:
        """Update the artists to show `state`, and return the updated ones in drawing order."""


@dataclass
class StaticLayer(Layer):
    """A layer that is the same in all frames."""

    fixed_artists: Sequence[Artist] = ()

    def update(self, state: PanelState) -> Sequence[Artist]:
        return []


LayerFactory = Callable[[LayerContext], Layer]
