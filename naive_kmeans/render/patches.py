"""Rendering of time points to palette-based patches, for a GIF or the player."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..export.palette import Palette, Patch, compute_patch, create_empty_patch, find_frequent_colors
from ..scene.types import Pixels, TimePoint
from .renderer import Renderer

# Above `MAX_SMALL_PALETTE_COLORS` cluster and class colors, antialiasing needs the full palette.
MAX_SMALL_PALETTE_COLORS = 6
# The palette's sample frames are kept for reuse, up to a total of `MAX_SAMPLE_CACHE_BYTES`.
MAX_SAMPLE_CACHE_BYTES = 1_000_000
# The solid colors that `on_frame` draws are among a frame's `EXACT_CALLBACK_COLOR_COUNT` most
# frequent.
EXACT_CALLBACK_COLOR_COUNT = 64


class RunLengthImage:
    """A run-length encoded copy of RGBA `pixels`, which is small because plots are mostly flat."""

    def __init__(self, pixels: Pixels) -> None:
        colors = pixels.view(np.uint32).ravel()
        run_starts = np.flatnonzero(np.append(True, colors[1:] != colors[:-1]))
        self._shape = pixels.shape
        self._colors = colors[run_starts]
        self._run_lengths = np.diff(run_starts, append=len(colors)).astype(np.int32)
        self.byte_count = self._colors.nbytes + self._run_lengths.nbytes

    def decode_pixels(self) -> Pixels:
        return np.repeat(self._colors, self._run_lengths).view(np.uint8).reshape(self._shape)


class RenderedFrame(NamedTuple):
    key: Hashable  # Frames with equal keys have equal pixels.
    pixels: Pixels
    palette: Palette


class PatchRenderer:
    """Renderer of the differences between the frames of an animation of `time_points`.

    All frames share one palette, which is deterministic and therefore identical in all processes.
    With a photo or with `on_frame`, any frame may have new colors, so each has its own palette.
    """

    def __init__(self, renderer: Renderer, time_points: Sequence[TimePoint]) -> None:
        self._renderer = renderer
        self._panels = [panel_view.panel for panel_view in renderer.view.panels]
        self._last_frame: RenderedFrame | None = None
        self._sample_by_key: dict[Hashable, RunLengthImage] = {}
        self._color_count = max(panel.k + panel.class_count for panel in self._panels)
        self._has_gradients = any(panel.has_blended_colors for panel in self._panels)
        self._has_photo = any(panel.is_photo for panel in self._panels)
        self._shared_palette = None
        if not self._has_photo and not renderer.on_frame:
            self._shared_palette = self._build_shared_palette(time_points)

    def iter_patches(
        self, time_points: Iterable[TimePoint], previous_time_point: TimePoint | None = None
    ) -> Iterator[Patch]:
        """Yield the patch from the previous frame for each of `time_points`.

        The first patch is a full frame if `previous_time_point` is None.
        """
        previous_frame = None
        if previous_time_point is not None:
            previous_frame = self._render_frame(previous_time_point)
        for frame in map(self._render_frame, time_points):
            if previous_frame is None:
                yield compute_patch(None, frame.pixels, frame.palette)
            elif frame.key == previous_frame.key:
                yield create_empty_patch(frame.palette)
            else:
                yield compute_patch(previous_frame.pixels, frame.pixels, frame.palette)
            previous_frame = frame

    def _render_frame(self, time_point: TimePoint) -> RenderedFrame:
        """Return the frame at `time_point`, without drawing if it is the last frame or a sample."""
        key = self._renderer.compute_frame_key(time_point)
        if self._last_frame is None or self._last_frame.key != key:
            pixels = self._render_pixels(time_point, key)
            palette = self._shared_palette or self._build_frame_palette(pixels)
            self._last_frame = RenderedFrame(key, pixels, palette)
        return self._last_frame

    def _render_pixels(self, time_point: TimePoint, key: Hashable) -> Pixels:
        if key in self._sample_by_key:
            return self._sample_by_key[key].decode_pixels()
        return self._renderer.render_pixels(time_point)

    def _render_sample(self, time_point: TimePoint) -> Pixels:
        """Render a sample frame for the shared palette, and cache it if the size limit allows."""
        key = self._renderer.compute_frame_key(time_point)
        pixels = self._render_pixels(time_point, key)
        sample = RunLengthImage(pixels)
        cached_bytes = sum(image.byte_count for image in self._sample_by_key.values())
        if cached_bytes + sample.byte_count <= MAX_SAMPLE_CACHE_BYTES:
            self._sample_by_key[key] = sample
        return pixels

    def _build_shared_palette(self, time_points: Sequence[TimePoint]) -> Palette:
        sample_time_points = dict.fromkeys(
            [*time_points[:4], time_points[len(time_points) // 2], time_points[-1]]
        )
        should_use_all_entries = (
            self._has_gradients
            or self._color_count > MAX_SMALL_PALETTE_COLORS
            or any(len(panel.charts) > 2 for panel in self._panels)
        )
        return Palette(
            flat_colors=self._renderer.view.theme.get_flat_colors(self._color_count),
            sample_frames=map(self._render_sample, sample_time_points),
            use_all_entries=should_use_all_entries,
            has_gradients=self._has_gradients,
        )

    def _build_frame_palette(self, pixels: Pixels) -> Palette:
        """Build the palette of `pixels`, which must be the frame that was drawn last."""
        view = self._renderer.view
        flat_colors = [view.theme.get_flat_colors(0 if self._has_photo else self._color_count)]
        flat_colors += [
            panel_view.state.palette
            for panel_view in view.panels
            if panel_view.state.palette is not None
        ]
        if self._renderer.on_frame:
            flat_colors.append(find_frequent_colors(pixels, EXACT_CALLBACK_COLOR_COUNT))
        return Palette(
            np.vstack(flat_colors),
            [pixels],
            use_all_entries=True,
            is_shared=False,
            has_gradients=self._has_gradients and not self._has_photo,
        )
