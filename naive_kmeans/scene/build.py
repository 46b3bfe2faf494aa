"""Assembly of a `Scene` from the plots, side charts and headers of one or more runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from string import ascii_lowercase

import numpy as np

from ..algorithm import Floats
from ..clustering.run import Run
from ..words import join_sentences
from . import summaries
from .cluster_colors import match_cluster_colors
from .markers import compute_bounds
from .options import SceneOptions
from .plot import RunPlot
from .side_charts import (
    COST_TITLE_KEYS,
    OPTIONAL_CHART_BUILDERS,
    build_class_chart,
    build_cost_chart,
    build_photo_chart,
)
from .text_labels import build_class_labels, build_marker_labels
from .types import (
    BEFORE_START,
    Chart,
    LayerName,
    Panel,
    PanelHeader,
    PanelState,
    Scene,
    TimePoint,
)
from .view import MIN_FILL_FRACTION_SHARED_UNIT, Viewport, has_same_points

MAX_SHEET_PANELS_PER_ROW = 3  # Three panels fit the width of a page.
DATA_PANEL_LAYERS = (LayerName.POINTS, LayerName.COUNTS, LayerName.GRID, LayerName.NAMES)


def build_scene(
    runs: Sequence[Run], time_points: Sequence[TimePoint], options: SceneOptions
) -> Scene:
    """Build a scene with one panel per run. A shorter run remains at its last step."""
    can_add_starts = options.mode.shows_half_steps and "starts" not in options.hidden_elements
    if options.is_result and can_add_starts and _is_initialization_comparison(runs):
        options = replace(options, layers=(*options.layers, LayerName.STARTS))
    plots = build_run_plots(runs, options)
    run_names = options.run_names or (
        summaries.build_run_names(runs, options.formatter) if len(runs) > 1 else [""]
    )
    footnote, caption_suffixes = build_footnote_and_caption_suffixes(plots, options)
    # Costs are comparable only between runs on the same points with the same kind of cost.
    has_comparable_costs = all(
        has_same_points(run.table, runs[0].table) and run.has_custom_cost == runs[0].has_custom_cost
        for run in runs
    )
    side_charts_by_run = [build_side_charts(run, options) for run in runs]
    panels = []
    for plot, side_charts, run_name, caption_suffix in zip(
        plots, side_charts_by_run, run_names, caption_suffixes, strict=True
    ):
        comparable_charts = [
            charts
            for other_run, charts in zip(runs, side_charts_by_run, strict=True)
            if has_same_points(other_run.table, plot.run.table)
        ]
        unified_charts = [
            unify_chart_limits(
                chart, comparable_charts if chart.kind in COST_TITLE_KEYS else side_charts_by_run
            )
            for chart in side_charts
        ]
        headers = {
            time_point: _build_panel_header(
                plot,
                plot.map_time_point(time_point),
                run_name=run_name,
                caption_suffix=caption_suffix,
                has_comparable_costs=has_comparable_costs,
            )
            for time_point in time_points
        }
        panels.append(build_panel(plot, unified_charts, headers, include_scatter=len(runs) == 1))
    return assemble_scene(_remove_duplicate_captions(panels), plots, footnote, options)


def _is_initialization_comparison(runs: Sequence[Run]) -> bool:
    """Return whether `runs` differ in their init method, or two of them only in their seed."""
    runs = [run for run in runs if not run.source.is_external]
    return any(
        first.init != second.init
        or (
            first.seed != second.seed
            and (first.k, first.beta) == (second.k, second.beta)
            and has_same_points(first.table, second.table)
        )
        for first, second in combinations(runs, 2)
    )


def unify_chart_limits(side_chart: Chart, charts_by_run: Sequence[Sequence[Chart]]) -> Chart:
    """Return `side_chart` with axis limits and a minimum size that fit all charts of its kind."""
    matching_charts = [
        chart for charts in charts_by_run for chart in charts if chart.kind is side_chart.kind
    ]
    (left, bottom), (right, top) = compute_bounds(
        np.vstack([chart.bounds for chart in matching_charts])
    )
    return side_chart._replace(
        x=side_chart.x._replace(low=left, high=right),
        y=side_chart.y._replace(low=bottom, high=top),
        min_size_px=max(chart.min_size_px for chart in matching_charts),
    )


def _remove_duplicate_captions(panels: Sequence[Panel]) -> list[Panel]:
    """Keep only the first panel's caption where all panels have the same heading and caption."""
    first_panel, *other_panels = panels
    duplicate_time_points = {
        time_point
        for time_point, header in first_panel.headers.items()
        if all(panel.headers[time_point]._replace(name=header.name) == header for panel in panels)
    }

    def remove_captions(panel: Panel) -> Panel:
        blank_headers = {
            time_point: panel.headers[time_point]._replace(caption="")
            for time_point in duplicate_time_points
        }
        return replace(panel, headers={**panel.headers, **blank_headers})

    return [first_panel, *map(remove_captions, other_panels)]


