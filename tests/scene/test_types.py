"""Tests of the keys that identify the content of a panel's charts."""

from itertools import pairwise

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.clustering.scores import SilhouetteScorer
from naive_kmeans.scene.types import ChartKind, to_value_key
from tests.helpers.images import compute_panel_state, crop_to_axes, get_axes
from tests.helpers.scene_output import render_pixels

POINTS = np.random.default_rng(1).normal(size=(40, 2))
CLASSES = np.where(POINTS[:, 0] > 0, "right", "left")
RUN_FACTORIES = {
    "hard": lambda: nk.kmeans(POINTS, 3, seed=0),
    "soft": lambda: nk.kmeans(POINTS, 3, seed=0, beta=2),
    "partition": lambda: nk.kmeans(POINTS, 3, seed=0, init="partition"),
    "merged": lambda: nk.merge(nk.kmeans(POINTS, 4, seed=0), 2),
    "julia": lambda: nk.julia_kmeans(POINTS, iterations=12),
}


def test_value_key_compares_values_and_shapes():
    values = np.array([1.0, np.nan])
    assert to_value_key([values, float("nan")]) == to_value_key([values.copy(), float("nan")])
    assert len({to_value_key(array) for array in (values, values[None], values + 1)}) == 3


@pytest.mark.parametrize("run_name", RUN_FACTORIES)
def test_color_source_has_the_labels_of_each_step(run_name):
    run = RUN_FACTORIES[run_name]()
    animation = nk.animate(run)
    for step_index, step in enumerate(run.steps):
        color_source = compute_panel_state(animation, step_index).get_color_source(np.arange(40))
        assert np.array_equal(color_source.labels, step.labels)


def test_interpolated_frames_differ_in_chart_key_but_not_in_color_key():
    animation = nk.animate(RUN_FACTORIES["hard"](), smooth=True)
    states = [compute_panel_state(animation, 2, fraction) for fraction in (0.2, 0.7, 1)]
    assert len({state.compute_chart_key(ChartKind.SCATTER) for state in states}) == 3
    assert {state.color_key for state in states} == {compute_panel_state(animation, 1).color_key}


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("run", "chart_index", "kind"),
    [
        (nk.julia_kmeans(POINTS, iterations=8), 0, ChartKind.SCATTER),
        (nk.kmeans(POINTS, 2, seed=0, classes=CLASSES), 1, ChartKind.CLASSES),
    ],
)
def test_chart_keys_are_equal_exactly_if_pixels_are_equal(run, chart_index, kind):
    animation = nk.animate(run)
    ax = get_axes(animation, chart_index=chart_index)
    step_indices = animation.step_indices[-7:]
    keys = [compute_panel_state(animation, index).compute_chart_key(kind) for index in step_indices]
    images = [crop_to_axes(render_pixels(animation, index), ax) for index in step_indices]
    are_keys_equal = [key == next_key for key, next_key in pairwise(keys)]
    assert are_keys_equal == [np.array_equal(*image_pair) for image_pair in pairwise(images)]
    assert set(are_keys_equal) == {True, False}


def test_silhouettes_are_computed_once_per_distinct_labeling(monkeypatch):
    scored_labelings = []
    compute_scores = SilhouetteScorer.compute_scores

    def record_labeling(scorer, labels):
        scored_labelings.append(tuple(labels))
        return compute_scores(scorer, labels)

    monkeypatch.setattr(SilhouetteScorer, "compute_scores", record_labeling)
    run = RUN_FACTORIES["julia"]()
    compute_panel_state(nk.animate(run, show="silhouette"), len(run.steps) - 1)
    assert sorted(scored_labelings) == sorted({tuple(step.labels) for step in run.steps[1:]})
