"""Pixel parity with the Julia original's frames in data/frames, rendered without Calibri."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.drawing.themes import BUNDLED_FONT, POST
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    count_differing_pixels,
    count_pixels,
    get_axes,
    read_gif,
    read_png,
    read_svg_text,
)

IRIS = nk.load("iris")
AXES_REGION = np.s_[26:380, 27:595]  # The region includes the border of the axes.
OUTSIDE_AXES_MASK = np.ones((400, 600), bool)
OUTSIDE_AXES_MASK[AXES_REGION] = False


@pytest.fixture(autouse=True)
def use_bundled_font(monkeypatch):
    monkeypatch.setattr("naive_kmeans.style.POST", replace(POST, font=BUNDLED_FONT))


@pytest.mark.parametrize(
    "path", sorted(DATA_DIRECTORY.glob("frames/*.png")), ids=lambda path: path.stem
)
def test_julia_frame_matches_recorded_png(run_cli, path):
    seed, k, frame_number = map(int, re.findall(r"\d+", path.name))
    assert run_cli("julia", "--seed", seed, "-k", k, "-o", "{}.png", "-o", "a.gif").status == 0
    expected = read_png(path)
    actual = read_png(f"{frame_number:03}.png")
    frames, durations = read_gif("a.gif")
    gif_frame = frames[np.searchsorted(np.cumsum(durations), 500 * frame_number)]
    # The limit on differing pixels increases with `k`, to 26 at K = 16.
    assert count_differing_pixels(actual[AXES_REGION], expected[AXES_REGION]) <= 2 + 1.5 * k
    assert count_differing_pixels(actual, expected) <= 2400
    assert count_differing_pixels(gif_frame, actual, tolerance=50) == 0
    for color in POST.clusters[:k]:
        assert (
            count_pixels(gif_frame, color)
            >= count_pixels(actual, color)
            > 0.95 * count_pixels(expected, color)
            > 0
        )


def test_collapse_caption_keeps_axes_position_and_pixel_tolerance():
    animation = nk.animate(nk.julia_kmeans(IRIS, seed=32))
    actual = read_png(animation.save("a.png")[0])
    expected = read_png(DATA_DIRECTORY / "frames/seed-42-k3-frame-1.png")
    assert get_axes(animation).bbox.extents == pytest.approx([27.696, 20.798, 593.172, 372.73])
    assert count_pixels(actual[:26, :230], "#000000", tolerance=100) > 100
    assert (
        count_differing_pixels(actual[OUTSIDE_AXES_MASK], expected[OUTSIDE_AXES_MASK]) <= 2400 - 30
    )


def test_single_mean_is_snapped_to_pixel_center():
    points = [(0, 0), (1, 1), (0.1, 0.9), (0.9, 0.3)]
    animation = nk.animate(nk.julia_kmeans(points, 1))
    pixels = read_png(animation.save("a.png")[0])[120:240, 240:360]
    rows, columns = np.nonzero((pixels == (0, 0x9A, 0xFA)).all(axis=-1))
    x, y = get_axes(animation).transData.transform(np.mean(points, axis=0))
    assert 240 + columns.mean() == pytest.approx(np.floor(x + 0.5), abs=0.2)
    assert 120 + rows.mean() == pytest.approx(400 - np.ceil(y - 0.5), abs=0.2)


def test_vector_output_is_not_snapped():
    animation = nk.animate(nk.julia_kmeans(IRIS))
    svg = animation.save("a.svg")[0].read_text("utf-8")
    assert "Naïve k-means" in read_svg_text("a.svg")
    x = 0.72 * get_axes(animation).transData.transform(IRIS.to_numpy()[0])[0]
    numbers = np.array(re.findall(r"\d+\.\d{3,}", svg), float)
    assert np.abs(numbers - x).min() < 1e-3


def test_player_caption_reports_convergence_of_julia_run():
    nk.animate(nk.julia_kmeans(IRIS)).save("a.html")
    page = Path("a.html").read_text("utf-8")
    assert "Iteration 5 \\u00b7 update. Nothing has changed since iteration 4" in page
    assert "Iteration 4 \\u00b7 update. Nothing" not in page
