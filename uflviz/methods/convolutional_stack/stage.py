"""The stages: each layer without labels, then the classifier, then fine-tuning of them all."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.layers.centring import Centre
from uflviz.layers.convolution import LayerSize, map_shapes
from uflviz.layers.dense import WIDE, uniform_weights
from uflviz.layers.model import Model
from uflviz.layers.noise import dropout_mask
from uflviz.memory import require_memory
from uflviz.methods.convolutional.stage import (
    Convolutional,
    background,
    has_clear_winners,
    require_room,
)
from uflviz.methods.convolutional_stack import settings as own
from uflviz.methods.convolutional_stack.model import ConvolutionalStack, Layer
from uflviz.methods.convolutional_stack.network import (
    ConvolutionalNetwork,
    convolutional_network_cost,
    shifted,
)
from uflviz.methods.shared.corruption import relative_contrast
from uflviz.methods.softmax.labels import class_count, labelled
from uflviz.methods.softmax.stage import Supervised, small_batch
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.model import Network, layer_names, network_cost
from uflviz.methods.stack.pretraining import BeforeFineTuning
from uflviz.methods.stack.stage import FineTuning
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import Problem
from uflviz.training.descent import Batch, Descent, is_centred
from uflviz.training.minibatch import Rule
from uflviz.training.settings import Settings
from uflviz.training.stage import Task
from uflviz.training.state import Metrics

_MOST_INPUTS = 40_000_000  # numbers in the maps that a deeper layer is pre-trained on
_DENSE = ("W1", "b1", "T", "d")


class PretrainedLayer(BeforeFineTuning, Convolutional):
    """A convolutional autoencoder of the pooled maps below it. Only its encoder is kept."""

    def __init__(self, sizes: Sequence[LayerSize]) -> None:
        super().__init__(sizes)
        self.name = f"layer {len(sizes)}"

    def reads(self, setting: str) -> bool:
        return setting in (own.RATE.name, own.NOISE.name)

    def validate(self, data: Dataset, settings: Settings) -> None:
        require_room(data.layout, own.layer_sizes(settings))

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        """Return the maps of a sample of the pictures, since all would take too much memory."""
        if not isinstance(below, ConvolutionalStack):
            return data.train.x
        return below.features(
            subsample(data.train.x, _MOST_INPUTS // math.prod(below.shapes[-1]) + 1)
        )

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        lower = below.encoders if isinstance(below, ConvolutionalStack) else ()
        top = Layer(weights["W"], weights["b"], self.size.pool)
        return ConvolutionalStack(layout.shape, (*lower, top))


class _WithDenseLayer(Supervised):
    """A stage whose weights include the dense layer's W1 and b1, and the softmax's T and d."""

    input_weights = "W1"

    def __init__(self, settings: Settings) -> None:
        super().__init__(own.CLASSIFIER_RATE, own.CLASSIFIER_LAMBDA)
        self.sizes = own.layer_sizes(settings)

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        return [Centre(W, b, cost.means[f"{W} input"]) for W, b in layer_names(task.weights)]

    def dense_start(self, task: Task) -> Weights:
        inputs = math.prod(map_shapes(task.data.layout.shape, self.sizes)[-1])
        classes = class_count(task.data, task.settings)
        return _random_dense(task.rng("dense"), inputs, task.settings[own.DENSE], classes)


class DenseClassifier(BeforeFineTuning, _WithDenseLayer):
    """A dense layer and softmax on the top maps, while the kernels stay as they are."""

    name = "classifier"

    def validate(self, data: Dataset, settings: Settings) -> None:
        features = math.prod(map_shapes(data.layout.shape, self.sizes)[-1])
        job = f"Keeping {features:,} features of {len(data.train.x):,} pictures"
        require_memory(8 * features * len(data.train.x), job, "Use larger pools, or fewer maps.")

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        assert isinstance(below, ConvolutionalStack)
        return below.features(labelled(data, settings).train.x)

    def initial(self, task: Task) -> Weights:
        return self.dense_start(task)

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return network_cost(weights, batch[0], batch[1], self.weight_decay(settings))

    def results(self, task: Task) -> Metrics:
        """Return nothing, since fine-tuning reports this stage's test accuracy beside its own."""
        return {}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        if not isinstance(below, ConvolutionalStack):
            return Network(weights)
        return ConvolutionalNetwork(below, weights)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch, weights = small_batch(rng), _normal_like(_random_dense(rng, 4, 3, 3), rng)
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights)]


