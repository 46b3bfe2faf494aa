"""Default values and limits. NumPy is not imported, so that usage errors are reported faster."""

import math
import os
import sys

DEFAULT_K = 3
DEFAULT_SEED = 42
JULIA_ITERATIONS = 15
DEFAULT_MAX_ITER = 300
DEFAULT_MAX_FRAMES = 60
INIT_METHODS = ("sample", "spread", "partition", "k-means++")
BUILT_IN_DATASETS = (
    "iris",
    "worked-example",
    "blobs",
    "elongated",
    "moons",
    "rings",
    "uneven",
    "penguins",
    "digits",
    "photo",
)
ELBOW_K_VALUES = range(1, 10)
ELBOW_RESTARTS = 10
FIGURE_ELEMENTS = {
    "show": (
        "spokes",
        "numbers",
        "coordinates",
        "grid",
        "starts",
        "names",
        "data",
        "silhouette",
        "profiles",
        "images",
    ),
    "hide": (
        "regions",
        "trails",
        "starts",
        "rings",
        "means",
        "captions",
        "axes",
        "plot",
        "cost",
        "silhouette",
    ),
}
THEME_NAMES = ("light", "dark")
CPU_COUNT = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

# Imports dominate a short command, and allocate many long-lived objects but no garbage. The
# command-line and worker processes therefore raise the generation 0 threshold from 700 to
# `GC_THRESHOLD`.
GC_THRESHOLD = 500_000

# Outside `MIN_MAGNITUDE` to `MAX_MAGNITUDE`, sums of squares overflow or underflow float64.
MAX_MAGNITUDE = 1e140
MIN_MAGNITUDE = 1e-140

# Each key is the unit that `validation.check_limit` prints after the limit.
SIZE_LIMIT_BY_UNIT = {
    "bytes of table": 1_000_000_000,
    "bytes of recording": 250_000_000,
    "rows": 20_000_000,
    "columns": 5_000,
    "responsibilities": 50_000_000,
    # The N × N × D limit bounds a merge that uses pairwise distances.
    "for N × N × D": 4_000_000_000_000,
    "pixels in a photo": 85_000_000,
    "classes": 30,
    "values of K": 50,
    "runs": 12,
    "pixels per animation frame": 4096 * 4096,
    "pixels": 3_000_000_000,
}
# Each value is (description, inclusive minimum, inclusive maximum).
FLOAT_RANGES = {
    "beta": ("a finite number above 0", math.ulp(0), sys.float_info.max),
    "fps": ("a number from 0.01 to 1,000", 0.01, 1000),
}
# Each value is (inclusive minimum, inclusive maximum).
INTEGER_RANGES: dict[str, tuple[float, float]] = {
    "k": (1, 1_000),
    "seed": (0, math.inf),
    "header": (0, 20_000_000),
    "iterations": (1, 10_000),
    "max_iter": (1, math.inf),
    "restarts": (1, 10_000),
    "merge": (1, 1_000),
    "max_frames": (2, math.inf),
    "per_row": (1, math.inf),
    "workers": (0, 32),
    "width": (160, 8_192),
    "height": (120, 8_192),
}
