"""Generator of the gallery images in this directory. Run it with `python gifs/make.py`.

The script uses only the public API and scikit-learn's DBSCAN, so any section can be copied as an
example.
"""

import runpy
from contextlib import chdir
from pathlib import Path

from sklearn.cluster import DBSCAN

import naive_kmeans as nk

output_directory = Path(__file__).resolve().parent
iris = nk.load("iris")
blobs = nk.load("blobs")
elongated = nk.load("elongated")

# Reproduce the Julia original's animation, with and without the cost chart.
julia_run = nk.julia_kmeans(iris, k=3, seed=42)
nk.animate(julia_run).save(output_directory / "julia.gif")
nk.animate(julia_run).save(output_directory / "julia-frame.png")
nk.animate(julia_run, cost=True).save(output_directory / "julia-cost.gif")

# With seed 32, an empty cluster causes a NaN mean in the Julia original.
nk.animate(nk.julia_kmeans(iris, seed=32)).save(output_directory / "julia-collapse.gif")

# Show the assign and update steps separately, as an animation and as a contact sheet.
half_step_animation = nk.animate(nk.kmeans(iris, k=3), cost=True)
half_step_animation.save(output_directory / "half-steps.gif")
half_step_animation.save_sheet(output_directory / "sheet.png")

# The worked example has four points, so its steps can be computed by hand.
example_points = nk.load("worked-example")
example_run = nk.kmeans(example_points, init=[(1, 1), (3, 3)])
nk.animate(example_run, cost=True, fps=0.5).save(output_directory / "worked-example.gif")

# Seeds 1 and 4 converge to different local minima.
local_minimum_runs = [nk.kmeans(blobs, seed=seed) for seed in (1, 4)]
nk.animate(local_minimum_runs).save(output_directory / "local-minima.gif")

# The third cluster is empty after the first assign step.
empty_cluster_run = nk.kmeans(example_points, init=[(1, 1), (3, 3), (5, 1)])
nk.animate(empty_cluster_run, fps=0.5).save(output_directory / "empty-cluster.gif")

# K = 2 splits the elongated cluster. Merging five clusters into two groups recovers it.
nk.animate(nk.kmeans(elongated, k=2)).save(output_directory / "elongated.gif")
merged_run = nk.merge(nk.kmeans(elongated, k=5), 2)
nk.animate(merged_run).save(output_directory / "elongated-merged.gif")

# Run soft k-means below and above the critical β at which the means separate.
for file_stem, beta in (("soft-low", 0.5), ("soft-high", 4)):
    soft_run = nk.kmeans(iris, beta=beta)
    nk.animate(soft_run, cost=True, max_frames=24).save(output_directory / f"{file_stem}.gif")

# Use the dark theme, and interpolate the means between steps.
partition_run = nk.kmeans(blobs, init="partition", seed=4)
smooth_animation = nk.animate(partition_run, cost=True, theme="dark", smooth=True)
smooth_animation.save(output_directory / "smooth-dark.gif")

# The k-means++ animation has a frame for each sampled initial mean.
nk.animate(nk.kmeans(blobs, init="k-means++")).save(output_directory / "plus-plus.gif")

# Choose K with the elbow method.
nk.animate(nk.elbow(blobs)).save(output_directory / "elbow.png")

# Compare clusterings of raw and standardized columns.
bill_and_mass = nk.load("penguins", ["bill_length_mm", "body_mass_g"])
scaling_runs = [
    nk.kmeans(bill_and_mass, restarts=10, standardize=should_standardize)
    for should_standardize in (False, True)
]
scaling_animation = nk.animate(scaling_runs, names=["As measured", "Standardized"])
scaling_animation.save(output_directory / "standardizing.png")

# Compare the clusters with the ground-truth classes.
penguins = nk.load("penguins", ["bill_length_mm", "flipper_length_mm"], classes="species")
species_run = nk.kmeans(penguins, restarts=10, standardize=True)
nk.animate(species_run, show="data").save(output_directory / "classes.png")

# Compare k-means (top row) with DBSCAN (bottom row) on data sets where k-means fails.
k_and_eps_by_dataset = {
    "moons": (2, 0.2),
    "rings": (2, 0.4),
    "elongated": (2, 1.2),
    "uneven": (3, 0.9),
}
kmeans_runs = []
dbscan_runs = []
for dataset_name, (k, eps) in k_and_eps_by_dataset.items():
    points = nk.load(dataset_name)
    kmeans_runs.append(nk.kmeans(points, k, restarts=10))
    dbscan_runs.append(nk.from_estimator(DBSCAN(eps=eps).fit(points), points))
nk.animate(kmeans_runs + dbscan_runs).save(output_directory / "shapes.png")

# Characterize the clusters with feature profiles, silhouette scores and mean images.
profile_run = nk.kmeans(nk.load("penguins"), seed=48, standardize=True)
profile_animation = nk.animate(profile_run, show="profiles,silhouette", hide="plot")
profile_animation.save(output_directory / "profiles.png")
digits_run = nk.kmeans(nk.load("digits"), k=10, restarts=10)
digits_animation = nk.animate(digits_run, show="images", hide="plot", max_frames=16)
digits_animation.save(output_directory / "digits.gif")

# Quantize a photo to 8 colors, then compare 2 and 4 colors with the original.
photo = nk.load("photo")
nk.animate(nk.kmeans(photo, k=8, seed=50), max_frames=12).save(output_directory / "photo.gif")
palette_runs = [nk.kmeans(photo, k) for k in (2, 4)]
nk.animate(palette_runs, show="data").save(output_directory / "palettes.png")

# The example script writes its GIF to the working directory.
with chdir(output_directory):
    runpy.run_path("../examples/annotations.py")
