"""A parser that extracts the charts, ticks, shapes and texts from a matplotlib SVG file."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from tests.helpers.images import CLUSTER_COLORS, MEAN_FILL_COLORS

NUMBER_PATTERN = r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-−+]?\d+| million| billion)?"
# A tick label determines the vertical position of its tick only to within `POSITION_TOLERANCE_PT`.
POSITION_TOLERANCE_PT = 1.5
# `BASELINE_OFFSET_EM` is the distance from the vertical center of a digit to its baseline.
BASELINE_OFFSET_EM = 0.44
# A table cell narrower than `MIN_LABELED_CELL_WIDTH_PT` may be blank, because a value such as
# 1,700,000,001 does not fit.
MIN_LABELED_CELL_WIDTH_PT = 60
CROSS_VERTEX_COUNT = 12
BACKGROUND_COLOR = "#ffffff"
XLINK_HREF_ATTRIBUTE = "{http://www.w3.org/1999/xlink}href"


def normalize_number_text(text):
    """Convert the formatted number `text` to the syntax that `float` accepts."""
    for substring, replacement in (("−", "-"), (",", ""), (" million", "e6"), (" billion", "e9")):
        text = text.replace(substring, replacement)
    return text


def parse_number(text):
    return float(normalize_number_text(text))


def parse_rgb(hex_color):
    return np.array(list(bytes.fromhex(hex_color[1:])), float)


class SvgText(NamedTuple):
    """A text element and its (x, y) position in SVG coordinates."""

    text: str
    position: np.ndarray


class SvgShape(NamedTuple):
    """A path or marker, with its vertices in SVG coordinates."""

    kind: str  # `kind` is matplotlib's name for the enclosing group, such as "PolyCollection".
    vertices: np.ndarray
    fill: str
    stroke: str
    is_dashed: bool

    @property
    def center(self):
        return (self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2

    @property
    def normalized_outline(self):
        """The set of vertices, normalized to be invariant to translation and scale."""
        outline = (self.vertices - self.center) / np.ptp(self.vertices, axis=0).max()
        return frozenset(map(tuple, outline.round(2)))

    @property
    def is_cross(self):
        return len(self.normalized_outline) == CROSS_VERTEX_COUNT

    def contains_coordinate(self, position, axis):
        return self.vertices[:, axis].min() <= position[axis] <= self.vertices[:, axis].max()


class Chart:
    """The contents of the SVG group of one matplotlib Axes."""

    def __init__(self, group, path_definitions):
        self.texts = _parse_texts(group)
        self.strings = " ".join(text.text for text in self.texts)
        self.ticks = [_parse_texts(*_find_groups(group, kind)) for kind in ("xtick", "ytick")]
        texts_by_axis = [_parse_texts(axis) for axis in _find_groups(group, "matplotlib.axis")]
        self.axis_names = [
            " ".join(text.text for text in texts[len(ticks) :])
            for texts, ticks in zip(texts_by_axis, self.ticks, strict=False)
        ]
        self.shapes = [shape for child in group for shape in _iter_shapes(child, path_definitions)]

    def find_shapes(self, kind):
        return [shape for shape in self.shapes if shape.kind == kind]

    @property
    def border_vertices(self):
        return self.find_shapes("patch")[0].vertices

    def copy_shared_axes(self, other_chart):
        """Copy missing ticks and axis names from `other_chart`, as inner grid charts omit them."""
        for axis in (0, 1):
            if np.allclose(self.border_vertices[:, axis], other_chart.border_vertices[:, axis]):
                self.ticks[axis] = self.ticks[axis] or other_chart.ticks[axis]
            self.axis_names[axis] = self.axis_names[axis] or other_chart.axis_names[axis]

    @property
    def mean_markers(self):
        """The mean markers, with each tinted fill replaced by the corresponding cluster color."""
        cluster_color_by_fill = dict(zip(MEAN_FILL_COLORS, CLUSTER_COLORS, strict=True))
        return [
            shape._replace(fill=cluster_color_by_fill.get(shape.fill, shape.fill))
            for shape in self.find_shapes("PathCollection")
            if shape.fill != "none" and shape.is_cross and shape.stroke != BACKGROUND_COLOR
        ]

    @property
    def point_markers(self):
        return [
            shape
            for shape in self.find_shapes("PathCollection")
            if shape.stroke == BACKGROUND_COLOR and shape.fill not in ("none", BACKGROUND_COLOR)
        ]

    @property
    def rings(self):
        # For an empty collection, matplotlib 3.10 writes an invisible marker in the corner.
        return [
            shape
            for shape in self.find_shapes("PathCollection")
            if shape.fill == "none"
            and not shape.is_cross
            and shape.center[0] > POSITION_TOLERANCE_PT
        ]

    def get_tick_scale(self, axis):
        """Return the values and the SVG coordinates of the ticks on `axis`."""
        ticks = self.ticks[axis]
        return [parse_number(tick.text) for tick in ticks], [tick.position[axis] for tick in ticks]

    def to_svg_coordinates(self, axis, values, slope=None):
        """Map data `values` to SVG coordinates by the ticks. A single tick requires `slope`."""
        tick_values, tick_coordinates = self.get_tick_scale(axis)
        if len(tick_values) > 1:
            slope = (tick_coordinates[-1] - tick_coordinates[0]) / (
                tick_values[-1] - tick_values[0]
            )
        assert is_linear_scale(tick_values, tick_coordinates)
        return tick_coordinates[0] + slope * (np.asarray(values) - tick_values[0])

    def read_table(self):
        """Return a dict that maps (row label, column number) to the cell's (text, fill color)."""
        cells = self.find_shapes("QuadMesh")
        table_top = min(cell.vertices[:, 1].min() for cell in cells)
        headers = [
            text for text in self.texts if text.position[1] < table_top and text.text.isdigit()
        ]
        cell_contents = {}
        for cell in cells:
            row_texts = [text for text in self.texts if cell.contains_coordinate(text.position, 1)]
            cell_text = "".join(
                text.text for text in row_texts if cell.contains_coordinate(text.position, 0)
            )
            assert cell_text or np.ptp(cell.vertices[:, 0]) < MIN_LABELED_CELL_WIDTH_PT
            (row_label,) = [
                tick for tick in self.ticks[1] if cell.contains_coordinate(tick.position, 1)
            ]
            (header,) = [text for text in headers if cell.contains_coordinate(text.position, 0)]
            cell_contents[row_label.text, int(header.text)] = cell_text, cell.fill
        return cell_contents


