"""Text labels for markers: row names, coordinates and class names."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from ..clustering.run import Run
from ..data.table import Classes
from ..sampling import compute_sample_stride
from ..words import join_sentences
from .plot import RunPlot
from .types import MAX_VECTOR_MARKERS, NO_POSITIONS, LayerName, MarkerLabels, Panel

# Above `MAX_MARKERS_WITH_COORDINATES`, only the means show their coordinates.
MAX_MARKERS_WITH_COORDINATES = 12
# Above `MAX_FULLY_LABELED_MARKERS`, only a subset is labeled with row names.
MAX_FULLY_LABELED_MARKERS = 60
# The subset has `MIN_LABELED_SUBSET_SIZE` markers, or two per cluster, if larger.
MIN_LABELED_SUBSET_SIZE = 12
# A class label is never attached to a marker beyond the quantile `MAX_DISTANCE_QUANTILE` of
# distance from the median.
MAX_DISTANCE_QUANTILE = 0.99
# Distance from other classes improves a label's score up to `MAX_SEPARATION_FRACTION` of the axis
# span.
MAX_SEPARATION_FRACTION = 0.15


def build_marker_labels(plot: RunPlot) -> MarkerLabels:
    run = plot.run
    markers = plot.markers
    formatter = plot.formatter
    marker_count = len(markers.positions)
    texts: dict[int, str] = {}
    avoided_positions = plot.mean_history[-1]
    if LayerName.NAMES in plot.layers:
        if (row_names := run.table.row_names) is None:
            raise ValueError(
                "show='names' requires row names, but no column contains unique text values: "
                "select a column with --row-names, or set the index of the DataFrame"
            )
        subset_size = max(MIN_LABELED_SUBSET_SIZE, 2 * run.k)
        for row_index in _iter_rows_by_label_priority(run):
            if marker_count > MAX_FULLY_LABELED_MARKERS and len(texts) == subset_size:
                break
            if (marker_index := markers.marker_index_by_point[row_index]) not in texts:
                coincident_names = row_names[markers.marker_index_by_point == marker_index]
                unique_names = dict.fromkeys(map(str, coincident_names))
                texts[marker_index] = ", ".join(unique_names)
    if LayerName.COORDINATES in plot.layers and marker_count <= MAX_MARKERS_WITH_COORDINATES:
        # Students read the coordinates at each step, so labels avoid the means of all steps.
        avoided_positions = np.concatenate(plot.mean_history)
        for marker_index, position in enumerate(markers.positions):
            texts[marker_index] = join_sentences(
                texts.get(marker_index, ""), plot.viewport.format_coordinates(position, formatter)
            )

    def format_overflow_text(labeled_count: int) -> str:
        return formatter(
            "names_some",
            shown=formatter.format_integer(labeled_count),
            total=formatter.format_integer(len(run.points)),
        )

    return MarkerLabels(texts, avoided_positions, format_overflow_text)


def build_class_labels(panel: Panel, classes: Classes) -> MarkerLabels:
    """Label each of `classes` at one marker.

    A marker's score increases with its distance from the class median and from other classes.
    """
    assert panel.marker_classes is not None
    marker_count = len(panel.marker_positions)
    stride = compute_sample_stride(marker_count, MAX_VECTOR_MARKERS)
    sample_indices = np.arange(0, marker_count, stride)
    positions = panel.marker_positions[sample_indices] / panel.charts[0].spans
    class_codes = panel.marker_classes[sample_indices]
    texts = {}
    for class_code in np.unique(class_codes[class_codes >= 0]):
        is_in_class = class_codes == class_code
        class_positions = positions[is_in_class]
        class_median = np.median(class_positions, axis=0)
        median_distances = np.linalg.norm(class_positions - class_median, axis=1)
        separations = cdist(class_positions, positions[~is_in_class]).min(axis=1, initial=1)
        scores = separations.clip(max=MAX_SEPARATION_FRACTION) * median_distances
        scores[median_distances > np.quantile(median_distances, MAX_DISTANCE_QUANTILE)] = 0
        texts[sample_indices[is_in_class][np.argmax(scores)]] = classes.names[class_code]
    return MarkerLabels(texts, avoided_positions=NO_POSITIONS, format_overflow_text=None)


def _iter_rows_by_label_priority(run: Run) -> Iterator[int]:
    """Yield row indices, alternating between the nearest to each mean and the farthest from it."""
    # The rows of each cluster are sorted by increasing distance from its mean.
    rows_by_cluster = run.steps[run.last_kmeans_index].get_member_rows()
    for rank in range(max(map(len, rows_by_cluster))):
        member_index = rank // 2 if rank % 2 == 0 else -1 - rank // 2
        yield from sorted(rows[member_index] for rows in rows_by_cluster if rank < len(rows))
