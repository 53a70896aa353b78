"""SGD with momentum, and Adam: how each turns a gradient into a step."""

import math
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's
_TINY = 1e-12


@dataclass(frozen=True)
class Sgd:
    """m = momentum m + g, and then w = w - rate m. Nesterov's step is rate (g + momentum m)."""

    momentum: float = 0.0
    nesterov: bool = False

    def step_in_place(self, g: Array, m: Array, v: Array, rate: float, count: int) -> None:
        """Update the first moment m, and overwrite the gradient g with the step."""
        if self.momentum:
            m *= self.momentum
            m += g
        if self.nesterov:
            g += self.momentum * m
        np.multiply(m if self.momentum and not self.nesterov else g, rate, out=g)


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba (2015). The moments leave out their factors 1 - beta, to save two passes."""

    def step_in_place(self, g: Array, m: Array, v: Array, rate: float, count: int) -> None:
        """Update the moments m and v, and overwrite the gradient g with step `count`, from 1."""
        first = (1 - _BETA1) / (1 - _BETA1**count)
        second = math.sqrt((1 - _BETA2) / (1 - _BETA2**count))
        m *= _BETA1
        m += g
        v *= _BETA2
        v += np.square(g, out=g)
        np.sqrt(v, out=g)
        g += _EPSILON / second
        np.divide(m, g, out=g)
        g *= rate * first / second


def flush_tiny_in_place(array: Array) -> None:
    """Round float32 entries under about 1e-19 to zero. Call it every hundred updates or so.

    What only decays ends among the denormal numbers, where arithmetic is many times slower.
    """
    array += _TINY
    array -= _TINY