def assemble_scene(
    panels: Sequence[Panel], plots: Sequence[RunPlot], footnote: str, options: SceneOptions
) -> Scene:
    """Combine `panels` into a scene, preceded by a data panel if `options.show_data_panel`."""
    if options.show_data_panel:
        panels = [_build_data_panel(plots[0], panels[0]), *panels]
    if not all(panel.charts for panel in panels):
        raise ValueError(
            f"hide={','.join(options.hidden_elements)!r} leaves no chart to draw: "
            "hide fewer elements, or add a side chart with cost or show"
        )
    if len(panels) > 1:
        has_unequal_aspect_plot = any(plot.chart.min_fill_fraction is None for plot in plots)
        panels = [_unify_aspect_ratio(panel, has_unequal_aspect_plot) for panel in panels]
    max_k = max(plot.run.k for plot in plots)
    panels = [replace(panel, first_class_color_index=max_k) for panel in panels]
    return Scene(
        tuple(panels),
        title=options.title,
        footnote=footnote,
        view_description=plots[0].viewport.description,
        per_row=options.per_row,
    )


def _unify_aspect_ratio(panel: Panel, has_unequal_aspect_plot: bool) -> Panel:
    """Return `panel` with the `min_fill_fraction` of a main chart that is one of several.

    An equal aspect ratio is kept, unless the axes differ in unit and `has_unequal_aspect_plot`.
    """
    main_chart, *side_charts = panel.charts
    if not main_chart.min_fill_fraction:
        return panel
    if has_unequal_aspect_plot and main_chart.x.unit != main_chart.y.unit:
        main_chart = main_chart._replace(min_fill_fraction=None)
    else:
        main_chart = main_chart._replace(min_fill_fraction=MIN_FILL_FRACTION_SHARED_UNIT)
    return replace(panel, charts=(main_chart, *side_charts))


def _build_data_panel(source_plot: RunPlot, adjacent_panel: Panel) -> Panel:
    """Build a panel of the unclustered points with class labels, or of the original photo."""
    layers = [name for name in source_plot.layers if name in DATA_PANEL_LAYERS]
    options = replace(
        source_plot.options,
        layers=[LayerName.GRID, *layers, LayerName.NUMBERS],
        hidden_elements=(),
        is_result=False,
    )
    plot = RunPlot(source_plot.run, source_plot.viewport, options, fixed_time_point=BEFORE_START)
    classes = source_plot.run.table.classes
    title = plot.captions.formatter("heading_classes" if classes else "heading_data")
    has_run_name = any(header.name for header in adjacent_panel.headers.values())
    header = PanelHeader(name=title) if has_run_name else PanelHeader(heading=title)
    panel = build_panel(plot, [], dict.fromkeys(adjacent_panel.headers, header))
    return replace(
        panel,
        screen_reader_texts=dict.fromkeys(adjacent_panel.headers, ""),
        marker_labels=build_class_labels(panel, classes) if classes else panel.marker_labels,
    )


