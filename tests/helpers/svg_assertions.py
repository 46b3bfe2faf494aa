"""Assertions that compare an SVG image with the oracle, using the image's ticks as the scale."""

from itertools import permutations, product

import numpy as np
from matplotlib.path import Path as MatplotlibPath
from pytest import approx

from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers import oracle, svg
from tests.helpers.svg import BACKGROUND_COLOR, POSITION_TOLERANCE_PT, parse_rgb
from tests.helpers.text_assertions import (
    build_coordinate_pattern,
    match_numbers_in_text,
    match_score_in_text,
    matches_rounded,
)

TITLES_BY_CHART_KIND = {
    "cost": ("Cost (sum", "Free energy (", "Lowest cost found"),
    "classes": ("Class (shape)",),
    "silhouette": ("Silhouette of each",),
    "profiles": ("The means, by",),
    "silhouettes": ("Mean silhouette (",),
}
# `MAX_LABEL_DISTANCE_PT` limits the distance from a marker to the nearest edge of its label.
MAX_LABEL_DISTANCE_PT = 25


def detect_chart_kind(chart):
    """Return the kind of side chart that the title of `chart` indicates, or else "plot"."""
    for kind, titles in TITLES_BY_CHART_KIND.items():
        if any(title in chart.strings for title in titles):
            return kind
    return "plot"


def read_panels(path):
    """Return one dict per run that maps each chart kind to its chart in the SVG at `path`."""
    charts = svg.read_charts(path)
    kinds = []
    for chart in charts:
        kind = detect_chart_kind(chart)
        if kind in kinds:
            break  # The second panel starts here, and only the first panel has chart titles.
        kinds.append(kind)
    charts_by_kind = {kind: charts[index :: len(kinds)] for index, kind in enumerate(kinds)}
    for chart, other_chart in permutations(charts_by_kind["plot"], 2):
        chart.copy_shared_axes(other_chart)
    return [
        dict(zip(kinds, panel_charts, strict=True))
        for panel_charts in zip(*charts_by_kind.values(), strict=True)
    ]


def subtract_from_background(color):
    return parse_rgb(BACKGROUND_COLOR) - parse_rgb(color)


def find_base_color_index(fill, colors):
    """Return the index of the color in `colors` of which `fill` is a tint, by cosine similarity."""
    directions = np.array([subtract_from_background(color) for color in colors])
    return np.argmax(
        directions @ subtract_from_background(fill) / np.linalg.norm(directions, axis=1)
    )


def compute_tint_fraction(fill, color):
    return np.sum(subtract_from_background(fill)) / np.sum(subtract_from_background(color))


def is_tint_monotonic(values, tint_fractions):
    return np.all(np.diff(np.array(tint_fractions)[np.argsort(values)]) > -0.02)


