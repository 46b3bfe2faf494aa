"""Tests of the cluster members and the table of means in the terminal report."""

from pathlib import Path

import numpy as np
import pytest

from tests.helpers.table_files import write_columns
from tests.helpers.text_assertions import parse_means_table


def test_report_lists_members_nearest_to_each_mean(run_cli_to_json):
    heights = [30, 1, 2, 9, 4, 31, 5, 6.5, 7, 35]
    path = write_columns(tree=[f"t{height}" for height in heights], height=heights)
    output = run_cli_to_json(path, "--init", "1 30")["output"]
    assert "  0: t5, t4, t6.5, t7, t2, and 2 more\n  1: t31, t30, t35\n" in output
    assert "Nearest" not in run_cli_to_json("blobs")["output"]
    Path("t.csv").write_text("agent,height\n007,1\n008,5.5\n")
    assert "0: 007\n" in run_cli_to_json("t.csv", "--init", "1 5", "--row-names", "agent")["output"]


def test_report_shows_only_most_discriminative_columns_of_wide_table(run_cli_to_json):
    rng = np.random.default_rng(0)
    table = {f"gene {number}": rng.normal(size=120) for number in range(64)}
    for name in ("gene 7", "gene 40"):
        table[name][:60] += 20
    record = run_cli_to_json(write_columns(**table), "-k", 2)
    printed_means = parse_means_table(record["output"])
    assert "Columns used: 64, from gene 0 to gene 63 (120 rows)" in record["output"]
    assert max(map(len, record["output"].splitlines()[2:-1])) <= 80 and len(printed_means) == 6
    assert list(map(float, printed_means["gene 40"])) == pytest.approx(
        np.array(record["means"])[:, 40], rel=1e-4
    )
