"""What shortens an autoencoder's way to the minimum: its first weights, and its curvature."""

from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.autoencoder.model import Autoencoder
from uflviz.optim.curvature import Covariance
from uflviz.optim.lbfgs import Solve

_TINY = 1e-20


def sparse_inverse_hessian(
    net: Autoencoder, x: Array, inputs: Covariance, decay: float, rho: float, beta: float
) -> Solve:
    """Return a Gauss-Newton estimate for each layer, from a few rows x and all rows' covariance.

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
    responsive_mean = slope.T @ x / (len(x) * mean_slope[:, None] + _TINY)
    encoder = inputs.inverse(
        hidden, decay, 1.0, bias_curvature=hidden + 0.4 * stiffness, mean=responsive_mean
    )
    decoder = Covariance.of(h).inverse(output / 2, decay, 0.1)

    def solve(g: Weights) -> Weights:
        (W1, b1), (W2, b2) = encoder(g["W1"], g["b1"]), decoder(g["W2"], g["b2"])
        return {"W1": W1, "W2": W2, "b1": b1, "b2": b2}

    return solve


def tied_inverse_hessian(net: Autoencoder, x: Array, inputs: Covariance, penalty: float) -> Solve:
    """Return the like for a tied decoder and the cross-entropy, with both layers centred."""
    h = net.encode(x)
    y, mean_h = net.decode(h), h.mean(0)
    output = (y * (1 - y)).mean(0)
    hidden = np.square(h * (1 - h)).mean(0) * (output @ np.square(net.W2))
    encoder = inputs.inverse(hidden, penalty + float(output.mean() * h.var(0).mean()), 1.0)

    def solve(g: Weights) -> Weights:
        W1, b1 = encoder(g["W1"] - np.outer(mean_h, g["b2"]), g["b1"])
        return {"W1": W1, "b1": b1, "b2": g["b2"] / (output + output.mean() + _TINY) - mean_h @ W1}

    return solve


def with_settled_biases(net: Autoencoder, x: Array, rho: float) -> Autoencoder:
    """Return the network with biases that give mean activations near rho, and x's mean output.

    From the exercise's start the sparsity term is a hundred times the rest of the cost, and an
    optimiser that first sees only that term moves the weights far from the minimum.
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


def with_matched_decoder(net: Autoencoder, x: Array, rho: float) -> Autoencoder:
    """Return a random network rescaled to suit the rows x, with a decoder that undoes its encoder.

    The filters stay random, but move into the directions in which x varies. Two small and
    unrelated layers start near a saddle point, and L-BFGS would spend a third of its work there.
    """
    centred = x - x.mean(0)
    W = (centred @ net.W1.T).T @ centred
    W /= (centred @ W.T).std(0)[:, None] + _TINY  # each unit's input now has a deviation of 1
    net = with_settled_biases(replace(net, W1=W), x, rho)
    h = net.encode(x)
    y = (h - h.mean(0)) @ W * (1 if net.linear else x.mean(0) * (1 - x.mean(0)))
    gain = np.vdot(y, centred) / (np.vdot(y, y) + _TINY) / 2  # half of the least-squares gain
    return with_settled_biases(replace(net, W2=np.ascontiguousarray(gain * W.T)), x, rho)
