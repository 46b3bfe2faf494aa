"""Tests of footnotes, run names and alt text."""

import numpy as np
import pandas as pd
import pytest

import naive_kmeans as nk
from tests.helpers.template_keys import (
    THREE_CLUSTER_LABELS,
    THREE_CLUSTER_POINTS,
    animate_with_template_keys,
    create_run,
)

RANDOM_POINTS = np.random.default_rng(0).normal(size=(2001, 4))


@pytest.mark.parametrize(
    ("points", "run_options", "style_options", "expected"),
    [
        (RANDOM_POINTS[:50, :2], {}, {}, ""),
        (RANDOM_POINTS[:50, :2] * 9, {"standardize": True}, {}, "standardized_ticks"),
        (RANDOM_POINTS[:50, 0] * 9, {"standardize": True}, {}, "standardized_ticks"),
        (RANDOM_POINTS[:50], {"standardize": True}, {}, "view_components standardized"),
        (RANDOM_POINTS[:50], {}, {"view": [1, 2]}, "view_first_two"),
        (RANDOM_POINTS[:50], {}, {"view": [2, 1]}, "view_two"),
        (RANDOM_POINTS[:50, :2] * (9, 1), {"standardize": False}, {}, "dominant"),
        (RANDOM_POINTS[:50, :2] * (3, 1), {}, {}, ""),
        (RANDOM_POINTS[:9, :2].repeat(5, axis=0), {}, {}, "stacks"),
        (RANDOM_POINTS[:9, :2].repeat(4, axis=0), {}, {}, ""),
        (np.vstack([RANDOM_POINTS[:50, :2], (99, 99)]), {}, {}, "outliers"),
        (RANDOM_POINTS[:, :2], {"classes": np.arange(2001) % 2}, {}, "classes_crowded"),
        (RANDOM_POINTS[:2000, :2], {"classes": np.arange(2000) % 13}, {}, "classes_repeat"),
        (RANDOM_POINTS[:2000, :2], {"classes": np.arange(2000) % 12}, {}, ""),
        (RANDOM_POINTS[:50], {}, {"hide": "captions"}, ""),
        (RANDOM_POINTS[:50], {}, {"hide": "plot", "cost": True}, ""),
    ],
)
def test_footnote_explains_projection_scaling_and_markers(
    points, run_options, style_options, expected
):
    run = nk.kmeans(points, max_iter=1, **run_options)
    assert animate_with_template_keys(run, **style_options).scene.footnote == expected


def test_footnote_counts_outliers_along_either_axis():
    points = np.vstack([nk.load("blobs"), (900, 4), (5, -900), (900, 900)])
    assert "3 points lie far" in nk.animate(nk.kmeans(points)).scene.footnote


@pytest.mark.parametrize(
    ("first_options", "second_options", "expected"),
    [
        ({"k": 2}, {"k": 3}, ["K = 2", "K = 3"]),
        ({"seed": 1}, {"seed": 2}, ["seed 1", "seed 2"]),
        ({"k": 2, "seed": 1}, {"k": 3, "seed": 2}, ["K = 2, seed 1", "K = 3, seed 2"]),
        ({"k": 2, "restarts": 2}, {"k": 3, "seed": 9, "restarts": 2}, ["K = 2", "K = 3"]),
        ({}, {"beta": 2}, ["hard", "β = 2"]),
        ({}, {"standardize": True}, ["as measured", "standardized"]),
        ({}, {"init": "spread"}, ["random start", "even start"]),
        ({}, {"cost": lambda *_: 1}, ["ordinary rules", "own rules"]),
        ({}, {}, ["run 1", "run 2"]),
    ],
)
def test_run_names_contain_only_differing_settings(first_options, second_options, expected):
    runs = [
        nk.kmeans(THREE_CLUSTER_POINTS, **options) for options in (first_options, second_options)
    ]
    panels = nk.animate(runs).scene.panels
    assert [next(iter(panel.headers.values())).name for panel in panels] == expected


@pytest.mark.parametrize(
    ("run_factory", "style_options", "step", "expected"),
    [
        (create_run, {}, None, "alt"),
        (create_run, {}, "data", "alt_data"),
        (create_run, {}, 1, "alt_step"),
        (create_run, {"cost": True, "hide": "plot"}, None, "alt_charts"),
        (lambda: nk.kmeans(nk.load("blobs")), {}, None, "alt_named"),
        (lambda: nk.kmeans(nk.load("photo"), max_iter=1), {}, None, "alt_photo"),
        (lambda: nk.kmeans(nk.load("photo"), max_iter=1), {}, "data", "alt_photo_data"),
        (lambda: nk.kmeans(nk.load("photo"), max_iter=1), {}, 1, "alt_photo_step"),
        (lambda: nk.from_labels(THREE_CLUSTER_POINTS, THREE_CLUSTER_LABELS), {}, 0, "alt_given"),
        (lambda: nk.elbow(THREE_CLUSTER_POINTS, [1, 2]), {}, None, "alt_elbow"),
        (lambda: nk.elbow(THREE_CLUSTER_POINTS, [1, 2]), {}, 1, "alt_step"),
        (lambda: nk.elbow(THREE_CLUSTER_POINTS, [1, 2]), {"hide": "plot"}, 2, "alt_curves"),
    ],
)
def test_alt_text_template_matches_figure_type_and_step(run_factory, style_options, step, expected):
    animation = animate_with_template_keys(run_factory(), **style_options)
    assert animation.describe(step).split()[0] == expected


@pytest.mark.parametrize(("names", "start"), [(None, "Column 2 "), (["a", "pH", "c"], "pH ")])
def test_dominance_sentence_capitalizes_only_a_generated_name(names, start):
    points = np.random.default_rng(0).normal(size=(30, 3)) * (1, 100, 1)
    run = nk.kmeans(pd.DataFrame(points, columns=names) if names else points)
    assert f"{start}alone decides" in nk.animate(run).scene.footnote
