"""Selection and timing of the steps that an animation displays."""

from collections.abc import Sequence
from typing import NamedTuple

from ..clustering.run import Run
from ..export.files import MIN_NUMBER_DIGITS
from ..scene import timeline
from ..scene.options import SceneOptions
from ..scene.timeline import TimedFrame
from ..scene.types import BEFORE_START, TimePoint

# The step of a static image is an index, "data", "all", or None for the final result.
StepSelector = int | str | None


class Playback(NamedTuple):
    """The displayed steps of an animation, and its frames."""

    step_count: int  # `step_count` includes the steps that subsampling omits.
    step_indices: list[int]
    key_time_points: list[TimePoint]  # The introduction and the steps, without interpolation.
    fps: float
    frames: Sequence[TimedFrame]

    @property
    def numbered_time_points(self) -> dict[str, TimePoint]:
        """The time points of an image sequence, keyed by the digits that replace {}.

        The image of the unclustered points has the number 000.
        """
        digit_count = max(MIN_NUMBER_DIGITS, len(str(len(self.step_indices))))
        intro_time_points = [BEFORE_START] if BEFORE_START in self.key_time_points else []
        time_points = [*intro_time_points, *map(TimePoint, self.step_indices)]
        return {
            str(image_number).zfill(digit_count): time_point
            for image_number, time_point in enumerate(time_points, 1 - len(intro_time_points))
        }


def build_playback(
    runs: Sequence[Run],
    options: SceneOptions,
    *,
    is_elbow: bool,
    max_frames: int | None,
    smooth: bool,
    fps: float | None,
) -> Playback:
    """Select the steps of `runs` to display, and compute their durations."""
    if is_elbow:  # An elbow has one step for each K, and a final step for the suggested K.
        step_count = len(runs) + 1
        step_indices = list(range(step_count))
        intro_time_points = []
    else:
        step_count = max(len(run.steps) for run in runs)
        step_indices = timeline.select_step_indices(runs, max_frames, options)
        intro_time_points = timeline.build_intro_time_points(runs, options)
    key_time_points = [*intro_time_points, *map(TimePoint, step_indices)]
    fps = float(fps or options.mode.fps)
    frames = timeline.build_timeline(runs, key_time_points, smooth and not is_elbow, fps, options)
    return Playback(step_count, step_indices, key_time_points, fps, frames)
