"""An autoencoder with one hidden layer, and its sparse, denoising and contractive costs.

    h = sigmoid(W1 x + b1)        y = sigmoid(W2 h + b2)

Examples are rows. Each cost is summed over blocks of rows, which threads share.
"""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_rows, split_rows
from uflviz.layers.dense import SATURATED, affine, column_sums, sigmoid, through_sigmoid
from uflviz.layers.model import Model
from uflviz.layers.penalties import mean_cost, squared_norm
from uflviz.optim.cost import Cost

_PRESENT_SHARE = 0.2  # of a mini-batch's own mean activations, beside their running mean


def sparse_cost(
    net: "Autoencoder",
    x: Array,
    decay: float,
    rho: float,
    beta: float,
    running: Array | None = None,
) -> Cost:
    """Return J = <|y - x|^2 / 2> + (lambda / 2)(|W1|^2 + |W2|^2) + beta sum KL(rho || p).

    p holds each unit's mean activation. A mini-batch also gives their `running` mean. That lags
    by a hundred batches, and alone it would set the activations swinging until the filters are
    noise, so some of the present mean is mixed in.
    """
    h = net.encode(x)
    present = column_sums(h).astype(np.float64) / len(x)
    p = present if running is None else running + _PRESENT_SHARE * (present - running)
    p = p.clip(1e-30, 1 - 1e-12)  # a unit that is always off or on costs much, but not infinity
    sparsity = beta * (rho * np.log(rho / p) + (1 - rho) * np.log((1 - rho) / (1 - p))).sum()
    dh = (beta * (-rho / p + (1 - rho) / (1 - p))).astype(x.dtype)
    cost = mean_cost(
        lambda rows: backpropagate(net, x[rows], h[rows], x[rows], dh),
        net.blocks(x),
        decay,
        {"W1": net.W1, "W2": net.W2},
    )
    return Cost({**cost.terms, "sparsity": float(sparsity)}, cost.gradient, {"h": present})


def denoising_cost(net: "Autoencoder", noisy: Array, clean: Array) -> Cost:
    """Return J = <error of y against the clean x>, where the encoder sees the noisy x."""

    def sums(rows: slice) -> Weights:
        x, h = noisy[rows], net.encode(noisy[rows])
        return {**backpropagate(net, x, h, clean[rows]), "x": column_sums(x), "h": column_sums(h)}

    return mean_cost(sums, net.blocks(clean), means=("x", "h"))


def contractive_cost(net: "Autoencoder", x: Array, weight: float) -> Cost:
    """Return J = <error + lambda |dh/dx|^2> (Rifai et al. 2011).

    Row j of an example's Jacobian is h_j (1 - h_j) W_j, so its norm needs only those of W's rows.
    """
    w = np.vecdot(net.W1, net.W1)

    def sums(rows: slice) -> Weights:
        h = net.encode(x[rows])
        slope = h * (1 - h)
        q = weight * column_sums(slope * slope)
        found = backpropagate(net, x[rows], h, x[rows], (2 * weight * w) * slope * (1 - 2 * h))
        found["W1"] += 2 * q[:, None] * net.W1
        return {**found, "contraction": (q * w).sum(dtype=np.float64), "h": column_sums(h)}

    return mean_cost(sums, net.blocks(x), means=("h",))


def backpropagate(
    net: "Autoencoder", x: Array, h: Array, target: Array, penalty_gradient: Array | None = None
) -> dict[str, Array]:
    """Return the error and the gradients, summed over the rows x whose activations are h.

    `penalty_gradient` is the gradient in h of any term that is added to the error.
    """
    z = affine(h, net.W2, net.b2)
    error, dz2 = _cross_entropy(z, target) if net.tied else _squared_error(z, target, net.linear)
    dh = dz2 @ net.W2
    if penalty_gradient is not None:
        dh += penalty_gradient
    dz1 = through_sigmoid(dh, h)
    sums = {"error": error, "b1": column_sums(dz1), "b2": column_sums(dz2)}
    if net.tied:
        return sums | {"W1": dz1.T @ x + h.T @ dz2}
    return sums | {"W1": dz1.T @ x, "W2": dz2.T @ h}


def _squared_error(z: Array, target: Array, linear: bool) -> tuple[Array, Array]:
    """Return the sum of |y - target|^2 / 2, and its gradient in z."""
    y = z if linear else sigmoid(z)
    residual = y - target
    return squared_norm(residual) / 2, residual if linear else through_sigmoid(residual, y)


def _cross_entropy(z: Array, target: Array) -> tuple[Array, Array]:
    """Return the sum of log(1 + exp(z)) - target z, and its gradient in z: y - target."""
    z = z.clip(-SATURATED, SATURATED)
    agreement = np.vecdot(z, target)
    y = np.exp(z, out=z)
    total = y + 1
    y /= total
    y -= target
    losses = np.log(total, out=total) @ np.ones_like(total[0]) - agreement
    return losses.sum(dtype=np.float64), y


@dataclass(frozen=True)
class Autoencoder(Model):
    W1: Array  # (hidden, visible)
    W2: Array  # (visible, hidden)
    b1: Array
    b2: Array
    linear: bool = False  # no sigmoid on the output
    tied: bool = False  # W2 is W1's transpose, and the error is the cross-entropy

    @property
    def full_activity(self) -> float:
        return 1.0

    def filters(self) -> Array:
        return self.W1

    def encode(self, x: Array) -> Array:
        return map_rows(lambda rows: sigmoid(affine(rows, self.W1, self.b1)), x)

    def decode(self, codes: Array) -> Array:
        z = affine(codes, self.W2, self.b2)
        return z if self.linear else sigmoid(z)

    def arrays(self) -> Weights:
        return {"W1": self.W1, "W2": self.W2, "b1": self.b1, "b2": self.b2}

    def blocks(self, x: Array) -> list[slice]:
        """Return the blocks of rows in which a cost goes through x."""
        return split_rows(len(x), sum(self.W1.shape))


def jacobian_norm(W: Array, h: Array) -> float:
    """Return the Frobenius norm of dh/dx, averaged over the examples that gave h."""
    return float(np.sqrt(np.square(h * (1 - h)) @ np.vecdot(W, W)).mean())


def jacobian_spectrum(W: Array, h: Array) -> tuple[Array, Array]:
    """Return the singular values of one example's dh/dx, and their directions in the input."""
    _, values, directions = np.linalg.svd((h * (1 - h))[:, None] * W, full_matrices=False)
    return values, directions


def saturated_share(h: Array) -> float:
    """Return the share of the activations that are below 0.05 or above 0.95."""
    return float(np.mean(np.abs(h - 0.5) > 0.45))
