"""The player page, which stores each rendered frame as a patch against the previous frame."""

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypedDict

# Registering only this plugin keeps `Image.save` from importing all of Pillow's plugins.
from PIL import WebPImagePlugin  # noqa: F401

from ...defaults import CPU_COUNT
from ...drawing.fonts import use_default_rc_params
from ...drawing.text import Font
from ...drawing.themes import BUNDLED_FONT
from ...export.palette import TRANSPARENT_INDEX, Patch
from ...log import log_warning
from ...progress import track_progress
from ...render.alt_text import format_alt_text
from ...render.patches import PatchRenderer
from ...render.spec import RenderSpec
from ...scene.options import SceneOptions
from ...scene.timeline import TimedFrame
from ...scene.types import Scene, TimePoint
from ...words import join_sentences
from .. import page
from .layouts import (
    BROWSER_ROUNDING_PX,
    CONTAINER_BREAKPOINTS_PX,
    ResponsiveLayout,
    build_responsive_layouts,
)
from .short_viewports import (
    MIN_TALL_VIEWPORT_PX,
    ShortViewportRule,
    build_iframe_width_limit,
    build_short_viewport_rules,
)

STYLESHEET_PATHS = ("page.css", "player/player.css")
TEMPLATE_KEYS = ("play", "pause", "player_position")

# `CONTROLS_HEIGHT_PX`, `LINE_HEIGHT_PX` and `HORIZONTAL_PADDING_PX` must match player.css.
CONTROLS_HEIGHT_PX = 56
LINE_HEIGHT_PX = 17
HORIZONTAL_PADDING_PX = 20
# `CAPTION_FONT` is slightly larger than the page font, in case a browser substitutes a wider one.
CAPTION_FONT = Font(BUNDLED_FONT, 12.5)

# A higher compression effort barely reduces the file size.
LOSSLESS_WEBP_OPTIONS = {"lossless": True, "method": 1, "quality": 20}
# WebP is about 25% smaller than PNG, so PNG is used only above `MAX_WEBP_DIMENSION_PX`.
MAX_WEBP_DIMENSION_PX = 16383
# A keyframe is stored every `KEYFRAME_INTERVAL` frames, so that a seek decodes few patches.
KEYFRAME_INTERVAL = 32
MAX_PENDING_PATCHES = 4


class Caption(NamedTuple):
    """The text that accompanies one frame."""

    screen_reader_text: str
    # `visible_text` is the part of `screen_reader_text` that the frame does not contain.
    visible_text: str


class PatchRecord(TypedDict):
    """The offset and the data URL of one patch, as player.js reads them."""

    x: int
    y: int
    src: str


