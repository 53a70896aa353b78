"""Penalties on sparse codes S, which have one row for each example."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array


class Prior(ABC):
    """A penalty. Divided by the noise's variance, it is minus the logarithm of a prior on S."""

    @abstractmethod
    def terms(self, S: Array) -> Array:
        """Return (examples, terms): each row adds up to that example's penalty."""

    @abstractmethod
    def gradient(self, S: Array) -> Array:
        """Return the gradient of the penalty in S, with 0 where it has none."""


@dataclass(frozen=True)
class L1(Prior):
    """weight |s|, optionally under the constraint s >= 0."""

    weight: float
    non_negative: bool = False

    def terms(self, S: Array) -> Array:
        return self.weight * np.abs(S)

    def gradient(self, S: Array) -> Array:
        gradient: Array = self.weight * np.sign(S)
        return gradient


class Smooth(Prior):
    """A concave function of the squared codes, so a parabola that touches it lies above it."""

    @abstractmethod
    def curvature(self, S: Array) -> Array:
        """Return the curvature of the parabola that touches the penalty at S, for each code."""

    def gradient(self, S: Array) -> Array:
        gradient: Array = self.curvature(S) * S
        return gradient


@dataclass(frozen=True)
class Cauchy(Smooth):
    """weight log(1 + (s / sigma)^2)."""

    weight: float
    sigma: float

    def terms(self, S: Array) -> Array:
        terms: Array = self.weight * np.log1p(np.square(S / self.sigma))
        return terms

    def curvature(self, S: Array) -> Array:
        curvature: Array = 2 * self.weight / (np.square(S) + self.sigma**2)
        return curvature


@dataclass(frozen=True)
class SmoothedL1(Smooth):
    """weight sqrt(V s^2 + epsilon), one term for each group. Without V, each code is a group."""

    weight: float
    epsilon: float
    V: Array | None = None  # (groups, units)

    def _group_norms(self, S: Array) -> Array:
        squares = np.square(S) if self.V is None else np.square(S) @ self.V.T
        squares += self.epsilon
        norms: Array = np.sqrt(squares, out=squares)
        return norms

    def terms(self, S: Array) -> Array:
        return self.weight * self._group_norms(S)

    def curvature(self, S: Array) -> Array:
        of_groups = self.weight / self._group_norms(S)
        return of_groups if self.V is None else of_groups @ self.V


def torus_groups(side: int, width: int) -> Array:
    """Return V (groups, units): every width x width window of a square grid with joined edges.

    The groups come in the exercise's order, which runs down the grid's columns.
    """
    ring = (np.arange(side) - np.arange(side)[:, None]) % side < width
    windows = ring[:, None, None, :] & ring[None, :, :, None]
    return windows.reshape(side**2, side**2).astype(np.float32)
