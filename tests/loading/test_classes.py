"""Tests of loading the ground-truth classes of the points."""

from pathlib import Path

import pytest

import naive_kmeans as nk
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.table_files import SAMPLE_POINTS, write_lines, write_rows


def test_none_is_class_name_in_text_column(run_cli_to_json):
    path = DATA_DIRECTORY / "class-named-none.csv"
    table = nk.load(path, classes="severity")
    assert table["severity"].tolist() == ["None"] * 4 + ["Mild"] * 4 + ["Severe"] * 4
    assert nk.kmeans(table).table.classes.names == ("Mild", "None", "Severe")
    assert run_cli_to_json(path, "--classes", "severity")["adjusted_rand"] == 1


def test_none_is_class_name_in_large_file():
    rows = [[x, y, "None" if x < 5 else "Mild"] for x, y in SAMPLE_POINTS] * 4000
    table = nk.load(write_rows([["x", "y", "severity"], *rows]), classes="severity")
    assert table["severity"].value_counts().to_dict() == {"None": 8000, "Mild": 12000}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "None", "2", "1", "2"], ("1", "2")),
        (["male", "NA", "female", "", "?"], ("female", "male")),
        (["low", None, "None", "low", "low"], ("None", "low")),
    ],
)
def test_missing_markers_are_not_classes(cells, expected):
    assert nk.kmeans(SAMPLE_POINTS, classes=cells).table.classes.names == expected


def write_arff(classes):
    header = "@relation t\n@attribute x real\n@attribute c {None,NA,null,0}\n@data\n"
    rows = (
        f"{x},{class_name}\n" for x, class_name in zip(SAMPLE_POINTS[:, 0], classes, strict=True)
    )
    Path("t.arff").write_text(header + "".join(rows))
    return "t.arff"


def test_nominal_arff_attribute_treats_only_question_mark_as_missing():
    path = write_arff(["None", "NA", "?", "null", "0"])
    classes = nk.kmeans(nk.load(path), classes="c").table.classes
    assert classes.names == ("0", "NA", "None", "null")
    assert classes.codes.tolist() == [2, 1, -1, 3, 0]


def test_load_preserves_declared_arff_classes():
    table = nk.load(write_arff(["None", "NA", "?", "null", "0"]), classes="c")
    assert nk.kmeans(table).table.classes.names == ("0", "NA", "None", "null")


def test_class_series_is_aligned_by_index():
    iris = nk.load("iris", [3, 4], classes="species")
    shuffled_points = iris.sample(frac=1, random_state=0).iloc[:, :2]
    assert nk.kmeans(shuffled_points, restarts=5, classes=iris["species"]).adjusted_rand > 0.8


def test_class_names_are_verbatim_when_selected_after_load(parser_backend):
    path = write_lines(["x,kind", "1.5,01", "2.5,1.1", "3.5,1.10"])
    run = nk.kmeans(nk.load(path, columns="x"), 2, classes="kind")
    assert run.table.classes.names == ("01", "1.1", "1.10")
