"""Tests of font fallback and of font embedding."""

import re
from pathlib import Path

from matplotlib.font_manager import fontManager
from pypdf import PdfReader

import naive_kmeans as nk
from naive_kmeans.drawing import fonts
from tests.helpers.environment import require_dependency
from tests.helpers.images import (
    read_svg_text_nodes,
)

IRIS = nk.load("iris")
IRIS_RUN = nk.kmeans(IRIS)
CJK_FONT = "Noto Sans CJK JP"


def read_pdf_font_subtypes(path):
    embedded_fonts = PdfReader(path).pages[0]["/Resources"]["/Font"].values()
    return {font["/Subtype"] for font in embedded_fonts}


def test_fallback_font_is_used_for_glyph_missing_from_default_font(run_cli):
    result = run_cli("animate", "--title", "\N{MATHEMATICAL SCRIPT CAPITAL A}", "-o", "a.svg")
    assert (result.status, result.err) == (0, "")
    assert re.search(r"'DejaVu Sans', '[^']+'", Path("a.svg").read_text("utf-8"))


def test_glyphs_missing_from_all_fonts_cause_one_warning(run_cli):
    result = run_cli("animate", "--title", "\U00016e40\U00016e41", "-o", "a.gif", "-o", "a.pdf")
    assert result.status == 0
    assert result.err.count("\n") == 1
    assert "No installed font" in result.err


def test_pdf_embeds_truetype_fonts_as_type0_and_cff_fonts_as_type3():
    run = nk.kmeans(IRIS, max_iter=1)
    assert read_pdf_font_subtypes(nk.animate(run).save("{}.pdf")[1]) == {"/Type0"}
    # `find_font_for_character` registers newly installed fonts.
    fonts.find_font_for_character("高", "")
    require_dependency(CJK_FONT in fonts.list_installed_fonts(), CJK_FONT)
    animation = nk.animate(run, title="高さ", theme={"font": CJK_FONT})
    assert read_pdf_font_subtypes(animation.save("a.pdf")[0]) == {"/Type3"}


def test_font_lookup_finds_font_missing_from_matplotlib_cache(monkeypatch, caplog):
    require_dependency(
        fonts.find_installed_font("dejavu sans") and list(Path("/usr/share/fonts").rglob("*CJK*")),
        CJK_FONT,
    )
    bundled_fonts = [font for font in fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(fontManager, "ttflist", bundled_fonts)
    fonts.find_font_for_character.cache_clear()
    nk.animate(IRIS_RUN, title="高さ").save("a.png")
    assert "No installed font" not in caplog.text


def test_svg_text_nodes_have_generic_fallback_family():
    nk.animate(IRIS_RUN, cost=True).save("a.svg")
    assert all(
        "sans-serif" in node.get("style") for node in read_svg_text_nodes("a.svg") if node.text
    )
