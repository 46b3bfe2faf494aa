"""Options that select the content of a scene, and the two presentation modes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import defaults
from ..clustering.run import Run, RunSource
from ..data.columns import ColumnSelector
from ..words import MessageFormatter
from .captions import Captions, JuliaCaptions
from .types import ChartKind, LayerName


class PresentationMode(NamedTuple):
    """Settings in which the Julia original's animation differs from that of `animate`."""

    captions_class: type[Captions]
    # If true, the unclustered data and all steps get a frame. If false, assign steps get none.
    shows_half_steps: bool
    # If true, axis labels, equal aspect ratio, PCA, marker deduplication and photos are enabled.
    fits_viewport: bool
    margin_fraction: float  # The margin on each side is `margin_fraction` of the data range.
    fps: float
    final_hold_steps: int  # The last frame lasts `final_hold_steps` step durations.
    max_frames: int

    @property
    def step_stride(self) -> int:
        """The difference between the indices of consecutive assign or update steps with a frame."""
        return 1 if self.shows_half_steps else 2


TEACHING_MODE = PresentationMode(
    Captions,
    shows_half_steps=True,
    fits_viewport=True,
    margin_fraction=0.08,
    fps=1,
    final_hold_steps=3,
    max_frames=defaults.DEFAULT_MAX_FRAMES,
)
JULIA_MODE = PresentationMode(
    JuliaCaptions,
    shows_half_steps=False,
    fits_viewport=False,
    margin_fraction=0.03,
    fps=2,
    final_hold_steps=1,
    max_frames=10**6,
)


def get_presentation_mode(run: Run) -> PresentationMode:
    return JULIA_MODE if run.source is RunSource.JULIA else TEACHING_MODE


@dataclass(frozen=True)
class SceneOptions:
    """Validated options that determine the content of a scene."""

    formatter: MessageFormatter
    mode: PresentationMode
    layers: Sequence[LayerName]  # `layers` applies to the scatter plot.
    side_charts: Sequence[ChartKind]  # `side_charts` holds the charts in the `show` option.
    show_cost: bool
    title: str
    view: ColumnSelector | None
    axis_names: Sequence[str] | None
    run_names: Sequence[str] | None
    show_captions: bool
    show_axes: bool
    show_data_panel: bool  # If true, the first panel shows the unclustered data.
    hidden_elements: Sequence[str]
    per_row: int | None = None
    is_result: bool = False  # If true, the scene is a static image of the final clustering.
    photo_resolution_px: int = 600  # `photo_resolution_px` limits the longer side of a photo.
