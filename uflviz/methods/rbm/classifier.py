"""The softmax classifier that reads an RBM's hidden probabilities."""

import math
from collections.abc import Iterator
from dataclasses import replace

from uflviz.arrays import Weights
from uflviz.data.dataset import Layout
from uflviz.methods.softmax.stage import CROSS_ENTROPY, Softmax
from uflviz.optim.updates import Sgd
from uflviz.training.batches import BATCH
from uflviz.training.kinds import Log
from uflviz.training.minibatch import Rule
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term, Update
from uflviz.training.state import Metrics

CLASSIFIER_RATE = Setting(
    "classifier-rate",
    Log(1e-4, 10.0, zero=True),
    0.1,
    "The size of the classifier's updates. It changes the error rates, but not the filters.",
    live=True,
    label="Classifier's rate",
)

_MOMENTUM = 0.9
_CURVE_ROWS = 2000  # of the validation split
_OVERSHOOTING = "The classifier's loss is far above that of a blind guess. Lower its rate."


class RbmClassifier(Softmax):
    """Softmax regression by SGD with momentum, while the RBM stays as it is."""

    name = "classifier"
    terms = (CROSS_ENTROPY, Term("validation_loss", "validation loss"))

    def __init__(self) -> None:
        super().__init__(CLASSIFIER_RATE, decay=None)

    def applies_to(self, layout: Layout) -> bool:
        return layout.classes is not None

    def has_biases(self, settings: Settings) -> bool:
        return True

    def uses_batches(self, settings: Settings) -> bool:
        return True

    def rule(self, task: Task) -> Rule:
        return Rule(Sgd(_MOMENTUM), task.settings[self.rate], task.settings[BATCH], falling=True)

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        validation, rbm = task.data.validation, task.below
        if not (rbm and validation) or validation.y is None:
            return {}
        features = task.once("validation", lambda: rbm.encode(validation.x[:_CURVE_ROWS]))
        loss, _ = self.classifier(weights).loss_and_accuracy(features, validation.y[:_CURVE_ROWS])
        return {"validation_loss": loss}

    def steps(self, task: Task) -> Iterator[Update]:
        blind_guess = math.log(len(task.weights["T"]))
        for update in super().steps(task):
            yield replace(update, notice=_OVERSHOOTING * (update.metrics["cost"] > 3 * blind_guess))

    def results(self, task: Task) -> Metrics:
        """Add the error rates, which the course asks for."""
        scores = super().results(task)
        accuracies = {name: score for name, score in scores.items() if name.endswith("_accuracy")}
        return {**scores, **{n.replace("accuracy", "error"): 1 - a for n, a in accuracies.items()}}
