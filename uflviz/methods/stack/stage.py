"""Fine-tuning: the stage that trains all the layers and the classifier together on the labels."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.layers.centring import Centre
from uflviz.layers.dense import WIDE, stuck_units, uniform_weights
from uflviz.layers.model import Model
from uflviz.layers.noise import dropout_mask
from uflviz.layers.softmax import Classifier
from uflviz.memory import require_memory
from uflviz.methods.shared.corruption import corrupted
from uflviz.methods.softmax.labels import class_count, labelled
from uflviz.methods.softmax.model import softmax_inverse_hessian
from uflviz.methods.softmax.stage import ACCURACY, CROSS_ENTROPY, DECAY, Supervised, small_batch
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.model import (
    Network,
    Stack,
    adversarial_examples,
    fine_tuning_preconditioner,
    layer_names,
    network_cost,
    with_centred_biases,
    with_decay,
)
from uflviz.optim.cost import Cost, Objective
from uflviz.optim.curvature import subsample
from uflviz.optim.gradient_check import Problem
from uflviz.optim.lbfgs import Preconditioner, Solve
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import SUBSAMPLE, Batch, input_covariance, is_centred
from uflviz.training.settings import Settings
from uflviz.training.stage import Task, Term, Update
from uflviz.training.state import Metrics

_SQUARED_ERROR = Term("loss", "error", "½ ⟨‖y − t‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - t_i\|^2")
_LAYER_DECAY = Term(
    "layer_decay", "layers' decay", "½ λₗ ‖W − W₀‖²", r"\frac{\lambda_l}{2}\|W - W_0\|^2"
)
_SHORTCUT_DECAY = Term(
    "shortcut_decay", "shortcut's decay", "½ λₛ ‖S‖²", r"\frac{\lambda_s}{2}\|S\|^2"
)
_SHORTCUT_LAMBDA = LAMBDA.default  # that of softmax regression, which the shortcut is
_FAIR_ACCURACY = 0.8
_LOW_LOSS = 0.015
_LEAST_DEVIATION = 0.01  # a layer in which no unit varies this much ignores its input
_RESTARTED = (
    "Pre-training left a layer that ignores its input, so fine-tuning began that layer, and those "
    "above it, from random weights. A lighter penalty would keep it alive."
)


class FineTuning(Supervised):
    """Fine-tuning of layers of any kind. What no earlier stage has learned starts random."""

    name = "fine-tuning"
    sample_tolerance = math.inf  # a sample is soon memorised, so each is left at the first chance

    @abstractmethod
    def random_weights(self, task: Task) -> Weights:
        """Return a start for the whole network."""

    def pretrained_weights(self, task: Task) -> Weights:
        """Return those of the network's weights that the earlier stages have learned."""
        return task.below.arrays() if task.below else {}

    def is_saturated(self, weights: Weights, x: Array) -> bool:
        """Return whether too little gradient passes the network, on these rows, for it to learn."""
        return False

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        return labelled(data, settings).train.x

    def initial(self, task: Task) -> Weights:
        return {**self.random_weights(task), **self.pretrained_weights(task)}

    def good_enough(self, cost: Cost) -> bool:
        """Once the labels are learned, the decay of T only drives the units into saturation."""
        return cost.terms["loss"] < _LOW_LOSS

    def revive(self, task: Task) -> Weights:
        """Go back to where fine-tuning began, if a wild rate has ruined the network."""
        start, batch = self.initial(task), tuple(subsample(a, SUBSAMPLE) for a in self.batch(task))
        then, now = (self.cost(at, batch, task.settings) for at in (start, task.weights))
        ruined = now.terms["loss"] > then.terms["loss"] or self.is_saturated(task.weights, batch[0])
        return start if ruined else task.weights

    def results(self, task: Task) -> Metrics:
        scores, test = dict(super().results(task)), labelled(task.data, task.settings).test
        if test is not None and test.y is not None:
            before = task.below
            if not isinstance(before, Classifier):
                before = self.of_inputs(self.initial(task), task)
            _, scores["test_accuracy_before_fine_tuning"] = before.loss_and_accuracy(test.x, test.y)
        return scores


