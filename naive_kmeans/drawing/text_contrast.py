"""Legible colors for the text that lies outside an Axes, on the caller's figure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.text import Text
from matplotlib.typing import ColorType

from .themes import THEMES, Theme

MIN_CONTRAST_RATIO = 4.5  # WCAG 2 requires `MIN_CONTRAST_RATIO` for normal text.
LUMINANCE_WEIGHTS = 0.2126, 0.7152, 0.0722


class TextContrastAdjuster(Artist):
    """An invisible artist that recolors `texts` if they are illegible on the figure's background.

    It runs before each draw of `ax`, because the caller may set the background later. It does not
    override a color that the caller sets.
    """

    zorder = -np.inf

    def __init__(self, ax: Axes, texts: Sequence[Text], theme: Theme) -> None:
        super().__init__()
        self._figures = [ax.get_figure(root=False), ax.get_figure(root=True)]
        self._theme = theme
        self._theme_color_by_text = {text: to_hex(text.get_color()) for text in texts}
        self._applied_color_by_text = dict(self._theme_color_by_text)
        self.set_in_layout(False)
        self._adjust_colors()

    def draw(self, renderer: RendererBase) -> None:
        self._adjust_colors()

    def _adjust_colors(self) -> None:
        facecolors = [figure.get_facecolor() for figure in self._figures if figure]
        visible_colors = (color for color in facecolors if to_rgba(color)[3])
        background = next(visible_colors, self._theme.paper)
        for text, theme_color in self._theme_color_by_text.items():
            if to_hex(text.get_color()) == self._applied_color_by_text[text]:
                color = _choose_text_color(theme_color, background, self._theme)
                text.set_color(color)
                self._applied_color_by_text[text] = color


def _choose_text_color(theme_color: str, background: ColorType, theme: Theme) -> str:
    """Return `theme_color` if it is legible on `background`, and otherwise a built-in color."""
    min_ratio = min(MIN_CONTRAST_RATIO, compute_contrast_ratio(theme_color, theme.paper))
    candidates = [theme_color]
    if theme_color != theme.ink:
        candidates += [built_in_theme.muted for built_in_theme in THEMES.values()]
    candidates += [built_in_theme.ink for built_in_theme in THEMES.values()]
    # `max` returns the first candidate that reaches `min_ratio`, or else the best one.
    return max(
        candidates, key=lambda color: min(min_ratio, compute_contrast_ratio(color, background))
    )


def compute_contrast_ratio(first_color: ColorType, second_color: ColorType) -> float:
    """Compute the WCAG 2 contrast ratio, from 1 for equal colors to 21 for black and white."""
    channels = np.array([to_rgb(first_color), to_rgb(second_color)])
    linear_channels = np.where(
        channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4
    )
    luminances = linear_channels @ LUMINANCE_WEIGHTS + 0.05
    return float(luminances.max() / luminances.min())
