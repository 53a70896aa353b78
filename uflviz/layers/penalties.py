"""Terms that models add to their error."""

from collections.abc import Callable

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.optim.blocks import map_blocks, sum_blocks
from uflviz.optim.cost import Cost, Gradient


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


def mean_cost(
    work: Callable[[slice], Weights],
    blocks: list[slice],
    decay: float = 0.0,
    decayed: Weights | None = None,
) -> Cost:
    """From `work`'s sums over each block of rows: scalars are terms, and the rest the gradient."""
    sums = list(map_blocks(work, blocks)) if len(blocks) <= 2 else [sum_blocks(work, blocks)]
    m, scalars = blocks[-1].stop, [name for name, total in sums[0].items() if not total.ndim]
    terms = {name: sum(float(part[name]) for part in sums) / m for name in scalars}
    if decayed:
        terms["weight_decay"] = weight_decay(decay, *decayed.values())
    parts = [{name: total for name, total in part.items() if total.ndim} for part in sums]
    return Cost(terms, Gradient(parts, 1 / m, decay, decayed or {}))
