"""Bundling of an HTML template, stylesheets, scripts and data into one self-contained page."""

import base64
import html
import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

from ..drawing.themes import Theme
from ..words import MessageFormatter
from .bundler import bundle_modules, minify_source

IFRAME_CSS_CLASS = "naive-kmeans"
MAX_CONTAINER_WIDTH_PX = 9999
# `BREAKPOINT_EPSILON_PX` is below the layout resolution of every browser.
BREAKPOINT_EPSILON_PX = 0.01
# Multiplying by `STEP_FUNCTION_SLOPE` turns a distance from a breakpoint into a step function.
STEP_FUNCTION_SLOPE = 999999


def build_page(
    page_name: str,
    stylesheet_paths: Sequence[str],
    page_data: Mapping[str, object],
    text_values: Mapping[str, object],
    theme: Theme,
    formatter: MessageFormatter,
    **markup_values: str,
) -> str:
    """Build a page from the HTML template and the script of `page_name`, and `stylesheet_paths`.

    A `$key` placeholder in the template is replaced with an entry of `markup_values` verbatim, or
    with an HTML-escaped entry of `text_values` or `words.toml`. `page_data` is embedded as JSON.
    """
    unescaped_values = {**formatter.templates, **text_values}
    escaped_values = {key: html.escape(str(value)) for key, value in unescaped_values.items()}
    script = bundle_modules(f"{page_name}/{page_name}.js", _read_source)
    stylesheet = minify_source("".join(map(_read_source, stylesheet_paths)))
    data_json = json.dumps(page_data, separators=(",", ":"), allow_nan=False)
    escaped_json = data_json.replace("<", "\\u003c")
    return Template(minify_source(_read_source(f"{page_name}/{page_name}.html"))).substitute(
        escaped_values | markup_values,
        styles=f"<style>\n{_build_theme_css(theme)}\n{stylesheet}</style>",
        scripts=f'<script type="application/json" id="page-data">{escaped_json}</script>\n'
        f'<script>\n"use strict";\n{script}</script>',
    )


def build_iframe(
    source_attributes: Mapping[str, str],
    title: str,
    max_width_px: int,
    height_by_breakpoint: Mapping[int, str],
    width_limit: str | None = None,
) -> str:
    """Build an iframe tag that isolates a page from its host page and fills its container's width.

    `height_by_breakpoint` maps a minimum container width in pixels to a CSS length. The smallest
    breakpoint also applies to narrower containers. In a length, `100cqw` is the container's width,
    so that no script has to measure it. The CSS length `width_limit` may reduce `max_width_px`.
    """
    height = _build_responsive_height(height_by_breakpoint)
    style = f"display:block;width:100%;height:{height};border:0"
    attributes = {**source_attributes, "class": IFRAME_CSS_CLASS, "title": title, "style": style}
    attributes_html = " ".join(
        f'{name}="{html.escape(value)}"' for name, value in attributes.items()
    )
    # The single grid track gives the wrapper a width even inside a shrink-to-fit parent.
    grid_style = f"display:grid;grid-template-columns:minmax(0,{max_width_px}px)"
    max_width = width_limit or f"{max_width_px}px"
    wrapper_style = f"container-type:inline-size;{grid_style};max-width:{max_width}"
    iframe = f"<iframe {attributes_html}></iframe>"
    return f'<div class="{IFRAME_CSS_CLASS}" style="{wrapper_style}">{iframe}</div>'


def _build_responsive_height(height_by_breakpoint: Mapping[int, str]) -> str:
    """Build a CSS expression that selects a value of `height_by_breakpoint` by container width.

    A style attribute cannot contain a container query, so each height is clamped to 0 outside its
    range of widths, and the expression takes the maximum.
    """
    breakpoints = sorted(height_by_breakpoint)
    min_widths = [0, *breakpoints[1:]]
    max_widths = [*breakpoints[1:], MAX_CONTAINER_WIDTH_PX]
    terms = []
    for breakpoint_px, min_width, max_width in zip(
        breakpoints, min_widths, max_widths, strict=True
    ):
        lower_bound = min_width - BREAKPOINT_EPSILON_PX
        upper_bound = max_width - BREAKPOINT_EPSILON_PX
        signed_distance = f"min(100cqw - {lower_bound}px,{upper_bound}px - 100cqw)"
        height = height_by_breakpoint[breakpoint_px]
        terms.append(build_conditional_length(signed_distance, height))
    return f"max({','.join(terms)})"


def build_conditional_length(condition: str, length: str) -> str:
    """Build a CSS length that is `length` if the length `condition` is positive, and else 0."""
    return f"clamp(0px,{condition}*{STEP_FUNCTION_SLOPE},{length})"


def to_data_url(image_bytes: bytes, image_format: str = "png") -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(image_bytes).decode()}"


def build_mime_bundle(iframe_html: str, png_bytes: bytes, alt_text: str) -> dict[str, str | bytes]:
    """Build a Jupyter MIME bundle that displays `png_bytes` only if `iframe_html` is removed."""
    style_tag = f"<style>.{IFRAME_CSS_CLASS}:has(iframe) + img {{ display: none }}</style>"
    image_tag = f'<img src="{to_data_url(png_bytes)}" alt="{html.escape(alt_text)}">'
    return {"text/html": style_tag + iframe_html + image_tag, "image/png": png_bytes}


def _build_theme_css(theme: Theme) -> str:
    color_by_property = {
        "--background-color": theme.paper,
        "--foreground-color": theme.ink,
        "--muted-color": theme.muted,
        "--control-color": theme.button_color,
    }
    font_family = re.sub(r"[^\w .-]", "", theme.font)
    declarations = [f"{name}: {color};" for name, color in color_by_property.items()]
    declarations += [f'--font-family: "{font_family}";', f"color-scheme: {theme.color_scheme};"]
    return f":root {{ {' '.join(declarations)} }}"


def _read_source(relative_path: str) -> str:
    return (files(__package__) / relative_path).read_text("utf-8")
