"""The array types, and the small functions on arrays, that every layer shares."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Weights = Mapping[str, Array]


def frozen(arrays: Weights) -> Weights:
    """Make the arrays read-only, in place, so that threads can share them."""
    for array in arrays.values():
        array.flags.writeable = False
    return MappingProxyType(dict(arrays))


def as_type(values: Array, dtype: DTypeLike) -> Array:
    """Return the values in this type. Whole numbers are rounded, and kept within its range."""
    if (kind := np.dtype(dtype).kind) != "f":
        limits = (0, 1) if kind == "b" else (np.iinfo(str(dtype)).min, np.iinfo(str(dtype)).max)
        values = np.rint(values).clip(*limits)
    return values.astype(dtype)


def middle(values: Array) -> float:
    """Return the upper median, which is one of the values."""
    return float(np.partition(values, values.size // 2, None)[values.size // 2])
