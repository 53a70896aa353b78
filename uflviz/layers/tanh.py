"""LeCun's scaled tanh, f(z) = 1.7159 tanh(2 z / 3), for which f(1) = 1."""

import numpy as np

from uflviz.arrays import Array

_GAIN, _SLOPE = 1.7159, 2 / 3


def scaled_tanh(z: Array) -> Array:
    """Return f(z)."""
    y: Array = _SLOPE * z
    np.tanh(y, out=y)
    y *= _GAIN
    return y


def tanh_slope(y: Array) -> Array:
    """Return f'(z), given y = f(z)."""
    slope: Array = np.square(y)
    slope *= -_SLOPE / _GAIN
    slope += _SLOPE * _GAIN
    return slope


def inverse_tanh(y: Array) -> Array:
    """Return the z for which f(z) = y, where y is first brought inside f's range."""
    z: Array = np.arctanh(np.clip(y / _GAIN, -0.9, 0.9)) / _SLOPE
    return z
