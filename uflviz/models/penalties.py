"""Terms that models add to their error."""

import numpy as np

from uflviz.arrays import Array


def squared_norm(a: Array) -> Array:
    """Rows are summed in the array's type and added up in float64, to keep float32 accurate."""
    total: Array = np.vecdot(a, a).sum(dtype=np.float64)
    return total


def weight_decay(decay: float, *matrices: Array) -> float:
    """(lambda / 2) |W|^2; its gradient is lambda W."""
    return decay / 2 * float(sum(squared_norm(W) for W in matrices))


def kl_sparsity(p: Array, rho: float, beta: float) -> tuple[float, Array]:
    """beta sum KL(rho || p) of the mean activations p, and its gradient in p."""
    p = np.clip(p, 1e-30, 1 - 1e-12)  # a unit that is always off or on costs much, not infinity
    divergence = rho * np.log(rho / p) + (1 - rho) * np.log((1 - rho) / (1 - p))
    return beta * float(divergence.sum()), beta * ((1 - rho) / (1 - p) - rho / p)