class ConvolutionalFineTuning(_WithDenseLayer, FineTuning):
    """Fine-tuning of all the layers. Its inputs have the shape of pictures."""

    watched = 100

    def reads(self, setting: str) -> bool:
        return setting == own.SHIFT.name or super().reads(setting)

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return _network(weights, layout.shape, self.sizes)

    def validate(self, data: Dataset, settings: Settings) -> None:
        super().validate(data, settings)
        require_room(data.layout, self.sizes)
        weights = settings[own.DENSE] * math.prod(map_shapes(data.layout.shape, self.sizes)[-1])
        job = f"A dense layer of {weights:,} weights"
        require_memory(4 * 30 * weights, job, "Use larger pools, or fewer dense units.")

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        return super().inputs(data, below, settings).reshape(-1, *data.layout.shape)

    def random_weights(self, task: Task) -> Weights:
        """Return weights with which no map responds to the pictures' background."""
        kernels = _random_kernels(task.rng("start"), task.data.layout.shape, self.sizes)
        kernels["a1"] = -kernels["K1"].sum((1, 2)) @ background(task, task.data.layout.shape)
        return {**kernels, **self.dense_start(task)}

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        (x, labels), share = batch, task.settings[stack.DROPOUT]
        masks = [dropout_mask((len(x), len(task.weights["b1"])), share, rng)] if share else []
        return shifted(x, task.settings[own.SHIFT], rng), labels, *masks

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        x, labels, *masks = batch
        net = _network(weights, x.shape[1:], self.sizes)
        return convolutional_network_cost(net, x, labels, self.weight_decay(settings), masks)

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        window = np.tile(background(task, task.data.layout.shape), self.sizes[0].kernel ** 2)
        return [Centre("K1", "a1", window), *super().centres(task, cost)]

    def rule(self, task: Task) -> Rule:
        """Return the update rule.

        With centring, the first kernels take longer steps on pictures of low contrast.
        """
        rule = Descent.rule(self, task)
        if not is_centred(task.settings):
            return rule
        gain = 1 / max(0.1, relative_contrast(task.data))
        return replace(rule, gains={"K1": np.array(gain, np.float32)})

    def work(self, task: Task) -> float:
        """Estimate the work of an update.

        The Fourier form leaves about a third of the convolutions' operations.
        """
        net = _network(task.weights, task.data.layout.shape, self.sizes)
        convolving = sum(conv.multiplications for conv in net.stack.convolutions)
        return 2 * convolving + 6 * net.dense["W1"].size

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """Check up to three small layers, where no step of the check changes a pool's winner."""
        sizes = [LayerSize(2, 2, min(size.pool, 2)) for size in self.sizes[:3]]
        shape, labels = (9, 10), np.arange(2)
        like = {
            **_random_kernels(rng, shape, sizes),
            **_random_dense(rng, math.prod(map_shapes(shape, sizes)[-1]), 2, 3),
        }
        x, weights = rng.uniform(0, 1, (2, *shape)), _normal_like(like, rng)
        while not _has_clear_winners(_network(weights, shape, sizes).stack, x):
            x = rng.uniform(0, 1, x.shape)

        def cost(at: Weights) -> Cost:
            net = _network(at, shape, sizes)
            return convolutional_network_cost(net, x, labels, self.weight_decay(settings))

        return [Problem(self.name, cost, weights, 1e-7)]


def _network(
    weights: Weights, shape: tuple[int, ...], sizes: Sequence[LayerSize]
) -> ConvolutionalNetwork:
    dense = {name: weights[name] for name in _DENSE}
    return ConvolutionalNetwork(ConvolutionalStack.of(weights, shape, sizes), dense)


def _random_kernels(
    rng: np.random.Generator, shape: tuple[int, ...], sizes: Sequence[LayerSize]
) -> dict[str, Array]:
    """Return kernels with a norm of about 1, as LeCun et al. (1998) advise for the scaled tanh."""
    layers = []
    for (maps, side, pool), below in zip(sizes, map_shapes(shape, sizes), strict=False):
        K = rng.uniform(-1, 1, (maps, side, side, math.prod(below[2:]))).astype(np.float32)
        layers.append(Layer(K * math.sqrt(3 / K[0].size), np.zeros(maps, np.float32), pool))
    return dict(ConvolutionalStack(shape, tuple(layers)).arrays())


def _random_dense(rng: np.random.Generator, inputs: int, units: int, classes: int) -> Weights:
    return {
        "W1": WIDE * uniform_weights(rng, units, inputs),
        "b1": np.zeros(units, np.float32),
        "T": uniform_weights(rng, classes, units),
        "d": np.zeros(classes, np.float32),
    }


def _normal_like(like: Weights, rng: np.random.Generator) -> Weights:
    """Return random weights of these shapes in float64, for a gradient check."""
    return {name: rng.normal(0, 0.5, w.shape) for name, w in like.items()}


def _has_clear_winners(net: ConvolutionalStack, x: Array) -> bool:
    return all(
        has_clear_winners(net.unpooled(depth).forward(x)[-1].H, layer.pool)
        for depth, layer in enumerate(net.encoders, 1)
    )
