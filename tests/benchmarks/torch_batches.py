"""The peer for the mini-batch jobs: the same costs and updates in PyTorch, in float32."""

import math
import time

import torch
from torch.nn import functional
from torch_lbfgs import layer


def uniform(outputs, inputs):
    r = math.sqrt(6 / (inputs + outputs + 1))
    return torch.empty(outputs, inputs).uniform_(-r, r).requires_grad_()


def zeros(count):
    return torch.zeros(count, requires_grad=True)


def descend(cost, parameters, arrays, settings, rate="rate"):
    """Train as uflviz's `settings` say, with PyTorch's fused optimisers, which are its fastest."""
    size, iterations = settings["batch"], settings["iterations"]
    if settings["optimiser"] == "adam":
        optimiser = torch.optim.Adam(parameters, settings[rate], fused=True)
    else:
        optimiser = torch.optim.SGD(parameters, settings[rate], settings["momentum"], fused=True)
    batches = []
    for iteration in range(iterations):
        batches = batches or list(torch.randperm(len(arrays[0])).split(size))
        rows = batches.pop()
        optimiser.param_groups[0]["lr"] = settings[rate] * (1 - iteration / iterations)
        optimiser.zero_grad()
        cost(*(array.index_select(0, rows) for array in arrays)).backward()
        optimiser.step()


def masked(x, level):
    return x * (torch.rand_like(x) >= level) if level else x


def sparse_encoder(x, hidden, settings):
    """With each batch's own mean activations, which is the usual way and the cheapest."""
    rho, decay, beta = settings["rho"], settings["lambda"], settings["beta"]
    W1, W2 = uniform(hidden, x.shape[1]), uniform(x.shape[1], hidden)
    b1, b2 = zeros(hidden), zeros(x.shape[1])

    def cost(rows):
        h = layer(rows, W1, b1)
        p = h.mean(0)
        divergence = rho * torch.log(rho / p) + (1 - rho) * torch.log((1 - rho) / (1 - p))
        error = functional.mse_loss(layer(h, W2, b2), rows, reduction="sum") / (2 * len(rows))
        return error + decay / 2 * (W1.square().sum() + W2.square().sum()) + beta * divergence.sum()

    descend(cost, [W1, W2, b1, b2], [x], settings)
    return W1, b1


def stack(x, y, x_test, y_test, settings):
    """Every stage of the `quick` preset; give the seconds and the test accuracy."""
    began = time.perf_counter()
    share = settings["pretraining-share"]
    early = settings | {"iterations": math.ceil(share * settings["iterations"])}
    encoders, features = [], x
    for units in settings["hidden"]:
        encoders.append(sparse_encoder(features, units, early))
        features = layer(features, *encoders[-1]).detach()
    T = (0.005 * torch.randn(int(y.max()) + 1, features.shape[1])).requires_grad_()

    def top(inputs):
        for W, b in encoders:
            inputs = layer(inputs, W, b)
        return inputs

    def cost(inputs, labels):
        decay = settings["classifier-lambda"] / 2 * T.square().sum()
        return functional.cross_entropy(inputs @ T.T, labels) + decay

    descend(cost, [T], [features, y], early, "classifier-rate")
    everything = [T, *(p for pair in encoders for p in pair)]

    def fine_cost(rows, labels):
        return cost(top(masked(rows, settings["fine-noise"])), labels)

    descend(fine_cost, everything, [x, y], settings, "classifier-rate")
    seconds = time.perf_counter() - began
    return seconds, float(((top(x_test) @ T.T).argmax(1) == y_test).float().mean())
