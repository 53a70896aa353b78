"""The stage that trains a convolutional autoencoder."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uflviz.analysis.structure import smoothness
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.centring import Centre
from uflviz.layers.convolution import LayerSize, map_shapes
from uflviz.layers.model import Model
from uflviz.layers.pooling import max_pool, unpool
from uflviz.layers.tanh import inverse_tanh
from uflviz.memory import require_memory
from uflviz.methods.convolutional.model import ConvolutionalAutoencoder, convolutional_cost
from uflviz.methods.shared.corruption import corrupted
from uflviz.methods.shared.reconstruction import SQUARED_ERROR, reconstruction_results
from uflviz.methods.shared.revival import revived
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import EPSILON, Problem
from uflviz.optim.updates import Sgd
from uflviz.training.descent import SUBSAMPLE, Batch, Descent, is_centred
from uflviz.training.kinds import Count
from uflviz.training.minibatch import Rule
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task
from uflviz.training.state import Metrics

KERNEL = Setting(
    "kernel", Count(1, 64), 7, "The side of each kernel, in pixels.", label="Kernel size"
)
POOL = Setting(
    "pool",
    Count(1, 64),
    2,
    "Only the strongest response in each block of this side is kept. At 1 nothing is pooled.",
    label="Pool size",
)

_DIGIT_PIXELS = 28 * 28
_BLOWN_UP = 5.0  # a kernel of this norm saturates its unit on any ink at all


class Convolutional(Descent):
    """Trains the last of some layers, on the pictures or on the pooled maps of those below it."""

    name = "convolutional autoencoder"
    terms = (SQUARED_ERROR,)

    def __init__(self, sizes: Sequence[LayerSize]) -> None:
        self.sizes, self.size = sizes, sizes[-1]

    def input_shape(self, layout: Layout) -> tuple[int, ...]:
        return map_shapes(layout.shape, self.sizes)[-2]

    def net(self, weights: Weights, shape: tuple[int, ...]) -> ConvolutionalAutoencoder:
        return ConvolutionalAutoencoder(**weights, shape=shape, pool=self.size.pool)

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return self.net(weights, layout.shape)

    def validate(self, data: Dataset, settings: Settings) -> None:
        require_room(data.layout, self.sizes)

    def initial(self, task: Task) -> Weights:
        return self._start(task, task.rng("start"))

    def _start(self, task: Task, rng: np.random.Generator) -> Weights:
        """Return random weights. If centred, no map responds to the background, and y equals it."""
        level = background(task, self.input_shape(task.data.layout))
        weights = _random_weights(rng, self.size.maps, self.size.kernel, len(level))
        if not is_centred(task.settings):
            return weights
        return {**weights, "b": -weights["W"].sum((1, 2)) @ level, "c": inverse_tanh(level)}

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        """Return the noisy pictures, and the clean ones as their target."""
        shape = (-1, *self.input_shape(task.data.layout))
        return corrupted(batch[0], task, rng).reshape(shape), batch[0].reshape(shape)

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        level = background(task, self.input_shape(task.data.layout))
        return [Centre("W", "b", np.tile(level, self.size.kernel**2))]

    def rule(self, task: Task) -> Rule:
        """Return the update rule.

        The gradient sums over all places, so centred SGD's rate is lower on larger pictures.
        """
        rule = super().rule(task)
        if not (isinstance(rule.optimiser, Sgd) and is_centred(task.settings)):
            return rule
        return replace(rule, rate=rule.rate * _DIGIT_PIXELS / task.x.shape[1])

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return convolutional_cost(self.net(weights, batch[0].shape[1:]), *batch)

    def work(self, task: Task) -> float:
        net = self.net(task.weights, self.input_shape(task.data.layout))
        return 10 * net.convolution.multiplications

    def revive(self, task: Task) -> Weights:
        blown_up = filter_norms(task.weights["W"]) > _BLOWN_UP
        fresh = self._start(task, task.rng("revive", task.iteration))
        # One such kernel saturates the output for all.
        return revived(task.weights, fresh, {"W": 0, "b": 0}, blown_up, tolerated=0)

    def results(self, task: Task) -> Metrics:
        net = self.net(task.weights, self.input_shape(task.data.layout))
        kernels = {"smoothness": smoothness(net.W)} if task.below is None else {}
        return {**kernels, **reconstruction_results(net, task)}

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        shape, pool = (5, 6, min(len(self.sizes), 2)), min(self.size.pool, 3)

        def net(at: Weights) -> ConvolutionalAutoencoder:
            return ConvolutionalAutoencoder(**at, shape=shape, pool=pool)

        while True:
            noisy, clean = rng.uniform(0.1, 0.9, (2, 2, *shape))
            start = _random_weights(rng, 2, 3, shape[2])
            weights = {name: w.astype(np.float64) for name, w in start.items()}
            if has_clear_winners(net(weights).maps(noisy).transpose(2, 1, 3, 0), pool):
                break
        return [
            Problem(self.name, lambda at: convolutional_cost(net(at), noisy, clean), weights, 1e-8)
        ]


def require_pictures(layout: Layout) -> None:
    if layout.kind != "picture":
        raise InputError(
            f"Convolution needs pictures, and these are {layout.kind}s. "
            "Give their height and width with --shape, or choose an experiment without it."
        )


def require_room(layout: Layout, sizes: Sequence[LayerSize]) -> None:
    """Refuse a layer that leaves no pixels, or whose maps do not fit in the memory."""
    require_pictures(layout)
    shapes = map_shapes(layout.shape, sizes)
    for depth, (size, shape) in enumerate(zip(sizes, shapes, strict=False)):
        (height, width), room = shape[:2], min(shape[:2])
        which, fewer = (f" in layer {depth + 1}", ", or fewer layers") if depth else ("", "")
        if size.kernel > room:
            raise InputError(
                f"A kernel of {size.kernel} pixels{which} is larger than the "
                f"{'maps below it' if depth else 'pictures'}, {height} × {width}, and leaves no "
                f"pixels. Use a kernel of at most {room}{fewer}."
            )
        if size.pool > (most := room - size.kernel + 1):
            raise InputError(
                f"A pool of {size.pool} is larger than the feature maps{which}, "
                f"{height - size.kernel + 1} × {width - size.kernel + 1}. "
                f"Use a pool of at most {most}, or a smaller kernel."
            )
        window = size.kernel**2 * math.prod(shape[2:])
        numbers = 64 * height * width * (size.maps + window) + 30 * size.maps * window
        job = f"Sliding {size.maps:,} kernels over pictures of {height} × {width}"
        require_memory(4 * numbers, job, "Use fewer kernels, or smaller pictures.")


def background(task: Task, shape: tuple[int, ...]) -> Array:
    """Return each channel's median in the task's inputs, on which the kernels are centred."""
    x, channels = subsample(task.x, SUBSAMPLE), math.prod(shape[2:])
    return task.once("background", lambda: np.median(x.reshape(-1, channels), axis=0))


def has_clear_winners(h: Array, pool: int) -> bool:
    """Return whether no step of a gradient check can change which value wins a pool of the maps."""
    top, winners = max_pool(h, pool)
    second, _ = max_pool(h - unpool(np.full_like(top, 10), winners), pool)
    return bool((top - second).min() > 10 * EPSILON)


def _random_weights(rng: np.random.Generator, kernels: int, side: int, channels: int) -> Weights:
    """Return kernels so small that the first reconstructions are faint, whatever their number."""
    r = 0.5 / math.sqrt(kernels * side**2 * channels)
    return {
        "W": rng.uniform(-r, r, (kernels, side, side, channels)).astype(np.float32),
        "b": np.zeros(kernels, np.float32),
        "c": np.zeros(channels, np.float32),
    }
