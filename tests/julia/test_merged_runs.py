"""Tests that the repr and the rendered images of a Julia run match its `steps`."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import naive_kmeans as nk
from naive_kmeans.drawing.themes import POST
from tests.helpers.images import read_svg_text

IRIS = nk.load("iris")


def count_cluster_colors(image):
    pixels = np.asarray(image.convert("RGB"), int)
    colors = [list(bytes.fromhex(color[1:])) for color in POST.clusters[:4]]
    return sum(np.sum(np.abs(pixels - color).max(axis=2) < 8) > 50 for color in colors)


def test_repr_reports_first_iteration_without_label_changes():
    assert "converged at iteration 5 of 15," in repr(nk.julia_kmeans(IRIS))
    assert "not converged at iteration 3," in repr(nk.julia_kmeans(IRIS, iterations=3))


@pytest.mark.parametrize("group_count", [1, 2])
def test_merged_run_ends_with_one_color_per_group(group_count):
    animation = nk.animate(nk.merge(nk.julia_kmeans(IRIS), group_count))
    assert animation.step_indices == [*range(2, 31, 2), *range(31, 34 - group_count)]
    with Image.open(animation.save("a.png")[0]) as image:
        assert count_cluster_colors(image) == group_count
    with Image.open(animation.save("a.gif")[0]) as image:
        assert count_cluster_colors(image) == 3
        image.seek(image.n_frames - 1)
        assert count_cluster_colors(image) == group_count


def test_merge_step_is_not_described_as_unchanged_or_skipped():
    animation = nk.animate(nk.merge(nk.julia_kmeans(IRIS), 2))
    assert "Nothing has changed" in animation.describe(30)
    assert "2 groups" in animation.describe(31)
    assert "Nothing has changed" not in animation.describe(31)
    assert "Skipped" not in Path(animation.save("a.html")[0]).read_text("utf-8")


def test_cost_curve_ends_at_cost_of_merged_run():
    run = nk.merge(nk.julia_kmeans(IRIS), 2)
    assert "66.65" in read_svg_text(nk.animate(run, cost=True).save("a.svg")[0])
