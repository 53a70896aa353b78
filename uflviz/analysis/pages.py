"""Findings as plain data, which the window, the command line and the exports each draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import shorten
from typing import Literal

import numpy as np

from uflviz.analysis.mosaic import channel_key, stretch, to_bytes, visible_channels
from uflviz.analysis.units import dead_units
from uflviz.arrays import Array
from uflviz.data.dataset import Layout

# Okabe and Ito's colours: colour-blind readers tell them apart, on light and on dark.
COLOURS = ("#0f8bd8", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#9a8f00")


@dataclass(frozen=True)
class Tiles:
    """Pictures, signals or records of one shape, to be drawn as a mosaic.

    Use `Scene.tiles` for anything that has the shape of an example: it passes on the layout.
    """

    title: str
    pictures: Array  # (count, height, width[, channels]), or (count, length)
    limits: tuple[float, float] | None = None  # black and white; None stretches each tile
    columns: int | None = None
    colour_bar: bool = False  # show the values of the limits
    dead: Array | None = None  # which tiles to draw flat
    names: Sequence[str] = ()  # a caption for each tile
    layout: Layout | None = None  # gives a record's feature names and a signal's positions

    @classmethod
    def of_filters(cls, filters: Array, layout: Layout | None, title: str = "") -> "Tiles":
        """Return the units' tiles. A dead unit is flat, since stretching it would show noise."""
        return cls(title, filters, dead=dead_units(filters), layout=layout)

    @property
    def kind(self) -> str:
        if self.pictures.ndim > 2:
            return "picture"
        return self.layout.kind if self.layout else "signal"

    @property
    def feature_names(self) -> list[str]:
        names = self.layout.feature_names if self.layout else None
        return [] if names is None else [str(name) for name in names]

    @property
    def channel_key(self) -> str:
        """A sentence that says which channel is drawn where, if the pictures need one."""
        channels = self.pictures.shape[3:]
        if not (channels and self.layout and channels == self.layout.shape[2:]):
            return ""
        names = self.layout.channel_names
        return channel_key(channels[0], [] if names is None else names.tolist())

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The limits, widened for curves and bars so that none is cut off."""
        if self.limits is None:
            return None
        low, high = self.limits
        if self.kind != "picture":
            low, high = min(low, float(self.pictures.min())), max(high, float(self.pictures.max()))
        return (low, high) if high > low else (low, low + 1)

    def scaled(self) -> Array:
        """Return the tiles' values in [-1, 1]. Curves and bars keep their zero."""
        if self.span is None:
            scaled = stretch(self.pictures, centre=self.kind == "picture")
        else:
            low, high = self.span
            scaled = np.clip((self.pictures - np.float32(low)) * (2 / (high - low)) - 1, -1, 1)
        if self.dead is not None:
            scaled[self.dead] = 0
        return scaled

    @cached_property
    def cells(self) -> Array:
        """What is drawn: grey or RGB bytes for pictures, and otherwise the scaled values."""
        if self.kind == "picture":
            return visible_channels(to_bytes(self.scaled()))
        return np.nan_to_num(self.scaled(), copy=False)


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

    def line_widths(self) -> list[int]:
        """Return each series' width in pixels. A curve that a later one would hide is wider."""
        return [
            2 + 3 * sum(self._hides(later, series) for later in self.series[index + 1 :])
            for index, series in enumerate(self.series)
        ]

    def _hides(self, later: Series, first: Series) -> bool:
        """Return whether two curves start alike, or run together for most of the first one."""
        if not (later.style == first.style == "line" and min(len(later.x), len(first.x)) > 1):
            return False
        every = slice(None, None, 1 + len(first.x) // 50)
        beside = np.interp(first.x[every], later.x, later.y, np.nan, np.nan)
        together = np.isclose(first.y[every], beside, rtol=1e-3, atol=0).mean() > 0.8
        return bool(together) or np.array_equal(first.y[:3], later.y[:3])


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]] = field(repr=False)


Item = Tiles | Chart | Table


@dataclass(frozen=True, repr=False)
class Page:
    """A finding, or one frame of the stepper: rows of items, and a sentence or two about them."""

    caption: str
    rows: Sequence[Sequence[Item]] = ()
    lit: Array | None = None  # for each unit, 0 to 1: how much to light it in the mosaic

    def __repr__(self) -> str:
        titles = ", ".join(item.title for item in self.items)
        return f"<Page: {shorten(self.caption, 300)} [{shorten(titles, 300)}]>"

    @property
    def items(self) -> list[Item]:
        return [item for row in self.rows for item in row]

    def rendered(self) -> "Page":
        """Return this page with its tiles scaled, so that the GUI thread need not scale them."""
        for item in self.items:
            if isinstance(item, Tiles):
                _ = item.cells
        return self

    def text(self) -> str:
        """Return the tables and the caption, for a terminal."""
        tables = [item for item in self.items if isinstance(item, Table)]
        return "\n\n".join([*map(_table_text, tables), self.caption])


def _table_text(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    return "\n".join([table.title, *lines])
