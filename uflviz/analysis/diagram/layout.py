"""Where a network's columns, links and strip lie on a canvas of any size."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from uflviz.analysis.diagram.canvas import (
    Box,
    Canvas,
    Colour,
    Curve,
    Point,
    Rectangle,
    Text,
    aspect,
    fitted,
)
from uflviz.analysis.diagram.layers import Cards, choose_units, draw_others, draw_switch
from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, Photo, Unit
from uflviz.analysis.diagram.strip import draw_strip, strip_height

_MOST_UNITS, _MOST_CLASSES = 12, 20  # that a layer draws
_MOST_LINKS = 28  # that are drawn in colour between two layers
_MARGIN = 4


@dataclass
class _Placed:
    """A column, with the box of each unit that is drawn. An example counts as a single unit."""

    column: Column
    index: int  # among the network's columns
    boxes: dict[int, Box] = field(default_factory=dict)
    cards: Cards | None = None
    others: Box | None = None  # where the units that are not drawn are counted
    layer: int = -1  # its number among the layers
    width: float = 0
    height: float = 0  # of an example, or from one unit to the next
    text_width: float = 400  # that its title may have


def lay_out(
    network: Network, canvas: Canvas, pointed: Unit | None = None, before: Collection[Unit] = ()
) -> Canvas:
    """Add the network's shapes to an empty canvas, and return that.

    `pointed` is the unit under the pointer. `before` holds the units of the last frame, in order.
    """
    _Layout(network, canvas, pointed, before).draw()
    return canvas


class _Layout:
    def __init__(
        self, network: Network, canvas: Canvas, pointed: Unit | None, before: Collection[Unit]
    ) -> None:
        self.network, self.canvas, self.pointed, self.before = network, canvas, pointed, before
        self.focus, self.small = pointed or network.focus, canvas.is_small
        self.height = canvas.height - strip_height(network, canvas)
        self.placed = [
            _Placed(column, index)
            for index, column in enumerate(network.columns)
            if not (isinstance(column, Photo) and (self.small or canvas.width < 500))
        ]
        self.layers = [each for each in self.placed if isinstance(each.column, Layer)]
        for number, each in enumerate(self.layers):
            each.layer = number

    def draw(self) -> None:
        self._place_upward() if self.network.upward else self._place_across()
        for source, target in pairwise(self.placed):
            if source.cards or target.cards:
                self._links(source, target)
            else:
                self._join(source, target)
        for each in self.placed:
            self._layer(each) if each.cards else self._example(each)
        draw_strip(self.network, self.canvas, self.height)

    # Placing

    def _place_across(self) -> None:
        """Place the columns from left to right. The links get the width that is left over."""
        small, placed, width = self.small, self.placed, self.canvas.width - 4 * _MARGIN
        top, last = 18 if small else 38, placed[-1].column
        width -= 12 * (isinstance(last, Layer) and last.off is not None)  # room for its switches
        link_width = min(30 if small else 74, 0.42 * width / max(1, len(self.layers) + 1))
        pairs = pairwise(placed)
        linked = [max(source.layer, target.layer) >= 0 for source, target in pairs]
        gaps: list[float] = [link_width if link else 16 if small else 30 for link in linked]
        examples = [each for each in placed if each.layer < 0]
        for worded in (True, False)[small:]:
            for each in self.layers:
                self._size_layer(each, self.height - top, worded, width / len(placed))
            spare = width - sum(gaps) - sum(each.width for each in self.layers)
            side = spare / sum(_proportions(each.column)[0] for each in examples)
            if side >= 64:
                break
        tallest = (self.height - 44) * (1 if not self.layers else 0.56 if small else 0.38)
        side = max(16, min(side, tallest, 150))
        for each in examples:
            each.width, each.height = (side * share for share in _proportions(each.column))
            shrink = min(1, max(16, self.height - 44) / each.height)
            each.width, each.height = shrink * each.width, shrink * each.height
        spare = width - sum(gaps) - sum(each.width for each in placed)
        extra = min(spare / sum(linked), 130) if any(linked) else 0
        gaps = [gap + extra * link for gap, link in zip(gaps, linked, strict=True)]
        x = 2 * _MARGIN + (spare - extra * sum(linked)) / 2
        middle = (self.height + top * bool(self.layers) * 0.4) / 2
        for each, before, gap in zip(placed, [60, *gaps], [*gaps, 60], strict=True):
            centre, alone = (
                x + each.width / 2,
                each.cards and sum(not own.classes for own in self.network.layers) < 2,
            )
            each.text_width = each.width + min(before, gap) * (2 if alone else 1)
            if each.cards:
                self._place_units(each, centre, top)
            else:
                each.boxes = {0: Box.around(centre, middle, each.width, each.height)}
            x += each.width + gap

    def _size_layer(self, each: _Placed, room: float, worded: bool, widest: float) -> None:
        """Choose a layer's units, and the size of their cards."""
        layer, small = each.column, self.small
        assert isinstance(layer, Layer)
        least, most = (31, 40) if small else (46, 60)
        if layer.classes and layer.filters:
            least = 28
        elif layer.classes:
            least, most = (15, 26) if small else (22, 36)
        count = len(layer.activity)
        if count > min(room // least, _MOST_CLASSES if layer.classes else _MOST_UNITS):
            room -= 15 if small or layer.classes else 46
            count = int(np.clip(room // least, 1, _MOST_CLASSES if layer.classes else _MOST_UNITS))
        each.height = max(12, min(room / count, most))
        height = int(each.height) - (2 if each.height < 24 else 4 if small or layer.classes else 6)
        each.cards = Cards(layer, height, worded)
        if not (worded or layer.classes) and each.cards.width > 0.55 * widest:
            each.cards = Cards(
                layer, max(10, int(height * 0.55 * widest / each.cards.width)), False
            )
        each.width = each.cards.width
        each.boxes = dict.fromkeys(self._chosen(each, count), Box(0, 0, 0, 0))

    def _chosen(self, each: _Placed, count: int) -> list[int]:
        assert isinstance(each.column, Layer)
        before = [unit for layer, unit in self.before if layer == each.layer]
        wanted = (self.pointed, self.network.focus)
        kept = [unit[1] for unit in wanted if unit and unit[0] == each.layer]
        kept = [unit for unit in kept if unit < len(each.column.activity)]
        return choose_units(each.column, count, before, kept)

    def _place_units(self, each: _Placed, x: float, top: float) -> None:
        assert each.cards
        whole = len(each.boxes) == len(each.cards.layer.activity)
        if whole:
            top += (self.height - top - each.height * len(each.boxes)) / 2
        for row, unit in enumerate(each.boxes):
            y = top + (row + 0.5) * each.height
            each.boxes[unit] = Box.around(x, y, each.width, each.cards.height)
        if not whole:
            y, width = (
                top + len(each.boxes) * each.height,
                max(each.width, min(64, each.text_width - 6)),
            )
            each.others = Box(x - width / 2, y, width, min(48, self.height - y))

    def _place_upward(self) -> None:
        """Place one layer as a row, above its example."""
        (below, above), width = self.placed, self.canvas.width - 2 * _MARGIN
        assert isinstance(above.column, Layer)
        assert isinstance(below.column, Example)
        above.cards = cards = Cards(above.column, int(np.clip(self.height / 5.5, 24, 56)), False)
        pitch, units = cards.width + 7, len(above.column.activity)
        others = 0 if units <= min(width // pitch, _MOST_UNITS) else 84
        count = int(np.clip((width - others) // pitch, 1, min(units, _MOST_UNITS)))
        left, y = _MARGIN + (width - others - count * pitch) / 2, 36 + cards.height / 2
        for place, unit in enumerate(self._chosen(above, count)):
            x = left + (place + 0.5) * pitch
            above.boxes[unit] = Box.around(x, y, cards.width, cards.height)
        if others:
            above.others = Box(left + count * pitch + 4, 24, others - 8, cards.height + 14)
        size = fitted(below.column.tiles, width / 3, max(16, 0.4 * self.height))
        below.boxes = {0: Box.around(_MARGIN + width / 2, self.height - size[1] / 2 - 4, *size)}

    # Drawing

    def _ports(self, each: _Placed, leaving: bool, count: int) -> list[Point]:
        """Return where links meet each unit, or `count` points spread along an example's edge."""
        shares = [0.5] if each.cards or count == 1 else np.linspace(0.2, 0.8, count).tolist()
        if self.network.upward:
            return [
                (box.x + share * box.width, box.y if leaving else box.bottom)
                for box in each.boxes.values()
                for share in shares
            ]
        return [
            (box.right if leaving else box.x, box.y + share * box.height)
            for box in each.boxes.values()
            for share in shares
        ]

    def _links(self, source: _Placed, target: _Placed) -> None:
        """Add the links into a column: a thin line for each, and colour for those that count."""
        assert not isinstance(target.column, Photo)
        network, links = self.network, target.column.links
        starts = self._ports(source, True, len(target.boxes))
        ends = self._ports(target, False, len(source.boxes))
        dense = bool(source.cards and target.cards)
        pairs = [(i, j) for i in range(len(starts)) for j in range(len(ends)) if dense or i == j]
        units = list(source.boxes), list(target.boxes)
        if links is None:
            shares = np.zeros(len(pairs))
        elif dense:
            shares = links[np.ix_(units[1], units[0])].T.ravel()
        else:
            shares = links[units[0] if source.cards else units[1]]
        shares = np.nan_to_num(shares, posinf=0, neginf=0)
        sizes = (np.abs(shares) / (np.abs(shares).max() or 1)).tolist()
        in_focus = [
            self.focus
            in (
                (source.layer, units[0][i]) if source.cards else (),
                (target.layer, units[1][j]) if target.cards else (),
            )
            for i, j in pairs
        ]
        order = sorted(range(len(pairs)), key=lambda link: (in_focus[link], sizes[link]))
        widest = (5 if self.small else 9) * (0.6 if dense or network.upward else 1)
        in_use = network.flow in (None, target.index)
        for rank, link in enumerate(order):
            (i, j), size = pairs[link], sizes[link]
            points = _bend(starts[i], ends[j], network.upward)[:: -1 if network.backward else 1]
            if len(order) - rank > _MOST_LINKS // (1 + self.small) or size < 0.01:
                if not dense or in_focus[link] or not (shares.any() or self.small):
                    self.canvas.add(Curve(points, "faint", 0.25 if dense else 0.5))
                continue
            colour: Colour = "negative" if shares[link] < 0 else "accent"
            dimmed = any(in_focus) and not in_focus[link]
            opacity = 0.9 if in_focus[link] else (0.25 + 0.45 * size) * (0.4 if dimmed else 1)
            flows = in_use and not dimmed and size > (0.4 if dense else 0.05)
            self.canvas.add(Curve(points, colour, opacity, 1 + (widest - 1) * size, flows))
        if network.upward and in_use:
            box, down = source.boxes[0], 1 if network.backward else -1
            x, y = box.x - 22, box.centre[1]
            self.canvas.line((x, y - 16), (x, y + 16), "accent", 1.6)
            self.canvas.arrow_head((x, y + 16 * down), (0, down), "accent", 7)

    def _join(self, source: _Placed, target: _Placed) -> None:
        """Add what stands between two examples: a sign, an arrow, or lines from a photo's patch."""
        left, right = source.boxes[0], target.boxes[0]
        if isinstance(source.column, Photo):
            return
        between, y = Box(left.right, left.y, right.x - left.right, left.height), left.centre[1]
        if isinstance(target.column, Example) and target.column.sign:
            self.canvas.add(Text(between, target.column.sign, "muted", 18))
        else:
            self.canvas.line((between.x + 4, y), (between.right - 4, y), "muted", 1.6)
            self.canvas.arrow_head((between.right - 4, y), (1, 0), "muted", 4)

    def _title(self, each: _Placed, x: float, y: float, text: str, note: bool = False) -> None:
        """Add a line of text about x, as wide as its neighbours and the canvas's edges allow."""
        half = min(each.text_width / 2, x, self.canvas.width - x)
        size = 11 if note or self.small else 13
        if each.cards and not note and 0.56 * size * len(text) > 2 * half:
            text = text.split()[-1]  # "Layer 2" becomes "2"
        box = Box(x - half, y, 2 * half, 16)
        self.canvas.add(Text(box, text, "muted" if note else "text", size, "center", not note))

    def _layer(self, each: _Placed) -> None:
        assert each.cards
        canvas, layer, boxes = self.canvas, each.cards.layer, each.boxes
        focus = self.focus[1] if self.focus and self.focus[0] == each.layer else None
        each.cards.draw(canvas, boxes, focus)
        first = next(iter(boxes.values()))
        if self.network.upward:
            self._title(each, canvas.width / 2, 0, layer.title)
            for unit, box in boxes.items():
                canvas.add(
                    Text(Box(box.x - 3, box.y - 16, box.width + 6, 14), layer.value(unit), size=11)
                )
        elif self.small:
            self._title(each, first.centre[0], first.y - 19, layer.title)
        else:
            count = f"all {len(boxes)}"
            if each.others:
                count = f"the top {len(boxes)} of {len(layer.activity):,}"
            self._title(each, first.centre[0], first.y - 39, layer.title)
            self._title(
                each, first.centre[0], first.y - 23, count * (len(layer.activity) > 1), True
            )
        if each.others:
            draw_others(canvas, layer, list(boxes), each.others)
        for unit, box in boxes.items():
            key = each.layer, unit
            canvas.units[key] = box
            if layer.off is not None and (unit in layer.off or key == self.pointed):
                canvas.switches[key] = draw_switch(canvas, box, unit not in layer.off)

    def _example(self, each: _Placed) -> None:
        canvas, column, box = self.canvas, each.column, each.boxes[0]
        assert not isinstance(column, Layer)
        x, room = box.centre[0], min(box.height, self.height - box.bottom - 44)
        if isinstance(column, Example) and column.detail:
            if room >= 36:
                width, height = fitted(column.detail.tiles, box.width, room)
                self._title(each, x, box.bottom + 25, column.detail.tiles.title, True)
                below = Box.around(x, box.bottom + 42 + height / 2, width, height)
                canvas.tile(below, column.detail.tiles)
            elif self.pointed:
                column = column.detail
        canvas.tile(box, column.tiles)
        if column.tiles.kind == "picture":
            canvas.add(Rectangle(box, "line", 1, min(6, box.height / 10), 1))
        if isinstance(column, Photo):
            self._title(each, x, box.y - 20, column.tiles.title)
            self._patch(column, box, self.placed[1].boxes[0])
        elif self.network.upward:
            beside = Box(box.right + 12, box.centre[1] - 17, canvas.width - box.right - 12, 17)
            canvas.add(Text(beside, column.tiles.title, "text", 13, "left", True))
            canvas.add(Text(beside._replace(y=beside.bottom), column.note, "muted", 11, "left"))
        else:
            self._title(each, x, box.y - (18 if self.small else 20), column.tiles.title)
            self._title(each, x, box.bottom + 2, column.note, True)

    def _patch(self, photo: Photo, box: Box, enlarged: Box) -> None:
        """Outline the patch in its photo, with lines to the input, which is its enlargement."""
        self.canvas.photo = box
        if photo.patch:
            x, y, width, height = np.multiply(photo.patch, 2 * box[2:]).tolist()
            patch = Box(box.x + x, box.y + y, width, height).grown(max(1, 5 - width / 2))
            for start, end in ((patch.y, enlarged.y + 2), (patch.bottom, enlarged.bottom - 2)):
                self.canvas.line((patch.right, start), (enlarged.x, end), "accent")
            self.canvas.add(
                Rectangle(patch, "surface", 1, 2, 4), Rectangle(patch, "accent", 1, 2, 2)
            )


def _proportions(column: Column) -> Point:
    """Return an example's width and height, in sides of a square example."""
    assert not isinstance(column, Layer)
    if column.tiles.kind == "record":
        return 1.5, float(np.clip(len(column.tiles.feature_names) / 8, 0.8, 1.6))
    shape, scale = aspect(column.tiles), 1.6 if isinstance(column, Photo) else 1
    width = scale * min(math.sqrt(shape), shape * 1.3)
    return width, width / shape


def _bend(start: Point, end: Point, upward: bool) -> tuple[Point, ...]:
    """Return the points of a curve that leaves and arrives along the direction of the network."""
    (x0, y0), (x1, y1) = start, end
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    return (start, (x0, y), (x1, y), end) if upward else (start, (x, y0), (x, y1), end)
