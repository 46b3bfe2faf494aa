"""Our equivalents of names from scikit-learn and matplotlib, for error messages."""

TO_FIGURE_CALL = "nk.animate(run).to_figure().savefig"
THEME_COLORS = 'theme={"clusters": [...]}'

# A key is written as it is typed: a keyword, a keyword with its value, an attribute or a suffix.
EQUIVALENT_BY_FOREIGN_NAME = {
    "n_clusters=": "k=",
    "random_state=": "seed=",
    "n_init=": "restarts=",
    "init='random'": "init='sample'",
    "init='kmeans++'": "init='k-means++'",
    ".cluster_centers_": ".means",
    ".centroids": ".means",
    ".labels_": ".labels",
    ".inertia_": ".cost",
    ".n_iter_": ".iterations",
    "figsize=": "nk.animate(run, size=(width, height)), in pixels",
    "dpi=": f"{TO_FIGURE_CALL}(path, dpi=...)",
    "colors=": THEME_COLORS,
    "cmap=": THEME_COLORS,
    "step=Axes": "nk.draw(run, ax=ax)",
    **{
        f"*{suffix}": f'{TO_FIGURE_CALL}("a{suffix}") in Python'
        for suffix in (".webp", ".jpg", ".jpeg", ".tif", ".tiff", ".eps")
    },
}


def format_equivalent_hint(foreign_name: str) -> str:
    """Return a suffix for an error message that names our equivalent, or "" if there is none."""
    equivalent = EQUIVALENT_BY_FOREIGN_NAME.get(foreign_name)
    return f". Use {equivalent}" if equivalent else ""
