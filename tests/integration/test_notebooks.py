"""Execution of the lesson notebook in a real kernel."""

import base64
import copy
import io
import re

import nbclient
import nbformat
import pytest
from playwright.sync_api import expect

from tests.helpers.embedding import write_host_page
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.images import MEAN_FILL_COLORS, count_pixels, read_png

pytestmark = pytest.mark.slow

LESSON_NOTEBOOK = nbformat.read(PROJECT_ROOT / "examples" / "lesson.ipynb", as_version=4)
LESSON_MARKDOWN = "\n".join(
    cell.source for cell in LESSON_NOTEBOOK.cells if cell.cell_type == "markdown"
)
ANSWER_TEXT_BY_NUMBER = dict(
    re.findall(r"<summary>Answer (\d+)</summary>(.*?)</details>", LESSON_MARKDOWN, re.DOTALL)
)

# `ANSWER_EXPRESSIONS` maps an answer's number to code that computes its bold values, in order.
ANSWER_EXPRESSIONS = {
    2: "[example_run.steps[1].cost]",
    3: "[*example_run.steps[2].means[1], example_run.steps[2].cost]",
    4: "[example_run.steps[3].cost, *example_run.means.ravel(), example_run.cost]",
    5: "[nk.from_history(points, run_kmeans(points, initial_means)).cost]",
    6: "buggy_run.means[2]",
    7: "sorted({int(nk.kmeans(blobs, seed=seed).cost) for seed in (1, 4)})",
    9: "penguins.std()[::-1]",
    10: "[nk.kmeans(penguins, restarts=10, standardize=s, classes='species').adjusted_rand"
    " for s in (False, True)]",
    12: "[elbow.suggested.k]",
    13: "[model.inertia_, KMeans(3, n_init=100, random_state=0).fit(points).inertia_]",
    14: "[kmeans_run.cost, dbscan_run.cost, DBSCAN(eps=0.25).fit(moons).labels_.max() + 1]",
    15: "[run.means[2, 0] for run in"
    " (nk.kmeans(blobs, init=blob_initial_means), outlier_kmeans_run, outlier_kmedians_run)]",
    17: "[nk.kmeans([0, 1, 2], init=[1, 2], beta=beta).steps[1].responsibilities[0, 0]"
    " for beta in (0.5, 2)]",
    18: "[*soft_runs[0].means[2], soft_runs[0].responsibilities.max()]",
}


@pytest.fixture(scope="module")
def executed_cells():
    """Execute the lesson with an extra cell that prints the answers, and return its code cells."""
    (solution,) = re.findall(r"```python\n(.*?)```", ANSWER_TEXT_BY_NUMBER["5"], re.DOTALL)
    print_statements = [f"print(*map(float, {code}))" for code in ANSWER_EXPRESSIONS.values()]
    notebook = copy.deepcopy(LESSON_NOTEBOOK)
    notebook.cells.append(nbformat.v4.new_code_cell("\n".join([solution, *print_statements])))
    nbclient.execute(notebook)
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def get_stream_text(cell, stream):
    return "".join(output.text for output in cell.outputs if output.get("name") == stream)


def get_display_data(executed_cells, mime_type):
    return [
        output.data[mime_type]
        for cell in executed_cells
        for output in cell.outputs
        if mime_type in output.get("data", {})
    ]


def test_lesson_answers_match_computed_values(executed_cells):
    assert re.findall(r"\*\*Question (\d+)", LESSON_MARKDOWN) == list(ANSWER_TEXT_BY_NUMBER)
    for question, line in zip(
        ANSWER_EXPRESSIONS, get_stream_text(executed_cells[-1], "stdout").splitlines(), strict=True
    ):
        bold_text = " ".join(re.findall(r"\*\*(.*?)\*\*", ANSWER_TEXT_BY_NUMBER[str(question)]))
        for text, value in zip(re.findall(r"\d+\.?\d*", bold_text), line.split(), strict=True):
            assert round(float(value), len(text.partition(".")[2])) == float(text), question


def test_lesson_prints_only_expected_warnings(executed_cells):
    warnings = filter(None, (get_stream_text(cell, "stderr") for cell in executed_cells))
    unfinished_warning, bug_warning, missing_value_warning, median_warning, solution = warnings
    assert missing_value_warning.startswith("Excluded 2 rows")
    assert (
        "not with their nearest mean" in unfinished_warning
        and "mean 2 is at (6.3, 3.3), but" in bug_warning
    )
    assert "differ from k-means" in median_warning and solution == "Every step matches k-means.\n"
    assert not any("<Axes" in text for text in get_display_data(executed_cells, "text/plain"))


def test_lesson_figures_have_png_fallback(executed_cells):
    figure_cells = [
        cell for cell in executed_cells if re.search(r"animate|draw|explore|plot", cell.source)
    ]
    images = [
        read_png(io.BytesIO(base64.b64decode(png)))
        for png in get_display_data(executed_cells, "image/png")
    ]
    assert len(images) == len(figure_cells) == 12
    has_cluster_color = [count_pixels(pixels, MEAN_FILL_COLORS[0]) > 0 for pixels in images]
    assert has_cluster_color.count(False) == 2  # Explorer and elbow images have no means.


def test_lesson_pages_are_interactive_side_by_side(executed_cells, open_page):
    pages = [html for html in get_display_data(executed_cells, "text/html") if "<iframe" in html]
    html = pages[0] + pages[4]
    page = open_page(write_host_page(html), reduced_motion="reduce")
    player, explorer = page.frames[1:]
    player.get_by_role("button", name="Step forward").click()
    explorer.click("#random")
    explorer.click("#step")
    expect(player.locator("#caption")).to_contain_text("Start")
    expect(explorer.locator("#heading")).to_contain_text("assign")
    assert page.locator("img:visible").count() == 0

    sanitized_html = re.sub(r"<iframe .*?</iframe>", "", html, flags=re.DOTALL)
    assert open_page(write_host_page(sanitized_html)).locator("img:visible").count() == 2
