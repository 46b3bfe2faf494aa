"""A matplotlib Figure that a notebook can display before pyplot is imported."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A Figure with its own PNG representation. IPython has one only after pyplot is in use."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()
