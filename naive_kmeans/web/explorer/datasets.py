"""Serialization of a table's points, axes and command for the explorer's JavaScript."""

import math
import unicodedata
from dataclasses import replace

import numpy as np

from ...clustering import initialization
from ...clustering.kmeans import kmeans
from ...data.table import Table
from ...drawing.layers.points import compute_sizes_from_counts
from ...drawing.text import POINTS_PER_INCH
from ...render.sizes import NATURAL_DPI
from ...sampling import create_fixed_rng
from ...scene import summaries
from ...scene.options import SceneOptions
from ...scene.types import MAX_SPARSE_MARKERS, Axis
from ...scene.view import Viewport
from ...words import join_sentences
from .explorer import MAX_MEANS, MEAN_PRECISION_DIGITS, DatasetRecord

# A larger table is reduced to a seeded random sample of `MAX_EMBEDDED_POINTS` rows.
MAX_EMBEDDED_POINTS = 5000
# `SPARSE_MARGIN_FRACTION` extends both ends of a sparse plot's axes, to leave space for means.
SPARSE_MARGIN_FRACTION = 0.25


def build_dataset_record(
    table: Table, options: SceneOptions, command_parts: list[str]
) -> DatasetRecord:
    """Return the JSON-serializable record of `table`, which has one or two columns.

    `command_parts` is the result of `build_command_parts`.
    """
    formatter = options.formatter
    point_count = len(table.points)
    is_sampled = point_count > MAX_EMBEDDED_POINTS
    table = replace(table, columns=tuple(map(_isolate_right_to_left_text, table.columns)))
    footnotes = []
    if table.has_extra_columns:
        footnotes.append(formatter("explorer_columns", x=table.columns[0], y=table.columns[-1]))
    if is_sampled:
        rng = create_fixed_rng()
        row_indices = np.sort(rng.choice(point_count, MAX_EMBEDDED_POINTS, replace=False))
        table = replace(table, points=table.points[row_indices], rows=table.rows[row_indices])
        sample_size = formatter.format_integer(MAX_EMBEDDED_POINTS)
        footnotes.append(formatter("explorer_sampled", point_count, sample=sample_size))

    # A run with k = 1 provides the viewport, the axes and the total sum of squares.
    baseline_run = kmeans(table, k=1, max_iter=1)
    viewport = Viewport([baseline_run], replace(options, view=table.columns))
    chart = viewport.chart
    markers = viewport.markers
    margin_fraction = SPARSE_MARGIN_FRACTION if len(markers.positions) <= MAX_SPARSE_MARKERS else 0
    marker_sizes_px = compute_sizes_from_counts(markers.counts) * NATURAL_DPI / POINTS_PER_INCH
    data_axes = (chart.x, chart.y)[: len(table.columns)]
    dataset: DatasetRecord = {
        "name": table.name,
        "label": summaries.format_data_name(table, formatter),
        "columns": baseline_run.problem.points.T.tolist(),
        "origin": baseline_run.problem.origin.tolist(),
        "axes": [
            {
                "low": axis.low - margin_fraction * (axis.high - axis.low),
                "high": axis.high + margin_fraction * (axis.high - axis.low),
                "name": axis.name,
                "origin": axis.origin,
                "unit": axis.unit,
                "shouldHideTicks": axis.fixed_ticks == {},
            }
            for axis in (chart.x, chart.y)
        ],
        "minFillFraction": chart.min_fill_fraction,
        "markerSize": round(marker_sizes_px.min(), 1),
        "maxMeans": initialization.count_distinct_points(table.points, MAX_MEANS),
        "longestMeanText": ",".join(map(_format_longest_coordinate, data_axes)),
        "referenceCost": baseline_run.cost / 2,
        "footnote": join_sentences(
            *footnotes, *summaries.build_footnote_sentences(viewport, formatter)
        ),
        "commandParts": command_parts,
        "commandLabel": formatter("explorer_command_all" if is_sampled else "explorer_command"),
    }
    if viewport.is_one_dimensional:
        dataset["jitter"] = viewport.positions[:, 1].round(3).tolist()
    if markers.has_coincident_points:
        point_sizes_px = marker_sizes_px[markers.marker_index_by_point].round(1).tolist()
        dataset["markerSizeByPoint"] = {
            point_index: size
            for point_index, size in enumerate(point_sizes_px)
            if size > dataset["markerSize"]
        }
    return dataset


def _isolate_right_to_left_text(text: str) -> str:
    """Wrap right-to-left `text` in a Unicode isolate, so that it cannot reorder adjacent text."""
    is_right_to_left = any(
        unicodedata.bidirectional(character) in ("R", "AL") for character in text
    )
    if is_right_to_left:
        return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text


def _format_longest_coordinate(axis: Axis) -> str:
    """Return the longest text of a mean's coordinate on `axis`, allowing for extended limits."""
    span = axis.high - axis.low
    decimal_count = max(0, MEAN_PRECISION_DIGITS - math.floor(math.log10(span)))
    extended_limits = (axis.low - span, axis.high + span)
    return max((f"{limit:.{decimal_count}f}" for limit in extended_limits), key=len)
