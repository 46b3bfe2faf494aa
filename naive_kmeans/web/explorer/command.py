"""The shell command or Python statement that reproduces a run of the explorer as a GIF."""

import os
from collections.abc import Container, Sequence
from pathlib import Path

from ... import defaults, validation
from ...data.columns import deduplicate_names
from ...data.table import Table
from ...log import log_warning

BUILT_IN_DEFAULT_COLUMNS = (("x", "y"), ("sepal_length", "sepal_width"))


def format_style_options(theme: object, axis_names: Sequence[str] | None) -> list[str]:
    """Return the command-line arguments for a non-default `theme` and for `axis_names`."""
    argv = []
    if isinstance(theme, str | os.PathLike) and theme != "light":
        if theme in defaults.THEME_NAMES:
            theme_argument = str(theme)
        else:
            theme_argument = _sanitize_path(os.fspath(theme), defaults.THEME_NAMES)
        argv += _format_option("theme", theme_argument)
    if axis_names:
        argv += _format_option("axes", validation.join_comma_list(axis_names))
    return argv


def build_command_parts(table: Table, style_arguments: Sequence[str]) -> list[str]:
    """Return the command prefix and suffix for `table`. The page inserts the means between them.

    `style_arguments` is the result of `format_style_options`. The scaling option is explicit, so
    that no heuristic can change it or reject the initial means. Only the default columns of a
    built-in dataset omit `--no-standardize`, because they are known to share a unit.
    """
    if table.source_file is None:
        points_expression = _format_column_selection(table) if table.has_extra_columns else "points"
        suffix = f'", standardize={table.scaling is not None}), cost=True).save("kmeans.gif")'
        return [f'nk.animate(nk.kmeans({points_expression}, init="', suffix]

    is_built_in = table.source_file.is_built_in
    if is_built_in:
        argv = [table.name]
    else:
        argv = [_sanitize_path(table.source_file.name, defaults.BUILT_IN_DATASETS)]
    has_default_columns = is_built_in and table.columns in BUILT_IN_DEFAULT_COLUMNS
    if table.has_extra_columns or not has_default_columns:
        argv += _format_option("columns", validation.join_comma_list(table.columns))
    argv += style_arguments
    for option_name, value in table.source_file.read_options.items():
        if value not in (None, "UTF-8"):
            argv += _format_option(option_name, str(value))
    if table.scaling:
        argv.append("--standardize")
    elif not has_default_columns:
        argv.append("--no-standardize")
    quoted_arguments = " ".join(map(validation.quote_shell_argument, argv))
    return [f'naive-kmeans animate {quoted_arguments} --init "', '" --cost']


def _sanitize_path(user_path: str, reserved_names: Container[str]) -> str:
    """Return `user_path` as a command-line argument that is safe to publish.

    A path that is absolute or contains the name of the home directory is reduced to its file name.
    A path that could be parsed as an option, as `~` or as one of `reserved_names` is prefixed
    with `./`.
    """
    path = Path(user_path)
    home_directory = validation.to_path("~")
    if validation.to_path(user_path).anchor or home_directory.name in path.parent.parts:
        path = Path(path.name)
        log_warning(
            f"The explorer's command refers to the file {path} without its directory, "
            "so that a published page does not expose local paths."
        )
    posix_path = path.as_posix()
    is_ambiguous = posix_path in reserved_names or posix_path.startswith(("-", "~"))
    return f"./{posix_path}" if is_ambiguous else posix_path


def _format_option(name: str, value: str) -> list[str]:
    return [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]


def _format_column_selection(table: Table) -> str:
    """Return a Python expression that selects the two columns of `table` from `points`.

    In a DataFrame they are not always the first two, because an identifier may precede them.
    """
    if table.dataframe is not None:
        column_names = [str(column_name) for column_name in table.dataframe.columns]
        candidate_indices = list(range(len(column_names)))
        class_column = table.metadata.class_column
        # The names in `table.columns` were deduplicated without the class column.
        if class_column in column_names:
            candidate_indices.remove(column_names.index(class_column))
        unique_names = deduplicate_names(column_names[index] for index in candidate_indices)
        column_indices = [candidate_indices[unique_names.index(name)] for name in table.columns]
        if column_indices != [0, 1]:
            if all(list(table.dataframe.columns).count(name) == 1 for name in table.columns):
                # Unlike `iloc`, selection by name also works in polars.
                return f"points[{list(table.columns)!r}]"
            return f"points.iloc[:, {column_indices}]"
    return "np.asarray(points)[:, :2]"
