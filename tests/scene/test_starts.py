"""Tests of the diamonds that mark the initial means."""

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.images import crop_pixels_around, read_png, read_svg_text

BLOBS = nk.load("blobs")
FOOTNOTE = "marks where each mean started"
INITIAL_MEANS = [(4.5, 7), (5, 1), (6.5, 6)]  # No point or final mean is near these positions.


def count_marked_positions(animation, positions, step=None):
    """Count the `positions` at which the image has a white center inside a dark outline."""
    figure = animation.to_figure(step)
    figure.savefig("a.png")
    crops = [crop_pixels_around(read_png("a.png"), figure.axes[0], xy, 7) for xy in positions]
    return sum(crop[7, 7].min() == 255 and np.sum(crop.max(axis=2) < 90) > 20 for crop in crops)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("group_count", [3, 2])
def test_show_starts_marks_initial_means_also_after_a_merge(group_count):
    run = nk.merge(nk.kmeans(BLOBS, init=INITIAL_MEANS), group_count)
    assert count_marked_positions(nk.animate(run, show="starts"), INITIAL_MEANS) == 3
    assert count_marked_positions(nk.animate(run, show="starts"), INITIAL_MEANS, "data") == 0
    assert count_marked_positions(nk.animate(run), INITIAL_MEANS) == 0


def test_show_starts_uses_position_of_standardized_means():
    run = nk.kmeans(BLOBS, standardize=True, seed=4)
    positions = run.table.to_original_units(run.steps[0].means)
    assert count_marked_positions(nk.animate(run, show="starts"), positions) == 3


@pytest.mark.slow_except(2)
@pytest.mark.parametrize(
    ("options", "has_starts"),
    [
        ("--seed 1,4", True),
        ("--init sample,spread", True),
        ("--seed 1,4 --hide starts", False),
        ("--seed 1,4 --step 2", False),
        ("-k 2,3", False),  # The automatic seeds differ.
        ("--beta 0.5,2", False),
        ("--show starts --step 2", True),
    ],
)
def test_initial_means_are_shown_by_default_when_comparing_initializations(
    run_cli, options, has_starts
):
    assert run_cli("animate", "blobs", *options.split(), "-o", "a.svg").status == 0
    assert (FOOTNOTE in read_svg_text("a.svg")) == has_starts


def test_external_run_has_no_initial_mean_markers():
    run = nk.from_labels(BLOBS, nk.kmeans(BLOBS).labels)
    assert FOOTNOTE not in read_svg_text(nk.animate(run, show="starts").save("a.svg")[0])
