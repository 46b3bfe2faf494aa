"""The command handlers, which pass each option to the Python API as a keyword argument."""

from itertools import product
from typing import assert_never

import naive_kmeans as nk

from .. import defaults
from ..clustering.kmeans import run_with_seed_search
from ..data import read
from ..data.table import Table
from ..data.units import ScaleChoice, choose_scale
from ..export import files
from . import report
from .options import (
    AnimateOptions,
    CommandOptions,
    CompareOptions,
    ElbowOptions,
    ExploreOptions,
    FigureOptions,
    JuliaOptions,
    OutputOptions,
    TableOptions,
)

MAX_WORKERS = 3  # Each worker process uses approximately 200 MB of memory.


def run_command(options: CommandOptions) -> int:
    """Run the command that `options` belongs to, and return its exit status."""
    match options:
        case JuliaOptions():
            run_julia_command(options)
        case AnimateOptions():
            run_animate_command(options)
        case ElbowOptions():
            run_elbow_command(options)
        case ExploreOptions():
            run_explore_command(options)
        case CompareOptions():
            return run_compare_command(options)
        case _:
            assert_never(options)
    return 0


def run_julia_command(options: JuliaOptions) -> None:
    table = _read_table(options.table).to_table(standardize=False)
    run = nk.julia_kmeans(table, k=options.k, seed=options.seed, iterations=options.iterations)
    run_summary = report.format_run(run, [run], is_auto_seed=False)
    _write_outputs(_create_animation([run], options.figure), options.output, run_summary)


def run_animate_command(options: AnimateOptions) -> None:
    has_explicit_means = options.init_values[0] not in defaults.INIT_METHODS
    table = _scale_table(_read_table(options.table), options.standardize, has_explicit_means)
    runs = _compute_runs(table, options)
    animation = _create_animation(runs, options.figure)
    run_summaries = [report.format_run(run, runs, options.uses_seed_search) for run in runs]
    _write_outputs(animation, options.output, "\n".join(run_summaries))
    report.warn_about_dominant_column(table)


def run_elbow_command(options: ElbowOptions) -> None:
    table = _scale_table(_read_table(options.table), options.standardize, has_explicit_means=False)
    elbow = nk.elbow(
        table,
        k=options.k_values,
        restarts=options.restarts,
        seed=options.seed,
        init=options.init,
        max_iter=options.max_iter,
    )
    animation = _create_animation(elbow, options.figure)
    _write_outputs(animation, options.output, report.format_elbow(elbow))
    report.warn_about_dominant_column(table)


def run_explore_command(options: ExploreOptions) -> None:
    from ..explore import EXPLORER_COLUMN_COUNT, open_in_browser

    table = None
    if options.table:
        table = _scale_table(
            _read_table(options.table, max_columns=EXPLORER_COLUMN_COUNT),
            options.standardize,
            has_explicit_means=options.init is not None,
        )
        if table.photo_shape:
            raise ValueError(
                f"explore requires a table, got the photo {options.table.data}: use animate"
            )
    explorer = nk.Explorer(
        table,
        init=options.init,
        standardize=options.standardize,
        title=options.title,
        theme=options.theme,
        axes=options.axes,
    )
    paths = explorer.save(options.output_path or "explore.html")
    summary_line, url = report.format_written_paths(paths)
    if table:
        print(report.format_columns(explorer.table))
        report.warn_about_dominant_column(explorer.table)
    print(summary_line, explorer.iframe(url), sep="\n", flush=True)
    if options.output_path is None:
        open_in_browser(paths[0])


def run_compare_command(options: CompareOptions) -> int:
    from ..julia import compare, recording

    table = _read_table(options.table).to_table(standardize=False)
    recording_path = (
        recording.BUNDLED_RECORDING_PATH
        if options.recording_path is None
        else options.recording_path
    )
    recorded_runs = recording.read_runs(recording_path, options.iterations)
    comparison_text, is_match = compare.compare_with_recording(table, recorded_runs)
    print(report.format_columns(table), comparison_text, sep="\n")
    return 0 if is_match else 1


def _read_table(options: TableOptions, max_columns: int | None = None) -> read.ReadResult:
    return read.read_source(
        options.data,
        columns=options.columns,
        exclude=options.exclude,
        header=options.header,
        decimal=options.decimal,
        encoding=options.encoding,
        classes=options.classes,
        row_names=options.row_names,
        max_columns=max_columns,
    )


def _scale_table(
    read_result: read.ReadResult, standardize: bool | None, has_explicit_means: bool
) -> Table:
    """Return the table in `read_result`, standardized if `standardize` is True.

    If `standardize` is None, columns with mixed units are standardized, unless --init has explicit
    means, which are in the original units.
    """
    table = read_result.to_table(bool(standardize))
    if standardize is not None:
        return table
    if has_explicit_means:
        scale_choice = ScaleChoice(standardize=False, reason="--init gives the means")
    else:
        scale_choice = choose_scale(table)
    report.log_scale_choice(table, scale_choice)
    return read_result.to_table(standardize=True) if scale_choice.standardize else table


def _compute_runs(table: Table, options: AnimateOptions) -> list[nk.Run]:
    """Run k-means on `table` for each combination of K, β, init and seed in `options`."""
    settings = list(product(options.k_values, options.beta_values, options.init_values))
    if options.uses_seed_search:
        runs = [
            run_with_seed_search(table, k, init=init, max_iter=options.max_iter, beta=beta)
            for k, beta, init in settings
        ]
    else:
        runs = [
            nk.kmeans(
                table,
                k,
                init=init,
                seed=seed,
                max_iter=options.max_iter,
                restarts=options.restarts,
                beta=beta,
                standardize=options.standardize,
            )
            for (k, beta, init), seed in product(settings, options.seeds)
        ]
    return [nk.merge(run, options.merge) for run in runs] if options.merge else runs


def _create_animation(runs: list[nk.Run] | nk.Elbow, options: FigureOptions) -> nk.Animation:
    return nk.animate(
        runs,
        title=options.title,
        size=options.size,
        fps=options.fps,
        cost=options.cost,
        theme=options.theme,
        smooth=options.smooth,
        max_frames=options.max_frames,
        view=options.view,
        show=options.show,
        hide=options.hide,
        axes=options.axes,
        names=options.names,
        per_row=options.per_row,
        workers=min(defaults.CPU_COUNT - 1, MAX_WORKERS),
    )


def _write_outputs(animation: nk.Animation, options: OutputOptions, result_summary: str) -> None:
    """Validate all output paths, write the files, and print a report with `result_summary`."""
    step_by_path = {
        path: options.step if files.OutputTarget(path).is_image else None for path in options.paths
    }
    targets = [
        target
        for path, step in step_by_path.items()
        for target in animation.validate_output(path, step)
    ]
    files.validate_unique_targets([*targets, options.sheet_path] if options.sheet_path else targets)
    written_outputs = [(animation.save(path, step), step) for path, step in step_by_path.items()]
    if options.sheet_path:
        written_outputs.append((animation.save_sheet(options.sheet_path), None))

    print(report.format_columns(animation.runs[0].table), result_summary, sep="\n")
    output_summaries = [
        report.format_output_summary(animation, paths, step) for paths, step in written_outputs
    ]
    print(*output_summaries, sep="\n")
    shows_all_steps = options.step == "all" or any(
        target.is_image_sequence or target.is_animated
        for target in map(files.OutputTarget, options.paths)
    )
    report.log_animation_warnings(animation, shows_all_steps)
