"""The stages that learn from labels: softmax regression, and fine-tuning of a whole network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.layers.dense import WIDE, stuck_units, uniform_weights
from uflviz.layers.model import Model
from uflviz.layers.noise import corrupt, dropout_mask
from uflviz.memory import require_memory
from uflviz.methods.autoencoder.stage import CORRUPTION
from uflviz.methods.softmax.labels import SELF_TAUGHT, check_labels, class_count, labelled
from uflviz.methods.softmax.model import Classifier
from uflviz.methods.softmax.scores import split_scores
from uflviz.methods.stack.model import (
    Stack,
    adversarial_examples,
    classifier_of,
    fine_tuning_scales,
    network_cost,
    softmax_inverse_hessian,
)
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Covariance, subsample
from uflviz.optim.gradient_check import Problem
from uflviz.optim.lbfgs import Preconditioner, lbfgs
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import SUBSAMPLE, Batch, Descent, in_batches
from uflviz.training.kinds import Linear
from uflviz.training.minibatch import BATCHED, OPTIMISER, RATE
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term, Update
from uflviz.training.state import Metrics

DROPOUT = Setting(
    "dropout",
    Linear(0.0, 0.9),
    0.0,
    "The share of hidden units silenced at random in fine-tuning, so that each must stand alone.",
).only_when(OPTIMISER, *BATCHED)
FINE_NOISE = Setting(
    "fine-noise",
    Linear(0.0, 0.9),
    0.0,
    "How much the pixels are corrupted in fine-tuning, which keeps the filters broad.",
).only_when(OPTIMISER, *BATCHED)
ADVERSARIAL = Setting(
    "adversarial",
    Linear(0.0, 0.2),
    0.0,
    "Noise in fine-tuning that pushes each example toward a wrong label. Filters must resist it.",
).only_when(OPTIMISER, *BATCHED)

_LOSS = Term("loss", "cross-entropy", "−⟨log P(label)⟩", r"-\frac{1}{m}\sum_i \log P(y_i \mid x_i)")
_SQUARED_LOSS = Term("loss", "error", "½ ⟨‖y − t‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - t_i\|^2")
_DECAY = Term("weight_decay", "weight decay", "½ λ ‖T‖²", r"\frac{\lambda}{2}\|T\|^2")
_ACCURACY = Term("accuracy", "accuracy on some training examples")
_RESTARTED = (
    "Pre-training left a layer that ignores its input, so fine-tuning began that layer, and those "
    "above it, from random weights. A lighter penalty would keep it alive."
)


class Softmax(Descent):
    """A classifier T, on the pixels or on the features of the stages before it."""

    name = "softmax"
    terms: Sequence[Term] = (_LOSS, _DECAY, _ACCURACY)
    tolerance = 1e-5

    def __init__(self, rate: Setting[float] = RATE, decay: Setting[float] = LAMBDA) -> None:
        self.rate, self.decay = rate, decay

    def reads(self, setting: str) -> bool:
        return setting in (self.decay.name, self.rate.name)

    def validate(self, data: Dataset, settings: Settings) -> None:
        check_labels(data, settings)
        classes = class_count(data, settings)
        numbers = classes * (4 * len(data.train.x) + 60 * data.layout.pixels)
        job = f"Classifying {len(data.train.x):,} examples into {classes:,} classes"
        require_memory(
            4 * numbers, job, "Check that the labels name classes, or use fewer examples."
        )

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        return super().inputs(labelled(data, settings), below, settings)

    def batch(self, task: Task) -> Batch:
        labels = task.once("labels", lambda: labelled(task.data, task.settings).train.y)
        assert labels is not None  # the recipe asks for them
        return task.x, labels

    def initial(self, task: Task) -> Weights:
        shape = (class_count(task.data, task.settings), task.x.shape[1])
        return {"T": 0.005 * task.rng("start").standard_normal(shape, np.float32)}

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return network_cost(weights, batch[0], batch[1], settings[self.decay], batch[2:])

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        x, labels = (subsample(array, 200) for array in self.batch(task))
        return {"accuracy": classifier_of(weights).loss_and_accuracy(x, labels)[1]}

    def preconditioner(self, task: Task) -> Preconditioner:
        x, spread = subsample(task.x, SUBSAMPLE), task.once("spread", lambda: Covariance.of(task.x))
        return lambda weights: softmax_inverse_hessian(
            weights["T"], x, spread, task.settings[self.decay]
        )

    def results(self, task: Task) -> Metrics:
        data = labelled(task.data, task.settings)
        scores = split_scores(
            self.model(task.weights, task.settings, data.layout, task.below), data
        )
        if task.settings.values.get(SELF_TAUGHT.name):
            scores["raw_pixel_test_accuracy"] = _raw_pixel_accuracy(data, task.settings[self.decay])
        return scores

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Classifier:
        return Classifier(weights["T"], below)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch, weights = self._small_problem(settings, rng)
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights)]

    def _small_problem(self, settings: Settings, rng: np.random.Generator) -> tuple[Batch, Weights]:
        return (rng.uniform(0, 1, (5, 4)), np.arange(5) % 3), {"T": rng.normal(0, 0.3, (3, 4))}


def _still_useful(task: Task) -> Weights:
    """The earlier stages' weights, below any dead layer: no gradient would get through that."""
    stack = Stack.within(task.below)
    for depth, h in enumerate(stack.layers(subsample(task.x, SUBSAMPLE))):
        if h.std(0).max() < 0.01:
            return Stack(stack.encoders[:depth]).arrays()
    return task.below.arrays() if task.below else {}


