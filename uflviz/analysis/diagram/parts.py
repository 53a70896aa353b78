"""What a method declares for its diagram, as plain data.

A `Network` is a sequence of columns, from the input to the output. Each column is one `Example` or
a `Layer` of units, and holds the links that lead into it from the column before.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from uflviz.analysis.pages import Page, Tiles
from uflviz.arrays import Array

Unit = tuple[int, int]  # a layer, counted from 0 without the examples, and a unit in it


@dataclass(frozen=True)
class Example:
    """One picture, signal or record: an input, an output, or a term of an equation."""

    tiles: Tiles  # a single tile, with the title
    note: str = ""  # under it
    sign: str = ""  # before it, such as "=" or "+ 0.8 ×"
    links: Array | None = None  # (units before,): how much each of them adds
    detail: "Example | None" = None  # shown below it, such as what one unit adds
    newest: bool = False  # in a strip, the picture that this frame has added


@dataclass(frozen=True)
class Photo:
    """The picture that the input was cut from. A small diagram leaves it out."""

    tiles: Tiles
    patch: tuple[float, float, float, float] | None  # left, top, width, height, as shares of it


@dataclass(frozen=True)
class Layer:
    """Units with their activity. If they do not all fit, the strongest are drawn."""

    title: str
    activity: Array  # (units,)
    filters: Tiles | None = None  # one tile for each unit
    links: Array | None = None  # (units,) from an example, or (units, units before) from a layer
    strength: Array | None = None  # (units,), to rank them by; by default, the activity's size
    maps: Tiles | None = None  # one feature map for each unit, drawn beside its filter
    classes: Sequence[str] = ()  # if the units are classes, and the activity their probabilities
    scores: bool = False  # the classes' activity is their scores, before the softmax
    shortcut: Array | None = None  # (units,): what the input adds directly, past the other layers
    known: Array | bool = True  # for each unit, whether a walkthrough has come to it yet
    off: frozenset[int] | None = None  # the units that are switched off; None if none can be
    in_mosaic: bool = False  # whether these are the units of the run's mosaic
    stage: int | None = None  # if not, the stage that has them as its mosaic, if any
    full: float = 0  # the activity that lights a unit fully, unless the layer has a larger one
    noun: str = "Unit"  # what one of them is called

    def name(self, unit: int) -> str:
        return f"Class {self.classes[unit]}" if self.classes else f"{self.noun} {unit + 1}"

    @property
    def can_be_inspected(self) -> bool:
        return self.in_mosaic or self.stage is not None

    def is_known(self, unit: int) -> bool:
        return bool(np.broadcast_to(self.known, self.activity.shape)[unit])

    def value(self, unit: int) -> str:
        """Return a unit's activity as it is written on the diagram."""
        if unit in (self.off or ()):
            return "off"
        if not self.is_known(unit):
            return ""
        a = float(self.activity[unit])
        return f"{a:.0%}" if self.classes and not self.scores else number(a)

    @property
    def level(self) -> float:
        """How strongly the layer responds, from 0 to 1: its largest activity against `full`."""
        return min(1.0, float(self._sizes.max()) / self.full) if self.full > 0 else 1.0

    @property
    def _sizes(self) -> Array:
        return np.asarray(np.nan_to_num(np.abs(self.activity), posinf=0))

    @property
    def lit(self) -> Array:
        """(units,): the size of the activity, from 0 to 1."""
        largest = 1 if self.classes and not self.scores else self._sizes.max() or 1
        lit: Array = self._sizes * (self.level / largest) * self.known
        lit[list(self.off or ())] = 0
        return lit


Column = Example | Photo | Layer


@dataclass(frozen=True, kw_only=True)
class Network(Page):
    """A page that is drawn as a diagram, over its caption."""

    columns: Sequence[Column]
    strip: Sequence[Example] = ()  # under the columns: an equation, or a filmstrip
    strip_title: str = ""
    strip_length: int = 0  # the most that it will hold, so that its tiles keep their size
    upward: bool = False  # an example with one layer above it, as an RBM is usually drawn
    focus: Unit | None = None  # the unit that stands out
    flow: int | None = None  # the column whose links are in use, if not all; 0 for none
    backward: bool = False  # whether they are used from the layer to the example

    def __post_init__(self) -> None:
        lit = next((layer.lit for layer in self.layers if layer.in_mosaic), self.lit)
        object.__setattr__(self, "lit", lit)

    @property
    def layers(self) -> list[Layer]:
        return [column for column in self.columns if isinstance(column, Layer)]

    def with_column(self, index: int, **changes: Any) -> "Network":
        """Return this network with some fields of one column changed."""
        columns = list(self.columns)
        columns[index] = replace(columns[index], **changes)
        return replace(self, columns=columns)

    def without_switches(self) -> "Network":
        """Return this network for a view in which no unit can be switched off."""
        columns = [replace(c, off=None) if isinstance(c, Layer) else c for c in self.columns]
        return replace(self, columns=columns)


def number(value: float) -> str:
    """Return a value in a few characters, with a true minus sign."""
    if np.isnan(size := abs(value)):
        return "?"
    digits = ".2f" if 0.005 <= size < 10 else ".1f" if 10 <= size < 100 else ".0f"
    digits = ".0f" if size == 1 else digits
    return "−" * bool(value <= -0.005) + format(size, ".0e" if size >= 1e5 else digits)
