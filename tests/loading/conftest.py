"""Fixtures for the tests of data loading."""

import pytest

from tests.helpers.table_files import PANDAS_THRESHOLD_TARGET


@pytest.fixture(params=["csv", "pandas"])
def parser_backend(request, monkeypatch):
    """Run the test once with the csv module and once with pandas as the parser."""
    if request.param == "pandas":
        monkeypatch.setattr(PANDAS_THRESHOLD_TARGET, 0)
