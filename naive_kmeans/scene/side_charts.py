"""Side charts of a run, each with a callback that computes its content at a step."""

import math
from bisect import bisect_right
from functools import lru_cache

import numpy as np

from ..algorithm import Floats, Labels
from ..clustering import scores
from ..clustering.labels import count_cluster_sizes
from ..clustering.problem import ALL_ROWS, to_color_bytes
from ..clustering.run import Run
from ..data.table import Table
from ..words import LARGE_NUMBERS, MessageFormatter, truncate_text
from .options import PresentationMode, SceneOptions
from .timeline import list_membership_step_indices, list_step_indices
from .types import (
    Axis,
    Chart,
    ChartKind,
    Curve,
    LayerName,
    MeanImages,
    PanelState,
    QuantizedImage,
    SilhouetteBars,
    TableContent,
    to_opaque_rgba,
)
from .view import get_column_label, sample_points

MAX_PROFILE_COLUMNS = 16
# Profile intensities saturate at an absolute z-score of `MAX_SHADE_Z_SCORE`.
MAX_SHADE_Z_SCORE = 1.5
MAX_ROW_LABEL_CHARACTERS = 22
# The gaps between clusters total `SILHOUETTE_GAP_FRACTION` of the height.
SILHOUETTE_GAP_FRACTION = 0.04
# The silhouette chart adds `CLUSTER_TAG_WIDTH_FRACTION` as left padding for cluster IDs.
CLUSTER_TAG_WIDTH_FRACTION = 0.16
MIN_MEAN_IMAGE_SIDE_PX = 3
TOP_PADDING_FRACTION = 0.2  # The padding above a curve contains the label of the current value.
BOTTOM_PADDING_FRACTION = 0.06  # An axis that starts at 0 has no bottom padding.
X_PADDING_FRACTION = 0.03
MIN_X_PADDING_ITERATIONS = 0.4
MIN_RELATIVE_SPAN = 1e-6  # A relative variation below `MIN_RELATIVE_SPAN` is rounding error.
# The palette's height is `PALETTE_HEIGHT_FRACTION` of the photo's height.
PALETTE_HEIGHT_FRACTION = 0.105
NOISE_COLOR = 0.5, 0.5, 0.5
AXIS_WITHOUT_TICKS = Axis(fixed_ticks={})
COST_TITLE_KEYS = {
    ChartKind.COST: "curve_squares",
    ChartKind.CUSTOM_COST: "curve_own",
    ChartKind.FREE_ENERGY: "curve_energy",
}

# The constants below determine `Chart.min_size_px`.
MIN_CHART_SIZE_PX = (340, 250)
MAX_CHART_SIZE_PX = (900, 800)
TEXT_HEIGHT_PX = 120
ROW_HEIGHT_PX = 19
MIN_CELL_WIDTH_PX = 35
CHARACTER_WIDTH_PX = 8
TILE_SIZE_PX = 90
NUMBERED_TILE_SIZE_PX = 140


def build_cost_chart(run: Run, options: SceneOptions) -> Chart:
    formatter = options.formatter
    shows_half_steps = options.mode.shows_half_steps
    step_indices, positions = _compute_curve_positions(run, options.mode)
    marker_kinds = [run.steps[index].phase.replace("given", "update") for index in step_indices]

    x, y = positions.T
    padding = max(MIN_X_PADDING_ITERATIONS, X_PADDING_FRACTION * x.max())
    x_axis = Axis(
        low=x.min() - padding,
        high=x.max() + padding,
        name=formatter("curve_axis"),
        has_integer_ticks=True,
    )
    y_axis = build_cost_axis(y, formatter, include_zero=not run.beta)
    grid_layer = LayerName.GRID
    legend_text = ""
    if shows_half_steps and not run.source.is_external:
        legend_entries = [
            formatter(f"key_{marker_kind}").replace(" ", "\N{NO-BREAK SPACE}")
            for marker_kind in ("assign", "update", "merge")
            if marker_kind in marker_kinds
        ]
        legend_text = "   ".join(legend_entries)
        grid_layer = LayerName.LEVELS

    def compute_curve(step_index: int, _: PanelState) -> Curve:
        visible_count = bisect_right(step_indices, step_index)
        current_cost = positions[visible_count - 1, 1] if visible_count else np.nan
        # The cost is undefined if a mean is NaN.
        label = formatter.format_cost(current_cost) if np.isfinite(current_cost) else ""
        return Curve(positions[:visible_count], marker_kinds[:visible_count], label)

    kind = _get_cost_chart_kind(run)
    return Chart(
        kind,
        x_axis,
        y_axis,
        layers=(grid_layer, LayerName.COST),
        title=formatter(COST_TITLE_KEYS[kind]),
        legend_text=legend_text,
        compute_content=compute_curve,
    )


