"""The figure from which all output formats are rendered: a title, a grid of panels and a footnote.

All lengths are in typographic points.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from ..scene.types import ChartKind, Scene, TimePoint
from .alignment import align_panels, remove_duplicate_labels
from .fonts import FontFallbacks
from .layout import (
    PAIRED_CHART_WIDTH_PX,
    PanelPlacements,
    choose_grid_shape,
    compute_side_column_widths,
    is_pair_with_side_charts,
    lay_out_caption_beside_title,
    lay_out_panel,
    split_into_cells,
)
from .original_units import convert_to_original_units
from .panel import PanelView
from .text import (
    DESCENT_EM,
    ELEMENT_GAP_PT,
    LINE_HEIGHT_EM,
    POINTS_PER_INCH,
    WIDE_PANEL_WIDTH_PT,
    TextBox,
    sum_box_heights,
)
from .themes import Theme
from .wrapped_layout import compute_wrapped_layout

# `TITLE_INDENT_PT` is reserved so that the title can align with an indented chart.
TITLE_INDENT_PT = 60
# The panel grid is transposed if the figure's height divided by its width exceeds
# `PORTRAIT_ASPECT_RATIO`.
PORTRAIT_ASPECT_RATIO = 1.4
MAX_TITLE_LINES = 2
MAX_FOOTNOTE_LINES = 3
MAX_NARROW_TITLE_LINES = 4
MAX_NARROW_FOOTNOTE_LINES = 12


def create_title_and_footnote_boxes(
    scene: Scene, width: float, theme: Theme
) -> tuple[TextBox, TextBox]:
    """Create the text boxes for the title and footnote of a figure `width` points wide."""
    available_width = width - TITLE_INDENT_PT - theme.padding.right
    is_wide = available_width > WIDE_PANEL_WIDTH_PT
    title_box = TextBox(
        [scene.title],
        available_width,
        theme,
        theme.title_size,
        max_lines=MAX_TITLE_LINES if is_wide else MAX_NARROW_TITLE_LINES,
        bold=theme.is_title_bold,
    )
    footnote_box = TextBox(
        [scene.footnote],
        available_width,
        theme,
        theme.tick_size,
        max_lines=MAX_FOOTNOTE_LINES if is_wide else MAX_NARROW_FOOTNOTE_LINES,
    )
    return title_box, footnote_box


def compute_wrapped_heights(scene: Scene, width: float, theme: Theme) -> tuple[float, float]:
    """Compute two heights of `scene` when its panels and charts wrap at `width` points.

    The first is that of the figure, and the second ends below the last run's main chart.
    """
    title_box, footnote_box = create_title_and_footnote_boxes(scene, width, theme)
    title_height = _compute_title_height(title_box, theme)
    placements, bottom = compute_wrapped_layout(scene, width, top=0, theme=theme)
    _, last_layout = placements[-1]
    plot_bottom = last_layout.chart_boxes[0].y0 - theme.tick_pad - 2 * theme.tick_size
    return title_height - bottom + sum_box_heights([footnote_box]), title_height - plot_bottom


def _compute_title_height(title_box: TextBox, theme: Theme) -> float:
    """Compute the distance from the top of the figure to the panels."""
    if not title_box.line_count:
        return 0
    extra_lines_height = title_box.height - LINE_HEIGHT_EM * title_box.font.size
    return theme.title_top_offset + extra_lines_height + theme.title_bottom_offset


class FigureView:
    """A scene laid out on a matplotlib Figure, on which any time point can be drawn.

    If `wrap` is true, panels and charts wrap into rows. Otherwise they fill the figure in a grid.
    If `is_editable` is true, the data coordinates of each Axes are those of its tick labels.
    """

    def __init__(
        self,
        figure: Figure,
        scene: Scene,
        theme: Theme,
        font_fallbacks: FontFallbacks,
        *,
        wrap: bool = False,
        is_editable: bool = False,
    ) -> None:
        self.figure = figure
        self.theme = theme
        figure.set_facecolor(theme.paper)
        self.width, self.height = figure.get_size_inches() * POINTS_PER_INCH

        self.title_box, footnote_box = create_title_and_footnote_boxes(scene, self.width, theme)
        top = self.height - _compute_title_height(self.title_box, theme)
        if wrap:
            placements, _ = compute_wrapped_layout(scene, self.width, top, theme)
        else:
            panel_area = Bbox.from_extents(0, sum_box_heights([footnote_box]), self.width, top)
            placements = self._lay_out_grid(scene, panel_area)
        cells = [cell for cell, _ in placements]
        panels = remove_duplicate_labels(scene.panels, cells)
        layouts = align_panels(scene.panels, placements)
        self.panels = []
        for panel, (chart_boxes, header_boxes, header_offset) in zip(panels, layouts, strict=True):
            axes = [self._add_axes(box) for box in chart_boxes]
            for chart_index, chart in enumerate(panel.charts):
                if is_editable and chart.kind is ChartKind.SCATTER:
                    panel = convert_to_original_units(panel, chart_index, axes[chart_index])
            self.panels.append(PanelView(axes, panel, theme, header_boxes, header_offset))
        self.charts = [chart for panel_view in self.panels for chart in panel_view.charts]

        title_baseline = self.height - theme.title_top_offset
        self._draw_figure_text(self.title_box, scene.title, title_baseline, theme.ink)
        footnote_ascent = (LINE_HEIGHT_EM - DESCENT_EM) * footnote_box.font.size
        footnote_baseline = ELEMENT_GAP_PT + footnote_box.height - footnote_ascent
        self._draw_figure_text(footnote_box, scene.footnote, footnote_baseline, theme.muted)
        self.font_fallbacks = font_fallbacks
        self.font_fallbacks.apply_fonts(figure.findobj(Text))

    def draw_frame(self, time_point: TimePoint) -> None:
        """Update the artists of all panels to show `time_point`."""
        for panel in self.panels:
            panel.draw_frame(time_point, self.font_fallbacks)

    def _compute_panel_cells(self, scene: Scene, panel_area: Bbox) -> list[Bbox]:
        """Split `panel_area` into one cell for each panel of `scene`."""
        column_count, row_count = choose_grid_shape(len(scene.panels), scene.per_row)
        # Do not transpose if `scene.per_row` is set, or if two or more side charts already increase
        # the panel's height.
        can_transpose = not scene.per_row and len(scene.panels[-1].charts) <= 2
        if self.height > PORTRAIT_ASPECT_RATIO * self.width and can_transpose:
            column_count = row_count
        elif is_pair_with_side_charts(scene.panels) and column_count == 2:
            # Widen the second cell by its side charts, so that both main charts are equally wide.
            side_charts_width = sum(compute_side_column_widths(scene.panels[1].charts[1:]))
            return panel_area.splitx(1 / (2 + side_charts_width / PAIRED_CHART_WIDTH_PX))
        return split_into_cells(panel_area, len(scene.panels), column_count)

    def _lay_out_grid(self, scene: Scene, panel_area: Bbox) -> PanelPlacements:
        if self.theme.is_title_centered and scene.title and len(scene.panels) == 1:
            title_width = self.title_box.width
            if layout := lay_out_caption_beside_title(panel_area, scene, self.theme, title_width):
                return [(panel_area, layout)]
        cells = self._compute_panel_cells(scene, panel_area)
        return [
            (cell, lay_out_panel(cell, panel, scene, self.theme))
            for cell, panel in zip(cells, scene.panels, strict=True)
        ]

    def _add_axes(self, box: Bbox) -> Axes:
        bounds_px = np.array(box.bounds) * self.figure.dpi / POINTS_PER_INCH
        if self.theme.should_snap_axes:  # Edges at integer pixel coordinates are sharp.
            bounds_px = bounds_px.round()
        return self.figure.add_axes(tuple(bounds_px / np.tile(self.figure.bbox.size, 2)))

    def _draw_figure_text(self, box: TextBox, text: str, baseline: float, color: str) -> None:
        """Draw `text`, a title or footnote, in `box` with its first line at `baseline`.

        The text is left-aligned with the first chart. If the theme centers titles, it is centered
        on a single chart that is wide enough, and otherwise on the figure.
        """
        chart_box = self.panels[0].axes[0].get_position()
        if self.theme.is_title_centered:
            can_center_on_chart = (
                len(self.panels) == 1 and box.width <= chart_box.width * self.width
            )
            x = (chart_box.x0 + chart_box.x1) / 2 if can_center_on_chart else 0.5
            alignment = "center"
        else:
            max_indent = max(TITLE_INDENT_PT, self.width - self.theme.padding.right - box.width)
            x = min(chart_box.x0, max_indent / self.width)
            alignment = "left"
        for line in box.fit_text(text):
            self.figure.text(
                x, baseline / self.height, line, ha=alignment, **box.font.to_text_properties(color)
            )
            baseline -= LINE_HEIGHT_EM * box.font.size
