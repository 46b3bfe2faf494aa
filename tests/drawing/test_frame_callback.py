"""Tests of `on_frame`, the callback that edits each frame with matplotlib."""

import base64
import io
import json
import re
from pathlib import Path

import imageio_ffmpeg
import matplotlib
import numpy as np
import pytest
from matplotlib.patches import Rectangle
from pypdf import PdfReader

import naive_kmeans as nk
from naive_kmeans.drawing.fonts import use_default_rc_params
from naive_kmeans.drawing.themes import DARK_THEME, LIGHT_THEME
from tests.helpers.images import (
    CLUSTER_COLORS,
    count_differing_pixels,
    count_pixels,
    find_mean_marker_color,
    get_axes,
    get_color_at,
    read_gif,
    read_png,
    read_svg_text,
)

BLOBS = nk.load("blobs")
RUN = nk.kmeans(BLOBS, seed=1, max_iter=3)
SHORT_RUN = nk.kmeans(BLOBS, seed=1, max_iter=1)
MAGENTA = "#fa00c8"  # No theme has a similar color.


def add_square(ax):
    ax.plot(5, 5, "s", color=MAGENTA, markersize=12, zorder=9)


def create_square_callback(step_index):
    return lambda ax, run, step: add_square(ax) if step is run.steps[step_index] else None


def list_frames_with_square(frames, tolerance=0):
    return [i for i, frame in enumerate(frames) if count_pixels(frame, MAGENTA, tolerance) > 50]


def record_calls(runs, **options):
    calls = []
    animation = nk.animate(runs, on_frame=lambda _, *arguments: calls.append(arguments), **options)
    return animation, calls


def test_gif_has_exact_color_of_artist_in_one_frame_only():
    nk.animate(RUN, on_frame=create_square_callback(4)).save("edited.gif")
    nk.animate(RUN).save("plain.gif")
    frames, durations = read_gif("edited.gif")
    plain_frames, plain_durations = read_gif("plain.gif")
    assert list_frames_with_square(frames) == [5]  # Frame 0 shows the unclustered points.
    assert durations == plain_durations
    assert count_differing_pixels(frames[6], plain_frames[6], tolerance=60) == 0


def test_artist_is_drawn_in_frame_where_nothing_else_changes():
    run = nk.julia_kmeans(nk.load("iris"), iterations=30)

    def add_figure_text(ax, run, step):
        if step.iteration == 29:
            ax.figure.text(0.1, 0.5, "■", color=MAGENTA, fontsize=30)

    nk.animate(run, on_frame=add_figure_text).save("a.gif")
    assert list_frames_with_square(read_gif("a.gif")[0]) == [28]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # `read_frames` does not close its pipes.
def test_mp4_has_artist_for_duration_of_one_step():
    nk.animate(SHORT_RUN, fps=10, on_frame=create_square_callback(0)).save("a.mp4")
    metadata, *buffers = imageio_ffmpeg.read_frames("a.mp4")
    width, height = metadata["size"]
    frames = [np.frombuffer(buffer, np.uint8).reshape(height, width, 3) for buffer in buffers]
    assert list_frames_with_square(frames, tolerance=25) == [3, 4, 5]


def test_player_has_artist_in_one_patch_of_each_layout():
    nk.animate(SHORT_RUN, on_frame=create_square_callback(1)).save("a.html")
    page_json = re.search(r'id="page-data">(.*?)</script>', Path("a.html").read_text("utf-8"))[1]
    for layout in json.loads(page_json)["layouts"]:
        patches = [
            read_png(io.BytesIO(base64.b64decode(patch["src"].partition(",")[2])))
            for patch in layout["patches"]
        ]
        assert list_frames_with_square(patches) == [2]


def test_static_images_have_artist_in_their_step_only():
    def add_note(ax, run, step):
        if step is run.steps[1]:
            add_square(ax)
            ax.text(5, 6, "my note")

    animation = nk.animate(SHORT_RUN, on_frame=add_note)
    assert list_frames_with_square(map(read_png, animation.save("{}.png"))) == [2]
    has_note = ["my note" in read_svg_text(path) for path in animation.save("{}.svg")]
    assert has_note == [False, False, True, False]
    animation.save("all.pdf", step="all")
    assert ["my note" in page.extract_text() for page in PdfReader("all.pdf").pages] == has_note
    assert read_svg_text(animation.save_sheet("sheet.svg")[0]).count("my note") == 1
    assert "my note" not in read_svg_text(animation.save("result.svg")[0])


def test_callback_receives_each_run_and_step_once_per_frame_in_order():
    animation, calls = record_calls([SHORT_RUN, RUN], smooth=True, fps=5, workers=2)
    animation.save("a.gif")
    expected_calls = [
        (run, run.steps[min(step_index, len(run.steps) - 1)] if step_index >= 0 else None)
        for step_index in (frame.time_point.step_index for frame in animation.timeline)
        for run in (SHORT_RUN, RUN)
    ]
    assert len(animation.timeline) > len(RUN.steps) + 1
    assert calls == expected_calls


def test_callback_receives_start_step_while_initial_means_are_sampled():
    run = nk.kmeans(BLOBS, init="k-means++", max_iter=1)
    animation, calls = record_calls(run)
    animation.save("all.pdf", step="all")
    assert [step for _, step in calls] == [None, run.steps[0], run.steps[0], *run.steps]


