"""How a layer is drawn: which of its units, each unit's card, and the dots for the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.analysis.diagram.canvas import (
    Bitmap,
    Box,
    Canvas,
    Colour,
    Rectangle,
    Text,
    aspect,
    fitted,
)
from uflviz.analysis.diagram.parts import Layer
from uflviz.analysis.mosaic import Grid
from uflviz.analysis.plots import PALETTE
from uflviz.analysis.render import letters_in
from uflviz.arrays import Array

_PAD = 3  # between a card's edge and its tiles
_LEAD = 1.25  # a unit takes another's place only when it is so many times as strong
_LETTER = 7.5  # the usual width of a letter of a class's name


def choose_units(layer: Layer, count: int, before: Sequence[int], kept: Sequence[int]) -> list[int]:
    """Return the `count` units to draw, which include those in `kept`.

    The units drawn `before` keep their places until others are clearly stronger, so that the
    diagram does not flicker while training runs. Classes, and a whole layer, are in their order.
    """
    strength = np.nan_to_num(np.abs(layer.activity) if layer.strength is None else layer.strength)
    if count >= len(strength):
        return list(range(len(strength)))
    before = list(before)
    scores = strength.astype(float)
    scores[before] = _LEAD * scores[before] + 0.02 * scores.max() + 1e-30
    scores[[*kept, *([int(strength.argmax())] if layer.classes else [])]] = np.inf
    chosen = sorted(np.argsort(-scores, kind="stable")[:count].tolist(), key=lambda u: -strength[u])
    if layer.classes:
        return sorted(chosen)
    if len(before) != count:
        return chosen
    new = (unit for unit in chosen if unit not in before)
    return [unit if unit in chosen else next(new) for unit in before]


@dataclass(frozen=True)
class Cards:
    """The size and the look of a layer's units."""

    layer: Layer
    height: float
    worded: bool  # whether each card has room for its name and its value

    @property
    def tile_widths(self) -> list[float]:
        side, drawn = self.height - 2 * _PAD, (self.layer.filters, self.layer.maps)
        return [round(side * min(aspect(tiles), 2.6)) for tiles in drawn if tiles]

    @property
    def width(self) -> float:
        tiles = sum(width + _PAD for width in self.tile_widths) + _PAD
        if self.layer.classes:
            return tiles + self._name_width + (84 if self.worded else 42)
        return tiles + 60 if self.worded else max(tiles, self.height)

    @property
    def _name_width(self) -> float:
        letters = max(map(letters_in, self.layer.classes))
        return min(10 + _LETTER * letters, 96 if self.worded else 52)

    def draw(self, canvas: Canvas, boxes: dict[int, Box], focus: int | None) -> None:
        """Add a card for each unit, in its box."""
        layer, lit, side = self.layer, self.layer.lit, self.height - 2 * _PAD
        drawn = [tiles for tiles in (layer.filters, layer.maps) if tiles]
        sizes = [fitted(t, w, side) for t, w in zip(drawn, self.tile_widths, strict=True)]
        pixels = [
            canvas.pixels(tiles, np.array(list(boxes)), Box(0, 0, *size))
            for tiles, size in zip(drawn, sizes, strict=True)
        ]
        for place, (unit, box) in enumerate(boxes.items()):
            colour: Colour = "negative" if layer.activity[unit] < 0 else "accent"
            light, radius = float(lit[unit]), min(8, box.height / 4)
            canvas.add(
                Rectangle(box, "surface", 1, radius),
                Rectangle(
                    box, colour, (0.16 if self.worded or layer.classes else 0.8) * light, radius
                ),
                Rectangle(box, "line", 1, radius, 1),
                Rectangle(box, colour, light, radius, 1.5),
            )
            if unit == focus:
                canvas.add(Rectangle(box.grown(2), "text", 0.85, radius + 2, 1.5))
            dimmest = 1 if unit == focus else 0.8 if layer.classes else 0.45
            opacity = 0.2 if unit in (layer.off or ()) else dimmest + (1 - dimmest) * light**0.5
            x = box.x + _PAD
            for own, size, width in zip(pixels, sizes, self.tile_widths, strict=True):
                tile = Box.around(x + width / 2, box.centre[1], *size)
                canvas.add(Rectangle(tile, "surface", 1, radius - _PAD))
                canvas.add(Bitmap(tile, own[place], opacity, radius - _PAD))
                x += width + _PAD
            rest = Box(x + 3, box.y, box.right - x - 9, box.height)
            if layer.classes:
                self._class_words(canvas, rest, unit, light, colour)
            elif self.worded:
                self._unit_words(canvas, rest, unit, light, colour)

    def _unit_words(self, canvas: Canvas, box: Box, unit: int, lit: float, colour: Colour) -> None:
        x, y, name = box.x, box.centre[1], self.layer.name(unit)
        canvas.add(
            Text(Box(x, y - 17, box.width + 5, 12), name, "muted", 10, "left"),
            Text(
                Box(x, y - 5, box.width + 5, 14), self.layer.value(unit), "text", 12, "left", True
            ),
        )
        _meter(canvas, Box(x, y + 11, box.width, 3), lit, colour)

    def _class_words(self, canvas: Canvas, box: Box, unit: int, lit: float, colour: Colour) -> None:
        layer, size = self.layer, min(13, box.height - 4)
        best = lit > 0 and unit == layer.activity.argmax()
        name = box._replace(width=self._name_width)
        value = Box(box.right - 36, box.y, 38, box.height)
        canvas.add(
            Text(name, layer.classes[unit], "text", size, "left", best),
            Text(value, layer.value(unit), "text" if best else "muted", size - 2, "right", best),
        )
        if (width := value.x - name.right) > 20:
            _meter(canvas, Box(name.right, box.centre[1] - 3, width, 6), lit, colour)


