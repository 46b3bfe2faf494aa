"""The picklable description of an animation, from which scenes and renderers are created."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

from ..clustering.run import Elbow, Run
from ..drawing.figure import FigureView
from ..drawing.fonts import FontFallbacks, use_default_rc_params
from ..drawing.frame_callback import FrameCallback
from ..drawing.themes import Theme
from ..export.files import VECTOR_SUFFIXES
from ..scene import build, elbow
from ..scene.options import SceneOptions
from ..scene.timeline import parse_step
from ..scene.types import BEFORE_START, Scene, TimePoint
from . import sizes
from .playback import Playback, StepSelector
from .renderer import Renderer
from .sizes import Size


@dataclass(frozen=True, kw_only=True)
class FigureLayout:
    """The size and the theme at which a scene is rendered."""

    size: Size
    natural_size: Size
    theme: Theme
    is_wrapped: bool = False  # If true, the charts wrap into several rows.


@dataclass(frozen=True, kw_only=True, eq=False)
class RenderSpec:
    """All values that determine the frames of an animation."""

    runs: Sequence[Run]
    elbow: Elbow | None
    theme: Theme
    options: SceneOptions
    playback: Playback
    requested_size: Size | None
    on_frame: FrameCallback | None

    def __getstate__(self) -> dict[str, object]:
        """Pickle only the fields, because the cached scene contains closures."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def scene(self) -> Scene:
        """The scene that contains all key time points."""
        return self.build_scene(self.playback.key_time_points)

    @cached_property
    def layout(self) -> FigureLayout:
        """The layout of `scene` in raster formats."""
        with use_default_rc_params():
            return self._compute_layout(self.scene, self.theme)

    def build_scene(self, time_points: Sequence[TimePoint], is_result: bool = False) -> Scene:
        options = replace(self.options, is_result=is_result)
        if not self.elbow:
            return build.build_scene(self.runs, time_points, options)
        if BEFORE_START in time_points:
            raise ValueError("step must be an integer index for an elbow, got 'data'")
        return elbow.build_elbow_scene(self.elbow, options)

    def get_scene_containing(self, time_point: TimePoint) -> Scene:
        """Return `self.scene`, or a new scene if subsampling omitted `time_point` from it."""
        if time_point in self.playback.key_time_points:
            return self.scene
        return self.build_scene([*self.playback.key_time_points, time_point])

    def compute_layout(self, scene: Scene, suffix: str) -> FigureLayout:
        """Return the layout of `scene` in the format `suffix`."""
        theme = self.theme.to_vector_theme() if suffix in VECTOR_SUFFIXES else self.theme
        return self._compute_layout(scene, theme)

    def _compute_layout(self, scene: Scene, theme: Theme) -> FigureLayout:
        natural_size = sizes.compute_natural_size(scene, theme)
        return FigureLayout(
            size=self.requested_size or natural_size, natural_size=natural_size, theme=theme
        )

    def create_renderer(
        self, scene: Scene, layout: FigureLayout, is_editable: bool = False
    ) -> Renderer:
        """Create a renderer with a new figure. Every output format uses this method."""
        font_fallbacks = FontFallbacks()

        def create_view() -> FigureView:
            return FigureView(
                sizes.create_figure(layout.size, layout.natural_size),
                scene,
                layout.theme,
                font_fallbacks,
                wrap=layout.is_wrapped,
                is_editable=is_editable or self.on_frame is not None,
            )

        return Renderer(create_view, self.on_frame)

    def select_image_scene(self, step: StepSelector) -> tuple[Scene, Sequence[TimePoint]]:
        """Return the scene and the time points of the static image of `step`."""
        if step is None:
            time_points = self.playback.key_time_points[-1:]
            return self.build_scene(time_points, is_result=True), time_points
        if step == "all":
            return self.scene, self.playback.key_time_points
        time_point = parse_step(step, self.playback.step_count)
        return self.get_scene_containing(time_point), [time_point]
