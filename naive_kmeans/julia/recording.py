"""Reader of Julia recordings, which have one JSON line for each frame among any other output."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import defaults, validation
from ..algorithm import Floats, Labels

BUNDLED_RECORDING_PATH = str(files("naive_kmeans_data") / "iris-sepal-k3.jsonl.gz")


class RecordedFrame(NamedTuple):
    """One iteration of a Julia run, with zero-based labels (N,) and means (K, D)."""

    seed: int
    labels: Labels
    means: Floats


def read_runs(path: str, iterations: int) -> Iterator[list[RecordedFrame]]:
    """Yield the recorded runs, each of `iterations` frames. The path "-" is standard input."""
    frames = _iter_frames(path)
    previous_first_frame = None
    while run := list(islice(frames, iterations)):
        first_frame = run[0]
        seed = first_frame.seed
        frame_count = sum(frame.seed == seed for frame in run)
        if (
            previous_first_frame
            and previous_first_frame.seed == seed
            and previous_first_frame.means.tobytes() != first_frame.means.tobytes()
        ):
            raise ValueError(
                f"seed {seed} in {path} has more than {iterations} frames: the frames are out of "
                "order, or the recording needs a larger --iterations"
            )
        if frame_count < iterations:
            raise ValueError(
                f"seed {seed} in {path} has only {frame_count} of {iterations} frames: the "
                "recording is truncated, or it needs a smaller --iterations"
            )
        if len({(frame.labels.shape, frame.means.shape) for frame in run}) > 1:
            raise ValueError(
                f"the frames of seed {seed} in {path} differ in their number of labels or means"
            )
        previous_first_frame = first_frame
        yield run
    if previous_first_frame is None:
        raise ValueError(
            f"the recording {path} is empty: it has no line with a seed, labels and means"
        )


def _iter_frames(path: str) -> Iterator[RecordedFrame]:
    lines = io.TextIOWrapper(io.BytesIO(_read_bytes(path)), "utf-8-sig", errors="replace")
    for line_number, line in enumerate(map(str.strip, lines), start=1):
        if line.startswith("\ufffd\ufffd") and "\0" in line:
            raise ValueError(f"the recording {path} is encoded as UTF-16: save it as UTF-8")
        if line.startswith("{") and _is_record(line):
            yield _parse_frame(line, line_number, path)


def _read_bytes(path: str) -> bytes:
    """Read `path` up to one byte past the size limit, which bounds the memory usage."""
    open_file = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with sys.stdin.buffer if path == "-" else open_file(path, "rb") as source:
            content = source.read(defaults.SIZE_LIMIT_BY_UNIT["bytes of recording"] + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ValueError(f"{path} is truncated, or is not a gzip file") from None
    validation.check_limit("bytes of recording", len(content), f"the recording {path}")
    return content


def _is_record(line: str) -> bool:
    """Return whether `line` is a complete or truncated frame record, and not other output."""
    has_labels_key = bool(re.search(r'"labels"\s*:', line))
    is_truncated_record = not line.endswith("}") and '{"seed"'.startswith(line[:7])
    return has_labels_key or is_truncated_record


def _parse_frame(line: str, line_number: int, path: str) -> RecordedFrame:
    try:
        record = json.loads(line)
        seed = record["seed"]
        labels = np.array(record["labels"])
        means = np.array(record["means"], dtype=float)
        validation.validate_numbers(seed=seed, k=len(means))
        has_valid_shapes = labels.dtype.kind == "i" and labels.ndim == 1 and means.ndim == 2
        if has_valid_shapes and 1 <= labels.min() <= labels.max() <= len(means):
            return RecordedFrame(seed, labels - 1, means)
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    raise ValueError(f"line {line_number} of the recording {path} is truncated or corrupt")
