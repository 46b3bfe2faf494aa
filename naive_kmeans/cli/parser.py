"""The definitions and help text of the command-line options."""

import argparse
from typing import Any, NoReturn

from .. import defaults
from ..validation import split_comma_list, to_path

COMMAND_DESCRIPTIONS = {
    "julia": "reproduce the Julia post's animation, with the same frames for the same seed",
    "animate": "animate each assign and update step of k-means, with captions",
    "elbow": "plot the cost and the silhouette score for each K",
    "explore": "write an interactive web page for placing means and stepping",
    "compare": "compare the port with a recording of the Julia original",
}
HELP_EPILOG = """\
examples:
  naive-kmeans julia                             the post's animation, as anim.gif
  naive-kmeans animate --cost                    each step on Iris, as kmeans.gif
  naive-kmeans animate my-data.csv -k 4          the same for your own table
  naive-kmeans animate blobs --seed 1,4          two local minima, side by side
  naive-kmeans animate photo -k 8                a photo in eight colors
  naive-kmeans animate -o "slides/step-{}.pdf"   one file for each step
  naive-kmeans elbow my-data.csv                 choose K
  naive-kmeans explore                           place the means yourself
  naive-kmeans compare                           check the port against 200 Julia runs
"""
DATA_HELP = f"the path of a table or a photo, or one of: {', '.join(defaults.BUILT_IN_DATASETS)}"
TRACE_HELP = "a .jsonl or .jsonl.gz file, or - for standard input (default: 200 bundled runs)"
OUTPUT_HELP = (
    "output path ending in .gif .mp4 .html .png .svg .pdf .json or .csv; can be repeated; "
    '"s{}.png" writes one image for each step'
)
DEFAULT_DATASET = "iris"
# A positional argument is specified as (name, default value, help text).
DEFAULT_POSITIONAL_ARGUMENT = ("data", DEFAULT_DATASET, f"{DATA_HELP} (default {DEFAULT_DATASET})")
POSITIONAL_ARGUMENT_BY_COMMAND = {
    "explore": ("data", None, f"{DATA_HELP} (default: a menu of data sets)"),
    "compare": ("trace", None, TRACE_HELP),
}
ALL_COMMANDS = " ".join(COMMAND_DESCRIPTIONS)
DEFAULT_OUTPUT_PATHS = {"julia": "anim.gif", "animate": "kmeans.gif", "elbow": "elbow.png"}


