"""An autoencoder with one dense layer, and its sparse and denoising costs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import (
    SATURATED,
    affine,
    column_sums,
    layer_gradient,
    sigmoid,
    through_sigmoid,
)
from uflviz.layers.model import Model, column_major
from uflviz.layers.penalties import kl_sparsity, mean_cost, squared_norm
from uflviz.optim.blocks import map_rows, split_rows, sum_blocks
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Covariance
from uflviz.optim.lbfgs import Solve


@dataclass(frozen=True)
class Autoencoder(Model):
    W1: Array  # (hidden, visible)
    W2: Array  # (visible, hidden)
    b1: Array
    b2: Array
    linear: bool = False  # no sigmoid on the output
    tied: bool = False  # W2 is W1's transpose, and the error is the cross-entropy

    def filters(self) -> Array:
        return self.W1

    def encode(self, x: Array) -> Array:
        return map_rows(lambda rows: sigmoid(affine(rows, self.W1, self.b1)), x)

    def decode(self, codes: Array) -> Array:
        z = affine(codes, self.W2, self.b2)
        return z if self.linear else sigmoid(z)

    def arrays(self) -> Weights:
        return {"W1": self.W1, "W2": self.W2, "b1": self.b1, "b2": self.b2}

    def matlab(self, order: Array) -> Weights:
        W1, W2, b1, b2 = self.W1[:, order], self.W2[order], self.b1[:, None], self.b2[order, None]
        return {"W1": W1, "W2": W2, "b1": b1, "b2": b2, "theta": column_major(W1, W2, b1, b2)}


def backpropagate(
    net: Autoencoder, x: Array, h: Array, target: Array, penalty_gradient: Array | None = None
) -> Weights:
    """The error and its gradients, summed over the rows x whose activations are h.

    `push` is the gradient of any penalty at h.
    """
    z = affine(h, net.W2, net.b2)
    error, output_delta = _cross_entropy(z, target) if net.tied else _squared(z, target, net.linear)
    at_h = output_delta @ net.W2
    if penalty_gradient is not None:
        at_h += penalty_gradient
    hidden_delta = through_sigmoid(at_h, h)
    if net.tied:  # both uses of W1 in one product
        dW1 = np.concatenate([hidden_delta, h]).T @ np.concatenate([x, output_delta])
        db1, db2 = column_sums(hidden_delta), column_sums(output_delta)
        return {"error": error, "W1": dW1, "b1": db1, "b2": db2}
    dW1, db1 = layer_gradient(hidden_delta, x)
    dW2, db2 = layer_gradient(output_delta, h)
    return {"error": error, "W1": dW1, "W2": dW2, "b1": db1, "b2": db2}


def _squared(z: Array, target: Array, linear: bool) -> tuple[Array, Array]:
    """The error of the outputs, and its gradient in z."""
    y = z if linear else sigmoid(z)
    residual = y - target
    return squared_norm(residual) / 2, residual if linear else through_sigmoid(residual, y)


def _cross_entropy(z: Array, target: Array) -> tuple[Array, Array]:
    """The same for the cross-entropy, which is log(1 + exp(z)) - target z."""
    z.clip(-SATURATED, SATURATED, out=z)
    agreement = np.vecdot(z, target)
    y = np.exp(z, out=z)
    total = y + 1
    y /= total
    y -= target
    losses = np.log(total, out=total) @ np.ones_like(total[0]) - agreement
    return losses.sum(dtype=np.float64), y


def denoising_cost(net: Autoencoder, noisy: Array, clean: Array) -> Cost:
    """J = the mean error of restoring the clean rows from the noisy ones."""
    return mean_cost(
        lambda rows: backpropagate(net, noisy[rows], net.encode(noisy[rows]), clean[rows]),
        split_rows(len(clean), clean.shape[1] + len(net.W1)),
    )


def sparse_cost(
    net: Autoencoder,
    x: Array,
    decay: float,
    rho: float,
    beta: float,
    running: Callable[[Array], Array] | None = None,
) -> Cost:
    """J = |Y - X|^2 / 2m + (lambda / 2)(|W1|^2 + |W2|^2) + beta sum KL(rho || p).

    Two passes over the blocks, because every delta needs the mean activations p of all rows.
    For a mini-batch, `running` turns the batch's p into a running mean.
    """
    m, hidden = len(x), len(net.W1)
    blocks = split_rows(m, x.shape[1] + hidden)
    H: dict[int, Array] = {}

    def encode(rows: slice) -> Weights:
        H[rows.start] = sigmoid(affine(x[rows], net.W1, net.b1))
        return {"p": column_sums(H[rows.start])}

    p = sum_blocks(encode, blocks)["p"] / m
    sparsity, penalty_gradient = kl_sparsity(running(p) if running else p, rho, beta)
    penalty_gradient = penalty_gradient.astype(x.dtype)
    cost = mean_cost(
        lambda rows: backpropagate(net, x[rows], H.pop(rows.start), x[rows], penalty_gradient),
        blocks,
        decay,
        {"W1": net.W1, "W2": net.W2},
    )
    return Cost({**cost.terms, "sparsity": sparsity}, cost.gradient)


def sparse_inverse_hessian(
    net: Autoencoder, x: Array, inputs: Covariance, decay: float, rho: float, beta: float
) -> Solve:
    """A Gauss-Newton estimate for each layer, from a few rows x and the spread of all of them.

    The constants are mild corrections: a third or triple of any costs under 25% more iterations.
    """
    h = net.encode(x)
    y = net.decode(h)
    output = np.ones_like(net.b2) if net.linear else np.square(y * (1 - y)).mean(0)
    slope = h * (1 - h)
    hidden = np.square(slope).mean(0) * ((output + output.mean()) @ np.square(net.W2))
    # The sparsity term is stiff in one direction a unit: that which moves its mean activation.
    p, mean_slope = np.clip(h.mean(0), rho / 10, 0.999), slope.mean(0)
    stiffness = beta * (rho / p**2 + (1 - rho) / (1 - p) ** 2) * mean_slope**2
    responsive_mean = slope.T @ x / (len(x) * mean_slope[:, None] + 1e-20)
    encoder = inputs.inverse(
        hidden, decay, 1.0, bias_curvature=hidden + 0.4 * stiffness, mean=responsive_mean
    )
    decoder = Covariance.of(h).inverse(output / 2, decay, 0.1)

    def solve(g: Weights) -> Weights:
        (W1, b1), (W2, b2) = encoder(g["W1"], g["b1"]), decoder(g["W2"], g["b2"])
        return {"W1": W1, "W2": W2, "b1": b1, "b2": b2}

    return solve


def with_settled_biases(net: Autoencoder, x: Array, rho: float) -> Autoencoder:
    """Move the biases so that the mean activations are near rho, and the mean output near x's.

    From the exercise's start the sparsity term is a hundred times the rest of the cost, and an
    optimiser that first sees only that term drags the weights far out of their way.
    """

    def logit(p: Array | float, margin: float) -> Array:
        p = np.clip(p, margin, 1 - margin)
        odds: Array = np.log(p / (1 - p)).astype(x.dtype)
        return odds

    for _ in range(2):
        net = replace(net, b1=net.b1 + logit(rho, 1e-6) - logit(net.encode(x).mean(0), 1e-6))
    wanted, found = x.mean(0), net.reconstruct(x).mean(0)
    shift = wanted - found if net.linear else logit(wanted, 0.01) - logit(found, 0.01)
    return replace(net, b2=net.b2 + shift)
