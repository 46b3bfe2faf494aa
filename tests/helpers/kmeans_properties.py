"""Hypothesis strategies and predicates for the property tests of hard and soft k-means."""

from itertools import pairwise

from hypothesis import strategies as st

from naive_kmeans.defaults import INIT_METHODS

SEED_STRATEGY = st.integers(0, 2**32)


@st.composite
def generate_degenerate_arguments(draw):
    """Generate keyword arguments for `kmeans` that cause ties, duplicates and empty clusters.

    The coordinates have few distinct values, and two of them differ only by rounding error.
    """
    coordinate_strategy = st.sampled_from([0, 0.1, 0.3, 0.1 + 0.2, 1, 2, 3, -5, 100])
    column_count = draw(st.integers(1, 3))
    point_strategy = st.tuples(*[coordinate_strategy] * column_count)
    points = draw(st.lists(point_strategy, min_size=1, max_size=40))
    k = draw(st.integers(1, min(8, len(set(points)))))
    return {
        "points": points,
        "k": k,
        "seed": draw(SEED_STRATEGY),
        "init": draw(st.sampled_from(INIT_METHODS)),
    }


def is_non_increasing(values):
    """Return whether no element of `values` exceeds its predecessor by more than rounding error."""
    return all(
        current <= previous + 1e-9 * (abs(previous) + 1e-9)
        for previous, current in pairwise(values)
    )
