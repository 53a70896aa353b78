"""One step of SGD with momentum, or of Adam, in place. Each uses the gradient as its scratch."""

import math

import numpy as np

from uflviz.arrays import Array

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's
_TINY = 1e-12


def momentum_update(w: Array, U: Array, step: Array, momentum: float) -> None:
    """U = momentum U + step; w = w - U, where `step` is the gradient times the rate."""
    if momentum:
        U *= momentum
        U += step
    w -= U if momentum else step


def adam_update(w: Array, M: Array, V: Array, g: Array, rate: float, count: int) -> None:
    """The update number `count`, from 1.

    M and V are Adam's moments without their factors 1 - beta, which saves two passes.
    """
    first = (1 - _BETA1) / (1 - _BETA1**count)
    second = math.sqrt((1 - _BETA2) / (1 - _BETA2**count))
    M *= _BETA1
    M += g
    V *= _BETA2
    V += np.square(g, out=g)
    np.sqrt(V, out=g)
    g += _EPSILON / second
    np.divide(M, g, out=g)
    g *= rate * first / second
    w -= g


def flush_tiny(array: Array) -> None:
    """Round entries under about 1e-19 to zero, in float32. Call it every hundred updates or so.

    What only decays ends among the denormal numbers, where arithmetic is many times slower.
    """
    array += _TINY
    array -= _TINY
