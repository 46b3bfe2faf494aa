"""Formatting of the results and warnings that the commands print."""

import html
import math
import re
from pathlib import Path
from urllib.parse import quote

from ..animate import Animation, StepSelector
from ..clustering import scores
from ..clustering.coreset import MAX_UNSAMPLED_POINTS
from ..clustering.run import Elbow, Run
from ..data.table import Table
from ..data.units import ScaleChoice
from ..log import format_names, log_warning
from ..scene import summaries
from ..scene.captions import REPORTED_DIGITS
from ..scene.options import get_presentation_mode
from ..scene.side_charts import select_discriminative_columns
from ..words import MessageFormatter

ENGLISH_FORMATTER = MessageFormatter()
MAX_REPORTED_CLUSTERS = 30
MAX_REPORTED_MEMBERS = 5
# Only the `MAX_REPORTED_COLUMNS` most discriminative columns of a table are printed.
MAX_REPORTED_COLUMNS = 16
DISCRIMINATIVE_COLUMN_COUNT = 5
MAX_LINE_CHARACTERS = 80
JSON_OUTPUT_HINT = "Pass -o run.json to export all values."
MEAN_SIGNIFICANT_DIGITS = 5
# At `MIN_DOMINANT_VARIANCE_FRACTION`, one column has 3 times the standard deviation of all others
# combined.
MIN_DOMINANT_VARIANCE_FRACTION = 0.9
MAX_BLOG_GIF_PIXELS = 100_000_000
# An underscore inside a word does not start emphasis, so it needs no escaping.
MARKDOWN_SYNTAX_PATTERN = re.compile(r"[][\\`*<>&$]|(?<![^\W_])_|_(?![^\W_])")


def format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_columns(table: Table) -> str:
    """Format the used and excluded columns of `table`, with the options that restore them."""
    column_list = ", ".join(table.columns)
    if len(table.columns) > MAX_REPORTED_COLUMNS:
        column_list = f"{len(table.columns):,}, from {table.columns[0]} to {table.columns[-1]}"
    used_line = f"Columns used: {column_list} ({format_count(len(table.points), 'row')})"
    if not table.metadata.excluded_columns:
        return used_line
    excluded_line = f"Excluded columns: {format_names(table.metadata.excluded_columns)}"
    hint_lines = [f"  {hint}" for hint in table.metadata.restore_hints]
    return "\n".join([used_line, excluded_line, *hint_lines])


def format_run(run: Run, all_runs: list[Run], is_auto_seed: bool) -> str:
    """Format the summary of `run`, with its init method if methods vary within `all_runs`."""
    initialization_lines = [_format_seed_choice(run)] if is_auto_seed else _format_restarts(run)
    if any(other_run.init != run.init for other_run in all_runs):
        initialization_lines.insert(0, f"With --init {run.init}:")
    lines = [
        *initialization_lines,
        get_presentation_mode(run).captions_class(run, ENGLISH_FORMATTER).format_outcome(),
        *_format_means(run),
        *_format_members(run),
        *_format_class_table(run),
    ]
    return "\n".join(lines)


def format_elbow(elbow: Elbow) -> str:
    """Format a table of the cost and the silhouette score for each K of `elbow`."""
    lines = [f"{'K':>4}  {'Cost':>12}  Silhouette"]
    for run, score in zip(elbow.runs, elbow.silhouettes, strict=True):
        score_text = "" if score is None else f"{score:10.3f}"
        annotation = "the best, as a suggestion" if run is elbow.suggested else ""
        cost_text = ENGLISH_FORMATTER.format_number(run.cost, REPORTED_DIGITS)
        lines.append(f"{run.k:>4}  {cost_text:>12}  {score_text}  {annotation}".rstrip())
    if elbow.suggested.table.scaling:
        lines.append(ENGLISH_FORMATTER("alt_standardized"))
    return "\n".join(lines)


def _format_seed_choice(run: Run) -> str:
    first_seed, *_, last_seed = run.restarts
    reason = "as none did over 1% better" if run.seed == first_seed else "which did best"
    if len(run.points) > MAX_UNSAMPLED_POINTS:
        reason += " in a short trial on a sample"
    return (
        f"Of seeds {first_seed} to {last_seed}, this is {run.seed}, {reason}. "
        f"--seed {run.seed} pins it."
    )


