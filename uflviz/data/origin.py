"""Where a run's data comes from, and the user's options for reading it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from uflviz.arrays import Array
from uflviz.errors import InputError

Source = Path | Array | Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Origin:
    """A source of data, with the options for reading it. `runs.options` has checked those."""

    source: Source | None = None  # None stands for the bundled data
    as_is: bool = False
    variable: str | None = None  # of a .mat or .npz, or a table's column of labels
    shape: tuple[int, ...] | None = None  # of one example: (28, 20), (8, 8, 5) or (40,)
    examples_in: Literal["rows", "columns"] | None = None  # the first axis or the last
    channels: Literal["first", "last"] | None = None  # where an example stores its channels
    transpose: bool = False  # swap each picture's rows and columns
    header: bool | None = None  # whether a table's first row names its columns
    needs_labels: bool = True  # if not, labels that are unclear or incomplete are left out

    @property
    def stored_shape(self) -> tuple[int, ...] | None:
        """The shape of one example before it is transposed."""
        shape = self.shape
        return (*shape[1::-1], *shape[2:]) if shape and self.transpose else shape

    def stored_axes(self, channels: str | None) -> tuple[int, ...]:
        """Return the stored order of an example's axes, given where its channels were found."""
        sides = (1, 0) if self.transpose else (0, 1)
        return (2, *sides) if channels == "first" else (*sides, 2)

    def given(self, *options: str) -> dict[str, Any]:
        """Return those of the options that the user has set, with their values."""
        values = {key: getattr(self, key) for key in options}
        return {key: value for key, value in values.items() if value != getattr(Origin, key)}

    @contextmanager
    def excusing_labels(self, notes: list[str]) -> Iterator[None]:
        """Turn a fault of the labels into a note, if they are neither needed nor chosen."""
        try:
            yield
        except InputError as error:
            if self.needs_labels or self.variable:
                raise
            notes.append(f"No labels are used: {error}")

    def refuse(self, data: str, *options: str) -> None:
        """Raise InputError if any of the options is set, since it means nothing for this data."""
        if given := self.given(*options):
            raise InputError(f"{as_options(given)} does not apply to {data}. Leave it out.")


class Reading(NamedTuple):
    """One way to read the data. `dataclasses.replace(origin, **changes)` chooses it."""

    label: str
    changes: Mapping[str, Any]


class AmbiguousData(InputError):
    """The data can be read in several ways. The message gives the options for each."""

    def __init__(self, problem: str, readings: Sequence[Reading] = ()) -> None:
        lines = [f"\n  {as_options(changes)}   for {label}" for label, changes in readings]
        super().__init__(problem + " Choose one:" * bool(lines) + "".join(lines))
        self.problem, self.readings = problem, tuple(readings)


def naming(variables: Sequence[str], noun: str = "the variable") -> list[Reading]:
    """Return a reading for each of these variables or columns."""
    return [Reading(f"{noun} {name}", {"variable": name}) for name in variables]


def as_options(changes: Mapping[str, Any]) -> str:
    """Return fields of an Origin as the command line spells them."""
    words = []
    for key, value in changes.items():
        words.append(f"--{key.replace('_', '-')}")
        if key == "shape":
            words.append("x".join(map(str, value)))
        elif key == "header":
            words.append("yes" if value else "no")
        elif key != "transpose":
            words.append(value if re.fullmatch(r"[\w.]+", value) else f'"{value}"')
    return " ".join(words)