def _compute_curve_positions(run: Run, mode: PresentationMode) -> tuple[list[int], Floats]:
    """Return the indices of the steps on the cost curve, and their (step_count, 2) positions."""
    shows_half_steps = mode.shows_half_steps
    step_indices = [
        index
        for index in list_step_indices(run, shows_half_steps)
        if run.steps[index].phase != "start"
    ]
    steps = [run.steps[index] for index in step_indices]
    # An assign step has its iteration number as x, and each following step adds 0.5.
    first_x = steps[0].iteration + (0.5 if shows_half_steps and steps[0].phase == "update" else 0)
    positions = [
        (first_x + i * mode.step_stride / 2, step.objective) for i, step in enumerate(steps)
    ]
    return step_indices, np.array(positions, float)


def _get_cost_chart_kind(run: Run) -> ChartKind:
    if run.beta:
        return ChartKind.FREE_ENERGY
    has_custom_cost = "cost" in run.problem.step_functions.custom_names
    return ChartKind.CUSTOM_COST if has_custom_cost else ChartKind.COST


def build_cost_axis(costs: Floats, formatter: MessageFormatter, include_zero: bool = True) -> Axis:
    """Build an axis for `costs` whose tick labels use the same notation as the cost labels."""
    axis = build_value_axis(costs, include_zero)
    if axis.high >= min(LARGE_NUMBERS.values()):
        return axis._replace(format_tick=formatter.format_cost)
    return axis


def build_value_axis(values: Floats, include_zero: bool = True) -> Axis:
    values = np.nan_to_num(values)
    low = 0 if include_zero and values.min() >= 0 else values.min()
    span = max(values.max() - low, MIN_RELATIVE_SPAN * abs(low)) or 1
    padded_low = low - BOTTOM_PADDING_FRACTION * span if low else 0
    return Axis(low=padded_low, high=low + (1 + TOP_PADDING_FRACTION) * span, max_ticks=6)


def build_silhouette_chart(run: Run, options: SceneOptions) -> Chart:
    formatter = options.formatter
    legend_text = formatter("silhouette_key")
    if len(run.points) > scores.SILHOUETTE_SAMPLE_SIZE:
        sample_size_text = formatter.format_integer(scores.SILHOUETTE_SAMPLE_SIZE)
        legend_text = formatter("silhouette_sampled", sample=sample_size_text)

    first_index = run.last_kmeans_index if options.is_result and not run.displayed_finding else 0
    membership_step_indices = list_membership_step_indices(run)
    scorer = scores.SilhouetteScorer(run.points)
    silhouettes_by_step = {
        index: scorer.compute_scores(run.steps[index].get_labels(ALL_ROWS))
        for index in dict.fromkeys(membership_step_indices[first_index:])
        if index is not None
    }
    extrema = [0.0]
    for silhouettes in filter(None, silhouettes_by_step.values()):
        values = np.concatenate(list(silhouettes.values.values()))
        extrema += [values.min(), values.max()]
    low = min(extrema)
    span = np.ptp(extrema) or 1
    x_axis = Axis(
        low=low - CLUSTER_TAG_WIDTH_FRACTION * span,
        high=low + (1 + X_PADDING_FRACTION) * span,
        name=formatter("silhouette_axis"),
        max_ticks=7,
    )

    def get_bars(step_index: int, _: PanelState) -> SilhouetteBars:
        if step_index < first_index or (index := membership_step_indices[step_index]) is None:
            return SilhouetteBars()
        return compute_bars(index)

    @lru_cache(maxsize=1)
    def compute_bars(membership_step_index: int) -> SilhouetteBars:
        if (silhouettes := silhouettes_by_step[membership_step_index]) is None:
            return SilhouetteBars(label=formatter("silhouette_none"))
        point_count = sum(silhouettes.sizes.values())
        top = 1.0
        outlines = []
        for cluster_index, values in silhouettes.values.items():
            sorted_values = np.sort(values)[::-1]
            cluster_size = silhouettes.sizes[cluster_index]
            bottom = top - (1 - SILHOUETTE_GAP_FRACTION) * cluster_size / point_count
            bar_edges = np.linspace(top, bottom, len(sorted_values) + 1).repeat(2)
            outlines.append(np.column_stack([np.pad(sorted_values.repeat(2), 1), bar_edges]))
            top = bottom - SILHOUETTE_GAP_FRACTION / len(silhouettes.values)
        return SilhouetteBars(
            outlines,
            cluster_indices=list(silhouettes.values),
            mean=silhouettes.mean,
            label=formatter("silhouette_mean", score=formatter.format_score(silhouettes.mean)),
            cluster_ids=run.cluster_ids,
        )

    return Chart(
        ChartKind.SILHOUETTE,
        x_axis,
        AXIS_WITHOUT_TICKS,
        layers=(LayerName.SILHOUETTE,),
        title=formatter("silhouette_title"),
        legend_text=legend_text,
        min_size_px=_clamp_chart_size(0, 2 * TEXT_HEIGHT_PX + ROW_HEIGHT_PX * run.k),
        compute_content=get_bars,
    )


