"""Execution of a caller's `on_frame` function, and the removal of its effects on a figure."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..scene.types import TimePoint
from .figure import FigureView
from .themes import Theme

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# The arguments are a panel's main Axes, its Run, and its Step or None.
FrameCallback = Callable[[Axes, Any, Any], object]


class FrameCallbackError(Exception):
    """A wrapper that keeps the writers from handling the callback's `error` as their own."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def unwrap_callback_errors(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make `function` raise the original exception of a `FrameCallbackError`."""

    @wraps(function)
    def call_function(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except FrameCallbackError as wrapper:
            error = wrapper.error
        raise error  # Outside the `except` block, the wrapper does not become its context.

    return call_function


class FrameEdits:
    """The changes that `callback` makes to `view`, which must already show `time_point`.

    Added artists are transient, and `undo` removes them. Any other change, such as a title or new
    axis limits, cannot be undone, and sets `has_modified_figure`.
    """

    def __init__(self, callback: FrameCallback, view: FigureView, time_point: TimePoint) -> None:
        self._view = view
        figure = view.figure
        existing_artists = set(figure.findobj())
        for artist in existing_artists:
            artist.stale = False  # Every setter of an artist sets `stale`.
        settings = _get_container_settings(view)

        for panel_view in view.panels:
            run, step = panel_view.panel.get_run_and_step(time_point)
            try:
                with matplotlib.rc_context(_get_default_colors(view.theme)):
                    callback(panel_view.axes[0], run, step)
            except Exception as error:
                raise FrameCallbackError(error) from None

        # An Axes or a Figure also becomes stale if it only gains a child.
        self.has_modified_figure = (
            settings != _get_container_settings(view)
            or not existing_artists.issubset(figure.findobj())
            or any(
                artist.stale for artist in existing_artists if not isinstance(artist, Axes | Figure)
            )
        )
        self._added_artists: list[Artist] = []
        self._register_added_artists(existing_artists)
        view.font_fallbacks.apply_fonts(
            (text for artist in self._added_artists for text in artist.findobj(Text)),
            allow_math=True,
        )

    def _register_added_artists(self, existing_artists: set[Artist]) -> None:
        """Pass each new child of an Axes or of the figure to the chart that must draw it."""
        view = self._view
        for chart in view.charts:
            for artist in chart.ax.get_children():
                if artist not in existing_artists:
                    self._added_artists.append(artist)
                    chart.add_transient_artist(artist)
        last_chart = view.charts[-1]
        for artist in view.figure.get_children():
            if artist in existing_artists:
                continue
            self._added_artists.append(artist)
            if artist.get_zorder() < last_chart.ax.get_zorder():
                self.has_modified_figure = True  # It belongs to the background.
            else:
                last_chart.add_transient_artist(artist)

    def undo(self) -> bool:
        """Remove the added artists, and return whether that restores the figure."""
        is_restored = not self.has_modified_figure
        for artist in self._added_artists:
            try:
                artist.remove()
            except NotImplementedError:  # The callback appended it to a list of the figure.
                is_restored = False
        for chart in self._view.charts:
            chart.ax.containers.clear()
            chart.ax.set_prop_cycle(None)
        return is_restored


def _get_default_colors(theme: Theme) -> dict[Any, str]:
    """Return the rcParams that make text, arrows and legends legible on `theme`."""
    return {"text.color": theme.ink, "patch.edgecolor": theme.ink, "axes.facecolor": theme.paper}


def _get_container_settings(view: FigureView) -> Hashable:
    """Return the settings of the figure and of its Axes that belong to no child artist."""
    figure = view.figure
    axes_settings = tuple(
        (ax.viewLim.bounds, ax.get_position().bounds, ax.get_aspect(), ax.axison, ax.get_visible())
        for ax in (chart.ax for chart in view.charts)
    )
    labels = figure.get_suptitle(), figure.get_supxlabel(), figure.get_supylabel()
    return axes_settings, labels
