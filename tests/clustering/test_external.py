"""Tests that `from_estimator` and `from_labels` present an external clustering unchanged."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import naive_kmeans as nk
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.images import (
    CLUSTER_COLORS,
    REGION_TINTS,
    count_pixels,
    crop_to_axes,
    get_axes,
    get_color_at,
    read_png,
    read_svg_text,
)

MOONS = nk.load("moons")
BLOBS = nk.load("blobs")
DBSCAN_WITH_NOISE = cluster.DBSCAN(eps=0.6).fit(BLOBS)


def render_plot_area(run):
    animation = nk.animate(run)
    return crop_to_axes(read_png(animation.save("a.png", -1)[0]), get_axes(animation))


@pytest.mark.parametrize(
    "estimator_class", [cluster.KMeans, cluster.MiniBatchKMeans, cluster.BisectingKMeans]
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_from_estimator_preserves_model_labels_and_centers(estimator_class, dtype):
    points = np.random.default_rng(0).normal(size=(21_000, 2)).astype(dtype)
    model = estimator_class(8, random_state=0).fit(points)
    run = nk.from_estimator(model, points)
    assert (run.labels == model.labels_).all() and (run.means == model.cluster_centers_).all()
    assert [step.phase for step in run.steps] == ["given"]
    if estimator_class is cluster.KMeans:
        assert run.cost == pytest.approx(model.inertia_, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "should_draw_regions", "should_draw_means"),
    [
        (cluster.KMeans(2, random_state=0), True, True),
        (GaussianMixture(2, random_state=0), False, True),
        (cluster.DBSCAN(eps=0.25), False, False),
        (cluster.AgglomerativeClustering(2), False, False),
    ],
)
def test_regions_and_mean_markers_are_drawn_only_if_model_supports_them(
    model, should_draw_regions, should_draw_means
):
    labels = model.fit_predict(MOONS)
    run = nk.from_estimator(model, MOONS)
    pixels = render_plot_area(run)
    assert (run.labels == labels).all()
    assert (count_pixels(pixels, REGION_TINTS[0]) > 5000) == should_draw_regions
    assert (count_pixels(pixels, LIGHT_THEME.ink, tolerance=20) > 20) == should_draw_means


def test_noise_is_gray_and_excluded_from_means_cost_and_silhouette():
    true_classes = nk.load("blobs", classes="group")["group"]
    run = nk.from_estimator(DBSCAN_WITH_NOISE, BLOBS, classes=true_classes)
    labels = DBSCAN_WITH_NOISE.labels_
    is_clustered = labels >= 0
    groups = BLOBS[is_clustered].groupby(labels[is_clustered])
    np.testing.assert_allclose(run.means, groups.mean())
    residuals = BLOBS[is_clustered] - groups.transform("mean")
    assert run.cost == pytest.approx((residuals**2).sum().sum())
    assert run.silhouette == pytest.approx(
        silhouette_score(BLOBS[is_clustered], labels[is_clustered])
    )
    assert run.adjusted_rand == pytest.approx(adjusted_rand_score(true_classes, labels))
    assert (run.responsibilities.sum(axis=1) == is_clustered).all()
    animation = nk.animate(run, size="1800x1000")
    pixels = read_png(animation.save("a.png", -1)[0])
    ax = get_axes(animation)
    noise_colors = {get_color_at(pixels, ax, point) for point in run.points[~is_clustered]}
    assert noise_colors == {LIGHT_THEME.unassigned}
    svg_text = read_svg_text(animation.save("a.svg")[0])
    assert f"{np.sum(~is_clustered)} grey points are noise" in svg_text


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("repeat_count", [1, 2])
def test_run_with_noise_saves_with_all_charts_in_each_format(repeat_count):
    points = pd.concat([BLOBS] * repeat_count, ignore_index=True).rename(index="p{}".format)
    labels = np.tile(DBSCAN_WITH_NOISE.labels_, repeat_count)
    classes = [0, 1, None, 2] * 40 * repeat_count
    run = nk.from_labels(points, labels, classes=classes)
    show = "silhouette,profiles,numbers,spokes,names"
    animation = nk.animate(run, cost=True, smooth=True, show=show)
    for suffix in ("gif", "pdf", "json", "csv"):
        animation.save(f"a.{suffix}")
    animation.save_sheet("sheet.png")
    assert json.loads(Path("a.json").read_text())["labels"] == labels.tolist()
    assert pd.read_csv("a.csv")["cluster"].tolist() == labels.tolist()


def test_comparison_of_kmeans_and_dbscan_names_methods_and_aligns_colors():
    dbscan_run = nk.from_estimator(cluster.DBSCAN(eps=0.2).fit(MOONS), MOONS)
    animation = nk.animate([nk.kmeans(MOONS, 2), dbscan_run])
    text = read_svg_text(animation.save("a.svg")[0])
    assert "k-means · cost" in text and "DBSCAN" in text and text.count("cost") == 1
    assert not animation.alt_text.startswith("k-means")
    pixels = read_png(animation.save("a.png", -1)[0])
    leftmost_point = MOONS.to_numpy()[MOONS.x.argmin()]
    (color,) = {
        get_color_at(pixels, get_axes(animation, panel_index), leftmost_point)
        for panel_index in (0, 1)
    }
    assert color in CLUSTER_COLORS


@pytest.mark.parametrize(
    "labels",
    [[7, 7, 10, -1], ["a", "a", "b", -1], np.array(["a", "a", "b", -1]), [0.0, 0.0, 1.0, -1.0]],
)
def test_from_labels_accepts_numeric_text_and_categorical_labels(labels):
    for input_labels in (labels, pd.Series(labels, dtype="category")):
        assert nk.from_labels([0, 2, 9, 50], input_labels).labels.tolist() == [0, 0, 1, -1]


def fit_kmeans_pipeline(*transformers):
    return make_pipeline(*transformers, cluster.KMeans(3, random_state=0)).fit(BLOBS)


@pytest.mark.parametrize(
    ("invalid_call", "message_pattern"),
    [
        (lambda: nk.from_estimator(cluster.KMeans(), BLOBS), "KMeans is not fitted"),
        (lambda: nk.from_estimator(GaussianMixture(), BLOBS), "not fitted"),
        (
            lambda: nk.from_estimator(make_pipeline(StandardScaler(), cluster.DBSCAN()), BLOBS),
            "not fit",
        ),
        (
            lambda: nk.from_estimator(fit_kmeans_pipeline(StandardScaler())[-1], BLOBS),
            "other points",
        ),
        (lambda: nk.from_estimator(DBSCAN_WITH_NOISE, BLOBS[:9]), "160 rows, but points has 9"),
        (
            lambda: nk.from_estimator(fit_kmeans_pipeline(), BLOBS["x"]),
            "2 columns, but points has 1",
        ),
        (
            lambda: nk.from_estimator(DBSCAN_WITH_NOISE, BLOBS["x"]),
            "2 columns, but points has 1.*from_labels",
        ),
        (lambda: nk.from_estimator(GridSearchCV(cluster.KMeans(), {}), BLOBS), "not fitted"),
        (lambda: nk.from_estimator(DBSCAN_WITH_NOISE.labels_, BLOBS), "from_labels"),
        (lambda: nk.from_labels(BLOBS, [1, 2]), "each of the 160 points"),
        (lambda: nk.from_labels([1, 2], [0, None]), "missing"),
        (lambda: nk.from_labels([1, 2], [-1, -1]), "all 2 points are noise"),
        (lambda: nk.draw(DBSCAN_WITH_NOISE), r"must be a Run.*from_estimator\(model, points\)"),
        (lambda: nk.animate(DBSCAN_WITH_NOISE.labels_), "must be a Run.*from_labels"),
    ],
)
def test_invalid_model_or_labels_raise_value_error(invalid_call, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        invalid_call()


def test_from_estimator_accepts_pipeline_with_identity_transformer():
    pipeline = fit_kmeans_pipeline(FunctionTransformer())
    assert (nk.from_estimator(pipeline, BLOBS).labels == pipeline[-1].labels_).all()


def test_from_estimator_accepts_duck_typed_model_without_importing_sklearn():
    script = (
        "import sys, types, naive_kmeans as nk;"
        "model = types.SimpleNamespace(predict=lambda points: points[:, 0] > 5);"
        "print(nk.from_estimator(model, [1, 2, 9]).labels, 'sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[0 0 1] False\n"


@pytest.mark.parametrize("create_array", [list, np.array, pd.Categorical, pa.array, pl.Series])
def test_text_labels_appear_in_figure(create_array):
    run = nk.from_labels([0, 2, 9, 11], create_array(["oak", "oak", "$ash$", "$ash$"]))
    text = read_svg_text(nk.animate(run).save("a.svg")[0])
    assert run.labels.tolist() == [1, 1, 0, 0] and "1: oak" in text and "0: $ash$" in text
    assert nk.from_labels([0, 2, 9], create_array([10, 10, 2])).labels.tolist() == [1, 1, 0]


TREE_HEIGHT_TABLE = pd.DataFrame({"height": [9.0, 1.0, 2.0, 8.0, 3.0], "kind": list("tsstu")})


def test_series_with_ambiguous_index_is_rejected_and_suggested_fixes_work():
    points = TREE_HEIGHT_TABLE.sort_values("height")[["height"]]
    labels = pd.Series([0, 0, 1, 2, 2])
    with pytest.raises(ValueError, match=r"labels.to_numpy\(\).*labels.reindex\(points.index\)"):
        nk.from_labels(points, labels)
    with pytest.raises(ValueError, match=r"classes.to_numpy\(\)"):
        nk.kmeans(points, classes=labels)
    assert nk.from_labels(points, labels.to_numpy()).labels.tolist() == [0, 0, 1, 2, 2]
    assert nk.from_labels(points, labels.reindex(points.index)).labels.tolist() == [0, 1, 2, 2, 0]


def test_shuffled_series_is_aligned_by_index():
    shuffled_labels = TREE_HEIGHT_TABLE["kind"].iloc[[4, 2, 0, 3, 1]]
    run = nk.from_labels(TREE_HEIGHT_TABLE[["height"]], shuffled_labels, classes=shuffled_labels)
    assert run.labels.tolist() == run.table.classes.codes.tolist() == [1, 0, 0, 1, 2]
    assert nk.from_labels(
        TREE_HEIGHT_TABLE.loc[[4, 1], ["height"]], TREE_HEIGHT_TABLE["kind"]
    ).labels.tolist() == [1, 0]


def test_from_labels_treats_all_negative_labels_as_noise():
    run = nk.from_labels([0, 2, 9, 50, 70, 90], [4, 4, 0, -1, -2, -3])
    assert (run.labels.tolist(), run.means.tolist()) == ([1, 1, 0, -1, -1, -1], [[9], [1]])


def test_from_labels_preserves_order_of_ordered_categorical():
    sizes = pd.cut(
        TREE_HEIGHT_TABLE["height"], [0, 2, 5, 10, 99], labels=["small", "medium", "large", "huge"]
    )
    run = nk.from_labels(TREE_HEIGHT_TABLE[["height"]], sizes, classes=sizes)
    assert run.labels.tolist() == [2, 0, 0, 2, 1]
    assert run.cluster_names == run.table.classes.names == ("small", "medium", "large")


def generate_datasets(seed_count):
    """Yield Gaussian blobs and log-normal data for `seed_count` seeds, then 3 built-in datasets."""
    rng = np.random.default_rng(0)
    for seed in range(seed_count):
        yield make_blobs(rng.integers(60, 300), rng.integers(2, 6), random_state=seed)[0]
        yield rng.lognormal(7, 1, (200, rng.integers(2, 6)))
    yield from (nk.load(name).to_numpy() for name in ("penguins", "iris", "blobs"))


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("estimator_class", [cluster.KMeans, GaussianMixture])
@pytest.mark.parametrize("scaler_class", [StandardScaler, MinMaxScaler])
def test_model_fitted_to_scaled_points_is_rejected_on_raw_points(estimator_class, scaler_class):
    for points in generate_datasets(seed_count=6):
        model = estimator_class(3, random_state=0).fit(scaler_class().fit_transform(points))
        with pytest.raises(
            ValueError, match=r"other points.*scaled ones.*from_labels\(points, labels"
        ):
            nk.from_estimator(model, points)


@pytest.mark.parametrize("estimator_class", [cluster.KMeans, GaussianMixture])
def test_model_with_predict_accepts_rows_outside_training_set(estimator_class):
    for points in generate_datasets(seed_count=4):
        model = estimator_class(3, random_state=0).fit(points[::3])
        single_cluster_points = points[model.predict(points) == 1]
        for rows in (points, points[1::3], points[::3][::-1], points[1:5], single_cluster_points):
            assert (nk.from_estimator(model, rows).labels == model.predict(rows)).all()


def test_from_estimator_supports_partial_fit_grid_search_mean_shift_and_precomputed_metric():
    points = BLOBS.to_numpy()
    minibatch_model = cluster.MiniBatchKMeans(3, random_state=0)
    for batch_index in range(4):
        minibatch_model.partial_fit(points[batch_index::4])
    assert (
        nk.from_estimator(minibatch_model, points).labels == minibatch_model.predict(points)
    ).all()

    search = GridSearchCV(cluster.KMeans(random_state=0), {"n_clusters": [2, 3]}, cv=2).fit(points)
    run = nk.from_estimator(search, points)
    assert run.estimator_name == "KMeans"
    assert (run.means == search.best_estimator_.cluster_centers_).all()

    mean_shift = cluster.MeanShift(bandwidth=1.5, cluster_all=False, bin_seeding=True).fit(points)
    precomputed_dbscan = cluster.DBSCAN(eps=0.6, metric="precomputed").fit(cdist(points, points))
    for model in (mean_shift, precomputed_dbscan):
        assert -1 in model.labels_
        assert (nk.from_estimator(model, points).labels == model.labels_).all()


def test_run_image_renders_noise_pixels_black():
    photo = nk.load("photo")
    labels = np.where(photo["red"] > 100, 0, -1)
    image = nk.from_labels(photo, labels).image().reshape(-1, 3)
    assert not image[labels < 0].any()
    assert (image[labels == 0] == photo[labels == 0].mean().round().to_numpy()).all()
