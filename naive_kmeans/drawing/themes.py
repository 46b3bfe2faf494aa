"""Themes: each is a list of layers and a set of style values, and all use the same drawing code."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex, to_rgb, to_rgba_array

from ..algorithm import Floats

BUNDLED_FONT = "DejaVu Sans"  # `BUNDLED_FONT` is distributed with matplotlib.
# `DEFAULT_FIGURE_SIZES_PX` holds the sizes for a single run with zero, one, and two or more side
# charts.
DEFAULT_FIGURE_SIZES_PX = (720, 500), (880, 480), (960, 600)


class Margins(NamedTuple):
    """A length for each side of a box."""

    left: float = 0
    bottom: float = 0
    right: float = 0
    top: float = 0


@dataclass(frozen=True)
class Theme:
    """The colors, fonts and dimensions of a figure.

    Lengths are in typographic points unless the field's name ends in `_px`. The names of the
    color fields, `tint` and `font` are also keys in theme files.
    """

    paper: str  # `paper` is the background color.
    ink: str  # `ink` is the foreground color.
    muted: str  # `muted` is the color of captions, ticks and axis labels.
    faint: str  # `faint` is the color of grid lines.
    unassigned: str  # `unassigned` is the color of points without a cluster.
    clusters: tuple[str, ...]
    tint: float  # A region blends `tint` of its cluster's color into the background.
    layers: tuple[str, ...] = ("regions", "points", "rings", "trails", "means", "link", "counts")

    figure_sizes_px: tuple[tuple[int, int], ...] = DEFAULT_FIGURE_SIZES_PX
    # `panel_width_range_px` applies to figures with several panels.
    panel_width_range_px: tuple[int, int] = 260, 440

    font: str = BUNDLED_FONT
    tick_font: str | None = None  # None selects `font`.
    # The `str.translate` table `number_translation` localizes decimal and thousands separators.
    number_translation: Mapping[int, str] = field(default_factory=dict)
    title_size: float = 15
    is_title_bold: bool = True
    is_title_centered: bool = False
    # The title's first baseline is `title_top_offset` below the top edge.
    title_top_offset: float = 20.4
    # The panels start `title_bottom_offset` below the title's last baseline.
    title_bottom_offset: float = 3
    text_size: float = 10
    tick_size: float = 9
    # Text that does not fit at `min_text_size` wraps further or is omitted.
    min_text_size: float = 0

    padding: Margins = Margins(left=9, bottom=9, right=9, top=9)  # `padding` surrounds each panel.
    # `min_margins` is the lower bound of the margins computed from a chart's labels.
    min_margins: Margins = Margins()
    should_snap_axes: bool = True  # If true, chart edges are rounded to integer pixel coordinates.
    border_width: float = 0
    tick_length: float = 0
    tick_pad: float = 5
    max_ticks: int = 10
    grid_width: float = 0.7
    grid_opacity: float = 1

    marker_shapes: str = "os^Dv<p>*"  # Cycling 9 shapes and 20 colors gives 180 distinct pairs.
    point_size: float | None = None  # None derives the size from the number of markers.
    point_edge_width: float = 0.35
    has_dark_point_edges: bool = False  # If true, marker edges use `ink` instead of `paper`.
    should_snap_markers: bool = False  # If true, each marker is moved to the center of a pixel.
    # An empty tuple selects matplotlib's "X" marker.
    mean_marker_vertices: tuple[tuple[float, float], ...] = ()
    mean_size: float = 18
    mean_edge_width: float = 1.5
    mean_outline_width: float = 3.4
    max_full_size_means: int = 6  # Mean markers shrink if k exceeds `max_full_size_means`.
    min_zoom: float = 0.58  # `min_zoom` is the minimum scale factor of markers in a small chart.

    @property
    def color_scheme(self) -> str:
        """The CSS color scheme, "dark" or "light"."""
        return "dark" if sum(to_rgb(self.paper)) < sum(to_rgb(self.ink)) else "light"

    @property
    def button_color(self) -> str:
        """The color of buttons, which equals that of grid lines after alpha blending."""
        if self.grid_opacity == 1:
            return self.faint
        return self.blend_foreground_hex(self.grid_opacity)

    def blend_with_background(self, colors: str | Floats, fractions: float | Floats) -> Floats:
        """Interpolate linearly from the background, at fraction 0, to `colors`, at fraction 1.

        `colors` is a color string or an RGB array of shape (..., 3). `fractions` broadcasts
        against its leading dimensions.
        """
        background_rgb = np.array(to_rgb(self.paper))
        target_rgb = to_rgb(colors) if isinstance(colors, str) else colors
        offsets = np.expand_dims(fractions, -1) * (target_rgb - background_rgb)
        return (background_rgb + offsets).clip(0, 1)

    def blend_foreground_hex(self, fraction: float) -> str:
        """Blend `fraction` of the foreground color into the background, and return #rrggbb."""
        return to_hex(tuple(self.blend_with_background(self.ink, fraction)))

    def to_vector_theme(self) -> "Theme":
        """Return a copy that does not snap markers to pixels."""
        return replace(self, should_snap_markers=False)

    def to_print_theme(self) -> "Theme":
        """Return a copy with the smaller fonts of a printed figure."""
        return replace(
            self.to_vector_theme(),
            panel_width_range_px=(256, 256),  # A 3 × 3 grid then fits on a page.
            padding=Margins(left=5, bottom=5, right=5, top=5),
            title_size=11,
            title_top_offset=17,
            text_size=7.5,
            tick_size=7,
            mean_size=17,
        )

    def to_cover_theme(self) -> "Theme":
        """Return a copy whose title is legible in a thumbnail and whose padding allows cropping."""
        return replace(
            self,
            padding=Margins(left=36, bottom=18, right=36, top=6),
            title_size=28,
            title_top_offset=54,
            point_size=7.5,
            mean_size=27,
        )

    def with_min_text_size(self, font_size: float) -> "Theme":
        """Return a copy in which text is at least `font_size` points."""
        return replace(
            self,
            min_text_size=font_size,
            text_size=max(self.text_size, font_size),
            tick_size=max(self.tick_size, font_size),
        )

    def get_cluster_colors(self, k: int) -> Floats:
        """Return RGB values from 0 to 1 with shape (k, 3), cycling through `clusters`."""
        return np.resize(to_rgba_array(self.clusters)[:, :3], (k, 3))

    def apply_tint(self, colors: str | Floats) -> Floats:
        """Blend `colors` into the background by `tint`, and quantize to 8 bits per channel."""
        return np.round(self.blend_with_background(colors, self.tint) * 255) / 255

    @property
    def background_tint(self) -> Floats:
        """The tint of the `unassigned` color, as RGB."""
        return self.apply_tint(self.unassigned)

    def get_flat_colors(self, k: int) -> Floats:
        """Return the RGB colors of solid fills, which a GIF palette must preserve exactly."""
        neutral_colors = to_rgba_array([self.paper, self.ink, self.muted, self.faint])[:, :3]
        point_colors = np.vstack([to_rgb(self.unassigned), self.get_cluster_colors(k)])
        return np.vstack([neutral_colors, point_colors, self.apply_tint(point_colors)])


