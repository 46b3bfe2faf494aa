"""Rendering of a scene's time points to pixel arrays and static images."""

from collections.abc import Callable, Hashable, Sequence

from matplotlib.figure import Figure

from ..drawing.blitting import BlitRenderer
from ..drawing.figure import FigureView
from ..drawing.frame_callback import FrameCallback, FrameEdits
from ..export import static_images
from ..progress import track_progress
from ..scene.types import Pixels, TimePoint


class Renderer:
    """Rasterizer and encoder of the time points of a scene, which `create_view` lays out.

    If `on_frame` is not None, it edits each frame before that is rasterized or encoded.
    """

    def __init__(
        self, create_view: Callable[[], FigureView], on_frame: FrameCallback | None = None
    ) -> None:
        self.view = create_view()
        self.on_frame = on_frame
        self._create_view = create_view
        self._blit_renderer: BlitRenderer | None = None
        self._edits: FrameEdits | None = None

    def compute_frame_key(self, time_point: TimePoint) -> Hashable:
        """Return a key that is equal for two time points only if their pixels are equal."""
        if self.on_frame:
            return time_point
        return tuple(panel.compute_frame_key(time_point) for panel in self.view.panels)

    def render_pixels(self, time_point: TimePoint) -> Pixels:
        """Return the frame at `time_point` as an RGBA array of shape (height, width, 4)."""
        self._update_view(time_point)
        self._call_on_frame(time_point)
        if self._blit_renderer is None:
            self._blit_renderer = BlitRenderer(self.view.figure, self.view.charts)
        return self._blit_renderer.render_frame()

    def prepare_figure(self, time_point: TimePoint) -> Figure:
        """Return the figure, ready for matplotlib to draw it at `time_point` without blitting."""
        self._update_view(time_point)
        for chart in self.view.charts:
            chart.reorder_axes_children()
        self._call_on_frame(time_point)
        return self.view.figure

    def encode_image(
        self,
        suffix: str,
        time_points: Sequence[TimePoint],
        creator: str = static_images.DEFAULT_CREATOR,
    ) -> bytes:
        """Encode one file in the format `suffix`. Only PDF supports several `time_points`."""
        if suffix == ".png":
            pixels = self.render_pixels(time_points[0])
            return static_images.encode_png(pixels, self.view.figure.dpi, creator)
        if suffix == ".svg":
            return static_images.encode_svg(self.prepare_figure(time_points[0]), creator)
        return self._encode_pdf(time_points)

    def encode_images(
        self, suffix: str, time_points: Sequence[TimePoint], creators: Sequence[str]
    ) -> list[bytes]:
        """Encode each of `time_points` as a `suffix` file, with its metadata from `creators`."""
        if suffix == ".pdf":
            pdf_bytes = self.encode_image(suffix, time_points)
            return list(static_images.split_pdf_pages(pdf_bytes, creators))
        return [
            self.encode_image(suffix, [time_point], creator)
            for time_point, creator in zip(time_points, creators, strict=True)
        ]

    def _encode_pdf(self, time_points: Sequence[TimePoint]) -> bytes:
        def encode_pages(use_truetype: bool) -> bytes:
            pages = map(self.prepare_figure, track_progress(time_points, "pages"))
            return static_images.encode_pdf(pages, use_truetype)

        for time_point in time_points:  # Collect the fallback fonts that the pages need.
            self._update_view(time_point)
        font_fallbacks = self.view.font_fallbacks
        if font_fallbacks.uses_only_truetype():
            pdf_bytes = encode_pages(use_truetype=True)
            if not self.on_frame or font_fallbacks.uses_only_truetype():  # It may add fonts.
                return pdf_bytes
        return encode_pages(use_truetype=False)

    def _update_view(self, time_point: TimePoint) -> None:
        """Show `time_point`, without the changes that `on_frame` made to the previous frame."""
        if self._edits and not self._edits.undo():
            self.view = self._create_view()
            self._blit_renderer = None
        self._edits = None
        self.view.draw_frame(time_point)

    def _call_on_frame(self, time_point: TimePoint) -> None:
        if self.on_frame:
            self._edits = FrameEdits(self.on_frame, self.view, time_point)
            if self._edits.has_modified_figure:
                self._blit_renderer = None  # Its background is out of date.