def _raw_pixel_accuracy(data: Dataset, decay: float) -> float:
    """What the same classifier reaches without any features."""
    x, labels = data.train.x, data.train.y
    assert labels is not None  # the recipe asks for them
    spread = Covariance.of(x)
    weights: Weights = {"T": np.zeros((labels.max() + 1, x.shape[1]), np.float32)}
    for point in lbfgs(
        lambda at: network_cost(at, x, labels, decay),
        weights,
        100,
        preconditioner=lambda at: softmax_inverse_hessian(
            at["T"], subsample(x, SUBSAMPLE), spread, decay
        ),
        tolerance=1e-4,
    ):
        weights = point.weights
    return split_scores(Classifier(weights["T"]), data)["test_accuracy"]


class FineTuning(Softmax):
    """Every layer and the classifier together. What no earlier stage has learned starts random."""

    name = "fine-tuning"
    sample_tolerance = math.inf  # a sample is soon memorised, so each is left at the first chance

    def __init__(
        self,
        hidden: Sequence[int],
        sigmoid_output: bool,
        rate: Setting[float],
        decay: Setting[float],
    ) -> None:
        super().__init__(rate, decay)
        self.hidden, self.sigmoid_output = hidden, sigmoid_output
        self.terms = (_SQUARED_LOSS if sigmoid_output else _LOSS, _DECAY, _ACCURACY)

    def validate(self, data: Dataset, settings: Settings) -> None:
        super().validate(data, settings)
        sizes = [data.layout.pixels, *self.hidden]
        weights = sum(inputs * outputs for inputs, outputs in pairwise(sizes))
        job = f"Fine-tuning {weights:,} weights"
        require_memory(4 * 70 * weights, job, "Use fewer or smaller layers.")

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        return labelled(data, settings).train.x

    def initial(self, task: Task) -> Weights:
        sizes = [task.x.shape[1], *self.hidden, class_count(task.data, task.settings)]
        return {**self._random_weights(task.rng("start"), sizes), **_still_useful(task)}

    def steps(self, task: Task) -> Iterator[Update]:
        lost = task.below is not None and len(_still_useful(task)) < len(task.below.arrays())
        for update in super().steps(task):
            yield replace(update, notice=_RESTARTED * lost)

    def good_enough(self, cost: Cost) -> bool:
        """Once the labels are learned, the decay of T only drives the units into saturation."""
        return cost.terms["loss"] < 0.01

    def _random_weights(self, rng: np.random.Generator, sizes: Sequence[int]) -> dict[str, Array]:
        """Above the first layer the start is wide, or no signal would get through a deep stack."""
        spreads = [WIDE if self.sigmoid_output else 1.0, *[WIDE] * len(sizes[2:])]
        *encoders, (T, c) = (
            (spread * uniform_weights(rng, outputs, inputs), np.zeros(outputs, np.float32))
            for spread, (inputs, outputs) in zip(spreads, pairwise(sizes), strict=True)
        )
        output: Weights = {"T": T, "c": c} if self.sigmoid_output else {"T": T}
        return {**Stack(tuple(encoders)).arrays(), **output}

    def preconditioner(self, task: Task) -> Preconditioner:
        return lambda weights: fine_tuning_scales(weights, subsample(task.x, SUBSAMPLE))

    def perturbed(self, batch: Batch, settings: Settings, rng: np.random.Generator) -> Batch:
        return self._with_noise(batch, self.hidden, settings, rng)

    def _with_noise(
        self, batch: Batch, hidden: Sequence[int], settings: Settings, rng: np.random.Generator
    ) -> Batch:
        (x, labels), share = batch, settings[DROPOUT]
        masks = [dropout_mask((len(x), units), share, rng) for units in hidden if share]
        return corrupt(x, settings[CORRUPTION], settings[FINE_NOISE], rng), labels, *masks

    def running_cost(
        self, weights: Weights, batch: Batch, settings: Settings, optimiser_state: dict[str, Array]
    ) -> Cost:
        if level := settings[ADVERSARIAL]:
            batch = (adversarial_examples(weights, batch[0], batch[1], level), *batch[1:])
        return self.cost(weights, batch, settings)

    def revive(self, task: Task) -> Weights:
        """A network that a wild rate has ruined goes back to where fine-tuning began."""
        start, batch = self.initial(task), tuple(subsample(a, SUBSAMPLE) for a in self.batch(task))
        then, now = (self.cost(at, batch, task.settings) for at in (start, task.weights))
        stuck = stuck_units(classifier_of(task.weights).encode(batch[0]))
        ruined = now.terms["loss"] > then.terms["loss"] or stuck.mean() > 0.5
        return start if ruined else task.weights

    def results(self, task: Task) -> Metrics:
        data = labelled(task.data, task.settings)
        scores = split_scores(classifier_of(task.weights), data)
        if data.test is not None and data.test.y is not None:
            below = task.below
            before = below if isinstance(below, Classifier) else classifier_of(self.initial(task))
            _, accuracy = before.loss_and_accuracy(data.test.x, data.test.y)
            scores["test_accuracy_before_fine_tuning"] = accuracy
        return scores

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Classifier:
        return classifier_of(weights)

    def _small_problem(self, settings: Settings, rng: np.random.Generator) -> tuple[Batch, Weights]:
        batch, hidden = super()._small_problem(settings, rng)[0], [3] * min(len(self.hidden), 3)
        like = self._random_weights(rng, [4, *hidden, 3])
        weights = {name: rng.normal(0, 0.3, w.shape) for name, w in like.items()}
        noisy = self._with_noise(batch, hidden, settings, rng)
        return noisy if in_batches(settings) else batch, weights
