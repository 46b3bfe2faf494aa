"""Command-line parsing, and the validation of individual values."""

import re
from argparse import Namespace
from collections.abc import Sequence

from .. import defaults, validation
from .parser import build_parser


def parse_arguments(argv: Sequence[str]) -> Namespace | None:
    """Parse and validate `argv`. If it has no command, print the help and return None."""
    parser = build_parser()
    args = parser.parse_args(_join_negative_init_value(argv))
    if args.command is None:
        parser.print_help()
        return None
    _validate_values(args)
    return args


def _join_negative_init_value(argv: Sequence[str]) -> list[str]:
    """Rewrite `--init -1,2` as `--init=-1,2`, so that argparse does not parse -1,2 as an option."""
    joined_argv: list[str] = []
    for argument in argv:
        if joined_argv[-1:] == ["--init"] and re.match(r"-[\d.]", argument):
            joined_argv[-1] += f"={argument}"
        else:
            joined_argv.append(argument)
    return joined_argv


def _validate_values(args: Namespace) -> None:
    """Validate the values in `args` whose constraints are the same for every command."""
    option_values = {name: value for name, value in vars(args).items() if value is not None}
    for name, value in option_values.items():
        if name in defaults.INTEGER_RANGES or name in defaults.FLOAT_RANGES:
            numbers = value if isinstance(value, list) else [value]
            for number in numbers:
                validation.validate_numbers(**{name: number})
    for option_name in defaults.FIGURE_ELEMENTS:
        validation.parse_figure_elements(option_name, option_values.get(option_name))
    validation.parse_names("axes", option_values.get("axes"), expected_count=2, item_name="axis")
    if "theme" in option_values:
        validation.validate_theme(args.theme)
    if "size" in option_values:
        validation.parse_size(args.size)