def _split_colors(hex_colors: str) -> tuple[str, ...]:
    return tuple(hex_colors.split())


# Most cluster colors come from the colorblind-safe palettes of Okabe and Ito and of Paul Tol.
# The first ten remain distinguishable in simulated deuteranopia, protanopia and tritanopia.
LIGHT_THEME = Theme(
    paper="#ffffff",
    ink="#1f2933",
    muted="#52606d",
    faint="#e4e7eb",
    unassigned="#8793a0",
    clusters=_split_colors(
        "#0072b2 #e69f00 #009e73 #cc79a7 #332288 #d55e00 #56b4e9 #aa2211 #9977ee #885577 "
        "#aa4499 #997700 #117733 #ee3377 #004488 #cc6677 #661100 #6699cc #66aa00 #555555"
    ),
    tint=0.12,
)
DARK_THEME = replace(
    LIGHT_THEME,
    paper="#12171e",
    ink="#f0f3f6",
    muted="#aab4c0",
    faint="#2b343f",
    clusters=_split_colors(
        "#00bbff #ffaa22 #44bb77 #cc88bb #f0e442 #ee7722 #8888ff #cc4455 #77eeaa #aa55bb "
        "#ee77ff #c9a066 #779922 #ffaabb #3377cc #ffccaa #229999 #bbccee #aacc22 #bbbbbb"
    ),
    tint=0.17,
)
THEMES = {"light": LIGHT_THEME, "dark": DARK_THEME}

PT_PER_PX = 0.72  # The Julia original's frames and all figures at their natural size have 100 dpi.
# The `CROSS_*` constants define the Plots.jl cross marker in a unit square centered on the origin.
CROSS_TIP_OFFSET = 0.2071
CROSS_NOTCH_OFFSET = 0.2706
CROSS_ARM_VERTICES = (0, -CROSS_NOTCH_OFFSET), (-CROSS_TIP_OFFSET, -0.5), (-0.5, -CROSS_TIP_OFFSET)

# The values of `POST` were measured from the frames of the Julia original's animation, which are
# 600 × 400 pixels.
POST = Theme(
    paper="#ffffff",
    ink="#000000",
    muted="#000000",
    faint="#000000",
    unassigned="#8793a0",
    clusters=_split_colors(
        "#009afa #e36f47 #3ea44e #c371d2 #ac8e18 #00aaae #ed5e93 #c68225 "
        "#00a98d #8e971e #00a9cc #9b7fe9 #618df6 #f06073 #dd65b6 #6c9f33"
    )
    + LIGHT_THEME.clusters[-4:],  # Colors 17 to 20 come from the light theme.
    tint=0,
    layers=("grid", "points", "means"),
    figure_sizes_px=((600, 400), (900, 400), DEFAULT_FIGURE_SIZES_PX[2]),
    font="Calibri",
    tick_font=BUNDLED_FONT,
    title_size=14,
    is_title_bold=False,
    is_title_centered=True,
    title_top_offset=(400 - 372.730) * PT_PER_PX - 6,
    title_bottom_offset=6,
    text_size=8,
    tick_size=8,
    padding=Margins(left=2, bottom=2, right=(600 - 593.172) * PT_PER_PX),
    min_margins=Margins(left=27.696 * PT_PER_PX - 2, bottom=20.798 * PT_PER_PX - 2),
    should_snap_axes=False,
    border_width=1,
    tick_length=2.5,
    tick_pad=3.5,
    max_ticks=6,
    grid_width=0.5,
    grid_opacity=0.1,
    marker_shapes="o",
    point_size=6,
    point_edge_width=1,
    has_dark_point_edges=True,
    should_snap_markers=True,
    mean_marker_vertices=(
        *CROSS_ARM_VERTICES[1:],
        *((y, -x) for x, y in CROSS_ARM_VERTICES),
        *((-x, -y) for x, y in CROSS_ARM_VERTICES),
        *((-y, x) for x, y in CROSS_ARM_VERTICES),
        # The Julia original's frames overdraw the first edge, so it is darker.
        *CROSS_ARM_VERTICES[:2] * 2,
    ),
    mean_size=10,
    mean_edge_width=1,
    mean_outline_width=0,
    max_full_size_means=16,
    min_zoom=1,
)
