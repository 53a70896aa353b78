"""Models that build an example as a weighted sum of bases."""

from abc import abstractmethod

import numpy as np

from uflviz.arrays import Array
from uflviz.layers.model import Model
from uflviz.layers.pursuit import matching_pursuit

ACTIVE_SHARE = 0.01  # an example uses a basis if that adds this share of the example's norm


class Synthesis(Model):
    """x is about offset(x) + coefficients(x) A."""

    A: Array  # (bases, pixels)

    @abstractmethod
    def coefficients(self, x: Array) -> Array:
        """Return the weight of each basis, (examples, bases)."""

    def offset(self, x: Array) -> Array:
        """Return the part of the examples that is not left to the bases. It broadcasts to x."""
        return np.zeros((1, 1), x.dtype)

    @property
    def multiplications(self) -> int:
        """About how many multiplications one example's coefficients take."""
        return self.A.size

    def filters(self) -> Array:
        return self.A

    def encode(self, x: Array) -> Array:
        return self.coefficients(x)

    def pursued(self, x: Array, bases: int, tolerance: float) -> Array:
        return matching_pursuit(self.A, x - self.offset(x), bases, tolerance)

    def decode(self, codes: Array) -> Array:
        y: Array = codes @ self.A
        return y

    def reconstruct(self, x: Array) -> Array:
        y: Array = self.offset(x) + self.coefficients(x) @ self.A
        return y

    def ranked(self, x: Array) -> tuple[Array, Array]:
        """Return each example's bases and their coefficients, the largest contribution first."""
        S = self.coefficients(x)
        order = np.argsort(-np.abs(S) * np.linalg.norm(self.A, axis=1), axis=1)
        return order, np.take_along_axis(S, order, 1)
