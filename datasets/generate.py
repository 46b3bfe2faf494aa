"""Generator of the synthetic data sets. Run it with `python datasets/generate.py`."""

from pathlib import Path

import numpy as np

# Each tuple holds a group's name, center, standard deviations along x and y, and point count.
GAUSSIANS_BY_DATASET = {
    "blobs": [
        ("upper", (2.0, 5.8), (0.55, 0.55), 45),
        ("lower", (2.4, 2.2), (0.55, 0.55), 45),
        ("right", (8.5, 4.0), (0.85, 0.85), 70),
    ],
    "elongated": [
        ("round", (1.5, 4.2), (0.5, 0.5), 60),
        ("long", (0.0, 0.0), (3.2, 0.35), 160),
    ],
    "uneven": [
        ("large", (0.0, 0.0), (1.7, 1.5), 260),
        ("small upper", (6.2, 1.3), (0.3, 0.3), 25),
        ("small lower", (6.2, -1.3), (0.3, 0.3), 25),
    ],
}
# Each tuple holds a group's name, center, radius, start and end angles in turns, and point count.
ARCS_BY_DATASET = {
    "moons": [
        ("upper", (0.0, 0.0), 1.0, (0.0, 0.5), 100),
        ("lower", (1.0, 0.5), 1.0, (0.5, 1.0), 100),
    ],
    "rings": [
        ("inner", (0.0, 0.0), 0.4, (0.0, 1.0), 80),
        ("outer", (0.0, 0.0), 1.2, (0.0, 1.0), 180),
    ],
}
ARC_NOISE_STD = 0.06


def write_dataset(dataset_name: str, points_by_group: dict[str, np.ndarray]) -> None:
    """Write the (N, 2) arrays in `points_by_group` to `dataset_name`.csv in this directory."""
    lines = [
        f"{x:.2f},{y:.2f},{group_name}\n"
        for group_name, points in points_by_group.items()
        for x, y in points
    ]
    Path(__file__).with_name(f"{dataset_name}.csv").write_text("x,y,group\n" + "".join(lines))


for dataset_name, gaussians in GAUSSIANS_BY_DATASET.items():
    rng = np.random.default_rng(1)
    points_by_group = {
        group_name: rng.normal(center, standard_deviations, size=(point_count, 2))
        for group_name, center, standard_deviations, point_count in gaussians
    }
    write_dataset(dataset_name, points_by_group)

for dataset_name, arcs in ARCS_BY_DATASET.items():
    rng = np.random.default_rng(1)
    points_by_group = {}
    for group_name, center, radius, (start_turns, end_turns), point_count in arcs:
        angles = 2 * np.pi * np.linspace(start_turns, end_turns, point_count)
        arc_points = center + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        points_by_group[group_name] = rng.normal(arc_points, ARC_NOISE_STD)
    write_dataset(dataset_name, points_by_group)
