"""Tests that run the scripts in `examples/` and check their results."""

import gzip
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.images import read_gif


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("script_name", ["post", "post_with_cost"])
def test_post_example_reproduces_julia_means(script_name, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = runpy.run_path(PROJECT_ROOT / "examples" / f"{script_name}.py")
    recording_path = PROJECT_ROOT / "datasets/iris-sepal-k3.jsonl.gz"
    lines = gzip.decompress(recording_path.read_bytes()).splitlines()
    records = [record for record in map(json.loads, lines) if record["seed"] == 7]
    assert namespace["means"].tolist() == records[-1]["means"]
    (gif_path,) = Path().glob("*.gif")
    assert sum(read_gif(gif_path)[1]) == 7500
    if "costs" in namespace:
        assert namespace["costs"][-1] == pytest.approx(37.0507, abs=1e-4)


def test_k_medians_example_is_more_robust_to_outliers_than_kmeans():
    namespace = runpy.run_path(PROJECT_ROOT / "examples" / "k_medians.py")
    true_center = np.array([8.5, 4])
    k_means_error = np.linalg.norm(namespace["k_means"].means[2] - true_center)
    k_medians_error = np.linalg.norm(namespace["k_medians"].means[2] - true_center)
    assert k_means_error > 2 * k_medians_error
    assert len(read_gif("k-medians.gif")[0]) > 3


def test_post_example_needs_resolve_ties_to_match_julia_for_k_5(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    source = (PROJECT_ROOT / "examples" / "post.py").read_text("utf-8")
    import_line, tie_line = re.findall(r"^#     (.*)", source, re.MULTILINE)
    for line in (import_line, tie_line):
        assert line in (PROJECT_ROOT / "docs" / "julia.md").read_text("utf-8")
    source = source.partition("    frames.append")[0]  # Omit the drawing.
    source = source.replace("K = 3", "K = 5").replace("[1, 2]", "[3, 4]")
    fixed_source = source.replace("argmin(axis=1)", f"argmin(axis=1); {import_line}; {tie_line}")
    lines = gzip.decompress((PROJECT_ROOT / "tests/data/iris-petal-k5.jsonl.gz").read_bytes())
    means_by_seed = {
        record["seed"]: record["means"] for record in map(json.loads, lines.splitlines())
    }

    def is_match(script, seed):
        namespace = {}
        exec(script.replace("SEED = 7", f"SEED = {seed}"), namespace)
        return namespace["means"].tolist() == means_by_seed[seed]

    seeds = [seed for seed, means in means_by_seed.items() if np.isfinite(means).all()]
    assert all(is_match(fixed_source, seed) for seed in seeds)
    assert not all(is_match(source, seed) for seed in seeds)
