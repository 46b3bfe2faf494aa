"""Tests of custom assign, update and cost functions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans import algorithm
from tests.helpers.images import (
    REGION_TINTS,
    get_axes,
    get_color_at,
    read_png,
    read_svg_text,
    save_step_images,
)
from tests.helpers.k_medians import (
    K_MEDIANS_FUNCTIONS,
    assign_labels_by_manhattan_distance,
    compute_manhattan_cost,
    update_medians,
)

IRIS = nk.load("iris")
SIX_POINTS = [(0, 0), (1, 0), (8, 0), (20, 1), (21, 3), (40, 2)]


def test_k_medians_functions_converge_to_cluster_medians():
    run = nk.kmeans(SIX_POINTS, init=[(0, 0), (20, 0)], **K_MEDIANS_FUNCTIONS)
    assert run.means.tolist() == [[1, 0], [21, 2]]
    assert run.cost == 30
    assert run.converged


def test_custom_update_works_with_default_assign():
    run = nk.kmeans(IRIS, init=IRIS.iloc[[0, 50, 100]], update=update_medians)
    np.testing.assert_allclose(run.means, [(5.0, 3.4), (6.7, 3.0), (5.8, 2.7)])


def test_custom_update_may_modify_means_in_place():
    def update_means_in_place(points, labels, means):
        means[:] = algorithm.update(points, labels, means)
        return means

    actual_means = [
        step.means.tolist() for step in nk.kmeans(IRIS, update=update_means_in_place).steps
    ]
    expected_means = [step.means.tolist() for step in nk.kmeans(IRIS).steps]
    assert actual_means == expected_means


def test_damped_update_continues_until_means_converge():
    def update_means_with_damping(points, labels, means):
        return (means + algorithm.update(points, labels, means)) / 2

    run = nk.kmeans(SIX_POINTS, init=[(0, 0), (20, 0)], update=update_means_with_damping)
    np.testing.assert_allclose(run.means, [(3, 0), (27, 2)], atol=1e-3)


def test_custom_functions_work_with_partition_init_restarts_and_merge():
    run = nk.merge(nk.kmeans(IRIS, 4, init="partition", restarts=3, **K_MEDIANS_FUNCTIONS), 2)
    assert run.cost == compute_manhattan_cost(run.points, run.labels, run.means)
    assert (run.means == update_medians(run.points, run.labels, run.means)).all()


def test_animation_regions_and_captions_reflect_custom_functions():
    points = [(0, 0), (10, 6), (0, 6), (10, 0)]
    run = nk.kmeans(points, init=[(1, 1), (9, 4)], **K_MEDIANS_FUNCTIONS)
    animation = nk.animate(run, cost=True, smooth=True, fps=10)
    for suffix in ("gif", "mp4", "html", "pdf", "json"):
        assert animation.save(f"a.{suffix}")[0].stat().st_size > 0
    positions = np.array([(3.9, 4.3), (3, 6), (6.1, 0.8), (7, 0), (0, 3), (10, 3)])
    expected_labels = assign_labels_by_manhattan_distance(positions, run.steps[0].means)
    assert (expected_labels != algorithm.assign(positions, run.steps[0].means)).any()
    pixels = read_png(save_step_images(animation)[0])
    actual_colors = [get_color_at(pixels, get_axes(animation), position) for position in positions]
    assert actual_colors == [REGION_TINTS[label] for label in expected_labels]
    svg_paths = save_step_images(animation, "svg").values()
    svg_text = " ".join(read_svg_text(path) for path in svg_paths)
    assert not any(term in svg_text for term in ("nearest", "average", "squared"))


def test_assign_that_depends_on_all_points_keeps_labels_and_disables_regions(caplog):
    def split_at_median(points, means):
        return (points[:, 0] > np.median(points[:, 0])).astype(int)

    run = nk.kmeans(IRIS, 2, assign=split_at_median)
    expected_labels = split_at_median(run.points, None)[:10]
    assert (run.steps[1].get_membership(np.arange(10)) == expected_labels).all()
    animation = nk.animate(run)
    pixels = read_png(animation.save("a.png", -1)[0])
    assert get_color_at(pixels, get_axes(animation), (7.7, 2.2)) == "#ffffff"
    assert "No regions" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message_pattern"),
    [
        (
            {"assign": lambda points, means: 1 / 0},
            r"iteration 1, the custom assign function raised ZeroDiv.*test_step_functions.py",
        ),
        (
            {"assign": lambda points, means: cdist(points, means).argmin(axis=0)},
            r"shape \(3,\).*\(150,\).*axis=1",
        ),
        (
            {"assign": lambda points, means: cdist(points, means).min(axis=1)},
            "float64 values.*argmin",
        ),
        (
            {"assign": lambda points, means: cdist(points, means).argmin(axis=1) + 1},
            "from 1 to 3.*from 0 to 2",
        ),
        ({"assign": "cityblock"}, "assign must be a function"),
        ({"update": lambda points, labels, means: None}, "update function returned None"),
        (
            {"update": lambda points, labels, means: means.mean(axis=1)},
            r"shape \(3,\).*shape \(3, 2\)",
        ),
        (
            {"update": lambda points, labels, means: means * np.nan},
            r"cluster 0, which has \d+ points.*finite",
        ),
        ({"update": lambda points, labels: points}, "update function raised TypeError.*shapes"),
        (
            {"cost": lambda points, labels, means: points},
            "iteration 1, the custom cost function.*one number",
        ),
        ({"cost": compute_manhattan_cost, "beta": 1}, "beta=1 cannot be combined with a custom"),
    ],
)
def test_invalid_custom_function_raises_error_that_describes_bug(arguments, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        nk.kmeans(IRIS, **arguments)


def test_invalid_update_error_names_empty_cluster():
    with pytest.raises(ValueError, match="Cluster 2 has no points"):
        nk.kmeans([0, 1, 2, 9], init=[0, 9, 99], update=lambda points, labels, means: means[:2])


def test_kmeans_warns_when_custom_cost_increases(caplog):
    nk.kmeans(IRIS, cost=lambda *arguments: -algorithm.cost(*arguments))
    assert "cost increased" in caplog.text
    assert "in the update step of iteration 1" in caplog.text


def test_kmeans_stops_at_cycle_and_reports_first_difference(caplog):
    def update_means_in_reverse_order(points, labels, means):
        return algorithm.update(points, labels, means)[::-1]

    run = nk.kmeans(SIX_POINTS, init=[(0, 0), (20, 0)], update=update_means_in_reverse_order)
    assert (run.converged, run.cycle_start, run.iterations) == (False, 2, 4)
    assert "iteration 4 starts from the same means as iteration 2" in caplog.text
    assert "In iteration 1, mean 0 is at" in caplog.text
    assert "never converge" in read_svg_text(nk.animate(run).save("a.svg", -1)[0])