class Parser(argparse.ArgumentParser):
    """An argument parser that raises ValueError on a usage error instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _parse_seeds(text: str) -> list[int]:
    try:
        return [int(seed) for seed in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected comma-separated integers, got {text!r}"
        ) from None


def _parse_beta_values(text: str) -> list[float]:
    try:
        return list(dict.fromkeys(float(beta) for beta in text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected comma-separated numbers, such as 0.5,2,8, got {text!r}"
        ) from None


def _parse_k_values(text: str) -> list[int]:
    """Parse `text`, such as "3", "2,3,4" or the inclusive range "1-9", into distinct K values."""
    error_message = f"expected integers or ascending ranges, such as 2,3,4 or 1-9, got {text!r}"
    k_values: list[int] = []
    for token in text.split(","):
        start, dash, end = token.partition("-")
        try:
            k_range = range(int(start), int(end if dash else start) + 1)
        except ValueError:
            raise argparse.ArgumentTypeError(error_message) from None
        if not k_range:
            raise argparse.ArgumentTypeError(error_message)
        # Limit memory use. A truncated range still includes an invalid K, so it is rejected.
        _, max_k = defaults.INTEGER_RANGES["k"]
        k_values += k_range[: int(max_k) + 1]
    return list(dict.fromkeys(k_values))


def _parse_step_option(text: str) -> int | str:
    try:
        return text if text in ("data", "all") else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected an integer, 'data' or 'all', got {text!r}"
        ) from None


def build_parser() -> Parser:
    """Build the top-level parser, with one subparser for each command."""
    parser = Parser(
        prog="naive-kmeans",
        description="Animations that show how k-means works.",
        epilog=HELP_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    parser_by_command = {}
    for command, description in COMMAND_DESCRIPTIONS.items():
        argument_name, default, help_text = POSITIONAL_ARGUMENT_BY_COMMAND.get(
            command, DEFAULT_POSITIONAL_ARGUMENT
        )
        metavar = argument_name.upper()
        command_parser = subparsers.add_parser(
            command,
            help=description,
            description=description,
            usage=f"naive-kmeans {command} [{metavar}] [options]",
        )
        command_parser.add_argument(
            argument_name, nargs="?", default=default, metavar=metavar, help=help_text
        )
        parser_by_command[command] = command_parser
    _add_table_options(OptionGroup("input options", parser_by_command))
    _add_clustering_options(OptionGroup("clustering options", parser_by_command))
    _add_figure_options(OptionGroup("figure options", parser_by_command))
    _add_output_options(OptionGroup("output options", parser_by_command))
    return parser


class OptionGroup:
    """An argparse argument group that has the same title in the parser of each command."""

    def __init__(self, title: str, parser_by_command: dict[str, Parser]) -> None:
        self.group_by_command = {
            command: parser.add_argument_group(title)
            for command, parser in parser_by_command.items()
        }

    def add_option(self, flags: str, commands: str, **kwargs: Any) -> None:
        """Call `add_argument` with `flags` for each of `commands`. Both are space-separated."""
        for command in commands.split():
            self.group_by_command[command].add_argument(*flags.split(), **kwargs)

    def add_integer_option(self, flags: str, commands: str, description: str, default: int) -> None:
        """Add an integer option whose help text is `description` followed by `default`."""
        help_text = f"{description} (default {default})"
        self.add_option(flags, commands, help=help_text, metavar="N", type=int, default=default)


def _add_table_options(group: OptionGroup) -> None:
    group.add_option(
        "--data",
        "compare",
        help=f"{DATA_HELP} (default {DEFAULT_DATASET})",
        metavar="DATA",
        default=DEFAULT_DATASET,
    )
    group.add_option(
        "--columns",
        ALL_COMMANDS,
        help="columns to cluster, by name or by position, such as 1,3-6",
        metavar="A,B",
        type=split_comma_list,
    )
    group.add_option(
        "--exclude",
        ALL_COMMANDS,
        help="columns to omit; can be repeated",
        metavar="A,B",
        type=split_comma_list,
        action="extend",
    )
    group.add_option(
        "--header",
        ALL_COMMANDS,
        help="line number of the header, or 0 if there is none",
        metavar="N",
        type=int,
    )
    group.add_option(
        "--decimal",
        ALL_COMMANDS,
        help="decimal separator, . or , (default: detected)",
        metavar="MARK",
        choices=[".", ","],
    )
    group.add_option(
        "--encoding",
        ALL_COMMANDS,
        help="text encoding (default UTF-8)",
        metavar="NAME",
        default="UTF-8",
    )
    help_text = "scale each column to mean 0 and standard deviation 1 (default: automatic)"
    group.add_option(
        "--standardize",
        "animate elbow explore",
        help=help_text,
        action=argparse.BooleanOptionalAction,
    )
    group.add_option(
        "--classes",
        "animate elbow",
        help="true classes to compare with the clusters",
        metavar="COLUMN",
    )
    group.add_option(
        "--row-names", "animate elbow", help="label the points with this column", metavar="COLUMN"
    )


def _add_clustering_options(group: OptionGroup) -> None:
    init_method_names = ", ".join(defaults.INIT_METHODS)
    group.add_option(
        "-k",
        "julia",
        help=f"number of clusters (default {defaults.DEFAULT_K})",
        metavar="K",
        type=int,
    )
    group.add_integer_option(
        "--seed",
        "julia",
        description="argument of Julia's Random.seed!",
        default=defaults.DEFAULT_SEED,
    )
    group.add_integer_option(
        "--iterations",
        "julia compare",
        description="number of iterations",
        default=defaults.JULIA_ITERATIONS,
    )

    group.add_option("--init", "explore", help='initial means, such as "1,1 3,3"', metavar="MEANS")

    group.add_option(
        "-k",
        "elbow",
        help="values of K to try (default 1-9)",
        metavar="K",
        type=_parse_k_values,
        default="1-9",
    )
    group.add_integer_option(
        "--seed", "elbow", description="first random seed", default=defaults.DEFAULT_SEED
    )
    group.add_option(
        "--init",
        "elbow",
        help=f"initialization method: {init_method_names} (default k-means++)",
        metavar="INIT",
        default="k-means++",
    )
    group.add_integer_option(
        "--restarts",
        "elbow",
        description="number of seeds to try for each K",
        default=defaults.ELBOW_RESTARTS,
    )

    group.add_option(
        "-k",
        "animate",
        help=f"number of clusters (default {defaults.DEFAULT_K}); 2,3,4 compares three runs",
        metavar="K",
        type=_parse_k_values,
    )
    group.add_option(
        "--seed",
        "animate",
        help="random seed; 1,7 compares two runs (default: selected from 42 to 51)",
        metavar="SEED",
        type=_parse_seeds,
    )
    group.add_option(
        "--init",
        "animate",
        help=f'initialization: any of {init_method_names}, or explicit means such as "1,1 3,3" '
        "(default sample)",
        metavar="INIT",
    )
    group.add_option(
        "--restarts", "animate", help="try N seeds and keep the lowest cost", metavar="N", type=int
    )
    group.add_option(
        "--beta",
        "animate",
        help="soft k-means with stiffness B; 0.5,2,8 compares three runs",
        metavar="B",
        type=_parse_beta_values,
    )
    group.add_option(
        "--merge",
        "animate",
        help="merge the final clusters into M groups by single linkage",
        metavar="M",
        type=int,
    )
    group.add_integer_option(
        "--max-iter",
        "animate elbow",
        description="maximum number of iterations",
        default=defaults.DEFAULT_MAX_ITER,
    )


def _add_figure_options(group: OptionGroup) -> None:
    group.add_option("--title", "julia animate elbow explore", help="figure title", metavar="TEXT")
    group.add_option("--cost", "julia animate", help="add the cost curve", action="store_true")
    group.add_option(
        "--view",
        "animate elbow",
        help="two columns to plot instead of the PCA projection",
        metavar="A,B",
        type=split_comma_list,
    )
    for option_name, verb in (("show", "add"), ("hide", "remove")):
        help_text = f"{verb} any of: {', '.join(defaults.FIGURE_ELEMENTS[option_name])}"
        group.add_option(
            f"--{option_name}",
            "animate elbow",
            help=help_text,
            metavar="X,Y",
            type=split_comma_list,
            action="extend",
            default=[],
        )
    group.add_option(
        "--theme",
        "animate elbow explore",
        help="light, dark, or a TOML file",
        metavar="NAME",
        default="light",
    )
    group.add_option(
        "--axes",
        "animate elbow explore",
        help="axis labels",
        metavar="X,Y",
        type=split_comma_list,
    )
    group.add_option(
        "--names",
        "animate",
        help="names of the compared runs",
        metavar="A,B",
        type=split_comma_list,
    )
    group.add_option(
        "--per-row", "animate", help="number of runs in each row of the grid", metavar="N", type=int
    )
    group.add_option(
        "--smooth", "animate", help="interpolate the movement of the means", action="store_true"
    )


def _add_output_options(group: OptionGroup) -> None:
    help_text = "write this .html file without opening a browser (default: open explore.html)"
    group.add_option("-o --output", "explore", help=help_text, metavar="FILE", type=to_path)
    for command, default_path in DEFAULT_OUTPUT_PATHS.items():
        help_text = f"{OUTPUT_HELP} (default {default_path})"
        group.add_option(
            "-o --output",
            command,
            help=help_text,
            metavar="FILE",
            type=to_path,
            action="append",
            default=[],
        )
    group.add_option(
        "--size",
        "julia animate elbow",
        help="figure size in pixels, such as 880x440",
        metavar="WxH",
    )
    group.add_option(
        "--fps", "julia", help="steps per second (default 2)", metavar="FPS", type=float
    )
    group.add_option(
        "--fps", "animate elbow", help="steps per second (default 1)", metavar="FPS", type=float
    )
    help_text = "step of a static image: an index from 0, data, or all for a PDF (default: result)"
    group.add_option("--step", "animate", help=help_text, metavar="STEP", type=_parse_step_option)
    group.add_option(
        "--sheet",
        "animate",
        help="write a contact sheet of up to nine steps to a .png .svg or .pdf",
        metavar="FILE",
        type=to_path,
    )
    help_text = f"maximum number of steps to show (default {defaults.DEFAULT_MAX_FRAMES})"
    group.add_option("--max-frames", "animate", help=help_text, metavar="N", type=int)
