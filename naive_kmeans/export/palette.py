"""Color quantization to 255 palette entries, and delta encoding of consecutive frames."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from ..algorithm import Floats
from ..sampling import compute_sample_stride

ByteArray = NDArray[np.uint8]
PackedColors = NDArray[np.uint32]  # Each element is one RGBA color in little-endian byte order.

TRANSPARENT_INDEX = 255  # A pixel with `TRANSPARENT_INDEX` retains the previous frame's color.
# `MAX_ANTIALIASING_COLORS` colors suffice for edges, and more would only increase the file size.
MAX_ANTIALIASING_COLORS = 110
PIXEL_SAMPLE_SIZE = 4000
# A patch is computed in blocks of `BLOCK_ROW_COUNT` rows, which limits the temporary arrays.
BLOCK_ROW_COUNT = 512
RGB_MASK = np.uint32(0xFFFFFF)


class Palette:
    """A palette of exact theme colors, plus quantized colors for antialiasing and gradients.

    Parameters
    ----------
    flat_colors : array of shape (color_count, 3)
        The RGB colors, in the range [0, 1], to represent exactly.
    sample_frames : iterable of arrays of shape (height, width, 4)
        The RGBA frames from which the remaining colors are quantized.
    use_all_entries : bool
        Whether to fill the palette, instead of adding at most MAX_ANTIALIASING_COLORS colors.
    is_shared : bool
        Whether all frames of the animation use this palette, which prevents flicker.
    has_gradients : bool
        Whether to use median cut, which reduces banding in gradients at the expense of edges.
    """

    def __init__(
        self,
        flat_colors: Floats,
        sample_frames: Iterable[ByteArray],
        use_all_entries: bool,
        is_shared: bool = True,
        has_gradients: bool = False,
    ) -> None:
        self.is_shared = is_shared
        flat_color_bytes = np.round(flat_colors * 255).astype(np.uint8)
        exact_colors = np.unique(flat_color_bytes, axis=0)[: TRANSPARENT_INDEX - 1]
        sampled_colors = np.concatenate(
            [_remove_consecutive_duplicates(_pack_colors(pixels)) for pixels in sample_frames]
        )
        unique_colors, counts = np.unique(sampled_colors, return_counts=True)
        # Weight each color by the square root of its count, so that rare colors are represented.
        weights = np.sqrt(counts).astype(int)
        weighted_colors = np.repeat(_unpack_colors(unique_colors), weights, axis=0)
        stride = compute_sample_stride(len(weighted_colors), PIXEL_SAMPLE_SIZE)
        sample_image = Image.fromarray(weighted_colors[None, ::stride])
        quantized_color_count = TRANSPARENT_INDEX - len(exact_colors)
        if not use_all_entries:
            quantized_color_count = min(quantized_color_count, MAX_ANTIALIASING_COLORS)
        method = Image.Quantize.MEDIANCUT if has_gradients else Image.Quantize.FASTOCTREE
        channel_values = sample_image.quantize(quantized_color_count, method).getpalette()
        quantized_colors = np.array(channel_values, np.uint8).reshape(-1, 3)
        self.colors = np.unique(np.vstack([exact_colors, quantized_colors]), axis=0)
        self._kd_tree = KDTree(self.colors)
        # The cache maps a packed RGB color to its palette index plus 1, or to 0 on a cache miss.
        self._index_cache = np.zeros(2**24, np.uint8)

    def find_nearest_indices(self, packed_colors: PackedColors) -> ByteArray:
        """Return the nearest palette index for each of `packed_colors`, whose alpha must be 0."""
        # Indexing avoids the int64 copy of `packed_colors` that `take` would allocate.
        cache_entries = self._index_cache[packed_colors]
        if not cache_entries.all():
            new_colors = np.unique(
                _remove_consecutive_duplicates(packed_colors[cache_entries == 0])
            )
            self._index_cache[new_colors] = self._kd_tree.query(_unpack_colors(new_colors))[1] + 1
            cache_entries = self._index_cache[packed_colors]
        return cache_entries - 1


class Patch(NamedTuple):
    """The bounding rectangle of the pixels that differ from the previous frame."""

    x: int
    y: int
    indices: ByteArray
    palette: Palette

    @property
    def is_empty(self) -> bool:
        return self.indices.size == 1 and self.indices.item() == TRANSPARENT_INDEX

    def to_image(self) -> Image.Image:
        image = Image.fromarray(self.indices)
        image.putpalette(self.palette.colors.tobytes().ljust(3 * 256, b"\0"))
        return image


def create_empty_patch(palette: Palette) -> Patch:
    """Return the patch of an unchanged frame, which still needs one transparent pixel."""
    return Patch(x=0, y=0, indices=np.full((1, 1), TRANSPARENT_INDEX, np.uint8), palette=palette)


def compute_patch(previous_pixels: ByteArray | None, pixels: ByteArray, palette: Palette) -> Patch:
    """Return the patch from `previous_pixels` to `pixels`, or the full frame if that is None."""
    packed_colors = _pack_colors(pixels)
    if previous_pixels is None:
        palette_indices = palette.find_nearest_indices(packed_colors & RGB_MASK)
        return Patch(x=0, y=0, indices=palette_indices, palette=palette)
    changed_mask = _pack_colors(previous_pixels) != packed_colors
    changed_rows = np.flatnonzero(changed_mask.any(axis=1))
    if not len(changed_rows):
        return create_empty_patch(palette)
    top, bottom = changed_rows[[0, -1]].tolist()
    palette_indices = np.full(packed_colors.shape, TRANSPARENT_INDEX, np.uint8)
    for start_row in range(top, bottom + 1, BLOCK_ROW_COUNT):
        block = np.s_[start_row : start_row + BLOCK_ROW_COUNT]
        # Few pixels change, so flat indices are faster than indexing with `changed_mask`.
        changed_indices = np.flatnonzero(changed_mask[block])
        palette_indices[block].ravel()[changed_indices] = palette.find_nearest_indices(
            packed_colors[block].take(changed_indices) & RGB_MASK
        )
    left, right = np.flatnonzero(changed_mask.any(axis=0))[[0, -1]].tolist()
    indices = palette_indices[top : bottom + 1, left : right + 1]
    return Patch(x=left, y=top, indices=indices, palette=palette)


def find_frequent_colors(pixels: ByteArray, max_count: int) -> Floats:
    """Return the `max_count` most frequent RGB colors of `pixels`, in the range [0, 1]."""
    colors, counts = np.unique(_pack_colors(pixels), return_counts=True)
    return _unpack_colors(colors[np.argsort(-counts, kind="stable")[:max_count]]) / 255


def _pack_colors(pixels: ByteArray) -> PackedColors:
    """Return a (height, width) uint32 view of the (height, width, 4) array `pixels`."""
    return pixels.view("<u4")[..., 0]


def _unpack_colors(packed_colors: PackedColors) -> ByteArray:
    """Convert `packed_colors` to an RGB array of shape (color_count, 3)."""
    return packed_colors.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]


def _remove_consecutive_duplicates(packed_colors: PackedColors) -> PackedColors:
    """Flatten `packed_colors` and drop consecutive duplicates, which speeds up `np.unique`."""
    packed_colors = packed_colors.ravel()
    return packed_colors.compress(np.append(True, packed_colors[1:] != packed_colors[:-1]))
