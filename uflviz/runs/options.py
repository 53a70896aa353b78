"""The options that every run has, whatever its experiment: the seed, and how its data is read."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any, NamedTuple

from uflviz.data.origin import Origin
from uflviz.files import as_path
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import Choice, Count, Switch
from uflviz.training.settings import Setting, Settings, flag_name


@dataclass(frozen=True)
class Text:
    allowed = "a name"

    def parse(self, value: Any) -> str:
        return str(value)


@dataclass(frozen=True)
class Shape:
    allowed = "one, two or three sizes, such as 40, 28x20 or 8x8x5"

    def parse(self, value: Any) -> tuple[int, ...]:
        sizes = re.split("[xX×,]", value) if isinstance(value, str) else value
        shape = tuple(map(Count(1, 2**31).parse, sizes if hasattr(sizes, "__len__") else [sizes]))
        if not 1 <= len(shape) <= 3:
            raise ValueError
        return shape


SEED = Setting(
    "seed",
    Count(0, 2**32 - 1),
    0,
    "Chooses the patches and the starting weights. Another seed gives similar filters.",
    label="Random seed",
)

# Each is a flag, a Python keyword and a field of `Origin`, and is saved with the run.
DATA_OPTIONS: tuple[Setting[Any], ...] = (
    Setting("as-is", Switch(), False, "use every example as it is, with no preparation"),
    Setting("variable", Text(), None, "the data's variable, or a table's column of labels"),
    Setting("shape", Shape(), None, "the shape of one example: 28x20, 8x8x5 or 40"),
    Setting("examples-in", Choice(("rows", "columns")), None, "where a matrix has its examples"),
    Setting("channels", Choice(("first", "last")), None, "where an example has its channels"),
    Setting("transpose", Switch(), False, "swap the rows and columns of each picture"),
    Setting("header", Switch(), None, "whether a table's first row names its columns"),
)


class Request(NamedTuple):
    """What the user has asked of a new run, besides its experiment."""

    preset: str | None
    changes: Mapping[str, object]  # to the preset, by the settings' own names
    seed: int
    origin: Origin

    @classmethod
    def of(cls, preset: str | None, seed: Any, data: Any, **keywords: Any) -> "Request":
        """Return the request in the arguments of `uflviz.start`. Its settings are not checked."""
        options, changes = split_options(keywords)
        changes = {flag_name(name): value for name, value in changes.items()}
        seed = SEED.default if seed is None else SEED.parse(seed)
        return cls(preset, changes, seed, origin_of(data, **options))

    def settings(self, experiment: Experiment) -> Settings:
        return experiment.defaults(self.preset).changed(self.changes)


def python_name(name: str) -> str:
    """Return the Python keyword for a setting or an option, such as `lambda_` or `as_is`."""
    return name.replace("-", "_") + "_" * iskeyword(name)


def split_options(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the data options that are set, parsed, and the remaining keywords."""
    known, rest = {option.name: option for option in DATA_OPTIONS}, {}
    options = {}
    for name, value in keywords.items():
        if (option := known.get(flag_name(name))) is None:
            rest[name] = value
        elif value is not None and (parsed := option.parse(value)) != option.default:
            options[python_name(option.name)] = parsed
    return options, rest


def options_of(origin: Origin) -> dict[str, Any]:
    """Return the origin's options that differ from their defaults, by keyword."""
    names = (python_name(option.name) for option in DATA_OPTIONS)
    return split_options({name: getattr(origin, name) for name in names})[0]


def origin_of(data: Any, **options: Any) -> Origin:
    """Return where data comes from: a path, a Python object, or None for the bundled data."""
    source = as_path(data) if isinstance(data, str | os.PathLike) else data
    # The data may be read again, and an iterator such as Path.glob's can be read only once.
    return Origin(list(source) if isinstance(source, Iterator) else source, **options)
