"""The alternative text of a rendered animation or static image."""

from ..scene import elbow, summaries
from ..scene.timeline import parse_step
from ..words import join_sentences
from .playback import StepSelector
from .spec import RenderSpec


def format_alt_text(spec: RenderSpec, step: StepSelector = None) -> str:
    """Return the alternative text of the image of `step`, or of the whole animation for None."""
    time_point = None if step in (None, "all") else parse_step(step, spec.playback.step_count)
    scene = spec.get_scene_containing(time_point) if time_point else spec.scene
    if spec.elbow:
        text = elbow.format_elbow_alt_text(spec.elbow, scene, time_point, spec.options)
    else:
        text = summaries.format_alt_text(spec.runs, scene, time_point, spec.options)
    # The description of a final result already states the units of its cost.
    has_cost_without_units = spec.elbow or (time_point and time_point.has_started)
    if has_cost_without_units and all(run.table.scaling for run in spec.runs):
        return join_sentences(text, spec.options.formatter("alt_standardized"))
    return text
