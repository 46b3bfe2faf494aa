"""Tests of loading a photo as a table of pixels, and of color quantization."""

import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import naive_kmeans as nk
from naive_kmeans.data.photo import is_photo
from naive_kmeans.scene.types import TimePoint
from tests.helpers.environment import DATA_DIRECTORY
from tests.helpers.images import (
    count_pixels,
    crop_to_axes,
    get_axes,
    get_renderer,
    read_gif,
    read_png,
    to_hex_color,
)

RANDOM_PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)


PHOTO_RUN = nk.kmeans(nk.load("photo"), 8, max_iter=4)


def find_unique_colors(image):
    return np.unique(image.reshape(-1, *image.shape[2:]), axis=0)


def test_quantized_image_has_photo_shape_and_k_colors():
    assert (PHOTO_RUN.image().shape, len(find_unique_colors(PHOTO_RUN.image()))) == (
        (300, 450, 3),
        8,
    )
    assert (PHOTO_RUN.image().reshape(-1, 3) == np.round(PHOTO_RUN.means)[PHOTO_RUN.labels]).all()
    standardized_run = nk.kmeans(nk.load("photo"), 8, max_iter=4, standardize=True)
    assert np.abs(standardized_run.image().astype(int) - PHOTO_RUN.image()).mean() < 20
    with pytest.raises(ValueError, match="requires a run on an unmodified photo"):
        nk.kmeans(nk.load("photo")[:100]).image()


def test_load_applies_exif_orientation():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # Rotate by 90 degrees clockwise.
    Image.fromarray(RANDOM_PIXELS).save("a.png", exif=exif)
    assert (nk.load("a.png").to_numpy().reshape(30, 20, 3) == np.rot90(RANDOM_PIXELS, -1)).all()


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_grayscale_photo_keeps_single_channel(dtype):
    gray_levels = RANDOM_PIXELS[..., 0]
    Image.fromarray(gray_levels.astype(dtype) * (257 if dtype is np.uint16 else 1)).save("a.png")
    assert (nk.load("a.png")["grey"] == gray_levels.ravel()).all()
    run = nk.kmeans(nk.load("a.png"), 4)
    assert (run.image().shape, len(find_unique_colors(run.image()))) == ((20, 30), 4)
    nk.animate(run).save("a.gif")


def test_transparent_pixels_are_not_clustered():
    alpha = np.where(np.arange(30) < 10, 0, 255).astype(np.uint8) * np.ones((20, 1), np.uint8)
    Image.fromarray(np.dstack([RANDOM_PIXELS, alpha])).save("a.png")
    run = nk.kmeans(nk.load("a.png"), 4)
    assert (len(run.points), len(find_unique_colors(run.image()[:, 10:]))) == (400, 4)
    assert (run.image()[..., 3] == alpha).all()
    animation = nk.animate(run)
    rendered_photo = crop_to_axes(read_png(animation.save("b.png")[0]), get_axes(animation))
    assert (rendered_photo[:200, :100] == 255).all()


def test_gif_frames_show_upright_photo_in_mean_colors():
    animation = nk.animate(PHOTO_RUN)
    frames = read_gif(animation.save("a.gif")[0])[0]
    ax = get_axes(animation)
    get_renderer(animation).view.draw_frame(TimePoint(1))
    for frame, step in zip(frames[2:], PHOTO_RUN.steps[1:], strict=True):
        photo = crop_to_axes(frame, ax)[:, : round(ax.images[0].get_window_extent().width)]
        color_fractions = [
            count_pixels(photo, to_hex_color(mean / 255)) / photo[..., 0].size
            for mean in step.means
        ]
        assert sum(color_fractions) > 0.97
    photo_without_palette = photo[: int(len(photo) / 1.105)]
    actual = np.array(Image.fromarray(photo_without_palette).resize((45, 30), Image.BOX))
    expected = np.array(Image.fromarray(PHOTO_RUN.image()).resize((45, 30), Image.BOX))
    assert np.abs(actual.astype(int) - expected).mean() < 3


def test_photo_comparison_shows_only_quantized_images(run_cli):
    Image.fromarray(RANDOM_PIXELS).convert("CMYK").save("a.jpg")
    assert run_cli("animate", "a.jpg", "-k2,4", "--max-frames=2", "-oa.pdf", "-oa.html").status == 0
    animation = nk.animate([nk.kmeans(nk.load("a.jpg"), k) for k in (2, 4)])
    pixels = read_png(animation.save("b.png")[0])
    panels = [crop_to_axes(pixels, get_axes(animation, panel_index)) for panel_index in (0, 1)]
    assert [len(find_unique_colors(panel[5:100, 5:-5])) for panel in panels] == [2, 4]


def test_cli_rejects_corrupt_or_oversized_photo_and_overwriting_input(run_failing_cli):
    Path("bad.jpg").write_text("x,y")
    Image.new("1", (9300, 9300)).save("huge.png")
    assert "cannot be read as a photo" in run_failing_cli("animate", "bad.jpg")
    assert "limit of 85,000,000 pixels in a photo" in run_failing_cli("animate", "huge.png")
    assert "would overwrite the input" in run_failing_cli("animate", "huge.png", "-o", "huge.png")


def test_is_photo_checks_file_suffix():
    photo_names = ["a.png", "a.JPG", "a.webp", "a.tif", "a.bmp", "a.gif", "a.heic"]
    other_names = ["a", "a.csv", "a.data", "a.dat", "a.txt", "a.train", "a.xlsb", "a.h5", "a.pdf"]
    assert [
        file_name for file_name in photo_names + other_names if is_photo(Path(file_name))
    ] == photo_names


