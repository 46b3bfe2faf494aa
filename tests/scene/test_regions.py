"""Tests of decision regions that are evaluated on a grid."""

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.scene.regions import compute_regions
from naive_kmeans.scene.types import TimePoint
from tests.helpers.images import compute_panel_state, get_axes, get_renderer


@pytest.mark.parametrize(
    "options", [{"beta": 3}, {"assign": lambda points, means: (points[:, 0] > 0) * 1}]
)
def test_grid_regions_have_correct_boundary_when_axis_is_expanded(options):
    points = nk.load("rings").to_numpy() + np.array([0.5, 0])
    run = nk.kmeans(points, init="-0.5,0 0.5,0", max_iter=1, **options)
    animation = nk.animate(run, size="760x500")
    get_renderer(animation).view.draw_frame(TimePoint(0))
    ax = get_axes(animation)
    grid = get_renderer(animation).view.panels[0].state.regions.grid
    bottom_row_labels = grid[0] if grid.ndim == 2 else grid[0].argmax(axis=1)
    assert np.ptp(ax.get_xlim()) > 4.5
    boundary_x = np.interp(1 - bottom_row_labels.mean(), (0, 1), ax.get_xlim())
    assert boundary_x == pytest.approx(0, abs=0.05)


def test_grid_regions_are_transposed_when_view_swaps_columns():
    run = nk.kmeans(nk.load("iris"), beta=50)
    original_state, swapped_state = (
        compute_panel_state(nk.animate(run, view=view), 3) for view in ([1, 2], [2, 1])
    )
    assert original_state.regions.grid[-1, 0].argmax() == swapped_state.regions.grid[0, -1].argmax()


def test_assign_step_reuses_regions_of_previous_step(monkeypatch):
    computed_phases = []

    def record_call(run, viewport, bounds, step, means):
        computed_phases.append(step.phase)
        return compute_regions(run, viewport, bounds, step, means)

    monkeypatch.setattr("naive_kmeans.scene.plot.compute_regions", record_call)
    animation = nk.animate(nk.kmeans(nk.load("iris")))
    for step_index in range(5):
        compute_panel_state(animation, step_index)
    assert computed_phases == ["start", "update", "update"]
