"""MP4 export through FFmpeg, with browser-compatible H.264 encoding."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from .palette import ByteArray

# FFmpeg duplicates frames to reach `MIN_FPS`, because video players mishandle lower frame rates.
MIN_FPS = 30
# A long video's frame rate is reduced, down to 1 fps, to stay within `MAX_DUPLICATED_FRAMES`.
MAX_DUPLICATED_FRAMES = 2000
MAX_FPS = 60  # Exceeding `MAX_FPS` would require an H.264 level that video players reject.
FILTER_TEMPLATES = (
    "pad=ceil(iw/2)*2:ceil(ih/2)*2:color={background_color}",
    "scale=out_color_matrix=bt709",
    "format=yuv420p",
    "setparams=color_primaries=bt709:color_trc=iec61966-2-1:colorspace=bt709",
    "fps={fps}",
)
ENCODER_OPTIONS = "-c:v libx264 -preset veryfast -crf 18 -movflags +faststart"


def find_ffmpeg() -> str:
    """Return the path of the FFmpeg executable, or raise ValueError if there is none."""
    import imageio_ffmpeg  # imageio-ffmpeg is an optional dependency.

    with suppress(RuntimeError):
        if executable_path := shutil.which(imageio_ffmpeg.get_ffmpeg_exe()):
            return str(executable_path)
    raise ValueError(
        "MP4 output needs the ffmpeg executable: install it, or set IMAGEIO_FFMPEG_EXE to its path"
    )


def write_mp4(path: Path, frames: Iterator[ByteArray], durations_seconds: Sequence[float]) -> None:
    """Encode `frames`, which are RGBA arrays of shape (height, width, 4), to the file `path`."""
    min_output_fps = int(np.clip(MAX_DUPLICATED_FRAMES // sum(durations_seconds), 1, MIN_FPS))
    first_frame = next(frames)
    height, width, _ = first_frame.shape
    # If all durations are integer multiples of the shortest, its reciprocal is an exact input
    # rate. Interpolated frames have other durations, and need a higher rate.
    input_fps = 1 / min(durations_seconds)
    duration_ratios = np.multiply(durations_seconds, input_fps)
    if not np.allclose(duration_ratios, np.round(duration_ratios)):
        input_fps = max(input_fps, min_output_fps)
    input_fps = min(input_fps, MAX_FPS)
    end_frame_indices = np.round(input_fps * np.cumsum(durations_seconds)).astype(int)
    repeat_counts = np.diff(end_frame_indices, prepend=0)
    repeat_counts[-1] = max(1, repeat_counts[-1])  # The last frame must never be dropped.

    input_options = f"-v error -f rawvideo -pix_fmt rgba -s {width}x{height} -r {input_fps} -i -"
    filter_graph = ",".join(FILTER_TEMPLATES).format(
        background_color="#" + first_frame[0, 0, :3].tobytes().hex(),
        fps=max(min_output_fps, input_fps),
    )
    command = [find_ffmpeg(), *input_options.split(), "-vf", filter_graph, *ENCODER_OPTIONS.split()]
    with subprocess.Popen(
        [*command, path], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdin is not None
        # If FFmpeg fails, it closes the pipe and reports the cause on stderr.
        with suppress(OSError):
            all_frames = chain([first_frame], frames)
            for pixels, repeat_count in zip(all_frames, repeat_counts, strict=True):
                process.stdin.writelines([pixels.data] * repeat_count)
        error_lines = process.communicate()[1].decode(errors="replace").splitlines()
    if process.returncode:
        message = f"ffmpeg failed with exit status {process.returncode}."
        raise OSError(" ".join([message, *error_lines[-1:]]))