@pytest.mark.slow
def test_loading_table_does_not_import_pillow_plugins():
    script = "import sys, naive_kmeans as nk; nk.load(); print('PIL.TgaImagePlugin' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("file_name", ["a.webp", "a.tif", "a.bmp", "a.gif", "a.ppm", "a.tga"])
def test_lossless_formats_load_identical_pixels(file_name):
    pixels = RANDOM_PIXELS[:10, :20]  # At most 256 colors fit in a GIF palette.
    Image.fromarray(pixels).save(file_name, lossless=True)
    assert (nk.load(file_name).to_numpy() == pixels.reshape(-1, 3)).all()


@pytest.mark.parametrize("file_name", ["a.pgm", "a.tif"])
def test_16_bit_grayscale_is_scaled_to_8_bits(file_name):
    Image.fromarray(np.array([[0, 2**14, 2**16 - 1]], np.uint16)).save(file_name)
    assert nk.load(file_name)["grey"].tolist() == [0, 64, 255]


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_32_bit_photo_is_rejected(run_failing_cli, dtype):
    Image.fromarray(np.array([[0, 300, 9000]], dtype)).save("a.tif")
    assert "save it with 8 or 16 bits" in run_failing_cli("animate", "a.tif")


def test_heic_error_has_conversion_hint(run_failing_cli):
    Path("IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert "export it from HEIC as JPEG or PNG" in run_failing_cli("animate", "IMG_1.HEIC")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_load_applies_icc_profile(mode):
    with Image.open(DATA_DIRECTORY / "display-p3.png") as photo:
        photo.convert(mode, palette=Image.Palette.ADAPTIVE).save("a.png")
    means = sorted(nk.kmeans(nk.load("a.png"), 2).means.tolist())
    assert np.abs(np.subtract(means, [(57, 193, 74), (239, 51, 34)])).max() <= 2


def test_load_ignores_corrupt_icc_profile():
    Image.fromarray(RANDOM_PIXELS).save("a.png", icc_profile=b"no profile")
    assert (nk.load("a.png").to_numpy() == RANDOM_PIXELS.reshape(-1, 3)).all()


@pytest.mark.parametrize(
    ("color_type", "channel_count"), [(0, 1), (2, 3)], ids=["grayscale", "rgb"]
)
def test_16_bit_png_excludes_transparent_color(color_type, channel_count):
    pixels = np.repeat([[1000], [40_000], [1000], [60_000]], channel_count, axis=1).astype(">u2")
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 4, 1, 16, color_type, 0, 0, 0),
        b"tRNS" + pixels[0].tobytes(),
        b"IDAT" + zlib.compress(b"\0" + pixels.tobytes()),
        b"IEND",
    ]
    encoded_chunks = [
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    ]
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(encoded_chunks))
    assert nk.load("a.png").iloc[:, 0].to_dict() == {1: 156, 3: 234}


@pytest.mark.filterwarnings("error")
def test_palette_png_supports_partial_transparency():
    image = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    image.putpalette([10, 0, 0, 20, 0, 0, 30, 0, 0])
    image.save("a.png", transparency=bytes([100, 200, 255]))
    assert nk.load("a.png")["red"].to_dict() == {1: 20, 2: 30}


@pytest.mark.parametrize("file_name", ["a.jpg", "a.png", "a.tif"])
def test_oversized_photo_is_downscaled_and_keeps_orientation(monkeypatch, caplog, file_name):
    monkeypatch.setattr("naive_kmeans.data.photo.MAX_CLUSTERED_PIXELS", 5000)
    pixels = np.zeros((96, 160, 3), np.uint8)
    pixels[:, :32, 0] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # The left edge becomes the top edge.
    Image.fromarray(pixels).save(file_name, exif=exif)
    run = nk.kmeans(nk.load(file_name), init="0,0,0 255,0,0")
    assert run.image().shape == (80, 48, 3) and "1/2 of its width" in caplog.text
    assert run.image()[:16, :, 0].min() > 240 and run.sizes.tolist() == [64 * 48, 16 * 48]


def test_cluster_sizes_count_pixels_instead_of_unique_colors():
    run = nk.kmeans(nk.load("photo"), 4, max_iter=2)
    assert run.problem.weighted_points.weights is not None
    assert run.sizes.tolist() == np.bincount(run.labels).tolist()


@pytest.mark.slow_except(1)
@pytest.mark.parametrize(
    "options",
    [{}, {"init": "k-means++"}, {"init": "spread"}, {"init": "partition"}, {"beta": 0.01}],
)
def test_float32_photo_gives_same_result_as_float64(monkeypatch, options):
    photo = nk.load("photo")
    float64_run = nk.kmeans(photo, 4, max_iter=3, **options)
    monkeypatch.setattr("naive_kmeans.data.table.MAX_FLOAT64_PHOTO_PIXELS", 1000)
    float32_run = nk.kmeans(photo, 4, max_iter=3, **options)
    assert float32_run.points.nbytes == float64_run.points.nbytes // 2
    assert (float32_run.means == float64_run.means).all() and float32_run.cost == float64_run.cost


@pytest.mark.slow
def test_photo_without_icc_profile_does_not_require_imagecms():
    import_blocker = "import sys; sys.modules['PIL.ImageCms'] = None"
    script = f"{import_blocker}; import naive_kmeans as nk; nk.load('photo')"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("mode", "channel_count"), [("LA", 2), ("RGBA", 4)])
def test_quantized_image_keeps_alpha_channel(mode, channel_count):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 5, channel_count), np.uint8)
    Image.fromarray(pixels).convert(mode).save("a.png")
    assert nk.kmeans(nk.load("a.png")).image().shape == pixels.shape
