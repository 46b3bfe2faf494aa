"""Text that summarizes complete runs: run names, the footnote and the alt text."""

from collections.abc import Sequence

import numpy as np

from ..clustering.run import Run, RunSource
from ..data.table import Table
from ..words import MessageFormatter, join_sentences
from .captions import Captions, get_init_template_key
from .options import SceneOptions
from .types import (
    BEFORE_START,
    CLASS_SHAPES,
    MAX_VECTOR_MARKERS,
    MIN_ANNOTATED_COINCIDENT_POINTS,
    Scene,
    TimePoint,
)
from .view import Viewport, get_column_label, has_user_defined_name, sample_points

MIN_DOMINANT_VARIANCE_FRACTION = 0.95
MAX_DOMINANT_COLUMNS = 3


def build_run_names(runs: Sequence[Run], formatter: MessageFormatter) -> list[str]:
    """Return a unique name for each run, from the data set, method and settings that differ.

    A setting is included if it differs among the runs that have the same data set and method.
    """
    group_keys = [_format_dataset_and_method(run, formatter) for run in runs]
    run_names = []
    for run, group_key in zip(runs, group_keys, strict=True):
        group_runs = [
            other_run
            for other_run, other_key in zip(runs, group_keys, strict=True)
            if other_key == group_key
        ]
        name_fields = _select_differing_fields(group_key, group_keys)
        name_fields += _select_differing_fields(
            _format_settings(run, formatter),
            [_format_settings(other_run, formatter) for other_run in group_runs],
        )
        if len({other_run.seed for other_run in group_runs}) > 1 and run.seed is not None:
            # Restarts select a different seed for each setting, so that seed is not informative.
            should_omit_seed = name_fields and any(other_run.restarts for other_run in group_runs)
            if not should_omit_seed:
                name_fields.append(formatter("name_seed", seed=run.seed))
        run_names.append(", ".join(name_fields))
    suffixes = (formatter("name_run", number=number) for number in range(1, len(runs) + 1))
    return [
        name if name and run_names.count(name) == 1 else f"{name}, {suffix}".removeprefix(", ")
        for name, suffix in zip(run_names, suffixes, strict=True)
    ]


def _select_differing_fields(fields: list[str], fields_by_run: list[list[str]]) -> list[str]:
    return [
        field
        for index, field in enumerate(fields)
        if field and any(field != other_fields[index] for other_fields in fields_by_run)
    ]


def _format_dataset_and_method(run: Run, formatter: MessageFormatter) -> list[str]:
    default_name = formatter("name_labels" if run.source is RunSource.LABELS else "name_kmeans")
    method_name = run.estimator_name or default_name
    return [format_data_name(run.table, formatter), method_name]


def _format_settings(run: Run, formatter: MessageFormatter) -> list[str]:
    beta_text = Captions(run, formatter).beta_text
    return [
        formatter("name_k", k=run.k) if run.has_centers else formatter("name_clusters", run.k),
        formatter("name_beta", beta=beta_text) if beta_text else formatter("name_hard"),
        formatter("name_standardized" if run.table.scaling else "name_raw"),
        formatter("name_own" if run.problem.step_functions.custom_names else "name_ordinary"),
        formatter(f"name_{get_init_template_key(run.init)}"),
    ]


def format_data_name(table: Table, formatter: MessageFormatter) -> str:
    """Return the localized name of a built-in data set, or else `table.name`."""
    template_key = f"set_{table.name.replace('-', '_')}"
    return formatter(template_key) if template_key in formatter.templates else table.name


