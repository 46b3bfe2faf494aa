"""The layers of one chart, and the lifetimes of their artists."""

from collections.abc import Hashable
from itertools import dropwhile

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from ..scene.types import Chart, Panel, PanelHeader, PanelState
from .axes import configure_axes
from .fonts import FontFallbacks
from .layers import LAYERS
from .layers.base import LayerContext, StaticLayer
from .text import TextStack
from .themes import Theme


class ChartView:
    """One chart of `panel` on `ax`, below the panel's `header` if that is not None.

    The Axes and the leading static layers form the background. The artists of the other layers
    are animated: they are created once, and are visible in the frames that use them.
    """

    def __init__(
        self, ax: Axes, chart: Chart, panel: Panel, theme: Theme, header: TextStack | None
    ) -> None:
        self.ax = ax
        self.kind = chart.kind
        self.header = header
        configure_axes(ax, chart, theme)
        # Several layer names may map to one factory, which must run only once.
        factories = dict.fromkeys(LAYERS[name] for name in chart.layers)
        layers = [create_layer(LayerContext(ax, chart, panel, theme)) for create_layer in factories]
        self.layers = list(dropwhile(lambda layer: isinstance(layer, StaticLayer), layers))
        self.fixed_artists = [artist for layer in self.layers for artist in layer.fixed_artists]
        self.visible_artists = self.fixed_artists
        self.transient_artists: list[Artist] = []
        self.key: Hashable = None  # `key` identifies the content that the artists show.
        self.revision = 0  # `revision` increases whenever the animated artists change.

    @property
    def animated_artists(self) -> list[Artist]:
        """The artists of the current frame that are not in the background, sorted by z-order."""
        return sorted(
            [*self.visible_artists, *self.transient_artists],
            # Matplotlib draws the children of the figure after those of the Axes.
            key=lambda artist: (artist.axes is not self.ax, artist.get_zorder()),
        )

    def compute_key(self, header: PanelHeader, state: PanelState) -> Hashable:
        """Return a key that is equal for two frames only if this chart is the same in both."""
        return header if self.header else None, state.compute_chart_key(self.kind)

    def update(self, header: PanelHeader, state: PanelState, font_fallbacks: FontFallbacks) -> None:
        """Drop the transient artists, and update the layers if `header` or `state` changed."""
        if self.transient_artists:
            self.transient_artists = []
            self.revision += 1
        key = self.compute_key(header, state)
        if key == self.key:
            return
        updated_artists: list[Artist] = list(self.header.update(header)) if self.header else []
        for layer in self.layers:
            updated_artists += layer.update(state)
        self._show_artists(list(dict.fromkeys([*self.fixed_artists, *updated_artists])))
        font_fallbacks.apply_fonts(
            text for artist in self.visible_artists for text in artist.findobj(Text)
        )
        self.key = key
        self.revision += 1

    def add_transient_artist(self, artist: Artist) -> None:
        """Include `artist`, which belongs to the Axes or its figure, until the next `update`."""
        self.transient_artists.append(artist)
        self.revision += 1

    def reorder_axes_children(self) -> None:
        """Put the visible artists in drawing order, before matplotlib draws the whole Axes.

        Matplotlib draws artists of equal z-order in the order in which they were added, which
        would otherwise depend on the frame that first used each artist.
        """
        for artist in self.visible_artists:
            clip_box = artist.get_clip_box()
            artist.remove()
            self.ax.add_artist(artist)
            artist.set_clip_box(clip_box)  # `add_artist` clips an artist that had no `clip_box`.

    def _show_artists(self, artists: list[Artist]) -> None:
        """Make `artists` visible, and hide the other artists of the previous frame."""
        for artist in set(self.visible_artists).difference(artists):
            artist.set_visible(False)
        for artist in set(artists).difference(self.visible_artists):
            artist.set_visible(True)
        self.visible_artists = artists
