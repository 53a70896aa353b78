"""What the stages that learn from labels share, and the stage of softmax regression."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout, Split
from uflviz.layers.centring import Centre
from uflviz.layers.model import Model
from uflviz.layers.softmax import Classifier
from uflviz.memory import require_memory
from uflviz.methods.softmax.labels import check_labels, class_count, labelled, labels_of
from uflviz.methods.softmax.model import (
    SoftmaxRegression,
    features,
    softmax_cost,
    softmax_inverse_hessian,
)
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import input_gains, subsample
from uflviz.optim.gradient_check import Problem
from uflviz.optim.lbfgs import Preconditioner
from uflviz.optim.updates import Adam
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import (
    SUBSAMPLE,
    Batch,
    Descent,
    in_batches,
    input_covariance,
    is_centred,
)
from uflviz.training.kinds import Switch
from uflviz.training.minibatch import RATE, Rule
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term
from uflviz.training.state import Metrics

BIASES = Setting(
    "biases",
    Switch(),
    False,
    "Give each class a bias. It is on, except for the exercises' L-BFGS on the bundled digits.",
    for_data=lambda data, settings: not data.layout.bundled or in_batches(settings),
    label="Class biases",
)

CROSS_ENTROPY = Term(
    "loss", "cross-entropy", "−⟨log P(label)⟩", r"-\frac{1}{m}\sum_i \log P(y_i \mid x_i)"
)
DECAY = Term("weight_decay", "weight decay", "½ λ ‖T‖²", r"\frac{\lambda}{2}\|T\|^2")
ACCURACY = Term("accuracy", "accuracy on some training examples")

_SCORED_AT_ONCE = 10_000  # examples between two reports of progress
_SHORT_TABLE = 500  # training examples
_FOLDS = 5


class Supervised(Descent):
    """A stage that learns from labelled examples, and reports its loss and accuracy on each split.

    It reads its rate and its weight decay from the settings given. None means no decay.
    """

    terms: Sequence[Term] = (CROSS_ENTROPY, DECAY, ACCURACY)
    tolerance = 1e-5
    watched = 200  # about how many examples the live accuracy is measured on
    input_weights = "T"  # the name of those that read the stage's inputs

    def __init__(self, rate: Setting[float] = RATE, decay: Setting[float] | None = LAMBDA) -> None:
        self.rate, self.decay = rate, decay

    def of_inputs(self, weights: Weights, task: Task) -> Classifier:
        """Return the classifier of this stage's own inputs, which is its model with none below."""
        classifier = self.model(weights, task.settings, task.data.layout, None)
        assert isinstance(classifier, Classifier)
        return classifier

    def has_biases(self, settings: Settings) -> bool:
        return settings[BIASES]

    def weight_decay(self, settings: Settings) -> float:
        return settings[self.decay] if self.decay else 0.0

    def reads(self, setting: str) -> bool:
        return any(own and own.name == setting for own in (self.rate, self.decay))

    def validate(self, data: Dataset, settings: Settings) -> None:
        check_labels(data, settings)
        classes = class_count(data, settings)
        numbers = classes * (4 * len(data.train.x) + 60 * data.layout.pixels)
        job = f"Classifying {len(data.train.x):,} examples into {classes:,} classes"
        require_memory(
            4 * numbers, job, "Check that the labels name classes, or use fewer examples."
        )

    def judged_on(self, data: Dataset, settings: Settings) -> tuple[str, Split]:
        return super().judged_on(labelled(data, settings), settings)

    def batch(self, task: Task) -> Batch:
        labels = task.once("labels", lambda: labels_of(labelled(task.data, task.settings).train))
        return task.x, labels

    def rule(self, task: Task) -> Rule:
        """Return the update rule.

        With centring, the rate of the weights on the inputs suits the inputs' variance.
        """
        rule = super().rule(task)
        if not is_centred(task.settings):
            return rule
        gains = task.once("gains", lambda: input_gains(subsample(task.x, SUBSAMPLE), 0))
        if isinstance(rule.optimiser, Adam):  # its steps do not shrink with the gradient
            gains = np.sqrt(gains / 2)
        return replace(rule, gains={self.input_weights: gains})

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        x, labels = (subsample(array, self.watched) for array in self.batch(task))
        return {"accuracy": self.of_inputs(weights, task).loss_and_accuracy(x, labels)[1]}

    def results(self, task: Task) -> Metrics:
        model = self.model(task.weights, task.settings, task.data.layout, task.below)
        assert isinstance(model, Classifier)
        largest = np.bincount(self.batch(task)[1]).argmax()
        guessing = np.mean(self.judged_on(task.data, task.settings)[1].y == largest)
        data = labelled(task.data, task.settings)
        scores = _scores(self.of_inputs(task.weights, task), "training", *self.batch(task))
        for name, split in (("validation", data.validation), ("test", data.test)):
            if split is not None and split.y is not None:
                scores |= _scores(model, name, split.x, split.y)
        return scores | {"largest_class_accuracy": float(guessing)}


