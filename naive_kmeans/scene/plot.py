"""State of one run's scatter plot at each time point.

This module handles soft k-means, random partitions and merges, so that the layers do not have to.
"""

from collections.abc import Hashable
from functools import partial
from itertools import compress

import numpy as np
from scipy.spatial.distance import cdist

from ..algorithm import Floats, Labels
from ..clustering.finding import Finding
from ..clustering.problem import ALL_ROWS
from ..clustering.run import Run, Step
from ..clustering.step_functions import Membership, to_hard_labels
from ..words import join_sentences
from .cluster_colors import list_representative_clusters
from .options import SceneOptions
from .regions import can_draw_regions, compute_regions
from .side_charts import to_rgb_colors
from .timeline import has_moving_means, list_membership_step_indices
from .types import (
    BEFORE_START,
    MAX_VECTOR_MARKERS,
    MIN_ANNOTATED_COINCIDENT_POINTS,
    NO_INDICES,
    NO_POSITIONS,
    ColorKey,
    LayerName,
    PanelHeader,
    PanelState,
    PointColorSource,
    Regions,
    TimePoint,
)
from .view import Viewport

# `HISTORY_LAYERS` show changes between steps.
HISTORY_LAYERS = (LayerName.TRAILS, LayerName.RINGS, LayerName.LINK)
PHOTO_EXCLUDED_LAYERS = (LayerName.REGIONS, LayerName.RINGS, LayerName.TRAILS, LayerName.COUNTS)
# A NaN mean has no marker or number, so the label of its finding identifies it.
LABEL_KEY_BY_FINDING = {
    "finding_empty": "label_nan_mean",
    "finding_dropped": "label_dropped_mean",
    "finding_lost": "label_lost_mean",
}


