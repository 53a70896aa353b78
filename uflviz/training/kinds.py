"""The kinds of value that a setting can take. Each parses text and Python values alike."""

import math
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

T_co = TypeVar("T_co", covariant=True)


class Kind(Protocol[T_co]):
    @property
    def allowed(self) -> str:
        """What is valid, to follow the words "must be"."""

    def parse(self, value: Any) -> T_co:
        """Return the value in its proper type. Raise ValueError or TypeError if it is invalid."""


def _require(valid: bool) -> None:
    if not valid:
        raise ValueError


@dataclass(frozen=True)
class Linear:
    low: float
    high: float

    @property
    def allowed(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def parse(self, value: Any) -> float:
        _require(self.low <= float(value) <= self.high)
        return float(value)


@dataclass(frozen=True)
class Log:
    """A positive number. The slider spans `low` to `high`; typed values may lie outside."""

    low: float
    high: float
    zero: bool = False
    below: float = 1e9

    @property
    def allowed(self) -> str:
        return f"{'at least' if self.zero else 'above'} 0 and below {self.below:g}"

    def parse(self, value: Any) -> float:
        _require(0 < float(value) < self.below or (self.zero and float(value) == 0))
        return float(value)


@dataclass(frozen=True)
class Count:
    low: int
    high: int
    slider_high: int | None = None  # where the slider of a live setting ends, if before `high`
    zero: str = ""  # a word for 0, where that stands for something such as "all"

    @property
    def allowed(self) -> str:
        word = f", where 0 is {self.zero}" if self.zero else ""
        return f"a whole number from {self.low:,} to {self.high:,}{word}"

    def parse(self, value: Any) -> int:
        number = 0.0 if self.zero and str(value) == self.zero else float(value)
        _require(self.low <= number <= self.high and number == math.floor(number))
        return int(number)


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    @property
    def allowed(self) -> str:
        return "one of " + ", ".join(self.options)

    def parse(self, value: Any) -> str:
        _require(value in self.options)
        return str(value)


@dataclass(frozen=True)
class Switch:
    allowed = "on or off"

    def parse(self, value: Any) -> bool:
        word = str(value).lower()
        _require(word in ("on", "true", "yes", "1", "off", "false", "no", "0"))
        return word in ("on", "true", "yes", "1")


@dataclass(frozen=True)
class PerLayer:
    entry: Count

    @property
    def allowed(self) -> str:
        return f"a list such as 200,200, each entry {self.entry.allowed}"

    def parse(self, value: Any) -> tuple[int, ...]:
        entries = value.split(",") if isinstance(value, str) else np.atleast_1d(value)
        _require(len(entries) > 0)
        return tuple(self.entry.parse(entry) for entry in entries)


def rounded(value: float, digits: int = 1) -> float:
    """Return the value to so many significant digits, so that a chosen setting is easy to type."""
    return float(f"{value:.{digits}g}")


def show(value: object) -> str:
    """Return a value as the user would type it. `parse` reads that back exactly."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).removesuffix(".0")
