"""Conversion of parsed arguments to a command's options, with defaults and validation."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import defaults, validation
from ..export import files
from ..log import log_warning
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
from .parser import DEFAULT_DATASET, DEFAULT_OUTPUT_PATHS

WORKED_EXAMPLE_INIT = "1,1 3,3"
RUN_OPTIONS = "-k, --beta, --seed and --init"


def build_options(args: Namespace) -> CommandOptions:
    """Return the options of the command in `args`, or raise ValueError if they conflict."""
    return OPTIONS_BUILDER_BY_COMMAND[args.command](args)


def _build_julia_options(args: Namespace) -> JuliaOptions:
    return JuliaOptions(
        table=_build_table_options(args, args.data),
        k=args.k,
        seed=args.seed,
        iterations=args.iterations,
        figure=FigureOptions(title=args.title, size=args.size, fps=args.fps, cost=args.cost),
        output=_build_output_options(args, input_sources=[args.data]),
    )


def _build_animate_options(args: Namespace) -> AnimateOptions:
    init_values = _resolve_init_values(args)
    restarts = args.restarts or 1
    # Without -k, explicit means in --init determine K.
    k_values = [validation.parse_init(init_values[0], k, restarts)[1] for k in args.k or [None]]
    # Several initialization methods are compared on the same seed, so seed search is disabled.
    has_one_init_method = len(init_values) == 1 and init_values[0] in defaults.INIT_METHODS
    options = AnimateOptions(
        table=_build_table_options(args, args.data, args.classes, args.row_names),
        standardize=args.standardize,
        k_values=k_values,
        init_values=init_values,
        seeds=args.seed or [defaults.DEFAULT_SEED],
        uses_seed_search=has_one_init_method and args.seed is None and args.restarts is None,
        restarts=restarts,
        max_iter=args.max_iter,
        beta_values=args.beta or [None],
        merge=args.merge,
        figure=replace(
            _build_themed_figure_options(args),
            cost=args.cost,
            smooth=args.smooth,
            max_frames=args.max_frames,
            names=args.names,
            per_row=args.per_row,
        ),
        output=_build_output_options(args, [args.data, args.theme], args.sheet, args.step),
    )
    _validate_option_combinations(options)
    return options


def _resolve_init_values(args: Namespace) -> list[str]:
    """Return the distinct method names in --init, or its explicit means as a single value."""
    has_run_options = any(
        value is not None for value in (args.k, args.init, args.seed, args.restarts)
    )
    if args.data == "worked-example" and not has_run_options:
        log_warning(
            f'Using the default initial means of worked-example: --init "{WORKED_EXAMPLE_INIT}".'
        )
        return [WORKED_EXAMPLE_INIT]
    if args.init is None:
        return ["sample"]
    method_names = list(dict.fromkeys(validation.split_comma_list(args.init)))
    if method_names and set(method_names) <= set(defaults.INIT_METHODS):
        return method_names
    return [args.init]


def _validate_option_combinations(options: AnimateOptions) -> None:
    """Raise ValueError if `options` has values that are valid alone but conflict."""
    if options.merge is not None:
        for k in options.k_values:
            validation.validate_group_count(options.merge, k)
    seed_count = len(options.seeds)
    setting_count = len(options.k_values) * len(options.beta_values) * len(options.init_values)
    run_count = seed_count * setting_count
    validation.check_limit("runs", run_count, f"{run_count} runs from {RUN_OPTIONS}")
    validation.parse_names("names", options.figure.names, expected_count=run_count, item_name="run")
    init = options.init_values[0]
    if seed_count > 1 and (options.restarts > 1 or init not in defaults.INIT_METHODS):
        conflicting_option = (
            f"--restarts {options.restarts}" if options.restarts > 1 else f"--init {init!r}"
        )
        raise ValueError(
            f"--seed with {seed_count} values cannot be combined with {conflicting_option}"
        )
    if options.output.sheet_path and run_count > 1:
        raise ValueError(f"--sheet needs exactly 1 run, got {run_count} from {RUN_OPTIONS}")


def _build_elbow_options(args: Namespace) -> ElbowOptions:
    return ElbowOptions(
        table=_build_table_options(args, args.data, args.classes, args.row_names),
        standardize=args.standardize,
        k_values=validation.parse_elbow_k_values(args.k, args.init),
        init=args.init,
        seed=args.seed,
        restarts=args.restarts,
        max_iter=args.max_iter,
        figure=_build_themed_figure_options(args),
        output=_build_output_options(args, input_sources=[args.data, args.theme]),
    )


def _build_explore_options(args: Namespace) -> ExploreOptions:
    selects_columns = args.columns or args.exclude
    data = DEFAULT_DATASET if args.data is None and selects_columns else args.data
    return ExploreOptions(
        table=None if data is None else _build_table_options(args, data),
        standardize=args.standardize,
        init=args.init,
        title=args.title,
        theme=args.theme,
        axes=args.axes,
        output_path=args.output,
    )


def _build_compare_options(args: Namespace) -> CompareOptions:
    return CompareOptions(
        table=_build_table_options(args, args.data),
        recording_path=args.trace,
        iterations=args.iterations,
    )


OPTIONS_BUILDER_BY_COMMAND: dict[str, Callable[[Namespace], CommandOptions]] = {
    "julia": _build_julia_options,
    "animate": _build_animate_options,
    "elbow": _build_elbow_options,
    "explore": _build_explore_options,
    "compare": _build_compare_options,
}


def _build_table_options(
    args: Namespace, data: str, classes: str | None = None, row_names: str | None = None
) -> TableOptions:
    return TableOptions(
        data=data,
        columns=args.columns,
        exclude=args.exclude,
        header=args.header,
        decimal=args.decimal,
        encoding=args.encoding,
        classes=classes,
        row_names=row_names,
    )


def _build_themed_figure_options(args: Namespace) -> FigureOptions:
    """Return the figure options that `animate` and `elbow` have in common."""
    return FigureOptions(
        title=args.title,
        size=args.size,
        fps=args.fps,
        theme=args.theme,
        view=args.view,
        show=args.show if args.row_names is None else [*args.show, "names"],
        hide=args.hide,
        axes=args.axes,
    )


def _build_output_options(
    args: Namespace,
    input_sources: Sequence[str],
    sheet_path: Path | None = None,
    step: int | str | None = None,
) -> OutputOptions:
    """Apply the default of --output, and validate --output, --sheet and --step."""
    paths = args.output if args.output or sheet_path else [Path(DEFAULT_OUTPUT_PATHS[args.command])]
    for path in paths:
        files.validate_output_path(path, input_sources)
        if sheet_path:
            files.validate_distinct_paths(path, sheet_path, "the --sheet file")
    image_paths = [path for path in paths if files.OutputTarget(path).is_image]
    for path in image_paths or paths:
        files.validate_step_option(path, step)
    if sheet_path:
        if not paths:
            files.validate_step_option(sheet_path, step)
        files.validate_output_path(sheet_path, input_sources, files.IMAGE_SUFFIXES)
    return OutputOptions(paths=paths, sheet_path=sheet_path, step=step)
