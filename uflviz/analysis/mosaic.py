"""Tiles arranged in a grid, as the exercises' `display_network` does it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array


def square_columns(count: int) -> int:
    """Return the number of columns that `display_network` uses for so many tiles."""
    columns = math.ceil(math.sqrt(count))
    while count % columns and columns < 1.2 * math.sqrt(count):
        columns += 1
    return columns


@dataclass(frozen=True)
class Grid:
    """Where each tile lies, row by row. All lengths are in pixels."""

    count: int
    columns: int
    tile: tuple[int, int]  # height, width
    gap: int = 1  # between the tiles, and round them all
    above: int = 0  # room for text above each tile,
    below: int = 0  # below each tile,
    left: int = 0  # and to the left of each row

    @property
    def rows(self) -> int:
        return -(-self.count // self.columns)

    @property
    def pitch(self) -> tuple[int, int]:
        """The (y, x) distance from one tile to the next."""
        return self.above + self.tile[0] + self.below + self.gap, self.tile[1] + self.gap

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of the whole mosaic."""
        y, x = self.pitch
        return self.gap + self.rows * y, self.left + self.gap + self.columns * x

    def corner(self, index: int) -> tuple[int, int]:
        """Return the (y, x) of a tile's first pixel."""
        (row, column), (y, x) = divmod(index, self.columns), self.pitch
        return self.gap + self.above + row * y, self.left + self.gap + column * x

    def cell_at(self, y: float, x: float) -> tuple[int, int]:
        """Return the row and column at a point. They may lie outside the grid."""
        y, x = y - self.gap / 2, x - self.gap / 2 - self.left
        return int(y // self.pitch[0]), int(x // self.pitch[1])

    def index_at(self, y: float, x: float) -> int | None:
        """Return the index of the tile at a point, or None if there is no tile."""
        row, column = self.cell_at(y, x)
        index = row * self.columns + column
        return index if 0 <= column < self.columns and 0 <= index < self.count else None

    def assemble(self, tiles: Array) -> Array:
        """Return the tiles (count, height, width[, colours]) on one canvas, with 0 in the gaps."""
        (height, width), colours = self.tile, tiles.shape[3:]
        canvas = np.zeros((*self.size, *colours), tiles.dtype)
        cells = canvas[self.gap :, self.left + self.gap :]
        cells = cells.reshape(self.rows, self.pitch[0], self.columns, self.pitch[1], *colours)
        cells = cells.swapaxes(1, 2)[:, :, self.above : self.above + height, :width]
        cells[np.divmod(np.arange(self.count), self.columns)] = tiles
        return canvas


def stretch(tiles: Array, centre: bool) -> Array:
    """Return each tile scaled into [-1, 1]. `centre` first removes the mean of them all."""
    stretched: Array = tiles - (tiles.mean() if centre else 0.0)
    axes = tuple(range(1, tiles.ndim))
    peak = np.maximum(stretched.max(axes, keepdims=True), -stretched.min(axes, keepdims=True))
    stretched /= np.where(peak > 0, peak, 1)
    return stretched


def to_bytes(canvas: Array) -> Array:
    """Return values in [-1, 1] as bytes from 0 to 255."""
    levels = np.clip(canvas, -1, 1)
    levels += 1
    levels *= 127.5
    return np.asarray(np.rint(levels, out=levels), np.uint8)


def visible_channels(pictures: Array) -> Array:
    """Return pictures (count, height, width[, channels]) of bytes as grey or RGB ones.

    Two channels become magenta and green, as in microscopy, and three become red, green and blue.
    More are drawn in grey, side by side.
    """
    count, height, width, channels = (*pictures.shape, 1)[:4]
    if channels == 1:
        return pictures.reshape(count, height, width)
    if channels <= 3:
        return pictures[..., [0, 1, 0]] if channels == 2 else pictures
    grid = Grid(channels, channels if channels <= 6 else square_columns(channels), (height, width))
    side_by_side = grid.assemble(pictures.transpose(3, 1, 2, 0))[1:-1, 1:-1]
    return np.moveaxis(side_by_side, 2, 0)


def channel_key(count: int, names: Sequence[str]) -> str:
    """Return a sentence on how `visible_channels` draws them. Grey and plain RGB need none."""
    if count == 1 or (count == 3 and not names):
        return ""
    if count > 3:
        listed = ", ".join(names) or f"channels 1 to {count}"
        return f"From left to right, each tile shows {listed}."
    colours = ("Magenta", "green") if count == 2 else ("Red", "green", "blue")
    pairs = zip(colours, names or ("channel 1", "channel 2"), strict=True)
    return ", ".join(f"{colour} is {name}" for colour, name in pairs) + "."
