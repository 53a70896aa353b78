"""The mini-batch autoencoders: time to the held-out cost of PyTorch's Adam at its best rate.

Both rates fall to zero over a budget that is fixed beforehand. So uflviz, with its defaults, is
given larger and larger budgets, and the first run that ends as low as the peer is timed.
"""

import math
from functools import partial

import numpy as np
import torch
from harness import Result, timed
from torch.nn import functional
from torch_batches import descend, masked, uniform, zeros
from torch_lbfgs import layer

import uflviz


def tied_cost(settings, noisy, clean, W, b1, b2):
    """Return the denoising cost, or the contractive one if the settings have its weight."""
    h = layer(noisy, W, b1)
    z = functional.linear(h, W.T, b2)
    total = functional.binary_cross_entropy_with_logits(z, clean, reduction="sum")
    if "contraction" in settings:
        total += settings["contraction"] * (h * (1 - h)).square().sum(0) @ W.square().sum(1)
    return total / len(clean)


def tied_start(settings):
    return [uniform(settings["hidden"], 784), zeros(settings["hidden"]), zeros(784)]


def convolutional_cost(settings, noisy, clean, W, b, c):
    def squash(z):
        return 1.7159 * torch.tanh(2 / 3 * z)

    kernels, pool = W.permute(0, 3, 1, 2), settings["pool"]
    z = functional.conv2d(noisy.view(-1, 1, 28, 28), kernels, b)
    top, places = functional.max_pool2d(z, pool, return_indices=True, ceil_mode=True)
    h = functional.max_unpool2d(squash(top), places, pool, output_size=z.shape)
    y = squash(functional.conv_transpose2d(h, kernels, c))
    return functional.mse_loss(y.flatten(1), clean, reduction="sum") / (2 * len(clean))


def convolutional_start(settings):
    W = torch.empty(settings["hidden"], settings["kernel"], settings["kernel"], 1)
    return [W.uniform_(-0.016, 0.016).requires_grad_(), zeros(len(W)), zeros(1)]


def corrupted(settings, x):
    if settings.get("corruption") == "gaussian":
        return x + settings["noise"] * torch.randn_like(x)
    return masked(x, settings.get("noise"))


def race(name, cost, start, peer, budget):
    """`peer` has PyTorch's rate, batch and iterations. `budget` is the first that uflviz gets."""
    run = uflviz.start(name)
    settings = run.settings.values
    x, test = (torch.from_numpy(np.array(s.x)) for s in (run.dataset.train, run.dataset.test))
    cost, peer = partial(cost, settings), {"optimiser": "adam", **peer}

    def train_peer(**changes):
        torch.manual_seed(0)
        weights = start(settings)
        descend(
            lambda rows: cost(corrupted(settings, rows), rows, *weights),
            weights,
            [x],
            peer | changes,
        )
        return [w.detach() for w in weights]

    train_peer(iterations=10)  # warms it up
    peer_seconds, theirs = timed(train_peer)
    held_out = partial(cost, corrupted(settings, test), test)
    target, ours, longest = float(held_out(*theirs)), math.inf, 4 * budget
    while ours > target and budget < longest:
        state = uflviz.train(name, iterations=budget).state
        ours = float(held_out(*(torch.tensor(w) for w in state.weights[0].values())))
        budget = round(1.1 * budget)
    note = (
        f"held-out cost {ours:.2f} after {state.iteration:,} batches of {settings['batch']}; "
        f"PyTorch {target:.2f} after {peer['iterations']:,} of {peer['batch']}"
    )
    return Result(
        f"`{name}`", state.seconds if ours <= target else math.inf, peer_seconds, note=note
    )


def job_denoising():
    """Rates of 0.012 and 0.04 end higher, and so do batches of 200 at 0.03."""
    peer = {"rate": 0.02, "batch": 100, "iterations": 3000}
    yield race("denoising-autoencoder", tied_cost, tied_start, peer, 850)


def job_contractive():
    """Rates of 0.008 and 0.04 end higher."""
    peer = {"rate": 0.02, "batch": 100, "iterations": 3000}
    yield race("contractive-autoencoder", tied_cost, tied_start, peer, 370)


def job_convolutional():
    """A rate of 0.005 ends higher, and 0.03 the same."""
    peer = {"rate": 0.012, "batch": 25, "iterations": 500}
    yield race("convolutional-autoencoder", convolutional_cost, convolutional_start, peer, 350)
