"""The contractive autoencoder of Rifai et al. (2011).

Row j of an example's Jacobian is h_j (1 - h_j) W_j, so its norm needs only those of W's rows.
"""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import column_sums
from uflviz.layers.penalties import mean_cost
from uflviz.methods.autoencoder.model import Autoencoder, backpropagate
from uflviz.optim.blocks import split_rows
from uflviz.optim.cost import Cost

SATURATED = 0.05  # an activation this near to 0 or 1


def contractive_cost(net: Autoencoder, x: Array, weight: float) -> Cost:
    """J = mean over the examples of [error + lambda |dh/dx|^2]."""
    w = np.vecdot(net.W1, net.W1)

    def work(rows: slice) -> Weights:
        h = net.encode(x[rows])
        slope = h * (1 - h)
        penalty_gradient = (1 - 2 * h) * slope * (2 * weight * w)
        sums, Q = (
            dict(backpropagate(net, x[rows], h, x[rows], penalty_gradient)),
            column_sums(slope * slope),
        )
        sums["W1"] += (2 * weight * Q)[:, None] * net.W1
        return {**sums, "contraction": weight * (Q * w).sum(dtype=np.float64)}

    return mean_cost(work, split_rows(len(x), x.shape[1] + len(w)))


def jacobian_norm(W: Array, h: Array) -> float:
    """The Frobenius norm of the Jacobian, averaged over the examples that gave h."""
    return float(np.sqrt(np.square(h * (1 - h)) @ np.vecdot(W, W)).mean())


def saturated_share(h: Array) -> float:
    return float(np.mean(np.abs(h - 0.5) > 0.5 - SATURATED))


def jacobian_spectrum(W: Array, h: Array) -> tuple[Array, Array]:
    """At one example: the singular values, largest first, and their directions in pixel space."""
    _, values, directions = np.linalg.svd((h * (1 - h))[:, None] * W, full_matrices=False)
    return values, directions
