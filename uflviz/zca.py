"""ZCA whitening, which the data's preparation and PCA share."""

import numpy as np

from uflviz.arrays import Array


def zca_matrix(axes: Array, variances: Array, epsilon: float) -> Array:
    """Return U diag(1 / sqrt(variances + epsilon)) U', given U's columns as the rows of `axes`."""
    matrix: Array = (axes.T / np.sqrt(variances + epsilon).astype(axes.dtype)) @ axes
    return matrix
