"""Batched encoding of a GIF or an image sequence, which worker processes can parallelize."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from matplotlib.font_manager import fontManager

from ..export import gif
from ..progress import track_progress
from ..scene.types import TimePoint
from . import workers
from .patches import PatchRenderer
from .renderer import Renderer
from .spec import RenderSpec

MetadataT = TypeVar("MetadataT")

FRAMES_PER_BATCH = 12
# The estimated time per frame is `BASE_FRAME_SECONDS` × (1 + the frame size in megapixels).
BASE_FRAME_SECONDS = {".gif": 0.006, ".png": 0.02, ".svg": 0.03, ".pdf": 0.05}
MIN_PARALLEL_SECONDS = 2  # Shorter jobs run serially, because worker imports take about 1 second.
MAX_PARALLEL_FRAME_PIXELS = 2_500_000  # Each worker stores several frames in memory.
# Runs with more than `MAX_COPIED_VALUES` coordinates are too large to copy to each worker process.
MAX_COPIED_VALUES = 500_000


class FrameBatchEncoder(ABC, Generic[MetadataT]):
    """A picklable callable that encodes one batch of consecutive `frames` in the format `suffix`.

    Each element of `frames` is a time point paired with the metadata that the file stores for it.
    The caller must apply `use_default_rc_params` while it consumes the encoded frames.
    """

    def __init__(
        self, spec: RenderSpec, suffix: str, frames: Sequence[tuple[TimePoint, MetadataT]]
    ) -> None:
        self.spec = spec
        self.suffix = suffix
        self.time_points = [time_point for time_point, _ in frames]
        self.metadata = [metadata for _, metadata in frames]
        # `ttflist` includes the fonts that the caller added.
        self.font_entries = fontManager.ttflist

    def encode_frames(self, max_worker_count: int) -> Iterable[bytes]:
        """Return the encoded frames in order, using up to `max_worker_count` worker processes."""
        frame_count = len(self.time_points)
        batch_count = math.ceil(frame_count / FRAMES_PER_BATCH)
        worker_count = max_worker_count if self._should_use_workers() else 0
        encoded_frames = workers.iter_batch_results(self, batch_count, worker_count)
        return track_progress(encoded_frames, "frames", total=frame_count)

    def _should_use_workers(self) -> bool:
        """Return whether the job is long enough for workers, and can be copied to them."""
        runs = self.spec.runs
        pixels_per_frame = math.prod(self.spec.layout.size)
        seconds_per_frame = BASE_FRAME_SECONDS[self.suffix] * (1 + pixels_per_frame / 1e6)
        return (
            len(self.time_points) * seconds_per_frame > MIN_PARALLEL_SECONDS
            and pixels_per_frame <= MAX_PARALLEL_FRAME_PIXELS
            and sum(run.points.size for run in runs) <= MAX_COPIED_VALUES
            and not any(run.problem.step_functions.custom_names for run in runs)
            and self.spec.on_frame is None
        )

    def __call__(self, batch_index: int) -> list[bytes]:
        start_index = batch_index * FRAMES_PER_BATCH
        return self._encode_batch(slice(start_index, start_index + FRAMES_PER_BATCH))

    @abstractmethod
    def _encode_batch(self, batch: slice) -> list[bytes]:
        """Encode the frames that `batch` selects."""

    @cached_property
    def renderer(self) -> Renderer:
        fontManager.ttflist = self.font_entries  # A worker does not inherit the caller's fonts.
        scene = self.spec.scene
        return self.spec.create_renderer(scene, self.spec.compute_layout(scene, self.suffix))


class ImageBatchEncoder(FrameBatchEncoder[str]):
    """Encoder of an image sequence. The metadata of a frame is its ownership tag."""

    def _encode_batch(self, batch: slice) -> list[bytes]:
        return self.renderer.encode_images(
            self.suffix, self.time_points[batch], self.metadata[batch]
        )


class GifBatchEncoder(FrameBatchEncoder[int]):
    """Encoder of a GIF. The metadata of a frame is its duration in centiseconds."""

    def _encode_batch(self, batch: slice) -> list[bytes]:
        is_first_batch = batch.start == 0
        previous_time_point = None if is_first_batch else self.time_points[batch.start - 1]
        patches = self.patch_renderer.iter_patches(self.time_points[batch], previous_time_point)
        return list(gif.encode_patches(patches, self.metadata[batch], with_header=is_first_batch))

    @cached_property
    def patch_renderer(self) -> PatchRenderer:
        return PatchRenderer(self.renderer, self.time_points)
