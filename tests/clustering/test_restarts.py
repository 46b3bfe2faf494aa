"""The cases in which one run replaces all restarts."""

import sys
from unittest.mock import patch

import pytest

import naive_kmeans as nk

kmeans_module = sys.modules[nk.kmeans.__module__]
POINTS = [0, 0, 0, 1, 1, 5, 9, 9]


@pytest.mark.parametrize(
    ("options", "expected_run_count"),
    [
        ({"k": 1}, 1),
        ({"k": 1, "beta": 1}, 1),
        ({"k": 1, "update": lambda points, labels, means: means}, 5),
        ({"k": 3}, 5),
        ({"k": 4}, 1),
        ({"k": 4, "init": "k-means++"}, 1),
        ({"k": 4, "init": "partition", "max_iter": 1}, 5),
    ],
)
def test_restarts_are_skipped_only_if_all_seeds_give_one_objective(options, expected_run_count):
    with patch.object(kmeans_module, "run_lloyd", wraps=kmeans_module.run_lloyd) as run_lloyd:
        run = nk.kmeans(POINTS, seed=0, restarts=5, **options)
    assert run_lloyd.call_count == expected_run_count
    assert run.restarts == {
        seed: nk.kmeans(POINTS, seed=seed, **options).steps[-1].objective for seed in range(5)
    }
