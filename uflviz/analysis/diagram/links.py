"""The links between two columns. Their width and colour show their shares."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from uflviz.analysis.diagram.canvas import Box, Canvas, Colour, Curve, Point, Rectangle, Text
from uflviz.analysis.diagram.parts import Network, Photo, Unit
from uflviz.analysis.diagram.placement import SHORTCUT, Placed
from uflviz.arrays import Array

_MOST_LINKS = 28  # that are drawn in colour between two layers; half as many if it is small


def draw_links(
    canvas: Canvas, network: Network, source: Placed, target: Placed, focus: Unit | None
) -> None:
    """Add the links into `target`, the weakest first. Those of the unit `focus` stand out."""
    starts = _ports(source, len(target.boxes), network.upward, leaving=True)
    ends = _ports(target, len(source.boxes), network.upward, leaving=False)
    dense = bool(source.cards and target.cards)  # every unit is linked to every other
    pairs = [(i, j) for i in range(len(starts)) for j in range(len(ends)) if dense or i == j]
    shares = np.nan_to_num(_shares(source, target, len(pairs)), posinf=0, neginf=0)
    level = min(each.cards.layer.level for each in (source, target) if each.cards)
    sizes = (np.abs(shares) * (level**0.5 / (np.abs(shares).max() or 1))).tolist()
    first, second = (_place_of(focus, each) for each in (source, target))
    in_focus = [i == first or j == second for i, j in pairs]
    order = sorted(range(len(pairs)), key=lambda link: (in_focus[link], sizes[link]))
    coloured = order[-_MOST_LINKS // (1 + canvas.is_small) :]
    widest = (5 if canvas.is_small else 9) * (0.6 if dense or network.upward else 1)
    for link in order:
        (i, j), size = pairs[link], sizes[link]
        points = _bend(starts[i], ends[j], network.upward)[:: -1 if network.backward else 1]
        if link in coloured and size >= 0.01:
            colour: Colour = "negative" if shares[link] < 0 else "accent"
            dimmed = any(in_focus) and not in_focus[link]
            opacity = 0.9 if in_focus[link] else (0.25 + 0.45 * size) * (0.4 if dimmed else 1)
            in_use = network.flow in (None, target.index) and not dimmed
            flows = in_use and size > (0.4 if dense else 0.05)
            canvas.add(Curve(points, colour, opacity, 1 + (widest - 1) * size, flows))
        elif not dense or in_focus[link] or not (shares.any() or canvas.is_small):
            canvas.add(Curve(points, "faint", 0.25 if dense else 0.5))


def draw_shortcut(canvas: Canvas, columns: Sequence[Placed], top: float) -> None:
    """Add the link from the input to the most probable class. It passes below `top`."""
    source = [each for each in columns if not each.cards][-1]
    *hidden, target = (each for each in columns if each.cards)
    assert target.cards
    layer, start, y = target.cards.layer, source.boxes[0], top + SHORTCUT / 2
    assert layer.shortcut is not None
    best = int(layer.activity.argmax())
    left, right = (next(iter(each.boxes.values())) for each in (hidden[0], hidden[-1]))
    end = target.boxes[best].x, target.boxes[best].centre[1]
    colour: Colour = "negative" if layer.shortcut[best] < 0 else "accent"
    colour = colour if layer.is_known(best) else "faint"
    for ends in pairwise([(start.right, start.bottom - 2), (left.x, y), (right.right, y), end]):
        canvas.add(Curve(_bend(*ends, upward=False), colour, 0.7, 2))
    words = Box.around((left.x + right.right) / 2, y, 58, 14)
    canvas.add(Rectangle(words, "surface"), Text(words, "shortcut", "muted", 11))


def _shares(source: Placed, target: Placed, count: int) -> Array:
    """Return the share of each link that is drawn, by its source and then by its target."""
    assert not isinstance(target.column, Photo)
    if (links := target.column.links) is None:
        return np.zeros(count)
    if source.cards and target.cards:
        return links[np.ix_(list(target.boxes), list(source.boxes))].T.ravel()
    return links[list((source if source.cards else target).boxes)]


def _place_of(unit: Unit | None, column: Placed) -> int | None:
    """Return a unit's place among those that the column draws, if it is one of them."""
    drawn = unit and unit[0] == column.layer and unit[1] in column.boxes
    return list(column.boxes).index(unit[1]) if unit and drawn else None


def _ports(column: Placed, count: int, upward: bool, leaving: bool) -> list[Point]:
    """Return where links meet each unit, or `count` points spread along an example's edge."""
    shares = [0.5] if column.cards or count == 1 else np.linspace(0.2, 0.8, count).tolist()
    return [
        (box.x + share * box.width, box.y if leaving else box.bottom)
        if upward
        else (box.right if leaving else box.x, box.y + share * box.height)
        for box in column.boxes.values()
        for share in shares
    ]


def _bend(start: Point, end: Point, upward: bool) -> tuple[Point, ...]:
    """Return the points of a curve that leaves and arrives along the direction of the network."""
    (x0, y0), (x1, y1) = start, end
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    return (start, (x0, y), (x1, y), end) if upward else (start, (x, y0), (x, y1), end)
