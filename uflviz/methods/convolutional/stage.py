"""The stage that trains a convolutional autoencoder."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uflviz.analysis.structure import smoothness
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.centring import Centre
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.convolutional.model import (
    ConvolutionalAutoencoder,
    convolutional_cost,
    inverse_tanh,
)
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import EPSILON, Problem
from uflviz.optim.updates import Sgd
from uflviz.training.common_settings import HIDDEN
from uflviz.training.corruption import corrupted
from uflviz.training.descent import SUBSAMPLE, Batch, Descent, is_centred
from uflviz.training.kinds import Count
from uflviz.training.minibatch import Rule
from uflviz.training.reconstruction import SQUARED_ERROR, reconstruction_results
from uflviz.training.revival import revived
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task
from uflviz.training.state import Metrics

KERNEL = Setting("kernel", Count(1, 64), 7, "The side of each kernel, in pixels.")
POOL = Setting(
    "pool",
    Count(1, 64),
    2,
    "Only the strongest response in each block of this side is kept. At 1 nothing is pooled.",
)

_DIGIT_PIXELS = 28 * 28
_BLOWN_UP = 5.0  # a kernel of this norm saturates its unit on any ink at all


class Convolutional(Descent):
    name = "convolutional autoencoder"
    terms = (SQUARED_ERROR,)

    def validate(self, data: Dataset, settings: Settings) -> None:
        if data.layout.kind != "picture":
            raise InputError(
                f"A convolutional autoencoder needs pictures, and these are {data.layout.kind}s. "
                "Give their height and width with --shape, or use denoising-autoencoder."
            )
        (height, width), side, pool = data.layout.shape[:2], settings[KERNEL], settings[POOL]
        room = min(height, width)
        if side > room:
            raise InputError(
                f"A kernel of {side} pixels is larger than the pictures, {height} × {width}. "
                f"Use a kernel of at most {room}."
            )
        if pool > room - side + 1:
            raise InputError(
                f"A pool of {pool} is larger than the feature maps, {height - side + 1} × "
                f"{width - side + 1}. Use a pool of at most {room - side + 1}, or a smaller kernel."
            )
        numbers = 64 * data.layout.pixels * (settings[HIDDEN] + side**2)  # for several threads
        job = f"Sliding {settings[HIDDEN]:,} kernels over pictures of {height} × {width}"
        require_memory(4 * numbers, job, "Use fewer kernels, or cut patches with --patch.")

    def initial(self, task: Task) -> Weights:
        return _start(task, task.rng("start"))

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        """Return the noisy pictures, and the clean ones as their target."""
        shape = (-1, *task.data.layout.shape)
        return corrupted(batch[0], task, rng).reshape(shape), batch[0].reshape(shape)

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        return [Centre("W", "b", np.tile(_background(task), task.settings[KERNEL] ** 2))]

    def rule(self, task: Task) -> Rule:
        """The gradient sums over all places, so centred SGD's rate is lower on larger pictures."""
        rule = super().rule(task)
        if not (isinstance(rule.optimiser, Sgd) and is_centred(task.settings)):
            return rule
        return replace(rule, rate=rule.rate * _DIGIT_PIXELS / task.data.layout.pixels)

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return convolutional_cost(_net(weights, batch[0].shape[1:], settings), *batch)

    def work(self, task: Task) -> float:
        return 30 * task.weights["W"].size * math.prod(task.data.layout.shape[:2])

    def revive(self, task: Task) -> Weights:
        W = task.weights["W"]
        blown_up = np.linalg.norm(W.reshape(len(W), -1), axis=1) > _BLOWN_UP
        fresh = _start(task, task.rng("revive", task.iteration))
        # One such kernel saturates the output for all.
        return revived(task.weights, fresh, {"W": 0, "b": 0}, blown_up, tolerated=0)

    def results(self, task: Task) -> Metrics:
        net = _net(task.weights, task.data.layout.shape, task.settings)
        return {"smoothness": smoothness(net.W), **reconstruction_results(net, task)}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return _net(weights, layout.shape, settings)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        settings = settings.changed({POOL.name: min(settings[POOL], 3)})
        while True:
            batch = tuple(rng.uniform(0.1, 0.9, (2, 2, 5, 6)))
            weights = {k: w.astype(np.float64) for k, w in _random_weights(rng, 2, 3, 1).items()}
            if _has_no_ties(_net(weights, (5, 6), settings), batch[0]):
                break
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights, 1e-8)]


def _has_no_ties(net: ConvolutionalAutoencoder, x: Array) -> bool:
    """Return whether no step of the check changes a pool's winner, where the cost would jump."""
    kept = net.maps(x, net.pool) != 0
    nudges = 2 * EPSILON * np.eye(net.W.size).reshape(-1, *net.W.shape)
    nudged = (replace(net, W=net.W + nudge) for nudge in (*nudges, *-nudges))
    return all(np.array_equal(kept, other.maps(x, net.pool) != 0) for other in nudged)


def _net(weights: Weights, shape: tuple[int, ...], settings: Settings) -> ConvolutionalAutoencoder:
    return ConvolutionalAutoencoder(**weights, shape=shape, pool=settings[POOL])


def _background(task: Task) -> Array:
    """Return each channel's median, on which the kernels are centred."""
    x, channels = subsample(task.x, SUBSAMPLE), math.prod(task.data.layout.shape[2:])
    return task.once("background", lambda: np.median(x.reshape(-1, channels), axis=0))


def _start(task: Task, rng: np.random.Generator) -> Weights:
    """Return random weights. If centred, no map responds to the background, and y equals it."""
    settings, background = task.settings, _background(task)
    weights = _random_weights(rng, settings[HIDDEN], settings[KERNEL], len(background))
    if not is_centred(settings):
        return weights
    return {**weights, "b": -weights["W"].sum((1, 2)) @ background, "c": inverse_tanh(background)}


def _random_weights(rng: np.random.Generator, kernels: int, side: int, channels: int) -> Weights:
    """Return kernels so small that the first reconstructions are faint, whatever their number."""
    r = 0.5 / math.sqrt(kernels * side**2 * channels)
    return {
        "W": rng.uniform(-r, r, (kernels, side, side, channels)).astype(np.float32),
        "b": np.zeros(kernels, np.float32),
        "c": np.zeros(channels, np.float32),
    }
