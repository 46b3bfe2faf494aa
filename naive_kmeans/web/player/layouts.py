"""Responsive layouts that keep the text of a scene readable at every container width."""

import math
from dataclasses import dataclass

from ...drawing.figure import compute_wrapped_heights
from ...drawing.themes import PT_PER_PX, Theme
from ...render import sizes
from ...render.spec import FigureLayout
from ...scene.types import Scene

MIN_TEXT_SIZE_PX = 10
# The breakpoints are the minimum container widths of the mobile, narrow and wide layouts.
CONTAINER_BREAKPOINTS_PX = (288, 480, 700)
# A browser may round the width of an iframe up or down by `BROWSER_ROUNDING_PX`.
BROWSER_ROUNDING_PX = 1
# A layout is rendered only if its maximum-to-minimum width ratio reaches `MIN_WIDTH_RANGE_RATIO`.
MIN_WIDTH_RANGE_RATIO = 1.02
MIN_WRAPPED_TEXT_SIZE_PT = 9
# `MIN_IMAGE_WIDTH_PX` exceeds the smallest breakpoint, because phones have a high pixel ratio.
MIN_IMAGE_WIDTH_PX = 510


@dataclass(frozen=True, kw_only=True)
class ResponsiveLayout(FigureLayout):
    """The rendering settings for one range of container widths."""

    min_width: int  # All text is readable in a container of at least `min_width`.
    # The main charts lie within a height of `plot_aspect_ratio` times the width, from the top.
    plot_aspect_ratio: float

    @property
    def aspect_ratio(self) -> float:
        return self.size[1] / self.size[0]


def build_responsive_layouts(scene: Scene, default_layout: FigureLayout) -> list[ResponsiveLayout]:
    """Build the layouts of `scene` in order of decreasing width.

    The first has the size of `default_layout`, if its text is readable at that size. The
    others are wrapped layouts for narrower containers.
    """
    size = default_layout.size
    natural_size = default_layout.natural_size
    theme = default_layout.theme
    image_width = size[0]
    tick_size_px = theme.tick_size / PT_PER_PX * sizes.compute_scale(size, natural_size)
    min_readable_width = (
        math.ceil(image_width * MIN_TEXT_SIZE_PX / tick_size_px) + BROWSER_ROUNDING_PX
    )
    layouts = []
    if min_readable_width <= image_width:
        layout_theme = theme.with_min_text_size(theme.tick_size)
        layouts.append(
            ResponsiveLayout(
                min_width=min_readable_width,
                plot_aspect_ratio=size[1] / image_width,
                size=size,
                natural_size=natural_size,
                theme=layout_theme,
            )
        )
    max_width = min(min_readable_width, image_width)
    for breakpoint_px in reversed(CONTAINER_BREAKPOINTS_PX):
        is_smallest = breakpoint_px == CONTAINER_BREAKPOINTS_PX[0]
        is_required = is_smallest and (breakpoint_px < max_width or not layouts)
        if MIN_WIDTH_RANGE_RATIO * breakpoint_px <= max_width or is_required:
            layout = _build_wrapped_layout(
                scene,
                theme,
                container_width=breakpoint_px,
                min_image_width=max(max_width, MIN_IMAGE_WIDTH_PX),
            )
            layouts.append(layout)
            max_width = breakpoint_px
    return layouts


def _build_wrapped_layout(
    scene: Scene, theme: Theme, container_width: int, min_image_width: int
) -> ResponsiveLayout:
    theme = theme.with_min_text_size(MIN_WRAPPED_TEXT_SIZE_PT)
    iframe_width = container_width - BROWSER_ROUNDING_PX
    natural_width = math.floor(
        iframe_width * MIN_WRAPPED_TEXT_SIZE_PT / PT_PER_PX / MIN_TEXT_SIZE_PX
    )
    natural_height_pt, plot_height_pt = compute_wrapped_heights(
        scene, natural_width * PT_PER_PX, theme
    )
    natural_height = round(natural_height_pt / PT_PER_PX)
    image_width = max(min_image_width, natural_width)
    image_height = math.ceil(natural_height * image_width / natural_width)
    return ResponsiveLayout(
        min_width=container_width,
        plot_aspect_ratio=min(plot_height_pt / PT_PER_PX, natural_height) / natural_width,
        size=(image_width, image_height),
        natural_size=(natural_width, natural_height),
        theme=theme,
        is_wrapped=True,
    )
