"""Data types that a scene passes to the drawing package. They contain no clustering logic."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..algorithm import Floats, Labels

# Above `MAX_VECTOR_MARKERS`, markers are rasterized and are too small for rings.
MAX_VECTOR_MARKERS = 2000
# Up to `MAX_SPARSE_MARKERS`, the plot is styled for reading individual markers.
MAX_SPARSE_MARKERS = 20
# Aspect ratios are height divided by width.
DEFAULT_ASPECT_RATIO = 0.75
MIN_ASPECT_RATIO = 0.6
MAX_ASPECT_RATIO = 1.0
CLASS_SHAPES = "os^Dv*P<p>hd"  # Each character is a matplotlib marker code.
MIN_ANNOTATED_COINCIDENT_POINTS = 5
NO_POSITIONS = np.empty((0, 2))
NO_INDICES = np.empty(0, np.intp)

Pixels = NDArray[np.uint8]  # The shape is (height, width, 4), with RGBA channels.


def to_opaque_rgba(colors: Floats) -> Pixels:
    """Convert (..., 3) RGB `colors` in [0, 1] to (..., 4) RGBA bytes with alpha 255."""
    pixels = np.full((*colors.shape[:-1], 4), 255, np.uint8)
    pixels[..., :3] = np.round(colors * 255)
    return pixels


class LayerName(StrEnum):
    """An element of a chart that one layer draws. The `show` and `hide` options use the values."""

    REGIONS = auto()
    GRID = auto()
    LEVELS = auto()
    BACKGROUND_TINT = auto()
    POINTS = auto()
    COUNTS = auto()
    RINGS = auto()
    TRAILS = auto()
    STARTS = auto()
    MEANS = auto()
    LINK = auto()
    SPOKES = auto()
    NAMES = auto()
    NUMBERS = auto()
    COORDINATES = auto()
    PHOTO = auto()
    COST = auto()
    SILHOUETTES = auto()
    SILHOUETTE = auto()
    IMAGES = auto()
    PROFILES = auto()
    CLASSES = auto()
    SHAPES = auto()


class ChartKind(StrEnum):
    """The subject of a chart, which is unique within a panel."""

    SCATTER = auto()
    PHOTO = auto()
    COST = auto()  # The sum of squared distances, by step or by K.
    CUSTOM_COST = auto()
    FREE_ENERGY = auto()
    SILHOUETTES = auto()  # The mean silhouette coefficient by K.
    SILHOUETTE = auto()  # One bar per point.
    IMAGES = auto()
    PROFILES = auto()
    CLASSES = auto()


class TimePoint(NamedTuple):
    """A position on the timeline: a step index and an interpolation fraction."""

    step_index: int  # `step_index` is an index into `Run.steps`, or −1 before initialization.
    # `interpolation_fraction` is 0 for the previous step's means, and 1 for those of `step_index`.
    interpolation_fraction: float = 1
    # Before step 0, `initial_mean_count` counts the means that k-means++ has sampled.
    initial_mean_count: int = 0

    @property
    def has_started(self) -> bool:
        return self.step_index >= 0

    @property
    def interpolation_end(self) -> "TimePoint":
        """The time point at which the interpolation of this step is complete."""
        return self._replace(interpolation_fraction=1)


BEFORE_START = TimePoint(-1)  # `BEFORE_START` shows the unclustered data.


class PanelHeader(NamedTuple):
    """The text lines above a panel, from top to bottom. An empty line has zero height."""

    name: str = ""
    heading: str = ""
    caption: str = ""


class Axis(NamedTuple):
    """The limits, label and tick settings of one axis."""

    low: float = 0
    high: float = 1
    name: str = ""
    origin: float = 0  # A tick label shows `origin + unit * position`.
    unit: float = 1
    has_integer_ticks: bool = False
    max_ticks: int = 10
    # If set, `fixed_ticks` replaces the automatic ticks.
    fixed_ticks: dict[float, str] | None = None
    # If set, `format_tick` replaces the default format.
    format_tick: Callable[[float], str] | None = None
    # `expand_to_span` stays within `expansion_limits`.
    expansion_limits: tuple[float, float] = -np.inf, np.inf

    def expand_to_span(self, span: float) -> "Axis":
        """Return this axis expanded to `span`, symmetrically if `expansion_limits` allows it."""
        min_low, max_high = self.expansion_limits
        low = max(min_low, min((self.low + self.high - span) / 2, max_high - span))
        return self._replace(low=low, high=min(low + span, max_high))


class Chart(NamedTuple):
    """A pair of axes, and the names of the layers to draw on them."""

    kind: ChartKind
    x: Axis
    y: Axis
    layers: Sequence[LayerName]
    title: str = ""
    legend_text: str = ""
    # The axes use an equal aspect ratio if the data then fills at least `min_fill_fraction` of the
    # area. None disables the equal aspect ratio.
    min_fill_fraction: float | None = None
    # `min_size_px` is the (width, height) that a side chart requires, including its text.
    min_size_px: tuple[float, float] = (340, 250)
    # `compute_content` computes a side chart's content from the step index, which is −1 before
    # initialization.
    compute_content: Callable[[int, "PanelState"], "ChartContent"] = lambda step_index, state: None

    @property
    def bounds(self) -> Floats:
        """The lower left and upper right corners, with shape (2, 2)."""
        return np.array([(self.x.low, self.y.low), (self.x.high, self.y.high)])

    @property
    def spans(self) -> Floats:
        return np.ptp(self.bounds, axis=0)

    @property
    def aspect_ratio(self) -> float:
        """The target ratio of height to width for the layout."""
        x_span, y_span = self.spans
        if self.min_fill_fraction is None:
            return DEFAULT_ASPECT_RATIO
        if self.min_fill_fraction:
            return np.clip(y_span / x_span, MIN_ASPECT_RATIO, MAX_ASPECT_RATIO)
        return y_span / x_span

    def to_equal_aspect(self, axes_size: Floats) -> "Chart":
        """Expand one axis so that x and y have equal scales in axes of size `axes_size`.

        The chart is unchanged if the data would fill less than `min_fill_fraction` of the area.
        """
        target_spans = axes_size * np.max(self.spans / axes_size)
        if (
            self.min_fill_fraction is None
            or np.prod(self.spans / target_spans) < self.min_fill_fraction
        ):
            return self
        return self._replace(
            x=self.x.expand_to_span(target_spans[0]), y=self.y.expand_to_span(target_spans[1])
        )


class Curve(NamedTuple):
    """A polyline up to the current step, with a marker kind per vertex and one labeled vertex."""

    positions: Floats
    marker_kinds: list[str]
    label: str = ""
    labeled_index: int = -1


class Regions(NamedTuple):
    """The decision regions of the clusters, as one polygon per cluster or as a grid."""

    polygons: Sequence[Floats] = ()
    # The shape is (row_count, column_count) for labels, or (row_count, column_count, k) for
    # responsibilities. Row 0 is at the bottom.
    grid: np.ndarray | None = None
    color_indices: Labels = NO_INDICES  # The shape is (k,).


class SilhouetteBars(NamedTuple):
    """The content of a silhouette chart at one step."""

    outlines: Sequence[Floats] = ()  # Each polygon encloses all the bars of one cluster.
    cluster_indices: Sequence[int] = ()  # Empty clusters are excluded.
    mean: float = np.nan
    label: str = ""
    cluster_ids: Sequence[str] = ()  # Empty clusters are included.


class TableContent(NamedTuple):
    """A table with one column per cluster."""

    intensities: Floats  # The shape is (row_count, k), with values in [0, 1].
    texts: Sequence[Sequence[str]]
    heading: str  # The heading is drawn above the cluster IDs.
    cluster_ids: Sequence[str]
    label: str = ""


class QuantizedImage(NamedTuple):
    """A color-quantized photo and the proportions of its palette."""

    pixels: Pixels
    # `cluster_fractions` holds the relative widths of the k palette segments.
    cluster_fractions: Floats
    texts: Sequence[str] = ()


class MeanImages(NamedTuple):
    """The means as square grayscale images."""

    intensities: Floats  # The shape is (k, side_px, side_px), with values in [0, 1].
    labels: Sequence[str]


# The content of a side chart is None if the chart is empty at a step.
ChartContent = Curve | SilhouetteBars | TableContent | MeanImages | QuantizedImage | None


class ColorKey(NamedTuple):
    """The values that determine the result of `PanelState.get_color_source` in one panel."""

    k: int  # The runs of an elbow panel differ in `k`.
    # `membership_step_index` is the step that produced the labels or responsibilities, if any.
    membership_step_index: int | None
    initial_mean_count: int
    is_colorless: bool  # If true, the history does not record the labels of the step.


class PointColorSource(NamedTuple):
    """Per-marker values, of which the first field that is not None determines the colors."""

    responsibilities: Floats | None = None  # The shape is (marker_count, k), for soft k-means.
    labels: Labels | None = None
    # `probabilities` holds the k-means++ weights, scaled to a maximum of 1.
    probabilities: Floats | None = None
    pixel_colors: Floats | None = None  # The shape is (marker_count, 3), for a photo.


class PanelState(NamedTuple):
    """The content of one panel at one time point.

    The callbacks take marker indices, so that a layer evaluates only the markers that it draws,
    out of possibly millions.
    """

    get_color_source: Callable[[Labels], PointColorSource]
    # `find_switched` returns indices into its argument, for the markers that contain a reassigned
    # point.
    find_switched: Callable[[Labels], Labels]
    color_key: ColorKey
    # `switched_step_index` determines the result of `find_switched`, which is empty if it is None.
    switched_step_index: int | None
    # The shape is (history_length, k, 2), with the current means last. Earlier means are included
    # only if a layer draws them.
    mean_history: Floats
    initial_means: Floats  # The shape is (k, 2), with fewer rows until all means exist.
    color_indices: Labels  # Each entry selects the color and the marker shape of one cluster.
    is_colored_by_class: bool  # If true, an unassigned point has its class color instead of gray.
    has_class_legend: bool  # If true, the class legend shows the class colors.
    mean_texts: Sequence[str]
    connector: Floats  # The shape is (2, 2) for the endpoints of a line segment, or else (0, 2).
    # If not empty, `expected_position_label` labels the second endpoint as the expected position of
    # the first.
    expected_position_label: str
    regions: Regions
    # If set, the (k, 3) RGB colors in `palette` replace the theme's cluster colors.
    palette: Floats | None
    side_contents: Mapping[ChartKind, ChartContent]

    @property
    def means(self) -> Floats:
        return self.mean_history[-1]

    def compute_chart_key(self, kind: ChartKind) -> Hashable:
        """Return a key of all that the chart of `kind` draws, to compare the states of a panel."""
        shared_values = self.color_indices, self.palette
        if kind is ChartKind.CLASSES:
            return to_value_key((shared_values, self.side_contents[kind], self.has_class_legend))
        if kind is not ChartKind.SCATTER:
            return to_value_key((shared_values, self.side_contents[kind]))
        scatter_values = (
            self.color_key,
            self.switched_step_index,
            self.mean_history,
            self.initial_means,
            self.is_colored_by_class,
            self.mean_texts,
            self.connector,
            self.expected_position_label,
            self.regions,
        )
        return to_value_key((shared_values, scatter_values))


def to_value_key(value: object) -> Hashable:
    """Convert nested sequences of arrays and scalars to a key that compares by value, even NaN."""
    if isinstance(value, np.ndarray | float):
        return np.shape(value), np.asarray(value).tobytes()
    if isinstance(value, tuple | list):
        return tuple(map(to_value_key, value))
    return value


class MarkerLabels(NamedTuple):
    """Text labels for a subset of the markers, which are the same in all frames."""

    texts: dict[int, str]  # The keys are marker indices, in order of decreasing priority.
    # Labels should not cover `avoided_positions`, the positions of the means.
    avoided_positions: Floats
    # `format_overflow_text` formats a message from the number of labels that fit. The callback is
    # None for class labels.
    format_overflow_text: Callable[[int], str] | None


@dataclass(frozen=True, eq=False)
class Panel:
    """The headers, charts and state callback of one run in a scene."""

    charts: Sequence[Chart]  # The main chart precedes the side charts.
    # All headers are precomputed, so that the layout can reserve space for the largest.
    headers: Mapping[TimePoint, PanelHeader]
    # `screen_reader_texts` is set even if captions are hidden.
    screen_reader_texts: Mapping[TimePoint, str]
    # The second argument is the (2, 2) bounds of the main chart after layout.
    compute_state: Callable[[TimePoint, Floats], PanelState]
    # `get_run_and_step` returns the Run and the Step that a time point shows, for `on_frame`.
    get_run_and_step: Callable[[TimePoint], tuple[object, object]]
    k: int
    marker_positions: Floats  # The shape is (marker_count, 2).
    marker_point_counts: Labels  # The shape is (marker_count,).
    marker_classes: Labels | None  # Each entry is a class code, or −1 for a missing class.
    class_count: int
    is_photo: bool  # If true, each state has a `palette`.
    has_blended_colors: bool  # `has_blended_colors` is true for soft k-means.
    has_equal_charts: bool  # If true, there is no main chart and the space is divided equally.
    marker_labels: MarkerLabels
    first_class_color_index: int = 0  # Class colors follow the cluster colors in the palette.

    @property
    def is_rasterized(self) -> bool:
        return len(self.marker_positions) > MAX_VECTOR_MARKERS


class Scene(NamedTuple):
    """Backend-independent description of one figure."""

    panels: Sequence[Panel]
    title: str
    footnote: str
    # The alt text uses `view_description` to describe the plotted dimensions.
    view_description: str
    per_row: int | None = None  # `per_row` is the number of panels per row, or None for automatic.

    @property
    def headers(self) -> list[PanelHeader]:
        """The headers of all panels at all time points."""
        return [header for panel in self.panels for header in panel.headers.values()]
