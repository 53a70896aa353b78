"""The few shapes that a diagram is made of. The window and the exports each paint them."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from uflviz.analysis.diagram.parts import Unit
from uflviz.analysis.mosaic import Grid
from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import LINE, Align, Mosaic
from uflviz.arrays import Array

Colour = Literal["text", "muted", "faint", "line", "surface", "accent", "negative"]
Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        """Return the box of this size whose centre is (x, y), on whole pixels."""
        return cls(round(x - width / 2), round(y - height / 2), round(width), round(height))

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom


class Rectangle(NamedTuple):
    box: Box
    colour: Colour
    opacity: float = 1
    radius: float = 0
    pen: float = 0  # the width of its outline; with 0 it is filled


class Curve(NamedTuple):
    points: tuple[Point, ...]  # the four of a cubic Bézier curve
    colour: Colour
    opacity: float = 1
    pen: float = 1
    flows: bool = False  # whether an animation moves dots along it

    def at(self, t: float) -> Point:
        """Return the point at t, which runs from 0 to 1."""
        weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        x, y = (sum(w * p[i] for w, p in zip(weights, self.points, strict=True)) for i in (0, 1))
        return x, y


class Bitmap(NamedTuple):
    box: Box
    pixels: Array  # grey, RGB or RGBA bytes
    opacity: float = 1
    radius: float = 0


class Text(NamedTuple):
    box: Box  # a longer text is cut short
    text: str
    colour: Colour = "text"
    size: float = 12
    align: Align = "center"
    bold: bool = False


Shape = Rectangle | Curve | Bitmap | Text


@dataclass
class Canvas:
    """A diagram at one size: its shapes from back to front, and where its parts lie."""

    width: float
    height: float
    ratio: float = 1  # device pixels to one of its own
    shapes: list[Shape] = field(default_factory=list)
    units: dict[Unit, Box] = field(default_factory=dict)  # in the order in which they are drawn
    switches: dict[Unit, Box] = field(default_factory=dict)
    photo: Box | None = None

    @property
    def is_small(self) -> bool:
        return self.height < 250 or self.width < 340

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def line(self, start: Point, end: Point, colour: Colour, pen: float = 1) -> None:
        self.add(Curve((start, start, end, end), colour, pen=pen))

    def arrow_head(self, tip: Point, direction: Point, colour: Colour, size: float = 5) -> None:
        (x, y), (dx, dy) = tip, direction
        for side in (-1, 1):
            self.line((x - size * (dx + side * dy), y - size * (dy + side * dx)), tip, colour, 1.6)

    def tile(self, box: Box, tiles: Tiles, opacity: float = 1) -> None:
        """Add a single tile. Curves and bars get their axes' text, where there is room for it."""
        radius = min(6, box.height / 10)
        if tiles.kind == "picture":
            self.add(Bitmap(box, tiles.cells[0], opacity, radius))
            return
        room = self.ratio * box.height, self.ratio * box.width
        mosaic = Mosaic.of(tiles, room, round(self.ratio * LINE))
        left, below = mosaic.grid.left / self.ratio, mosaic.grid.below / self.ratio
        plot = Box(box.x + left, box.y, box.width - left, box.height - below)
        self.add(Bitmap(plot, self.pixels(tiles, np.array([0]), plot)[0], opacity, radius))
        if tiles.kind == "record" and left:
            step = plot.height / len(tiles.feature_names)
            for row, name in enumerate(tiles.feature_names):
                place = Box(box.x, box.y + row * step, left - 3, step)
                self.add(Text(place, name, "muted", min(11, step), "right"))
        for text, x, _, width, _, align in mosaic.tile_labels():
            place = Box(box.x + x / self.ratio, plot.bottom, width / self.ratio, below)
            self.add(Text(place, text, "muted", 10, align))

    def pixels(self, tiles: Tiles, chosen: Array, box: Box) -> Array:
        """Return the bytes of the chosen tiles. Curves and bars are drawn at the box's size."""
        dead = None if tiles.dead is None else tiles.dead[chosen]
        tiles = replace(tiles, pictures=tiles.pictures[chosen], dead=dead, names=())
        if tiles.kind == "picture":
            return tiles.cells
        size = max(2, round(self.ratio * box.height)), max(2, round(self.ratio * box.width))
        stacked = Mosaic(tiles, Grid(len(chosen), 1, size, gap=0), round(self.ratio * LINE))
        return stacked.pixels().reshape(len(chosen), *size, 4)

    def dots(self, phase: float) -> list[Rectangle]:
        """Return the dots that show the links' direction, at a phase that runs from 0 to 1."""
        dots = []
        for curve in (shape for shape in self.shapes if isinstance(shape, Curve) and shape.flows):
            radius = 1.6 + 0.36 * curve.pen
            for t in (phase / 2, (phase + 1) / 2):
                dots.append(
                    Rectangle(Box(*curve.at(t), 0, 0).grown(radius), curve.colour, 1, radius)
                )
        return dots


def aspect(tiles: Tiles) -> float:
    """Return the width of one tile over its height."""
    if tiles.kind != "picture":
        return 1.6 if tiles.kind == "signal" else 1.2
    one = replace(tiles, pictures=tiles.pictures[:1], dead=None)
    height, width = (one.cells if tiles.pictures.shape[3:] > (3,) else one.pictures).shape[1:3]
    return float(np.clip(width / height, 1 / 8, 8))


def fitted(tiles: Tiles, width: float, height: float) -> tuple[float, float]:
    """Return the largest width and height that a tile can have within these."""
    shape = aspect(tiles)
    return min(width, height * shape), min(height, width / shape)