class Softmax(Supervised):
    """Softmax regression, on the examples or on the features of any earlier stages."""

    name = "softmax"

    def classifier(self, weights: Weights) -> Classifier:
        return SoftmaxRegression.of(weights)

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        return features(below, labelled(data, settings).train.x)

    def initial(self, task: Task) -> Weights:
        classes = class_count(task.data, task.settings)
        T = 0.005 * task.rng("start").standard_normal((classes, task.x.shape[1]), np.float32)
        return {"T": T, "d": np.zeros_like(T[:, 0])} if self.has_biases(task.settings) else {"T": T}

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return softmax_cost(weights, batch[0], batch[1], self.weight_decay(settings))

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        mean = task.once("mean", lambda: task.x.mean(0))
        return [Centre("T", "d", mean)] if "d" in task.weights else []

    def preconditioner(self, task: Task) -> Preconditioner:
        x, decay = subsample(task.x, SUBSAMPLE), self.weight_decay(task.settings)
        covariance = input_covariance(task)
        return lambda weights: softmax_inverse_hessian(
            self.classifier(weights).probabilities(x), covariance, decay, "d" in weights
        )

    def revive(self, task: Task) -> Weights:
        """Start again if a wild rate has left the weights worse than a blind guess."""
        x, labels = (subsample(array, SUBSAMPLE) for array in self.batch(task))
        loss, _ = self.classifier(task.weights).loss_and_accuracy(x, labels)
        return self.initial(task) if loss > math.log(len(task.weights["T"])) else task.weights

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return SoftmaxRegression.of(weights, below)

    def test_accuracy_on(self, task: Task, below: Model | None) -> float:
        """Return the test accuracy of this stage, trained anew on another model's features.

        Without a model, it is trained on the examples themselves.
        """
        model = SoftmaxRegression.of(self.trained(self._on(task, task.data, below)), below)
        _, test = self.judged_on(task.data, task.settings)
        return _scores(model, "test", test.x, labels_of(test))["test_accuracy"]

    def results(self, task: Task) -> Metrics:
        """Return the scores. A short table is also cross-validated, since its test set is tiny."""
        scores, short = dict(super().results(task)), len(task.x) <= _SHORT_TABLE
        # Pictures from one file would have to stay in one fold, and mini-batches take too long.
        table = task.data.layout.kind != "picture" and not self.uses_batches(task.settings)
        if short and table and task.below is None and len(np.unique(task.x, axis=0)) > _FOLDS:
            scores["cross_validated_accuracy"] = self._cross_validated_accuracy(task)
        return scores

    def _cross_validated_accuracy(self, task: Task) -> float:
        """Return the accuracy on the training examples, when each fold is held out in turn."""
        x, y = self.batch(task)
        _, firsts, copies = np.unique(x, return_index=True, return_inverse=True, axis=0)
        by_class = np.lexsort((firsts, y[firsts]))
        fold = np.argsort(by_class)[copies] % _FOLDS  # dealt out in turn; exact copies share one
        right = 0
        for held in (fold == index for index in range(_FOLDS)):
            rest = replace(task.data, train=Split(x[~held], y[~held]))
            model = SoftmaxRegression.of(self.trained(self._on(task, rest, None)))
            right += int((model.scores(x[held]).argmax(1) == y[held]).sum())
        return right / len(x)

    def _on(self, task: Task, data: Dataset, below: Model | None) -> Task:
        """Return the task with other examples or other features, and a whole budget."""
        x, budget = self.inputs(data, below, task.settings), range(len(task.budget))
        return Task(data, x, below, task.settings, task.seed, budget=budget)

    def trained(self, task: Task) -> Weights:
        """Return the weights after training from the start, apart from any run."""
        weights = self.initial(task)
        for update in self.steps(replace(task, weights=weights)) if task.budget else ():
            weights = update.weights
            if update.stop:
                break
        return weights

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        batch, weights = small_batch(rng), {"T": rng.normal(0, 0.3, (3, 4))}
        if self.has_biases(settings):
            weights["d"] = rng.normal(0, 0.3, 3)
        return [Problem(self.name, lambda at: self.cost(at, batch, settings), weights)]


def small_batch(rng: np.random.Generator) -> Batch:
    """Return five examples of four values in three classes, for a gradient check."""
    return rng.uniform(0, 1, (5, 4)), np.arange(5) % 3


def _scores(classifier: Classifier, name: str, x: Array, labels: Array) -> dict[str, float]:
    """Return the loss and accuracy on the split of this name, such as `test_accuracy`."""
    sums, count = np.zeros(2), len(x)
    for first in range(0, count, _SCORED_AT_ONCE):
        if count > _SCORED_AT_ONCE:
            progress.report(f"Scoring the {name} examples", first / count)
        rows = slice(first, first + _SCORED_AT_ONCE)
        sums += np.multiply(classifier.loss_and_accuracy(x[rows], labels[rows]), len(x[rows]))
    return {f"{name}_loss": float(sums[0]) / count, f"{name}_accuracy": round(sums[1]) / count}
