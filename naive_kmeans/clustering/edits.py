"""Detect edits to `algorithm.py` by comparing its loaded bytecode with that of `reference.py`.

The source file may differ from the loaded code: it can change without a reload, and `%autoreload`
replaces `__code__` inside an existing function object.
"""

import dis
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from .. import algorithm
from . import reference

FUNCTION_NAMES = ("assign", "update", "cost", "iterate")


def get_algorithm_function(name: str) -> Callable[..., Any]:
    """Return `algorithm.<name>`, or the reference function if it was deleted.

    The README's listing has no `cost`, so pasting it over all the functions deletes `cost`.
    """
    return getattr(algorithm, name, getattr(reference, name))


def call_unedited_function(name: str, *arguments: Any) -> Any:
    """Call `algorithm.<name>`, or the reference function if that has been edited.

    A Run recomputes labels and costs on demand, and a later edit must not change them.
    """
    function = getattr(reference, name) if is_edited(name) else get_algorithm_function(name)
    return function(*arguments)


def find_edited_functions() -> list[str]:
    return [name for name in FUNCTION_NAMES if is_edited(name)]


def is_edited(name: str) -> bool:
    """Return whether `algorithm.<name>` differs from the reference in its code or its globals."""
    function = get_algorithm_function(name)
    reference_function = getattr(reference, name)
    if not isinstance(function, FunctionType):
        return True
    if _normalize_code(function.__code__) != _normalize_code(reference_function.__code__):
        return True
    return any(
        function.__globals__.get(identifier) is not reference_function.__globals__.get(identifier)
        for identifier in reference_function.__code__.co_names
    )


@cache
def _normalize_code(code: CodeType) -> tuple[object, ...]:
    """Reduce `code` to a value that ignores docstrings, comments, annotations and local names."""
    instructions = []
    for instruction in dis.get_instructions(code):
        operand: object = instruction.arg
        if instruction.arg is not None and instruction.opcode in dis.hasconst:
            operand = repr(code.co_consts[instruction.arg])  # A docstring shifts these indices.
        instructions.append((instruction.opname, operand))
    return code.co_argcount, code.co_names, *instructions