class PlotChecker:
    """Assertions on the main chart at one step. Cluster colors are read from the mean markers."""

    def __init__(self, chart, space, step):
        self.chart = chart
        self.space = space
        self.step = step
        self.is_one_dimensional = len(space.table.column_names) == 1
        extents_pt = np.ptp([marker.center for marker in chart.point_markers], axis=0) * (1, -1)
        self.slopes = extents_pt / np.ptp(space.project_points(space.points), axis=0)
        self.colors = [marker.fill for marker in chart.mean_markers]
        assert len(set(self.colors)) == len(step.means)
        mean_positions = self.select_data_axes([marker.center for marker in chart.mean_markers])
        assert mean_positions == self.to_approximate_positions(step.means)

    def to_positions(self, points):
        """Map M × D `points` to SVG coordinates."""
        return np.column_stack(
            [
                self.chart.to_svg_coordinates(axis, values, self.slopes[axis])
                for axis, values in enumerate(self.space.project_points(points).T)
            ]
        )

    def to_clipped_positions(self, points):
        """Map M × D `points` to SVG coordinates, clipping outliers to the edge of the axes."""
        border = self.select_data_axes(self.chart.border_vertices)
        return self.to_positions(points).clip(border.min(axis=0), border.max(axis=0))

    def is_clipped(self, points):
        return np.any(self.to_clipped_positions(points) != self.to_positions(points), axis=1)

    def to_approximate_positions(self, points):
        return approx(self.to_clipped_positions(points), abs=POSITION_TOLERANCE_PT)

    def select_data_axes(self, positions):
        """Return `positions`, without the y coordinate if the data is one-dimensional."""
        return np.array(positions)[:, : 1 if self.is_one_dimensional else 2]

    def find_markers_at(self, point, markers):
        positions = self.select_data_axes([marker.center for marker in markers])
        distances = np.abs(positions - self.to_clipped_positions(point[None])).max(axis=1)
        return [
            marker
            for marker, distance in zip(markers, distances, strict=True)
            if distance < POSITION_TOLERANCE_PT
        ]

    def check_axes(self):
        if view_columns := self.space.view_columns:
            assert self.chart.axis_names[: len(view_columns)] == view_columns
            return
        for axis, variance_ratio in enumerate(self.space.pca.explained_variance_ratio_):
            if variance_ratio <= 0.005:
                percentage = "<1"
            elif variance_ratio >= 0.995:
                percentage = ">99"
            else:
                percentage = round(100 * variance_ratio)
            axis_name = self.chart.axis_names[axis]
            assert f"Component {axis + 1} ({percentage}%)" in axis_name
            weights = self.space.pca.components_[axis] ** 2
            dominant_column = self.space.table.column_names[weights.argmax()]
            assert (f"mostly {dominant_column}" in axis_name) == (weights.max() > 0.5)

    def check_points(self, outlines):
        """Assert each point's position and color, and its shape unless `outlines` is None."""
        point_markers = self.chart.point_markers
        responsibilities = self.step.responsibilities
        assert len(point_markers) == len(self.space.points)
        for row_index, point in enumerate(self.space.points):
            markers = [
                marker
                for marker in self.find_markers_at(point, point_markers)
                if outlines is None or marker.normalized_outline == outlines[row_index]
            ]
            if responsibilities is None:
                assert any(marker.fill not in self.colors for marker in markers)
            else:
                rgb = responsibilities[row_index] @ [parse_rgb(color) for color in self.colors]
                assert any(parse_rgb(marker.fill) == approx(rgb, abs=1) for marker in markers)

    def check_regions(self, sites, site_labels):
        """Assert that the Voronoi regions of `sites` have the cluster colors of `site_labels`."""
        regions = self.chart.find_shapes("PolyCollection")
        sample_points = (self.space.points + self.space.points[::-1]) / 2
        sample_points = sample_points[~self.is_clipped(sample_points)]
        labels = site_labels[oracle.compute_squared_distances(sample_points, sites).argmin(axis=1)]
        offsets = list(product((-POSITION_TOLERANCE_PT, POSITION_TOLERANCE_PT), repeat=2))
        for position, label in zip(self.to_clipped_positions(sample_points), labels, strict=True):
            x = position[0]
            y = self.chart.mean_markers[0].center[1] if self.is_one_dimensional else position[1]
            neighborhood = [(x + dx, y + dy) for dx, dy in offsets]
            assert label in [
                find_base_color_index(region.fill, self.colors)
                for region in regions
                if MatplotlibPath(region.vertices).contains_points(neighborhood).any()
            ]

    def check_mean_labels(self, has_numbers, has_coordinates):
        for cluster_index, coordinates in enumerate(self.space.project_points(self.step.means)):
            patterns = []
            values = []
            if has_numbers:
                patterns.append("#")
                values.append(cluster_index)
            if has_coordinates:
                patterns.append(
                    "#" if self.is_one_dimensional else f"({build_coordinate_pattern(2)})"
                )
                values.extend(coordinates)
            marker = self.chart.mean_markers[cluster_index]
            assert any(
                match_numbers_in_text(f"<{text.text}>", f"<{': '.join(patterns)}>", *values)
                for text in self.chart.texts
                if is_adjacent(text, marker)
            )

    def check_assignment_lines(self):
        lines = self.chart.find_shapes("LineCollection")
        for cluster_index, color in enumerate(self.colors):
            (spokes,) = [line for line in lines if line.stroke == color]
            members = self.space.points[self.step.labels == cluster_index]
            endpoints = self.select_data_axes(spokes.vertices)
            mean_position = self.to_clipped_positions(self.step.means[[cluster_index]])
            assert np.abs(endpoints[::2] - mean_position).max() < POSITION_TOLERANCE_PT
            if len(members):
                member_positions = np.sort(self.to_clipped_positions(members), axis=0)
                assert np.sort(endpoints[1::2], axis=0) == approx(
                    member_positions, abs=POSITION_TOLERANCE_PT
                )

    def check_mean_trajectories(self, steps):
        mean_history = np.array([step.means for step in steps if step.phase != "assign"])
        lines = self.chart.find_shapes("LineCollection")
        trails = [line for line in lines if line.stroke == LIGHT_THEME.ink]
        assert len(trails) == (len(self.colors) if len(mean_history) > 1 else 0)
        for cluster_index, trail in enumerate(trails):
            expected_positions = self.to_approximate_positions(mean_history[:, cluster_index])
            assert self.select_data_axes(trail.vertices) == expected_positions

    def check_rings(self, row_indices):
        assert len(self.chart.rings) == len(row_indices)
        for point in self.space.points[row_indices]:
            assert self.find_markers_at(point, self.chart.rings)