class Player:
    """Builder of the player page and of an iframe tag that matches its height at every width."""

    def __init__(self, spec: RenderSpec) -> None:
        self.spec = spec
        self.formatter = spec.options.formatter
        self.timeline = spec.playback.frames

    @cached_property
    def layouts(self) -> list[ResponsiveLayout]:
        with use_default_rc_params():
            return build_responsive_layouts(self.spec.scene, self.spec.layout)

    @cached_property
    def captions(self) -> list[Caption]:
        return _build_captions(self.spec.scene, self.spec.options, self.timeline)

    @cached_property
    def alt_text(self) -> str:
        return format_alt_text(self.spec)

    @cached_property
    def max_width(self) -> int:
        width = self.spec.layout.size[0]
        max_width = max(width, CONTAINER_BREAKPOINTS_PX[0])
        if width < max_width:
            log_warning(
                f"size has a width of {width} pixels, which is below the player's minimum "
                f"readable width, so the player is {max_width} pixels wide."
            )
        return max_width

    @cached_property
    def short_viewport_rules(self) -> list[ShortViewportRule]:
        toolbar_heights = [
            CONTROLS_HEIGHT_PX + self._compute_caption_height(layout) for layout in self.layouts
        ]
        return build_short_viewport_rules(self.layouts, toolbar_heights, self.max_width)

    def build_iframe(self, source_attributes: Mapping[str, str]) -> str:
        height_by_breakpoint = {}
        for layout in self.layouts:
            image_height = f"{100 * layout.aspect_ratio:.2f}cqw"
            toolbar_height = f"{self._compute_toolbar_height(layout)}px"
            height_by_breakpoint[layout.min_width] = f"{image_height} + {toolbar_height}"
        width_limit = None
        # A notebook may itself be an iframe, whose height follows that of its output.
        if "srcdoc" not in source_attributes:
            width_limit = build_iframe_width_limit(self.short_viewport_rules, self.max_width)
        return page.build_iframe(
            source_attributes, self.alt_text, self.max_width, height_by_breakpoint, width_limit
        )

    def build_page(self) -> str:
        layout_records = []
        static_image_urls = []
        for layout in self.layouts:
            static_image, *frame_patches = self._render_patches(layout)
            static_image_urls.append(static_image["src"])
            width, height = layout.size
            layout_records.append({"width": width, "height": height, "patches": frame_patches})

        frame_records = [
            {
                "durationSeconds": duration_seconds,
                "isInterpolated": time_point.interpolation_fraction < 1,
                "caption": caption,
            }
            for (time_point, duration_seconds), caption in zip(
                self.timeline, self.captions, strict=True
            )
        ]
        page_data = {
            "layouts": layout_records,
            "frames": frame_records,
            "templates": {key: self.formatter.templates[key] for key in TEMPLATE_KEYS},
            "keyframeInterval": KEYFRAME_INTERVAL,
        }
        text_values = {
            "title": self.spec.scene.title or self.formatter("player_title"),
            "alt_text": self.alt_text,
            "static_image_url": static_image_urls[-1],
            "visible_caption": self.captions[-1].visible_text,
        }
        media_queries = [
            self._build_media_query(wide_layout, narrow_layout)
            for wide_layout, narrow_layout in pairwise(self.layouts)
        ]
        source_tags = "".join(
            f'<source media="{media_query}" srcset="{url}">'
            for media_query, url in zip(media_queries, static_image_urls[:-1], strict=True)
        )
        return page.build_page(
            page_name="player",
            stylesheet_paths=STYLESHEET_PATHS,
            page_data=page_data,
            text_values=text_values,
            theme=self.layouts[0].theme,
            formatter=self.formatter,
            layout_styles=self._build_layout_styles([*media_queries, "all"]),
            source_tags=source_tags,
        )

    def _render_patches(self, layout: ResponsiveLayout) -> list[PatchRecord]:
        """Render and encode the static image of `layout`, followed by one patch per frame.

        The static image is the last frame, and is displayed when JavaScript is disabled.
        """
        frame_time_points = [timed_frame.time_point for timed_frame in self.timeline]
        time_points = [frame_time_points[-1], *frame_time_points]
        renderer = PatchRenderer(self.spec.create_renderer(self.spec.scene, layout), time_points)
        keyframe_indices = range(0, len(time_points), KEYFRAME_INTERVAL)
        batches = (
            time_points[keyframe_index : keyframe_index + KEYFRAME_INTERVAL]
            for keyframe_index in track_progress(keyframe_indices, "parts")
        )
        patches = (patch for batch in batches for patch in renderer.iter_patches(batch))
        return _encode_patches(patches)

    def _compute_caption_height(self, layout: ResponsiveLayout) -> int:
        available_width = max(layout.min_width, CONTAINER_BREAKPOINTS_PX[0]) - HORIZONTAL_PADDING_PX
        max_line_count = max(
            len(CAPTION_FONT.wrap_text(caption.visible_text, available_width))
            for caption in set(self.captions)
        )
        return LINE_HEIGHT_PX * max_line_count

    def _compute_toolbar_height(self, layout: ResponsiveLayout) -> int:
        """Compute the toolbar height of `layout`, plus a margin for iframe size rounding."""
        rounding_margin = math.ceil(BROWSER_ROUNDING_PX * (1 + layout.aspect_ratio))
        return CONTROLS_HEIGHT_PX + self._compute_caption_height(layout) + rounding_margin

    def _build_media_query(
        self, wide_layout: ResponsiveLayout, narrow_layout: ResponsiveLayout
    ) -> str:
        """Build the media query that selects `wide_layout` instead of `narrow_layout`.

        Within rounding error of the breakpoint, the iframe's width is ambiguous, so its height
        identifies the layout that the iframe tag selected.
        """
        breakpoint_px = wide_layout.min_width
        wide_height, narrow_height = (
            breakpoint_px * layout.aspect_ratio + self._compute_toolbar_height(layout)
            for layout in (wide_layout, narrow_layout)
        )
        media_feature = "max-height" if wide_height < narrow_height else "min-height"
        height_query = f"({media_feature}: {(wide_height + narrow_height) / 2:.0f}px)"
        lower_bound = breakpoint_px - BROWSER_ROUNDING_PX
        upper_bound = breakpoint_px + BROWSER_ROUNDING_PX
        min_height = self.short_viewport_rules[self.layouts.index(wide_layout)].min_height
        return ", ".join(
            f"{width_query} and (min-height: {min_height}px)"
            for width_query in (
                f"(min-width: {upper_bound}px)",
                f"(min-width: {lower_bound}px) and {height_query}",
            )
        )

    def _build_layout_styles(self, media_queries: Sequence[str]) -> str:
        media_rules: list[str] = []
        for layout, rule, media_query in zip(
            self.layouts, self.short_viewport_rules, media_queries, strict=True
        ):
            width, height = layout.size
            caption_height = self._compute_caption_height(layout)
            declarations = (
                f"--aspect-ratio: {width} / {height}; --caption-height: {caption_height}px; "
                f"--short-width: {rule.width}"
            )
            media_rules.insert(0, f"@media {media_query} {{ main {{ {declarations} }} }}")
        max_width_rule = f"main {{ --max-width: {self.max_width}px }}"
        short_rule = (
            f"@media (height < {MIN_TALL_VIEWPORT_PX}px) "
            "{ main { --max-width: var(--short-width) } }"
        )
        return "\n".join(["<style>", max_width_rule, *media_rules, short_rule, "</style>"])


