"""Tests of detecting unsupported binary file formats."""

import gzip
from pathlib import Path

import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import SAMPLE_POINTS, write_rows


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        (
            "a.parquet",
            (DATA_DIRECTORY / "points.parquet").read_bytes(),
            "read_parquet('a.parquet').to_csv",
        ),
        ("a.csv", (DATA_DIRECTORY / "points.parquet").read_bytes(), "is a Parquet file"),
        ("a.csv", (DATA_DIRECTORY / "workbook.xlsx").read_bytes(), "rename it to end in .xlsx"),
        ("a.dat", (DATA_DIRECTORY / "points.mat").read_bytes(), "Rename the file to end in .mat"),
        ("a.csv.gz", gzip.compress(b"x,y\n1,2\n", mtime=0), "is a compressed file"),
        ("a.rds", gzip.compress(b"X\n", mtime=0), "is an R data file"),
        ("a.bin", SAMPLE_POINTS.tobytes(), "is a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_binary_format_error_omits_encoding_hint(
    run_failing_cli, file_name, content, expected_message
):
    Path(file_name).write_bytes(content)
    message = run_failing_cli("animate", file_name)
    assert expected_message in message
    assert "encoding" not in message


def test_utf16_without_byte_order_mark_error_has_encoding_hint(run_failing_cli):
    Path("t.csv").write_text("x,一\n1,2\n3,4\n", "utf-16-le")
    assert "--encoding" in run_failing_cli("animate", "t.csv")


def test_text_starting_with_binary_signature_is_loaded():
    assert list(nk.load(write_rows([["PAR1", "PAR2"], *SAMPLE_POINTS]))) == ["PAR1", "PAR2"]
