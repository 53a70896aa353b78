"""The pictures under a network: an equation that wraps like text, or a filmstrip in one row."""

import math

from uflviz.analysis.diagram.canvas import Box, Canvas, Rectangle, Text, aspect, fitted
from uflviz.analysis.diagram.parts import Network

_TITLE, _NOTE = 24, 20  # the heights of the strip's title, and of the words under a tile
_LETTER = 7.8  # the usual width of a letter of a sign


def strip_height(network: Network, canvas: Canvas) -> float:
    """Return the height that the strip takes. Without a layer above it, that is the most."""
    if not network.strip:
        return 0
    return min(100, 0.28 * canvas.height) if network.layers else 0.66 * canvas.height


def draw_strip(network: Network, canvas: Canvas, top: float) -> None:
    """Add the strip below `top`. A filmstrip that is too long keeps its first and last pictures."""
    terms = list(network.strip)
    if not terms:
        return
    canvas.add(
        Text(Box(2, top + 4, canvas.width, 16), network.strip_title, "muted", 12, "left", True)
    )
    height, shape = canvas.height - top - _TITLE, min(aspect(terms[0].tiles), 3)
    lead = 6 if network.layers else 9 * _LETTER  # room for the sign before each tile

    def side_for(rows: int) -> float:
        columns = math.ceil(max(network.strip_length, len(terms)) / rows)
        return min(height / rows - _NOTE, ((canvas.width - 12) / columns - lead) / shape, 96)

    rows = 1 if network.layers else max(range(1, 7), key=side_for)
    side = max(8, height - _NOTE + 4 if network.layers else side_for(rows))
    pitch = shape * side + lead
    columns = max(2, int((canvas.width - 12) / pitch + 1e-6))
    terms = [terms[0], *terms[1:][1 - rows * columns :]]
    for place, term in enumerate(terms):
        row, column = divmod(place, columns)
        x, y = column * pitch + lead, top + _TITLE + row * (side + _NOTE)
        box = Box.around(
            x + shape * side / 2, y + side / 2, *fitted(term.tiles, shape * side, side)
        )
        canvas.tile(box, term.tiles)
        if newest := term.newest:
            canvas.add(Rectangle(box.grown(1.5), "accent", 1, min(6, side / 10) + 1.5, 2))
        words = Box.around(box.centre[0], y + side + 9, box.width + min(lead, 22), 14)
        canvas.add(
            Text(Box(x - lead, y, lead, side), term.sign, "text", 13, "center", newest),
            Text(words, term.tiles.title, "text" if newest else "muted", 10),
        )