def format_alt_text(
    runs: Sequence[Run], scene: Scene, time_point: TimePoint | None, options: SceneOptions
) -> str:
    """Format the alt text for `time_point`, or for the outcomes of `runs` if it is None."""
    table = runs[0].table
    formatter = options.formatter
    panel = scene.panels[-1]
    template_values = {"data": format_data_name(table, formatter), "view": scene.view_description}
    point_count = len(table.points)
    outcomes_text = "; ".join(
        options.mode.captions_class(run, formatter).format_outcome() for run in runs
    )
    if time_point == BEFORE_START and not panel.has_equal_charts:
        template_key = "alt_photo_data" if panel.is_photo else "alt_data"
        return formatter(template_key, point_count, **template_values)

    step_text = " ".join(
        scene_panel.screen_reader_texts[time_point]
        for scene_panel in scene.panels
        if time_point and scene_panel.screen_reader_texts[time_point]
    )
    if panel.has_equal_charts:
        return formatter(
            "alt_charts",
            point_count,
            charts="; ".join(chart.title for chart in panel.charts),
            outcomes=step_text or f"{outcomes_text}.",
        )
    has_external_run = any(run.source.is_external for run in runs)
    if step_text and not has_external_run:
        template_key = "alt_photo_step" if panel.is_photo else "alt_step"
        alt_text = formatter(template_key, point_count, step=step_text, **template_values)
    else:
        if has_external_run:
            template_key = "alt_given"
        elif panel.is_photo:
            template_key = "alt_photo"
        else:
            template_key = "alt_named" if table.name else "alt"
        alt_text = formatter(template_key, point_count, outcomes=outcomes_text, **template_values)
    if not time_point:
        finding_messages = [
            finding.format_message(run.points, run.steps[finding.step].iteration, formatter)
            for run in runs
            if (finding := run.displayed_finding)
        ]
        alt_text = join_sentences(alt_text, *finding_messages)
    side_titles = [chart.title for chart in panel.charts[1:]]
    if options.show_data_panel:
        side_titles.insert(0, formatter("heading_classes" if table.classes else "heading_data"))
    side_sentence = formatter("alt_beside", charts="; ".join(side_titles)) if side_titles else ""
    return join_sentences(alt_text, side_sentence)


def build_footnote_sentences(viewport: Viewport, formatter: MessageFormatter) -> list[str]:
    """Return sentences that explain the projection, scaling, outliers and markers of `viewport`."""
    table = viewport.table
    sentences = [viewport.projection.footnote]
    if table.scaling:
        has_original_units = any(axis.unit != 1 for axis in viewport.projection.axes)
        sentences.append(formatter("standardized_ticks" if has_original_units else "standardized"))
    if viewport.is_fitted:
        sentences.append(describe_dominance(table, formatter))
    if viewport.outlier_count:
        sentences.append(formatter("outliers", viewport.outlier_count))
    if viewport.markers.counts.max() >= MIN_ANNOTATED_COINCIDENT_POINTS:
        sentences.append(formatter("stacks"))
    if table.classes and len(viewport.markers.positions) > MAX_VECTOR_MARKERS:
        sentences.append(formatter("classes_crowded"))
    elif table.classes and len(table.classes.names) > len(CLASS_SHAPES):
        sentences.append(formatter("classes_repeat", shapes=len(CLASS_SHAPES)))
    return [sentence for sentence in sentences if sentence]


def describe_dominance(
    table: Table, formatter: MessageFormatter, min_fraction: float = MIN_DOMINANT_VARIANCE_FRACTION
) -> str:
    """Return a sentence if at most `MAX_DOMINANT_COLUMNS` have `min_fraction` of the variance."""
    variances = sample_points(table).var(axis=0)
    if not variances.any():
        return ""
    column_indices = np.argsort(-variances, kind="stable")
    cumulative_fractions = np.cumsum(variances[column_indices]) / variances.sum()
    dominant_count = int(np.argmax(cumulative_fractions >= min_fraction)) + 1
    if dominant_count > min(MAX_DOMINANT_COLUMNS, np.count_nonzero(variances) / 2):
        return ""
    column_labels = [
        get_column_label(table, index, formatter) for index in column_indices[:dominant_count]
    ]
    percentage = formatter.format_percentage(cumulative_fractions[dominant_count - 1])
    sentence = formatter(
        "dominant", dominant_count, columns=", ".join(column_labels), share=percentage
    )
    is_generated_name = not has_user_defined_name(table, column_indices[0])
    if is_generated_name and sentence.startswith(column_labels[0]):
        return sentence[:1].upper() + sentence[1:]
    return sentence
