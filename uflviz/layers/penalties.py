"""Terms that models add to their error."""

from collections.abc import Callable, Collection

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_blocks, sum_blocks
from uflviz.optim.cost import Cost, Gradient


def squared_norm(a: Array) -> Array:
    """Return the sum of squares. The rows' sums are added in float64, to keep float32 accurate."""
    total: Array = np.vecdot(a, a).sum(dtype=np.float64)
    return total


def weight_decay(decay: float, *matrices: Array) -> float:
    """Return (lambda / 2) |W|^2. Its gradient is lambda W."""
    return decay / 2 * float(sum(squared_norm(W) for W in matrices))


def mean_cost(
    work: Callable[[slice], Weights],
    blocks: list[slice],
    decay: float = 0.0,
    decayed: Weights | None = None,
    means: Collection[str] = (),
) -> Cost:
    """Return the mean over the examples of the sums that `work` gives for each block of rows.

    Its scalars are the terms, the arrays named in `means` are by-products, and the rest is the
    gradient. The weights in `decayed` add the term of weight decay.
    """
    sums = list(map_blocks(work, blocks)) if len(blocks) <= 2 else [sum_blocks(work, blocks)]
    m, scalars = blocks[-1].stop, [name for name, total in sums[0].items() if not total.ndim]
    terms = {name: sum(float(part[name]) for part in sums) / m for name in scalars}
    if decayed:
        terms["weight_decay"] = weight_decay(decay, *decayed.values())
    by_products = Gradient([{name: part[name] for name in means} for part in sums], 1 / m)
    names = [name for name in sums[0] if name not in (*scalars, *means)]
    parts = [{name: part[name] for name in names} for part in sums]
    return Cost(terms, Gradient(parts, 1 / m, decay, decayed or {}), by_products)
