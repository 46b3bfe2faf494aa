"""Rendering by blitting: the static background is drawn once, and restored for each frame."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.transforms import Bbox, BboxBase
from matplotlib.typing import RGBAColorType
from PIL import Image

from ..scene.types import Pixels
from .chart import ChartView
from .text import POINTS_PER_INCH, TextLine

TEXT_CACHE_SIZE = 128
# The buffer extends `TEXT_PADDING_EM` around the text's origin, so that no glyph is clipped.
TEXT_PADDING_EM = 2
# Glyphs and the background of a label extend at most `TEXT_OVERHANG_EM` beyond the text's box.
TEXT_OVERHANG_EM = 0.5
# The edge of a marker extends at most `MITER_LENGTH_RATIO` line widths beyond a vertex.
MITER_LENGTH_RATIO = 2


class BlitRenderer:
    """Renderer that draws the animated artists of `charts` over a cached background."""

    def __init__(self, figure: Figure, charts: Sequence[ChartView]) -> None:
        self.figure = figure
        self.charts = charts
        for chart in charts:
            for artist in chart.animated_artists:
                artist.set_animated(True)  # Figure.draw skips animated artists.
        width, height = map(int, figure.bbox.size)
        self.agg_renderer: RendererAgg = TextCachingRenderer(width, height, figure.dpi)  # type: ignore[no-untyped-call]
        figure.draw(self.agg_renderer)
        self.buffer: Pixels = np.asarray(self.agg_renderer.buffer_rgba())  # type: ignore[no-untyped-call]
        self.background = self.buffer.copy()
        # For each chart in `buffer`, these hold its revision and a box that contains its pixels.
        self.revision_by_chart: dict[ChartView, int] = {}
        self.extent_by_chart: dict[ChartView, BboxBase] = {}
        self.text_extent_cache: dict[Text, tuple[Hashable, BboxBase]] = {}

    def find_changed_charts(self) -> list[ChartView]:
        """Return the charts whose artists changed since the last call of `render_frame`."""
        return [
            chart for chart in self.charts if chart.revision != self.revision_by_chart.get(chart)
        ]

    def render_frame(self) -> Pixels:
        """Redraw the changed charts, and return a new RGBA array of shape (height, width, 4)."""
        charts = self.find_changed_charts()
        old_extents = [self.extent_by_chart.get(chart, self.figure.bbox) for chart in charts]
        new_extents = [self._compute_extent(chart) for chart in charts]
        self.extent_by_chart.update(zip(charts, new_extents, strict=True))
        if any(
            extent.count_overlaps([*old_extents, *new_extents])
            for chart, extent in self.extent_by_chart.items()
            if chart not in charts
        ):
            # A changed chart overlaps an unchanged one, so neither can be drawn separately.
            charts = list(self.charts)
            old_extents = [self.figure.bbox]
        for extent in old_extents:
            self._restore_background(extent)
        for chart in charts:
            for artist in chart.animated_artists:
                if isinstance(artist, TextLine):
                    self._draw_text_line(artist)
                else:
                    artist.draw(self.agg_renderer)
            self.revision_by_chart[chart] = chart.revision
        return self.buffer.copy()

    def _draw_text_line(self, line: TextLine) -> None:
        if not line.get_visible():
            return
        x, y = line.get_transform().transform(line.get_position())
        graphics_context = self.agg_renderer.new_gc()
        graphics_context.set_foreground(line.get_color())
        y_from_top = len(self.buffer) - y
        self.agg_renderer.draw_text(
            graphics_context, x, y_from_top, line.get_text(), line.get_fontproperties(), angle=0
        )

    def _compute_extent(self, chart: ChartView) -> BboxBase:
        """Compute a box in pixels that contains all that the animated artists of `chart` draw."""
        if len(self.charts) == 1 or chart.transient_artists:
            return self.figure.bbox
        pixels_per_pt = self.figure.dpi / POINTS_PER_INCH
        boxes: list[BboxBase] = [chart.ax.bbox]
        for artist in chart.animated_artists:
            if isinstance(artist, TextLine):
                boxes.append(_compute_line_extent(artist, pixels_per_pt))
            elif isinstance(artist, Text):
                boxes.append(self._get_text_extent(artist))
            elif artist.get_clip_on():
                continue
            elif isinstance(artist, PathCollection | PolyCollection):
                boxes.append(chart.ax.bbox.padded(_compute_overhang_pt(artist) * pixels_per_pt))
            else:
                return self.figure.bbox
        corners = np.vstack([box.get_points() for box in boxes])
        # Pad the box for antialiasing and snapping, and round it outward to whole pixels.
        return Bbox(
            [np.floor(np.nanmin(corners, axis=0)) - 1, np.ceil(np.nanmax(corners, axis=0)) + 1]
        )

    def _get_text_extent(self, artist: Text) -> BboxBase:
        """Return a box that contains the pixels of `artist`, measured only if it changed."""
        font = artist.get_fontproperties()
        key = (
            artist.get_text(),
            artist.get_position(),
            artist.get_rotation(),
            artist.get_horizontalalignment(),
            artist.get_verticalalignment(),
            font.copy(),
        )
        cached_key, extent = self.text_extent_cache.get(artist, (None, self.figure.bbox))
        if key != cached_key:
            padding_pt = TEXT_OVERHANG_EM * font.get_size_in_points()
            extent = artist.get_window_extent(self.agg_renderer)
            extent = extent.padded(padding_pt * self.figure.dpi / POINTS_PER_INCH)
            self.text_extent_cache[artist] = key, extent
        return extent

    def _restore_background(self, extent: BboxBase) -> None:
        left, bottom, right, top = np.clip(extent.extents, 0, None).astype(int)
        region = np.s_[bottom:top, left:right]
        np.flipud(self.buffer)[region] = np.flipud(self.background)[region]


def _compute_line_extent(line: TextLine, pixels_per_pt: float) -> BboxBase:
    x, y = line.get_transform().transform(line.get_position())
    font_size_px = line.get_fontproperties().get_size_in_points() * pixels_per_pt
    extent = Bbox.from_bounds(x, y, line.width_pt * pixels_per_pt, font_size_px)
    return extent.padded(TEXT_OVERHANG_EM * font_size_px)


def _compute_overhang_pt(collection: PathCollection | PolyCollection) -> float:
    """Compute the distance by which an unclipped `collection` can extend beyond its Axes."""
    marker_size = np.sqrt(collection.get_sizes().max(initial=0))
    relative_radius = max(np.abs(path.vertices).max() for path in set(collection.get_paths()))
    return marker_size * relative_radius + MITER_LENGTH_RATIO * np.max(collection.get_linewidth())


class TextCachingRenderer(RendererAgg):
    """Agg renderer that caches rasterized horizontal text, the slowest drawing operation."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: bool | Literal["TeX"]
    ) -> tuple[float, float, float]:
        return _measure_text(s, prop.copy(), ismath, self.dpi)

    def draw_text(  # type: ignore[override]
        self,
        graphics_context: Any,
        x: float,
        y: float,
        text: str,
        font: FontProperties,
        angle: float,
        ismath: bool = False,
        mtext: Text | None = None,
    ) -> None:
        if angle or ismath or graphics_context.get_forced_alpha():
            RendererAgg.draw_text(self, graphics_context, x, y, text, font, angle, ismath, mtext)
            return
        # Copy `font` for the cache key, because a reused artist modifies its font in place.
        dx, dy, pixels = _rasterize_text(
            text,
            font.copy(),
            graphics_context.get_rgb(),
            self.dpi,
            subpixel_x=x % 1,
            subpixel_y=y % 1,
        )
        self.draw_image(graphics_context, x // 1 + dx, self.height - y // 1 - dy, pixels)


@lru_cache(TEXT_CACHE_SIZE)
def _measure_text(
    text: str, font: FontProperties, is_math: bool | Literal["TeX"], dpi: float
) -> tuple[float, float, float]:
    """Return the width, height and descent of `text` in pixels.

    Matplotlib caches these for each renderer, and so lays out common labels again in each figure.
    """
    return RendererAgg(1, 1, dpi).get_text_width_height_descent(text, font, is_math)


@lru_cache(TEXT_CACHE_SIZE)
def _rasterize_text(
    text: str,
    font: FontProperties,
    color: RGBAColorType,
    dpi: float,
    subpixel_x: float,
    subpixel_y: float,
) -> tuple[int, int, Pixels]:
    """Rasterize one line of `text` on a transparent background, and crop it.

    Return the rightward and downward offsets in pixels from the text's origin to the image's
    lower left corner, and the RGBA image with its bottom row first.
    """
    padding = math.ceil(TEXT_PADDING_EM * font.get_size_in_points() * dpi / POINTS_PER_INCH)
    renderer = RendererAgg(padding * (len(text) + 1), 2 * padding, dpi)
    graphics_context = renderer.new_gc()
    graphics_context.set_foreground(color)
    renderer.draw_text(
        graphics_context, padding + subpixel_x, padding + subpixel_y, text, font, angle=0
    )
    pixels = np.asarray(renderer.buffer_rgba())
    left, top, right, bottom = Image.fromarray(pixels).getbbox() or (0, 0, 1, 1)
    return left - padding, bottom - padding, np.flipud(pixels[top:bottom, left:right]).copy()
