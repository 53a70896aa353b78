"""Fonts and settings for the text that matplotlib draws in exported files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_USUAL = "DejaVu Sans"  # comes with matplotlib
_drawing = threading.Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def drawing_with(settings: Any, text: str = "") -> Iterator[None]:
    """Apply matplotlib's settings, with the installed fonts that the text's letters need."""
    from matplotlib import rc_context

    with _drawing:
        families = dict.fromkeys([_USUAL, *map(_family_with, sorted(set(text)))])
        with rc_context({"font.family": list(families), **settings}):
            yield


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
