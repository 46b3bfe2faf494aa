"""Tests that the patch renderer avoids repeated rendering without changing the output."""

import pytest
from PIL import Image

import naive_kmeans as nk
from naive_kmeans.render import patches
from naive_kmeans.render.renderer import Renderer

IRIS = nk.load("iris")


@pytest.fixture
def rendered_time_points(monkeypatch):
    """Record the argument of each call of `Renderer.render_pixels`."""
    original_render_pixels = Renderer.render_pixels
    time_points = []

    def record_render_pixels(self, time_point):
        time_points.append(time_point)
        return original_render_pixels(self, time_point)

    monkeypatch.setattr(Renderer, "render_pixels", record_render_pixels)
    return time_points


def test_sample_cache_renders_each_frame_once_and_preserves_output(
    rendered_time_points, monkeypatch
):
    animation = nk.animate(nk.kmeans(IRIS, max_iter=3), size="300x200")
    cached_output = animation.save("a.gif")[0].read_bytes()
    assert sorted(rendered_time_points) == [frame.time_point for frame in animation.timeline]
    rendered_time_points.clear()
    monkeypatch.setattr(patches, "MAX_SAMPLE_CACHE_BYTES", 0)
    assert animation.save("a.gif")[0].read_bytes() == cached_output
    assert len(rendered_time_points) > len(animation.timeline)


def test_converged_julia_frames_are_not_rendered(rendered_time_points):
    render_counts = []
    for iteration_count in (30, 300):
        rendered_time_points.clear()
        run = nk.julia_kmeans(IRIS, iterations=iteration_count)
        path = nk.animate(run, max_frames=300).save("a.gif")[0]
        render_counts.append(len(rendered_time_points))
        with Image.open(path) as gif:
            assert gif.n_frames == iteration_count
    assert render_counts[0] == render_counts[1] < 15
