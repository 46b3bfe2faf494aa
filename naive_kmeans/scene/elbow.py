"""The scene for the elbow method: the best run for each K, with cost and silhouette curves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..algorithm import Floats
from ..clustering.run import Elbow, Run, Step
from ..clustering.scores import SILHOUETTE_SAMPLE_SIZE
from ..words import MessageFormatter, join_sentences
from .build import (
    assemble_scene,
    build_footnote_and_caption_suffixes,
    build_panel,
    build_run_plots,
    build_side_charts,
    unify_chart_limits,
)
from .options import SceneOptions
from .side_charts import build_cost_axis, build_value_axis
from .types import (
    Axis,
    Chart,
    ChartKind,
    Curve,
    LayerName,
    PanelHeader,
    PanelState,
    Scene,
    TimePoint,
)

K_AXIS_PADDING = 0.5  # The padding is in units of K, at each end of the axis.


class CurveByK(NamedTuple):
    """A chart of one value per run, with the vertices and labels of its complete curve."""

    chart: Chart
    positions: Floats  # The shape is (run_count, 2).
    labels: list[str]


def build_elbow_scene(elbow: Elbow, options: SceneOptions) -> Scene:
    """Build a scene with one step per run, and a final step for the suggested K."""
    formatter = options.formatter
    runs = elbow.runs
    best_index = runs.index(elbow.suggested)
    result_options = replace(options, is_result=True, show_cost=False)
    plots = build_run_plots(runs, result_options)
    step_headers = [_build_run_header(elbow, index, formatter) for index in range(len(runs))]
    step_headers.append(_build_suggestion_header(elbow, best_index, formatter))
    curves = _build_curves(elbow, options)
    has_best_silhouette = (
        ChartKind.SILHOUETTES in curves and elbow.silhouettes[best_index] is not None
    )
    if options.is_result:
        if has_best_silhouette:
            heading = formatter("heading_best", k=runs[best_index].k)
        else:
            heading = formatter("heading_elbow")
        step_headers = [PanelHeader(heading="" if options.title else heading)] * len(step_headers)
    headers = {TimePoint(index): header for index, header in enumerate(step_headers)}
    side_charts_by_run = [build_side_charts(run, result_options) for run in runs]
    panels = [
        build_panel(
            plot, [unify_chart_limits(chart, side_charts_by_run) for chart in side_charts], headers
        )
        for plot, side_charts in zip(plots, side_charts_by_run, strict=True)
    ]
    # The largest K has the most colors and the widest tables, so its layout fits all the runs.
    panel = panels[-1]
    # A static image of only the cost curve does not suggest a K, so it highlights no marker.
    should_highlight_k = has_best_silhouette or panel.charts or not options.is_result

    def get_run_index(time_point: TimePoint) -> int:
        return best_index if time_point.step_index == len(runs) else time_point.step_index

    def get_run_and_step(time_point: TimePoint) -> tuple[Run, Step]:
        run = runs[get_run_index(time_point)]
        return run, run.steps[run.last_kmeans_index]

    def compute_state(time_point: TimePoint, bounds: Floats) -> PanelState:
        run_index = get_run_index(time_point)
        final_time_point = TimePoint(runs[run_index].last_kmeans_index)
        state = panels[run_index].compute_state(final_time_point, bounds)
        side_contents = dict(state.side_contents)
        for kind, curve in curves.items():
            visible_positions = curve.positions[: time_point.step_index + 1]
            marker_kinds = [
                "chosen" if index == run_index and should_highlight_k else "update"
                for index in range(len(visible_positions))
            ]
            side_contents[kind] = Curve(
                visible_positions,
                marker_kinds,
                label=curve.labels[run_index] if should_highlight_k else "",
                labeled_index=run_index,
            )
        return state._replace(side_contents=side_contents)

    charts = [curve.chart for curve in curves.values()]
    run_charts = list(panel.charts)
    if not panel.has_equal_charts:  # Insert the scatter plot after the first curve.
        title = formatter("elbow_plot", k=runs[best_index].k) if options.is_result else ""
        charts.insert(1, run_charts.pop(0)._replace(title=title))
    charts += run_charts
    footnote, _ = build_footnote_and_caption_suffixes(plots[-1:], options)
    is_sampled = len(runs[0].points) > SILHOUETTE_SAMPLE_SIZE
    if options.show_captions and is_sampled and ChartKind.SILHOUETTES in curves:
        sample_size_text = formatter.format_integer(SILHOUETTE_SAMPLE_SIZE)
        footnote = join_sentences(footnote, formatter("elbow_sampled", sample=sample_size_text))
    panel = replace(
        panel, charts=tuple(charts), compute_state=compute_state, get_run_and_step=get_run_and_step
    )
    return assemble_scene([panel], plots, footnote, options)


def _build_curves(elbow: Elbow, options: SceneOptions) -> dict[ChartKind, CurveByK]:
    """Build the curves that `options.hidden_elements` does not hide."""
    formatter = options.formatter
    k_values = [run.k for run in elbow.runs]
    x_axis = Axis(
        low=k_values[0] - K_AXIS_PADDING,
        high=k_values[-1] + K_AXIS_PADDING,
        name=formatter("elbow_axis"),
        has_integer_ticks=True,
    )
    costs = np.array([run.cost for run in elbow.runs])
    scores = np.array(elbow.silhouettes, float)
    curves = {}
    if "cost" not in options.hidden_elements:
        y_axis = build_cost_axis(costs, formatter)
        chart = Chart(
            ChartKind.COST,
            x_axis,
            y_axis,
            layers=(LayerName.LEVELS, LayerName.COST),
            title=formatter("elbow_cost"),
        )
        labels = [formatter.format_cost(cost) for cost in costs]
        curves[ChartKind.COST] = CurveByK(chart, np.column_stack([k_values, costs]), labels)
    if "silhouette" not in options.hidden_elements:
        y_axis = build_value_axis(scores)
        title = formatter("elbow_silhouette")
        chart = Chart(
            ChartKind.SILHOUETTES,
            x_axis,
            y_axis,
            layers=(LayerName.LEVELS, LayerName.SILHOUETTES),
            title=title,
        )
        labels = ["" if np.isnan(score) else formatter.format_score(score) for score in scores]
        curves[ChartKind.SILHOUETTES] = CurveByK(chart, np.column_stack([k_values, scores]), labels)
    return curves


def format_elbow_alt_text(
    elbow: Elbow, scene: Scene, time_point: TimePoint | None, options: SceneOptions
) -> str:
    formatter = options.formatter
    first_run = elbow.runs[0]
    last_run = elbow.runs[-1]
    point_count = len(first_run.points)
    if time_point and time_point.step_index < len(elbow.runs):
        return formatter(
            "alt_step",
            point_count,
            view=scene.view_description,
            step=scene.panels[-1].screen_reader_texts[time_point],
        )
    return formatter(
        "alt_curves" if "plot" in options.hidden_elements else "alt_elbow",
        point_count,
        first=first_run.k,
        last=last_run.k,
        best=elbow.suggested.k,
        view=scene.view_description,
        first_cost=formatter.format_cost(first_run.cost),
        last_cost=formatter.format_cost(last_run.cost),
    )


def _build_run_header(elbow: Elbow, run_index: int, formatter: MessageFormatter) -> PanelHeader:
    run = elbow.runs[run_index]
    score = elbow.silhouettes[run_index]
    cost_sentence = formatter("elbow_found", run.k, cost=formatter.format_cost(run.cost))
    if score is None:
        score_sentence = formatter("elbow_no_score")
    else:
        score_sentence = formatter("elbow_score", score=formatter.format_score(score))
    return PanelHeader(
        heading=formatter("name_k", k=run.k), caption=join_sentences(cost_sentence, score_sentence)
    )


def _build_suggestion_header(
    elbow: Elbow, run_index: int, formatter: MessageFormatter
) -> PanelHeader:
    score = elbow.silhouettes[run_index]
    if score is None:
        return _build_run_header(elbow, run_index, formatter)
    return PanelHeader(
        heading=formatter("heading_suggestion", k=elbow.runs[run_index].k),
        caption=formatter("elbow_suggestion", score=formatter.format_score(score)),
    )
