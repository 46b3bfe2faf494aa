"""The explorer page, whose scripts receive colors, marker shapes and message templates as JSON."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.path import Path

from ... import defaults
from ...algorithm import Floats
from ...drawing.layers.artists import get_marker_path
from ...drawing.text import Font
from ...drawing.themes import BUNDLED_FONT, Theme
from ...sampling import compute_sample_stride
from ...scene.options import SceneOptions
from ...words import LARGE_NUMBERS
from .. import page

MAX_MEANS = 20
# A mean's coordinate is rounded to `MEAN_PRECISION_DIGITS` digits below the magnitude of its axis
# range.
MEAN_PRECISION_DIGITS = 2
STYLESHEET_PATHS = (
    "page.css",
    "explorer/explorer.css",
    "explorer/footer.css",
    "explorer/chart.css",
)
# The scripts use `SHARED_TEMPLATE_KEYS` in addition to the keys that start with "explorer_".
SHARED_TEMPLATE_KEYS = (
    "decimal_mark",
    "thousands_mark",
    "play",
    "pause",
    "name_k",
    "coordinates",
    "far_mean",
    "heading_assign",
    "heading_update",
    "heading_converged",
    "heading_not_converged",
    "assign",
    "update",
    "switched_ringed",
    "emptied",
    "converged",
    "converged_rounding",
    "stopped",
    "cost",
    *LARGE_NUMBERS,
)
CIRCLE_VERTEX_COUNT = 12

# The static preview is an SVG image that is displayed when JavaScript is disabled.
PREVIEW_GRID_SIZE = 200
MAX_PREVIEW_MARKERS = 1000

# The constants below estimate the iframe's height. Resizing the plot compensates for any error.
MAX_WIDTH_PX = 920
HORIZONTAL_PADDING_PX = 20
LINE_HEIGHT_EM = 1.25
# Each height excludes the variable text, and applies from the container width in its key upward.
BASE_HEIGHT_BY_BREAKPOINT_PX = {288: 800, 400: 820, 560: 580, 720: 590}
TITLE_FONT = Font(BUNDLED_FONT, 18, bold=True)
SMALL_FONT = Font(BUNDLED_FONT, 12)


class AxisRecord(TypedDict):
    """An axis of the explorer's plot, with the keys that the scripts read."""

    low: float
    high: float
    name: str
    origin: float
    unit: float
    shouldHideTicks: bool


class DatasetRecord(TypedDict):
    """A table of one or two columns, with the keys that the scripts read."""

    name: str
    label: str
    columns: list[list[float]]
    origin: list[float]
    axes: list[AxisRecord]
    minFillFraction: float | None
    markerSize: float
    maxMeans: int
    longestMeanText: str
    referenceCost: float
    footnote: str
    commandParts: list[str]
    commandLabel: str
    jitter: NotRequired[list[float]]
    markerSizeByPoint: NotRequired[dict[int, float]]


def get_page_title(options: SceneOptions) -> str:
    return options.title or options.formatter("explorer_title")


def build_explorer_page(
    datasets: Sequence[DatasetRecord],
    initial_means: list[list[float]],
    theme: Theme,
    options: SceneOptions,
) -> str:
    cluster_colors = theme.get_cluster_colors(MAX_MEANS)
    page_data = {
        "datasets": datasets,
        "initialMeans": initial_means,
        "defaultK": defaults.DEFAULT_K,
        "maxMeans": MAX_MEANS,
        "meanPrecisionDigits": MEAN_PRECISION_DIGITS,
        "maxIterations": defaults.DEFAULT_MAX_ITER,
        "colors": {
            "background": theme.paper,
            "foreground": theme.ink,
            "gridLine": theme.faint,
            "unassigned": theme.unassigned,
            "backgroundTint": to_hex(tuple(theme.background_tint)),
            "clusters": list(map(to_hex, cluster_colors)),
            "regions": list(map(to_hex, theme.apply_tint(cluster_colors))),
        },
        "markerShapes": [
            _compute_marker_vertices(shape).round(2).tolist() for shape in theme.marker_shapes
        ],
        "meanMarkerVertices": _compute_marker_vertices("X").round(2).tolist(),
        "templates": {
            key: template
            for key, template in options.formatter.templates.items()
            if key in SHARED_TEMPLATE_KEYS or key.startswith("explorer_")
        },
    }
    text_values = {
        "title": options.title,
        "page_title": get_page_title(options),
        **_build_static_preview(datasets[0]),
    }
    return page.build_page(
        page_name="explorer",
        stylesheet_paths=STYLESHEET_PATHS,
        page_data=page_data,
        text_values=text_values,
        theme=theme,
        formatter=options.formatter,
    )


def build_explorer_iframe(
    datasets: Sequence[DatasetRecord], options: SceneOptions, source_attributes: dict[str, str]
) -> str:
    """Build an iframe tag whose height includes the title, footnote, axis label and command."""
    height_by_breakpoint = {}
    for breakpoint_px, base_height in BASE_HEIGHT_BY_BREAKPOINT_PX.items():
        available_width = breakpoint_px - HORIZONTAL_PADDING_PX
        text_height = max(
            _estimate_text_height(dataset, options.title, available_width) for dataset in datasets
        )
        height_by_breakpoint[breakpoint_px] = f"{base_height + text_height:.0f}px"
    return page.build_iframe(
        source_attributes, get_page_title(options), MAX_WIDTH_PX, height_by_breakpoint
    )


def _estimate_text_height(dataset: DatasetRecord, title: str, available_width: float) -> float:
    longest_means_text = (dataset["longestMeanText"] + " ") * dataset["maxMeans"]
    text_blocks = [
        (TITLE_FONT, title),
        (SMALL_FONT, dataset["footnote"]),
        (SMALL_FONT, dataset["axes"][0]["name"]),
        (SMALL_FONT, longest_means_text.join(dataset["commandParts"])),
    ]
    return sum(
        LINE_HEIGHT_EM * font.size * len(font.wrap_text(text, available_width))
        for font, text in text_blocks
    )


def _build_static_preview(dataset: DatasetRecord) -> dict[str, str]:
    """Return the template values of an SVG plot of `dataset`, one zero-length stroke per point."""
    columns = [*np.add(np.transpose(dataset["columns"]), dataset["origin"]).T]
    if len(columns) == 1:
        columns.append(dataset["jitter"])
    axes = dataset["axes"]
    grid_coordinates = [
        np.interp(column, (axis["low"], axis["high"]), (0, PREVIEW_GRID_SIZE))
        for column, axis in zip(columns, axes, strict=True)
    ]
    positions = np.unique(np.round(grid_coordinates).T.astype(int), axis=0)
    stride = compute_sample_stride(len(positions), MAX_PREVIEW_MARKERS)
    return {
        "preview_path": "".join(f"M{x} {PREVIEW_GRID_SIZE - y}h0" for x, y in positions[::stride]),
        "preview_view_box": f"0 0 {PREVIEW_GRID_SIZE} {PREVIEW_GRID_SIZE}",
        "x_label": axes[0]["name"],
        "y_label": axes[1]["name"],
    }


def _compute_marker_vertices(shape: str) -> Floats:
    """Return the polygon of the matplotlib marker `shape`, with shape (vertex_count, 2)."""
    if shape == "o":
        return np.array(Path.unit_regular_polygon(CIRCLE_VERTEX_COUNT).vertices)[:-1] / 2
    return np.array(get_marker_path(shape).vertices)[:-1]
