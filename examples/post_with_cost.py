"""A variant of post.py that also plots the cost of each iteration. It writes anim-cost.gif."""

import io

import imageio.v3 as iio
import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist

from naive_kmeans import load
from naive_kmeans.julia.rand import random_rows

SEED = 7  # Other settings may need the tie-breaking that post.py describes.

iris = load("iris", columns=[1, 2])  # Load the data set, and select two features.
points = iris.to_numpy()  # The shape is (N, 2). Julia stores the transpose, (2, N).
K = 3  # K is the number of clusters.
ITERATION_COUNT = 15


def plot_clusters(
    points: np.ndarray, means: np.ndarray, labels: np.ndarray, costs: list[float]
) -> np.ndarray:
    figure, (ax, cost_ax) = plt.subplots(1, 2, figsize=(9, 4), width_ratios=[2, 1], layout="tight")
    ax.set_title("Naïve k-means")
    colors = np.array([f"C{k}" for k in range(K)])  # Use matplotlib's first K default colors.
    ax.scatter(points[:, 0], points[:, 1], c=colors[labels], edgecolors="black")
    ax.scatter(means[:, 0], means[:, 1], c=colors, edgecolors="black", marker="X", s=220, lw=2)
    cost_ax.plot(range(1, len(costs) + 1), costs, "o-", color="black")
    cost_ax.set(title=f"Cost {costs[-1]:.2f}", xlabel="Iteration")
    cost_ax.set(xlim=(0, ITERATION_COUNT + 1), ylim=(0, 1.1 * costs[0]))
    png_buffer = io.BytesIO()
    figure.savefig(png_buffer)
    plt.close(figure)
    return iio.imread(png_buffer.getvalue())


# Initialize each mean to a randomly sampled point.
means = points[random_rows(SEED, len(points), K)]

frames = []
costs = []
for _ in range(ITERATION_COUNT):
    # Compute the squared distance from each point to each mean. The shape is (N, K).
    distances = cdist(points, means, "sqeuclidean")

    # 1. Assign each point to the cluster with the nearest mean.
    labels = distances.argmin(axis=1)

    # 2. Update each mean to the average of its cluster's points.
    for k in range(K):
        members = points[labels == k]
        means[k] = members.mean(axis=0)

    # The cost is the within-cluster sum of squared distances. Neither step can increase it.
    costs.append(float(np.sum((points - means[labels]) ** 2)))

    frames.append(plot_clusters(points, means, labels, costs))

iio.imwrite("anim-cost.gif", frames, duration=500, loop=0)  # Show each frame for 500 ms.
