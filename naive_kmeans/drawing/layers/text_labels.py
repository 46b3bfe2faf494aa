"""Greedy label placement for row names, counts of coincident points, and the labels of means.

Coordinates are in typographic points from the chart's lower left corner. A box is an array of
(center_x, center_y, half_width, half_height).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from ...algorithm import Floats
from ...sampling import compute_sample_stride
from ...scene.types import (
    MAX_SPARSE_MARKERS,
    MAX_VECTOR_MARKERS,
    MIN_ANNOTATED_COINCIDENT_POINTS,
    NO_POSITIONS,
    PanelState,
)
from ...words import truncate_text
from ..text import LINE_HEIGHT_EM, Font
from .artists import TextItem, TextPool
from .base import Layer, LayerContext, StaticLayer, ZOrder
from .means import compute_mean_scale
from .points import compute_marker_enlargement, compute_marker_sizes, compute_point_colors

# Up to `MAX_MARKERS_FOR_ALL_COUNTS` markers, the number of count labels is not limited to
# `MAX_COUNT_LABELS`.
MAX_MARKERS_FOR_ALL_COUNTS = 60
# Above `MAX_MARKERS_FOR_ALL_COUNTS` markers, only `MAX_COUNT_LABELS` markers get a count label, in
# descending order of point count.
MAX_COUNT_LABELS = 3
# A dense group lies within `DENSE_GROUP_RADIUS_PT` of a mean.
DENSE_GROUP_RADIUS_PT = 5
# A dense group contains at least `MIN_DENSE_GROUP_FRACTION` of both the average cluster size and
# its neighborhood.
MIN_DENSE_GROUP_FRACTION = 0.7
# The neighborhood's radius is `NEIGHBORHOOD_RADIUS_RATIO` times `DENSE_GROUP_RADIUS_PT`.
NEIGHBORHOOD_RADIUS_RATIO = 4

LABEL_FONT_SCALE = 0.92  # `LABEL_FONT_SCALE` scales the theme's tick size.
# A label's color blends `LABEL_FOREGROUND_FRACTION` of the foreground color into its marker's
# color.
LABEL_FOREGROUND_FRACTION = 0.4
MAX_LABEL_CHARACTERS = 32
LABEL_PADDING_PT = 2
# A label closer than `AMBIGUITY_DISTANCE_PT` to another marker could be mistaken for that marker's
# label.
AMBIGUITY_DISTANCE_PT = 8
# Each ambiguous marker adds the same cost as `AMBIGUITY_PENALTY_PT` of leader line. A label without
# a leader line may have no ambiguous marker.
AMBIGUITY_PENALTY_PT = 12
# A marker that the label or its leader line overlaps adds `OVERLAP_PENALTY_RATIO` times
# `AMBIGUITY_PENALTY_PT`.
OVERLAP_PENALTY_RATIO = 4

# The directions from a marker to its label are ordered by preference: up, right, left, down, the
# diagonals, and the intermediate angles. Each is normalized to a Chebyshev length of 1.
_UNIT_PHASORS = np.exp(1j * np.pi / 8 * np.array([4, 0, 8, 12, 2, 6, 14, 10, *range(1, 16, 2)]))
LABEL_DIRECTIONS = np.column_stack([_UNIT_PHASORS.real, _UNIT_PHASORS.imag])
LABEL_DIRECTIONS /= abs(LABEL_DIRECTIONS).max(axis=1, keepdims=True)
MEAN_LABEL_DIRECTIONS = np.roll(LABEL_DIRECTIONS, -4, axis=0)  # The diagonals are tried first.
# The label of a finding moves up to three marker radii away to avoid the means.
FINDING_LABEL_DISTANCE_RATIOS = (1, 2, 3)
# The candidate placements are all combinations of a leader line's length and a direction.
CANDIDATE_LENGTHS_PT = np.repeat([0, 9, 16, 25, 36, 50, 66, 85], len(LABEL_DIRECTIONS))
CANDIDATE_DIRECTIONS = np.resize(LABEL_DIRECTIONS, (len(CANDIDATE_LENGTHS_PT), 2))
# Collision detection approximates a leader line by `LEADER_LINE_SAMPLE_COUNT` samples.
LEADER_LINE_SAMPLE_COUNT = 48
# Marker collision detection needs only one in `MARKER_COLLISION_STRIDE` leader line samples.
MARKER_COLLISION_STRIDE = 3
# Each of up to `MAX_PLACEMENT_ATTEMPTS` attempts starts with the labels that the previous attempt
# failed to place.
MAX_PLACEMENT_ATTEMPTS = 8


class LabelPlacement(NamedTuple):
    """The content and position of one marker's label."""

    text: str
    font: Font
    center: Floats
    leader_line_endpoints: Floats  # The shape is (2, 2), or (0, 2) without a leader line.


