"""Where a network's columns and units lie on a canvas of any size."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from uflviz.analysis.diagram.canvas import Box, Canvas, Point, aspect, fitted
from uflviz.analysis.diagram.layers import Cards, choose_units
from uflviz.analysis.diagram.parts import Column, Example, Layer, Network, Photo, Unit
from uflviz.analysis.diagram.strip import strip_height

_MOST_UNITS, _MOST_CLASSES = 12, 20  # that a layer draws
SHORTCUT = 20  # the height under the columns that a shortcut passes through
_MARGIN = 8
_WORDS = 44  # the height of an example's title and note together


@dataclass
class Placed:
    """A column, with the box of each unit that is drawn. An example counts as a single unit."""

    column: Column
    index: int  # among the network's columns
    layer: int = -1  # among its layers
    boxes: dict[int, Box] = field(default_factory=dict)
    cards: Cards | None = None
    others: Box | None = None  # where the units that are not drawn are counted
    width: float = 0
    height: float = 0  # of an example, or from one unit to the next
    text_width: float = 400  # that its title may have


class Placement:
    """Places the columns, above any strip. The units in `kept` are among those that are drawn."""

    def __init__(
        self, network: Network, canvas: Canvas, kept: Collection[Unit], before: Collection[Unit]
    ) -> None:
        self._canvas, self._kept, self._before = canvas, kept, before
        has_shortcut = any(layer.shortcut is not None for layer in network.layers)
        self.height = canvas.height - strip_height(network, canvas) - SHORTCUT * has_shortcut
        self.columns = [
            Placed(column, index)
            for index, column in enumerate(network.columns)
            if not (isinstance(column, Photo) and (canvas.is_small or canvas.width < 500))
        ]
        self._layers = [each for each in self.columns if isinstance(each.column, Layer)]
        for number, each in enumerate(self._layers):
            each.layer = number
        self._place_upward() if network.upward else self._place_across()

    def _place_across(self) -> None:
        """Place the columns from left to right. The links get the width that is left over."""
        columns, small, last = self.columns, self._canvas.is_small, self.columns[-1].column
        switches = 12 * (isinstance(last, Layer) and last.off is not None)
        width, top = self._canvas.width - 2 * _MARGIN - switches, 18 if small else 38
        link_width = min(30 if small else 74, 0.42 * width / (len(self._layers) + 1))
        linked = [max(source.layer, target.layer) >= 0 for source, target in pairwise(columns)]
        gaps = [link_width if link else 16.0 if small else 30.0 for link in linked]
        self._size_columns(width - sum(gaps), top, 0.55 * width / len(columns))
        spare = width - sum(gaps) - sum(each.width for each in columns)
        extra = min(spare / max(1, sum(linked)), 130)
        gaps = [gap + extra * link for gap, link in zip(gaps, linked, strict=True)]
        x = _MARGIN + (spare - extra * sum(linked)) / 2
        middle = (self.height + 0.4 * top * bool(self._layers)) / 2
        one_layer = sum(bool(each.cards and not each.cards.layer.classes) for each in columns) < 2
        for each, before, after in zip(columns, [60, *gaps], [*gaps, 60], strict=True):
            centre = x + each.width / 2
            each.text_width = each.width + min(before, after) * (
                2 if each.cards and one_layer else 1
            )
            if each.cards:
                self._place_units(each, centre, top)
            else:
                each.boxes = {0: Box.around(centre, middle, each.width, each.height)}
            x += each.width + after

    def _size_columns(self, width: float, top: float, widest_card: float) -> None:
        """Share the width among the columns. Cards lose their words before examples get small."""
        small, examples = self._canvas.is_small, [each for each in self.columns if each.layer < 0]
        shapes = [_proportions(each.column) for each in examples]
        for worded in (False,) if small else (True, False):
            for each in self._layers:
                self._size_layer(each, self.height - top, worded, widest_card)
            spare = width - sum(each.width for each in self._layers)
            if (side := spare / (sum(shape[0] for shape in shapes) or 1)) >= 64:
                break
        room = max(16, self.height - _WORDS)
        side = max(16, min(side, 150, room * (1 if not self._layers else 0.56 if small else 0.38)))
        for each, (across, down) in zip(examples, shapes, strict=True):
            own = min(side, room / down)
            each.width, each.height = own * across, own * down

    def _size_layer(self, each: Placed, room: float, worded: bool, widest: float) -> None:
        """Choose a layer's units, and the size of their cards."""
        layer, small = each.column, self._canvas.is_small
        assert isinstance(layer, Layer)
        least, most = (31, 40) if small else (46, 60)  # pixels from one unit to the next
        if layer.classes and layer.filters:
            least = 28
        elif layer.classes:
            least, most = (15, 26) if small else (22, 36)
        count, limit = len(layer.activity), _MOST_CLASSES if layer.classes else _MOST_UNITS
        if count > min(room // least, limit):
            room -= 15 if small or layer.classes else 46  # for the units that are not drawn
            count = int(np.clip(room // least, 1, limit))
        each.height = max(12, min(room / count, most))
        height = int(each.height) - (2 if each.height < 24 else 4 if small or layer.classes else 6)
        if not (worded or layer.classes):
            height = max(10, int(height * min(1, widest / Cards(layer, height, False).width)))
        each.cards = Cards(layer, height, worded)
        each.width = each.cards.width
        each.boxes = dict.fromkeys(self._chosen(each, count), Box(0, 0, 0, 0))

    def _chosen(self, each: Placed, count: int) -> list[int]:
        assert isinstance(each.column, Layer)
        units = len(each.column.activity)
        before, kept = (
            [unit for layer, unit in own if layer == each.layer and unit < units]
            for own in (self._before, self._kept)
        )
        return choose_units(each.column, count, before, kept)

    def _place_units(self, each: Placed, x: float, top: float) -> None:
        assert each.cards
        bottom = top + each.height * len(each.boxes)
        if len(each.boxes) == len(each.cards.layer.activity):
            top += (self.height - bottom) / 2
        else:
            width = max(each.width, min(64, each.text_width - 6))
            each.others = Box(x - width / 2, bottom, width, min(48, self.height - bottom))
        for row, unit in enumerate(each.boxes):
            y = top + (row + 0.5) * each.height
            each.boxes[unit] = Box.around(x, y, each.width, each.cards.height)

    def _place_upward(self) -> None:
        """Place one layer as a row, above its example."""
        (below, above), width = self.columns, self._canvas.width - _MARGIN
        assert isinstance(above.column, Layer)
        assert isinstance(below.column, Example)
        above.cards = cards = Cards(above.column, int(np.clip(self.height / 5.5, 24, 56)), False)
        pitch, units = cards.width + 7, len(above.column.activity)
        others = 0 if units <= min(width // pitch, _MOST_UNITS) else 84
        count = int(np.clip((width - others) // pitch, 1, min(units, _MOST_UNITS)))
        middle, y = self._canvas.width / 2, 36 + cards.height / 2
        left = middle - (others + count * pitch) / 2
        for place, unit in enumerate(self._chosen(above, count)):
            x = left + (place + 0.5) * pitch
            above.boxes[unit] = Box.around(x, y, cards.width, cards.height)
        if others:
            above.others = Box(left + count * pitch + 4, 24, others - 8, cards.height + 14)
        size = fitted(below.column.tiles, width / 3, max(16, 0.4 * self.height))
        below.boxes = {0: Box.around(middle, self.height - size[1] / 2 - 4, *size)}


def _proportions(column: Column) -> Point:
    """Return an example's width and height, in sides of a square example."""
    assert not isinstance(column, Layer)
    if column.tiles.kind == "record":
        return 1.5, float(np.clip(len(column.tiles.feature_names) / 8, 0.8, 1.6))
    shape, scale = aspect(column.tiles), 1.6 if isinstance(column, Photo) else 1
    width = scale * min(math.sqrt(shape), shape * 1.3)
    return width, width / shape
