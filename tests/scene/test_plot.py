"""Tests of the scatter plot's state: point colors, class shapes and optional layers."""

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.images import (
    CLUSTER_COLORS,
    MEAN_FILL_COLORS,
    REGION_TINTS,
    count_pixels,
    crop_pixels_around,
    get_axes,
    get_color_at,
    read_gif,
    read_svg_text,
)
from tests.helpers.scene_output import render_pixels, render_text

IRIS_RUN = nk.kmeans(nk.load("iris"))
WORKED_EXAMPLE_RUN = nk.kmeans(nk.load("worked-example"), init="1,1 3,3")


def test_first_frame_shows_unclustered_data_in_gray():
    animation = nk.animate(IRIS_RUN)
    pixels = render_pixels(animation, "data")
    assert count_pixels(pixels, LIGHT_THEME.unassigned) > 1000
    assert all(
        count_pixels(pixels, color) == 0 for color in (*CLUSTER_COLORS[:3], *REGION_TINTS[:3])
    )
    first_frame = read_gif(animation.save("a.gif")[0])[0][0]
    assert np.abs(first_frame.astype(int) - pixels).mean() < 0.5


def test_step_option_renders_any_step_including_those_skipped_by_max_frames(run_cli):
    assert "Iteration 4 · update" in render_text(nk.animate(IRIS_RUN, max_frames=3), 8)
    assert run_cli("animate", "--step", 1, "-o", "b.svg", "-o", "b.gif").status == 0
    assert "Iteration 1 · assign" in read_svg_text("b.svg")
    assert "The data" in [text.get_text() for text in nk.draw(IRIS_RUN, "data").texts]


def test_marker_shape_encodes_class_and_color_encodes_cluster():
    points = [(0, 0), (0, 4), (9, 0), (9, 4)]
    animation = nk.animate(nk.kmeans(points, init="0,2 9,2", classes=list("abab")), size="1760x960")
    pixels = render_pixels(animation)
    ax = get_axes(animation)
    marker_widths = []
    for point in points:
        center_pixel = crop_pixels_around(pixels, ax, point, 0)
        marker_mask = (crop_pixels_around(pixels, ax, point, 20) == center_pixel).all(axis=-1)
        marker_widths.append(marker_mask.sum(axis=1).max())
    assert marker_widths[0] == pytest.approx(marker_widths[2], abs=1)
    assert marker_widths[0] > marker_widths[1]  # The circle is wider than the square.
    assert [get_color_at(pixels, ax, point) for point in points] == [
        CLUSTER_COLORS[label] for label in (0, 0, 1, 1)
    ]
    class_colors = [get_color_at(render_pixels(animation, "data"), ax, point) for point in points]
    assert class_colors[0] == class_colors[2] != class_colors[1] == class_colors[3]


def test_spokes_connect_each_point_to_its_assigned_mean():
    animation = nk.animate(WORKED_EXAMPLE_RUN, show="spokes", hide="regions")
    pixels = render_pixels(animation, 1)
    step = WORKED_EXAMPLE_RUN.steps[1]
    for point, label in zip(WORKED_EXAMPLE_RUN.points, step.labels, strict=True):
        midpoint = (point + step.means[label]) / 2
        midpoint_pixels = crop_pixels_around(pixels, get_axes(animation), midpoint, 2)
        red, _, blue = midpoint_pixels.reshape(-1, 3).mean(axis=0)
        assert (blue > red + 5) if label == 0 else (red > blue + 5)


def test_coordinates_layer_labels_current_means_and_keeps_overlapping_mean_visible():
    animation = nk.animate(WORKED_EXAMPLE_RUN, show="coordinates,grid,numbers", hide="regions")
    assert all(count_pixels(render_pixels(animation, 0), tint) < 50 for tint in REGION_TINTS[:2])
    assert "1: (3.33, 4)" in render_text(animation, 2)
    assert "3.33" not in render_text(animation, 1)
    pixels = render_pixels(animation, 2)
    overlapping_mean = crop_pixels_around(pixels, get_axes(animation), (1, 2), 20)
    isolated_mean = crop_pixels_around(pixels, get_axes(animation), (10 / 3, 4), 20)
    overlapping_pixel_count = count_pixels(overlapping_mean, LIGHT_THEME.ink, tolerance=60)
    isolated_pixel_count = count_pixels(isolated_mean, LIGHT_THEME.ink, tolerance=60)
    assert overlapping_pixel_count > 0.8 * isolated_pixel_count


def test_kmeans_plus_plus_intro_frames_appear_only_in_animated_formats():
    run = nk.kmeans([(0, 0), (1, 0), (5, 3), (10, 0), (10, 6)], init="k-means++", seed=11)
    animation = nk.animate(run)
    frames = read_gif(animation.save("a.gif")[0])[0]
    assert len(frames) == 1 + 2 + len(run.steps) == 2 + len(animation.save("{}.png"))
    ax = get_axes(animation)
    initial_means = run.steps[0].means
    for mean_count in (1, 2):
        frame = frames[mean_count]
        is_mean_visible = [
            count_pixels(frame, color, tolerance=4) > 20 for color in MEAN_FILL_COLORS[:3]
        ]
        assert is_mean_visible == [True, mean_count > 1, False]
        distances = np.min(
            [np.sum((run.points - mean) ** 2, axis=1) for mean in initial_means[:mean_count]],
            axis=0,
        )
        darkness = [
            -int(crop_pixels_around(frame, ax, point, 0).sum())
            for point in run.points[distances > 0]
        ]
        assert np.corrcoef(darkness, distances[distances > 0])[0, 1] > 0.99
