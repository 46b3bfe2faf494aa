"""`from_estimator` and `from_labels` select the correct rows, columns and label values."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, Birch, KMeans, SpectralClustering
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import naive_kmeans as nk
from tests.helpers.images import (
    REGION_TINTS,
    count_pixels,
    crop_to_axes,
    get_axes,
    read_png,
    read_svg_text,
)

IRIS_PETAL_TABLE = nk.load("iris", ["petal_length", "petal_width"])
MOONS = nk.load("moons")
PENGUINS = nk.load("penguins")


def create_kmeans(k=3, **options):
    return KMeans(k, random_state=0, **options)


def generate_overlapping_points():
    yield MOONS.to_numpy()
    for seed in range(4):
        yield make_moons(200, noise=0.1, random_state=seed)[0]
        yield make_blobs(200, 3, center_box=(-2, 2), random_state=seed)[0]


@pytest.mark.parametrize("scaler_class", [StandardScaler, MinMaxScaler])
def test_scaling_mismatch_is_rejected_in_both_directions(scaler_class):
    for raw_points in generate_overlapping_points():
        scaled_points = scaler_class().fit_transform(raw_points)
        for fitted_points, input_points in (
            (scaled_points, raw_points),
            (raw_points, scaled_points),
        ):
            model = create_kmeans(5).fit(fitted_points)
            with pytest.raises(ValueError, match="fitted to other points"):
                nk.from_estimator(model, input_points)


def test_model_of_principal_components_is_rejected_on_original_points():
    points = StandardScaler().fit_transform(MOONS)
    with pytest.raises(ValueError, match="other units"):
        nk.from_estimator(create_kmeans(4).fit(PCA().fit_transform(points)), points)


@pytest.mark.parametrize("model", [create_kmeans(), Birch(n_clusters=3)])
def test_from_estimator_accepts_held_out_rows_sorted_by_class(model):
    points = nk.load("iris").to_numpy()
    model.fit(points[::2])
    assert np.mean(model.predict(points[1::2]) != model.labels_) > 0.05
    assert (nk.from_estimator(model, points[1::2]).labels == model.predict(points[1::2])).all()


def test_fit_with_one_iteration_is_accepted():
    points = nk.load("blobs").to_numpy()
    for seed in range(20):
        model = KMeans(3, init="random", n_init=1, max_iter=1, random_state=seed).fit(points)
        for rows in (points, points[::2]):
            assert (nk.from_estimator(model, rows).labels == model.predict(rows)).all()


@pytest.mark.parametrize("model", [DBSCAN(eps=0.25), AgglomerativeClustering(2)])
def test_model_without_predict_rejects_unseen_or_reordered_rows(model):
    points, _ = make_moons(300, noise=0.06, random_state=0)
    model.fit(points[:150])
    for rows in (points[150:], points[:150][::-1]):
        with pytest.raises(ValueError, match="other points, or to the same rows in another order"):
            nk.from_estimator(model, rows)
    for rows in (points[:150], points[:150] * [3, 50] + 7):
        assert (nk.from_estimator(model, rows).labels == model.labels_).all()


def test_dbscan_rejects_unseen_or_reordered_rows_sorted_by_class():
    points, _ = make_moons(400, noise=0.05, shuffle=False, random_state=0)
    with pytest.raises(ValueError, match="other points"):
        nk.from_estimator(DBSCAN(eps=0.25).fit(points[::2]), points[1::2])


def test_concentric_clusters_are_accepted():
    points = nk.load("rings")
    model = SpectralClustering(2, gamma=10, random_state=0).fit(points)
    assert (nk.from_estimator(model, points).labels == model.labels_).all()


@pytest.mark.parametrize("name", ["cluster", "Clusters", "segment", "kmeans"])
def test_from_labels_excludes_column_equal_to_labels(name, caplog):
    dataframe = IRIS_PETAL_TABLE.assign(**{name: create_kmeans().fit_predict(IRIS_PETAL_TABLE) + 1})
    for points in (dataframe, dataframe.to_numpy(), pl.DataFrame(dataframe.to_dict("list"))):
        assert np.array_equal(nk.from_labels(points, dataframe[name]).points, IRIS_PETAL_TABLE)
    assert f"Excluded columns: {name}" in caplog.text
    nk.animate(nk.from_labels(dataframe, dataframe[name])).save("a.csv")
    assert pd.read_csv("a.csv")[name].tolist() == dataframe[name].tolist()


def test_from_labels_keeps_single_column_equal_to_labels():
    assert nk.from_labels([0, 0, 1], [0, 0, 1]).points.shape == (3, 1)


@pytest.mark.parametrize("fitted_points", [IRIS_PETAL_TABLE, IRIS_PETAL_TABLE.to_numpy()])
@pytest.mark.parametrize(
    "model",
    [
        create_kmeans(),
        GaussianMixture(3, random_state=0),
        DBSCAN(eps=0.2),
        make_pipeline(StandardScaler(), create_kmeans()),
    ],
)
def test_from_estimator_excludes_column_equal_to_labels(model, fitted_points):
    labels = model.fit_predict(fitted_points)
    run = nk.from_estimator(model, IRIS_PETAL_TABLE.assign(segment=labels))
    assert run.table.columns == tuple(IRIS_PETAL_TABLE) and (run.labels == labels).all()


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(), create_kmeans()],
        [StandardScaler(), PCA(2), create_kmeans()],
        [PCA(2), GaussianMixture(3, random_state=0)],
        [StandardScaler(), "passthrough", DBSCAN(eps=0.6)],
        [StandardScaler().set_output(transform="pandas"), make_pipeline(PCA(3), create_kmeans())],
    ],
)
def test_from_estimator_preserves_pipeline_labels_and_untransformed_points(steps):
    pipeline = make_pipeline(*steps)
    labels = pipeline.fit_predict(PENGUINS)
    for points in (PENGUINS, PENGUINS.to_numpy(), PENGUINS.iloc[:, ::-1].assign(year=2007)):
        run = nk.from_estimator(pipeline, points)
        assert np.array_equal(run.points, PENGUINS) and (run.labels == labels).all()
        np.testing.assert_allclose(run.means[0], PENGUINS[labels == 0].mean())


def test_pipeline_is_drawn_without_regions():
    def count_region_pixels(model):
        animation = nk.animate(nk.from_estimator(model.fit(IRIS_PETAL_TABLE), IRIS_PETAL_TABLE))
        return count_pixels(
            crop_to_axes(read_png(animation.save("a.png")[0]), get_axes(animation)), REGION_TINTS[0]
        )

    assert count_region_pixels(create_kmeans()) > 5000
    assert count_region_pixels(make_pipeline(StandardScaler(), create_kmeans())) < 500


def test_dominant_column_is_reported_only_for_model_of_original_points():
    def get_footnote(model):
        return nk.animate(nk.from_estimator(model.fit(PENGUINS), PENGUINS)).scene.footnote

    assert "of the distance" in get_footnote(create_kmeans())
    assert "of the distance" not in get_footnote(make_pipeline(StandardScaler(), create_kmeans()))


def test_from_estimator_accepts_grid_search_over_pipeline_that_encodes_text():
    dataframe = IRIS_PETAL_TABLE.assign(site=["north", "south"] * 75, CustomerID=range(150))
    encoder = make_column_transformer(
        (StandardScaler(), list(IRIS_PETAL_TABLE)), (OneHotEncoder(), ["site"])
    )
    search = GridSearchCV(make_pipeline(encoder, create_kmeans()), {}, cv=2).fit(dataframe)
    run = nk.from_estimator(search, dataframe)
    assert (
        run.table.columns == tuple(IRIS_PETAL_TABLE)
        and (run.labels == search.predict(dataframe)).all()
    )


def test_pipeline_rejects_points_that_are_already_scaled():
    pipeline = make_pipeline(StandardScaler(), create_kmeans()).fit(IRIS_PETAL_TABLE)
    with pytest.raises(ValueError, match="other points"):
        nk.from_estimator(pipeline, pipeline[:-1].transform(IRIS_PETAL_TABLE))


@pytest.mark.parametrize("has_names", [True, False])
def test_model_uses_identifier_column_that_it_was_fitted_to(has_names):
    dataframe = IRIS_PETAL_TABLE.assign(CustomerID=np.arange(1, 151))
    model = create_kmeans().fit(dataframe if has_names else dataframe.to_numpy())
    run = nk.from_estimator(model, dataframe.assign(name=[f"n{index}" for index in range(150)]))
    assert run.table.columns == tuple(dataframe) and (run.means == model.cluster_centers_).all()
    assert run.table.row_names[1] == "n1"


def test_model_selects_its_columns_from_wider_dataframe():
    dataframe = nk.load("iris", ["sepal_width", "petal_width", "petal_length"], classes="species")
    model = create_kmeans().fit(IRIS_PETAL_TABLE)
    run = nk.from_estimator(model, dataframe)
    assert run.table.columns == tuple(IRIS_PETAL_TABLE) and (run.labels == model.labels_).all()
    assert run.adjusted_rand > 0.8
    with pytest.raises(ValueError, match="lacks the fitted columns petal_length"):
        nk.from_estimator(model, dataframe[["petal_width", "sepal_width"]])


@pytest.mark.slow_except(3)
@pytest.mark.parametrize("dtype", [int, float, str])
@pytest.mark.parametrize("show", ["numbers", "silhouette", "profiles", "images", "classes"])
def test_figures_show_callers_numeric_labels(dtype, show):
    points, true_labels = make_blobs(60, 9, centers=3, random_state=0)
    labels = np.array([701, 702, 711])[true_labels].astype(dtype)
    run = nk.from_labels(points, labels, classes=true_labels if show == "classes" else None)
    options = {"classes": {}, "images": {"show": "images,numbers", "hide": "plot"}}
    text = read_svg_text(nk.animate(run, **options.get(show, {"show": show})).save("a.svg")[0])
    assert all(label in text for label in ("701", "702", "711"))
    assert "701.0" not in text and ": 701" not in text
    assert (run.labels == true_labels).all()


def test_csv_and_json_contain_callers_numeric_labels():
    animation = nk.animate(nk.from_labels([0, 2, 9, 50], [1, 1, 11, -1]))
    assert pd.read_csv(animation.save("a.csv")[0])["cluster"].tolist() == [1, 1, 11, -1]
    record = json.loads(animation.save("a.json")[0].read_text())
    assert (record["labels"], record["cluster_labels"]) == ([0, 0, 1, -1], ["1", "11"])


@pytest.mark.parametrize("noise_label", [-0.5, -1e-9, -np.inf, "-0.5", "\N{MINUS SIGN}1"])
def test_fractional_or_textual_negative_label_is_noise(noise_label):
    run = nk.from_labels([0, 2, 9, 50], [-0.0, -0.0, 1.5, noise_label])
    assert run.labels.tolist() == [0, 0, 1, -1]


@pytest.mark.parametrize("run_kmeans", [nk.kmeans, nk.julia_kmeans])
def test_d_by_n_array_warns_about_transpose(run_kmeans, caplog):
    run_kmeans(IRIS_PETAL_TABLE.to_numpy().T, 2)
    assert "2 × 150" in caplog.text and "np.transpose(points)" in caplog.text


@pytest.mark.parametrize("shape", [(150, 2), (4, 2), (3, 4), (100, 784), (12,)])
def test_ordinary_array_does_not_warn_about_transpose(shape, caplog):
    nk.kmeans(np.random.default_rng(0).normal(size=shape), 2)
    assert "transpose" not in caplog.text


def test_history_of_d_by_n_array_does_not_warn_about_transpose(caplog):
    history = [step.means for step in nk.kmeans(IRIS_PETAL_TABLE).steps[::2]]
    assert nk.from_history(IRIS_PETAL_TABLE.to_numpy().T, history).points.shape == (150, 2)
    assert "transpose" not in caplog.text
