"""The `animate` API, which renders runs and exports them to files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import validation, writers
from .clustering.run import Elbow, Run, Step
from .data.columns import ColumnSelector
from .data.formats import validate_source_unchanged
from .drawing.fonts import use_default_rc_params
from .drawing.frame_callback import unwrap_callback_errors
from .drawing.theme_loader import ThemeInput
from .drawing.themes import Theme
from .export import files, mp4
from .public_api import PublicClass, wrap_public_function
from .render.alt_text import format_alt_text
from .render.playback import StepSelector as StepSelector
from .render.playback import build_playback
from .render.sizes import Size
from .render.spec import RenderSpec
from .scene.options import SceneOptions
from .scene.timeline import TimedFrame, parse_step
from .scene.types import Scene
from .style import StringList, resolve_style
from .web import page
from .web.player.player import Player

# A photo occupies at most approximately `MAX_PHOTO_FRACTION` of the figure's longer side.
MAX_PHOTO_FRACTION = 0.65


class Animation(PublicClass):
    """An animation of one run, several runs or an elbow, to `save` or to display in a notebook.

    Parameters
    ----------
    runs : Run, list of Run, or Elbow
        The runs to animate. Up to 12 runs are displayed side by side.
    cost : bool
        Whether to add the cost curve.
    size : (width, height), or a string such as "880x440"
        The figure size in pixels. The default depends on the panels.
    fps : float
        The number of steps per second. The default is 1, or 2 for a Julia run.
    title : str
        The figure title.
    theme : "light", "dark", the path of a TOML file, or a dict
        The colors, font and text templates.
    smooth : bool
        Whether to interpolate the positions of the means between steps.
    max_frames : int
        The maximum number of steps to display. A longer run is subsampled. The default is 60.
    view : two columns
        The columns to plot instead of the principal components, by name or 1-based position.
    show, hide : lists of str
        The figure elements to add and to remove, as listed by `naive-kmeans animate --help`.
    axes : two str
        The labels of the x and y axes.
    names : list of str
        The name of each run.
    per_row : int
        The number of runs in each row of the grid. The default minimizes the empty cells.
    workers : int
        The number of additional processes that may render a long GIF or an image sequence.
    on_frame : callable, optional
        A function that is called as `on_frame(ax, run, step)` for each panel of each frame, to
        edit it with matplotlib. `ax` is the panel's main Axes, in the coordinates of its ticks.
        `step` is the Step that is shown or approached, or None for the unclustered points. Each
        change lasts for that frame only.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> paths = nk.animate(nk.kmeans(nk.load("iris")), cost=True).save("kmeans.gif")
    """

    _public_names = (
        "alt_text",
        "describe",
        "iframe",
        "png",
        "save",
        "save_sheet",
        "to_figure",
    )

    @wrap_public_function
    def __init__(
        self,
        runs: Run | Sequence[Run] | Elbow,
        *,
        cost: bool = False,
        size: tuple[int, int] | str | None = None,
        fps: float | None = None,
        title: str | None = None,
        theme: ThemeInput = "light",
        smooth: bool = False,
        max_frames: int | None = None,
        view: ColumnSelector | None = None,
        show: StringList = (),
        hide: StringList = (),
        axes: StringList | None = None,
        names: StringList | None = None,
        per_row: int | None = None,
        workers: int = 0,
        on_frame: Callable[[Axes, Run, Step | None], object] | None = None,
    ) -> None:
        if on_frame is not None and not callable(on_frame):
            raise ValueError(f"on_frame must be a function of (ax, run, step), got {on_frame!r}")
        validation.validate_numbers(fps=fps, per_row=per_row, workers=workers)
        requested_size = None if size is None else validation.parse_size(size)
        elbow = runs if isinstance(runs, Elbow) else None
        self.runs = runs.runs if isinstance(runs, Elbow) else _parse_runs(runs)
        self.workers = workers
        self._input_sources = [theme, *(run.table.metadata.path for run in self.runs)]
        resolved_theme, options = resolve_style(
            self.runs,
            theme,
            title=title,
            cost=cost,
            view=view,
            show=show,
            hide=hide,
            axes=axes,
            names=names,
        )
        photo_resolution_px = _compute_photo_resolution(options, requested_size)
        options = replace(options, per_row=per_row, photo_resolution_px=photo_resolution_px)
        playback = build_playback(
            self.runs, options, is_elbow=bool(elbow), max_frames=max_frames, smooth=smooth, fps=fps
        )
        self.spec = RenderSpec(
            runs=self.runs,
            elbow=elbow,
            theme=resolved_theme,
            options=options,
            playback=playback,
            requested_size=requested_size,
            on_frame=on_frame,
        )
        # The layout builds the scene, which validates the options that depend on the data.
        self.size = self.spec.layout.size
        self._player = Player(self.spec)

    @wrap_public_function
    @unwrap_callback_errors
    def save(self, path: validation.FilePath, step: StepSelector = None) -> list[Path]:
        """Write the animation to `path`, and return the paths of the written files.

        Parameters
        ----------
        path : str or Path
            The output path. The suffix selects the format: .gif, .mp4, .html, .json or .csv, or
            .png, .svg or .pdf for a static image. An image path that contains {} writes one
            numbered file per step.
        step : int, "data" or "all", optional
            The step of a static image: an index into the run's steps, "data" for the unclustered
            points, or "all" for one PDF page per step. The default is the final result, which has
            one heading and no caption or trails. For a history with a finding, the default is the
            step of that finding.
        """
        target = files.OutputTarget(validation.to_path(path))
        paths = self.validate_output(target.path, step)
        request = writers.WriteRequest(self.spec, self._player, step, self.workers)
        with use_default_rc_params(), files.write_files_atomically(paths) as temporary_paths:
            if target.is_image_sequence:
                writers.write_image_sequence(temporary_paths, paths, request)
            else:
                writers.WRITER_BY_SUFFIX[target.suffix](temporary_paths[0], request)
        if target.is_image_sequence:
            files.remove_stale_images(target.path, paths)
        return paths

    def validate_output(self, path: Path, step: StepSelector = None) -> list[Path]:
        """Return the paths that `save(path, step)` would write, or raise its ValueError."""
        files.validate_output_path(path, self._input_sources)
        files.validate_step_option(path, step)
        if step not in (None, "all"):
            parse_step(step, self.step_count)
        paths = [path]
        target = files.OutputTarget(path)
        if target.suffix == ".csv" and (source_file := self.runs[0].table.source_file):
            validate_source_unchanged(source_file)
        if target.suffix == ".mp4":
            mp4.find_ffmpeg()
        if target.is_image_sequence:
            paths = list(map(target.to_numbered_path, self.spec.playback.numbered_time_points))
            for numbered_path in paths:
                files.validate_target(numbered_path, self._input_sources)
            files.validate_unique_targets(paths)
        frame_count = len(self.timeline) if target.is_animated else len(paths)
        self._check_pixel_limits(frame_count, is_animated=target.is_animated)
        return paths

    @wrap_public_function
    @unwrap_callback_errors
    def save_sheet(self, path: validation.FilePath) -> list[Path]:
        """Write a print figure of up to 9 labeled steps to a .png, .svg or .pdf `path`."""
        path = validation.to_path(path)
        files.validate_output_path(path, self._input_sources, files.IMAGE_SUFFIXES)
        if len(self.runs) > 1:
            raise ValueError(f"save_sheet needs exactly 1 run, got {len(self.runs)}")
        with use_default_rc_params(), files.write_files_atomically([path]) as (temporary_path,):
            writers.write_sheet(temporary_path, self.spec)
        return [path]

    @wrap_public_function
    @unwrap_callback_errors
    def to_figure(self, step: StepSelector = None) -> Figure:
        """Return the static image that `save` writes for `step` as a new matplotlib Figure.

        The Figure can be edited, and saved with any `dpi`, format or transparency. Each of its
        Axes uses the coordinates of its ticks. pyplot does not manage it, so it needs no closing.

        Examples
        --------
        >>> import naive_kmeans as nk
        >>> figure = nk.animate(nk.kmeans(nk.load("iris"))).to_figure()
        >>> figure.savefig("iris.webp", dpi=300, transparent=True)
        """
        if step is not None:
            parse_step(step, self.step_count)
        with use_default_rc_params():
            scene, (time_point,) = self.spec.select_image_scene(step)
            layout = self.spec.compute_layout(scene, ".svg")  # The caller may scale the figure.
            renderer = self.spec.create_renderer(scene, layout, is_editable=True)
            return renderer.prepare_figure(time_point)

    @property
    def alt_text(self) -> str:
        """The alternative text of the animation, for screen readers."""
        return self.describe()

    def describe(self, step: StepSelector = None) -> str:
        """Return the alternative text of the static image that `save` writes for `step`."""
        return format_alt_text(self.spec, step)

    def iframe(self, src: str) -> str:
        """Return the HTML element that embeds the saved .html player at the URL `src`."""
        return self._player.build_iframe({"src": src})

    @wrap_public_function
    def png(self, step: StepSelector = None) -> bytes:
        """Return the bytes of the PNG image that `save` writes for `step`."""
        with TemporaryDirectory() as directory:
            return self.save(Path(directory, "image.png"), step)[0].read_bytes()

    @property
    def scene(self) -> Scene:
        return self.spec.scene

    @property
    def options(self) -> SceneOptions:
        return self.spec.options

    @property
    def theme(self) -> Theme:
        return self.spec.theme

    @property
    def fps(self) -> float:
        return self.spec.playback.fps

    @property
    def timeline(self) -> Sequence[TimedFrame]:
        return self.spec.playback.frames

    @property
    def step_count(self) -> int:
        return self.spec.playback.step_count

    @property
    def step_indices(self) -> list[int]:
        return self.spec.playback.step_indices

    def _check_pixel_limits(self, frame_count: int, is_animated: bool = True) -> None:
        """Raise ValueError if one frame, or all `frame_count` frames, exceed a pixel limit."""
        width, height = self.size
        if is_animated:
            validation.check_limit(
                "pixels per animation frame", width * height, f"size {width} × {height}"
            )
        validation.check_limit(
            "pixels",
            frame_count * width * height,
            f"an output of {frame_count} frames at size {width} × {height}",
        )

    @unwrap_callback_errors
    def _repr_mimebundle_(self, **_: object) -> dict[str, str | bytes]:
        """Return the HTML player, with a PNG fallback for viewers that block scripts."""
        self._check_pixel_limits(len(self.timeline))
        with use_default_rc_params():
            source_attributes = {"srcdoc": self._player.build_page()}
        iframe = self._player.build_iframe(source_attributes)
        return page.build_mime_bundle(iframe, self.png(), self.alt_text)

    def __repr__(self) -> str:
        width, height = self.size
        return f"<Animation: {len(self.step_indices)} steps, {width} × {height}>"


def _compute_photo_resolution(options: SceneOptions, requested_size: Size | None) -> int:
    """Return the resolution of a photo in pixels, which increases with `requested_size`."""
    if requested_size is None:
        return options.photo_resolution_px
    return max(options.photo_resolution_px, round(MAX_PHOTO_FRACTION * max(requested_size)))


def _parse_runs(runs: Run | Sequence[Run]) -> Sequence[Run]:
    """Convert `runs`, a `Run` or a sequence of them, to a validated list."""
    run_list = list(runs) if isinstance(runs, Sequence) else [runs]
    if not run_list:
        raise ValueError(f"runs must contain at least 1 run, got {runs!r}")
    for run in run_list:
        Run.validate_instance(run)
    validation.check_limit("runs", len(run_list), f"runs, of length {len(run_list)},")
    return run_list


animate = Animation
