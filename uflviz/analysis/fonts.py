"""Text for exported files, in any script for which a font is installed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

_USUAL = "DejaVu Sans"  # comes with matplotlib
_SETTINGS: Any = {
    "svg.fonttype": "none",  # these two keep text as text
    "pdf.fonttype": 42,
    "image.composite_image": False,  # each picture stays an object of its own
    "mathtext.fontset": "stix",
}
_drawing = threading.Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def drawing_with(text: str = "") -> Iterator[None]:
    """Apply uflviz's settings to matplotlib, with the installed fonts that the text needs."""
    from matplotlib import rc_context

    with _drawing:
        families = dict.fromkeys([_USUAL, *map(_family_with, sorted(set(text)))])
        with rc_context({"font.family": list(families), **_SETTINGS}):
            yield


def text_mask(text: str, height: int) -> "Image":
    """Return one line of text as a grey image of this height, as wide as the text."""
    from PIL import Image, ImageDraw, ImageFont

    size, baseline = 0.76 * height, round(0.77 * height)
    if text.isascii():  # Pillow has no font fallback, but matplotlib takes 0.3 s to import
        font = ImageFont.load_default(size)
        mask = Image.new("L", (int(font.getlength(text)) + 1, height))
        ImageDraw.Draw(mask).text((0, baseline), text, 255, font, "ls")
        return mask
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties

    with drawing_with(text):
        renderer: Any = RendererAgg(height * (len(text) + 1), height, 72)  # type: ignore[no-untyped-call]
        properties = FontProperties(size=size)
        width = renderer.get_text_width_height_descent(text, properties, False)[0]
        renderer.draw_text(renderer.new_gc(), 0, baseline, text, properties, 0)
    return Image.fromarray(np.array(renderer.buffer_rgba())[:, : int(width) + 2, 3])


@cache
def _family_with(letter: str) -> str:
    """Return the name of a font that has this letter, preferring those without serifs."""
    from matplotlib.font_manager import fontManager
    from matplotlib.ft2font import FT2Font

    if letter.isascii():
        return _USUAL
    plain = [f for f in fontManager.ttflist if f.style == "normal" and f.weight == 400]
    for font in sorted(plain, key=lambda f: (f.name != _USUAL, "Sans" not in f.name, f.name)):
        try:
            if "Last Resort" not in font.name and FT2Font(font.fname).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
            continue
    return _USUAL
