"""Tests of the Voronoi polygons that the regions layer draws."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as PolygonPath

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.scene import regions
from tests.helpers.images import compute_panel_state

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)


@given(st.integers(0, 999), st.integers(1, 12), st.booleans())
def test_voronoi_polygon_contains_exactly_positions_nearest_to_its_mean(
    seed, k, has_duplicate_mean
):
    rng = np.random.default_rng(seed)
    means = rng.uniform(-1, 2, (k, 2))
    positions = rng.uniform(0, 1, (200, 2))
    if has_duplicate_mean:
        means[-1] = means[0]
    polygons = regions.compute_voronoi_polygons(means, np.array([(0, 0), (1, 1)]))
    assert len(polygons) == k
    for label, polygon in enumerate(polygons):
        is_inside = PolygonPath(polygon).contains_points(positions)
        assert (is_inside == (algorithm.assign(positions, means) == label)).all()


def test_smooth_animation_interpolates_means_and_regions():
    animation = nk.animate(IRIS_RUN, smooth=True)
    state = compute_panel_state(animation, step_index=2, interpolation_fraction=0.5)
    expected_means = (IRIS_RUN.steps[1].means + IRIS_RUN.steps[2].means) / 2
    np.testing.assert_allclose(state.means, expected_means)
    for label, polygon in zip(state.regions.color_indices, state.regions.polygons, strict=True):
        is_inside = PolygonPath(polygon).contains_points(IRIS_RUN.points)
        assert (is_inside == (algorithm.assign(IRIS_RUN.points, expected_means) == label)).all()
