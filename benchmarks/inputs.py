"""Input generators for the benchmarks. Each file is written once, in the current directory."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from naive_kmeans.algorithm import Floats

DATASET_DIRECTORY = Path(str(files("naive_kmeans_data") / "iris.csv")).parent
IRIS_PATH = str(DATASET_DIRECTORY / "iris.csv")


def generate_blobs(point_count: int, column_count: int = 2, k: int = 8) -> Floats:
    """Return (point_count, column_count) points sampled from `k` Gaussian clusters.

    The clusters overlap enough that k-means does not converge within 15 iterations.
    """
    rng = np.random.default_rng(2027)
    centers = rng.normal(size=(k, column_count)) * 4 / column_count**0.75
    labels = rng.integers(k, size=point_count)
    return np.asarray(centers[labels] + rng.normal(size=(point_count, column_count)))


def prepare_csv(point_count: int, column_count: int = 2, has_classes: bool = False) -> str:
    """Return the path of a CSV file of `point_count` clustered points, writing it on first use."""
    path = Path(f"{point_count}x{column_count}{'-classes' if has_classes else ''}.csv")
    if not path.exists():
        dataframe = pd.DataFrame(generate_blobs(point_count, column_count)).add_prefix("x")
        if has_classes:
            dataframe["kind"] = np.where(dataframe["x0"] > 0, "east", "west")
        dataframe.to_csv(path, index=False)
    return str(path.resolve())


def prepare_photo(megapixels: float) -> str:
    """Return the path of the built-in photo upscaled to `megapixels`, writing it on first use.

    Added noise gives the image as many distinct colors as a real photo of that size.
    """
    path = Path(f"photo-{megapixels}.jpg")
    if not path.exists():
        height_px = round((megapixels * 1e6 / 1.5) ** 0.5)
        size_px = (height_px * 3 // 2, height_px)
        with Image.open(DATASET_DIRECTORY / "photo.png") as image:
            pixels = np.array(image.resize(size_px, Image.Resampling.LANCZOS))
        noise = np.random.default_rng(0).integers(-6, 7, size=pixels.shape, dtype=np.int16)
        Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return str(path.resolve())


def prepare_array(point_count: int) -> str:
    """Return the path of a .npy file of `point_count` clustered points."""
    path = Path(f"{point_count}.npy")
    if not path.exists():
        np.save(path, generate_blobs(point_count))
    return str(path.resolve())


def prepare_flat_image() -> str:
    """Return the path of a 12-megapixel image of two flat colors and four red pixels."""
    path = Path("flat.png")
    if not path.exists():
        pixels = np.full((3000, 4000, 3), 255, dtype=np.uint8)
        pixels[:, 2000:] = (0, 0, 255)
        pixels[1500:1502, 1000:1002] = (255, 0, 0)
        Image.fromarray(pixels).save(path)
    return str(path.resolve())
