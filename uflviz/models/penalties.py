"""Terms that models add to their error."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.optim.cost import Cost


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


def mean_cost(sums: Weights, m: int, decay: float = 0.0, decayed: Weights | None = None) -> Cost:
    """From sums over m examples: scalars are terms, and the rest become the gradient in place."""
    terms = {name: float(total) / m for name, total in sums.items() if not total.ndim}
    gradient = {name: total for name, total in sums.items() if total.ndim}
    for total in gradient.values():
        total *= 1 / m
    if decayed:
        terms["weight_decay"] = weight_decay(decay, *decayed.values())
        for name, W in decayed.items():
            gradient[name] += decay * W
    return Cost(terms, gradient)
