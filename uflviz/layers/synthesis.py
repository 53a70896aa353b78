"""Models that build an example by adding up bases: sparse coding and PCA."""

from abc import abstractmethod

import numpy as np

from uflviz.arrays import Array
from uflviz.layers.model import Model

ACTIVE_SHARE = 0.01  # a patch draws on a basis if that adds this much of the patch's norm


class Synthesis(Model):
    """x is about offset(x) + coefficients(x) A."""

    A: Array  # (bases, pixels)

    @abstractmethod
    def coefficients(self, x: Array) -> Array:
        """(examples, bases)."""

    def offset(self, x: Array) -> Array:
        """(examples, 1): the brightness that is not left to the bases."""
        return np.zeros((len(x), 1), x.dtype)

    @property
    def effort(self) -> int:
        """Roughly, the multiplications that one example's coefficients take."""
        return self.A.size

    def reconstruct(self, x: Array) -> Array:
        y: Array = self.offset(x) + self.coefficients(x) @ self.A
        return y

    def ranked(self, x: Array) -> tuple[Array, Array]:
        """For each example, the bases' indices and coefficients, the largest share first."""
        S = self.coefficients(x)
        order = np.argsort(-np.abs(S) * np.linalg.norm(self.A, axis=1), axis=1)
        return order, np.take_along_axis(S, order, 1)
