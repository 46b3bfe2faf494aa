"""Tests of the size and visibility of point markers, and of their rings."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from naive_kmeans.cli.main import main
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.images import (
    CLUSTER_COLORS,
    count_pixels,
    crop_pixels_around,
    get_axes,
    read_png,
)


def test_point_raster_shows_overlapping_clusters_equally_and_keeps_vector_files_small():
    points = np.random.default_rng(0).normal(size=(300_000, 3))
    points[:, 2] = np.repeat([0, 50, 100], 100_000)  # The clusters coincide in the plotted columns.
    animation = nk.animate(nk.kmeans(points, init="0,0,0 0,0,50 0,0,100"), view=[1, 2])
    pixels = read_png(animation.save("a.png", -1)[0])
    pixel_counts = np.array(
        [count_pixels(pixels, color, tolerance=40) for color in CLUSTER_COLORS[:3]]
    )
    assert (pixel_counts / pixel_counts.sum()).tolist() == pytest.approx([1 / 3] * 3, abs=0.02)
    for suffix in ("svg", "pdf"):
        assert animation.save(f"a.{suffix}")[0].stat().st_size < 500_000


def test_worked_example_has_preset_initial_means_and_enlarged_markers(capsys):
    assert main(["animate", "worked-example", "-o", "a.json"]) == 0
    assert '"1,1 3,3"' in capsys.readouterr().err
    assert pd.read_json("a.json", typ="series").steps[0]["means"] == [[1, 1], [3, 3]]
    assert main(["animate", "worked-example", "-k", "2", "-o", "a.json"]) == 0
    assert "1,1 3,3" not in capsys.readouterr().err

    animation = nk.animate(nk.kmeans(nk.load("worked-example"), init="1,1 3,3"))
    pixels = read_png(animation.save("a.png", -1)[0])
    marker_pixels = crop_pixels_around(pixels, get_axes(animation), (2, 3), radius_px=12)
    assert count_pixels(marker_pixels, CLUSTER_COLORS[0]) > 140


def test_point_marker_is_not_covered_by_coincident_mean():
    run = nk.kmeans(np.vstack([nk.load("blobs"), (14, 9)]), init="2,2 2,6 8,4 14,9")

    def render_marker(hidden_elements):
        animation = nk.animate(run, hide=hidden_elements, size="1440x1000")
        pixels = read_png(animation.save("a.png", -1)[0])
        return crop_pixels_around(pixels, get_axes(animation), (14, 9), radius_px=30)

    pixels_with_mean = render_marker(hidden_elements="")
    pixels_without_mean = render_marker(hidden_elements="means")
    expected_pixel_count = count_pixels(pixels_without_mean, CLUSTER_COLORS[3])
    assert expected_pixel_count > 50
    assert count_pixels(pixels_with_mean, CLUSTER_COLORS[3]) == expected_pixel_count
    assert count_pixels(pixels_with_mean, LIGHT_THEME.ink, tolerance=20) > 300


def test_overlapping_rings_form_single_outline():
    points = [(x, 0) for x in np.linspace(4.3, 5.1, 28)] + [(3, 0)] * 3 + [(10, 3), (14, -3)] * 30
    run = nk.kmeans(points, init="0,0 8,0")
    animation = nk.animate(run, hide="trails,means,regions")
    pixels = read_png(animation.save("a.png", 3)[0])
    ax = get_axes(animation)
    assert run.steps[3].switched > 9
    outline_pixels = crop_pixels_around(pixels, ax, (4.7, 0), radius_px=12)
    interior_pixels = crop_pixels_around(pixels, ax, (4.7, 0), radius_px=4)
    assert count_pixels(outline_pixels, LIGHT_THEME.ink, tolerance=90) > 15
    assert count_pixels(interior_pixels, LIGHT_THEME.ink, tolerance=90) == 0
