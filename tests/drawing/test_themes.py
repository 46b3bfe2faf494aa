"""Tests that the cluster colors of the built-in themes are distinguishable."""

import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import pdist

import naive_kmeans as nk
from naive_kmeans.drawing.themes import DARK_THEME, LIGHT_THEME
from tests.helpers.images import count_pixels, read_png

IRIS = nk.load("iris")

# The matrices in `COLOR_VISION_MATRICES` act on linear RGB. The values are from Machado, Oliveira
# and Fernandes (2009), at severity 1.
COLOR_VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": [
        (0.152286, 1.052583, -0.204868),
        (0.114503, 0.786281, 0.099216),
        (-0.003882, -0.048116, 1.051998),
    ],
    "deuteranopia": [
        (0.367322, 0.860646, -0.227968),
        (0.280085, 0.672501, 0.047413),
        (-0.011820, 0.042940, 0.968881),
    ],
    "tritanopia": [
        (1.255528, -0.076749, -0.178779),
        (-0.078411, 0.930809, 0.147602),
        (0.004733, 0.691367, 0.303900),
    ],
}
# `LINEAR_RGB_TO_LMS` and `LMS_TO_OKLAB` define Ottosson's Oklab space, where a
# just-noticeable difference is about 0.02.
LINEAR_RGB_TO_LMS = [
    (0.412221, 0.536333, 0.051446),
    (0.211903, 0.680700, 0.107397),
    (0.088302, 0.281719, 0.629979),
]
LMS_TO_OKLAB = [
    (0.210454, 0.793618, -0.004072),
    (1.977998, -2.428592, 0.450594),
    (0.025904, 0.782772, -0.808676),
]


def compute_min_color_distance(colors, vision_type):
    """Compute the minimum pairwise Oklab distance of `colors` as perceived with `vision_type`."""
    srgb = to_rgba_array(list(colors))[:, :3].T
    linear_rgb = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    simulated_rgb = (COLOR_VISION_MATRICES[vision_type] @ linear_rgb).clip(0, 1)
    oklab = LMS_TO_OKLAB @ np.cbrt(LINEAR_RGB_TO_LMS @ simulated_rgb)
    return pdist(oklab.T).min()


@pytest.mark.parametrize("theme", [LIGHT_THEME, DARK_THEME], ids=["light", "dark"])
def test_cluster_colors_are_distinct_and_first_ten_are_colorblind_safe(theme):
    for vision_type in COLOR_VISION_MATRICES:
        assert compute_min_color_distance(theme.clusters[:10], vision_type) > 0.07, vision_type
    assert compute_min_color_distance(theme.clusters, "normal") > 0.06


def test_light_theme_renders_twenty_clusters_in_distinct_colors():
    pixels = read_png(nk.animate(nk.kmeans(IRIS, 20)).save("a.png")[0])
    assert all(count_pixels(pixels, color) > 20 for color in LIGHT_THEME.clusters)