def build_step_grid_scene(run: Run, step_indices: Sequence[int], options: SceneOptions) -> Scene:
    """Build a scene for `TimePoint(0)`, with a lettered panel for each of `step_indices`.

    A sheet has no side charts, so the caption of each panel states its cost.
    """
    options = replace(options, hidden_elements=(), show_data_panel=False)
    viewport = Viewport([run], options)
    panels = []
    for letter, step_index in zip(ascii_lowercase, step_indices, strict=False):
        time_point = TimePoint(step_index)
        plot = RunPlot(run, viewport, options, fixed_time_point=time_point)
        step_name = plot.captions.format_step_name(step_index)
        heading = options.formatter("heading_lettered", letter=letter, heading=step_name)
        header = plot.build_header(time_point, include_cost=True)._replace(heading=heading)
        panels.append(build_panel(plot, [], {TimePoint(0): header}))
    footnote, _ = build_footnote_and_caption_suffixes([plot], options)
    return Scene(
        tuple(panels),
        title=options.title,
        footnote=footnote,
        view_description=viewport.description,
        per_row=2 if len(panels) == 2 * 2 else MAX_SHEET_PANELS_PER_ROW,
    )


def build_side_charts(run: Run, options: SceneOptions) -> list[Chart]:
    builders = [build_cost_chart] if options.show_cost else []
    builders += [build_class_chart] if run.table.classes else []
    builders += [OPTIONAL_CHART_BUILDERS[kind] for kind in options.side_charts]
    return [build_chart(run, options) for build_chart in builders]


def build_panel(
    plot: RunPlot,
    side_charts: Sequence[Chart],
    headers: Mapping[TimePoint, PanelHeader],
    include_scatter: bool = False,
) -> Panel:
    """Build a panel by inserting the scatter plot before `side_charts`.

    For a photo, the image comes first, and the scatter plot requires `include_scatter`.
    """
    run = plot.run
    classes = run.table.classes
    options = plot.options
    has_scatter = "plot" not in options.hidden_elements and not (
        plot.is_photo and (options.show_data_panel or not include_scatter)
    )
    photo_charts = [build_photo_chart(run, options)] if plot.is_photo else []
    scatter_charts = [plot.chart] if has_scatter else []
    charts = (*photo_charts, *scatter_charts, *side_charts)

    def compute_state(time_point: TimePoint, bounds: Floats) -> PanelState:
        time_point = plot.map_time_point(time_point)
        state = plot.compute_state(time_point, bounds)
        completed_step_index = time_point.step_index
        if time_point.interpolation_fraction < 1:
            completed_step_index -= 1
        side_contents = {
            chart.kind: chart.compute_content(completed_step_index, state) for chart in charts
        }
        return state._replace(side_contents=side_contents)

    visible_headers = headers
    if not options.show_captions:
        visible_headers = {
            time_point: PanelHeader(name=header.name) for time_point, header in headers.items()
        }
    screen_reader_texts = {
        time_point: plot.captions.format_screen_reader_text(plot.map_time_point(time_point), header)
        for time_point, header in headers.items()
    }
    marker_classes = None
    if classes:
        marker_classes = plot.markers.aggregate_membership(classes.codes, len(classes.names))
    return Panel(
        charts=charts,
        headers=visible_headers,
        screen_reader_texts=screen_reader_texts,
        compute_state=compute_state,
        get_run_and_step=plot.get_run_and_step,
        k=run.k,
        marker_positions=plot.viewport.clipped_positions,
        marker_point_counts=plot.markers.counts,
        marker_classes=marker_classes,
        class_count=len(classes.names) if classes else 0,
        is_photo=plot.is_photo,
        has_blended_colors=bool(run.beta),
        has_equal_charts=not (has_scatter or plot.is_photo),
        marker_labels=build_marker_labels(plot),
    )


