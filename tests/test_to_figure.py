"""Tests of `Animation.to_figure`, which returns a static image as a matplotlib Figure."""

import io

import matplotlib.style
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure
from PIL import Image

import naive_kmeans as nk
from naive_kmeans.drawing.fonts import use_default_rc_params
from tests.helpers.images import (
    CLUSTER_COLORS,
    count_differing_pixels,
    find_mean_marker_color,
    read_png,
)

BLOBS = nk.load("blobs")
RUN = nk.kmeans(BLOBS, seed=1)
ANIMATION_FACTORIES = {
    "cost": lambda: nk.animate(RUN, cost=True, title="Blobs", size="1000x600"),
    "grid": lambda: nk.animate([RUN, nk.kmeans(BLOBS, 2)], theme="dark", show="silhouette"),
    "elbow": lambda: nk.animate(nk.elbow(BLOBS, range(1, 5), standardize=True)),
    "rasterized": lambda: nk.animate(nk.kmeans(np.random.default_rng(0).normal(size=(3000, 2)))),
}


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("step", [None, 1])
@pytest.mark.parametrize("name", ANIMATION_FACTORIES)
def test_figure_matches_saved_image_under_any_style(name, step):
    animation = ANIMATION_FACTORIES[name]()
    with matplotlib.style.context("ggplot"):
        figure = animation.to_figure(step)
    with use_default_rc_params():
        figure.savefig("figure.png")
    expected_pixels = read_png(io.BytesIO(animation.png(step)))
    assert count_differing_pixels(read_png("figure.png"), expected_pixels, tolerance=30) == 0


def test_figure_saves_transparent_image_at_any_dpi():
    animation = nk.animate(RUN)
    animation.to_figure().savefig("a.webp", dpi=300, transparent=True)
    with Image.open("a.webp") as image:
        assert image.size == tuple(3 * length for length in animation.size)
        assert image.getpixel((0, 0))[3] == 0
        assert image.getpixel((image.width // 2, image.height // 2))[3] == 255


def test_figure_uses_original_units_for_standardized_run():
    run = nk.kmeans(nk.load("penguins", ["bill_length_mm", "body_mass_g"]), standardize=True)
    figure = nk.animate(run).to_figure()
    figure.savefig("a.png")
    pixels = read_png("a.png")
    colors = [find_mean_marker_color(pixels, figure.axes[0], mean) for mean in run.original_means]
    assert colors == list(CLUSTER_COLORS[:3])


def test_to_figure_returns_independent_figure_that_ipython_displays():
    animation = nk.animate(RUN)
    expected_png = animation.png()
    figure = animation.to_figure()
    figure.clear()
    assert isinstance(figure, Figure) and animation.to_figure().axes
    assert animation.png() == expected_png
    assert "image/png" in DisplayFormatter().format(animation.to_figure("data"))[0]


def test_to_figure_rejects_all_steps():
    with pytest.raises(ValueError, match="step must be 'data' or an integer"):
        nk.animate(RUN).to_figure("all")
