"""Reproducible subsampling, which bounds the cost of an estimate on a large table."""

import numpy as np


def compute_sample_stride(item_count: int, max_count: int) -> int:
    """Return a stride that selects at most `max_count` of `item_count` items."""
    return 1 + item_count // max_count


def create_fixed_rng() -> np.random.Generator:
    """Return a generator with a constant seed, for samples that must not vary between calls."""
    return np.random.default_rng(0)
