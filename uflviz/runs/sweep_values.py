"""Values to offer for a sweep, and keeping one that was made in a temporary folder."""

import itertools
import math
import shutil
from pathlib import Path
from typing import Any

from uflviz.errors import InputError
from uflviz.training.kinds import Choice, Count, Linear, Log, PerLayer
from uflviz.training.settings import Setting


def suggested_values(setting: Setting[Any]) -> list[Any]:
    """Up to five, around the default."""
    kind, default = setting.kind, setting.default
    values: list[Any]
    if isinstance(kind, Log):
        middle = round(2 * math.log10(default or kind.low))  # on the ladder 1, 3, 10, 30
        around = (float(f"{10 ** ((middle + k) / 2):.1g}") for k in (-2, -1, 1, 2))
        values = [default, *(min(max(value, kind.low), kind.high) for value in around)]
        if kind.zero and values[1] <= 30 * kind.low:  # near the slider's end, which is 0
            values[1] = 0.0
    elif isinstance(kind, Linear):
        values = [round(kind.low + (kind.high - kind.low) * k / 4, 6) for k in range(5)]
    elif isinstance(kind, Count):
        wanted = [round(default * k) for k in (0.25, 0.5, 1, 2, 4)] if default > 2 else range(5)
        values = [min(max(value, kind.low), kind.high) for value in wanted]
    elif isinstance(kind, PerLayer):
        values = [tuple(max(1, units // k) for units in default) for k in (4, 2, 1)]
    else:
        return list(kind.options) if isinstance(kind, Choice) else [False, True]
    return sorted(set(values))


def copy_sweep(source: Path, place: Path) -> Path:
    """Into a new folder under `place`, so that nothing is replaced."""
    names = (place / f"sweep-{number}" for number in itertools.count(1))
    try:
        return shutil.copytree(source, next(path for path in names if not path.exists()))
    except OSError as error:
        raise InputError(
            f"Cannot write to {place}: {error.strerror or 'a file failed'}."
        ) from error
