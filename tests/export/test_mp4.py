"""Tests for MP4 output: codec, timing, colors and the optional FFmpeg dependency."""

import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.export.mp4 import write_mp4
from tests.helpers.images import read_png

IRIS_POINTS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS_POINTS)


def test_mp4_error_gives_install_command_when_extra_is_missing(run_failing_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert 'pip install ".[mp4]"' in run_failing_cli("animate", "-o", "a.mp4")


def test_missing_ffmpeg_is_reported_before_any_write(run_failing_cli, monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", "missing/ffmpeg")
    assert "needs the ffmpeg executable" in run_failing_cli("animate", "-o", "a.png", "-o", "a.mp4")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(("size", "is_smooth"), [((481, 321), False), ((600, 400), True)])
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # `read_frames` does not close its pipes.
def test_mp4_is_h264_with_expected_duration_and_colors(size, is_smooth):
    animation = nk.animate(IRIS_RUN, size=size, fps=4, smooth=is_smooth)
    animation.save("a.mp4")
    metadata, *frames = imageio_ffmpeg.read_frames("a.mp4")
    assert (metadata["codec"], metadata["pix_fmt"][:7], metadata["fps"]) == ("h264", "yuv420p", 30)
    assert metadata["duration"] == pytest.approx((len(IRIS_RUN.steps) + 3) / 4, abs=0.05)
    width, height = size
    padded_frame = np.frombuffer(frames[-1], np.uint8).reshape(*metadata["size"][::-1], 3)
    actual = padded_frame[:height, :width]
    expected = read_png(animation.save("last.png", step=-1)[0])
    assert np.abs(actual.astype(int) - expected[..., :3]).mean() < 3


@pytest.mark.parametrize(
    "durations_seconds", [[0.5, 0.5, 4, 0.5, 1.5], [1, *[0.04] * 15, 0.4, 1, *[0.04] * 15, 2.4]]
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_write_mp4_shows_each_frame_at_its_start_time(durations_seconds):
    gray_step = 7  # The gray level of a frame encodes its index.
    frame_indices = np.arange(len(durations_seconds))
    frames = (np.full((16, 16, 4), gray_step * index, np.uint8) for index in frame_indices)
    write_mp4(Path("a.mp4"), frames, durations_seconds)
    metadata, *buffers = imageio_ffmpeg.read_frames("a.mp4")
    shown_indices = [
        round(np.frombuffer(buffer, np.uint8).mean() / gray_step) for buffer in buffers
    ]
    assert sorted(shown_indices) == shown_indices and set(shown_indices) == set(frame_indices)
    end_times = np.cumsum(np.bincount(shown_indices)) / metadata["fps"]
    assert end_times == pytest.approx(np.cumsum(durations_seconds), abs=0.6 / metadata["fps"])


def test_mp4_at_low_fps_keeps_duration_with_bounded_frame_count():
    nk.animate(nk.kmeans(IRIS_POINTS, max_iter=1), fps=0.01, size="160x120").save("a.mp4")
    frame_count, duration_seconds = imageio_ffmpeg.count_frames_and_secs("a.mp4")
    assert frame_count <= 2000 and duration_seconds == pytest.approx(600, abs=1)


def test_mp4_at_high_fps_keeps_color_tags_and_supported_h264_level():
    nk.animate(IRIS_RUN, fps=500, size="1920x1080").save("a.mp4")
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", "a.mp4"]
    stream_info = subprocess.run(command, capture_output=True, text=True).stderr
    assert "bt709/bt709/iec61966-2-1" in stream_info
    h264_level = Path("a.mp4").read_bytes().partition(b"avcC")[2][3]
    assert h264_level <= 42