def is_adjacent(text, marker):
    """Return whether `text` is within `MAX_LABEL_DISTANCE_PT` of `marker` on both axes."""
    half_width_pt = 3.5 * len(text.text)
    max_offsets = (MAX_LABEL_DISTANCE_PT + half_width_pt, MAX_LABEL_DISTANCE_PT)
    return np.all(np.abs(text.position - marker.center) < max_offsets)


def check_curve(chart, x_values, y_values):
    """Assert that `chart` plots `y_values` against `x_values`, and return the markers by x."""
    markers = sorted(chart.find_shapes("PathCollection"), key=lambda marker: marker.center[0])
    assert len(markers) == len(x_values)
    if markers:
        (line,) = [shape for shape in chart.find_shapes("line2d") if shape.fill == "none"]
        marker_positions = np.array([marker.center for marker in markers])
        assert line.vertices == approx(marker_positions, abs=POSITION_TOLERANCE_PT)
        for axis, values in enumerate([x_values, y_values]):
            tick_values, tick_coordinates = chart.get_tick_scale(axis)
            assert tick_values
            assert svg.is_linear_scale(
                [*tick_values, *values], [*tick_coordinates, *line.vertices[:, axis]]
            )
    return markers


def has_value_label(chart, marker, value):
    """Return whether `chart` shows `value` as a text just above the height of `marker`."""
    return any(
        match_numbers_in_text(f"<{text.text}>", "<#>", value)
        for text in chart.texts
        if 0 < marker.center[1] - text.position[1] < MAX_LABEL_DISTANCE_PT
    )


def check_cost_chart(chart, steps):
    """Assert that `chart` plots the objective of `steps`, which must exclude the start step."""
    costs = [step.objective for step in steps]
    markers = check_curve(chart, 1 + np.arange(len(steps)) / 2, costs)
    is_hollow = [marker.fill == BACKGROUND_COLOR for marker in markers]
    assert is_hollow == [step.phase == "assign" for step in steps]
    assert not steps or has_value_label(chart, markers[-1], costs[-1])


