"""A cost with its gradient, and the packing of named weights into one vector."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from uflviz.arrays import Array, Weights


@dataclass(frozen=True)
class Cost:
    terms: Mapping[str, float]  # they add up to the cost
    gradient: Weights
    means: Weights = field(default_factory=dict)  # by-products, such as the mean activations

    @property
    def total(self) -> float:
        return sum(self.terms.values())

    @property
    def metrics(self) -> dict[str, float]:
        return {"cost": self.total, **self.terms}


@dataclass(frozen=True, eq=False)
class Gradient(Mapping[str, Array]):
    """scale * (the sum of the parts) + decay * W, put together only when it is asked for.

    An optimiser asks for a piece at a time, on every core, and uses it while it is in the cache.
    """

    parts: Sequence[Weights]
    scale: float = 1.0
    decay: float = 0.0
    decayed: Weights = field(default_factory=dict)

    def piece(self, name: str, rows: slice) -> Array:
        """Return these rows of one weight's gradient, as a new array."""
        first, *others = (part[name][rows] for part in self.parts)
        piece = sum(others, first)
        piece = np.multiply(piece, self.scale, out=piece if others else None)
        if self.decay and name in self.decayed:
            piece += self.decay * self.decayed[name][rows]
        return piece

    def __getitem__(self, name: str) -> Array:
        return self.piece(name, slice(None))

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts[0])

    def __len__(self) -> int:
        return len(self.parts[0])


Objective = Callable[[Weights], Cost]


def pack(arrays: Weights, like: Weights) -> Array:
    """Return the arrays as one vector, in the order and type of `like`."""
    dtype = np.result_type(*like.values())
    return np.concatenate([arrays[name].ravel() for name in like], dtype=dtype)


def unpack(vector: Array, like: Weights) -> dict[str, Array]:
    """Return views of the vector, with the names and shapes of `like`."""
    arrays, start = {}, 0
    for name, array in like.items():
        arrays[name] = vector[start : start + array.size].reshape(array.shape)
        start += array.size
    return arrays
