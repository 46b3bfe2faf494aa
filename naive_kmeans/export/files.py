"""Output path validation, atomic writes, and removal of stale numbered images."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from .. import validation
from ..equivalents import format_equivalent_hint
from ..log import format_names, log_warning

VECTOR_SUFFIXES = (".svg", ".pdf")
IMAGE_SUFFIXES = (".png", *VECTOR_SUFFIXES)
ANIMATION_SUFFIXES = (".gif", ".mp4", ".html")
OUTPUT_SUFFIXES = (*ANIMATION_SUFFIXES, *IMAGE_SUFFIXES, ".json", ".csv")

MIN_NUMBER_DIGITS = 3
# Each numbered image stores `OWNERSHIP_TAG` as metadata, with the digits that replaced {}.
# A renamed copy therefore never matches, and fig0001 from fig0{} does not match the pattern fig{}.
# Existing files contain the exact text of `OWNERSHIP_TAG`, so the text must not change.
OWNERSHIP_TAG = "naive-kmeans, still {} of a set."


class OutputTarget(NamedTuple):
    """An output path, and the kind of output that it selects."""

    path: Path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_image(self) -> bool:
        return self.suffix in IMAGE_SUFFIXES

    @property
    def is_animated(self) -> bool:
        return self.suffix in ANIMATION_SUFFIXES

    @property
    def is_image_sequence(self) -> bool:
        """Whether `path` contains the placeholder {}, which selects one numbered file per step."""
        return "{}" in str(self.path)

    def to_numbered_path(self, digits: str) -> Path:
        return Path(str(self.path).replace("{}", digits))


def validate_step_option(path: Path, step: object) -> None:
    """Raise ValueError if the output `path` does not support the value of `step`."""
    target = OutputTarget(path)
    if step is not None and not target.is_image:
        raise ValueError(
            f"step={step!r} needs a static image output, such as -o step.png, got {path}"
        )
    if target.is_image_sequence and step not in (None, "all"):
        raise ValueError(f"step={step!r} cannot be combined with {path}, which writes every step")
    if step == "all" and target.suffix != ".pdf" and not target.is_image_sequence:
        raise ValueError(f"step='all' needs a PDF or a path that contains {{}}, got {path}")


def validate_output_path(
    path: Path, input_sources: Iterable[object], allowed_suffixes: Sequence[str] = OUTPUT_SUFFIXES
) -> None:
    """Raise ValueError if `path` has an unsupported format, is unwritable or is an input file."""
    target = OutputTarget(path)
    if target.suffix not in allowed_suffixes:
        hint = format_equivalent_hint(f"*{target.suffix}") if ".png" in allowed_suffixes else ""
        raise ValueError(
            f"cannot write {path}: the filename must end in {', '.join(allowed_suffixes)}{hint}"
        )
    if target.is_image_sequence and not (target.is_image and allowed_suffixes is OUTPUT_SUFFIXES):
        raise ValueError(
            f"cannot write {path}: the {{}} placeholder is valid only for one static image per step"
        )
    if target.suffix == ".mp4" and not find_spec("imageio_ffmpeg"):
        raise ValueError(
            f"cannot write {path}: MP4 output needs imageio-ffmpeg. "
            'In the project directory, run: pip install ".[mp4]"'
        )
    validate_target(path, input_sources)


def validate_target(path: Path, input_sources: Iterable[object]) -> None:
    """Raise ValueError unless `path` is writable and differs from each path in `input_sources`."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except OSError as error:  # For example, the filename is too long.
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
    target = Path(os.path.realpath(path))
    ancestor = next((parent for parent in target.parents if parent.exists()), None)
    if ancestor is None:  # On Windows, the drive or the network share is missing.
        raise ValueError(f"cannot write {path}: {target.anchor} does not exist")
    if not ancestor.is_dir():
        raise ValueError(f"cannot write {path}: {ancestor} is not a directory")
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write {path}: the path exists and is not a regular file")
    for required_path in (path, ancestor):  # The temporary file needs a writable directory.
        if required_path.exists() and not os.access(required_path, os.W_OK):
            raise ValueError(f"cannot write {path}: {required_path} is read-only")
    for source in input_sources:
        if isinstance(source, str | os.PathLike):
            validate_distinct_paths(path, validation.to_path(source), "the input")


def validate_unique_targets(paths: Iterable[Path]) -> None:
    """Raise ValueError if two of the output `paths` resolve to the same file."""
    path_by_target: dict[str, Path] = {}
    for path in paths:
        target = os.path.normcase(os.path.realpath(path))
        if target in path_by_target:
            raise ValueError(
                f"output paths {path_by_target[target]} and {path} resolve to the same file"
            )
        path_by_target[target] = path


