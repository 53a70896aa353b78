"""A network as shapes on a canvas: its columns with their words, its links and its strip."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from uflviz.analysis.diagram.canvas import Box, Canvas, Rectangle, Text, fitted
from uflviz.analysis.diagram.layers import draw_others, draw_switch
from uflviz.analysis.diagram.links import draw_links, draw_shortcut
from uflviz.analysis.diagram.parts import Example, Layer, Network, Photo, Unit
from uflviz.analysis.diagram.placement import Placed, Placement
from uflviz.analysis.diagram.strip import draw_strip

_LETTER = 0.68  # a title's width for each letter, in font sizes; it includes a gap to the next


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
        self.network, self.canvas, self.pointed = network, canvas, pointed
        self.focus, self.small = pointed or network.focus, canvas.is_small
        placement = Placement(network, canvas, [*filter(None, (pointed, network.focus))], before)
        self.placed, self.height = placement.columns, placement.height

    def draw(self) -> None:
        for source, target in pairwise(self.placed):
            if source.cards or target.cards:
                draw_links(self.canvas, self.network, source, target, self.focus)
            else:
                self._join(source, target)
        if any(layer.shortcut is not None for layer in self.network.layers):
            draw_shortcut(self.canvas, self.placed, self.height)
        for each in self.placed:
            self._layer(each) if each.cards else self._example(each)
        draw_strip(self.network, self.canvas, self.height)

    def _join(self, source: Placed, target: Placed) -> None:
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

    def _title(self, each: Placed, x: float, y: float, text: str, note: bool = False) -> None:
        """Add a line of text about x, as wide as its neighbours and the canvas's edges allow."""
        half = min(each.text_width / 2, x, self.canvas.width - x)
        size = 11 if note or self.small else 13
        if each.cards and not note and _LETTER * size * len(text) > 2 * half:
            text = text.split()[-1]  # "Layer 2" becomes "2"
        box = Box(x - half, y, 2 * half, 16)
        self.canvas.add(Text(box, text, "muted" if note else "text", size, "center", not note))

    def _layer(self, each: Placed) -> None:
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

    def _example(self, each: Placed) -> None:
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
            x, y, down = box.x - 22, box.centre[1], 1 if self.network.backward else -1
            canvas.line((x, y - 16), (x, y + 16), "accent", 1.6)
            canvas.arrow_head((x, y + 16 * down), (0, down), "accent", 7)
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
