"""The stage that trains a softmax classifier on an RBM's hidden probabilities."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.layers.model import Model
from uflviz.layers.softmax import cross_entropy
from uflviz.methods.rbm.randomness import Randomness
from uflviz.methods.rbm.stage import spans
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.methods.softmax.stage import split_scores
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem
from uflviz.optim.stop import Stop
from uflviz.optim.updates import momentum_update
from uflviz.training.batches import BATCH
from uflviz.training.kinds import Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

CLASSIFIER_RATE = Setting(
    "classifier-rate",
    Log(1e-4, 10.0, zero=True),
    0.1,
    "The size of the classifier's updates. It changes the error rates, and leaves the filters be.",
    live=True,
)

_MOMENTUM = 0.9
_GLANCE = 2000  # the first rows of a split, on which its curve is measured
_STEP_WORK = 2e8  # rows times weights
_NO_LABELS = "The data has no labels, so no classifier is trained."
_OVERSHOOTING = "The classifier's loss is far above that of a blind guess. Lower its rate."


class RbmClassifier(Stage):
    """Mini-batches with momentum, the RBM frozen. Without labels it passes the RBM through."""

    name = "classifier"
    terms = (
        Term(
            "cross_entropy", "cross-entropy", "−⟨log p(label)⟩", r"-\frac{1}{m}\sum_i \log p_{y_i}"
        ),
        Term("validation_loss", "validation loss"),
    )

    def __init__(self, hidden: int, randomness: Randomness) -> None:
        self.hidden, self.randomness = hidden, randomness

    def reads(self, setting: str) -> bool:
        return setting == CLASSIFIER_RATE.name

    def validate(self, data: Dataset, settings: Settings) -> None:
        if data.layout.classes is not None:
            self.randomness.validate(self.hidden, len(data.layout.classes), batch=1)

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        assert below is not None
        return data.train.x if data.train.y is None else below.encode(data.train.x)

    def initial(self, task: Task) -> Weights:
        classes = task.data.layout.classes
        if classes is None:
            return {}
        return {"T": self.randomness.start(task, len(classes), self.hidden)}

    def measure(self, task: Task) -> Metrics:
        train, validation, below = task.data.train, task.data.validation, task.below
        if train.y is None:
            return {}
        top = SoftmaxRegression.of(task.weights)
        loss, _ = top.loss_and_accuracy(task.x[:_GLANCE], train.y[:_GLANCE])
        metrics = {"cost": loss, "cross_entropy": loss}
        if below and validation and validation.y is not None:
            features = task.once("validation", lambda: below.encode(validation.x[:_GLANCE]))
            metrics["validation_loss"], _ = top.loss_and_accuracy(features, validation.y[:_GLANCE])
        return metrics

    def steps(self, task: Task) -> Iterator[Update]:
        if task.data.train.y is None:
            yield Update({}, {}, iterations=0, notice=_NO_LABELS, stop=Stop.CONVERGED)
            return
        for update in self.descend(task):
            metrics = self.measure(replace(task, weights=update.weights))
            notice = _OVERSHOOTING * (metrics["cost"] > 3 * math.log(len(update.weights["T"])))
            yield replace(update, metrics=metrics, notice=notice)

    def descend(self, task: Task) -> Iterator[Update]:
        """The steps without their metrics."""
        y, rate, size = task.data.train.y, task.settings[CLASSIFIER_RATE], task.settings[BATCH]
        assert y is not None
        T = task.weights["T"].copy()
        U = (
            task.optimiser_state["U"].copy()
            if task.optimiser_state.get("rate") == rate
            else np.zeros_like(T)
        )
        batches = self.randomness.batches(task, size)
        for span in spans(task, int(_STEP_WORK / ((size + 100) * (T.size + 1000)))):
            for _, rows in zip(span, batches, strict=False):
                step = rate * _cost(T, task.x[rows], y[rows]).gradient["T"]
                momentum_update(T, U, step, _MOMENTUM)
            yield Update({"T": T.copy()}, {}, {"U": U.copy(), "rate": np.array(rate)}, len(span))

    def revive(self, task: Task) -> Weights:
        """Weights that do worse than a blind guess are a worse start than new ones."""
        ruined = task.weights and self.measure(task)["cost"] > math.log(len(task.weights["T"]))
        return self.initial(task) if ruined else task.weights

    def results(self, task: Task) -> Metrics:
        if not task.weights:
            return {}
        scores = split_scores(SoftmaxRegression.of(task.weights, task.below), task.data)
        accuracies = {name: score for name, score in scores.items() if name.endswith("_accuracy")}
        return scores | {name.replace("accuracy", "error"): 1 - a for name, a in accuracies.items()}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        assert below is not None
        return SoftmaxRegression.of(weights, below) if weights else below

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        h, y, weights = rng.random((10, 4)), rng.integers(3, size=10), rng.normal(0, 0.3, (3, 4))
        return [Problem(self.name, lambda at: _cost(at["T"], h, y), {"T": weights}, 1e-8)]


def _cost(T: Array, h: Array, labels: Array) -> Cost:
    loss, delta = cross_entropy(h @ T.T, labels)
    return Cost({"cross_entropy": float(loss) / len(h)}, {"T": delta.T @ h / len(h)})