def check_silhouette_chart(chart, plot):
    labels = plot.step.labels
    bars = chart.find_shapes("PolyCollection")
    scores = oracle.compute_silhouettes(plot.space.points, labels)
    if scores is None:
        assert not bars
        return
    assert len(bars) == len(set(labels))
    bar_heights = []
    for cluster_index in set(labels):
        (outline,) = [bar.vertices for bar in bars if bar.fill == plot.colors[cluster_index]]
        cluster_scores = np.sort(scores[labels == cluster_index])[::-1]
        expected_x = chart.to_svg_coordinates(0, [0, *cluster_scores.repeat(2), 0])
        assert outline[:, 0] == approx(expected_x, abs=POSITION_TOLERANCE_PT)
        bar_heights += list(np.diff(outline[::2, 1]))
    assert np.ptp(bar_heights) < 0.01 < min(bar_heights)
    (mean_line,) = [shape for shape in chart.shapes if shape.is_dashed]
    expected_x = chart.to_svg_coordinates(0, scores.mean())
    assert mean_line.vertices[:, 0] == approx(expected_x, abs=POSITION_TOLERANCE_PT)
    assert match_score_in_text(chart.strings, "mean", scores.mean())


def check_table_chart(chart, colors, values_by_row):
    """Assert each cell's value, and that larger values have stronger tints of `colors`.

    `values_by_row` maps each row label to its K values, and `colors` holds the K cluster colors.
    """
    cells = chart.read_table()
    cluster_indices = range(len(colors))
    assert set(cells) == set(product(values_by_row, cluster_indices))
    for row_label, values in values_by_row.items():
        texts, fills = zip(*(cells[row_label, index] for index in cluster_indices), strict=True)
        assert all(
            matches_rounded(text, value) for text, value in zip(texts, values, strict=True) if text
        )
        assert [find_base_color_index(fill, colors) for fill in fills] == list(cluster_indices)
        assert is_tint_monotonic(values, list(map(compute_tint_fraction, fills, colors)))
    headers = [text for text in chart.texts if text.text.isdigit()]
    for marker in chart.mean_markers:
        header = min(headers, key=lambda text: np.linalg.norm(text.position - marker.center))
        assert marker.fill == colors[int(header.text)]


def check_profiles_chart(chart, plot):
    means = plot.space.to_original_units(plot.step.means)
    values_by_row = dict(zip(plot.space.table.column_names, means.T, strict=True))
    check_table_chart(chart, plot.colors, values_by_row)


def check_class_chart(chart, plot):
    classes = plot.space.table.classes
    labels = plot.step.labels
    counts_by_class = {
        name or "no class": np.bincount(labels[classes == name], minlength=len(plot.colors))
        for name in set(classes)
    }
    check_table_chart(chart, plot.colors, counts_by_class)
    adjusted_rand = oracle.compute_adjusted_rand(classes, labels)
    assert match_score_in_text(chart.strings, "Rand index", adjusted_rand)


def read_class_outlines(chart, classes):
    """Return the expected marker outline of each point, from the legend of the class `chart`."""
    legend = [shape for shape in chart.find_shapes("PathCollection") if shape.stroke == "none"]
    outline_by_class = {}
    for tick in chart.ticks[1]:
        marker = min(legend, key=lambda shape: abs(shape.center[1] - tick.position[1]))
        outline_by_class[tick.text] = marker.normalized_outline
    return [outline_by_class[name or "no class"] for name in classes]


def check_panel(panel, space, step, shown_elements=()):
    """Assert the contents of `panel` that depend only on `step`, and return its PlotChecker."""
    plot = PlotChecker(panel["plot"], space, step)
    class_chart = panel.get("classes")
    plot.check_points(class_chart and read_class_outlines(class_chart, space.table.classes))
    has_numbers = "numbers" in shown_elements
    has_coordinates = "coordinates" in shown_elements
    if has_numbers or has_coordinates:
        plot.check_mean_labels(has_numbers, has_coordinates)
    if "profiles" in shown_elements:
        check_profiles_chart(panel["profiles"], plot)
    if step.phase != "start":
        if "spokes" in shown_elements:
            plot.check_assignment_lines()
        if "silhouette" in shown_elements:
            check_silhouette_chart(panel["silhouette"], plot)
        if class_chart:
            check_class_chart(class_chart, plot)
    return plot