class DenseFineTuning(FineTuning):
    """Fine-tuning of dense sigmoid layers, with optional noise, dropout and adversarial noise."""

    input_weights = "W1"

    def __init__(self, settings: Settings) -> None:
        super().__init__(stack.CLASSIFIER_RATE, stack.CLASSIFIER_LAMBDA)
        self.hidden = settings[stack.HIDDEN]
        self.sigmoid_output = settings[stack.OUTPUT] == "sigmoid"
        in_use = {setting.name for setting in settings.in_use()}
        self.has_shortcut = stack.SHORTCUT.name in in_use and settings[stack.SHORTCUT]
        self.layer_decay = settings[stack.LAYER_LAMBDA] * (stack.LAYER_LAMBDA.name in in_use)
        if self.layer_decay:  # the last small gains take hundreds of iterations
            self.tolerance = 1e-4
        self.terms = (
            _SQUARED_ERROR if self.sigmoid_output else CROSS_ENTROPY,
            DECAY,
            *([_LAYER_DECAY] if self.layer_decay else []),
            *([_SHORTCUT_DECAY] if self.has_shortcut else []),
            ACCURACY,
        )

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return Network(weights)

    def validate(self, data: Dataset, settings: Settings) -> None:
        super().validate(data, settings)
        sizes = [data.layout.pixels, *self.hidden]
        weights = sum(inputs * outputs for inputs, outputs in pairwise(sizes))
        job = f"Fine-tuning {weights:,} weights"
        require_memory(4 * 70 * weights, job, "Use fewer or smaller layers.")

    def random_weights(self, task: Task) -> Weights:
        sizes = [task.x.shape[1], *self.hidden, class_count(task.data, task.settings)]
        return self._random_weights(sizes, task.settings, task.rng("start"))

    def _random_weights(
        self, sizes: Sequence[int], settings: Settings, rng: np.random.Generator
    ) -> Weights:
        """Above the first layer the start is wide, or no signal would get through a deep stack."""
        spreads = [WIDE if self.sigmoid_output else 1.0, *[WIDE] * len(sizes[2:])]
        *encoders, (T, biases) = (
            (spread * uniform_weights(rng, outputs, inputs), np.zeros(outputs, np.float32))
            for spread, (inputs, outputs) in zip(spreads, pairwise(sizes), strict=True)
        )
        weights = {**Stack(tuple(encoders)).arrays(), "T": T}
        if self.sigmoid_output:
            return weights | {"c": biases}
        return weights | {"d": biases} if self.has_biases(settings) else weights

    def initial(self, task: Task) -> Weights:
        weights = super().initial(task)
        x, labels = (subsample(array, SUBSAMPLE) for array in self.batch(task))
        if is_centred(task.settings):
            weights = with_centred_biases(weights, x, kept=self.pretrained_weights(task))
        # Beside good features a shortcut would learn in their place, and generalise worse.
        if self.has_shortcut and Network(weights).loss_and_accuracy(x, labels)[1] < _FAIR_ACCURACY:
            return {**weights, "S": np.zeros((len(weights["T"]), x.shape[1]), np.float32)}
        return weights

    def pretrained_weights(self, task: Task) -> Weights:
        """Leave out a dead layer and all above it, since no gradient would get through."""
        layers = Stack.within(task.below)
        for depth, h in enumerate(layers.layers(subsample(task.x, SUBSAMPLE))):
            if h.std(0).max() < _LEAST_DEVIATION:
                return layers.up_to(depth).arrays()
        return super().pretrained_weights(task)

    def is_saturated(self, weights: Weights, x: Array) -> bool:
        return bool(stuck_units(Network(weights).encode(x)).mean() > 0.5)

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        x, labels, *masks = batch
        return network_cost(weights, x, labels, self.weight_decay(settings), masks)

    def objective(self, task: Task, batch: Batch) -> Objective:
        start = self.initial(task) if self.layer_decay else {}
        return lambda weights: self._penalised_cost(weights, batch, task.settings, start)

    def _penalised_cost(
        self, weights: Weights, batch: Batch, settings: Settings, start: Weights
    ) -> Cost:
        """Return the cost with any decay of the shortcut, and of the layers toward their start."""
        cost = self.cost(weights, batch, settings)
        if self.layer_decay:
            distances = {W: weights[W] - start[W] for W, _ in layer_names(weights)[:-1]}
            cost = with_decay(cost, _LAYER_DECAY.metric, self.layer_decay, distances)
        if self.has_shortcut:
            shortcut = {"S": weights["S"]} if "S" in weights else {}
            cost = with_decay(cost, _SHORTCUT_DECAY.metric, _SHORTCUT_LAMBDA, shortcut)
        return cost

    def good_enough(self, cost: Cost) -> bool:
        """Return whether the loss is low enough to stop.

        With decay of the layers, the cost's own minimum is the place to stop.
        """
        return not self.layer_decay and super().good_enough(cost)

    def running_cost(
        self, weights: Weights, batch: Batch, settings: Settings, carried: dict[str, Array]
    ) -> Cost:
        if level := settings[stack.ADVERSARIAL]:
            batch = (adversarial_examples(weights, batch[0], batch[1], level), *batch[1:])
        return self.cost(weights, batch, settings)

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        x, *others = _with_dropout(batch, self.hidden, task.settings, rng)
        return corrupted(x, task, rng, stack.FINE_NOISE), *others

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        layers = [(W, b) for W, b in layer_names(task.weights) if b in task.weights]
        return [Centre(W, b, cost.means[f"{W} input"]) for W, b in layers]

    def preconditioner(self, task: Task) -> Preconditioner:
        x = subsample(task.x, SUBSAMPLE)

        def with_shortcut(weights: Weights) -> Solve:
            """The shortcut gets softmax regression's steps. It shares the biases with T."""
            p, biases = Network(weights).probabilities(x), "d" in weights
            covariance = input_covariance(task)
            solve_shortcut = softmax_inverse_hessian(p, covariance, _SHORTCUT_LAMBDA, biases)
            solve_layers = fine_tuning_preconditioner(weights, x)

            def solve(g: Weights) -> Weights:
                step, own = solve_layers(g), solve_shortcut({**g, "T": g["S"]})
                return {**step, "S": own["T"], **({"d": step["d"] + own["d"]} if biases else {})}

            return solve

        return with_shortcut if "S" in task.weights else partial(fine_tuning_preconditioner, x=x)

    def steps(self, task: Task) -> Iterator[Update]:
        restarted = len(self.pretrained_weights(task)) < len(super().pretrained_weights(task))
        for update in super().steps(task):
            yield replace(update, notice=_RESTARTED * restarted)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch, hidden = small_batch(rng), [3] * min(len(self.hidden), 3)
        like = self._random_weights([4, *hidden, 3], settings, rng)
        like = {**like, "S": np.zeros((3, 4))} if self.has_shortcut else like
        weights = {name: rng.normal(0, 0.3, w.shape) for name, w in like.items()}
        if self.uses_batches(settings):
            batch = _with_dropout(batch, hidden, settings, rng)
        return [
            Problem(self.name, lambda at: self._penalised_cost(at, batch, settings, like), weights)
        ]


def _with_dropout(
    batch: Batch, hidden: Sequence[int], settings: Settings, rng: np.random.Generator
) -> Batch:
    """Return the examples, their labels, and any dropout masks."""
    (x, labels), share = batch, settings[stack.DROPOUT]
    masks = [dropout_mask((len(x), units), share, rng) for units in hidden if share]
    return x, labels, *masks
