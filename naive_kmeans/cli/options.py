"""The validated options of each command. A field has the name of its Python keyword, if any."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The input table, and the options for reading it."""

    data: str
    columns: Sequence[str] | None
    exclude: Sequence[str] | None
    header: int | None
    decimal: str | None
    encoding: str
    classes: str | None
    row_names: str | None


@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    """The arguments of `nk.animate`. A default applies to the commands that lack the option."""

    title: str | None
    size: str | None
    fps: float | None
    cost: bool = False
    theme: str = "light"
    smooth: bool = False
    max_frames: int | None = None
    view: Sequence[str] | None = None
    show: Sequence[str] = ()
    hide: Sequence[str] = ()
    axes: Sequence[str] | None = None
    names: Sequence[str] | None = None
    per_row: int | None = None


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """The files to write. `step` applies only to the static images in `paths`."""

    paths: Sequence[Path]
    sheet_path: Path | None
    step: int | str | None


@dataclass(frozen=True, kw_only=True)
class JuliaOptions:
    table: TableOptions
    k: int | None
    seed: int
    iterations: int
    figure: FigureOptions
    output: OutputOptions


@dataclass(frozen=True, kw_only=True)
class AnimateOptions:
    """The options of `animate`, which has a run for each combination of K, β, init and seed."""

    table: TableOptions
    standardize: bool | None
    k_values: Sequence[int]
    init_values: Sequence[str]
    seeds: Sequence[int]
    uses_seed_search: bool
    restarts: int
    max_iter: int
    beta_values: Sequence[float | None]
    merge: int | None
    figure: FigureOptions
    output: OutputOptions


@dataclass(frozen=True, kw_only=True)
class ElbowOptions:
    table: TableOptions
    standardize: bool | None
    k_values: Sequence[int]
    init: str
    seed: int
    restarts: int
    max_iter: int
    figure: FigureOptions
    output: OutputOptions


@dataclass(frozen=True, kw_only=True)
class ExploreOptions:
    """The options of `explore`. If `table` is None, the page has a menu of data sets."""

    table: TableOptions | None
    standardize: bool | None
    init: str | None
    title: str | None
    theme: str
    axes: Sequence[str] | None
    output_path: Path | None


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """The options of `compare`. If `recording_path` is None, the bundled recording is used."""

    table: TableOptions
    recording_path: str | None
    iterations: int


CommandOptions = JuliaOptions | AnimateOptions | ElbowOptions | ExploreOptions | CompareOptions
