"""JSON export of runs."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..algorithm import Floats
from ..clustering.run import Run, Step


def write_json(path: Path, runs: Sequence[Run], *, with_silhouette: bool, as_list: bool) -> None:
    records = [_serialize_run(run, with_silhouette) for run in runs]
    text = json.dumps(records if as_list else records[0], allow_nan=False)
    path.write_text(text + "\n")


def _serialize_run(run: Run, with_silhouette: bool) -> dict[str, object]:
    record: dict[str, object] = {
        "columns": run.table.columns,
        "rows": run.table.rows.tolist(),
        "labels": run.labels.tolist(),
        "means": _to_json_numbers(run.means),
        "cost": _to_json_numbers(run.cost),
        "converged": run.converged,
        "steps": [_serialize_step(step, is_soft=run.beta is not None) for step in run.steps],
        "k": run.k,
    }
    if cluster_labels := run.numeric_labels or run.cluster_names:
        record["cluster_labels"] = cluster_labels
    if run.adjusted_rand is not None:
        record["adjusted_rand"] = run.adjusted_rand
    if run.original_means is not None:
        record["original_means"] = _to_json_numbers(run.original_means)
    if with_silhouette:
        record["silhouette"] = run.silhouette
    return record


def _serialize_step(step: Step, is_soft: bool) -> dict[str, object]:
    soft_fields = {"free_energy": _to_json_numbers(step.free_energy)} if is_soft else {}
    return {
        "iteration": step.iteration,
        "phase": step.phase,
        "means": _to_json_numbers(step.means),
        "cost": _to_json_numbers(step.cost),
        **soft_fields,
    }


def _to_json_numbers(numbers: Floats | float | None) -> object:
    """Convert `numbers` to Python floats, with None for NaN, which JSON cannot represent."""
    array = np.array(numbers, dtype=float)
    return np.where(np.isnan(array), np.array(None), array).tolist()
