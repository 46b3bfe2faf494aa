"""The distance cache of SilhouetteScorer."""

from unittest.mock import patch

import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from naive_kmeans.clustering import scores


@pytest.mark.parametrize("point_count", [300, 5000])
def test_scorer_computes_distances_once_and_is_independent_of_earlier_labelings(point_count):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(point_count, 3))
    labelings = [rng.choice(3, point_count, p=[0.5, 0.49, 0.01]) for _ in range(3)]
    expected = [scores.SilhouetteScorer(points).compute_scores(labels).mean for labels in labelings]

    scorer = scores.SilhouetteScorer(points)
    with patch.object(scores, "pdist", wraps=scores.pdist) as pdist:
        assert [scorer.compute_scores(labels).mean for labels in labelings] == expected
    assert pdist.call_count == 1


def test_scorer_includes_the_extra_rows_of_an_undersampled_cluster():
    points = np.random.default_rng(1).normal(size=(2500, 2))
    labels = np.arange(len(points)) % 2
    labels[:25] = 2
    points[:25] += 8
    actual = scores.SilhouetteScorer(points).compute_scores(labels).values[2]
    expected = silhouette_samples(points, labels)[:25]
    np.testing.assert_allclose(np.sort(actual), np.sort(expected), atol=0.002)
