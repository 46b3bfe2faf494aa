"""Loading and validation of a theme from a built-in name, a TOML file or a mapping."""

import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgba

from .. import validation
from ..words import ENGLISH_TEMPLATES, PLACEHOLDER_PATTERN, MessageFormatter, join_sentences
from .fonts import find_installed_font
from .themes import THEMES, Theme

ThemeInput = validation.FilePath | Mapping[str, Any]

COLOR_KEYS = ("paper", "ink", "muted", "faint", "unassigned")
THEME_KEYS = ("base", *COLOR_KEYS, "clusters", "tint", "font", "words")
# If a theme sets `paper` or `ink`, each color in `DEFAULT_BLEND_FRACTIONS` defaults to a blend with
# its fraction of `ink`.
DEFAULT_BLEND_FRACTIONS = {"muted": 0.75, "faint": 0.12}
PLURAL_FORMS = ("one", "other")
MAX_LISTED_KEYS = 20


def load_theme(source: ThemeInput) -> tuple[Theme, MessageFormatter]:
    """Return the theme and the message formatter that `source` specifies."""
    if isinstance(source, Mapping):
        return _parse_theme(source)
    validation.validate_theme(source)
    if source in THEMES:
        return THEMES[str(source)], MessageFormatter()
    try:
        return _parse_theme(tomllib.loads(validation.to_path(source).read_text("utf-8-sig")))
    except ValueError as error:  # ValueError includes TOMLDecodeError and UnicodeDecodeError.
        raise ValueError(f"{source}: {error}") from None


def _parse_theme(settings: Mapping[str, Any]) -> tuple[Theme, MessageFormatter]:
    _validate_keys(settings, THEME_KEYS, table_name="the theme")
    if (base_name := settings.get("base", "light")) not in list(THEMES):
        raise ValueError(f"theme key 'base' must be {' or '.join(THEMES)}, got {base_name!r}")
    base_theme = THEMES[base_name]
    overrides: dict[str, Any] = {
        key: _parse_color(key, settings[key]) for key in COLOR_KEYS if key in settings
    }
    if "clusters" in settings:
        overrides["clusters"] = _parse_cluster_colors(settings["clusters"], base_theme)
    if "tint" in settings:
        tint = settings["tint"]
        if not isinstance(tint, int | float) or not 0 <= tint <= 1:
            raise ValueError(f"theme key 'tint' must be a number from 0 to 1, got {tint!r}")
        overrides["tint"] = tint
    if "font" in settings:
        overrides["font"] = find_installed_font(str(settings["font"]))
    formatter = _create_formatter(settings.get("words", {}))
    theme = replace(base_theme, number_translation=formatter.number_translation, **overrides)
    if "paper" in settings or "ink" in settings:
        blended_colors = {
            key: theme.blend_foreground_hex(fraction)
            for key, fraction in DEFAULT_BLEND_FRACTIONS.items()
            if key not in settings
        }
        theme = replace(theme, **blended_colors)  # type: ignore[arg-type]
    return theme, formatter


def _validate_keys(table: Mapping[str, Any], valid_keys: Collection[str], table_name: str) -> None:
    """Raise ValueError if `table` has a key outside `valid_keys`, suggesting the closest match."""
    for key in table:
        if key not in valid_keys:
            close_matches = get_close_matches(str(key), list(valid_keys), n=1)
            suggestion = f"Did you mean {close_matches[0]!r}?" if close_matches else ""
            key_list = "words.toml lists the keys."
            if len(valid_keys) <= MAX_LISTED_KEYS:
                key_list = f"The keys are {', '.join(valid_keys)}."
            raise ValueError(
                join_sentences(f"unknown key {key!r} in {table_name}.", suggestion, key_list)
            )


def _parse_color(key: str, value: Any) -> str:
    """Return `value` as #rrggbb, or raise ValueError if it is not an opaque matplotlib color."""
    with suppress(TypeError, ValueError):
        if to_rgba(value)[3] == 1:
            return to_hex(value)
    raise ValueError(
        f"theme key {key!r} requires an opaque color, such as '#268bd2', 'teal' or an RGB tuple "
        f"of numbers from 0 to 1, got {value!r}"
    )


def _parse_cluster_colors(value: object, base_theme: Theme) -> tuple[str, ...]:
    """Parse the color list `value`, and extend it with distinct colors from `base_theme`."""
    if isinstance(value, np.ndarray):  # A colormap returns an array of RGBA rows.
        value = value.tolist()
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(f"theme key 'clusters' must be a nonempty list of colors, got {value!r}")
    custom_colors = [_parse_color("clusters", color) for color in value]
    remaining_colors = base_theme.clusters[len(custom_colors) :]
    return (*custom_colors, *(color for color in remaining_colors if color not in custom_colors))


def _create_formatter(custom_templates: object) -> MessageFormatter:
    """Create a formatter in which `custom_templates` override the English templates."""
    if not isinstance(custom_templates, Mapping):
        raise ValueError(
            f"theme key 'words' must be a table of templates, got {custom_templates!r}"
        )
    _validate_keys(custom_templates, ENGLISH_TEMPLATES, table_name="theme table 'words'")
    templates = dict(ENGLISH_TEMPLATES)
    for key, custom_entry in custom_templates.items():
        english_entry = ENGLISH_TEMPLATES[key]
        if isinstance(english_entry, str):
            templates[key] = _validate_template(key, custom_entry, english_entry)
            continue
        if not isinstance(custom_entry, Mapping):
            custom_entry = dict.fromkeys(PLURAL_FORMS, custom_entry)
        table_name = f"theme table 'words.{key}'"
        _validate_keys(custom_entry, PLURAL_FORMS, table_name)
        # Each plural form may use {count} and the placeholders of any English form.
        reference_template = " ".join(["{count}", *english_entry.values()])
        custom_forms = {
            plural_form: _validate_template(f"{key}.{plural_form}", template, reference_template)
            for plural_form, template in custom_entry.items()
        }
        templates[key] = english_entry | custom_forms
    return MessageFormatter(templates)


def _validate_template(key: str, template: object, reference_template: str) -> str:
    """Return `template` if it is a string with only the placeholders of `reference_template`."""
    if not isinstance(template, str):
        raise ValueError(f"theme key 'words.{key}' must be a string, got {template!r}")
    valid_names = sorted(set(PLACEHOLDER_PATTERN.findall(reference_template)))
    for name in PLACEHOLDER_PATTERN.findall(template):
        if name not in valid_names:
            valid_placeholders = ", ".join(f"{{{valid_name}}}" for valid_name in valid_names)
            raise ValueError(
                f"unknown placeholder {{{name}}} in theme key 'words.{key}'. "
                f"Valid placeholders: {valid_placeholders or 'none'}"
            )
    return template