LabelPlacements = dict[int, LabelPlacement]  # The keys are marker indices.


def create_counts_layer(context: LayerContext) -> StaticLayer:
    """Label the largest sets of coincident points, and dense groups at means, with their counts."""
    positions = context.panel.marker_positions
    means = context.panel.marker_labels.avoided_positions
    point_counts = context.panel.marker_point_counts
    candidate_indices = sorted(
        map(int, np.flatnonzero(point_counts >= MIN_ANNOTATED_COINCIDENT_POINTS)),
        key=lambda marker_index: -point_counts[marker_index],
    )
    if len(positions) > MAX_MARKERS_FOR_ALL_COUNTS:
        candidate_indices = candidate_indices[:MAX_COUNT_LABELS]
    count_by_marker = {index: point_counts[index] for index in candidate_indices}

    radii = DENSE_GROUP_RADIUS_PT * context.zoom * context.data_units_per_pt
    sample_positions = positions[:: compute_sample_stride(len(positions), MAX_VECTOR_MARKERS)]
    is_counted = np.zeros(len(positions), bool)
    for mean in means:
        relative_distances = np.max(abs(sample_positions - mean) / radii, axis=1)
        neighbor_count = np.sum(relative_distances < NEIGHBORHOOD_RADIUS_RATIO)
        reference_count = max(len(sample_positions) / len(means), neighbor_count)
        if np.sum(relative_distances < 1) < MIN_DENSE_GROUP_FRACTION * reference_count:
            continue
        is_in_group = np.all(abs(positions - mean) <= 2 * radii, axis=1)
        group_indices = np.flatnonzero(is_in_group & ~is_counted)
        group_point_count = point_counts[group_indices].sum()
        if group_point_count >= MIN_ANNOTATED_COINCIDENT_POINTS:
            # One label for the group replaces the labels of its markers.
            count_by_marker = {
                marker_index: point_count
                for marker_index, point_count in count_by_marker.items()
                if marker_index not in group_indices
            } | {group_indices[0]: group_point_count}
            is_counted[group_indices] = True

    text_by_marker = {
        marker_index: f"×{point_count:,}".translate(context.theme.number_translation)
        for marker_index, point_count in count_by_marker.items()
    }
    if not text_by_marker:
        return StaticLayer()
    placements = _place_labels(context, text_by_marker, _get_label_font(context))
    return StaticLayer(
        [*_draw_leader_lines(context, placements), *_draw_label_texts(context, placements)]
    )


