"""Tests for output path validation and atomic writes."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import naive_kmeans as nk
from tests.helpers.environment import PROJECT_ROOT
from tests.helpers.processes import linux_only, run_with_resource_limit

TABLE_TEXT = "x,y\n1.5,2.5\n2.5,1.2\n8.1,9.3\n9.2,8.4\n"


@pytest.fixture
def table_path():
    path = Path("t.csv")
    path.write_text(TABLE_TEXT)
    return path


@pytest.fixture
def animation(table_path):
    return nk.animate(nk.kmeans(nk.load(table_path), init="1,1 9,9"), size=(320, 240))


def take_directory_snapshot():
    """Return the content and modification time of each file, and None for each directory."""
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None
        for path in Path().rglob("*")
    }


def write_previous_images():
    """Write s000.png, s002.png and s003.png. The file s001.png does not exist yet."""
    for name in ("s000.png", "s002.png", "s003.png"):
        Path(name).write_text(f"previous {name}")


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
@pytest.mark.parametrize("input_name", ["t.csv", "theme.toml"])
def test_numbered_target_linked_to_input_is_rejected(
    run_failing_cli, table_path, create_link, input_name
):
    Path("theme.toml").write_text('base = "dark"')
    create_link(input_name, "s001.png")
    initial_snapshot = take_directory_snapshot()
    message = run_failing_cli("animate", table_path, "--theme", "theme.toml", "-o", "s{}.png")
    assert "output path s001.png would overwrite the input" in message
    assert take_directory_snapshot() == initial_snapshot


def test_numbered_directory_linked_to_input_directory_is_rejected(run_failing_cli, animation):
    animation.save("photos/a.png")
    Path("step001").symlink_to("photos", target_is_directory=True)
    message = run_failing_cli("animate", "photos/a.png", "-k", 2, "-o", "step{}/a.png")
    assert f"{Path('step001/a.png')} would overwrite the input" in message


def test_numbered_targets_linked_to_each_other_are_rejected(animation):
    Path("s002.png").symlink_to("s001.png")
    with pytest.raises(
        ValueError, match=r"output paths .*s001\.png and .*s002\.png resolve to the same"
    ):
        animation.save("s{}.png")


def test_numbered_target_is_written_through_unrelated_symlink(animation):
    write_previous_images()
    Path("cover.png").write_text("previous cover")
    Path("s001.png").symlink_to("cover.png")
    paths = animation.save("s{}.png")
    assert Path("s001.png").is_symlink()
    assert set(Path().iterdir()) == {*paths, Path("cover.png"), Path("t.csv")}
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)


def test_numbered_target_that_is_directory_prevents_all_outputs(run_failing_cli, table_path):
    write_previous_images()
    Path("s001.png").mkdir()
    initial_snapshot = take_directory_snapshot()
    assert "cannot write s001.png" in run_failing_cli(
        "animate", table_path, "-o", "a.csv", "-o", "s{}.png"
    )
    assert take_directory_snapshot() == initial_snapshot


@pytest.mark.parametrize("read_only_name", ["step002", "step002/a.png"])
def test_read_only_numbered_target_is_rejected(animation, monkeypatch, read_only_name):
    Path("step002").mkdir()
    Path("step002/a.png").write_text("previous")
    # File permissions do not apply to root, so simulate them.
    monkeypatch.setattr(os, "access", lambda path, _: not Path(path).samefile(read_only_name))
    with pytest.raises(ValueError, match=r"cannot write step002.a\.png: .* is read-only"):
        animation.save("step{}/a.png")


def fail_on_replace(monkeypatch, name, error):
    """Raise `error` when the file `name` is replaced or moved, as Windows does if it is open."""
    original_replace = os.replace

    def replace_file_unless_locked(source, target):
        if name in (Path(source).name, Path(target).name):
            raise error
        original_replace(source, target)

    monkeypatch.setattr(os, "replace", replace_file_unless_locked)


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("locked_name", ["s000.png", "s002.png", "s003.png"])
def test_locked_numbered_target_rolls_back_all_files(
    run_failing_cli, table_path, monkeypatch, locked_name
):
    write_previous_images()
    initial_snapshot = take_directory_snapshot()
    fail_on_replace(monkeypatch, locked_name, PermissionError(errno.EACCES, "Access is denied"))
    message = run_failing_cli("animate", table_path, "--init", "1,1 9,9", "-o", "s{}.png")
    assert message == f"naive-kmeans: {locked_name}: Access is denied\n"
    assert take_directory_snapshot() == initial_snapshot


def test_interrupt_between_renames_rolls_back_all_files(animation, monkeypatch):
    write_previous_images()
    initial_snapshot = take_directory_snapshot()
    fail_on_replace(monkeypatch, "s003.png", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        animation.save("s{}.png")
    assert take_directory_snapshot() == initial_snapshot


def test_full_disk_error_names_the_numbered_target(animation, monkeypatch):
    original_write_bytes = Path.write_bytes

    def write_bytes_until_disk_full(path, content):
        if path.parent.name == "step002":
            raise OSError(errno.ENOSPC, "No space left")
        return original_write_bytes(path, content)

    initial_snapshot = take_directory_snapshot()
    monkeypatch.setattr(Path, "write_bytes", write_bytes_until_disk_full)
    with pytest.raises(OSError, match="No space left") as exception_info:
        animation.save("step{}/a.png")
    assert Path(exception_info.value.filename) == Path("step002/a.png")
    assert take_directory_snapshot() == initial_snapshot


@pytest.mark.parametrize(
    ("command", "name"), [("animate", "a.gif"), ("animate", "s{}.png"), ("explore", "a.html")]
)
def test_output_on_missing_drive_is_rejected(run_failing_cli, monkeypatch, command, name):
    """Simulate Windows, where a path on a missing drive has no existing ancestor."""
    output_path = Path("drive", name).absolute()
    original_exists = Path.exists
    monkeypatch.setattr(
        Path, "exists", lambda path: path not in output_path.parents and original_exists(path)
    )
    message = run_failing_cli(command, "-o", output_path)
    assert f"cannot write {output_path}: {output_path.anchor} does not exist" in message


@pytest.mark.parametrize(
    "output_options",
    [
        "-o a.gif -o link.png",
        "-o s{}.png -o s001.png",
        "-o a.gif -o s{}.png",
        "-o s{}.png --sheet link.png",
    ],
)
def test_outputs_that_resolve_to_same_file_are_rejected(
    run_failing_cli, table_path, output_options
):
    Path("link.png").symlink_to("a.gif")
    Path("s002.png").symlink_to("a.gif")
    message = run_failing_cli("animate", table_path, *output_options.split())
    assert "would overwrite the" in message or "resolve to the same file" in message


def test_outputs_of_different_formats_linked_to_one_file_are_rejected(run_failing_cli):
    Path("link.csv").symlink_to("run.json")
    assert "resolve to the same file" in run_failing_cli(
        "animate", "-o", "run.json", "-o", "link.csv"
    )


def test_output_path_that_is_input_or_directory_is_rejected(run_failing_cli):
    Path("data001.svg").write_text("x\n1\n2\n3\n")
    os.link("data001.svg", "link.json")
    Path("directory.gif").mkdir()
    for output_path in ("./data001.svg", "link.json", "data{}.svg"):
        assert "would overwrite the input" in run_failing_cli(
            "animate", "data001.svg", "-o", output_path
        )
    assert "is not a regular file" in run_failing_cli("animate", "-o", "directory.gif")
    assert "is not a directory" in run_failing_cli("animate", "-o", "data001.svg/a.gif")


@pytest.mark.parametrize(
    "transform",
    [lambda pixels: pixels, lambda pixels: pixels[:500] / 255],
    ids=["original", "derived"],
)
@pytest.mark.parametrize("method_name", ["save", "save_sheet"])
def test_save_does_not_overwrite_input_photo(transform, method_name):
    original_bytes = Path(
        shutil.copy(PROJECT_ROOT / "datasets/photo.png", "input.png")
    ).read_bytes()
    animation = nk.animate(nk.kmeans(transform(nk.load("input.png")), 2, max_iter=1))
    with pytest.raises(ValueError, match="would overwrite the input"):
        getattr(animation, method_name)("input.png")
    assert Path("input.png").read_bytes() == original_bytes


@pytest.mark.parametrize("option", ["-o", "--sheet"])
def test_output_that_equals_input_after_tilde_expansion_is_rejected(
    run_failing_cli, monkeypatch, option
):
    for variable_name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable_name, str(Path.cwd()))
    shutil.copy(PROJECT_ROOT / "datasets/photo.png", "input.png")
    assert "would overwrite the input" in run_failing_cli(
        "animate", "~/input.png", option, "input.png"
    )
    assert "would overwrite the input" in run_failing_cli(
        "animate", "input.png", option, "~/input.png"
    )


def test_output_that_equals_theme_file_is_rejected(run_failing_cli):
    Path("theme.html").write_text('base = "dark"')
    for command in ("animate", "explore"):
        message = run_failing_cli(command, "--theme", "theme.html", "-o", "theme.html")
        assert "would overwrite the input" in message
    with pytest.raises(ValueError, match="would overwrite the input"):
        nk.animate(nk.kmeans(nk.load()), theme="theme.html").save("theme.html")


@pytest.mark.slow_except(1)
@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOSPC, "No space left")])
def test_failed_write_keeps_existing_files_and_removes_temporary_files(run_cli, monkeypatch, error):
    written_paths = []

    def fail_on_third_write(path, _):
        path.write_text("partial")
        written_paths.append(path)
        if len(written_paths) % 3 == 0:
            raise error

    monkeypatch.setattr(Path, "write_bytes", fail_on_third_write)
    Path("s001.png").write_text("previous")
    for output_path in ("s{}.png", "new/directory/s{}.png"):
        result = run_cli("animate", "-o", output_path)
        assert result.status != 0
        assert result.err.count("\n") == 1
    remaining_files = [(path.name, path.read_text()) for path in Path().iterdir()]
    assert remaining_files == [("s001.png", "previous")]


@pytest.mark.slow_except(1)
@linux_only
@pytest.mark.parametrize("extension", ["gif", "mp4", "html", "png", "svg", "pdf", "json", "csv"])
def test_save_keeps_existing_file_when_disk_is_full(extension):
    filename = f"a.{extension}"
    Path(filename).write_text("previous")
    argv = ["animate", "--max-frames", "2", "-o", filename]
    process = run_with_resource_limit("RLIMIT_FSIZE", 1000, *argv)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert process.stderr.startswith(f"naive-kmeans: {filename}: ")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(filename, "previous")]
