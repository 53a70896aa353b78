"""A cost with its gradient, and the packing of named weights into one vector."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights


@dataclass(frozen=True)
class Cost:
    terms: Mapping[str, float]  # they add up to the cost
    gradient: Weights

    @property
    def total(self) -> float:
        return sum(self.terms.values())

    @property
    def metrics(self) -> dict[str, float]:
        return {"cost": self.total, **self.terms}


Objective = Callable[[Weights], Cost]


def pack(arrays: Weights, like: Weights) -> Array:
    """One vector, in the order and type of `like`."""
    dtype = np.result_type(*like.values())
    return np.concatenate([arrays[name].ravel() for name in like], dtype=dtype)


def unpack(vector: Array, like: Weights) -> dict[str, Array]:
    """Views of the vector, with the names and shapes of `like`."""
    arrays, start = {}, 0
    for name, array in like.items():
        arrays[name] = vector[start : start + array.size].reshape(array.shape)
        start += array.size
    return arrays
