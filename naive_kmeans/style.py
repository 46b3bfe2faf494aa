"""Resolution of the style arguments into a `Theme` and `SceneOptions`."""

from collections.abc import Sequence

from . import validation
from .clustering.run import Run, RunSource
from .data.columns import ColumnSelector
from .drawing.theme_loader import ThemeInput, load_theme
from .drawing.themes import POST, Theme
from .scene.options import JULIA_MODE, TEACHING_MODE, SceneOptions
from .scene.side_charts import OPTIONAL_CHART_BUILDERS
from .scene.types import ChartKind, LayerName

StringList = str | Sequence[str]


def resolve_style(
    runs: Sequence[Run],
    theme_input: ThemeInput,
    *,
    title: str | None = None,
    cost: bool = False,
    view: ColumnSelector | None = None,
    show: StringList = (),
    hide: StringList = (),
    axes: StringList | None = None,
    names: StringList | None = None,
) -> tuple[Theme, SceneOptions]:
    """Validate the style arguments of `animate`, and return the theme and the scene options."""
    theme, formatter = load_theme(theme_input)
    julia_run_count = sum(run.source is RunSource.JULIA for run in runs)
    if 0 < julia_run_count < len(runs):
        raise ValueError(
            f"runs must not mix Julia and non-Julia runs, got {julia_run_count} of {len(runs)}"
        )
    if julia_run_count:
        if theme_input != "light":
            raise ValueError(f"theme cannot be set for a Julia run, got {theme_input!r}")
        theme = POST
        if title is None:
            title = formatter("post_title")

    shown_elements = validation.parse_figure_elements("show", show)
    hidden_elements = validation.parse_figure_elements("hide", hide)
    if title and {"captions", "axes"} <= set(hidden_elements) and not julia_run_count:
        theme = theme.to_cover_theme()
    if "starts" in shown_elements and "trails" not in theme.layers:
        shown_elements.append("trails")
    layer_names = [
        LayerName(name)
        for name in (*theme.layers, *shown_elements)
        if name not in (*hidden_elements, *OPTIONAL_CHART_BUILDERS, "data")
    ]
    return theme, SceneOptions(
        formatter=formatter,
        mode=JULIA_MODE if julia_run_count else TEACHING_MODE,
        layers=layer_names,
        side_charts=[ChartKind(name) for name in shown_elements if name in OPTIONAL_CHART_BUILDERS],
        show_cost=cost,
        title="" if title is None else str(title),
        view=view,
        axis_names=validation.parse_names("axes", axes, expected_count=2, item_name="axis"),
        run_names=validation.parse_names("names", names, expected_count=len(runs), item_name="run"),
        show_captions="captions" not in hidden_elements,
        show_axes="axes" not in hidden_elements,
        show_data_panel="data" in shown_elements,
        hidden_elements=hidden_elements,
    )
