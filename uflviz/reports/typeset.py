"""A formula as a picture."""

import io
from functools import cache

from uflviz.analysis.fonts import drawing_with

_POINTS = 13


@cache  # matplotlib opens its fonts anew for each thread, and keeps them
def typeset(latex: str, colour: str, zoom: float) -> bytes:
    """Return a formula as a transparent PNG, with `zoom` pixels to a logical one."""
    from matplotlib.figure import Figure

    latex = latex.replace(r"\frac", r"\dfrac")  # full-size fractions
    png = io.BytesIO()
    with drawing_with():
        figure = Figure((0.1, 0.1))
        figure.text(0, 0, f"${latex}$", color=colour, fontsize=_POINTS)
        figure.savefig(png, dpi=110 * zoom, transparent=True, bbox_inches="tight", pad_inches=0.02)
    return png.getvalue()
