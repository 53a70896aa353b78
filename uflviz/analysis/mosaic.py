"""Filters tiled into one picture, as the exercises' `display_network` does it."""

import math
from dataclasses import dataclass

import numpy as np

from uflviz.analysis.units import dead_units
from uflviz.arrays import Array


@dataclass(frozen=True)
class Grid:
    """Where each tile lies: row by row, with one-pixel gaps and a one-pixel frame."""

    count: int
    columns: int
    tile: tuple[int, int]  # height, width

    @classmethod
    def of(cls, tiles: Array, columns: int | None = None) -> "Grid":
        count = len(tiles)
        if columns is None:
            columns = math.ceil(math.sqrt(count))
            while count % columns and columns < 1.2 * math.sqrt(count):
                columns += 1
        return cls(count, columns, (tiles.shape[1], tiles.shape[2]))

    @property
    def rows(self) -> int:
        return -(-self.count // self.columns)

    def corner(self, index: int) -> tuple[int, int]:
        """The (y, x) of a tile's first pixel."""
        row, column = divmod(index, self.columns)
        return 1 + row * (self.tile[0] + 1), 1 + column * (self.tile[1] + 1)

    def index_at(self, y: float, x: float) -> int | None:
        row, column = ((at - 0.5) // (side + 1) for at, side in zip((y, x), self.tile, strict=True))
        index = int(row * self.columns + column)
        return index if 0 <= column < self.columns and 0 <= index < self.count else None

    def assemble(self, tiles: Array) -> Array:
        """The tiles on a canvas of -1, which is black."""
        (height, width), colour = self.tile, tiles.shape[3:]
        cells = np.full((self.rows * self.columns, height + 1, width + 1, *colour), -1, tiles.dtype)
        cells[: self.count, :height, :width] = tiles
        cells = cells.reshape(self.rows, self.columns, *cells.shape[1:]).swapaxes(1, 2)
        canvas = cells.reshape(self.rows * (height + 1), self.columns * (width + 1), *colour)
        return np.pad(canvas, [(1, 0), (1, 0)] + [(0, 0)] * len(colour), constant_values=-1)


def stretch(tiles: Array, *, per_tile: bool = True) -> Array:
    """Remove the one mean of all tiles, and scale into [-1, 1]. Colours keep their hue."""
    tiles = tiles - tiles.mean()
    axes = tuple(range(1 if per_tile else 0, tiles.ndim))
    peak = np.abs(tiles).max(axes, keepdims=True)
    stretched: Array = tiles / np.where(peak > 0, peak, 1)
    return stretched


def mosaic(
    tiles: Array, *, per_tile: bool = True, columns: int | None = None, dead: Array | None = None
) -> Array:
    """Tiles (count, height, width[, 3]) as a canvas in [-1, 1], the dead ones flat grey."""
    tiles = stretch(tiles, per_tile=per_tile)
    if dead is not None:
        tiles[dead] = 0
    return Grid.of(tiles, columns).assemble(tiles)


def filter_mosaic(filters: Array, *, per_tile: bool = True, columns: int | None = None) -> Array:
    """A dead unit is not stretched into false noise."""
    return mosaic(filters, per_tile=per_tile, columns=columns, dead=dead_units(filters))


def to_bytes(canvas: Array) -> Array:
    """From [-1, 1] to 0..255."""
    return np.asarray(np.rint((np.clip(canvas, -1, 1) + 1) * 127.5), np.uint8)


def tinted(canvas: Array, tiles: Array, turns: Array) -> Array:
    """Colour each tile by its place on the colour wheel, from 0 to 1. NaN leaves it grey."""
    hues = np.nan_to_num(np.cos(2 * np.pi * (turns[:, None] - np.arange(3) / 3)))
    washes = np.broadcast_to(hues[:, None, None], (*tiles.shape[:3], 3))
    grey = canvas.mean(2, keepdims=True) if canvas.ndim == 3 else canvas[:, :, None]
    # Strongest at mid grey and absent at black, so that the gaps and the contrast stay.
    return np.asarray(grey + 0.5 * (1 - np.abs(grey)) * Grid.of(tiles).assemble(washes))
