"""Conversion of a photo to a table with one row per pixel and one column per color channel."""

import io
import math
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from .. import validation
from ..algorithm import Labels
from ..log import log_warning

TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data", ".arff", ".xlsx", ".xls", ".ods")
# NON_PHOTO_FORMATS are registered in Pillow but are not photos. None represents an unregistered
# suffix.
NON_PHOTO_FORMATS = (None, "BUFR", "EPS", "GRIB", "HDF5", "MPEG", "PDF")
HEIC_SUFFIXES = (".heic", ".heif")
MAX_CLUSTERED_PIXELS = 20_000_000
MIN_PIXEL_ALPHA = 128  # Pixels with alpha below MIN_PIXEL_ALPHA are excluded.


def is_photo(path: Path) -> bool:
    """Return whether the suffix of `path` is that of a photo format."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:  # Return early, because loading Pillow's plugins is slow.
        return False
    if suffix in HEIC_SUFFIXES:
        return True
    return Image.registered_extensions().get(suffix) not in NON_PHOTO_FORMATS


def read_photo(path: Path) -> tuple[dict[str, NDArray[np.uint8]], Labels, tuple[int, ...]]:
    """Return the color channels, 1-based row-major pixel numbers and shape of the photo `path`.

    The EXIF orientation is applied first. Transparent pixels are excluded from the channels and
    the pixel numbers, each of which has shape (pixel_count,).
    """
    try:
        with Image.open(path) as source_image:
            pixel_count = source_image.width * source_image.height
            validation.check_limit("pixels in a photo", pixel_count, str(path))
            image = _downsample_image(source_image)
            ImageOps.exif_transpose(image, in_place=True)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        validation.check_limit("pixels in a photo", 2**63, str(path))
    except (OSError, SyntaxError) as error:
        is_heic = path.suffix.lower() in HEIC_SUFFIXES
        detail = "export it from HEIC as JPEG or PNG" if is_heic else error
        raise ValueError(f"{path} cannot be read as a photo: {detail}") from None

    if image.mode == "F" or (image.mode == "I" and source_image.format != "PPM"):
        raise ValueError(
            f"{path} has 32-bit pixels with no defined white level: save it with 8 or 16 bits"
        )
    is_grayscale = Image.getmodebase(image.mode) == "L"
    channel_names = ["grey"] if is_grayscale else ["red", "green", "blue"]
    output_mode = "L" if is_grayscale else "RGB"
    icc_profile = image.info.get("icc_profile")
    image = _convert_to_8_bit(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    opaque_image = image if image.mode in ("CMYK", output_mode) else image.convert(output_mode)
    if icc_profile:  # An image with a missing or invalid ICC profile is treated as sRGB.
        from PIL import ImageCms  # The import is deferred because some Pillow builds lack it.

        with suppress(ImageCms.PyCMSError):
            srgb_image = ImageCms.profileToProfile(
                opaque_image,
                inputProfile=io.BytesIO(icc_profile),
                outputProfile=ImageCms.createProfile("sRGB"),
                outputMode="RGB",
            )
            opaque_image = srgb_image or opaque_image
    pixels = np.asarray(opaque_image.convert(output_mode))
    channels = dict(zip(channel_names, pixels.reshape(-1, len(channel_names)).T, strict=True))
    # The int32 dtype uses half the memory of the default int64.
    pixel_numbers: np.ndarray = np.arange(1, image.width * image.height + 1, dtype=np.int32)
    if not image.has_transparency_data:
        return channels, pixel_numbers, pixels.shape
    is_opaque = np.asarray(image.getchannel("A")).ravel() >= MIN_PIXEL_ALPHA
    if not is_opaque.any():
        raise ValueError(f"{path} has only transparent pixels (alpha below {MIN_PIXEL_ALPHA})")
    channels = {name: channel[is_opaque] for name, channel in channels.items()}
    return channels, pixel_numbers[is_opaque], (image.height, image.width, len(channel_names) + 1)


def _downsample_image(image: Image.Image) -> Image.Image:
    """Return a copy of `image`, reduced by an integer factor if it exceeds MAX_CLUSTERED_PIXELS."""
    divisor = math.ceil(math.sqrt(image.width * image.height / MAX_CLUSTERED_PIXELS))
    if divisor == 1:
        return image.copy()
    size_px = max(1, image.width // divisor), max(1, image.height // divisor)
    log_warning(
        f"The photo is downsampled to 1/{divisor} of its width and height to limit memory use."
    )
    image.draft(None, size_px)  # A JPEG can be decoded directly at a reduced size.
    # Nearest-neighbor resampling introduces no new colors.
    return image.resize(size_px, Image.Resampling.NEAREST)


def _convert_to_8_bit(image: Image.Image) -> Image.Image:
    """Scale 16-bit grayscale values and the 16-bit transparent color of `image` to 8 bits.

    Pillow's conversion clips grayscale values at 255 and does not scale the transparent color.
    """
    transparent_color = image.info.get("transparency", -1)
    if image.mode == "RGB" and np.max(transparent_color) > 255:
        image.info["transparency"] = tuple(level >> 8 for level in transparent_color)
    if not image.mode.startswith("I"):
        return image
    gray_levels = np.asarray(image)
    channels = gray_levels >> 8
    if image.has_transparency_data:
        channels = np.dstack([channels, 255 * (gray_levels != transparent_color)])
    return Image.fromarray(channels.astype(np.uint8))