def select_discriminative_columns(run: Run, max_count: int) -> Labels:
    """Return the sorted indices of the `max_count` columns whose standardized means vary most."""
    column_stds = sample_points(run.table).std(axis=0)
    std_ratios = run.means.std(axis=0) / np.where(column_stds > 0, column_stds, 1)
    return np.sort(np.argsort(-std_ratios, kind="stable")[:max_count])


def build_profiles_chart(run: Run, options: SceneOptions) -> Chart:
    """Build a heatmap of the means, with one row per feature and one column per cluster."""
    formatter = options.formatter
    scaling = run.table.scaling
    sample = sample_points(run.table)
    column_averages = sample.mean(axis=0)
    column_stds = sample.std(axis=0)
    original_stds = column_stds * (scaling.scale if scaling else 1)
    column_stds[column_stds == 0] = 1
    column_indices = select_discriminative_columns(run, MAX_PROFILE_COLUMNS)
    legend_text = formatter("profiles_key")
    if len(column_stds) > MAX_PROFILE_COLUMNS:
        legend_text = formatter(
            "profiles_some", shown=MAX_PROFILE_COLUMNS, features=len(column_stds)
        )

    def format_cells(means: Floats) -> list[list[str]]:
        original_means = run.table.to_original_units(means)
        return [
            [formatter.format_coordinate(value, original_stds[j]) for value in original_means[:, j]]
            for j in column_indices
        ]

    def compute_table(step_index: int, state: PanelState) -> TableContent | None:
        if step_index < 0 or not len(state.means):
            return None
        means = run.steps[step_index].means
        z_scores = ((means - column_averages) / column_stds)[:, column_indices].T
        return TableContent(
            intensities=np.nan_to_num(0.5 + z_scores / (2 * MAX_SHADE_Z_SCORE)).clip(0, 1),
            texts=format_cells(means),
            heading=formatter("table_clusters"),
            cluster_ids=run.cluster_ids[: len(means)],
        )

    row_labels = [get_column_label(run.table, index, formatter) for index in column_indices]
    max_cell_length = max(len(text) for row in format_cells(run.means) for text in row)
    return _build_table_chart(ChartKind.PROFILES, row_labels, run.k, max_cell_length)._replace(
        title=formatter("profiles_title"), legend_text=legend_text, compute_content=compute_table
    )


