"""Penalties on sparse codes. Each patch minimises |x - s A|^2 / 2 plus one of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array


class Prior(ABC):
    """Over the noise's variance, the penalty is minus the logarithm of a prior on the codes."""

    @abstractmethod
    def terms(self, S: Array) -> Array:
        """Each row of the result adds up to that row's penalty."""

    @abstractmethod
    def slope(self, S: Array) -> Array:
        """The gradient of the penalty, where it has one."""

    def imbalance(self, S: Array, pull: Array) -> Array:
        """How far each code is from its optimum, given the error's pull (x - S A) A' on it."""
        gap: Array = np.abs(pull - self.slope(S))
        return gap


@dataclass(frozen=True)
class L1(Prior):
    """weight |s|."""

    weight: float

    def terms(self, S: Array) -> Array:
        return self.weight * np.abs(S)

    def slope(self, S: Array) -> Array:
        slope: Array = self.weight * np.sign(S)
        return slope

    def imbalance(self, S: Array, pull: Array) -> Array:
        """A code stays at 0 under any pull up to the weight."""
        gap: Array = super().imbalance(S, pull) - S.dtype.type(self.weight) * (S == 0)
        return gap


class Smooth(Prior):
    """A concave function of the squared codes, so a parabola that touches it lies above it."""

    @abstractmethod
    def stiffness(self, S: Array, out: Array | None = None) -> Array:
        """The curvature of that parabola, for each code."""

    def slope(self, S: Array) -> Array:
        slope: Array = self.stiffness(S) * S
        return slope


@dataclass(frozen=True)
class Cauchy(Smooth):
    """weight log(1 + (s / sigma)^2)."""

    weight: float
    sigma: float

    def terms(self, S: Array) -> Array:
        terms: Array = self.weight * np.log1p(np.square(S / self.sigma))
        return terms

    def stiffness(self, S: Array, out: Array | None = None) -> Array:
        w: Array = np.square(S, out=out)
        w += self.sigma**2
        return np.divide(2 * self.weight, w, out=w)


@dataclass(frozen=True)
class Pooled(Smooth):
    """weight sqrt(V s^2 + epsilon), a term a group. Without V, each code is its own group."""

    weight: float
    epsilon: float
    V: Array | None = None  # (groups, units)

    def _roots(self, S: Array, out: Array | None = None) -> Array:
        R: Array = np.square(S, out=out)
        if self.V is not None:
            R = R @ self.V.T
        R += self.epsilon
        return np.sqrt(R, out=R)

    def terms(self, S: Array) -> Array:
        R = self._roots(S)
        R *= self.weight
        return R

    def stiffness(self, S: Array, out: Array | None = None) -> Array:
        w = self._roots(S, out)
        np.divide(self.weight, w, out=w)
        return w if self.V is None else np.matmul(w, self.V, out=out)


def torus_groups(side: int, width: int) -> Array:
    """(groups, units): every width x width window of a square mosaic whose edges are joined.

    The groups come in the exercise's order, which runs down the mosaic's columns.
    """
    ring = (np.arange(side) - np.arange(side)[:, None]) % side < width
    windows = ring[:, None, None, :] & ring[None, :, :, None]
    return windows.reshape(side**2, side**2).astype(np.float32)
