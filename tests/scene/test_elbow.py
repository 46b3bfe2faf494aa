"""Tests of the elbow method and its scene."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import naive_kmeans as nk
from naive_kmeans.drawing.themes import LIGHT_THEME
from tests.helpers.images import CLUSTER_COLORS, get_axes, get_color_at, read_svg_text
from tests.helpers.scene_output import render_pixels, render_text

IRIS_ELBOW = nk.elbow(nk.load("iris", [1, 2, 3, 4]))


def test_elbow_matches_reference_costs_and_silhouettes_on_iris():
    history = IRIS_ELBOW.history()
    assert history["k"].tolist() == list(range(1, 10))
    expected_costs = [681.3706, 152.347952, 78.851441, 57.228473, 46.446182]
    assert history["cost"][:5].tolist() == pytest.approx(expected_costs, rel=1e-3)
    expected_silhouettes = [np.nan, 0.681046, 0.552819, 0.498051, 0.488749]
    assert history["silhouette"][:5].tolist() == pytest.approx(
        expected_silhouettes, abs=1e-3, nan_ok=True
    )


@pytest.mark.parametrize("seed", range(8))
def test_elbow_cost_is_nonincreasing_in_k(seed):
    elbow = nk.elbow(nk.load("blobs"), [1, 2, 3, 5, 6, 7], restarts=1, seed=seed, init="sample")
    assert elbow.history()["cost"].is_monotonic_decreasing


def test_elbow_command_writes_consistent_json_images_and_report(run_cli):
    result = run_cli("elbow", "blobs", "-k", "1-5", "-o", "a.json", "-o", "a{}.svg")
    records = json.loads(Path("a.json").read_text())
    mean_counts = [(record["k"], len(record["means"])) for record in records]
    assert mean_counts == [(k, k) for k in range(1, 6)]
    assert records[0]["silhouette"] is None
    best_record = max(records[1:], key=lambda record: record["silhouette"])
    assert re.search(rf"{best_record['k']} +{best_record['cost']:.6g} +0.\d+ +the best", result.out)
    assert f"{records[3]['cost']:.4g}" in read_svg_text("a004.svg")
    assert f"K = {best_record['k']} · a suggestion" in read_svg_text("a006.svg")
    assert "K is limited to 4" in run_cli("elbow", "worked-example").err
    assert Path("elbow.png").exists()


def test_elbow_image_highlights_suggested_k_on_both_curves():
    animation = nk.animate(IRIS_ELBOW)
    pixels = render_pixels(animation)
    history = IRIS_ELBOW.history()
    for chart_index, values in ((0, history["cost"]), (2, history["silhouette"])):
        ax = get_axes(animation, 0, chart_index)
        marker_colors = [get_color_at(pixels, ax, (k, values[k - 1])) for k in (2, 5)]
        assert marker_colors == [CLUSTER_COLORS[0], LIGHT_THEME.ink]


def test_elbow_heading_omits_silhouette_when_its_chart_is_hidden(run_cli):
    run_cli("elbow", "blobs", "-k", "1-4", "--hide", "plot,silhouette", "-o", "a.svg")
    text = read_svg_text("a.svg")
    assert "silhouette" not in text and "Choosing K" in text


def test_elbow_formats_large_costs_and_ticks_with_scale_names():
    elbow = nk.elbow(nk.load("blobs") * 9000, range(1, 5))
    text = render_text(nk.animate(elbow, hide="plot"))
    assert "10.78 billion" in text and "150 billion" in text
    assert not re.search(r"e\+|\d,\d{3},", text)
