"""Narrowing of the player in a short viewport, such as that of a phone in landscape.

The player takes the widest layout in which its controls and its main charts are visible together.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .. import page
from .layouts import BROWSER_ROUNDING_PX, ResponsiveLayout

# From `MIN_TALL_VIEWPORT_PX` upward, the viewport's height does not affect the player.
MIN_TALL_VIEWPORT_PX = 500


class ShortViewportRule(NamedTuple):
    """The use of one layout in a short viewport."""

    min_height: int  # In a viewport below `min_height` pixels, a narrower layout fits better.
    width: str  # This is the CSS length at which the main charts just fit.


def build_short_viewport_rules(
    layouts: Sequence[ResponsiveLayout], toolbar_heights: Sequence[int], max_width: int
) -> list[ShortViewportRule]:
    """Build a rule for each of `layouts`, which are in order of decreasing width."""
    required_heights = [
        toolbar_height + layout.plot_aspect_ratio * layout.min_width
        for layout, toolbar_height in zip(layouts, toolbar_heights, strict=True)
    ]
    rules = []
    for index, (layout, toolbar_height) in enumerate(zip(layouts, toolbar_heights, strict=True)):
        min_height = 0
        if required_heights[index] > min(required_heights[index:]):
            min_height = min(math.floor(required_heights[index]), MIN_TALL_VIEWPORT_PX)
        fitted_width = f"(100svh - {toolbar_height}px)/{layout.plot_aspect_ratio:.4f}"
        width = f"clamp({layout.min_width}px,{fitted_width},{max_width}px)"
        rules.append(ShortViewportRule(min_height, width))
        max_width = layout.min_width - 2 * BROWSER_ROUNDING_PX
    return rules


def build_iframe_width_limit(rules: Sequence[ShortViewportRule], max_width: int) -> str:
    """Build the CSS length that limits an iframe's width by the height of the host's viewport."""
    terms = [
        page.build_conditional_length(f"(100svh - {min_height - 1}px)", width)
        for min_height, width in [(MIN_TALL_VIEWPORT_PX, f"{max_width}px"), *rules]
    ]
    return f"max({','.join(terms)})"
