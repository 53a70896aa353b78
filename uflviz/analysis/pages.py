"""Findings as plain data. The window, the command line and the exports each draw them their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from uflviz.analysis.mosaic import Grid, mosaic, to_bytes
from uflviz.arrays import Array

# Okabe and Ito's colours: colour-blind readers tell them apart, on light and on dark.
COLOURS = ("#0f8bd8", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#9a8f00")


@dataclass(frozen=True)
class Tiles:
    """Pictures of one size, drawn as a mosaic."""

    title: str
    pictures: Array  # (count, height, width[, 3])
    limits: tuple[float, float] | None = None  # black and white; None stretches each tile
    columns: int | None = None
    colour_bar: bool = False  # show which values the limits' greys stand for
    dead: Array | None = None  # stretched tiles to draw flat grey

    def canvas(self) -> Array:
        """In [-1, 1]. A single picture has no frame."""
        canvas = self._framed()
        return canvas[1:-1, 1:-1] if len(self.pictures) == 1 == (self.columns or 1) else canvas

    @cached_property
    def pixels(self) -> Array:
        """The canvas as bytes."""
        return to_bytes(self.canvas())

    def _framed(self) -> Array:
        if self.limits is None:
            return mosaic(self.pictures, columns=self.columns, dead=self.dead)
        black, white = self.limits
        scaled = (self.pictures - np.float32(black)) * (2 / ((white - black) or 1)) - 1
        return Grid.of(scaled, self.columns).assemble(np.clip(scaled, -1, 1))


@dataclass(frozen=True)
class Series:
    label: str  # empty keeps it out of the legend
    x: Array
    y: Array
    style: Literal["line", "dashed", "points", "bars", "faint"] = "line"
    colour: int | None = None  # an index into COLOURS; by default, its place in the chart


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    marker: float | None = None  # an x to draw a vertical line at
    events: Sequence[tuple[float, str]] = ()  # (x, label): where a setting changed
    y_range: tuple[float, float] | None = None  # by default, that of the series


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Item = Tiles | Chart | Table


@dataclass(frozen=True)
class Page:
    """A finding, or one frame of the stepper: rows of items, and a sentence or two about them."""

    caption: str
    rows: Sequence[Sequence[Item]] = ()
    lit: Array | None = None  # for each unit, 0 to 1: how much to light it in the mosaic

    @property
    def items(self) -> list[Item]:
        return [item for row in self.rows for item in row]

    def rendered(self) -> "Page":
        """With its pixels worked out now, so that the thread that shows it need not."""
        for item in self.items:
            if isinstance(item, Tiles):
                _ = item.pixels
        return self

    def text(self) -> str:
        """The tables and the caption, for a terminal."""
        tables = [item for item in self.items if isinstance(item, Table)]
        return "\n\n".join([*map(_table_text, tables), self.caption])


def _table_text(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    return "\n".join([table.title, *lines])
