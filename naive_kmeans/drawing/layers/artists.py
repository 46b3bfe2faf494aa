"""Reusable artists that several layers share: markers, texts and raster images."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection
from matplotlib.image import AxesImage
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, IdentityTransform
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike
from PIL import Image

from ...algorithm import Floats
from ...scene.types import Pixels
from ..text import Font
from .base import LayerContext, ZOrder

# A shape is a matplotlib marker code or a tuple of vertices.
MarkerShape = str | tuple[tuple[float, float], ...]

# The factors in `MARKER_SCALE_BY_SHAPE` give each marker shape about the same apparent size as a
# circle.
MARKER_SCALE_BY_SHAPE: dict[MarkerShape, float] = {
    "s": 0.88,
    "D": 0.8,
    "*": 1.45,
    **dict.fromkeys("^v<>pPhd.", 1.12),
}


@cache
def get_marker_path(shape: MarkerShape) -> Path:
    """Return the scaled path of `shape`."""
    marker = MarkerStyle(shape)
    return marker.get_path().transformed(
        marker.get_transform() + Affine2D().scale(MARKER_SCALE_BY_SHAPE.get(shape, 1))
    )


def add_hidden_collection(ax: Axes, collection: Collection) -> None:
    """Add `collection` to `ax`, where it is invisible until a layer's `update` returns it."""
    collection.set_visible(False)
    ax.add_collection(collection, autolim=False)


class Markers:
    """A collection of markers with the matplotlib properties `style`."""

    def __init__(self, context: LayerContext, **style: Any) -> None:
        self.data_transform = context.ax.transData
        self.should_snap = context.theme.should_snap_markers
        # The two `antialiased` values disable matplotlib's code path for identical markers,
        # which snaps them to pixels and is slower.
        self.collection = PathCollection(
            [],
            transform=IdentityTransform(),
            offset_transform=self.data_transform,
            antialiaseds=[True, True],
            **style,
        )
        add_hidden_collection(context.ax, self.collection)

    def update(
        self,
        positions: Floats,
        sizes: ArrayLike,
        shapes: Iterable[MarkerShape],
        colors: Floats | str | None = None,
    ) -> list[Artist]:
        """Set the (marker_count, 2) `positions`, the diameters `sizes` in pt, and face `colors`.

        Return a list with the collection, or an empty list if there are no `positions`.
        """
        if not len(positions):  # Matplotlib 3.10 would draw one marker in the figure's corner.
            return []
        if self.should_snap:
            x, y = self.data_transform.transform(positions).T
            pixel_centers = np.column_stack([np.floor(x + 0.5) + 0.5, np.ceil(y - 0.5) - 0.5])
            positions = self.data_transform.inverted().transform(pixel_centers)
        self.collection.set_paths([get_marker_path(shape) for shape in shapes])
        self.collection.set_sizes(np.atleast_1d(sizes) ** 2)
        self.collection.set_offsets(positions)
        if colors is not None:
            self.collection.set_facecolor(colors)  # type: ignore[arg-type]
        return [self.collection]


class TextItem(NamedTuple):
    """The position, content and style of one text."""

    x: float
    y: float
    text: str
    font: Font
    color: ColorType


class TextPool:
    """Text artists with the matplotlib properties `style`, each created on first use."""

    def __init__(self, ax: Axes, **style: Any) -> None:
        self.ax = ax
        self.style = style
        self.artists: list[Text] = []
        self.item_by_index: dict[int, TextItem] = {}

    def update(self, items: Iterable[TextItem]) -> list[Text]:
        """Show each of `items` in one artist, and return those artists."""
        return [self._update_artist(index, item) for index, item in enumerate(items)]

    def _update_artist(self, index: int, item: TextItem) -> Text:
        if index == len(self.artists):
            self.artists.append(self.ax.text(0, 0, "", **self.style))
        artist = self.artists[index]
        if item != self.item_by_index.get(index):
            artist.set_position((item.x, item.y))
            artist.set_text(item.text)
            # This also resets the fallback fonts of the previous text.
            artist.update(item.font.to_text_properties(item.color))
            self.item_by_index[index] = item
        return artist


class RasterImage(AxesImage):
    """An RGBA image, bottom row first, resampled by Pillow, which is faster than matplotlib."""

    def __init__(self, ax: Axes, zorder: ZOrder, should_interpolate: bool = False) -> None:
        extent = (*ax.get_xlim(), *ax.get_ylim())
        super().__init__(ax, extent=extent, origin="lower", zorder=zorder, visible=False)
        self.set_interpolation("none")  # SVG and PDF then embed the image without resampling.
        self.resampling = (
            Image.Resampling.BILINEAR if should_interpolate else Image.Resampling.NEAREST
        )
        self.resized_pixels: Pixels | None = None  # This caches the last result of `make_image`.
        ax.add_image(self)

    def set_pixels(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.resized_pixels = None
        self.set_data(pixels)

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        image_box = self.get_window_extent()
        axes_box = self.axes.bbox
        # If `image_box` exceeds `axes_box`, as after zooming in, matplotlib crops the image.
        is_clipped = image_box.width > axes_box.width + 1 or image_box.height > axes_box.height + 1
        if unsampled or is_clipped:
            return super().make_image(renderer, magnification, unsampled)
        width, height = (max(1, round(length * magnification)) for length in image_box.size)
        if self.resized_pixels is None or self.resized_pixels.shape[:2] != (height, width):
            resized_image = Image.fromarray(self.pixels).resize((width, height), self.resampling)
            self.resized_pixels = np.array(resized_image)
        return self.resized_pixels, image_box.x0, image_box.y0, None
