"""Projection of the points to two dimensions, and the axis limits of the scatter plot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..algorithm import Floats
from ..clustering.labels import find_nan_means
from ..clustering.run import Run
from ..data.columns import DEFAULT_COLUMN_NAME_PATTERN, find_column_indices
from ..data.table import Table
from ..data.units import has_shared_unit, is_latitude_longitude
from ..sampling import create_fixed_rng
from ..words import MessageFormatter
from .markers import (
    compute_bounds,
    compute_bounds_without_outliers,
    create_marker_per_point,
    merge_coincident_points,
)
from .options import SceneOptions
from .types import MAX_SPARSE_MARKERS, MAX_VECTOR_MARKERS, Axis, Chart, ChartKind

# Column statistics and PCA use a random sample of a table that exceeds either `MAX_SAMPLE_*` limit.
MAX_SAMPLE_ROWS = 250_000
MAX_SAMPLE_VALUES = 4_000_000
# The label of a principal component names the column whose squared loading exceeds
# `MIN_DOMINANT_SQUARED_LOADING`.
MIN_DOMINANT_SQUARED_LOADING = 0.5
JITTER_AXIS_LIMIT = 1.2  # One-dimensional data is jittered uniformly in [−1, 1] along the y axis.
MIN_RELATIVE_SPAN = 1e-13  # Floating-point coordinates cannot resolve a smaller relative range.
# The limits include a mean whose offset from the data center is within `MAX_MEAN_OFFSET_RATIO`
# times the span.
MAX_MEAN_OFFSET_RATIO = 1.5

# The axes use an equal aspect ratio if the ratio of their spans is at most
# `MAX_EQUAL_ASPECT_SPAN_RATIO`, and the data then fills the applicable minimum fraction of the
# area.
MAX_EQUAL_ASPECT_SPAN_RATIO = 5
MIN_FILL_FRACTION = 0.5
# `MIN_FILL_FRACTION_VISUAL_COMPARISON` applies if readers compare distances visually.
MIN_FILL_FRACTION_VISUAL_COMPARISON = 0.3
# `MIN_FILL_FRACTION_SHARED_UNIT` applies if both columns have one unit, as in a map.
MIN_FILL_FRACTION_SHARED_UNIT = 0.07


def has_same_points(table: Table, other_table: Table) -> bool:
    """Return whether `table` and `other_table` have equal points, name, columns and scaling."""
    has_same_names = table.columns == other_table.columns and table.name == other_table.name
    has_same_scaling = np.array_equal(table.scaling or (), other_table.scaling or ())
    return table is other_table or (
        has_same_names and has_same_scaling and np.array_equal(table.points, other_table.points)
    )


class Viewport:
    """The 2-D projection, markers and axis limits that runs on the same points share."""

    def __init__(self, runs: Sequence[Run], options: SceneOptions) -> None:
        self.table = table = runs[0].table
        self.is_fitted = options.mode.fits_viewport
        self.is_one_dimensional = len(table.columns) == 1
        # Decision regions are exact only if the projection discards no column.
        self.shows_all_columns = len(table.columns) <= 2
        if self.shows_all_columns or options.view is not None or not self.is_fitted:
            self.projection = _build_column_projection(table, options)
        else:
            self.projection = _build_pca_projection(table, options.formatter)
        self.description = self.projection.description
        if axis_names := options.axis_names:
            self.description = options.formatter("alt_columns", x=axis_names[0], y=axis_names[1])
        self.is_photo = table.photo_shape is not None and self.is_fitted
        if self.is_photo:  # The scatter plot of a photo shows a random sample of its pixels.
            point_count = len(table.points)
            sample_size = min(point_count, MAX_VECTOR_MARKERS)
            rng = create_fixed_rng()
            sample_indices = rng.choice(point_count, sample_size, replace=False)
        points = table.points[sample_indices] if self.is_photo else table.points
        self.positions = self.project_points(points)
        if self.is_one_dimensional:
            self.positions[:, 1] = create_fixed_rng().uniform(-1, 1, len(self.positions))
        self.data_bounds = compute_bounds_without_outliers(self.positions)
        # Julia mode draws one marker per point, as the Julia original does, even if points
        # coincide.
        self.markers = create_marker_per_point(self.positions)
        if self.is_photo:
            self.markers = self.markers._replace(point_indices=sample_indices)
        elif self.is_fitted:
            self.markers = merge_coincident_points(self.positions)
        self.chart = self._build_chart(runs, options)
        self.outlier_count = self.count_positions_outside_bounds(self.positions)
        # Outliers are clipped to the edge of the axes.
        self.clipped_positions = self.markers.positions
        if self.outlier_count:
            self.clipped_positions = self.markers.positions.clip(*self.chart.bounds)

    def project_points(self, points: Floats) -> Floats:
        """Project `points` of shape (..., column_count) to positions of shape (..., 2)."""
        return (points - self.projection.center) @ self.projection.directions

    def unproject_positions(self, positions: Floats) -> Floats:
        """Convert (..., 2) `positions` to points. This is valid only if `shows_all_columns`."""
        return positions @ self.projection.directions.T

    def format_coordinates(self, position: Floats, formatter: MessageFormatter) -> str:
        """Format `position` in the units of the tick labels."""
        spans = self.chart.spans
        x, y = (
            formatter.format_coordinate(axis.origin + axis.unit * value, axis.unit * span)
            for axis, value, span in zip(self.projection.axes, position, spans, strict=True)
        )
        return x if self.is_one_dimensional else formatter("coordinates", x=x, y=y)

    def count_positions_outside_bounds(self, positions: Floats) -> int:
        """Count the (n, 2) `positions` that are outside the axis limits."""
        # Comparing whole columns is faster than broadcasting the limits over rows of two values.
        x, y = positions.T
        (left, bottom), (right, top) = self.chart.bounds
        return int(np.count_nonzero((x < left) | (x > right) | (y < bottom) | (y > top)))

    def _build_chart(self, runs: Sequence[Run], options: SceneOptions) -> Chart:
        """Build a chart with the axes of the scatter plot and no layers."""
        means = self.project_points(np.vstack([step.means for run in runs for step in run.steps]))
        means = means[~find_nan_means(means)]
        bounds = self._compute_view_bounds(means, options.mode.margin_fraction)
        full_bounds = compute_bounds(np.vstack([compute_bounds(self.positions), means]))
        axes = []
        for axis_index, axis in enumerate(self.projection.axes):
            low, high = bounds[:, axis_index]
            full_low, full_high = full_bounds[:, axis_index]
            zero_position = -axis.origin / axis.unit
            # An axis must not expand on a side with clipped markers, or into negative tick
            # values if the data is nonnegative.
            if full_low < low:
                min_low = low
            elif options.show_axes and self.data_bounds[0, axis_index] >= zero_position:
                min_low = min(low, zero_position)
            else:
                min_low = -np.inf
            max_high = high if full_high > high else np.inf
            name = axis.name if self.is_fitted else ""  # The Julia original has no axis labels.
            name = options.axis_names[axis_index] if options.axis_names else name
            axis = axis._replace(
                low=low, high=high, name=name, expansion_limits=(min_low, max_high)
            )
            axes.append(axis if options.show_axes else axis._replace(name="", fixed_ticks={}))
        min_fill_fraction = self._choose_min_fill_fraction(bounds, options)
        return Chart(
            ChartKind.SCATTER, x=axes[0], y=axes[1], layers=(), min_fill_fraction=min_fill_fraction
        )

    def _choose_min_fill_fraction(self, bounds: Floats, options: SceneOptions) -> float | None:
        """Return `Chart.min_fill_fraction`, which is None if the aspect ratio need not be equal."""
        min_span, max_span = sorted(np.ptp(bounds, axis=0))
        if not self.is_fitted or self.is_one_dimensional:
            return None
        if self.shows_all_columns and has_shared_unit(self.table.columns) and options.show_axes:
            return MIN_FILL_FRACTION_SHARED_UNIT
        if max_span > MAX_EQUAL_ASPECT_SPAN_RATIO * min_span:
            return None
        is_compared_visually = len(self.markers.positions) <= MAX_SPARSE_MARKERS or (
            self.shows_all_columns and not options.show_axes
        )
        return MIN_FILL_FRACTION_VISUAL_COMPARISON if is_compared_visually else MIN_FILL_FRACTION

    def _compute_view_bounds(self, means: Floats, margin_fraction: float) -> Floats:
        """Return (2, 2) bounds that contain the inliers and the `means` within the offset limit.

        A mean whose offset from the data center exceeds `MAX_MEAN_OFFSET_RATIO` times the span is
        excluded, because it would compress the points into a small area.
        """
        low, high = self.data_bounds
        max_offsets = MAX_MEAN_OFFSET_RATIO * _compute_spans(low, high)
        is_near_data = np.all(np.abs(means - (low + high) / 2) <= max_offsets, axis=1)
        low, high = compute_bounds(np.vstack([self.data_bounds, means[is_near_data]]))
        if self.is_one_dimensional:
            low[1] = -JITTER_AXIS_LIMIT
            high[1] = JITTER_AXIS_LIMIT
        spans = np.maximum(_compute_spans(low, high), MIN_RELATIVE_SPAN * np.abs(high))
        center = (low + high) / 2
        half_spans = spans * (0.5 + margin_fraction)
        return np.array([center - half_spans, center + half_spans])


def _compute_spans(low: Floats, high: Floats) -> Floats:
    """Return `high - low`, with a negligible span replaced by half of the larger span."""
    max_span = np.max(high - low)
    return np.where(high - low > MIN_RELATIVE_SPAN * max_span, high - low, max_span / 2 or 1)


class Projection(NamedTuple):
    """An affine map from points to 2-D positions, with its axes and descriptions."""

    center: Floats | float
    directions: Floats  # The shape is (column_count, 2).
    axes: list[Axis]
    description: str  # The alt text includes `description`.
    footnote: str = ""


def _build_column_projection(table: Table, options: SceneOptions) -> Projection:
    """Build a projection onto two columns of `table`, or onto its only column."""
    column_count = len(table.columns)
    formatter = options.formatter
    column_indices = [0, 1][:column_count]
    if options.view is not None:
        column_indices = find_column_indices(table.columns, options.view, "view")
        required_count = min(2, column_count)
        if len(column_indices) != required_count:
            raise ValueError(
                f"view must select exactly {required_count} of the clustered columns, "
                f"got {options.view!r}"
            )
    elif options.mode.fits_viewport and is_latitude_longitude(table.columns):
        column_indices = [1, 0]  # Plot latitude on the y axis, so that north is at the top.

    axes = [_build_column_axis(table, index, formatter) for index in column_indices]
    if column_count == 1:
        jitter_axis = Axis(name=formatter("axis_scattered"), fixed_ticks={})
        return Projection(
            center=0,
            directions=np.array([[1, 0]]),
            axes=[*axes, jitter_axis],
            description=axes[0].name,
        )
    x_name, y_name = (axis.name for axis in axes)
    footnote = ""
    if column_count > 2:
        template_key = "view_first_two" if column_indices == [0, 1] else "view_two"
        footnote = formatter(template_key, features=column_count, x=x_name, y=y_name)
    return Projection(
        center=0,
        directions=np.arange(column_count)[:, None] == column_indices,
        axes=axes,
        description=formatter("alt_columns", x=x_name, y=y_name),
        footnote=footnote,
    )


def _build_pca_projection(table: Table, formatter: MessageFormatter) -> Projection:
    """Build a projection onto the first two principal components of `table`."""
    sample = sample_points(table)
    column_count = len(table.columns)
    center = sample.mean(axis=0)
    # Append a zero row, so that the SVD returns two components even for a single point.
    centered_sample = np.vstack([sample, center]) - center
    if len(centered_sample) > 2 * column_count:
        # The triangular factor has the same components, and its SVD needs no N × D output.
        centered_sample = np.linalg.qr(centered_sample, mode="r")
    _, singular_values, components = np.linalg.svd(centered_sample, full_matrices=False)
    variance_fractions = singular_values**2 / (np.sum(singular_values**2) or 1)
    axes = []
    for component_index, component in enumerate(components[:2]):
        dominant_index = abs(component).argmax()
        component *= np.sign(component[dominant_index])  # Make the largest loading positive.
        has_dominant_column = component[dominant_index] ** 2 > MIN_DOMINANT_SQUARED_LOADING
        axis_name = formatter(
            "axis_component_mostly" if has_dominant_column else "axis_component",
            number=component_index + 1,
            share=formatter.format_percentage(variance_fractions[component_index]),
            column=get_column_label(table, dominant_index, formatter),
        )
        axes.append(Axis(name=axis_name))
    return Projection(
        center=center,
        directions=components[:2].T,
        axes=axes,
        description=formatter("alt_components", features=column_count),
        footnote=formatter("view_components", features=column_count),
    )


def sample_points(table: Table) -> Floats:
    """Return a seeded sample of the points for estimating column means and variances."""
    point_count, column_count = table.points.shape
    sample_size = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_VALUES // column_count)
    if point_count <= sample_size:
        return table.points
    sample_indices = create_fixed_rng().choice(point_count, sample_size, replace=False)
    return np.asarray(table.points[sample_indices], float)


def get_column_label(table: Table, column_index: int, formatter: MessageFormatter) -> str:
    """Return the display label of the column at `column_index`.

    An unmodified built-in column has a localized label with its unit. A user-defined name is
    returned unchanged.
    """
    name = table.columns[column_index]
    if name in table.built_in_columns:
        return str(formatter.templates.get(f"column_{name}", name))
    if default_name_match := DEFAULT_COLUMN_NAME_PATTERN.fullmatch(name):
        return formatter("column_numbered", number=default_name_match[1])
    return name


def has_user_defined_name(table: Table, column_index: int) -> bool:
    name = table.columns[column_index]
    return name not in table.built_in_columns and not DEFAULT_COLUMN_NAME_PATTERN.fullmatch(name)


def _build_column_axis(table: Table, column_index: int, formatter: MessageFormatter) -> Axis:
    """Build the axis for `column_index`, with ticks in the original units if standardized."""
    name = get_column_label(table, column_index, formatter)
    if table.scaling is None:
        return Axis(name=name)
    center, scale = table.scaling
    return Axis(name=name, origin=center[column_index], unit=scale[column_index] or 1)