def build_class_chart(run: Run, options: SceneOptions) -> Chart:
    """Build the class-by-cluster contingency table, which is also the legend of marker shapes."""
    formatter = options.formatter
    classes = run.table.classes
    assert classes is not None
    row_labels = list(classes.names)
    if classes.codes.min() < 0:
        row_labels.append(formatter("no_class"))

    membership_step_indices = list_membership_step_indices(run)

    def get_table(step_index: int, state: PanelState) -> TableContent | None:
        if step_index < 0 or (index := membership_step_indices[step_index]) is None:
            return None
        return compute_table(index, len(state.color_indices))

    @lru_cache(maxsize=1)
    def compute_table(membership_step_index: int, k: int) -> TableContent:
        labels = run.steps[membership_step_index].get_labels(ALL_ROWS).astype(np.intp)
        counts = scores.compute_class_table(classes, labels, k)
        score_text = formatter.format_score(scores.compute_adjusted_rand(counts))
        counts = counts[: len(row_labels)]
        intensities = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # Slicing to `k` columns removes the noise column.
        return TableContent(
            intensities=intensities[:, :k],
            texts=[[formatter.format_integer(count) for count in row] for row in counts[:, :k]],
            heading=formatter("table_clusters"),
            cluster_ids=run.cluster_ids[:k],
            label=formatter("adjusted_rand", score=score_text),
        )

    max_class_size = np.unique(classes.codes, return_counts=True)[1].max()
    max_cell_length = len(formatter.format_integer(max_class_size))
    if "plot" in options.hidden_elements and not options.show_data_panel:
        # No markers are drawn, so the table needs no legend of marker shapes.
        layers = [LayerName.CLASSES]
        title = formatter("classes_title_plain")
    else:
        layers = [LayerName.SHAPES, LayerName.CLASSES]
        title = formatter("classes_title")
    chart = _build_table_chart(
        ChartKind.CLASSES,
        row_labels,
        run.k,
        max_cell_length,
        y_axis_name=formatter("table_classes"),
    )
    return chart._replace(layers=layers, title=title, compute_content=get_table)


def _build_table_chart(
    kind: ChartKind, row_labels: list[str], k: int, max_cell_length: int, y_axis_name: str = ""
) -> Chart:
    """Build an empty table with `k` columns, each wide enough for `max_cell_length` characters.

    Cell (row, column) covers x from column to column + 1, and y from −row − 1 to −row.
    """
    tick_labels = {
        -row_index - 0.5: truncate_text(label, MAX_ROW_LABEL_CHARACTERS)
        for row_index, label in enumerate(row_labels)
    }
    cell_width_px = max(MIN_CELL_WIDTH_PX, CHARACTER_WIDTH_PX * (max_cell_length + 1))
    label_width_px = CHARACTER_WIDTH_PX * max(map(len, tick_labels.values()))
    min_size_px = _clamp_chart_size(
        width_px=label_width_px + 2 * MIN_CELL_WIDTH_PX + k * cell_width_px,
        height_px=TEXT_HEIGHT_PX + ROW_HEIGHT_PX * len(row_labels),
    )
    y_axis = Axis(low=-len(row_labels), high=0, name=y_axis_name, fixed_ticks=tick_labels)
    return Chart(
        kind, AXIS_WITHOUT_TICKS, y_axis, layers=[LayerName.PROFILES], min_size_px=min_size_px
    )


def _clamp_chart_size(width_px: float, height_px: float) -> tuple[float, float]:
    return tuple(np.clip((width_px, height_px), MIN_CHART_SIZE_PX, MAX_CHART_SIZE_PX))


def build_mean_images_chart(run: Run, options: SceneOptions) -> Chart:
    """Build a chart of the means as square images, with the data range normalized to [0, 1]."""
    formatter = options.formatter
    table = run.table
    column_count = len(table.columns)
    side_px = math.isqrt(column_count)
    if side_px < MIN_MEAN_IMAGE_SIDE_PX or side_px**2 != column_count:
        raise ValueError(
            "show='images' requires one column per pixel of a square image, such as 9, 64 or 784 "
            f"columns, but the column count is {column_count}"
        )
    column_limits = table.to_original_units(
        np.array([table.points.min(axis=0), table.points.max(axis=0)])
    )
    min_value = column_limits.min()
    value_span = np.ptp(column_limits)

    has_numbers = LayerName.NUMBERS in options.layers
    membership_step_indices = list_membership_step_indices(run)

    @lru_cache(maxsize=1)
    def format_labels(membership_step_index: int | None, k: int) -> list[str]:
        """Format the size of each of `k` clusters, if it has one, after any cluster number."""
        fields = []
        if has_numbers:
            cluster_ids = run.cluster_ids[:k]
            fields.append([formatter("images_tag", number=number) for number in cluster_ids])
        if membership_step_index is not None:
            sizes = count_cluster_sizes(run.steps[membership_step_index].get_labels(ALL_ROWS), k)
            fields.append([formatter("images_size", size) for size in sizes])
        return [": ".join(field[index] for field in fields) for index in range(k)]

    def compute_images(step_index: int, state: PanelState) -> MeanImages:
        means = table.to_original_units(run.steps[max(step_index, 0)].means[: len(state.means)])
        intensities = np.nan_to_num((means - min_value) / (value_span or 1))
        has_members = step_index >= 0 and len(means) > 0
        image_labels = format_labels(
            membership_step_indices[step_index] if has_members else None, len(means)
        )
        return MeanImages(intensities.clip(0, 1).reshape(-1, side_px, side_px), image_labels)

    legend_text = formatter(
        "images_key",
        low=formatter.format_coordinate(min_value, value_span),
        high=formatter.format_coordinate(column_limits.max(), value_span),
    )
    # The factor 2.5 arranges ten images in two rows of five.
    grid_column_count = math.ceil(math.sqrt(2.5 * run.k))
    grid_row_count = math.ceil(run.k / grid_column_count)
    tile_size_px = NUMBERED_TILE_SIZE_PX if has_numbers else TILE_SIZE_PX
    min_size_px = _clamp_chart_size(
        width_px=tile_size_px * grid_column_count,
        height_px=TEXT_HEIGHT_PX / 2 + (tile_size_px + ROW_HEIGHT_PX) * grid_row_count,
    )
    return Chart(
        ChartKind.IMAGES,
        AXIS_WITHOUT_TICKS,
        AXIS_WITHOUT_TICKS,
        layers=(LayerName.IMAGES,),
        title=formatter("images_title"),
        legend_text=legend_text,
        min_size_px=min_size_px,
        compute_content=compute_images,
    )


