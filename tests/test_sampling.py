"""The shared subsampling helpers."""

import pytest

from naive_kmeans.sampling import compute_sample_stride, create_fixed_rng


@pytest.mark.parametrize("item_count", [1, 99, 100, 101, 199, 200, 12_345])
def test_sample_stride_selects_between_half_and_all_of_limit(item_count):
    sample_size = len(range(0, item_count, compute_sample_stride(item_count, 100)))
    assert min(item_count, 50) <= sample_size <= 100


def test_fixed_rng_repeats_its_draws_in_each_call():
    assert create_fixed_rng().random(3).tolist() == create_fixed_rng().random(3).tolist()
