"""The array types that every layer shares."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Weights = Mapping[str, Array]


def frozen(arrays: Weights) -> Weights:
    """Make the arrays read-only, in place, so that threads can share them."""
    for array in arrays.values():
        array.flags.writeable = False
    return MappingProxyType(dict(arrays))
