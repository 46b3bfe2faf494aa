"""The source of a Run, for each function that creates one."""

import pytest
from sklearn.cluster import KMeans

import naive_kmeans as nk
from naive_kmeans.clustering.run import RunSource

POINTS = [[0.0], [2.0], [10.0], [12.0]]
CREATE_RUN_BY_SOURCE = {
    RunSource.KMEANS: lambda: nk.kmeans(POINTS, 2),
    RunSource.JULIA: lambda: nk.julia_kmeans(POINTS, 2),
    RunSource.HISTORY: lambda: nk.from_history(POINTS, [[[0.0], [12.0]], [[1.0], [11.0]]]),
    RunSource.ESTIMATOR: lambda: nk.from_estimator(KMeans(2, random_state=0).fit(POINTS), POINTS),
    RunSource.LABELS: lambda: nk.from_labels(POINTS, [0, 0, 1, 1]),
}


@pytest.mark.parametrize("source", RunSource)
def test_source_identifies_the_creating_function(source):
    assert CREATE_RUN_BY_SOURCE[source]().source is source


@pytest.mark.parametrize("source", [RunSource.KMEANS, RunSource.JULIA])
def test_merge_keeps_the_source(source):
    assert nk.merge(CREATE_RUN_BY_SOURCE[source](), 1).source is source