def build_run_plots(runs: Sequence[Run], options: SceneOptions) -> list[RunPlot]:
    """Build one plot per run. Runs on the same points share a viewport."""
    viewport_by_run: dict[Run, Viewport] = {}
    for run in runs:
        if run not in viewport_by_run:
            matching_runs = [
                other_run for other_run in runs if has_same_points(run.table, other_run.table)
            ]
            viewport_by_run |= dict.fromkeys(matching_runs, Viewport(matching_runs, options))
    if options.mode.fits_viewport and len(runs) > 1:
        color_indices_by_run = match_cluster_colors(runs)
    else:
        color_indices_by_run = [np.arange(run.k) for run in runs]
    return [
        RunPlot(run, viewport_by_run[run], options, color_indices=color_indices)
        for run, color_indices in zip(runs, color_indices_by_run, strict=True)
    ]


def build_footnote_and_caption_suffixes(
    plots: Sequence[RunPlot], options: SceneOptions
) -> tuple[str, list[str]]:
    """Return the sentences common to all `plots` as a footnote, and the others per plot."""
    if not options.show_captions or plots[0].is_photo or "plot" in options.hidden_elements:
        return "", [""] * len(plots)
    formatter = options.formatter
    sentences_by_plot = [_list_footnote_sentences(plot) for plot in plots]
    common_sentences = [
        sentence
        for sentence in sentences_by_plot[0]
        if all(sentence in sentences for sentences in sentences_by_plot)
    ]
    caption_suffixes = [
        join_sentences(*(sentence for sentence in sentences if sentence not in common_sentences))
        for sentences in sentences_by_plot
    ]
    if any(LayerName.STARTS in plot.layers for plot in plots):
        common_sentences.append(formatter("starts"))
    if noise_count := sum(plot.run.noise_count for plot in plots):
        common_sentences.append(
            formatter("noise", noise_count) if len(plots) == 1 else formatter("noise_all")
        )
    return join_sentences(*common_sentences), caption_suffixes


def _list_footnote_sentences(plot: RunPlot) -> list[str]:
    """Return the footnote sentences of `plot`.

    The `describe_dominance` sentence is omitted unless `plot.run.uses_table_distances` is true,
    because the run's distances may otherwise differ from those between `table.points`.
    """
    sentences = summaries.build_footnote_sentences(plot.viewport, plot.formatter)
    if plot.run.uses_table_distances:
        return sentences
    dominance_sentence = summaries.describe_dominance(plot.run.table, plot.formatter)
    return [sentence for sentence in sentences if sentence != dominance_sentence]


def _build_panel_header(
    plot: RunPlot,
    time_point: TimePoint,
    run_name: str,
    caption_suffix: str,
    has_comparable_costs: bool,
) -> PanelHeader:
    """Build the header of `plot` at `time_point`.

    The header of a result has `run_name` or the settings, followed by the cost. The header of
    a step also has the step's heading and caption.
    """
    formatter = plot.formatter
    options = plot.options
    run = plot.run
    is_result = plot.is_result and options.mode.shows_half_steps
    name_line = run_name or (plot.captions.format_settings() if is_result else "")
    # A method without centers does not minimize the cost, so its name omits the cost.
    has_cost_in_name = (
        name_line and time_point.has_started and has_comparable_costs and run.has_centers
    )
    if has_cost_in_name and (cost := run.steps[time_point.step_index].cost) is not None:
        name_line = formatter("name_with_cost", name=name_line, cost=formatter.format_cost(cost))
    if not is_result:
        header = plot.build_header(time_point, include_cost=False if has_cost_in_name else None)
        caption = join_sentences(header.caption, caption_suffix)
        return PanelHeader(name=name_line, heading=header.heading, caption=caption)

    caption = join_sentences(
        "" if run.converged else formatter("not_converged"),
        plot.format_caption_suffix(time_point),
        caption_suffix,
    )
    if run_name:
        return PanelHeader(name=name_line, caption=caption)
    return PanelHeader(heading="" if options.title else name_line, caption=caption)
