"""Values to offer for a sweep."""

import math
from typing import Any

from uflviz.training.kinds import Choice, Count, Linear, Log, PerLayer, rounded
from uflviz.training.settings import Setting


def suggested_values(setting: Setting[Any]) -> list[Any]:
    """Return up to five values of a setting, around its default."""
    kind, default = setting.kind, setting.default
    values: list[Any]
    if isinstance(kind, Log):
        # A range of many decades is crossed in decades, and a narrower one as 0, 1, 3, 10, 30.
        wide, middle = kind.high / kind.low > 1e5, round(2 * math.log10(default or kind.low)) / 2
        around = (rounded(10 ** (middle + (k if wide else k / 2))) for k in (-2, -1, 1, 2))
        values = [default, *(min(max(value, kind.low), kind.high) for value in around)]
        if kind.zero and not wide:
            values[1] = 0.0
    elif isinstance(kind, Linear):
        values = [round(kind.low + (kind.high - kind.low) * k / 4, 6) for k in range(5)]
    elif isinstance(kind, Count) and kind.zero and not default:
        return [100, 1000, 10_000, 0] if kind.zero == "all" else [4, 8, 16, 0]
    elif isinstance(kind, Count):
        wanted = [round(default * k) for k in (0.25, 0.5, 1, 2, 4)] if default > 2 else range(5)
        values = [min(max(value, kind.low), kind.high) for value in wanted]
    elif isinstance(kind, PerLayer):
        values = [tuple(max(1, units // k) for units in default) for k in (4, 2, 1)]
    else:
        return list(kind.options) if isinstance(kind, Choice) else [False, True]
    return sorted(set(values))