def build_photo_chart(run: Run, options: SceneOptions) -> Chart:
    """Build a chart of the color-quantized photo above its palette.

    A photo larger than `options.photo_resolution_px` is downsampled.
    """
    table = run.table
    assert table.photo_shape is not None
    stride = max(1, max(table.photo_shape[:2]) / options.photo_resolution_px)
    y_indices, x_indices = (
        np.arange(0, side_px, stride).astype(int) for side_px in table.photo_shape[:2]
    )
    pixel_indices = (y_indices[:, None] * table.photo_shape[1] + x_indices).astype(table.rows.dtype)
    row_indices = np.searchsorted(table.rows, pixel_indices + 1).clip(max=len(table.rows) - 1)
    # A transparent pixel has no row in the table.
    is_visible = table.rows[row_indices] == pixel_indices + 1
    row_indices = row_indices[is_visible]
    height, width = pixel_indices.shape

    membership_step_indices = list_membership_step_indices(run)

    @lru_cache(maxsize=1)
    def compute_labels(membership_step_index: int) -> Labels:
        return run.steps[membership_step_index].get_labels(row_indices)

    def quantize_image(step_index: int, state: PanelState) -> QuantizedImage:
        assert state.palette is not None
        image = np.zeros((height, width, 4), np.uint8)
        k = len(state.means)
        if step_index < 0 or (index := membership_step_indices[step_index]) is None:
            image[is_visible] = to_opaque_rgba(to_rgb_colors(table, table.points[row_indices]))
            return QuantizedImage(image[::-1], cluster_fractions=np.ones(k) / k)
        labels = compute_labels(index)
        image[is_visible] = to_opaque_rgba(np.vstack([state.palette, NOISE_COLOR]))[labels]
        fractions = count_cluster_sizes(labels, k) / max(len(labels), 1)
        texts = [options.formatter.format_percentage(fraction) for fraction in fractions]
        return QuantizedImage(image[::-1], cluster_fractions=fractions, texts=texts)

    # The expansion limits anchor the photo at the upper left of axes with another aspect ratio.
    x_axis = Axis(low=0, high=width, fixed_ticks={}, expansion_limits=(0, np.inf))
    y_axis = Axis(
        low=-PALETTE_HEIGHT_FRACTION * height,
        high=height,
        fixed_ticks={},
        expansion_limits=(-np.inf, height),
    )
    return Chart(
        ChartKind.PHOTO,
        x_axis,
        y_axis,
        layers=(LayerName.PHOTO,),
        min_fill_fraction=0,
        compute_content=quantize_image,
    )


def to_rgb_colors(table: Table, points: Floats) -> Floats:
    """Convert `points`, pixels or means of `table`, to (len(points), 3) RGB values in [0, 1]."""
    return np.broadcast_to(to_color_bytes(table, points) / 255, (len(points), 3))


OPTIONAL_CHART_BUILDERS = {
    ChartKind.SILHOUETTE: build_silhouette_chart,
    ChartKind.PROFILES: build_profiles_chart,
    ChartKind.IMAGES: build_mean_images_chart,
}
