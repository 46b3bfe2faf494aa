"""Font lookup with fallback for missing glyphs, and temporary matplotlib settings."""

import logging
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import cache
from itertools import product
from typing import Any

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

from ..log import log_warning
from .themes import BUNDLED_FONT

RC_PARAM_OVERRIDES: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "k-means",
    "text.hinting": "none",
}
# Loading a deleted or corrupt font file raises one of `FONT_LOAD_ERRORS`.
FONT_LOAD_ERRORS = OSError, RuntimeError, ValueError

# Without `_settings_lock`, concurrent threads would restore each other's changes to global
# settings.
_settings_lock = threading.RLock()


def select_font_families(preferred_family: str, text: str = "") -> list[str]:
    """Return `preferred_family` if installed, the bundled font, and the fallbacks `text` needs."""
    primary_family, *fallback_families = [
        find_font_for_character(character, preferred_family)
        for character in f"a{text}"
        if character.isprintable()
    ]
    unique_families = dict.fromkeys([primary_family, BUNDLED_FONT, *fallback_families])
    return [family for family in unique_families if family]


@cache
def find_font_for_character(character: str, preferred_family: str) -> str:
    """Return the first font family with a glyph for `character`, or "" if there is none."""
    for family in [preferred_family, BUNDLED_FONT, *list_installed_fonts()]:
        with suppress(*FONT_LOAD_ERRORS):
            path = findfont(FontProperties(family=[family]), fallback_to_default=False)
            if get_font(path).get_char_index(ord(character)):
                return family
    return find_font_for_character(character, preferred_family) if _register_new_fonts() else ""


class FontFallbacks:
    """Record of the font families that one figure uses, and of the glyphs that are missing."""

    def __init__(self) -> None:
        self.used_families: set[str] = set()
        self.reported_characters: set[str] = set()

    def apply_fonts(self, text_artists: Iterable[Text], allow_math: bool = False) -> None:
        """Set the fallback fonts of `text_artists`, and warn once about each missing glyph.

        Unless `allow_math` is true, `$` is a literal character and does not start mathtext.
        """
        missing_characters = set()
        for artist in text_artists:
            text = artist.get_text()
            preferred_family = artist.get_fontfamily()[0]
            if not allow_math:
                artist.set_parse_math(False)
            self.used_families.add(preferred_family)
            if not text.isascii():
                artist.set_fontfamily(select_font_families(preferred_family, text))
                self.used_families.update(artist.get_fontfamily())
                missing_characters |= {
                    character
                    for character in text
                    if character.isprintable()
                    and not find_font_for_character(character, preferred_family)
                }
        if unreported_characters := "".join(sorted(missing_characters - self.reported_characters)):
            log_warning(
                f"No installed font has glyphs for the characters {unreported_characters}, "
                "so they are rendered as boxes."
            )
        self.reported_characters |= missing_characters

    def uses_only_truetype(self) -> bool:
        """Return whether all used fonts have TrueType outlines, as opposed to OpenType CFF."""
        from fontTools.ttLib import TTFont

        for family, weight in product(self.used_families, ("normal", "bold")):
            path = findfont(FontProperties(family=[family], weight=weight))
            with TTFont(path, fontNumber=0, lazy=True) as font:
                if "glyf" not in font:
                    return False
        return True


def find_installed_font(name: str) -> str:
    """Return the installed family that matches `name` case-insensitively, or raise ValueError."""
    family_by_casefolded_name = {family.casefold(): family for family in list_installed_fonts()}
    if name.casefold() in family_by_casefolded_name:
        return family_by_casefolded_name[name.casefold()]
    if _register_new_fonts():
        return find_installed_font(name)
    close_matches = get_close_matches(name, family_by_casefolded_name.values(), n=1)
    hint = f". Did you mean {close_matches[0]!r}?" if close_matches else ""
    raise ValueError(f"theme key 'font' must name an installed font, got {name!r}{hint}")


def list_installed_fonts() -> list[str]:
    """List font names in fallback order: macOS's private fonts, which start with a dot, are last.

    Last Resort fonts are omitted, because they map every character to a placeholder box.
    """
    names = {font.name for font in fontManager.ttflist}
    usable_names = [name for name in names if "LastResort" not in name.replace(" ", "")]
    return sorted(usable_names, key=lambda name: (name.startswith("."), name))


def _register_new_fonts() -> bool:
    """Register system fonts that matplotlib does not list, and return whether any were added.

    The list is cached on disk, so it omits fonts that were installed after the cache was built.
    """
    registered_paths = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(findSystemFonts()) - registered_paths):
        with suppress(*FONT_LOAD_ERRORS):
            fontManager.addfont(path)
    return len({font.fname for font in fontManager.ttflist}) > len(registered_paths)


@contextmanager
def use_default_rc_params() -> Iterator[None]:
    """Apply matplotlib's default rcParams and `RC_PARAM_OVERRIDES` until the context exits."""
    rc_params = dict(matplotlib.rcParamsDefault) | RC_PARAM_OVERRIDES
    del rc_params["backend"]
    with suppress_font_warnings(), matplotlib.rc_context(rc_params):
        yield


@contextmanager
def suppress_font_warnings() -> Iterator[None]:
    """Suppress matplotlib's font warnings, which repeat for each missing glyph in each frame.

    `FontFallbacks` reports each missing glyph once instead.
    """
    logger = logging.getLogger("matplotlib.font_manager")
    with _settings_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        was_disabled = logger.disabled
        logger.disabled = True
        try:
            yield
        finally:
            logger.disabled = was_disabled
