"""A line-by-line translation of the Julia post "Naïve k-means". It writes anim.gif."""

import io

import imageio.v3 as iio
import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist

from naive_kmeans import load
from naive_kmeans.julia.rand import random_rows

# With this seed, K and pair of columns, the means are bit-identical to Julia's. With others, such
# as SEED = 42 or K = 5, a point may be equidistant from two means, and rounding decides its label.
# To match Julia then, add this import, and this line after `argmin`:
#     from naive_kmeans.julia.ties import resolve_ties
#     labels = resolve_ties(points, means, labels)
SEED = 7

iris = load("iris", columns=[1, 2])  # Load the data set, and select two features.
points = iris.to_numpy()  # The shape is (N, 2). Julia stores the transpose, (2, N).
K = 3  # K is the number of clusters.


def plot_clusters(points: np.ndarray, means: np.ndarray, labels: np.ndarray) -> np.ndarray:
    figure, ax = plt.subplots(figsize=(6, 4))
    ax.set_title("Naïve k-means")
    colors = np.array([f"C{k}" for k in range(K)])  # Use matplotlib's first K default colors.
    ax.scatter(points[:, 0], points[:, 1], c=colors[labels], edgecolors="black")
    ax.scatter(means[:, 0], means[:, 1], c=colors, edgecolors="black", marker="X", s=220, lw=2)
    png_buffer = io.BytesIO()
    figure.savefig(png_buffer)
    plt.close(figure)
    return iio.imread(png_buffer.getvalue())


# Initialize each mean to a randomly sampled point.
means = points[random_rows(SEED, len(points), K)]

frames = []
for _ in range(15):
    # Compute the squared distance from each point to each mean. The shape is (N, K).
    distances = cdist(points, means, "sqeuclidean")

    # 1. Assign each point to the cluster with the nearest mean.
    labels = distances.argmin(axis=1)

    # 2. Update each mean to the average of its cluster's points.
    for k in range(K):
        members = points[labels == k]
        means[k] = members.mean(axis=0)

    frames.append(plot_clusters(points, means, labels))

iio.imwrite("anim.gif", frames, duration=500, loop=0)  # Show each frame for 500 ms.
