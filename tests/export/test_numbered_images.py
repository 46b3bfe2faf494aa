"""Tests of numbered image sequences, and of removing stale images from earlier runs."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pypdf import PdfReader

import naive_kmeans as nk
from naive_kmeans.export import files


def save_numbered_images(pattern, max_iter):
    return nk.animate(nk.kmeans(nk.load("iris"), max_iter=max_iter)).save(pattern)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("other_pattern", ["fig0{}.png", "fig1{}.png", "fig{}0.png"])
def test_save_keeps_images_of_other_pattern(other_pattern):
    other_paths = save_numbered_images(other_pattern, max_iter=1)
    longer_run_paths = save_numbered_images("fig{}.png", max_iter=2)
    shorter_run_paths = save_numbered_images("fig{}.png", max_iter=1)
    assert len(longer_run_paths) > len(shorter_run_paths)
    assert set(Path().iterdir()) == {*other_paths, *shorter_run_paths}


@pytest.mark.parametrize(
    ("file_name", "ownership_tag", "pattern", "should_remain"),
    [
        ("fig0007.png", files.OWNERSHIP_TAG.format("0007"), "fig{}.png", False),
        ("fig0007.png", files.OWNERSHIP_TAG.format("0007"), "fig0{}.png", True),
        ("fig0100.png", files.OWNERSHIP_TAG.format("100"), "fig{}.png", True),
        # Version 0.2.0 wrote ownership tags in the following format.
        ("fig0100.png", "naive-kmeans, numbered still 100.", "fig0{}.png", True),
        ("fig0007.png", "naive-kmeans, numbered still 7.", "fig{}.png", True),
    ],
)
def test_remove_stale_images_deletes_only_images_of_same_pattern(
    file_name, ownership_tag, pattern, should_remain
):
    metadata = PngInfo()
    metadata.add_text("Software", ownership_tag)
    Image.new("L", (1, 1)).save(file_name, pnginfo=metadata)
    files.remove_stale_images(Path(pattern), [])
    assert Path(file_name).exists() == should_remain


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_shorter_run_removes_only_stale_images_with_matching_tag(run_cli, suffix):
    pattern = f"deck [1]/s{{}}.{suffix}"

    def get_image_path(number):
        return Path(pattern.replace("{}", number))

    run_cli("animate", "--max-iter", 3, "-o", pattern)
    get_image_path("006").write_text("the user's own")
    # The ownership tag of this hard link does not match the number in its file name.
    os.link(get_image_path("005"), get_image_path("020"))
    run_cli("animate", "-o", get_image_path("021"))
    result = run_cli("animate", "--max-iter", 1, "-o", pattern)
    remaining_stems = [
        path.stem for path in sorted(Path("deck [1]").iterdir()) if path.stem > "s003"
    ]
    assert remaining_stems == ["s006", "s020", "s021"]
    assert f"but were not written by this run: {get_image_path('006')}" in result.err


def test_numbered_pdf_contains_only_one_page_and_is_removed_when_stale():
    # With 2,500 points, each page embeds the markers as a raster image.
    points = np.random.default_rng(0).normal(size=(2500, 2))
    animation = nk.animate(nk.kmeans(points, max_iter=2))
    numbered_paths = animation.save("{}.pdf")
    (single_path,) = animation.save("single.pdf", step=3)
    (actual_page,) = PdfReader(numbered_paths[4]).pages
    (expected_page,) = PdfReader(single_path).pages
    assert actual_page.extract_text() == expected_page.extract_text()
    actual_images = [image.data for image in actual_page.images]
    assert actual_images == [image.data for image in expected_page.images] != []
    assert numbered_paths[4].stat().st_size < single_path.stat().st_size + 10_000
    shorter_run_paths = save_numbered_images("{}.pdf", max_iter=1)
    assert sorted(Path().glob("0*.pdf")) == shorter_run_paths != numbered_paths
