"""Add an arrow to one step and a credit to every frame. It writes annotations.gif."""

from matplotlib.axes import Axes

import naive_kmeans as nk


def annotate_frame(ax: Axes, run: nk.Run, step: nk.Step | None) -> None:
    ax.figure.text(0.99, 0.98, "Data: Anderson (1935)", ha="right", va="top", color="dimgray")
    if step is run.steps[-1]:
        ax.annotate(
            "Iris setosa",
            xy=run.means[1],  # The coordinates are those of the ticks.
            xytext=(6.2, 4.2),
            arrowprops={"arrowstyle": "->", "color": "crimson", "linewidth": 2, "shrinkB": 12},
            color="crimson",
            fontsize=13,
            zorder=10,
        )


iris_run = nk.kmeans(nk.load("iris"), k=3)
nk.animate(iris_run, cost=True, on_frame=annotate_frame).save("annotations.gif")
