"""Baselines in scikit-learn and matplotlib for the elbow method and for color quantization.

usage: sklearn_baseline.py elbow TABLE COLUMN_COUNT
       sklearn_baseline.py photo PHOTO INITIAL_MEANS
"""

import sys

import matplotlib
import numpy as np

matplotlib.use("agg")
import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

SILHOUETTE_SAMPLE_SIZE = 2000


def plot_elbow(table_path: str, column_count: str) -> None:
    """Fit K = 1 to 9, and plot the best clustering, the inertias and the silhouette scores."""
    points = np.loadtxt(table_path, delimiter=",", skiprows=1, usecols=range(int(column_count)))
    sample_size = SILHOUETTE_SAMPLE_SIZE if len(points) > SILHOUETTE_SAMPLE_SIZE else None
    models = [KMeans(k, n_init=10, random_state=42).fit(points) for k in range(1, 10)]
    scores = [
        silhouette_score(points, model.labels_, sample_size=sample_size, random_state=0)
        for model in models[1:]
    ]
    best_model = models[1 + int(np.argmax(scores))]

    figure, axes = plt.subplot_mosaic("ab;ac", figsize=(8.8, 5.2))
    for k in range(best_model.n_clusters):
        axes["a"].plot(*points[best_model.labels_ == k, :2].T, "o", markersize=2, markeredgewidth=0)
    axes["b"].plot(range(1, 10), [model.inertia_ for model in models], "o-")
    axes["c"].plot(range(2, 10), scores, "o-")
    figure.savefig("baseline.png", dpi=100)


def plot_quantized_photo(photo_path: str, initial_means_text: str) -> None:
    """Quantize the colors of `photo_path`, and plot the result next to a sample of its pixels."""
    image = plt.imread(photo_path)
    pixels = image.reshape(-1, 3).astype(float)
    initial_means = np.array([mean.split(",") for mean in initial_means_text.split()], float)
    model = KMeans(len(initial_means), init=initial_means, n_init=1).fit(pixels)
    palette = model.cluster_centers_ / 255

    figure, (image_ax, scatter_ax) = plt.subplots(1, 2, figsize=(9.6, 4.8))
    image_ax.imshow(palette[model.labels_].reshape(image.shape))
    sample_indices = np.random.default_rng(0).choice(len(pixels), 2000)
    scatter_ax.scatter(*pixels[sample_indices, :2].T, s=6, c=palette[model.labels_[sample_indices]])
    figure.savefig("baseline.png", dpi=100)


PLOT_FUNCTIONS_BY_COMMAND = {"elbow": plot_elbow, "photo": plot_quantized_photo}
PLOT_FUNCTIONS_BY_COMMAND[sys.argv[1]](*sys.argv[2:])