def _format_restarts(run: Run) -> list[str]:
    """Return one line per distinct final objective value of the restarts of `run`, with a seed."""
    if not run.restarts:
        return []
    seeds_by_objective: dict[str, list[int]] = {}
    for seed, objective in sorted(run.restarts.items(), key=lambda item: item[1]):
        objective_text = ENGLISH_FORMATTER.format_number(objective, REPORTED_DIGITS)
        seeds_by_objective.setdefault(objective_text, []).append(seed)
    lines = [f"Final {'free energy' if run.beta else 'cost'} of {len(run.restarts)} restarts:"]
    for objective_text, seeds in seeds_by_objective.items():
        lines.append(f"  {objective_text:>10}  seed {seeds[0]} ({format_count(len(seeds), 'run')})")
    return lines


def _format_means(run: Run) -> list[str]:
    """Return the lines of a table of the cluster sizes and means of `run`, in original units."""
    means = run.table.to_original_units(run.means)
    column_names = run.table.columns
    reported_cluster_count = min(len(means), MAX_REPORTED_CLUSTERS)
    column_indices = (
        range(len(column_names))
        if len(column_names) <= MAX_REPORTED_COLUMNS
        else select_discriminative_columns(run, DISCRIMINATIVE_COLUMN_COUNT)
    )
    size_column = ["Points", *(f"{size:,}" for size in run.sizes[:reported_cluster_count])]
    mean_columns = [
        [column_names[j], *map(_format_coordinate, means[:reported_cluster_count, j])]
        for j in column_indices
    ]
    lines = _format_cluster_table(size_column, *mean_columns)
    if len(column_indices) < len(column_names):
        lines.append(
            f"  These {len(column_indices)} of {len(column_names):,} columns differ most. "
            f"{JSON_OUTPUT_HINT}"
        )
    if reported_cluster_count < len(means):
        lines.append(f"  and {len(means) - reported_cluster_count} more. {JSON_OUTPUT_HINT}")
    return lines


def _format_coordinate(value: float) -> str:
    # Large values with an exact integer part, such as timestamps, use fixed-point notation.
    if 10**MEAN_SIGNIFICANT_DIGITS <= abs(value) < 2**53:
        return f"{value:.1f}"
    return f"{value:z.{MEAN_SIGNIFICANT_DIGITS}g}"


def _format_cluster_table(*columns: list[str]) -> list[str]:
    """Return the lines of a table whose `columns` each have a heading and one cell per cluster.

    Columns that would exceed MAX_LINE_CHARACTERS wrap to a new block of lines.
    """
    index_column = _align_cells_right(["Cluster", *map(str, range(len(columns[0]) - 1))])
    blocks = [index_column]
    for column in map(_align_cells_right, columns):
        if blocks[-1] is not index_column and len(blocks[-1][0] + column[0]) > MAX_LINE_CHARACTERS:
            blocks.append(index_column)
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    return [line for block in blocks for line in block]


