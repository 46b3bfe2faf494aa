"""Mutation testing: apply a random sample of mutants, one at a time, and count the killed ones.

usage: python tests/helpers/mutate.py SEED COUNT

It requires per-test line coverage and test durations, which this command records:

    pytest -m '' --cov=naive_kmeans --cov-context=test --junitxml=.times.xml
"""

import ast
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from coverage import CoverageData

PROJECT_ROOT = Path(__file__).parents[2]
MUTATED_PACKAGES = ("clustering", "data", "scene")
# Each mutant runs its fastest covering tests until their recorded durations exceed
# `TEST_BUDGET_SECONDS`.
TEST_BUDGET_SECONDS = 60
TIMEOUT_SECONDS = 3 * TEST_BUDGET_SECONDS
PYTEST_USAGE_ERROR_STATUS = 4
OPERATOR_PAIRS = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.And, ast.Or),
    (ast.BitAnd, ast.BitOr),
    (ast.Eq, ast.NotEq),
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
    ("min", "max"),
    ("argmin", "argmax"),
    ("any", "all"),
]
OPPOSITE_OPERATORS = dict(OPERATOR_PAIRS) | {
    opposite: operator for operator, opposite in OPERATOR_PAIRS
}


def mutate_node(node):
    """Return a mutated copy of the AST `node`, or None if no mutation applies."""
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in OPPOSITE_OPERATORS:
            return ast.BinOp(left, OPPOSITE_OPERATORS[type(operator)](), right)
        case ast.BoolOp(operator, operands):
            return ast.BoolOp(OPPOSITE_OPERATORS[type(operator)](), operands)
        case ast.Compare(left, [operator, *remaining_operators], comparators):
            operators = [OPPOSITE_OPERATORS[type(operator)](), *remaining_operators]
            return ast.Compare(left, operators, comparators)
        case ast.UnaryOp(_, operand):
            return operand
        case ast.Constant(bool(value)):
            return ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            return ast.Constant(value + 1)
        case ast.Name(name) if name in OPPOSITE_OPERATORS:
            return ast.Name(OPPOSITE_OPERATORS[name])
        case ast.Attribute(value, name) if name in OPPOSITE_OPERATORS:
            return ast.Attribute(value, OPPOSITE_OPERATORS[name])


def iter_mutants():
    """Yield `(path, node, line_numbers)` for each mutable expression in a function body.

    `line_numbers` holds the first line of the enclosing statement and of the expression.
    """
    paths = sorted(
        path
        for package in MUTATED_PACKAGES
        for path in PROJECT_ROOT.glob(f"naive_kmeans/{package}/*.py")
    )
    for path in paths:
        tree = ast.parse(path.read_bytes())
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        statements = [
            node
            for function in functions
            for node in ast.walk(function)
            if isinstance(node, ast.stmt)
        ]
        line_numbers_by_node = {}
        for statement in statements:
            for field_name, value in ast.iter_fields(statement):
                if isinstance(value, ast.expr) and field_name not in ("annotation", "returns"):
                    for node in filter(mutate_node, ast.walk(value)):
                        line_numbers_by_node[node] = statement.lineno, node.lineno
        strict_arguments = {
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.keyword) and node.arg == "strict"
        }
        for node, line_numbers in line_numbers_by_node.items():
            if node not in strict_arguments:
                yield path, node, line_numbers


def select_covering_tests(path, line_numbers):
    """Return the IDs of the fastest tests that cover `line_numbers` of `path`."""
    coverage_data = CoverageData(PROJECT_ROOT / ".coverage")
    coverage_data.read()
    contexts_by_line = coverage_data.contexts_by_lineno(str(path))
    covering_tests = {
        context.rpartition("|")[0]
        for line_number in line_numbers
        for context in contexts_by_line.get(line_number, ())
        if context
    }
    seconds_by_test = {}
    for test_case in ElementTree.parse(PROJECT_ROOT / ".times.xml").iter("testcase"):
        module_path = test_case.get("classname").replace(".", "/")
        test_id = f"{module_path}.py::{test_case.get('name')}"
        seconds_by_test[test_id] = float(test_case.get("time"))

    # Weight each parametrized case by its rank within its function, so that a function with many
    # cases does not consume the whole budget.
    case_counts = Counter()
    weighted_seconds_by_test = {}
    for test_id in sorted(covering_tests & set(seconds_by_test), key=seconds_by_test.get):
        function_id = test_id.partition("[")[0]
        case_counts[function_id] += 1
        weighted_seconds_by_test[test_id] = case_counts[function_id] * seconds_by_test[test_id]

    selected_tests = []
    total_seconds = 0
    for test_id in sorted(weighted_seconds_by_test, key=weighted_seconds_by_test.get):
        selected_tests.append(test_id)
        total_seconds += seconds_by_test[test_id]
        if total_seconds > TEST_BUDGET_SECONDS:
            break
    return selected_tests


def replace_expression(source, node, replacement):
    """Return the bytes of `source` with the expression `node` replaced by `replacement`."""
    lines = source.splitlines(keepends=True)
    prefix = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    suffix = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    return prefix + f"({replacement})".encode() + suffix


def is_mutant_killed(mutant):
    """Return whether a covering test fails with `mutant` applied, and print it if it survives."""
    path, node, line_numbers = mutant
    relative_path = path.relative_to(PROJECT_ROOT)
    replacement = ast.unparse(mutate_node(node))
    is_killed = False
    if test_ids := select_covering_tests(path, line_numbers):
        with TemporaryDirectory() as directory:
            project_copy = shutil.copytree(
                PROJECT_ROOT, f"{directory}/copy", ignore=shutil.ignore_patterns(".*")
            )
            mutated_source = replace_expression(path.read_bytes(), node, replacement)
            Path(project_copy, relative_path).write_bytes(mutated_source)
            pytest_command = [sys.executable, "-m", "pytest", "-xq", "-n0", "-m", "", *test_ids]
            process = subprocess.run(
                ["timeout", str(TIMEOUT_SECONDS), *pytest_command],
                cwd=project_copy,
                capture_output=True,
            )
        is_killed = process.returncode != 0
        # A usage error counts as a kill only if the mutant broke test collection.
        if process.returncode == PYTEST_USAGE_ERROR_STATUS:
            assert b"ERROR collecting" in process.stdout, process.stderr
    if not is_killed:
        print(f"{relative_path}:{node.lineno}: {ast.unparse(node)} → {replacement}", flush=True)
    return is_killed


if __name__ == "__main__":
    seed, sample_size = map(int, sys.argv[1:])
    mutants = list(iter_mutants())
    sampled_mutants = random.Random(seed).sample(mutants, sample_size)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        killed_count = sum(pool.map(is_mutant_killed, sampled_mutants))
    print(
        f"The tests killed {killed_count} of {sample_size} mutants, sampled from {len(mutants):,}."
    )