def _build_captions(
    scene: Scene, options: SceneOptions, timeline: Sequence[TimedFrame]
) -> list[Caption]:
    """Build one caption per frame, prefixed with the number of steps skipped by subsampling."""
    stride = options.mode.step_stride
    step_indices = sorted({timed_frame.time_point.step_index for timed_frame in timeline})
    skipped_count_by_step = {
        step_index: (step_index - previous_index) // stride - 1
        for previous_index, step_index in pairwise(step_indices)
    }
    captions = []
    for timed_frame in timeline:
        time_point = timed_frame.time_point.interpolation_end
        skipped_count = skipped_count_by_step.get(timed_frame.time_point.step_index, 0)
        prefix = options.formatter("player_skipped", skipped_count) if skipped_count > 0 else ""
        panel_texts = [panel.screen_reader_texts[time_point] for panel in scene.panels]
        unrendered_text = _find_unrendered_text(scene, time_point) if options.show_captions else ""
        caption = Caption(
            screen_reader_text=join_sentences(prefix, "\n".join(panel_texts).strip()),
            visible_text=join_sentences(prefix, unrendered_text),
        )
        captions.append(caption)
    return captions


def _find_unrendered_text(scene: Scene, time_point: TimePoint) -> str:
    """Return the screen reader sentences that no panel header contains at `time_point`.

    An example is the iteration number of a Julia run, whose frames have no heading.
    """
    header_text = " ".join(text for panel in scene.panels for text in panel.headers[time_point])
    screen_reader_text = ". ".join(panel.screen_reader_texts[time_point] for panel in scene.panels)
    unrendered_sentences = [
        sentence for sentence in screen_reader_text.split(". ") if sentence not in header_text
    ]
    return ". ".join(dict.fromkeys(unrendered_sentences))


def _encode_patches(patches: Iterable[Patch]) -> list[PatchRecord]:
    """Encode `patches` in a background thread, while the calling thread renders the next patch."""
    if CPU_COUNT == 1:  # Python in a browser has one core and no threads.
        return list(map(_encode_patch, patches))
    futures: list[Future[PatchRecord]] = []
    with ThreadPoolExecutor(max_workers=1) as executor:
        for patch in patches:
            # Waiting for the earlier patches bounds the number of unencoded patches in memory.
            wait(futures[-MAX_PENDING_PATCHES - 1 : -MAX_PENDING_PATCHES])
            futures.append(executor.submit(_encode_patch, patch))
    return [future.result() for future in futures]


def _encode_patch(patch: Patch) -> PatchRecord:
    image = patch.to_image()
    image.info["transparency"] = TRANSPARENT_INDEX
    image_format = "webp" if max(image.size) <= MAX_WEBP_DIMENSION_PX else "png"
    buffer = io.BytesIO()
    image.convert("RGBA").save(buffer, image_format, **LOSSLESS_WEBP_OPTIONS)
    return {"x": patch.x, "y": patch.y, "src": page.to_data_url(buffer.getvalue(), image_format)}
