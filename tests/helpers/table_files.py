"""Helpers that write input tables to the current directory and read exported CSV files."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.chart import BarChart, Reference

import naive_kmeans as nk
from naive_kmeans.cli.main import main

SAMPLE_POINTS = np.array([[1.5, 2.25], [2.5, 1.0], [9.5, 8.75], [8.25, 9.5], [9.0, 7.5]])
# Patching `PANDAS_THRESHOLD_TARGET` to 0 makes pandas parse every file, regardless of its size.
PANDAS_THRESHOLD_TARGET = "naive_kmeans.data.text.MAX_CSV_MODULE_CHARACTERS"
COLUMN_RNG = np.random.default_rng(0)


def generate_feature_table(row_count=120):
    """Return `row_count` log-normal values, rounded to one decimal place."""
    return COLUMN_RNG.lognormal(mean=5, sigma=1, size=row_count).round(1)


def generate_codes(max_code, row_count=120):
    """Return `row_count` random integers from 1 to `max_code` inclusive."""
    return COLUMN_RNG.integers(1, max_code + 1, size=row_count)


def load_text(text, **load_options):
    """Write `text` to a CSV file without newline translation, and load it."""
    Path("table.csv").write_bytes(text.encode())
    return nk.load("table.csv", **load_options)


def build_numeric_lines(row_count):
    """Return `row_count` comma-delimited lines of three numbers."""
    return [f"{i % 7}.5,{i % 11}.25,{i % 13}.75" for i in range(row_count)]


def write_lines(lines):
    """Write `lines` verbatim to a CSV file, and return its path."""
    Path("table.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return "table.csv"


def write_rows(rows, delimiter=","):
    """Write `rows` to a CSV file, quoting cells where necessary, and return its path."""
    with Path("t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return "t.csv"


def write_columns(has_header=True, **columns):
    """Write each keyword argument as a column of a CSV file, and return its path."""
    pd.DataFrame(columns).to_csv("t.csv", index=False, header=has_header)
    return "t.csv"


def write_workbook(rows, has_chart_sheet=False):
    """Write `rows` to a workbook, optionally after a chart sheet, and return its path."""
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in rows:
        sheet.append(row)
    if has_chart_sheet:
        chart = BarChart()
        chart.add_data(Reference(sheet, min_col=1, min_row=2, max_row=4))
        workbook.create_chartsheet("Chart", 0).add_chart(chart)
    workbook.save("a.xlsx")
    return "a.xlsx"


def write_sheets(*sheets):
    """Write a workbook with one sheet per list of rows in `sheets`, and return its path."""
    workbook = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save("a.xlsx")
    return "a.xlsx"


def read_csv_rows(path, delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def export_labels(*arguments):
    """Run `animate` with K = 2, and return the rows of the exported labels CSV file."""
    assert main(["animate", *map(str, arguments), "-k", "2", "-o", "labels.csv"]) == 0
    return read_csv_rows("labels.csv")


def round_trip_cells(path):
    """Cluster columns x and y of `path`, and return the exported rows without the label column."""
    nk.animate(nk.kmeans(nk.load(path, ["x", "y"]), k=2)).save("labels.csv")
    return [row[:-1] for row in read_csv_rows("labels.csv")]
