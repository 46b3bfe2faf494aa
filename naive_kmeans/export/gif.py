"""A streaming GIF encoder, whose memory use is independent of the number of frames."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import GifImagePlugin, Image

from .palette import TRANSPARENT_INDEX, Patch

T = TypeVar("T")

# Browsers replace a frame duration below 2 centiseconds with 10 centiseconds.
MIN_DURATION_CENTISECONDS = 2
MAX_DURATION_CENTISECONDS = 65_535
# With `DISPOSAL_DO_NOT_DISPOSE`, each frame is drawn over the previous one.
DISPOSAL_DO_NOT_DISPOSE = 1
GIF_TRAILER = b";"
UNCHANGED_FRAME_CACHE_SIZE = 8  # The cache has one entry per frame duration.


def quantize_durations(
    frames: Sequence[T], durations_seconds: Sequence[float]
) -> list[tuple[T, int]]:
    """Return (frame, duration in integer centiseconds) pairs with the same total duration.

    A frame shorter than MIN_DURATION_CENTISECONDS is dropped, unless it is the last frame.
    """
    *end_times, total_duration = np.round(100 * np.cumsum(durations_seconds)).astype(int).tolist()
    max_end_time = total_duration - MIN_DURATION_CENTISECONDS
    timed_frames = []
    start_time = 0
    for frame, end_time in zip(frames, end_times, strict=False):
        if start_time + MIN_DURATION_CENTISECONDS <= end_time <= max_end_time:
            timed_frames.append((frame, end_time - start_time))
            start_time = end_time
    last_duration = max(MIN_DURATION_CENTISECONDS, total_duration - start_time)
    return [*timed_frames, (frames[-1], last_duration)]


def encode_patches(
    patches: Iterable[Patch], durations_centiseconds: Iterable[int], with_header: bool
) -> Iterator[bytes]:
    """Encode each of `patches` as a GIF frame. The first has the file header if `with_header`."""
    for patch, duration in zip(patches, durations_centiseconds, strict=True):
        if with_header:
            header_chunks, _ = GifImagePlugin.getheader(patch.to_image(), info={"loop": 0})
            yield b"".join(header_chunks) + _encode_patch(patch, duration)
        else:
            yield _encode_patch(patch, duration)
        with_header = False


def _encode_patch(patch: Patch, duration_centiseconds: int) -> bytes:
    if patch.is_empty and patch.palette.is_shared:
        return _encode_unchanged_frame(duration_centiseconds)
    return _encode_image(
        patch.to_image(),
        duration_centiseconds,
        offset=(patch.x, patch.y),
        with_color_table=not patch.palette.is_shared,
    )


@lru_cache(UNCHANGED_FRAME_CACHE_SIZE)
def _encode_unchanged_frame(duration_centiseconds: int) -> bytes:
    """Encode one transparent pixel, whose bytes are independent of the global color table."""
    image = Image.new("P", (1, 1), TRANSPARENT_INDEX)
    return _encode_image(image, duration_centiseconds, offset=(0, 0), with_color_table=False)


def _encode_image(
    image: Image.Image, duration_centiseconds: int, offset: tuple[int, int], with_color_table: bool
) -> bytes:
    chunks = GifImagePlugin.getdata(
        image,
        offset=offset,
        duration=10 * min(duration_centiseconds, MAX_DURATION_CENTISECONDS),
        transparency=TRANSPARENT_INDEX,
        disposal=DISPOSAL_DO_NOT_DISPOSE,
        include_color_table=with_color_table,
    )
    frame_bytes = b"".join(chunks)
    chunks.clear()  # Free the chunks now, instead of at the next garbage collection.
    return frame_bytes


def write_gif(path: Path, encoded_frames: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(encoded_frames)
        file.write(GIF_TRAILER)