def _align_cells_right(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [f"  {cell:>{width}}" for cell in cells]


def _format_members(run: Run) -> list[str]:
    """Return lines that name the rows nearest to each mean of `run`, if the rows have names."""
    if (row_names := run.table.row_names) is None:
        return []
    lines = ["Nearest to each mean:"]
    reported_cluster_count = min(len(run.means), MAX_REPORTED_CLUSTERS)
    rows_by_cluster = run.steps[-1].get_member_rows()[:reported_cluster_count]
    for cluster_index, row_indices in enumerate(rows_by_cluster):
        nearest_names = [
            " ".join(str(name).split()) for name in row_names[row_indices[:MAX_REPORTED_MEMBERS]]
        ]
        omitted_count = len(row_indices) - len(nearest_names)
        overflow_text = f", and {omitted_count:,} more" if omitted_count else ""
        lines.append(f"  {cluster_index}: {', '.join(nearest_names)}{overflow_text}")
    return lines


def _format_class_table(run: Run) -> list[str]:
    """Return the lines of the contingency table of the true classes and the clusters of `run`."""
    if (classes := run.table.classes) is None or len(run.means) > MAX_REPORTED_CLUSTERS:
        return []
    import pandas as pd

    counts = scores.compute_class_table(classes, run.labels, len(run.means))[:-1, :-1]
    dataframe = pd.DataFrame(counts, list(classes.names)).rename_axis(columns="Class \\ cluster")
    return [f"  {line}" for line in dataframe.to_string().splitlines()]


def format_written_paths(paths: list[Path]) -> tuple[str, str]:
    """Return a line that lists the written `paths`, and the relative URL of the last path."""
    summary_line = f"Wrote {paths[0]}"
    if len(paths) > 1:
        summary_line += f" to {paths[-1]} ({len(paths)} files)"
    # In a published post, an absolute path would be a broken link and would disclose directories.
    relative_path = paths[-1].name if paths[-1].anchor else paths[-1].as_posix()
    return summary_line, quote(relative_path, errors="replace")


def format_output_summary(animation: Animation, paths: list[Path], step: StepSelector) -> str:
    """Format the written `paths`, and the Markdown or HTML that embeds the last of them."""
    summary_line, url = format_written_paths(paths)
    suffix = paths[-1].suffix.lower()
    if suffix in (".json", ".csv"):
        return summary_line
    pixel_count = len(animation.timeline) * math.prod(animation.size)
    if suffix == ".gif" and pixel_count > MAX_BLOG_GIF_PIXELS:
        log_warning(
            f"{paths[-1]} has {pixel_count:,} pixels in all frames, which is over 100 megapixels, "
            "the limit of dev.to. Reduce --size or --max-frames."
        )
    if suffix == ".html":
        return f"{summary_line}\n{animation.iframe(src=url)}"
    if suffix == ".mp4":
        label = html.escape(animation.alt_text)
        attributes = f'controls loop muted playsinline style="max-width:100%" aria-label="{label}"'
        return f'{summary_line}\n<video src="{url}" {attributes}></video>'
    escaped_alt_text = MARKDOWN_SYNTAX_PATTERN.sub(r"\\\g<0>", animation.describe(step))
    markdown_link = f"[{escaped_alt_text}]({url})"
    if suffix == ".pdf":
        return f"{summary_line}\n{markdown_link}"
    return f"{summary_line}\n!{markdown_link}"


def log_animation_warnings(animation: Animation, shows_all_steps: bool) -> None:
    """Log the warning of each run in `animation`, and any subsampling if `shows_all_steps`."""
    mode = animation.options.mode
    for run in animation.runs:
        if warning := mode.captions_class(run, ENGLISH_FORMATTER).get_warning():
            log_warning(warning)
    if not mode.shows_half_steps:
        if animation.scene.footnote:
            log_warning(animation.scene.footnote)
        return
    displayed_step_count = len(animation.step_indices)
    if shows_all_steps and displayed_step_count < animation.step_count:
        log_warning(
            f"The output shows {displayed_step_count} of the {animation.step_count} steps. "
            "Increase --max-frames to show more."
        )


def log_scale_choice(table: Table, choice: ScaleChoice) -> None:
    """Log the automatic scaling `choice` for `table`, and the option that overrides it."""
    if choice.standardize:
        log_warning(
            f"Standardized the columns, since {choice.reason}. --no-standardize keeps the "
            "original units."
        )
    elif not table.metadata.has_known_units:
        hint = "Pass --standardize to equalize the column variances"
        log_warning(f"Kept the original units, since {choice.reason}. {hint}.")


def warn_about_dominant_column(table: Table) -> None:
    """Log a warning if one column dominates the variance of `table`.

    The figure reports the dominant column too, but only the terminal output names options.
    """
    if table.photo_shape:
        return
    description = summaries.describe_dominance(
        table, ENGLISH_FORMATTER, MIN_DOMINANT_VARIANCE_FRACTION
    )
    if description:
        log_warning(
            f"{description} Pass --standardize to equalize the column variances, "
            "or --exclude to omit a column."
        )
