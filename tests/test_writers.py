"""Tests of the table of writers."""

from naive_kmeans import writers
from naive_kmeans.export import files


def test_writer_table_covers_all_output_suffixes():
    assert set(writers.WRITER_BY_SUFFIX) == set(files.OUTPUT_SUFFIXES)
