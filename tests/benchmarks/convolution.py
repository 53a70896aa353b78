"""The convolutional stack beside PyTorch, and both experiments on whole pictures in full."""

import itertools
from pathlib import Path

import torch
from harness import Result, fastest, timed
from torch import nn

import uflviz

# From Debian's dataset-fashion-mnist.
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def torch_update_seconds(run, updates, layout):
    """Return the time of an update of the same network, with a plain tanh after each pooling."""
    layers, below = [], 1
    for maps, kernel, pool in run.stages[-1].sizes:
        layers += [nn.Conv2d(below, maps, kernel), *[nn.MaxPool2d(pool)] * (pool > 1), nn.Tanh()]
        below = maps
    dense = run.settings["dense"]
    head = nn.Flatten(), nn.Linear(4 * below, dense), nn.Sigmoid(), nn.Linear(dense, 10)
    net = nn.Sequential(*layers, *head).to(memory_format=layout)
    optimiser = torch.optim.Adam(net.parameters(), fused=True)
    x, y = (torch.tensor(array[:100]) for array in (run.dataset.train.x, run.dataset.train.y))
    x = x.reshape(-1, 1, 28, 28).to(memory_format=layout)

    def train():
        for _ in range(updates):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(x), y).backward()
            optimiser.step()

    return fastest(train)[0] / updates


def our_update_seconds(run, steps):
    """Return the time of an update, with its random shifts and its share of the live accuracy."""
    run.train(until=2)
    states = [run.state, *(run.train(until=2 + steps * i).state for i in (1, 2, 3))]
    pairs = itertools.pairwise(states)
    return min((b.seconds - a.seconds) / (b.iteration - a.iteration) for a, b in pairs)


def job_convolutional_update():
    """One update of fine-tuning on 100 digits. PyTorch gets the faster of its two layouts."""
    for preset, count in (("compact", 12), ("paper", 3)):
        run = uflviz.start("convolutional-stack", preset=preset, pretraining=False, examples=2000)
        ours = our_update_seconds(run, count // 3)
        layouts = torch.contiguous_format, torch.channels_last
        plain, last = (torch_update_seconds(run, count, layout) for layout in layouts)
        note = f"PyTorch: {plain:.3g} s, or {last:.3g} s with channels last"
        yield Result(
            f"convolutional stack `{preset}`, one update", ours, min(plain, last), note=note
        )


def job_convolution_long():
    """The defaults, from reading the data to the last score."""
    jobs = [("convolutional-stack", None), ("convolution-and-pooling", None)]
    for name, data in jobs + [("convolution-and-pooling", FASHION)] * FASHION.exists():
        seconds, run = timed(lambda name=name, data=data: uflviz.train(name, data=data))
        note = f"{run.results()['test_accuracy']:.2%} of the test set"
        yield Result(f"{name} on {'Fashion-' * bool(data)}MNIST", seconds, note=note)
