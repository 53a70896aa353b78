"""Tiles as pixels and text, for the window and for every export.

`Mosaic.of(tiles)` lays out pictures, signals or records. One unit or one example is a mosaic of one
tile.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from uflviz.analysis.mosaic import Grid, square_columns
from uflviz.analysis.pages import Tiles
from uflviz.analysis.plots import PALETTE, bars, curves
from uflviz.arrays import Array

Size = tuple[float, float]  # height, width
Align = Literal["left", "center", "right"]
ALONG = {"left": 0, "center": 0.5, "right": 1}  # the share of its box's width that text is tied to
LINE = 14  # pixels of a line of small text on screen
_LETTER = 0.47  # the usual width of a letter, in lines
_MOST_PIXELS = 24e6  # of curves or bars that are given no room
_BLOCK = 2**20  # values that are drawn at once


class Label(NamedTuple):
    """One line of text, and the box that it must stay in, in the mosaic's pixels."""

    text: str
    x: float
    y: float
    width: float
    height: float
    align: Align = "center"


@dataclass(frozen=True)
class Mosaic:
    """Tiles in their grid. Pictures keep their own pixels, and whoever shows them enlarges them."""

    tiles: Tiles
    grid: Grid
    line: int = LINE

    @classmethod
    def of(cls, tiles: Tiles, room: Size | None = None, line: int = LINE) -> "Mosaic":
        """Lay out the tiles, in the number of columns that suits the room unless they fix it.

        Curves and bars also take the room's size, with text where there is space for it.
        """
        if tiles.kind == "picture":
            return cls(tiles, _picture_grid(tiles, room), line)
        grid = _ample_grid(tiles, line) if room is None else _plot_grid(tiles, room, line)
        return cls(tiles, grid, line)

    def pixels(self, rows: range | None = None, columns: range | None = None) -> Array:
        """Return bytes (height, width[, 3 or 4]): grey, RGB, or RGBA for curves and bars.

        Given ranges of rows and columns, it draws only that block, without the left margin.
        """
        grid, cells = self.grid, self.tiles.cells
        if rows is not None and columns is not None:
            cells = cells[self._places(rows, columns)]
            grid = replace(grid, count=len(cells), columns=len(columns), left=0)
        if self.tiles.kind == "picture":
            return grid.assemble(cells)
        step = max(1, _BLOCK // max(math.prod(grid.tile), cells.shape[1]))
        drawn = np.concatenate(
            [self._plot(cells[i : i + step]) for i in range(0, len(cells), step)]
        )
        colours: Array = PALETTE.view(np.uint32)[grid.assemble(drawn), 0]
        return colours[..., None].view(np.uint8)

    def _places(self, rows: range, columns: range) -> Array:
        places: Array = np.add.outer(np.array(rows, np.intp) * self.grid.columns, columns).ravel()
        return np.asarray(places[places < self.grid.count], np.intp)

    def _plot(self, values: Array) -> Array:
        low, high = self.tiles.span or (-1, 1)
        zero, size = float(np.clip((low + high) / (low - high), -1, 1)), self.grid.tile
        if self.tiles.kind == "record":
            return bars(values, size, zero)
        pen = float(np.clip(min(size) / 35, 1.1, 1.8 * self.line / LINE))
        return curves(values, size, zero, _positions(self.tiles), pen)

    def tile_labels(
        self, rows: range | None = None, columns: range | None = None
    ) -> Iterator[Label]:
        """Yield each tile's name, and the values along its horizontal axis."""
        grid, (height, width) = self.grid, self.grid.tile
        if not (grid.above or grid.below):
            return
        ticks = _ticks(self.tiles, width / self.line) if grid.below else []
        for place in self._places(rows or range(grid.rows), columns or range(grid.columns)):
            y, x = grid.corner(int(place))
            if grid.above:
                yield Label(self.tiles.names[place], x, y - grid.above, width, grid.above)
            for tick in ticks:
                box = x + tick.x * width, y + height, tick.width * width, grid.below
                yield Label(tick.text, *box, tick.align)

    def row_labels(self, rows: range | None = None) -> Iterator[Label]:
        """Yield the text in the left margin: a record's feature names, or a signal's range."""
        grid, height = self.grid, self.grid.tile[0]
        if not grid.left:
            return
        texts = _margin_texts(self.tiles)
        if self.tiles.kind == "record":
            middles, line = (np.arange(len(texts)) + 0.5) / len(texts), height / len(texts)
        else:
            middles, line = np.array([0.05, 0.95]), self.line
        for row in rows or range(grid.rows):
            top = grid.corner(row * grid.columns)[0]
            for text, middle in zip(texts, middles, strict=True):
                y = float(np.clip(middle * height - line / 2, 0, height - line))
                yield Label(text, 0, top + y, grid.left - 3, line, "right")


def _picture_grid(tiles: Tiles, room: Size | None) -> Grid:
    count, height, width = tiles.cells.shape[:3]
    gap = 3 if tiles.pictures.shape[3:] > (3,) else 1  # wider than that between a tile's channels
    above = math.ceil(max(height, width / 2) / 4) if len(tiles.names) else 0
    grid = Grid(count, tiles.columns or square_columns(count), (height, width), gap, above)
    if count == 1 == grid.columns:
        return replace(grid, gap=0)
    if tiles.columns or (room is None and 1 / 2 < height / width < 2):
        return grid
    return replace(grid, columns=_fitting_columns(count, grid.pitch, room or (1, 1)))


def _margin_width(tiles: Tiles, line: int) -> int:
    """Return the pixels that the text to the left of each row needs."""
    letters = min(28, max(map(letters_in, _margin_texts(tiles)), default=0))
    return round(line * (0.6 + _LETTER * letters)) if letters else 0


def _ample_grid(tiles: Tiles, line: int) -> Grid:
    """Return a grid of curves or bars at a readable size, within `_MOST_PIXELS`."""
    (count, length), is_record = tiles.pictures.shape, tiles.kind == "record"
    height, width = (min(1.1 * max(length, 4), 60.0), 7) if is_record else (5.5, 11)  # in lines
    height += 0.5 + bool(len(tiles.names))
    scale: float = line * max(1.0, (2.5 if is_record else 4) / count**0.5)  # few tiles are larger
    scale = min(scale, math.sqrt(_MOST_PIXELS / (count * height * width)))
    columns = tiles.columns or _fitting_columns(count, (height, width), (2, 3))
    rows, left = math.ceil(count / columns), _margin_width(tiles, line)
    room = rows * height * scale, left + columns * width * scale
    return _plot_grid(replace(tiles, columns=columns), room, line)


def _plot_grid(tiles: Tiles, room: Size, line: int) -> Grid:
    """Return the grid of curves or bars that fills the room, with as much text as fits."""
    (count, length), is_record = tiles.pictures.shape, tiles.kind == "record"
    left, above = _margin_width(tiles, line), line * bool(len(tiles.names))
    least = above + line * (0.7 * length if is_record else 2)  # the height for the margin's text
    left = min(left, round(room[1] * (0.55 if count == 1 else 0.35)))
    options = np.array([tiles.columns]) if tiles.columns else np.arange(1, count + 1)
    heights, widths = room[0] / np.ceil(count / options), (room[1] - left) / options
    readable = (heights >= least + 0.5 * line) & (widths >= 2 * line)
    if left and readable.any():
        ease = np.minimum(heights / least, widths / (4 * line))
        columns = int(options[np.argmax(ease * readable)])
    else:
        shape = (min(3, max(0.6, length / 12)) if is_record else 0.55, 1)
        columns, left = tiles.columns or _fitting_columns(count, shape, room), 0
    rows = math.ceil(count / columns)
    gap = int(np.clip(min(room[0] / rows, room[1] / columns) / 10, 1, line / 2)) * (count > 1)
    height, width = int(room[0] - gap) // rows - gap, int(room[1] - left - gap) // columns - gap
    above *= height >= 2 * line
    spare = height - above - line >= (least if is_record and left else 2.5 * line)
    below = line * bool(spare and _ticks(tiles, width / line))
    tallest = 2.2 * line * length if is_record else 0.8 * width
    tile = max(2, int(min(height - above - below, tallest))), max(2, width)
    return Grid(count, columns, tile, gap, above, below, left)


def _fitting_columns(count: int, cell: Size, room: Size) -> int:
    """Return the number of columns with which cells of this shape are largest in the room."""
    columns = np.arange(1, count + 1)
    rows = np.ceil(count / columns)
    zoom = np.minimum(room[0] / (rows * cell[0]), room[1] / (columns * cell[1]))
    zoom[count % columns == 0] *= 1.1  # a full last row is worth slightly smaller tiles
    return int(columns[zoom.argmax()])


def letters_in(text: str) -> int:
    """Return a text's width in letters. Chinese, Japanese and Korean ones count double."""
    return len(text) + sum(letter >= "\u2e80" for letter in text)


def _margin_texts(tiles: Tiles) -> list[str]:
    if tiles.kind == "record":
        return tiles.feature_names
    return [f"{end:.2g}" for end in tiles.span[::-1]] if tiles.colour_bar and tiles.span else []


def _positions(tiles: Tiles) -> Array | None:
    """Return a signal's positions, if it has any and they run in one direction."""
    if tiles.layout is None or tiles.layout.positions is None:
        return None
    x = np.asarray(tiles.layout.positions, float)
    return x if abs(np.sign(np.diff(x)).sum()) == len(x) - 1 else None


def _ticks(tiles: Tiles, lines: float) -> list[Label]:
    """Return the numbers under a tile so many lines wide, placed by shares of its width."""
    x = _positions(tiles)
    if tiles.kind == "record":
        texts = [f"{end:.2g}" for end in tiles.span] if tiles.colour_bar and tiles.span else []
    elif x is not None:
        texts = [f"{at:.5g}" for at in (x[0], (x[0] + x[-1]) / 2, x[-1])]
    else:
        texts = ["1", str(tiles.pictures.shape[1])] * (len(tiles.pictures) == 1)
    needed = _LETTER * max(map(len, texts), default=math.inf) + 0.5
    if lines < 2.4 * needed:
        return []
    ends = [Label(texts[0], 0.02, 0, 0.48, 0, "left"), Label(texts[-1], 0.5, 0, 0.48, 0, "right")]
    return ends + [Label(texts[1], 0, 0, 1, 0)] * (len(texts) == 3 and lines > 6 * needed)