def test_elbow_callback_receives_cost_axes_and_run_of_each_k():
    elbow = nk.elbow(BLOBS, range(1, 5))
    runs = []

    def mark_cost(ax, run, step):
        runs.append(run)
        ax.plot(run.k, step.cost, "s", color=MAGENTA, zorder=9)

    animation = nk.animate(elbow, on_frame=mark_cost)
    animation.save("a.gif")
    assert runs == [*elbow.runs, elbow.suggested]
    second_frame = read_gif("a.gif")[0][1]
    assert get_color_at(second_frame, get_axes(animation), (2, elbow.runs[1].cost)) == MAGENTA


def test_callback_axes_use_original_units_without_changing_pixels():
    run = nk.kmeans(nk.load("penguins", ["bill_length_mm", "body_mass_g"]), standardize=True)
    axes = []
    pixels = read_png(nk.animate(run, on_frame=lambda ax, *_: axes.append(ax)).save("a.png")[0])
    mean_colors = [find_mean_marker_color(pixels, axes[0], mean) for mean in run.original_means]
    assert mean_colors == list(CLUSTER_COLORS[:3])
    assert count_differing_pixels(pixels, read_png(nk.animate(run).save("plain.png")[0])) == 0


EDIT_BY_NAME = {
    "color cycle": lambda ax: ax.plot([2, 8], [2, 6]),
    "mathtext": lambda ax: ax.text(5, 5, r"$\sum \beta^2$", alpha=0.5, fontsize=30),
    "alpha": lambda ax: ax.text(3, 5, "draft", alpha=0.5, fontsize=60),
    "legend": lambda ax: ax.legend(handles=[ax.bar(5, 3, label="bar")]),
    "inset": lambda ax: ax.inset_axes([0.6, 0.6, 0.3, 0.3]).plot([0, 1]),
    "new axes": lambda ax: ax.figure.add_axes((0.4, 0.4, 0.2, 0.2)).imshow(np.eye(2)),
    "title": lambda ax: ax.set_title("title", loc="right"),
    "suptitle": lambda ax: ax.figure.suptitle("title", x=0.8),
    "limits": lambda ax: ax.set_xlim(0, 30),
    "axis off": lambda ax: ax.set_axis_off(),
    "background": lambda ax: ax.figure.set_facecolor("yellow"),
    "watermark": lambda ax: ax.figure.text(0, 0.5, "watermark", fontsize=80, zorder=-1),
    "figure list": lambda ax: ax.figure.patches.append(Rectangle((0, 0), 40, 40)),
}


@pytest.mark.slow_except(3)
@pytest.mark.parametrize("name", EDIT_BY_NAME)
def test_callback_changes_match_savefig_and_reset_after_frame(name):
    def edit_frame(ax, run, step):
        if step in run.steps[:2]:
            EDIT_BY_NAME[name](ax)

    animation = nk.animate(SHORT_RUN, cost=True, on_frame=edit_frame)
    frames = [read_png(path) for path in animation.save("{}.png")]
    plain_animation = nk.animate(SHORT_RUN, cost=True)
    assert np.array_equal(frames[3], read_png(io.BytesIO(plain_animation.png(2))))
    assert count_differing_pixels(frames[2], read_png(io.BytesIO(plain_animation.png(1)))) > 30

    figure = plain_animation.to_figure(1)
    with matplotlib.rc_context(dict.fromkeys(["text.color", "patch.edgecolor"], LIGHT_THEME.ink)):
        EDIT_BY_NAME[name](figure.axes[0])
    with use_default_rc_params():
        figure.savefig("expected.png")
    assert count_differing_pixels(frames[2], read_png("expected.png"), tolerance=30) == 0


def test_text_has_the_foreground_color_of_the_theme_by_default():
    def add_text(ax, run, step):
        ax.figure.text(0.9, 0.95, "■", fontsize=20)

    pixels = read_png(nk.animate(RUN, theme="dark", on_frame=add_text).save("a.png")[0])
    assert count_pixels(pixels[:30, -80:], DARK_THEME.ink) > 100


def test_added_artists_do_not_cause_a_new_figure():
    figures = set()

    def annotate(ax, run, step):
        figures.add(ax.figure)
        ax.annotate("note", (2, 2), (5, 5), arrowprops={})
        ax.scatter([1], [1])
        ax.axhline(3)
        ax.figure.text(0, 0, "credit")

    nk.animate(SHORT_RUN, on_frame=annotate).save("a.gif")
    assert len(figures) == 1


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("filename", ["a.gif", "a.mp4", "a.html", "a.pdf", "a{}.png"])
def test_exception_reaches_caller_and_keeps_existing_files(filename):
    error = FileNotFoundError(2, "No such file", "logo.png")

    def fail_in_last_step(ax, run, step):
        if step is run.steps[-1]:
            raise error

    Path(filename.format("000")).write_text("old")
    with pytest.raises(FileNotFoundError) as caught:
        nk.animate(SHORT_RUN, on_frame=fail_in_last_step).save(filename)
    assert caught.value is error and error.__context__ is None
    assert caught.traceback[-1].name == "fail_in_last_step"
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_animate_rejects_on_frame_that_is_not_callable():
    with pytest.raises(ValueError, match="on_frame must be a function"):
        nk.animate(RUN, on_frame="credit")
