"""Host pages, a local HTTP server and layout measurements for tests of embedded pages."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.helpers.environment import PROJECT_ROOT

MAX_GAP_PX = 40
MIN_FONT_SIZE_PX = 10
GERMAN_THEME_PATH = PROJECT_ROOT / "examples" / "german.toml"
# The browser context options in `REDUCED_MOTION` disable autoplay and transitions.
REDUCED_MOTION = {"reduced_motion": "reduce"}
VERTICAL_OVERFLOW_SCRIPT = (
    "document.documentElement.scrollHeight - document.documentElement.clientHeight"
)

# `MEASURE_LAYOUT_SCRIPT` measures every visible text node, control and image, and detects clipping.
MEASURE_LAYOUT_SCRIPT = """() => {
  const verticalRanges = [];
  const clippedElements = [];
  const images = [];
  let minFontSize = Infinity;
  // Record `box`, and return whether `element` is visible.
  const recordBox = (element, box) => {
    const clipRects = [{ left: 0, top: 0, right: innerWidth, bottom: innerHeight }];
    for (let ancestor = element; ancestor !== document.body; ancestor = ancestor.parentElement) {
      if (getComputedStyle(ancestor).overflow !== "visible") {
        clipRects.push(ancestor.getBoundingClientRect());
      }
    }
    const isScreenReaderOnly = clipRects.some((rect) => rect.right - rect.left <= 1);
    const isVisible = box.width && element.checkVisibility({ visibilityProperty: true });
    if (isScreenReaderOnly || !isVisible) return false;
    const computeOverflow = (rect) => Math.max(
      rect.left - box.left, rect.top - box.top, box.right - rect.right, box.bottom - rect.bottom);
    if (clipRects.some((rect) => computeOverflow(rect) > 1.5)) {
      clippedElements.push(element.outerHTML.slice(0, 80));
    }
    verticalRanges.push([box.top, box.bottom]);
    return true;
  };
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    if (walker.currentNode.data.trim() && recordBox(element, range.getBoundingClientRect())) {
      minFontSize = Math.min(minFontSize, parseFloat(getComputedStyle(element).fontSize));
    }
  }
  for (const element of document.querySelectorAll(".controls > *, svg:not(button svg)")) {
    recordBox(element, element.getBoundingClientRect());
  }
  for (const element of document.querySelectorAll("img, canvas")) {
    const box = element.getBoundingClientRect();
    const size = [element.naturalWidth ?? element.width, element.naturalHeight ?? element.height];
    const scale = Math.min(box.width / size[0], box.height / size[1]);
    const [width, height] = size.map((length) => scale * length);
    const [x, y] = [box.x + (box.width - width) / 2, box.y + (box.height - height) / 2];
    if (recordBox(element, new DOMRect(x, y, width, height))) images.push({ size, scale });
  }
  let maxGap = 0;
  let maxBottom = 0;
  verticalRanges.sort(([firstTop], [secondTop]) => firstTop - secondTop);
  for (const [top, bottom] of [...verticalRanges, [innerHeight, 0]]) {
    maxGap = Math.max(maxGap, top - maxBottom);
    maxBottom = Math.max(maxBottom, bottom);
  }
  const { scrollHeight, scrollWidth } = document.documentElement;
  return {
    clippedElements,
    overflow: Math.max(scrollHeight - innerHeight, scrollWidth - innerWidth),
    maxGap,
    minFontSize: Math.min(minFontSize, 99),
    images,
    width: innerWidth,
  };
}"""


def find_layout_errors(measurements, font_size_by_image_size=None):
    """Return the layout errors in `measurements`, which is a result of MEASURE_LAYOUT_SCRIPT.

    `font_size_by_image_size` maps the size of each rendered image to its minimum font size.
    """
    errors = [f"element is clipped: {html}" for html in measurements["clippedElements"]]
    min_font_size = measurements["minFontSize"]
    max_gap = measurements["maxGap"]
    if font_size_by_image_size is not None:
        images = measurements["images"]
        if len(images) != 1:
            return [f"expected 1 visible image, got {len(images)}"]
        image_size = tuple(images[0]["size"])
        scale = images[0]["scale"]
        min_font_size = min(min_font_size, font_size_by_image_size.get(image_size, 0) * scale)
        max_gap = max(max_gap, measurements["width"] - image_size[0] * scale)
    if measurements["overflow"] > 1:
        errors.append(f"page overflows its viewport by {measurements['overflow']} px")
    if max_gap > MAX_GAP_PX:
        errors.append(f"gap must be at most {MAX_GAP_PX} px, got {max_gap:.0f} px")
    if min_font_size < MIN_FONT_SIZE_PX:
        errors.append(f"font size must be at least {MIN_FONT_SIZE_PX} px, got {min_font_size:.1f}")
    return errors


class SilentRequestHandler(SimpleHTTPRequestHandler):
    """Static file handler that does not log requests."""

    def log_message(self, *_):
        pass


@contextmanager
def serve_directory():
    """Serve the working directory on a free local port, and yield the server's origin."""
    handler = partial(SilentRequestHandler, directory=Path.cwd())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_host_page(body_html):
    """Write an HTML page that contains `body_html`, and return its file name."""
    head = '<!doctype html><meta charset=utf-8><meta name=viewport content="width=device-width">'
    Path("post.html").write_text(f'{head}<body style="margin:16px">{body_html}', "utf-8")
    return "post.html"


def set_container_width(page, width_px):
    """Set the width of the #container element in the Playwright `page` to `width_px`."""
    page.evaluate(f"document.getElementById('container').style.width = '{width_px}px'")
