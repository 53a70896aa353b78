"""A dense layer, forward and backward. W is (outputs, inputs)."""

import numpy as np

from uflviz.arrays import Array

# Beyond this a sigmoid is flat in float64 too, and exp would overflow or turn slow and denormal.
SATURATED = 40.0
WIDE = 4.0  # times `uniform_weights`: Glorot and Bengio's start for sigmoid units


def sigmoid(z: Array) -> Array:
    """Return 1 / (1 + exp(-z))."""
    z = np.negative(z)
    z.clip(-SATURATED, SATURATED, out=z)
    np.exp(z, out=z)
    z += 1
    return np.divide(1, z, out=z)  # twice as fast as np.reciprocal


def affine(x: Array, W: Array, b: Array) -> Array:
    """Return W x + b for each row x."""
    z: Array = x @ W.T
    z += b
    return z


def through_sigmoid(delta: Array, y: Array) -> Array:
    """Return the gradient at a sigmoid's input, from the gradient `delta` at its output y."""
    slope: Array = 1 - y
    slope *= y
    slope *= delta
    return slope


def column_sums(a: Array) -> Array:
    """Return `a.sum(0)`, as a product, which is several times faster on narrow rows."""
    sums: Array = np.ones(len(a), a.dtype) @ a
    return sums


def layer_gradient(delta: Array, x: Array) -> tuple[Array, Array]:
    """Return dW and db, summed over the rows, from the gradient at the affine output."""
    return delta.T @ x, column_sums(delta)


def stuck_units(h: Array) -> Array:
    """Return which units are so saturated, on most of these examples, that no gradient passes."""
    stuck: Array = (h * (1 - h) < 1e-7).mean(0) > 0.8
    return stuck


def uniform_weights(rng: np.random.Generator, outputs: int, inputs: int) -> Array:
    """Return the UFLDL start: uniform within sqrt(6 / (inputs + outputs + 1))."""
    r = np.sqrt(6 / (inputs + outputs + 1))
    return rng.uniform(-r, r, (outputs, inputs)).astype(np.float32)
