"""Measuring, wrapping and drawing of literal text. All lengths are in typographic points."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import offset_copy
from matplotlib.typing import ColorType

from ..scene.types import PanelHeader
from ..words import UNPRINTABLE_PATTERN
from .fonts import select_font_families, suppress_font_warnings
from .themes import Theme

POINTS_PER_INCH = 72
ELEMENT_GAP_PT = 4  # `ELEMENT_GAP_PT` separates the elements of a panel.
DESCENT_EM = 0.3  # `DESCENT_EM` is the distance from a baseline to the bottom of its line.
LINE_HEIGHT_EM = 1.25
# In a panel narrower than `WIDE_PANEL_WIDTH_PT`, a caption may wrap to more lines.
WIDE_PANEL_WIDTH_PT = 330
# In a panel narrower than `NARROW_PANEL_WIDTH_PT`, a heading may wrap to two lines.
NARROW_PANEL_WIDTH_PT = 150
# A TextBox tries the fractions `FONT_SCALE_FACTORS` of the requested font size, in order.
FONT_SCALE_FACTORS = (1, 0.92, 0.85, 0.78, 0.7, 0.62)
TEXT_WIDTH_SAFETY_FACTOR = 1.02  # Text widths differ slightly between renderers.
MAX_TEXT_CHARACTERS = 1000  # `MAX_TEXT_CHARACTERS` exceeds the capacity of any TextBox.
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
# `SPACE_BEFORE_FINAL_NUMBER_PATTERN` matches the space before a number that ends the text or
# precedes a closing parenthesis.
SPACE_BEFORE_FINAL_NUMBER_PATTERN = re.compile(r" (?=[-−]?\d[\d.,]*($|\)))")

Offset = tuple[float, float]  # The pair (dx, dy) shifts text rightward and upward.


class Font(NamedTuple):
    """A font family with a size in points and a weight."""

    family: str
    size: float
    bold: bool = False

    def to_text_properties(self, color: ColorType) -> dict[str, Any]:
        """Return keyword arguments for a matplotlib Text, with mathtext and TeX disabled."""
        return {
            "fontfamily": select_font_families(self.family),
            "fontsize": self.size,
            "fontweight": "bold" if self.bold else "normal",
            "color": color,
            "linespacing": LINE_HEIGHT_EM,
            "parse_math": False,
            "usetex": False,
        }

    def measure_width(self, text: str) -> float:
        """Return the width of `text` in points, multiplied by `TEXT_WIDTH_SAFETY_FACTOR`."""
        width_em = _measure_width_em(text, self.family, self.bold)
        return TEXT_WIDTH_SAFETY_FACTOR * self.size * width_em

    def wrap_text(self, text: str, max_width: float) -> list[str]:
        """Wrap `text` to `max_width` points, without a line break before a final number."""
        lines = []
        for paragraph in UNPRINTABLE_PATTERN.sub(" ", text[:MAX_TEXT_CHARACTERS]).splitlines():
            paragraph = SPACE_BEFORE_FINAL_NUMBER_PATTERN.sub(NO_BREAK_SPACE, paragraph)
            lines += self._wrap_paragraph(paragraph, max_width)
        return [line.replace(NO_BREAK_SPACE, " ") for line in lines]

    def _wrap_paragraph(self, text: str, max_width: float) -> list[str]:
        """Reduce the character limit of `textwrap` until the widest line fits in `max_width`."""
        max_characters = max(1, len(text))
        while True:
            lines = textwrap.wrap(text, max_characters, break_on_hyphens=False)
            widest_line = max(lines, key=self.measure_width, default="")
            line_width = self.measure_width(widest_line)
            if line_width <= max_width or max_characters == 1:
                return lines
            estimated_character_count = int(len(widest_line) * max_width / line_width)
            max_characters = max(1, min(estimated_character_count + 2, len(widest_line) - 1))


@lru_cache(maxsize=4096)
def _measure_width_em(text: str, family: str, bold: bool) -> float:
    """Return the width of `text` as a multiple of the font size."""
    weight = "bold" if bold else "normal"
    with suppress_font_warnings():
        font = FontProperties(family=select_font_families(family, text), weight=weight, size=1)
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


class TextBox:
    """A box that fits any one of `texts` in one font size, so that the layout never shifts.

    The font shrinks from `font_size` until all texts fit in `max_lines` lines. If
    `theme.min_text_size` stops it from shrinking, the box gets additional lines to compensate.
    """

    def __init__(
        self,
        texts: Iterable[str],
        available_width: float,
        theme: Theme,
        font_size: float,
        *,
        max_lines: int,
        bold: bool = False,
    ) -> None:
        self.available_width = available_width
        unique_texts = set(texts)
        for scale in FONT_SCALE_FACTORS:
            self.font = Font(theme.font, max(font_size * scale, theme.min_text_size), bold)
            wrapped_texts = [self.font.wrap_text(text, available_width) for text in unique_texts]
            required_line_count = max(map(len, wrapped_texts))
            if required_line_count <= max_lines:
                break
        oversize_ratio = self.font.size / (font_size * scale)
        self.line_count = min(required_line_count, math.ceil(max_lines * oversize_ratio**2))
        self.height = self.line_count * self.font.size * LINE_HEIGHT_EM
        self.width = max(
            (self.font.measure_width(line) for lines in wrapped_texts for line in lines), default=0
        )

    def fit_text(self, text: str) -> list[str]:
        """Wrap `text` into lines, and truncate it with an ellipsis if it exceeds `line_count`."""
        lines = self.font.wrap_text(text, self.available_width)
        if len(lines) > self.line_count:
            lines[self.line_count - 1 :] = [lines[self.line_count - 1][:-2] + "…"]
        return lines


class TextLine(Text):
    """One horizontal line, positioned at the left end of its baseline.

    Its position is independent of its size, so blitting draws it without measuring it again.
    """

    width_pt = 0.0


class TextStack:
    """Texts in `boxes`, stacked above `ax`, with one artist for each line.

    Each line has a fixed baseline, so that text does not shift between frames.
    """

    def __init__(
        self, ax: Axes, boxes: Sequence[TextBox], colors: Sequence[str], offset: Offset
    ) -> None:
        self.ax = ax
        self.boxes = boxes
        self.colors = colors
        self.offset = offset
        self.artist_by_line: dict[tuple[int, int], TextLine] = {}  # Keyed by box and line index.

    def update(self, texts: Sequence[str]) -> list[TextLine]:
        """Show one of `texts` in each box, and return the artists of their lines."""
        return [
            self._update_line(box_index, line_index, line)
            for box_index, (box, text) in enumerate(zip(self.boxes, texts, strict=True))
            for line_index, line in enumerate(box.fit_text(text))
        ]

    def _update_line(self, box_index: int, line_index: int, line: str) -> TextLine:
        if (box_index, line_index) not in self.artist_by_line:
            self.artist_by_line[box_index, line_index] = self._create_line(box_index, line_index)
        artist = self.artist_by_line[box_index, line_index]
        font = self.boxes[box_index].font
        artist.set_text(line)
        artist.width_pt = font.measure_width(line)
        # Reset the fallback fonts of the previous text.
        artist.set_fontfamily(select_font_families(font.family))
        return artist

    def _create_line(self, box_index: int, line_index: int) -> TextLine:
        ax = self.ax
        box = self.boxes[box_index]
        dx, dy = self.offset
        box_bottom = dy + sum_box_heights(self.boxes[box_index + 1 :]) + ELEMENT_GAP_PT + 1
        baseline_em = (box.line_count - 1 - line_index) * LINE_HEIGHT_EM + DESCENT_EM
        baseline = box_bottom + baseline_em * box.font.size
        transform = offset_copy(ax.transAxes, ax.get_figure(root=True), dx, baseline, "points")
        properties = box.font.to_text_properties(self.colors[box_index])
        artist = TextLine(0, 1, transform=transform, clip_on=False, **properties)
        ax.add_artist(artist)
        return artist


def create_header_boxes(
    headers: Iterable[PanelHeader], available_width: float, theme: Theme, title_scale: float
) -> list[TextBox]:
    """Create the text boxes for the names, headings and captions of `headers`.

    The top line's font size is `title_scale` times `theme.title_size`.
    """
    names, headings, captions = zip(PanelHeader(), *headers, strict=True)
    top_line_size = theme.title_size * title_scale
    heading_size = theme.text_size if any(names) else top_line_size
    max_heading_lines = 1 if available_width > NARROW_PANEL_WIDTH_PT else 2
    max_caption_lines = 3 if available_width > WIDE_PANEL_WIDTH_PT else 8
    return [
        TextBox(names, available_width, theme, top_line_size, max_lines=1, bold=True),
        TextBox(
            headings, available_width, theme, heading_size, max_lines=max_heading_lines, bold=True
        ),
        TextBox(captions, available_width, theme, theme.text_size, max_lines=max_caption_lines),
    ]


def sum_box_heights(boxes: Sequence[TextBox]) -> float:
    """Return the total height of the nonempty `boxes`, including one gap for each."""
    return sum(box.height + ELEMENT_GAP_PT for box in boxes if box.height)
