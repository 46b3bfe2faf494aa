"""Tests of the placement of row names, class names, coordinates and point counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import naive_kmeans as nk
from naive_kmeans.cli.main import main
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import read_svg_text, read_svg_text_nodes, save_step_images
from tests.helpers.text_boxes import render_text_boxes

NAMED_ROWS_PATH = DATA_DIRECTORY / "named-rows.csv"


def create_named_points(point_count):
    """Create a DataFrame of `point_count` rows in 3 Gaussian clusters, indexed "Town 0" etc."""
    centers = 5 * np.eye(3, 2)[np.arange(point_count) % 3]
    points = np.random.default_rng(0).normal(size=(point_count, 2)) + centers
    row_names = [f"Town {row_index}" for row_index in range(point_count)]
    return pd.DataFrame(points, index=row_names, columns=["x", "y"])


def compute_distances_to_box(box, positions_px):
    return np.linalg.norm(positions_px - positions_px.clip(box.p0, box.p1), axis=-1)


def get_leader_lines(ax):
    """Return the start and end of each leader line in `ax`, in pixels."""
    lines = [line.get_transform().transform(line.get_xydata()) for line in ax.lines]
    return [endpoints for endpoints in lines if len(endpoints)]


def has_leader_line(box, position_px, leader_lines):
    """Return whether one of `leader_lines` connects `position_px` to `box`."""
    return any(
        np.hypot(*(start - position_px)) < 5 and compute_distances_to_box(box, end) < 6
        for start, end in leader_lines
    )


@pytest.mark.parametrize("point_count", [9, 30, 500])
def test_row_name_is_adjacent_or_connected_to_its_point(point_count):
    points = create_named_points(point_count)
    ax, box_by_text = render_text_boxes(nk.kmeans(points), show="names", hide="trails")
    positions_px = ax.transData.transform(points.to_numpy())
    leader_lines = get_leader_lines(ax)
    visible_names = points.index.intersection(box_by_text)
    assert len(visible_names) >= min(point_count, 12)
    for name in visible_names:
        row_index = points.index.get_loc(name)
        box = box_by_text[name]
        distances = compute_distances_to_box(box, positions_px)
        is_adjacent = distances.argmin() == row_index and distances[row_index] < 30
        assert is_adjacent or has_leader_line(box, positions_px[row_index], leader_lines), name
    assert any("are named" in text for text in box_by_text) == (len(visible_names) < point_count)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("seed", range(6))
def test_row_name_in_dense_data_is_nearest_or_connected_to_its_point(seed):
    points = create_named_points(32)
    points[:] = np.random.default_rng(seed).standard_t(2, (32, 2))
    ax, box_by_text = render_text_boxes(nk.kmeans(points), show="names", hide="trails")
    positions_px = ax.transData.transform(points.to_numpy().clip(*ax.viewLim.get_points()))
    leader_lines = [
        (start, end) for start, end in get_leader_lines(ax) if np.hypot(*(end - start)) > 8
    ]
    for name in points.index.intersection(box_by_text):
        row_index = points.index.get_loc(name)
        box = box_by_text[name]
        is_nearest = compute_distances_to_box(box, positions_px).argmin() == row_index
        assert is_nearest or has_leader_line(box, positions_px[row_index], leader_lines), name


def test_row_names_include_nearest_and_farthest_cluster_members_in_large_data():
    points = create_named_points(500)
    run = nk.kmeans(points)
    _, box_by_text = render_text_boxes(run, show="names")
    for cluster_index, mean in enumerate(run.means):
        members = points[run.labels == cluster_index]
        distances = cdist(members, [mean])
        assert members.index[distances.argmin()] in box_by_text
        assert members.index[distances.argmax()] in box_by_text
    assert f"{len(box_by_text) - 1} of 500 are named" in " ".join(box_by_text)


def test_row_names_have_same_position_in_all_steps():
    animation = nk.animate(nk.kmeans(create_named_points(9)), show="names")
    placements_by_step = [
        [
            (node.text, node.get("transform"), node.get("x"), node.get("y"))
            for node in read_svg_text_nodes(path)
            if "Town" in (node.text or "")
        ]
        for path in save_step_images(animation, "svg").values()
    ]
    assert len(placements_by_step) > 2
    assert len(placements_by_step[0]) == 9
    assert all(placements == placements_by_step[0] for placements in placements_by_step)


def test_row_names_stay_literal_and_aligned_when_incomplete_row_is_dropped():
    Path("t.csv").write_text(
        "kind,who,room,x,y\na,Ann,007,0,0\na,Bo,8,,1\nb,$C$,9,9,0\nb,Di,10,0,9\n"
    )
    for name_column, expected_names in (None, ["Ann", "$C$", "Di"]), ("room", ["007", "9", "10"]):
        points = nk.load("t.csv", None if name_column else ["x", "y"], row_names=name_column)
        assert list(points.index) == [0, 2, 3]
        assert list(points) == ["x", "y"]
        ax, box_by_text = render_text_boxes(nk.kmeans(points, 1), show="names")
        positions_px = ax.transData.transform(points.to_numpy())
        nearest_indices = [
            compute_distances_to_box(box_by_text[name], positions_px).argmin()
            for name in expected_names
        ]
        assert nearest_indices == [0, 1, 2]


def test_row_names_come_from_index_assigned_after_load():
    points = nk.load(NAMED_ROWS_PATH)
    points.index = [f"No. {row_index}" for row_index in range(len(points))]
    _, box_by_text = render_text_boxes(nk.kmeans(points), show="names")
    assert set(box_by_text) == set(points.index)


def test_cli_draws_row_names_and_suggests_option_when_data_has_none(capsys):
    assert main(["animate", str(NAMED_ROWS_PATH), "--row-names", "tree", "-o", "a.svg"]) == 0
    assert all(name in read_svg_text("a.svg") for name in pd.read_csv(NAMED_ROWS_PATH).tree)
    capsys.readouterr()
    assert main(["animate", "iris", "--show", "names", "-o", "a.svg"]) == 2
    (error_line,) = capsys.readouterr().err.splitlines()
    assert "--row-names" in error_line


@pytest.mark.parametrize("step_index", range(5))
def test_coordinate_labels_do_not_overlap_means_or_mean_labels(step_index):
    run = nk.kmeans(nk.load("worked-example"), init="1,1 3,3")
    ax, box_by_text = render_text_boxes(run, step_index, show="coordinates")
    means_px = ax.transData.transform(run.steps[step_index].means)
    for text in "(1, 2)", "(2, 3)", "(4, 4)", "(4, 5)":
        assert compute_distances_to_box(box_by_text[text], means_px).min() > 12


def test_count_labels_of_adjacent_markers_do_not_overlap():
    _, box_by_text = render_text_boxes(nk.kmeans(nk.load(DATA_DIRECTORY / "near-stacks.csv")))
    assert not box_by_text["×9"].padded(3).overlaps(box_by_text["×7"])


def test_count_label_is_drawn_only_for_dense_group_at_mean():
    _, box_by_text = render_text_boxes(nk.kmeans(nk.load(DATA_DIRECTORY / "crowd.csv")))
    assert list(box_by_text) == ["×60"]
    for dataset_name in ("blobs", "penguins", "uneven"):
        _, box_by_text = render_text_boxes(nk.kmeans(nk.load(dataset_name), standardize=True))
        assert not box_by_text


def test_class_name_covers_no_point_and_is_nearest_to_its_class():
    run = nk.kmeans(nk.load("penguins", classes="species"), standardize=True)
    ax, box_by_text = render_text_boxes(run, show="data")
    positions_px = ax.transData.transform(nk.animate(run).scene.panels[0].marker_positions)
    for class_code, class_name in enumerate(run.table.classes.names):
        distances = compute_distances_to_box(box_by_text[class_name], positions_px)
        assert distances.min() > 2
        assert run.table.classes.codes[distances.argmin()] == class_code
