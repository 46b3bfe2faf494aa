"""Tests of the Run that `from_history` returns, and of how its finding is rendered."""

from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import naive_kmeans as nk
from naive_kmeans import algorithm
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.histories import (
    BUGGY_LOOP_OPTIONS,
    INITIAL_MEANS,
    IRIS_POINTS,
    MATCH_MESSAGE,
    assign_nearest_mean,
    diagnose_history,
    get_diagnosis_message,
    record_history,
    update_means,
)
from tests.helpers.images import (
    compute_panel_state,
    count_pixels,
    get_axes,
    read_gif,
    read_png,
    read_svg_text,
    read_svg_text_nodes,
    save_step_images,
)


def test_from_history_accepts_successive_scikit_learn_fits(caplog):
    models = [
        KMeans(3, init=INITIAL_MEANS, n_init=1, max_iter=iteration_count).fit(IRIS_POINTS)
        for iteration_count in range(1, 20)
    ]
    history = [INITIAL_MEANS, *((model.labels_, model.cluster_centers_) for model in models)]
    assert get_diagnosis_message(caplog, IRIS_POINTS, history).startswith(MATCH_MESSAGE)


def test_from_history_equals_kmeans_for_correct_loop():
    actual_run = nk.from_history(IRIS_POINTS, record_history())
    expected_run = nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS)
    expected_costs = [step.cost for step in expected_run.steps]
    assert [step.cost for step in actual_run.steps[: len(expected_costs)]] == expected_costs
    assert (actual_run.labels == expected_run.labels).all()


def test_from_history_accepts_half_steps_of_iterate(caplog):
    half_steps = list(islice(algorithm.iterate(IRIS_POINTS, INITIAL_MEANS), 200))
    expected_run = nk.kmeans(IRIS_POINTS, init=INITIAL_MEANS)
    iteration_count = expected_run.iterations
    for history in (half_steps, [INITIAL_MEANS, *half_steps]):
        run, message = diagnose_history(caplog, IRIS_POINTS, history)
        assert message.startswith(
            f"{MATCH_MESSAGE} The loop converges in iteration {iteration_count},"
        )
        assert f"converged in {iteration_count} iterations" in nk.animate(run).alt_text
        assert len(run.steps) <= len(expected_run.steps) + 1


def test_image_distinguishes_actual_from_expected_mean_position():
    run = nk.from_history(IRIS_POINTS, record_history(**BUGGY_LOOP_OPTIONS["first_mean_skipped"]))
    animation = nk.animate(run, size="1440x1000")
    pixels = read_png(save_step_images(animation)[2])
    ax = get_axes(animation)

    def measure_ring_coverage(position):
        """Return the fraction of a ring around `position` that has the foreground color."""
        sample_count = 90
        radius_px = 27.5
        unit_circle = np.exp(1j * np.linspace(0, 2 * np.pi, sample_count, endpoint=False))
        offsets = radius_px * np.array([unit_circle.real, unit_circle.imag])
        x, y = ax.transData.transform(position)[:, None] + offsets
        ring_pixels = pixels[(len(pixels) - y).astype(int), x.astype(int)]
        return count_pixels(ring_pixels, LIGHT_THEME.ink, tolerance=70) / sample_count

    assert measure_ring_coverage(INITIAL_MEANS[0]) > 0.9
    assert 0.4 < measure_ring_coverage((5.086, 3.223)) < 0.8
    texts = [node.text for node in read_svg_text_nodes(animation.save("a.svg", 2)[0])]
    assert {"0", "1", "2", "should be here"} <= set(texts)


@pytest.mark.slow
def test_incorrect_step_has_longest_duration_and_appears_in_default_image_and_sheet(caplog):
    def update_with_offset_in_third_iteration(points, labels, means):
        offset = 1 if np.array_equal(means, record_history()[2]) else 0
        return update_means(points, labels, means) + offset

    history = record_history(
        update=update_with_offset_in_third_iteration, layout="initial_and_pairs"
    )
    run, message = diagnose_history(caplog, IRIS_POINTS, history)
    animation = nk.animate(run)
    durations_ms = read_gif(animation.save("a.gif")[0])[1]
    assert run.finding.step == 6
    assert np.argmax(durations_ms) == 7 and max(durations_ms) >= 5000
    assert message in read_svg_text(animation.save("a.svg")[0]) and message in animation.alt_text
    assert message in read_svg_text(animation.save_sheet("sheet.svg")[0])


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("layout", ["means", "pairs"])
def test_run_with_nan_mean_renders_in_all_charts_and_formats(layout):
    history = record_history(**BUGGY_LOOP_OPTIONS["nan_mean"], layout=layout)
    run = nk.from_history(IRIS_POINTS, history, classes=[0, 1, 2] * 50)
    animation = nk.animate(
        run,
        cost=True,
        show="silhouette,profiles,coordinates,spokes,data",
        theme=PROJECT_ROOT / "examples/german.toml",
        max_frames=3,
    )
    for suffix in ("gif", "svg", "json", "csv"):
        assert animation.save(f"a.{suffix}")[0].stat().st_size > 0
    assert "Cluster 2 keine Punkte" in read_svg_text(animation.save("a.svg", run.finding.step)[0])


def test_rings_mark_exactly_the_mislabeled_points():
    def assign_labels_by_manhattan_distance(points, means):
        return cdist(points, means, "cityblock").argmin(axis=1)

    points = nk.load("blobs").to_numpy()
    history = record_history(
        points, points[:3], assign=assign_labels_by_manhattan_distance, layout="initial_and_pairs"
    )
    run = nk.from_history(points, history)
    step = run.steps[run.finding.step]
    state = compute_panel_state(nk.animate(run), run.finding.step)
    ringed_rows = state.find_switched(np.arange(len(points)))
    mislabeled_rows = np.flatnonzero(step.labels != assign_nearest_mean(points, step.means))
    assert ringed_rows.tolist() == mislabeled_rows.tolist()


def test_finding_label_does_not_overlap_means():
    for seed in range(12):
        initial_means = np.random.default_rng(seed).choice(IRIS_POINTS, 8, replace=False)
        history = record_history(
            means=initial_means,
            layout="initial_and_pairs",
            **BUGGY_LOOP_OPTIONS["first_mean_skipped"],
        )
        run = nk.from_history(IRIS_POINTS, history)
        ax = nk.draw(run, run.finding.step)
        (label,) = [text for text in ax.texts if text.get_text() == "should be here"]
        box = label.get_window_extent().padded(8)
        mean_positions = ax.transData.transform(run.steps[run.finding.step].means)
        assert box.count_contains(mean_positions) == 0, seed


def test_nan_mean_is_labeled_at_its_last_position():
    initial_means = np.array([(5, 3.5), (6.5, 3), (3.6, 1.2)])
    options = BUGGY_LOOP_OPTIONS["nan_mean"] | {"means": initial_means}
    run = nk.from_history(IRIS_POINTS, record_history(layout="initial_and_pairs", **options))
    ax = nk.draw(run, run.finding.step)
    (label,) = [text for text in ax.texts if text.get_text() == "mean 2 became NaN"]
    box = label.get_window_extent().padded(45)
    assert box.contains(*ax.transData.transform(initial_means[2]))
