"""A theme that renders each template as its key, so that tests can assert which one is selected."""

import re

import numpy as np

import naive_kmeans as nk
from naive_kmeans.words import ENGLISH_TEMPLATES

THREE_CLUSTER_POINTS = np.array(
    [(0, 0), (1, 1), (2, 0), (9, 5), (10, 7), (12, 4), (20, 1), (21, 3.0)]
)
THREE_CLUSTER_LABELS = [0, 0, 0, 1, 1, 1, 2, 2]
# The placeholders in `NESTED_PLACEHOLDER_PATTERN` contain other templates, so they are preserved.
NESTED_PLACEHOLDER_PATTERN = re.compile(r"\{(?:heading|name|outcomes|step)\}")
KEY_TEMPLATES = {
    key: " ".join([key, *dict.fromkeys(NESTED_PLACEHOLDER_PATTERN.findall(str(template)))])
    for key, template in ENGLISH_TEMPLATES.items()
}
KEY_THEME = {"words": KEY_TEMPLATES | {"decimal_mark": ".", "thousands_mark": ","}}


def create_run(points=THREE_CLUSTER_POINTS, **options):
    """Cluster `points` with K = 2 from fixed initial means."""
    return nk.kmeans(points, init=THREE_CLUSTER_POINTS[[0, 7]] + (0, 0.5), **options)


def animate_with_template_keys(runs, **options):
    return nk.animate(runs, theme=KEY_THEME, **options)