class TextLabelsLayer(Layer):
    """Marker labels at fixed positions, and mean labels that avoid them in each frame."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        panel = context.panel
        placements, notices = _place_marker_labels(context)
        self.marker_indices = np.fromiter(placements, np.intp)
        self.marker_texts = _draw_label_texts(context, placements)
        self.fixed_artists = [
            *notices,
            *_draw_leader_lines(context, placements),
            *self.marker_texts,
        ]

        mean_scale = compute_mean_scale(context)
        self.mean_radius = mean_scale * context.theme.mean_size / 2 + 1
        self.mean_font = context.get_font(context.theme.text_size * np.sqrt(mean_scale), bold=True)
        self.mean_texts = _create_label_pool(context)
        self.static_boxes = _get_existing_text_boxes(context)
        if len(panel.marker_positions) <= MAX_SPARSE_MARKERS:
            self.static_boxes = np.vstack([self.static_boxes, _compute_marker_boxes(context)])

    def update(self, state: PanelState) -> Sequence[Artist]:
        if self.marker_texts:
            self._update_marker_text_colors(state)
        return [*self.marker_texts, *self.mean_texts.update(self._place_mean_labels(state))]

    def _update_marker_text_colors(self, state: PanelState) -> None:
        color_source = state.get_color_source(self.marker_indices)
        colors = compute_point_colors(self.context, state, self.marker_indices, color_source)
        foreground_term = LABEL_FOREGROUND_FRACTION * np.array(to_rgb(self.context.theme.ink))
        for artist, color in zip(self.marker_texts, colors, strict=True):
            artist.set_color(tuple(foreground_term + (1 - LABEL_FOREGROUND_FRACTION) * color))

    def _place_mean_labels(self, state: PanelState) -> list[TextItem]:
        context = self.context
        occupied_boxes = self.static_boxes
        radius = self.mean_radius
        has_finding = bool(state.expected_position_label and len(state.connector))
        if has_finding:
            radius += LABEL_PADDING_PT
            ring_centers = _to_chart_coordinates(context, np.nan_to_num(state.connector))
            occupied_boxes = np.vstack([occupied_boxes, _create_boxes(ring_centers, radius)])
        items = []
        for text, position in zip(state.mean_texts, state.means, strict=False):
            if not np.isnan(position).any():
                box = self._choose_box(text, position, [radius], occupied_boxes)
                items.append(_create_label_item(context, box[:2], text, self.mean_font))
                occupied_boxes = np.vstack([occupied_boxes, box])
        # Label a finding at the expected position or, for a NaN mean, at its last finite position.
        endpoints = state.connector[~np.isnan(state.connector).any(axis=1)]
        if has_finding and len(endpoints):
            means = state.means[~np.isnan(state.means).any(axis=1)]
            mean_boxes = _create_boxes(_to_chart_coordinates(context, means), self.mean_radius)
            text = state.expected_position_label
            distances = [radius * ratio for ratio in FINDING_LABEL_DISTANCE_RATIOS]
            box = self._choose_box(
                text, endpoints[-1], distances, np.vstack([occupied_boxes, mean_boxes])
            )
            items.append(_create_label_item(context, box[:2], text, self.mean_font))
        return items

    def _choose_box(
        self, text: str, position: Floats, distances_pt: Sequence[float], occupied_boxes: Floats
    ) -> Floats:
        """Return the box for `text` near `position` that is inside the chart and overlaps least."""
        half_size = _measure_half_size(self.mean_font, text)
        offsets = np.vstack(
            [MEAN_LABEL_DIRECTIONS * (half_size + distance) for distance in distances_pt]
        )
        boxes = _create_boxes(_to_chart_coordinates(self.context, position) + offsets, half_size)
        overlaps = -_compute_gaps(boxes, occupied_boxes).clip(max=0).sum(axis=1)
        return boxes[np.lexsort([overlaps, _compute_overflow(self.context, boxes)])[0]]


def _place_marker_labels(context: LayerContext) -> tuple[LabelPlacements, list[Text]]:
    """Place the panel's marker labels, and draw a notice if only a subset of row names fits.

    Return the placements, and a list that contains the notice, if any.
    """
    panel = context.panel
    text_by_marker, _, format_overflow_text = panel.marker_labels
    if not text_by_marker:
        return {}, []
    if format_overflow_text is None:  # The labels are class names.
        class_font = context.get_font(context.theme.text_size, bold=True)
        return _place_labels(context, text_by_marker, class_font), []
    font = _get_label_font(context)
    has_label_for_all_markers = len(text_by_marker) == len(panel.marker_positions)
    for _ in range(MAX_PLACEMENT_ATTEMPTS if has_label_for_all_markers else 0):
        placements = _place_labels(context, text_by_marker, font)
        if len(placements) == len(text_by_marker):
            return placements, []
        retry_order = sorted(text_by_marker, key=placements.__contains__)
        text_by_marker = {index: text_by_marker[index] for index in retry_order}

    def format_notice(labeled_point_count: int) -> str:
        max_width = context.size_pt[0] - 2 * AMBIGUITY_DISTANCE_PT
        return "\n".join(font.wrap_text(format_overflow_text(labeled_point_count), max_width))

    # Draw the notice first so that the labels avoid it, then update its count.
    notice_position = np.array([AMBIGUITY_DISTANCE_PT, LABEL_PADDING_PT])
    item = _create_label_item(context, notice_position, format_notice(len(text_by_marker)), font)
    (notice,) = _create_label_pool(context).update([item])
    notice.set(ha="left", va="bottom", color=context.theme.muted)
    placements = _place_labels(context, panel.marker_labels.texts, font)
    notice.set_text(format_notice(panel.marker_point_counts[list(placements)].sum()))
    return placements, [notice]


def _place_labels(
    context: LayerContext, text_by_marker: Mapping[int, str], font: Font
) -> LabelPlacements:
    """Place each label of `text_by_marker`, in order, at its lowest-cost candidate position.

    A label is omitted if it has no collision-free candidate.
    """
    marker_boxes = _compute_marker_boxes(context)
    mean_radius = compute_mean_scale(context) * context.theme.mean_size / 2
    mean_centers = _to_chart_coordinates(context, context.panel.marker_labels.avoided_positions)
    mean_boxes = _create_boxes(mean_centers, mean_radius)
    sample_stride = compute_sample_stride(len(marker_boxes), MAX_VECTOR_MARKERS)
    # Proximity to `penalized_boxes` adds cost, and overlap with `forbidden_boxes` is invalid.
    penalized_boxes = np.vstack([marker_boxes[::sample_stride], mean_boxes])
    forbidden_boxes = np.vstack([marker_boxes[list(text_by_marker)], mean_boxes])
    occupied_boxes = _get_existing_text_boxes(context)
    placements = {}
    for marker_index, full_text in text_by_marker.items():
        text = truncate_text(full_text, MAX_LABEL_CHARACTERS)
        marker_center = marker_boxes[marker_index, :2]
        radius = marker_boxes[marker_index, 2]
        half_size = _measure_half_size(font, text)
        end_distances = radius + LABEL_PADDING_PT + CANDIDATE_LENGTHS_PT[:, None]
        line_starts = marker_center + CANDIDATE_DIRECTIONS * radius / 2
        line_ends = marker_center + CANDIDATE_DIRECTIONS * end_distances
        label_boxes = _create_boxes(line_ends + CANDIDATE_DIRECTIONS * half_size, half_size)
        # The leader lines have shape (candidate_count, LEADER_LINE_SAMPLE_COUNT, 4).
        line_samples = np.linspace(line_starts, line_ends, LEADER_LINE_SAMPLE_COUNT, axis=1)
        leader_lines = _create_boxes(line_samples, half_sizes=0)

        # Only a marker near `search_box`, which contains all candidates, can add to their cost.
        search_half_size = abs(label_boxes[:, :2] - marker_center).max(axis=0) + half_size
        search_box = _create_boxes(marker_center[None], search_half_size)
        is_near = _compute_gaps(search_box, penalized_boxes)[0] <= AMBIGUITY_DISTANCE_PT
        is_other_marker = np.any(penalized_boxes[:, :2] != marker_center, axis=1)
        other_markers = penalized_boxes[is_near & is_other_marker]

        inside_indices = np.flatnonzero(_compute_overflow(context, label_boxes) == 0)
        obstacle_boxes = np.vstack([occupied_boxes, forbidden_boxes])
        obstacle_gaps = _compute_gaps(label_boxes[inside_indices], obstacle_boxes)
        free_indices = inside_indices[np.all(obstacle_gaps >= 1, axis=1)]
        label_boxes = label_boxes[free_indices]
        leader_lines = leader_lines[free_indices]
        line_lengths = CANDIDATE_LENGTHS_PT[free_indices]

        label_gaps = _compute_gaps(label_boxes, other_markers)
        line_gaps = _compute_gaps(leader_lines[:, ::MARKER_COLLISION_STRIDE], other_markers)
        is_overlapping = (label_gaps < 0) | (line_gaps.min(axis=1) < 0)
        penalty_counts = np.sum(label_gaps < AMBIGUITY_DISTANCE_PT, axis=1)
        penalty_counts += OVERLAP_PENALTY_RATIO * is_overlapping.sum(axis=1)
        is_ambiguous = (line_lengths == 0) & (penalty_counts > 0)
        costs = np.where(is_ambiguous, np.inf, line_lengths + AMBIGUITY_PENALTY_PT * penalty_counts)

        for candidate_index in np.argsort(costs, kind="stable"):
            label_box = label_boxes[candidate_index]
            leader_line = leader_lines[candidate_index]
            is_allowed = costs[candidate_index] < np.inf
            if is_allowed and np.all(_compute_gaps(leader_line, occupied_boxes) >= 1):
                occupied_boxes = np.vstack([occupied_boxes, label_box, leader_line])
                has_leader_line = line_lengths[candidate_index] > 0
                endpoints = leader_line[[0, -1], :2] if has_leader_line else NO_POSITIONS
                placements[marker_index] = LabelPlacement(text, font, label_box[:2], endpoints)
                break
    return placements


def _draw_leader_lines(context: LayerContext, placements: LabelPlacements) -> list[Artist]:
    ax = context.ax
    lines: list[Artist] = []
    for placement in placements.values():
        x, y = (placement.leader_line_endpoints / context.size_pt).T
        lines += ax.plot(
            x, y, c=context.theme.muted, lw=0.7, zorder=ZOrder.RINGS, transform=ax.transAxes
        )
    return lines


def _draw_label_texts(context: LayerContext, placements: LabelPlacements) -> list[Text]:
    return _create_label_pool(context).update(
        _create_label_item(context, placement.center, placement.text, placement.font)
        for placement in placements.values()
    )


def _get_label_font(context: LayerContext) -> Font:
    marker_scale = context.zoom * compute_marker_enlargement(context)
    return context.get_font(LABEL_FONT_SCALE * context.theme.tick_size * np.sqrt(marker_scale))


def _create_label_pool(context: LayerContext) -> TextPool:
    """Create a pool of centered texts on a translucent background, in Axes coordinates."""
    ax = context.ax
    background_style = {
        "boxstyle": "round,pad=0.12",
        "fc": context.theme.paper,
        "ec": "none",
        "alpha": 0.7,
    }
    return TextPool(
        ax,
        bbox=background_style,
        ha="center",
        va="center",
        zorder=ZOrder.LABELS,
        transform=ax.transAxes,
    )


def _create_label_item(context: LayerContext, center: Floats, text: str, font: Font) -> TextItem:
    x, y = center / context.size_pt
    return TextItem(x, y, text, font, context.theme.ink)


def _get_existing_text_boxes(context: LayerContext) -> Floats:
    """Return the boxes of the chart's nonempty text artists, with shape (text_count, 4)."""
    ax = context.ax
    # Without `renderer`, each text would allocate and retain a buffer of the figure's size.
    renderer = RendererAgg(1, 1, ax.figure.dpi)
    corners_px = [
        text.get_window_extent(renderer).get_points() for text in ax.texts if text.get_text()
    ]
    corners = (np.reshape(corners_px, (-1, 2, 2)) - ax.bbox.p0) * context.size_pt / ax.bbox.size
    return _create_boxes(corners.mean(axis=1), np.ptp(corners, axis=1) / 2)


