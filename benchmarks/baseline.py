"""Baseline for the GIF benchmarks: a k-means animation in optimized, plain matplotlib.

The script updates one edgeless Line2D per cluster in place, which is much faster than `scatter`.
The writer is called directly, because FuncAnimation would draw each frame twice.
The animation has no captions, Voronoi regions, rings or trails.

usage: baseline.py TABLE K FRAMES FRAMES_PER_ITERATION WIDTH HEIGHT OUTPUT
"""

import sys

import matplotlib
import numpy as np

matplotlib.use("agg")
import matplotlib.pyplot as plt
from matplotlib.animation import PillowWriter
from scipy.spatial.distance import cdist

table_path, *integer_arguments, output_path = sys.argv[1:]
k, frame_count, frames_per_iteration, width_px, height_px = map(int, integer_arguments)
points = np.loadtxt(table_path, delimiter=",", skiprows=1, usecols=(0, 1))
means = points[np.random.default_rng(42).choice(len(points), k, replace=False)]

figure, ax = plt.subplots(figsize=(width_px / 100, height_px / 100), dpi=100)
ax.set_title("Naïve k-means")
ax.update_datalim([points.min(axis=0), points.max(axis=0)])
marker_size_pt = 6 if len(points) < 2000 else 2
cluster_artists = [
    ax.plot([], [], "o", markersize=marker_size_pt, markeredgewidth=0)[0] for _ in range(k)
]
colors = [artist.get_color() for artist in cluster_artists]
mean_markers = ax.scatter(
    means[:, 0], means[:, 1], s=100, c=colors, marker="X", edgecolors="k", zorder=3
)

writer = PillowWriter(fps=2)
with writer.saving(figure, output_path, dpi=100):
    for frame_index in range(frame_count):
        if frame_index % frames_per_iteration == 0:
            labels = cdist(points, means, "sqeuclidean").argmin(axis=1)
            for cluster_index, artist in enumerate(cluster_artists):
                members = points[labels == cluster_index]
                means[cluster_index] = members.mean(axis=0)
                artist.set_data(*members.T)
        mean_markers.set_offsets(means)
        writer.grab_frame()
