"""Tests of the placement of text in side charts."""

from itertools import pairwise

import numpy as np
import pytest

import naive_kmeans as nk
from tests.helpers.environment import PROJECT_ROOT


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(("dataset_name", "k"), [("uneven", range(1, 4)), ("digits", range(2, 8))])
def test_elbow_curve_never_crosses_its_label(dataset_name, k):
    animation = nk.animate(nk.elbow(nk.load(dataset_name), k, restarts=2))
    for step in (None, len(k) - 1):
        figure = animation.to_figure(step)
        figure.draw_without_rendering()
        for ax in figure.axes[::2]:  # The scatter plot is between the two curves.
            (line,) = ax.lines
            (label,) = [text for text in ax.texts if text.get_transform() == ax.transData]
            vertices = ax.transData.transform(line.get_xydata())
            samples = np.linspace(vertices[:-1], vertices[1:], 200).reshape(-1, 2)
            assert label.get_window_extent().count_contains(samples) == 0, (step, label)


def test_profile_numbers_have_a_gap_in_narrow_german_table():
    run = nk.kmeans(nk.load("penguins"), 4, standardize=True)
    theme_path = PROJECT_ROOT / "examples" / "german.toml"
    figure = nk.animate(run, show="profiles", theme=theme_path, size="720x400").to_figure()
    figure.draw_without_rendering()
    row_texts = [text for text in figure.axes[1].texts if text.get_position()[1] == -3.5]
    assert len(row_texts) == 4
    for first, second in pairwise(row_texts):
        gap_px = second.get_window_extent().x0 - first.get_window_extent().x1
        assert gap_px > 0.7 * first.get_fontsize() * figure.dpi / 72