def is_linear_scale(values, coordinates):
    """Return whether a least-squares line maps `values` to `coordinates` within tolerance."""
    values = np.subtract(values, values[0])
    design_matrix = np.column_stack([values / (np.ptp(values) or 1), np.ones(len(values))])
    fitted_coordinates = design_matrix @ np.linalg.lstsq(design_matrix, coordinates, rcond=None)[0]
    return np.abs(fitted_coordinates - coordinates).max() < POSITION_TOLERANCE_PT


def read_charts(path):
    root = ElementTree.parse(path).getroot()
    path_definitions = {f"#{node.get('id')}": node for node in root.iterfind(".//{*}defs/{*}path")}
    return [Chart(group, path_definitions) for group in _find_groups(root, "axes")]


def _get_group_kind(group):
    return group.get("id", "").rpartition("_")[0]


def _find_groups(parent, kind):
    return [group for group in parent.iterfind(".//{*}g") if _get_group_kind(group) == kind]


def _parse_style(node):
    return dict(re.findall(r"([\w-]+): ([^;]+)", node.get("style", "")))


def _parse_floats(text):
    return np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", text), float)


def _parse_texts(*groups):
    texts = []
    for group in groups:
        for node in group.iterfind(".//{*}text"):
            transform_arguments = _parse_floats(node.get("transform"))
            x, y = transform_arguments[1:] if node.get("x") else transform_arguments[:2]
            font_size = float(re.search(r"([\d.]+)px", node.get("style"))[1])
            position = np.array([x, y - BASELINE_OFFSET_EM * font_size])
            texts.append(SvgText(" ".join(node.text.split()), position))
    return texts


def _iter_shapes(group, path_definitions):
    for node in [*group.iterfind("{*}path"), *group.iterfind(".//{*}use")]:
        path_node = path_definitions.get(node.get(XLINK_HREF_ATTRIBUTE), node)
        vertices = _parse_floats(path_node.get("d", "")).reshape(-1, 2)
        vertices += float(node.get("x", 0)), float(node.get("y", 0))
        style = _parse_style(node)
        if len(vertices):
            yield SvgShape(
                kind=_get_group_kind(group),
                vertices=vertices,
                fill=style.get("fill", "#000000"),
                stroke=style.get("stroke", "none"),
                is_dashed="stroke-dasharray" in style,
            )
