"""Tests that compare the pixels and text of saved files with the run that they show."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

import naive_kmeans as nk
from naive_kmeans.clustering.run import RunSource
from naive_kmeans.drawing.themes import DARK_THEME, LIGHT_THEME, POST
from naive_kmeans.scene.types import ChartKind
from tests.helpers.images import (
    CLUSTER_COLORS,
    REGION_TINTS,
    compute_panel_state,
    count_pixels,
    crop_pixels_around,
    find_mean_marker_color,
    get_axes,
    get_color_at,
    read_gif,
    read_png,
    read_svg_text,
    read_svg_text_nodes,
    save_step_images,
    to_hex_color,
)

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)
JULIA_RUN = nk.julia_kmeans(IRIS)
SOFT_RUN = nk.kmeans(IRIS, beta=4)
BLOBS = nk.load("blobs")


def render_last_step(animation):
    return read_png(animation.save("last.png", -1)[0])


def sample_background_positions(ax, run, candidate_count=300):
    """Sample up to `candidate_count` positions in `ax` that show only a region's color.

    Positions within `min_distance` of a point or trail of `run`, or on a border, are excluded.
    """
    lower_left, upper_right = ax.viewLim.get_points()
    spans = upper_right - lower_left
    fractions = np.random.default_rng(0).uniform(0.02, 0.98, (candidate_count, 2))
    positions = lower_left + fractions * spans
    min_distance = 0.04 * np.max(spans)
    mean_history = np.array([step.means for step in run.steps[: run.last_kmeans_index + 1]])
    trail_samples = np.linspace(mean_history[:-1], mean_history[1:], 20).reshape(-1, 2)
    mean_distances = np.sort(cdist(positions, mean_history[-1]), axis=1)
    marker_distances = cdist(positions, np.vstack([run.points, trail_samples])).min(axis=1)
    is_far_from_border = mean_distances[:, 1] - mean_distances[:, 0] > min_distance / 2
    return positions[(marker_distances > min_distance) & is_far_from_border]


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("run", "expected_theme", "theme_name"),
    [(JULIA_RUN, POST, "light"), (IRIS_RUN, LIGHT_THEME, "light"), (IRIS_RUN, DARK_THEME, "dark")],
    ids=["julia", "light", "dark"],
)
def test_point_markers_have_cluster_color_in_all_frames(run, expected_theme, theme_name):
    animation = nk.animate(run, theme=theme_name, size=(1200, 800))
    animation.save("a.gif")
    frames, durations_ms = read_gif("a.gif")
    all_means = np.vstack([step.means for step in run.steps])
    visible_indices = np.flatnonzero(cdist(run.points, all_means).min(axis=1) > 0.35)
    assert len(visible_indices) > 30
    # Rings cover a few points, except in a Julia run, which has no rings.
    min_match_fraction = 1 if run.source is RunSource.JULIA else 0.9
    for timeline_index, timed_frame in enumerate(animation.timeline):
        step_index = timed_frame.time_point.step_index
        if step_index < 1:
            continue
        time_ms = 1000 * (timeline_index + 0.5) / animation.fps
        frame = frames[np.searchsorted(np.cumsum(durations_ms), time_ms)]
        actual_colors = [
            get_color_at(frame, get_axes(animation), point) for point in run.points[visible_indices]
        ]
        labels = run.steps[step_index].labels[visible_indices]
        expected_colors = [expected_theme.clusters[label] for label in labels]
        assert np.mean(np.equal(actual_colors, expected_colors)) >= min_match_fraction
        assert "#" + frame[0, 0].tobytes().hex() == expected_theme.paper


def test_comparison_panels_show_their_corresponding_runs():
    runs = [nk.kmeans(BLOBS, seed=seed) for seed in (1, 4)]
    animation = nk.animate(runs)
    pixels = render_last_step(animation)
    for panel_index, run in enumerate(runs):
        ax = get_axes(animation, panel_index)
        actual_colors = {find_mean_marker_color(pixels, ax, mean) for mean in run.means}
        assert actual_colors == set(CLUSTER_COLORS[:3])
    animation.save("a.svg", -1)
    assert re.search("seed 1 · cost 133 .*seed 4 · cost 384.5", read_svg_text("a.svg"))


@pytest.mark.parametrize("point_count", [5000, 60_000])
def test_point_raster_has_correct_orientation(point_count):
    rng = np.random.default_rng(0)
    centers = np.array([(0, 0), (10, 0), (0, 7)])  # The upper right corner has no cluster.
    points = centers[np.arange(point_count) % 3] + rng.uniform(-1, 1, (point_count, 2))
    animation = nk.animate(nk.kmeans(points, init=centers))
    pixels = render_last_step(animation)
    ax = get_axes(animation)
    for center, color in zip(centers, CLUSTER_COLORS, strict=False):
        cluster_pixels = crop_pixels_around(pixels, ax, center + 0.6, radius_px=5)
        assert count_pixels(cluster_pixels, color, tolerance=75) > 60
    assert (
        count_pixels(crop_pixels_around(pixels, ax, (10, 6), radius_px=5), REGION_TINTS[1]) == 121
    )


def test_region_has_tint_of_nearest_mean():
    animation = nk.animate(IRIS_RUN)
    pixels = render_last_step(animation)
    ax = get_axes(animation)
    positions = sample_background_positions(ax, IRIS_RUN)
    labels = cdist(positions, IRIS_RUN.means).argmin(axis=1)
    assert set(labels) == {0, 1, 2}
    actual_colors = [get_color_at(pixels, ax, position) for position in positions]
    assert actual_colors == [REGION_TINTS[label] for label in labels]


def test_mean_markers_have_cluster_color_at_all_steps():
    animation = nk.animate(IRIS_RUN)
    for step_index, path in save_step_images(animation).items():
        actual_colors = [
            find_mean_marker_color(read_png(path), get_axes(animation), mean)
            for mean in IRIS_RUN.steps[step_index].means
        ]
        assert actual_colors == list(CLUSTER_COLORS[:3])


def test_soft_regions_blend_tints_by_responsibility():
    run = nk.kmeans(IRIS, beta=2)
    animation = nk.animate(run)
    pixels = render_last_step(animation)
    ax = get_axes(animation)
    positions = sample_background_positions(ax, run)
    responsibilities = softmax(-2 * cdist(positions, run.means, "sqeuclidean"), axis=1)
    assert responsibilities.max(axis=1).min() < 0.7
    actual_colors = [
        crop_pixels_around(pixels, ax, position, radius_px=0)[0, 0] for position in positions
    ]
    blended_colors = responsibilities @ LIGHT_THEME.get_cluster_colors(3)
    expected_colors = 255 * LIGHT_THEME.apply_tint(blended_colors)
    assert np.abs(actual_colors - expected_colors).max() <= 2


def test_soft_run_blends_point_colors_and_plots_free_energy():
    animation = nk.animate(SOFT_RUN, cost=True)
    pixels = read_png(save_step_images(animation)[3])
    blended_colors = SOFT_RUN.steps[3].responsibilities @ LIGHT_THEME.get_cluster_colors(3)
    expected_colors = [to_hex_color(rgb) for rgb in blended_colors]
    actual_colors = [get_color_at(pixels, get_axes(animation), point) for point in SOFT_RUN.points]
    assert np.mean(np.equal(actual_colors, expected_colors)) > 0.8
    curve = compute_panel_state(animation, step_index=3).side_contents[ChartKind.FREE_ENERGY]
    assert curve.positions[:, 1].tolist() == [step.free_energy for step in SOFT_RUN.steps[1:4]]


def test_merge_step_draws_connector_between_clusters():
    run = nk.merge(nk.kmeans(BLOBS, seed=1), 2)
    animation = nk.animate(run)
    path_by_step = save_step_images(animation)
    midpoint = run.steps[-1].connector.mean(axis=0)

    def count_connector_pixels(step_index):
        pixels = read_png(path_by_step[step_index])
        midpoint_pixels = crop_pixels_around(pixels, get_axes(animation), midpoint, radius_px=2)
        return count_pixels(midpoint_pixels, LIGHT_THEME.ink, tolerance=30)

    assert count_connector_pixels(run.last_kmeans_index) == 0
    assert count_connector_pixels(run.last_kmeans_index + 1) >= 3


@pytest.mark.slow
def test_cost_label_shows_cost_of_current_step():
    for step_index, path in save_step_images(nk.animate(IRIS_RUN, cost=True), "svg").items():
        cost_labels = [
            node.text
            for node in read_svg_text_nodes(path)
            if re.fullmatch(r"\d\d\.\d\d?", node.text or "")
        ]
        assert cost_labels == ([f"{IRIS_RUN.steps[step_index].cost:.4g}"] if step_index else [])


def test_assign_step_draws_rings_and_reports_count_of_switched_points():
    animation = nk.animate(IRIS_RUN)
    switched_points = IRIS_RUN.points[IRIS_RUN.steps[5].labels != IRIS_RUN.steps[4].labels]
    svg_text = read_svg_text(save_step_images(animation, "svg")[5])
    assert f"{len(switched_points)} points switch cluster (ringed)" in svg_text
    path_by_step = save_step_images(animation)

    def count_ring_pixels(point, step_index):
        pixels = read_png(path_by_step[step_index])
        marker_pixels = crop_pixels_around(pixels, get_axes(animation), point, radius_px=9)
        return count_pixels(marker_pixels, LIGHT_THEME.ink, tolerance=70)

    for point in switched_points:
        assert count_ring_pixels(point, step_index=5) > count_ring_pixels(point, step_index=4) + 15
