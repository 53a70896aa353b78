"""Measures of a population of units."""

import numpy as np

from uflviz.arrays import Array

DUPLICATE = 0.95  # the correlation from which two filters count as one


def sparseness(activations: Array, axis: int) -> Array:
    """Return Vinje and Gallant's measure: 0 for equal responses, and 1 for a single one.

    Over examples (axis 0) it is each unit's lifetime sparseness, and over units (axis 1) each
    example's population sparseness.
    """
    a, n = np.abs(activations, dtype=np.float64), activations.shape[axis]
    power = np.square(a).mean(axis)
    evenness = np.square(a.mean(axis)) / np.where(power > 0, power, 1)
    measure: Array = (1 - evenness) * (n / max(n - 1, 1))
    return np.minimum(measure, 1)


def twins(filters: Array, signed_codes: bool) -> tuple[Array, Array]:
    """Return, for each unit, the other unit most like it, and their correlation.

    Where codes can be negative, a filter and its negative are the same feature.
    """
    rows = filters.reshape(len(filters), -1).astype(np.float32)
    rows -= rows.mean(1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-30)
    nearest, likeness = np.empty(len(rows), np.intp), np.empty(len(rows))
    for first in range(0, len(rows), 512):
        own = np.arange(first, min(first + 512, len(rows)))
        correlations = np.abs(rows[own] @ rows.T) if signed_codes else rows[own] @ rows.T
        correlations[own - first, own] = -1
        nearest[own], likeness[own] = correlations.argmax(1), correlations.max(1)
    return nearest, likeness
