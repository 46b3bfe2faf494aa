"""Tests of the heading and caption templates that are selected for each step."""

import pytest
from sklearn.cluster import KMeans

import naive_kmeans as nk
from tests.helpers.scene_output import render_text
from tests.helpers.template_keys import (
    THREE_CLUSTER_LABELS,
    THREE_CLUSTER_POINTS,
    animate_with_template_keys,
    create_run,
)

POINTS_1D = [0, 2, 10, 12]
TWO_ITERATION_KEYS = "assign | update | assign switched_ringed | update"


def create_recorded_run(*entries):
    return nk.from_history(POINTS_1D, entries)


def list_captions(animation):
    return [header.caption for header in animation.scene.panels[-1].headers.values()]


@pytest.mark.parametrize(
    ("run_factory", "expected"),
    [
        (
            lambda: nk.kmeans(POINTS_1D, init=[0, 2]),
            f"start_given | {TWO_ITERATION_KEYS} | converged cost",
        ),
        (
            lambda: nk.kmeans(POINTS_1D, init=[0, 2], max_iter=1),
            "start_given | assign | stopped cost",
        ),
        (
            lambda: nk.kmeans(POINTS_1D, init=[0, 99], max_iter=1),
            "start_given far_mean | assign far_mean | emptied stopped cost",
        ),
        (
            lambda: nk.kmeans(POINTS_1D, 4, init="k-means++"),
            "draw_first | draw_next | draw_next | start_plus_plus | assign | update"
            " | converged cost",
        ),
        (
            lambda: nk.kmeans(POINTS_1D, 4, init="partition"),
            "start_partition | update | converged cost",
        ),
        (
            lambda: nk.merge(nk.kmeans(POINTS_1D, 4), 1),
            "start_sample | assign | update | converged cost | merge | merge | merge cost_final",
        ),
        (
            lambda: nk.kmeans(POINTS_1D, init=[1, 11], beta=9),
            "start_given | soft_assign | converged_soft cost_soft",
        ),
        (
            lambda: nk.merge(nk.kmeans(POINTS_1D, init=[1, 11], beta=9), 1),
            "start_given | soft_assign | converged_soft cost_soft | merge cost_final",
        ),
        (
            lambda: nk.kmeans(
                POINTS_1D,
                init=[1, 11],
                assign=lambda points, means: abs(points - means.T).argmin(axis=1),
            ),
            "start_given | own_assign | update | converged_own cost",
        ),
        (
            lambda: create_recorded_run([0, 2], [0, 8], [1, 11]),
            "start_recorded | inferred_assign | update | inferred_assign switched_ringed"
            " | recorded_converged cost",
        ),
        (
            lambda: create_recorded_run([0, 1, 1, 1], [0, 0, 1, 1]),
            "start_labels | inferred_update | recorded_converged cost",
        ),
        (
            lambda: create_recorded_run([0, 2], ([0, 1, 1, 1], [0, 9]), ([0, 0, 1, 1], [1, 12])),
            "start_recorded | assign | finding_mean | assign switched_ringed | recorded_end cost",
        ),
        (lambda: nk.from_labels(POINTS_1D, [0, 0, 1, 1]), "given"),
        (
            lambda: nk.from_estimator(
                KMeans(2, random_state=0).fit(THREE_CLUSTER_POINTS), THREE_CLUSTER_POINTS
            ),
            "given cost",
        ),
    ],
)
def test_caption_template_matches_step_phase_and_run_type(run_factory, expected):
    captions = list_captions(animate_with_template_keys(run_factory()))
    assert " | ".join(captions) == f"data | {expected}"


def test_heading_numbers_iterations_with_initialization_as_zero():
    runs = [
        nk.kmeans(POINTS_1D, init=[0, 2], max_iter=2),
        create_recorded_run([0, 2], [0, 8], [1, 11]),
    ]
    for run, expected_status in zip(runs, ["not converged", "converged"], strict=True):
        assert [step.iteration for step in run.steps] == [0, 1, 1, 2, 2]
        *_, last_header = nk.animate(run).scene.panels[0].headers.values()
        assert last_header.heading == f"Iteration 2 · update · {expected_status}"


@pytest.mark.parametrize(
    ("run_options", "style_options", "expected"),
    [
        ({}, {}, "data"),
        ({"classes": THREE_CLUSTER_LABELS}, {}, "data_classes"),
        ({"points": THREE_CLUSTER_POINTS.repeat(2, axis=0)}, {}, "data data_stacks"),
        ({"points": THREE_CLUSTER_POINTS.repeat(4, axis=0)}, {}, "data data_stacks"),
        # From 5 coincident points upward, the footnote explains the marker size instead.
        ({"points": THREE_CLUSTER_POINTS.repeat(5, axis=0)}, {}, "data"),
        ({}, {"hide": "captions"}, ""),
    ],
)
def test_intro_caption_mentions_classes_or_coincident_points(run_options, style_options, expected):
    animation = animate_with_template_keys(create_run(**run_options), **style_options)
    assert list_captions(animation)[0] == expected


@pytest.mark.parametrize("columns", [[1, 2], [3, 4]])
def test_data_image_explains_marker_size_exactly_once(columns):
    animation = nk.animate(nk.kmeans(nk.load("iris", columns)))
    assert render_text(animation, "data").count("Larger markers") == 1


def test_caption_formats_negative_free_energy_with_unicode_minus():
    assert "free energy −" in render_text(nk.animate(nk.kmeans(nk.load("iris"), beta=0.5)), -1)


def test_caption_omits_rings_when_plot_is_hidden():
    animation = nk.animate(nk.kmeans(nk.load("iris")), cost=True, hide="plot")
    assert "points switch cluster." in animation.describe(3)
