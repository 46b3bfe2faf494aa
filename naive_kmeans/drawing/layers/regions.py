"""Background layers: grid lines, a uniform tint, and the tinted Voronoi region of each mean."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb

from ...scene.types import PanelState, to_opaque_rgba
from .artists import RasterImage, add_hidden_collection
from .base import Layer, LayerContext, StaticLayer, ZOrder

REGION_BORDER_WIDTH_PT = 1.6


def create_grid_layer(context: LayerContext, has_vertical_lines: bool = True) -> StaticLayer:
    """Draw a grid line at each y tick and, if `has_vertical_lines` is true, at each x tick."""
    ax = context.ax
    theme = context.theme
    (left, bottom), (right, top) = context.chart.bounds
    segments = [[(x, bottom), (x, top)] for x in ax.get_xticks() if has_vertical_lines]
    segments += [[(left, y), (right, y)] for y in ax.get_yticks()]
    grid_lines = LineCollection(segments, colors=theme.faint, zorder=ZOrder.GRID)
    grid_lines.set(linewidth=theme.grid_width, alpha=theme.grid_opacity)
    ax.add_collection(grid_lines, autolim=False)
    return StaticLayer([grid_lines])


def create_background_tint_layer(context: LayerContext) -> StaticLayer:
    """Tint the Axes, to show its extent before regions exist and to contrast with white pixels."""
    context.ax.set_facecolor(tuple(context.theme.background_tint))
    return StaticLayer()


class RegionsLayer(Layer):
    """Each cluster's region, from polygons or from a grid of labels or responsibilities."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        paper = context.theme.paper
        create_background_tint_layer(context)
        self.filled_regions = PolyCollection([], ec=paper, lw=REGION_BORDER_WIDTH_PT)
        self.collections = [self.filled_regions]
        if context.panel.is_rasterized:
            # Draw the borders above the rasterized points, which would otherwise cover them.
            self.filled_regions.set(linewidth=0, antialiased=False)
            borders = PolyCollection([], fc="none", ec=paper, lw=1.2, zorder=ZOrder.RINGS)
            self.collections.append(borders)
        for collection in self.collections:
            add_hidden_collection(context.ax, collection)

    @cached_property
    def image(self) -> RasterImage:
        return RasterImage(self.context.ax, ZOrder.REGIONS, should_interpolate=True)

    def update(self, state: PanelState) -> Sequence[Artist]:
        theme = self.context.theme
        polygons, grid, color_indices = state.regions
        colors = self.context.colors[color_indices]
        self.filled_regions.set(facecolor=theme.apply_tint(colors))
        for collection in self.collections:
            collection.set_verts(polygons)
        if grid is None:
            return self.collections
        if grid.ndim == 3:  # The grid contains responsibilities, with shape (height, width, k).
            pixels = to_opaque_rgba(theme.apply_tint(grid @ colors))
        else:  # The grid contains labels, and a border is drawn where adjacent labels differ.
            pixels = to_opaque_rgba(theme.apply_tint(colors))[grid]
            border_color = to_opaque_rgba(np.array(to_rgb(theme.paper)))
            pixels[1:][grid[1:] != grid[:-1]] = border_color
            pixels[:, 1:][grid[:, 1:] != grid[:, :-1]] = border_color
        self.image.set_pixels(pixels)
        return [*self.collections, self.image]
