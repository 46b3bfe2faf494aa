"""PNG, SVG and PDF encoders. The `creator` parameters are stored in the file metadata."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from .palette import ByteArray

DEFAULT_CREATOR = "naive-kmeans"
GENERIC_FONT_FAMILY = "sans-serif"
# `MIN_RASTER_DPI` applies to raster images that are embedded in a vector format.
MIN_RASTER_DPI = 200
PNG_COMPRESSION_LEVEL = 4  # Higher levels double the encoding time and save few bytes.
INVALID_XML_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Publishers require TrueType embedding, but it produces a malformed PDF from an OpenType/CFF font.
PDF_FONT_TYPE_TRUETYPE = 42
PDF_FONT_TYPE_3 = 3


def encode_png(pixels: ByteArray, dpi: float, creator: str) -> bytes:
    metadata = PngInfo()
    metadata.add_text("Software", creator)
    buffer = io.BytesIO()
    image = Image.fromarray(pixels).convert("RGB")
    image.save(
        buffer, "png", dpi=(dpi, dpi), compress_level=PNG_COMPRESSION_LEVEL, pnginfo=metadata
    )
    return buffer.getvalue()


def encode_svg(figure: Figure, creator: str) -> bytes:
    metadata = {"Creator": creator, "Date": None}  # Omitting the date makes the file reproducible.
    # Add a fallback font family for viewers that do not have the theme's fonts.
    for text in figure.findobj(Text):
        if GENERIC_FONT_FAMILY not in text.get_fontfamily():
            text.set_fontfamily([*text.get_fontfamily(), GENERIC_FONT_FAMILY])
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", dpi=max(MIN_RASTER_DPI, figure.dpi), metadata=metadata)
    return INVALID_XML_CHARACTER_PATTERN.sub(" ", buffer.getvalue()).encode()


def encode_pdf(pages: Iterable[Figure], use_truetype: bool) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages

    # Render to memory, because matplotlib reports a failed file write as an unrelated exception.
    buffer = io.BytesIO()
    font_type = PDF_FONT_TYPE_TRUETYPE if use_truetype else PDF_FONT_TYPE_3
    with (
        matplotlib.rc_context({"pdf.fonttype": font_type}),
        PdfPages(buffer, metadata={"Creator": DEFAULT_CREATOR, "CreationDate": None}) as document,
    ):
        for figure in pages:
            document.savefig(figure, dpi=max(MIN_RASTER_DPI, figure.dpi))
    return buffer.getvalue()


def split_pdf_pages(pdf_bytes: bytes, creators: Iterable[str]) -> Iterator[bytes]:
    """Yield a single-page PDF for each page of `pdf_bytes`.

    Splitting is faster than encoding each page separately, because fonts are embedded only once.
    """
    from pypdf import PdfReader, PdfWriter

    pages = PdfReader(io.BytesIO(pdf_bytes)).pages
    shared_resources: Any = pages[0]["/Resources"]
    xobjects = shared_resources["/XObject"]
    all_xobjects = dict(xobjects)
    for page, creator in zip(pages, creators, strict=True):
        content = page["/Contents"].get_data().decode("latin-1")  # type: ignore[attr-defined]
        used_names = re.findall(r"(/\S+)\sDo\b", content)
        # Remove the images and markers that only other pages reference.
        xobjects.clear()
        xobjects.update(
            {name: xobject for name, xobject in all_xobjects.items() if name in used_names}
        )
        writer = PdfWriter()
        writer.pdf_header = pdf_bytes[: len("%PDF-1.4")]
        writer.add_page(page)
        writer.add_metadata({"/Creator": creator})
        buffer = io.BytesIO()
        writer.write(buffer)
        yield buffer.getvalue()
