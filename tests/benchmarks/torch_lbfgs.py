"""The peer for the L-BFGS jobs: the same objectives in PyTorch, in float32."""

import math
import time

import torch
from torch.nn import functional


def minimise(cost, parameters, iterations):
    """Run L-BFGS with 20 pairs, the strong Wolfe search and no tolerances; give the last cost."""
    optimiser = torch.optim.LBFGS(
        parameters,
        max_iter=iterations,
        max_eval=25 * iterations,
        history_size=20,
        tolerance_grad=0,
        tolerance_change=0,
        line_search_fn="strong_wolfe",
    )

    def closure():
        optimiser.zero_grad()
        value = cost()
        value.backward()
        return value

    optimiser.step(closure)
    with torch.no_grad():
        return float(cost())


def layer(x, W, b):
    return torch.sigmoid(functional.linear(x, W, b))


def sparse_autoencoder(x, hidden, rho, decay, beta, iterations=400):
    """Train from the exercise's start; give the final cost and the encoder."""
    m, n = x.shape
    r = math.sqrt(6 / (n + hidden + 1))
    W1 = torch.empty(hidden, n).uniform_(-r, r).requires_grad_()
    W2 = torch.empty(n, hidden).uniform_(-r, r).requires_grad_()
    b1, b2 = torch.zeros(hidden, requires_grad=True), torch.zeros(n, requires_grad=True)

    def cost():
        h = layer(x, W1, b1)
        p = h.mean(0)
        divergence = rho * torch.log(rho / p) + (1 - rho) * torch.log((1 - rho) / (1 - p))
        error = functional.mse_loss(layer(h, W2, b2), x, reduction="sum") / (2 * m)
        return error + decay / 2 * (W1.square().sum() + W2.square().sum()) + beta * divergence.sum()

    return minimise(cost, [W1, W2, b1, b2], iterations), (W1, b1)


def stack(x, y, x_test, y_test, hidden=(200, 200), rho=0.1, decay=3e-3, beta=3.0):
    """The deep-network exercise; give (seconds, test accuracy) before and after fine-tuning."""
    began = time.perf_counter()
    encoders, features = [], x
    for units in hidden:
        encoders.append(sparse_autoencoder(features, units, rho, decay, beta)[1])
        features = layer(features, *encoders[-1]).detach()
    T = (0.005 * torch.randn(int(y.max()) + 1, hidden[-1])).requires_grad_()

    def top(inputs):
        for W, b in encoders:
            inputs = layer(inputs, W, b)
        return inputs

    def cost(inputs):
        return functional.cross_entropy(inputs @ T.T, y) + decay / 2 * T.square().sum()

    def score():
        seconds = time.perf_counter() - began
        return seconds, float(((top(x_test) @ T.T).argmax(1) == y_test).float().mean())

    minimise(lambda: cost(features), [T], 400)
    before = score()
    minimise(lambda: cost(top(x)), [T, *(p for pair in encoders for p in pair)], 400)
    return before, score()
