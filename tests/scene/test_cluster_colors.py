"""Tests of the assignment of colors to the clusters of several runs."""

import naive_kmeans as nk
from naive_kmeans.scene.cluster_colors import match_cluster_colors


def test_match_cluster_colors_gives_new_clusters_the_free_colors_in_order():
    points = [0, 0.1, 0.2, 3, 10, 10.1, 10.2, 13]
    two_clusters = nk.kmeans(points, init=[0, 10])
    four_clusters = nk.kmeans(points, init=[13, 10, 3, 0])
    color_indices = match_cluster_colors([four_clusters, two_clusters])
    assert [indices.tolist() for indices in color_indices] == [[2, 1, 3, 0], [0, 1]]


def test_match_cluster_colors_gives_a_tied_color_to_the_first_cluster():
    points = [0, 0.1, 3, 3.1, 20, 20.1]
    runs = [nk.kmeans(points, init=means) for means in ([0, 20], [3, 20, 0])]
    assert match_cluster_colors(runs)[1].tolist() == [0, 1, 2]
