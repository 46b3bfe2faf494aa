"""Tests of the frames, timing, palette and file size of GIF output."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import naive_kmeans as nk
from tests.helpers.images import read_gif, read_png

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)


def test_julia_command_writes_looping_gif_with_original_size_and_timing(run_cli):
    assert run_cli("julia").status == 0
    frames, durations_ms = read_gif("anim.gif")
    assert frames[0].shape == (400, 600, 3)
    assert sum(durations_ms) == 7500
    assert durations_ms[0] == 500
    with Image.open("anim.gif") as gif:
        assert gif.info["loop"] == 0


def test_julia_gif_keeps_identical_trailing_frames(run_cli):
    assert run_cli("julia").status == 0
    frames, durations_ms = read_gif("anim.gif")
    assert list(durations_ms) == [500] * 15
    assert (frames[-1] == frames[-2]).all()
    assert (frames[0] != frames[1]).any()


def test_default_gif_is_small_matches_png_output_and_extends_last_frame():
    animation = nk.animate(IRIS_RUN, cost=True)
    animation.save("a.gif")
    frames, durations_ms = read_gif("a.gif")
    assert Path("a.gif").stat().st_size < 300_000
    # There is one more frame than there are steps, because the first shows unclustered data.
    assert durations_ms == [1000] * len(IRIS_RUN.steps) + [3000]
    assert len(np.unique(np.vstack(frames).reshape(-1, 3) @ [65536, 256, 1])) <= 256
    # The bottom 45 pixel rows contain the tick labels and axis labels, which are static.
    assert all((frame[-45:] == frames[0][-45:]).all() for frame in frames)
    for frame, path in zip(frames, animation.save("{}.png"), strict=True):
        errors = np.abs(frame.astype(int) - read_png(path))
        assert errors.mean() < 0.5
        assert errors.max() < 50


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("fps", [0.3, 3, 7, 60, 1000])
@pytest.mark.parametrize("is_smooth", [False, True])
def test_gif_total_duration_matches_fps(fps, is_smooth):
    run = nk.kmeans(nk.load("worked-example"), init="1,1 3,3")
    nk.animate(run, fps=fps, smooth=is_smooth, size="240x160").save("a.gif")
    _, durations_ms = read_gif("a.gif")
    assert sum(durations_ms) == pytest.approx(max(20, 9000 / fps), abs=5)
    assert min(durations_ms) >= 20


@pytest.mark.slow
def test_long_smooth_gif_respects_frame_count_and_file_size_limits():
    run = nk.kmeans(np.random.default_rng(1).uniform(size=(1900, 2)), 16, seed=1)
    assert len(run.steps) > 60
    nk.animate(run, smooth=True, cost=True).save("a.gif")
    with Image.open("a.gif") as gif:
        assert 200 < gif.n_frames <= 500
    assert Path("a.gif").stat().st_size < 10**7


def test_gif_frame_duration_is_clamped_to_format_maximum_at_minimum_fps():
    run = nk.from_history([0, 2, 10, 12], [[0, 2], [0, 9], [1, 11]])
    _, durations_ms = read_gif(nk.animate(run, fps=0.01).save("a.gif")[0])
    assert max(durations_ms) == 655_350


def test_gif_palette_preserves_gradients_of_soft_regions():
    animation = nk.animate(nk.kmeans(IRIS, beta=0.5, max_iter=2))
    frames, _ = read_gif(animation.save("a.gif")[0])
    expected_pixels = read_png(animation.save("a.png", 3)[0])
    errors = np.abs(frames[4].astype(int) - expected_pixels).max(axis=2)
    assert np.percentile(errors, 90) <= 2