def _meter(canvas: Canvas, box: Box, share: float, colour: Colour) -> None:
    canvas.add(Rectangle(box, "line", 1, box.height / 2))
    if share * box.width >= 1:
        canvas.add(Rectangle(box._replace(width=share * box.width), colour, 1, box.height / 2))


def draw_switch(canvas: Canvas, card: Box, on: bool) -> Box:
    """Add a small switch on a card's right edge, and return where a click reaches it."""
    box = Box.around(card.right + 6, card.centre[1], 22, 13)
    knob = Box(box.right - 11 if on else box.x + 2, box.y + 2, 9, 9)
    canvas.add(
        Rectangle(box.grown(1.5), "surface", 1, 8),
        Rectangle(box, "accent" if on else "faint", 1, 6.5),
        Rectangle(knob, "surface", 1, 4.5),
    )
    return box.grown(4)


def draw_others(canvas: Canvas, layer: Layer, shown: Sequence[int], box: Box) -> None:
    """Say how many units are not drawn. If there is room, add a dot for each, lit like a card."""
    signed = np.delete(layer.lit * np.sign(np.nan_to_num(layer.activity)), shown)
    half = min(50, canvas.width - box.centre[0])
    words = Box(box.centre[0] - half, box.bottom - 14, 2 * half, 14)
    count = f"{len(signed):,} more" if box.width > 50 and half > 34 else f"+{len(signed):,}"
    canvas.add(Text(words, count, "muted", 11))
    height = box.height - 16
    if height < 8 or len(signed) > box.width * height / 2:
        return
    pitch = max(1, min(9, int(math.sqrt(box.width * height / len(signed)))))
    while pitch > 1 and (box.width // pitch) * (height // pitch) < len(signed):
        pitch -= 1
    rows = math.ceil(len(signed) / (box.width // pitch))
    gap = int(pitch > 2)
    grid = Grid(len(signed), math.ceil(len(signed) / rows), (pitch - gap, pitch - gap), gap)
    shades: Array = (128 + 127 * signed).astype(np.uint8)
    dots = PALETTE[grid.assemble(shades[:, None, None])]
    canvas.add(
        Bitmap(Box.around(box.centre[0], words.y - 1 - len(dots) / 2, *grid.size[::-1]), dots)
    )
