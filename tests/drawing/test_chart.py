"""Tests of artist reuse, and of frames that are independent of the frames before them."""

import numpy as np
import pytest
from PIL import Image

import naive_kmeans as nk
from naive_kmeans.drawing.fonts import use_default_rc_params
from naive_kmeans.drawing.layers import means
from naive_kmeans.scene.types import TimePoint

IRIS = nk.load("iris")
CLASSIFIED_IRIS = nk.load("iris", classes="species")
ALL_ELEMENTS = ["silhouette", "profiles", "numbers", "coordinates", "spokes"]


@pytest.fixture(autouse=True)
def default_rc_params():
    with use_default_rc_params():
        yield


def animate_photo():
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save("photo.png")
    return nk.animate(nk.kmeans(nk.load("photo.png"), 3, max_iter=2), smooth=True, fps=6)


def animate_rasterized_runs():
    points = np.random.default_rng(0).normal(size=(2500, 2))
    return nk.animate(
        [nk.kmeans(points, k, max_iter=k) for k in (2, 3)], smooth=True, fps=12, cost=True
    )


def animate_merged_run(**options):
    run = nk.merge(nk.kmeans(CLASSIFIED_IRIS, 4, max_iter=2, init="k-means++"), 2)
    return nk.animate(run, smooth=True, fps=6, cost=True, **options)


ANIMATION_FACTORIES = {
    "merged": lambda: animate_merged_run(show=["coordinates", "spokes"], size="640x360"),
    "soft": lambda: nk.animate(nk.kmeans(IRIS, beta=2, max_iter=2), smooth=True, fps=6, cost=True),
    "julia": lambda: nk.animate(nk.julia_kmeans(IRIS), cost=True),
    "images": lambda: nk.animate(nk.kmeans(nk.load("digits"), 3, max_iter=1), show="images"),
    "photo": animate_photo,
    "rasterized": animate_rasterized_runs,
}


def create_renderer(animation):
    return animation.spec.create_renderer(animation.scene, animation.spec.layout)


def list_time_points(animation):
    return [frame.time_point for frame in animation.timeline]


@pytest.mark.slow_except(2)
@pytest.mark.parametrize("name", ANIMATION_FACTORIES)
def test_frame_is_independent_of_previous_frames(name):
    animation = ANIMATION_FACTORIES[name]()
    time_points = list_time_points(animation)
    renderer = create_renderer(animation)
    expected_frames = [renderer.render_pixels(time_point) for time_point in time_points]

    for index in np.random.default_rng(0).permutation(len(time_points)):
        assert np.array_equal(renderer.render_pixels(time_points[index]), expected_frames[index])
    pixels = create_renderer(animation).render_pixels(time_points[-2])
    assert np.array_equal(pixels, expected_frames[-2])


def test_chart_that_overlaps_a_changed_chart_is_redrawn(monkeypatch):
    # The enlarged markers of the means extend into the cost chart.
    monkeypatch.setattr(means, "compute_mean_scale", lambda context: 25)
    animation = nk.animate(nk.kmeans(IRIS, max_iter=2), smooth=True, cost=True)
    renderer = create_renderer(animation)
    renderer.render_pixels(TimePoint(2, 0.1))
    expected_pixels = create_renderer(animation).render_pixels(TimePoint(2, 0.9))
    assert np.array_equal(renderer.render_pixels(TimePoint(2, 0.9)), expected_pixels)


def test_svg_is_independent_of_previous_frames():
    animation = animate_merged_run(show=ALL_ELEMENTS)
    time_points = list_time_points(animation)
    renderer = create_renderer(animation)
    for time_point in (time_points[0], time_points[-1]):
        renderer.encode_image(".svg", [time_point])
    expected_svg = create_renderer(animation).encode_image(".svg", [TimePoint(1)])
    assert renderer.encode_image(".svg", [TimePoint(1)]) == expected_svg


def test_repeated_frames_create_no_artists():
    animation = animate_merged_run(show=ALL_ELEMENTS)
    view = create_renderer(animation).view
    artist_sets = []
    for _ in range(2):
        for time_point in list_time_points(animation)[::3]:
            view.draw_frame(time_point)
        artist_sets.append(set(view.figure.findobj()))
    assert artist_sets[0] == artist_sets[1]


def test_unchanged_chart_is_not_redrawn(monkeypatch):
    renderer = create_renderer(nk.animate(nk.kmeans(IRIS), smooth=True, fps=6, cost=True))
    renderer.render_pixels(TimePoint(2, 0.3))
    drawn_axes = set()
    for chart in renderer.view.charts:
        for artist in chart.animated_artists:
            monkeypatch.setattr(artist, "draw", lambda _, ax=chart.ax: drawn_axes.add(ax))
    renderer.render_pixels(TimePoint(2, 0.3))
    assert not drawn_axes
    renderer.render_pixels(TimePoint(2, 0.6))
    assert drawn_axes == {renderer.view.charts[0].ax}


def test_converged_julia_frames_do_not_update_layers(monkeypatch):
    animation = nk.animate(nk.julia_kmeans(IRIS, iterations=40))
    *_, previous_time_point, time_point = list_time_points(animation)
    renderer = create_renderer(animation)
    expected_pixels = renderer.render_pixels(previous_time_point)
    monkeypatch.setattr(means.MeansLayer, "update", lambda *_: pytest.fail("update was called"))
    assert renderer.compute_frame_key(time_point) == renderer.compute_frame_key(previous_time_point)
    assert np.array_equal(renderer.render_pixels(time_point), expected_pixels)
