"""Decision regions of the means, as Voronoi polygons or as a grid of labels."""

import numpy as np
from scipy.spatial import QhullError, Voronoi

from ..algorithm import Floats
from ..clustering.diagnostics.step_checker import StepChecker
from ..clustering.labels import find_nan_means
from ..clustering.run import Run, Step
from ..clustering.step_functions import StepFunctionError
from ..log import log_warning
from .types import NO_POSITIONS, Regions
from .view import Viewport

# Sentinel points are offset by `SENTINEL_DISTANCE_RATIO` times the radius that contains the bounds
# and the means, so no visible position is nearest to a sentinel.
SENTINEL_DISTANCE_RATIO = 10
# Voronoi polygons are computed only up to a ratio `MAX_SCALE_RATIO` of the enclosing radius to the
# bounds' shorter side.
MAX_SCALE_RATIO = 1e6
# Grid sizes are (column_count, row_count). Blended colors need less resolution than boundaries.
COARSE_GRID_SIZE = (180, 120)
FINE_GRID_SIZE = (480, 320)


def can_draw_regions(run: Run, viewport: Viewport) -> bool:
    """Return whether `viewport` shows all columns and each label depends only on its point."""
    if not viewport.shows_all_columns:
        return False
    if run.source.is_external:
        # An external method may assign a point to a center other than the nearest.
        if not run.has_centers or run.noise_count:
            return False
        checker = StepChecker(run.points, [], is_single_precision=True)
        return not checker.check_labels("", 0, run.labels, run.means)
    if "assign" not in run.problem.step_functions.custom_names:
        return True
    grid_positions = create_grid_positions(viewport.chart.bounds, COARSE_GRID_SIZE)
    augmented_points = np.vstack([run.points, viewport.unproject_positions(grid_positions)])
    assign_steps = [step for step in run.steps if step.phase == "assign"]
    for step in (assign_steps[0], assign_steps[-1]):
        try:
            labels = run.problem.step_functions.assign(augmented_points, step.means)
        except StepFunctionError:
            labels = np.empty(0, np.intp)
        if not np.array_equal(labels[: len(run.points)], np.asarray(step.labels)):
            log_warning(
                "No regions are drawn: the custom assign function does not reproduce the labels "
                f"of iteration {step.iteration} when grid points are appended to points."
            )
            return False
    return True


def compute_regions(
    run: Run, viewport: Viewport, bounds: Floats, step: Step, means: Floats
) -> Regions:
    """Return Voronoi polygons for standard k-means, or else the assignments of a grid of points."""
    step_functions = run.problem.step_functions
    if step.phase == "merge":  # A merge keeps the boundaries of the original clusters.
        step_functions = run.problem.hard_step_functions
        means = run.steps[run.last_kmeans_index].means
    is_standard_assign = not step_functions.beta and "assign" not in step_functions.custom_names
    if is_standard_assign and (
        polygons := compute_voronoi_polygons(viewport.project_points(means), bounds)
    ):
        return Regions(polygons)
    grid_size = COARSE_GRID_SIZE if step_functions.beta else FINE_GRID_SIZE
    column_count, row_count = grid_size
    grid_points = viewport.unproject_positions(create_grid_positions(bounds, grid_size))
    membership = step_functions.assign(grid_points, means)
    return Regions(grid=membership.reshape(row_count, column_count, *membership.shape[1:]))


def compute_voronoi_polygons(means: Floats, bounds: Floats) -> list[Floats]:
    """Return the Voronoi polygon of each of the (k, 2) `means`, not clipped to `bounds`.

    Four sentinel points outside `bounds` make all the polygons finite. The list is empty if the
    scale
    ratio exceeds `MAX_SCALE_RATIO` or if Qhull fails.
    """
    center = bounds.mean(axis=0)
    spans = bounds[1] - bounds[0]
    # Among duplicate means, only the first gets a region.
    _, cluster_indices = np.unique(means, axis=0, return_index=True)
    cluster_indices = cluster_indices[~find_nan_means(means[cluster_indices])]
    radius = np.abs(means[cluster_indices] - center).max(initial=spans.max())
    if radius > MAX_SCALE_RATIO * spans.min():
        return []
    sentinels = SENTINEL_DISTANCE_RATIO * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    try:
        diagram = Voronoi(np.vstack([(means[cluster_indices] - center) / radius, sentinels]))
    except QhullError:
        return []
    polygons = [NO_POSITIONS] * len(means)
    for cluster_index, region_index in zip(cluster_indices, diagram.point_region, strict=False):
        polygons[cluster_index] = center + radius * diagram.vertices[diagram.regions[region_index]]
    return polygons


def create_grid_positions(bounds: Floats, grid_size: tuple[int, int]) -> Floats:
    """Return the (cell_count, 2) centers of the grid cells, in row-major order from the bottom."""
    x_fractions, y_fractions = (
        (np.arange(cell_count) + 0.5) / cell_count for cell_count in grid_size
    )
    x, y = np.meshgrid(x_fractions, y_fractions)
    return bounds[0] + np.column_stack([x.ravel(), y.ravel()]) * np.ptp(bounds, axis=0)
