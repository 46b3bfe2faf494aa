"""Fixtures that the explorer's tests share."""

import pytest

import naive_kmeans as nk


@pytest.fixture
def explorer_path():
    """Save the default explorer, which contains the built-in datasets, and return its path."""
    return nk.Explorer().save("a.html")[0]