class RunPlot:
    """The scatter plot of one run.

    If `fixed_time_point` is set, the plot shows that time point in all frames. `color_indices`
    has shape (k,), and defaults to the cluster indices.
    """

    def __init__(
        self,
        run: Run,
        viewport: Viewport,
        options: SceneOptions,
        fixed_time_point: TimePoint | None = None,
        color_indices: Labels | None = None,
    ) -> None:
        self.run = run
        self.viewport = viewport
        self.options = options
        self.formatter = options.formatter
        self.markers = viewport.markers
        self.is_photo = viewport.is_photo
        self.color_indices = np.arange(run.k) if color_indices is None else color_indices
        self.finding = run.displayed_finding
        # A run with a finding shows the step of the finding instead of its result.
        self.is_result = options.is_result and not self.finding
        self.fixed_time_point = (
            TimePoint(self.finding.step) if self.finding and options.is_result else fixed_time_point
        )
        self.layers = self._select_layers()
        title = self.formatter("photo_cloud") if self.is_photo else ""
        self.chart = viewport.chart._replace(layers=self.layers, title=title)
        caption_formatter = self.formatter
        if "plot" in options.hidden_elements:
            caption_formatter = caption_formatter.with_prefix_overrides("unseen_")
        if self.is_photo:
            caption_formatter = caption_formatter.with_prefix_overrides("photo_")
        self.captions = options.mode.captions_class(
            run, caption_formatter, self._get_switched_template_key()
        )

        self.membership_step_indices = list_membership_step_indices(run)
        # Only update steps move the means, so the history has the initial and the updated means.
        is_in_history = [
            index == 0 or has_moving_means(run, index) for index in range(len(run.steps))
        ]
        self.history_length_by_step = np.cumsum(is_in_history)
        means_by_step = [step.means for step in compress(run.steps, is_in_history)]
        # The shape is (history_length, k, 2).
        self.mean_history = viewport.project_points(np.array(means_by_step))
        self._regions_key: Hashable = None
        self._regions = Regions()

    def _select_layers(self) -> list[LayerName]:
        """Return the names of the requested layers that are valid for this run."""
        run = self.run
        layers = list(self.options.layers)
        excluded_layers: list[LayerName] = []
        if self.is_result and LayerName.STARTS not in layers:
            excluded_layers += HISTORY_LAYERS
        if run.source.is_external:
            excluded_layers.append(LayerName.STARTS)
        if not run.has_centers:
            excluded_layers.append(LayerName.MEANS)
        if run.cluster_names or self.finding:
            layers.append(LayerName.NUMBERS)
        if self.is_photo:
            layers.insert(0, LayerName.BACKGROUND_TINT)
            excluded_layers += PHOTO_EXCLUDED_LAYERS
        elif LayerName.REGIONS in layers and not can_draw_regions(run, self.viewport):
            should_tint = run.source.is_external and self.viewport.shows_all_columns
            layers[layers.index(LayerName.REGIONS)] = (
                LayerName.BACKGROUND_TINT if should_tint else LayerName.GRID
            )
        return [name for name in layers if name not in excluded_layers]

    def map_time_point(self, time_point: TimePoint) -> TimePoint:
        """Map a `time_point` of the scene, which may have several runs, to one of this run."""
        if self.fixed_time_point:
            return self.fixed_time_point
        if time_point.initial_mean_count and self.run.init != "k-means++":
            return BEFORE_START
        if time_point.initial_mean_count >= self.run.k:
            return TimePoint(0)
        can_interpolate = has_moving_means(self.run, time_point.step_index)
        return TimePoint(
            step_index=min(time_point.step_index, len(self.run.steps) - 1),
            interpolation_fraction=time_point.interpolation_fraction if can_interpolate else 1,
            initial_mean_count=time_point.initial_mean_count,
        )

    def get_run_and_step(self, time_point: TimePoint) -> tuple[Run, Step | None]:
        """Return the run, and the step shown or approached at the scene's `time_point`, if any."""
        time_point = self.map_time_point(time_point)
        if time_point == BEFORE_START:
            return self.run, None
        return self.run, self.run.steps[max(time_point.step_index, 0)]

    def build_header(self, time_point: TimePoint, include_cost: bool | None = None) -> PanelHeader:
        # From `MIN_ANNOTATED_COINCIDENT_POINTS` upward, the footnote explains the marker size.
        should_explain_marker_size = 1 < self.markers.counts.max() < MIN_ANNOTATED_COINCIDENT_POINTS
        header = self.captions.build_header(time_point, should_explain_marker_size, include_cost)
        return header._replace(
            caption=join_sentences(header.caption, self.format_caption_suffix(time_point))
        )

    def format_caption_suffix(self, time_point: TimePoint) -> str:
        """Return the caption suffix if a mean at `time_point` is outside the axis limits.

        Otherwise, return an empty string.
        """
        if (
            time_point.has_started
            and LayerName.MEANS in self.layers
            and self.viewport.is_fitted
            and not self.is_photo
        ):
            history_index = self.history_length_by_step[time_point.step_index] - 1
            if self.viewport.count_positions_outside_bounds(self.mean_history[history_index]):
                return self.formatter("far_mean")
        return ""

    def compute_state(self, time_point: TimePoint, bounds: Floats) -> PanelState:
        """Compute the state at `time_point`, with regions that cover the (2, 2) `bounds`."""
        step_index = max(time_point.step_index, 0)
        step = self.run.steps[step_index]
        color_indices = self.color_indices[list_representative_clusters(step)]
        means = step.means
        is_interpolated = time_point.interpolation_fraction < 1
        if is_interpolated:
            displacement = means - self.run.steps[step_index - 1].means
            means = means - (1 - time_point.interpolation_fraction) * displacement
        mean_positions = self.viewport.project_points(means)
        mean_history = np.array([mean_positions])
        if LayerName.TRAILS in self.layers and step.phase != "merge":
            previous_positions = self.mean_history[: self.history_length_by_step[step_index] - 1]
            mean_history = np.vstack([previous_positions, mean_history])

        regions = Regions()
        initial_means = self.mean_history[0]
        if not time_point.has_started or (step_index == 0 and self.run.starts_with_labels):
            initial_means = initial_means[: time_point.initial_mean_count]
            mean_history = mean_history[:, : time_point.initial_mean_count]
        elif LayerName.REGIONS in self.layers:
            regions = self._get_regions(bounds, step, means)
            regions = regions._replace(
                color_indices=color_indices if step.groups is None else color_indices[step.groups]
            )

        connector = step.connector
        expected_position_label = ""
        if finding := self._get_finding(time_point.step_index):
            connector = finding.connector
            default_key = "should_be_here" if finding.rows is None else "nearest_mean"
            expected_position_label = self.formatter(
                LABEL_KEY_BY_FINDING.get(finding.template_key, default_key),
                cluster=finding.template_values.get("cluster"),
            )
        if connector is None or is_interpolated:
            connector_positions = NO_POSITIONS
        else:
            connector_positions = self.viewport.project_points(connector)
        color_key = ColorKey(
            k=self.run.k,
            membership_step_index=(
                self.membership_step_indices[step_index] if time_point.has_started else None
            ),
            initial_mean_count=time_point.initial_mean_count,
            is_colorless=finding is not None and finding.template_key == "finding_mean_unsure",
        )
        switched_step_index = step_index if self._has_rings(time_point.step_index) else None
        return PanelState(
            get_color_source=partial(self._get_color_source, color_key),
            find_switched=partial(self._find_switched_markers, switched_step_index),
            color_key=color_key,
            switched_step_index=switched_step_index,
            mean_history=mean_history.clip(*self.chart.bounds),
            initial_means=initial_means.clip(*self.chart.bounds),
            color_indices=color_indices,
            is_colored_by_class=time_point == BEFORE_START,
            has_class_legend=time_point == BEFORE_START or self.options.show_data_panel,
            mean_texts=self._format_mean_texts(mean_positions),
            connector=connector_positions.clip(*self.chart.bounds),
            expected_position_label=expected_position_label,
            regions=regions,
            palette=to_rgb_colors(self.run.table, means) if self.is_photo else None,
            side_contents={},
        )

    def _get_regions(self, bounds: Floats, step: Step, means: Floats) -> Regions:
        """Return the regions of `means`, which an assign step shares with the previous step."""
        key = bounds.tobytes(), step.phase == "merge", means.tobytes()
        if key != self._regions_key:
            self._regions = compute_regions(self.run, self.viewport, bounds, step, means)
            self._regions_key = key
        return self._regions

    def _get_finding(self, step_index: int) -> Finding | None:
        return self.finding if self.finding and self.finding.step == step_index else None

    def _get_color_source(self, key: ColorKey, marker_indices: Labels) -> PointColorSource:
        if key.is_colorless:
            return PointColorSource()
        if key.membership_step_index is not None:
            membership = self._get_marker_membership(key.membership_step_index, marker_indices)
            return PointColorSource(
                responsibilities=membership if membership.ndim == 2 else None,
                labels=to_hard_labels(membership),
            )
        points = self.run.points[self.markers.point_indices[marker_indices]]
        if key.initial_mean_count:
            initial_means = self.run.steps[0].means[: key.initial_mean_count]
            distances = cdist(points, initial_means, "sqeuclidean").min(axis=1)
            return PointColorSource(probabilities=distances / (distances.max(initial=0) or 1))
        return PointColorSource(
            pixel_colors=to_rgb_colors(self.run.table, points) if self.is_photo else None
        )

    def _get_marker_membership(self, step_index: int, marker_indices: Labels) -> Membership:
        step = self.run.steps[step_index]
        if not self.markers.has_coincident_points:
            # Label only the requested points, because a rasterized plot may have millions.
            return step.get_membership(self.markers.point_indices[marker_indices])
        membership = self.markers.aggregate_membership(step.get_membership(ALL_ROWS), self.run.k)
        return membership[marker_indices]

    def _has_rings(self, step_index: int) -> bool:
        """Return whether the step at `step_index` marks reassigned or mislabeled points."""
        if (finding := self._get_finding(step_index)) and finding.rows is not None:
            return True
        has_switched = step_index > 0 and bool(self.run.steps[step_index].switched)
        return has_switched and LayerName.RINGS in self.layers

    def _find_switched_markers(self, step_index: int | None, marker_indices: Labels) -> Labels:
        """Return indices into `marker_indices` of markers with a reassigned or mislabeled point."""
        if step_index is None:
            return NO_INDICES
        if (finding := self._get_finding(step_index)) and finding.rows is not None:
            return self._find_markers_containing(finding.rows, marker_indices)
        if not self.markers.has_coincident_points:
            labels = self._get_marker_membership(step_index, marker_indices)
            previous_labels = self._get_marker_membership(step_index - 1, marker_indices)
            return np.flatnonzero(labels != previous_labels)
        previous_step, step = self.run.steps[step_index - 1 : step_index + 1]
        switched_rows = np.flatnonzero(previous_step.labels != step.labels)
        return self._find_markers_containing(switched_rows, marker_indices)

    def _find_markers_containing(self, row_indices: Labels, marker_indices: Labels) -> Labels:
        """Return indices into `marker_indices` of markers that represent any of `row_indices`."""
        row_marker_indices = self.markers.marker_index_by_point[row_indices]
        return np.flatnonzero(np.isin(marker_indices, row_marker_indices))

    def _get_switched_template_key(self) -> str:
        if LayerName.RINGS not in self.layers or "plot" in self.options.hidden_elements:
            return "switched"
        if len(self.markers.positions) > MAX_VECTOR_MARKERS:
            return "switched_shaded"
        return "switched_ringed"

    def _format_mean_texts(self, mean_positions: Floats) -> list[str]:
        has_numbers = LayerName.NUMBERS in self.layers
        has_coordinates = LayerName.COORDINATES in self.layers
        if not has_numbers and not has_coordinates:
            return []
        texts = []
        for cluster_index, position in enumerate(mean_positions):
            fields = (
                self.run.cluster_ids[cluster_index] if has_numbers else "",
                self.run.cluster_names[cluster_index] if self.run.cluster_names else "",
                self.viewport.format_coordinates(position, self.formatter)
                if has_coordinates
                else "",
            )
            texts.append(": ".join(filter(None, fields)))
        return texts