def validate_distinct_paths(output_path: Path, protected_path: Path, description: str) -> None:
    """Raise ValueError if `output_path`, which may contain {}, would overwrite `protected_path`."""
    pattern = re.escape(os.path.realpath(output_path)).replace(r"\{\}", r"\d{3,}")
    is_same_file = (
        output_path.exists() and protected_path.exists() and output_path.samefile(protected_path)
    )
    if is_same_file or re.fullmatch(pattern, os.path.realpath(protected_path)):
        raise ValueError(
            f"output path {output_path} would overwrite {description} {protected_path}"
        )


@contextmanager
def report_errors_as(path: Path) -> Iterator[None]:
    """Re-raise an OSError with `path` as its filename, instead of a temporary path or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


@contextmanager
def write_files_atomically(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`, and then replace either all of them or none.

    With several paths, the caller wraps each of its writes in `report_errors_as`.
    """
    targets = [Path(os.path.realpath(path)) for path in paths]
    temporary_paths = [
        target.with_name(f".draft-{os.urandom(6).hex()}{path.suffix.lower()}")
        for target, path in zip(targets, paths, strict=True)
    ]
    new_directories = {
        directory for target in targets for directory in target.parents if not directory.exists()
    }
    try:
        for path, target in zip(paths, targets, strict=True):
            with report_errors_as(path):
                target.parent.mkdir(parents=True, exist_ok=True)
        if len(paths) == 1:  # A single rename is atomic, so it needs no backup.
            with report_errors_as(paths[0]):
                yield temporary_paths
                _replace_file(temporary_paths[0], targets[0])
        else:
            yield temporary_paths
            with ExitStack() as rollback_stack:
                for path, temporary_path, target in zip(
                    paths, temporary_paths, targets, strict=True
                ):
                    with report_errors_as(path):
                        rollback_stack.enter_context(
                            _restore_files_on_error(target, temporary_path)
                        )
                        _replace_file(temporary_path, target)
    finally:
        for temporary_path in temporary_paths:
            with suppress(OSError):
                temporary_path.unlink()
        for directory in sorted(new_directories, reverse=True):
            with suppress(OSError):
                directory.rmdir()  # `rmdir` succeeds only if `directory` is empty.


def _replace_file(source: Path, target: Path) -> None:
    """Rename `source` to `target`, and keep the permissions of an existing `target`."""
    if target.exists():
        shutil.copymode(target, source)
    source.replace(target)


@contextmanager
def _restore_files_on_error(target: Path, source: Path) -> Iterator[None]:
    """Back up `target`, and restore it if the block raises after renaming `source` to it."""
    backup_path = source.with_suffix(".backup")
    has_existing_target = target.exists()
    try:
        if has_existing_target:
            shutil.copy2(target, backup_path)
        yield
    except BaseException:
        if source.exists():  # The rename did not occur, so `target` is unchanged.
            backup_path.unlink(missing_ok=True)
        elif has_existing_target:
            backup_path.replace(target)  # If `replace` also fails, `backup_path` remains.
        else:
            target.unlink()
        raise
    with suppress(OSError):
        backup_path.unlink()


def remove_stale_images(path_template: Path, current_paths: Sequence[Path]) -> None:
    """Delete the tagged images that match `path_template` and are not in `current_paths`.

    A matching file without OWNERSHIP_TAG is preserved, and is reported in a warning.
    """
    prefix, *segments = map(re.escape, str(path_template).split("{}"))
    path_pattern = re.compile(prefix + rf"(\d{{{MIN_NUMBER_DIGITS},}})" + r"\1".join(segments))
    glob_pattern = glob.escape(str(path_template)).replace("{}", "[0-9]*")
    candidate_paths = set(map(Path, glob.glob(glob_pattern)))  # noqa: PTH207
    removed_paths: list[str] = []
    preserved_paths: list[str] = []
    for path in sorted(candidate_paths - set(current_paths)):
        if match := path_pattern.fullmatch(str(path)):
            if _remove_file_if_tagged(path, digits=match[1]):
                removed_paths.append(str(path))
            else:
                preserved_paths.append(str(path))
    if removed_paths:
        log_warning(f"Removed stale images of an earlier run: {format_names(removed_paths)}")
    if preserved_paths:
        log_warning(
            f"Kept files that match {path_template} but were not written by this run: "
            f"{format_names(preserved_paths)}"
        )


def _remove_file_if_tagged(path: Path, digits: str) -> bool:
    """Delete `path` if it contains OWNERSHIP_TAG with `digits`, and return whether it did."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            if path.suffix.lower() == ".pdf":  # PDF strings may encode punctuation in octal.
                content = re.sub(
                    rb"\\([01][0-7]{2})", lambda match: bytes([int(match[1], 8)]), content
                )
            if OWNERSHIP_TAG.format(digits).encode() in content:
                path.unlink()
                return True
    return False
