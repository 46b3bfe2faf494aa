"""The `explore` API, which builds an interactive web page for stepping through k-means."""

import sys
import tempfile
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import validation
from .animate import Animation
from .clustering import initialization
from .clustering.kmeans import kmeans, prepare_initial_means
from .data.points import Points, to_table
from .data.read import read_source
from .data.table import Table
from .data.units import warn_about_mixed_units
from .drawing.theme_loader import ThemeInput
from .export import files
from .log import log_warning
from .public_api import PublicClass, wrap_public_function
from .style import StringList, resolve_style
from .web import page
from .web.explorer import command, datasets, explorer

MENU_DATASET_NAMES = ("iris", "worked-example", "blobs", "elongated", "moons", "rings", "uneven")
EXPLORER_COLUMN_COUNT = 2


class Explorer(PublicClass):
    """An interactive page that displays in a notebook, or that `save` writes as one offline file.

    The parameters are the same as those of `explore`.
    """

    _public_names = (
        "iframe",
        "save",
    )

    @wrap_public_function
    def __init__(
        self,
        points: "Points | None" = None,
        *,
        init: str | ArrayLike | None = None,
        standardize: bool | None = None,
        title: str | None = None,
        theme: ThemeInput = "light",
        axes: StringList | None = None,
    ) -> None:
        self.theme, self.options = resolve_style([], theme, title=title, axes=axes)
        self._style_arguments = {"title": title, "theme": theme, "axes": axes}
        style_options = command.format_style_options(theme, self.options.axis_names)
        if points is None:
            tables = [read_source(name).to_table(bool(standardize)) for name in MENU_DATASET_NAMES]
        else:
            tables = [_select_first_two_columns(points, bool(standardize))]
            if standardize is None and init is None and not isinstance(points, Table):
                warn_about_mixed_units(tables[0])
        self.table = tables[0]
        self._datasets = [
            datasets.build_dataset_record(
                table, self.options, command.build_command_parts(table, style_options)
            )
            for table in tables
        ]
        initial_means = [] if init is None else self._parse_initial_means(init, standardize)
        self.page = explorer.build_explorer_page(
            self._datasets, initial_means, self.theme, self.options
        )

    def save(self, path: validation.FilePath) -> list[Path]:
        """Write the page to the .html file `path`, and return a list that contains that path."""
        path = validation.to_path(path)
        input_sources = [self.table.metadata.path, self._style_arguments["theme"]]
        files.validate_output_path(path, input_sources, [".html"])
        with files.write_files_atomically([path]) as (temporary_path,):
            temporary_path.write_text(self.page, "utf-8", errors="replace")
        return [path]

    def iframe(self, src: str) -> str:
        """Return the HTML element that embeds the saved page at the URL `src`."""
        return explorer.build_explorer_iframe(self._datasets, self.options, {"src": src})

    def _parse_initial_means(
        self, init: str | ArrayLike, standardize: bool | None
    ) -> list[list[float]]:
        parsed_init, k = validation.parse_init(init, k=None, restarts=1)
        if isinstance(parsed_init, str) or k > explorer.MAX_MEANS:
            actual = repr(parsed_init) if isinstance(parsed_init, str) else f"{k} means"
            raise ValueError(
                f'init must be up to {explorer.MAX_MEANS} means, such as "1,1 3,3", got {actual}'
            )
        initialization.validate_distinct_point_count(self.table.points, k)
        return prepare_initial_means(parsed_init, init, self.table, standardize).tolist()

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Return the page, with a PNG of the unclustered points for viewers that block scripts."""
        run = kmeans(self.table, k=1, max_iter=1)
        png = Animation(run, **self._style_arguments).png("data")  # type: ignore[arg-type]
        iframe = explorer.build_explorer_iframe(self._datasets, self.options, {"srcdoc": self.page})
        return page.build_mime_bundle(iframe, png, explorer.get_page_title(self.options))

    def __repr__(self) -> str:
        return f"<Explorer: {' and '.join(self.table.columns)}>"


@wrap_public_function
def explore(
    points: "Points | None" = None,
    *,
    init: str | ArrayLike | None = None,
    standardize: bool | None = None,
    title: str | None = None,
    theme: ThemeInput = "light",
    axes: StringList | None = None,
) -> Explorer:
    """Open an explorer for the first two columns of `points`, or for the built-in datasets.

    The page is displayed inline in a notebook. From a script or Spyder, it opens in a browser.

    Parameters
    ----------
    points : DataFrame or array, optional
        See `kmeans`. The page embeds up to 5,000 points, so publishing it discloses that data.
    init : means, optional
        The initial means, such as "1,1 3,3".
    standardize : bool, optional
        See `kmeans`.
    title, theme, axes
        See `animate`.

    Examples
    --------
    >>> import naive_kmeans as nk
    >>> paths = nk.Explorer(nk.load("blobs")).save("explore.html")  # `save` opens no browser.
    """
    explorer_page = Explorer(
        points, init=init, standardize=standardize, title=title, theme=theme, axes=axes
    )
    if not _is_in_notebook():
        path = Path(tempfile.mkdtemp(prefix="kmeans-"), "explore.html")
        open_in_browser(explorer_page.save(path)[0])
    return explorer_page


def _is_in_notebook() -> bool:
    """Return whether a Jupyter kernel is running, other than Spyder's, which displays no HTML."""
    if "ipykernel" not in sys.modules or "spyder_kernels" in sys.modules:
        return False
    ipython = sys.modules.get("IPython")
    return ipython is not None and ipython.get_ipython() is not None


def open_in_browser(path: Path) -> None:
    """Open `path` in the default browser, and log its absolute path."""
    if not webbrowser.open(path.absolute().as_uri()):
        log_warning(f"No browser is available to open {path.name}.")
    log_warning(f"Wrote the explorer page to {path.absolute()}")


def _select_first_two_columns(points: Points, standardize: bool) -> Table:
    """Return a table of the first two columns of `points`.

    A source file is read again with only these columns, which restores the rows that were dropped
    for missing values in other columns.
    """
    table = to_table(points, standardize, max_columns=EXPLORER_COLUMN_COUNT)
    source_file = table.source_file
    if not (
        source_file
        and table.has_extra_columns
        and len(table.metadata.column_names) > EXPLORER_COLUMN_COUNT
    ):
        return table
    source = source_file.name if source_file.is_built_in else source_file.path
    read_result = read_source(source, table.columns, **source_file.read_options)
    reloaded_table = read_result.to_table(table.scaling is not None)
    return replace(reloaded_table, source_file=source_file, has_extra_columns=True)