def _compute_marker_boxes(context: LayerContext) -> Floats:
    """Compute the boxes of the point markers, with shape (marker_count, 4)."""
    centers = _to_chart_coordinates(context, context.panel.marker_positions)
    return _create_boxes(centers, compute_marker_sizes(context)[:, None] / 2)


def _to_chart_coordinates(context: LayerContext, positions: Floats) -> Floats:
    """Convert `positions` from data coordinates to points from the chart's lower left corner."""
    return (positions - context.chart.bounds[0]) / context.data_units_per_pt


def _measure_half_size(font: Font, text: str) -> Floats:
    """Return the half width and half height of the box of `text`."""
    width = font.measure_width(text) + LABEL_PADDING_PT
    height = LINE_HEIGHT_EM * font.size - LABEL_PADDING_PT
    return np.array([width / 2, height / 2])


def _create_boxes(centers: Floats, half_sizes: Floats | float) -> Floats:
    """Combine `centers` of shape (..., 2) with `half_sizes` into boxes of shape (..., 4)."""
    return np.concatenate([centers, np.zeros_like(centers) + half_sizes], axis=-1)


def _compute_gaps(boxes: Floats, other_boxes: Floats) -> Floats:
    """Compute pairwise Chebyshev gaps between `boxes` and `other_boxes`, negative on overlap.

    For shapes (..., 4) and (box_count, 4), the result has shape (..., box_count).
    """
    boxes = boxes[..., None, :]
    x_gaps, y_gaps = (
        abs(boxes[..., axis] - other_boxes[:, axis])
        - boxes[..., axis + 2]
        - other_boxes[:, axis + 2]
        for axis in (0, 1)
    )
    return np.maximum(x_gaps, y_gaps)


def _compute_overflow(context: LayerContext, boxes: Floats) -> Floats:
    """Compute the distance by which each of `boxes` exceeds the chart, or 0 if it is inside."""
    chart_half_size = context.size_pt / 2
    overflow = abs(boxes[:, :2] - chart_half_size) + boxes[:, 2:] - chart_half_size
    return overflow.max(axis=1).clip(0)
