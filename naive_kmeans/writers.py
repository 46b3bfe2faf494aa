"""A writer for each output format, and the table that selects one by suffix."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .algorithm import Labels
from .export import files, gif, labels_csv, mp4, runs_json
from .progress import track_progress
from .render import batches, sizes
from .render.playback import StepSelector
from .render.spec import FigureLayout, RenderSpec
from .scene import build, summaries, timeline
from .scene.types import TimePoint
from .web.player.player import Player

MAX_SHEET_STEPS = 9
SHEET_DPI_RATIO = 3  # A sheet is rendered at 300 dpi instead of 100 dpi.


class WriteRequest(NamedTuple):
    """The arguments of a writer, apart from the path."""

    spec: RenderSpec
    player: Player
    step: StepSelector
    worker_count: int


def _write_gif(path: Path, request: WriteRequest) -> None:
    time_points, durations_seconds = zip(*request.spec.playback.frames, strict=True)
    timed_frames = gif.quantize_durations(time_points, durations_seconds)
    encoder = batches.GifBatchEncoder(request.spec, ".gif", timed_frames)
    gif.write_gif(path, encoder.encode_frames(request.worker_count))


def _write_mp4(path: Path, request: WriteRequest) -> None:
    spec = request.spec
    time_points, durations_seconds = zip(*spec.playback.frames, strict=True)
    renderer = spec.create_renderer(spec.scene, spec.layout)
    frames = map(renderer.render_pixels, track_progress(time_points, "frames"))
    mp4.write_mp4(path, frames, durations_seconds)


def _write_player(path: Path, request: WriteRequest) -> None:
    path.write_text(request.player.build_page(), "utf-8", errors="replace")


def _write_image(path: Path, request: WriteRequest) -> None:
    spec = request.spec
    scene, time_points = spec.select_image_scene(request.step)
    renderer = spec.create_renderer(scene, spec.compute_layout(scene, path.suffix))
    path.write_bytes(renderer.encode_image(path.suffix, time_points))


def _write_json(path: Path, request: WriteRequest) -> None:
    spec = request.spec
    is_elbow = spec.elbow is not None
    runs_json.write_json(
        path,
        spec.runs,
        with_silhouette=is_elbow or "silhouette" in spec.options.side_charts,
        as_list=is_elbow or len(spec.runs) > 1,
    )


def _write_csv(path: Path, request: WriteRequest) -> None:
    labels_csv.write_csv(path, request.spec.runs[0].table, _build_label_columns(request.spec))


def _build_label_columns(spec: RenderSpec) -> list[tuple[str, Labels]]:
    """Return a (CSV column name, labels) pair for each run."""
    runs = spec.runs
    if len(runs) == 1:
        return [("cluster", runs[0].output_labels)]
    for run_index, run in enumerate(runs):
        if not np.array_equal(run.table.rows, runs[0].table.rows):
            raise ValueError(
                "CSV output needs runs on the same rows, "
                f"but runs[0] and runs[{run_index}] have different rows"
            )
    run_names = spec.options.run_names or summaries.build_run_names(runs, spec.options.formatter)
    return [
        (f"cluster ({run_name})", run.output_labels)
        for run_name, run in zip(run_names, runs, strict=True)
    ]


# Each writer receives a temporary path, whose suffix is lowercase.
WRITER_BY_SUFFIX: dict[str, Callable[[Path, WriteRequest], None]] = {
    ".gif": _write_gif,
    ".mp4": _write_mp4,
    ".html": _write_player,
    **dict.fromkeys(files.IMAGE_SUFFIXES, _write_image),
    ".json": _write_json,
    ".csv": _write_csv,
}


def write_image_sequence(
    temporary_paths: Sequence[Path], paths: Sequence[Path], request: WriteRequest
) -> None:
    """Write one tagged image to each of `temporary_paths`, and report errors under `paths`."""
    tagged_time_points = [
        (time_point, files.OWNERSHIP_TAG.format(digits))
        for digits, time_point in request.spec.playback.numbered_time_points.items()
    ]
    suffix = temporary_paths[0].suffix
    encoder = batches.ImageBatchEncoder(request.spec, suffix, tagged_time_points)
    images = encoder.encode_frames(request.worker_count)
    for path, temporary_path, image in zip(paths, temporary_paths, images, strict=True):
        with files.report_errors_as(path):
            temporary_path.write_bytes(image)


def write_sheet(path: Path, spec: RenderSpec) -> None:
    """Write a print figure of up to `MAX_SHEET_STEPS` steps of the only run of `spec`."""
    step_indices = timeline.select_step_indices(spec.runs, MAX_SHEET_STEPS, spec.options)
    if len(step_indices) > MAX_SHEET_STEPS:  # The selection also includes a finding's step.
        step_indices = timeline.select_step_indices(spec.runs, MAX_SHEET_STEPS - 1, spec.options)
    scene = build.build_step_grid_scene(spec.runs[0], step_indices, spec.options)
    theme = spec.theme.to_print_theme()
    width, height = sizes.compute_natural_size(scene, theme)
    print_size = (SHEET_DPI_RATIO * width, SHEET_DPI_RATIO * height)
    layout = FigureLayout(size=print_size, natural_size=(width, height), theme=theme)
    path.write_bytes(spec.create_renderer(scene, layout).encode_image(path.suffix, [TimePoint(0)]))
