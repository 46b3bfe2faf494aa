"""Bundling of JavaScript modules into one script, because ES module imports need a server.

The modules share one scope in the bundle, so only named imports and unique names are supported.
"""

import posixpath
import re
from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import NamedTuple

IMPORT_PATTERN = re.compile(
    r'^import \{(?P<names>(?:\s*\w+,)*(?:\s*\w+)?)\s*\} from "(?P<path>\.[^"]*)";\n', re.MULTILINE
)
DECLARATION_PATTERN = re.compile(
    r"^(?P<export>export )?(?P<declaration>(?:async function|function\*?|class|const|let|var) "
    r"(?P<names>\w+|\{[^}]*\}|\[[^]]*\]))",
    re.MULTILINE,
)
MODULE_SYNTAX_PATTERN = re.compile(r"^(?:import|export)\b.*|\bimport[(.].*", re.MULTILINE)
# A comment after code is kept, because only a parser could distinguish it from a string.
INDENT_OR_COMMENT_LINE_PATTERN = re.compile(r"^\s*(//.*|/\*((?!\*/).)*\*/)\n|^\s+", re.MULTILINE)


class Module(NamedTuple):
    """The code of one module without its module syntax, and its top-level names."""

    code: str
    declared_names: list[str]
    exported_names: set[str]
    imported_names_by_path: dict[str, set[str]]


def bundle_modules(entry_path: str, read_source: Callable[[str], str]) -> str:
    """Return one script of the module `entry_path`, preceded by all modules that it imports.

    Raise ValueError if the script would not behave like the modules.
    """
    module_by_path: dict[str, Module] = {}
    pending_paths = [entry_path]
    for path in pending_paths:
        if path not in module_by_path:
            module_by_path[path] = _parse_module(path, read_source(path))
            pending_paths += module_by_path[path].imported_names_by_path
    _validate_names(module_by_path)
    graph = {path: module.imported_names_by_path for path, module in module_by_path.items()}
    # For an import cycle, `static_order` raises CycleError, which is a ValueError.
    return "".join(module_by_path[path].code for path in TopologicalSorter(graph).static_order())


def minify_source(source: str) -> str:
    """Remove the indentation, and the lines that contain only a comment."""
    return INDENT_OR_COMMENT_LINE_PATTERN.sub("", source)


def _parse_module(path: str, source: str) -> Module:
    imported_names_by_path: dict[str, set[str]] = {}
    for match in IMPORT_PATTERN.finditer(source):
        imported_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["path"]))
        imported_names_by_path.setdefault(imported_path, set()).update(_list_names(match))
    declarations = list(DECLARATION_PATTERN.finditer(source))

    code = minify_source(
        DECLARATION_PATTERN.sub(r"\g<declaration>", IMPORT_PATTERN.sub("", source))
    )
    if unsupported_syntax := MODULE_SYNTAX_PATTERN.search(code):
        raise ValueError(f"{path} has an unsupported import or export: {unsupported_syntax[0]}")
    for line in code.splitlines():
        if line.count("`") % 2:
            raise ValueError(f"{path} has an unsupported multi-line template literal: {line}")
    return Module(
        code=code,
        declared_names=[name for match in declarations for name in _list_names(match)],
        exported_names={
            name for match in declarations if match["export"] for name in _list_names(match)
        },
        imported_names_by_path=imported_names_by_path,
    )


def _list_names(match: re.Match[str]) -> list[str]:
    return re.findall(r"\w+\b(?!:)", match["names"])  # In `{ key: name }`, only `name` is bound.


def _validate_names(module_by_path: dict[str, Module]) -> None:
    """Raise ValueError if a name is declared twice, or is imported but not exported."""
    path_by_name: dict[str, str] = {}
    for path, module in module_by_path.items():
        for name in module.declared_names:
            if name in path_by_name:
                raise ValueError(f"{path_by_name[name]} and {path} both declare {name}")
            path_by_name[name] = path
        for imported_path, names in module.imported_names_by_path.items():
            if missing_names := sorted(names - module_by_path[imported_path].exported_names):
                raise ValueError(
                    f"{path} imports {', '.join(missing_names)}, which {imported_path} "
                    "does not export"
                )
