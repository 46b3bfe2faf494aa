"""Tests of which steps each kind of output includes, and of how the command line reports it."""

from pathlib import Path

import pytest
from pypdf import PdfReader

import naive_kmeans as nk
from naive_kmeans.scene import timeline
from tests.helpers.images import compute_panel_state, read_svg_text

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)
SOFT_RUN = nk.kmeans(IRIS, beta=4)
MERGED_RUN = nk.merge(nk.kmeans(nk.load("elongated"), 5), 2)


@pytest.mark.parametrize(
    "run",
    [IRIS_RUN, SOFT_RUN, MERGED_RUN, nk.kmeans(IRIS, init="partition")],
    ids=["default", "soft", "merged", "partition"],
)
def test_select_step_indices_keeps_initial_steps_and_last_step(run):
    options = nk.animate(run).options
    for max_count in range(2, 100):
        step_indices = timeline.select_step_indices([run], max_count, options)
        assert step_indices == sorted(set(step_indices))
        assert min(max_count, len(run.steps)) - 1 <= len(step_indices) <= max_count
        assert step_indices[0] == 0
        assert step_indices[-1] == len(run.steps) - 1
        assert step_indices[: max_count // 3] == list(range(len(run.steps)))[: max_count // 3]


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    ("output_option", "should_warn"),
    [("-oa.json", False), ("-oa.png", False), ("--sheet=a.png", False), ("-oa.gif", True)],
)
def test_subsampling_warning_appears_only_for_animated_output(run_cli, output_option, should_warn):
    result = run_cli("animate", "--max-frames=4", output_option)
    assert ("The output shows" in result.err) == should_warn


def test_numbered_image_paths_sort_in_step_order():
    paths = nk.animate(IRIS_RUN).save("slides/step-{}.svg")
    assert paths == sorted(Path("slides").iterdir())
    expected_numbers = [f"{index:03}" for index in range(len(IRIS_RUN.steps) + 1)]
    assert [path.stem[-3:] for path in paths] == expected_numbers
    assert "The data" in read_svg_text(paths[0])
    assert "Start" in read_svg_text(paths[1])
    assert "converged" in read_svg_text(paths[-1])


@pytest.mark.slow
def test_pdf_has_one_page_per_step_when_step_is_all():
    pages = PdfReader(nk.animate(IRIS_RUN).save("a.pdf", "all")[0]).pages
    assert len(pages) == len(IRIS_RUN.steps) + 1
    assert "The data" in pages[0].extract_text()
    assert "converged" in pages[-1].extract_text()


def test_panel_state_has_costs_and_mean_history_up_to_current_step():
    state = compute_panel_state(nk.animate(IRIS_RUN, cost=True), step_index=5)
    expected_costs = [step.cost for step in IRIS_RUN.steps[1:6]]
    assert state.side_contents["cost"].positions[:, 1].tolist() == expected_costs
    assert (state.mean_history == [step.means for step in IRIS_RUN.steps[:5:2]]).all()
