"""The stages before fine-tuning: other methods' stages, adapted to train one layer of a stack."""

import math

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.methods.autoencoder.stage import (
    ContractiveAutoencoder,
    DenoisingAutoencoder,
    SparseAutoencoder,
)
from uflviz.methods.rbm.model import Rbm
from uflviz.methods.rbm.stage import SCORED_ROWS, Learning, RbmStage, reconstruction_error
from uflviz.methods.softmax.labels import is_self_taught, unlabelled
from uflviz.methods.softmax.stage import Softmax
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.model import Stack
from uflviz.optim.updates import Sgd
from uflviz.training.batches import BATCH
from uflviz.training.descent import Descent, in_batches
from uflviz.training.minibatch import CENTRING, SCHEDULE, Rule
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, Task
from uflviz.training.state import Metrics

_TOLERANCES = (1e-4, 1e-3)  # the features stop improving long before the cost has converged


class BeforeFineTuning(Stage):
    """A stage that gets a share of the iterations that fine-tuning has."""

    def iterations(self, settings: Settings) -> int:
        return math.ceil(settings[stack.PRETRAINING_SHARE] * settings[stack.ITERATIONS])


class SoftmaxLayer(BeforeFineTuning, Softmax):
    """The classifier on the top layer's features."""

    def __init__(self) -> None:
        super().__init__(stack.CLASSIFIER_RATE, stack.CLASSIFIER_LAMBDA)

    def results(self, task: Task) -> Metrics:
        results = dict(super().results(task))
        if is_self_taught(task.settings):
            results["raw_pixel_test_accuracy"] = self.test_accuracy_on(task, None)
        return results


class _Layer(BeforeFineTuning):
    """A stage that learns from the layer below without labels. Only its encoder is kept."""

    encoder = ("W1", "b1")
    keeps_decoder = False
    steered_by: tuple[str, ...]

    def reads(self, setting: str) -> bool:
        return setting in self.steered_by

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        x = unlabelled(data, settings)
        return x if below is None else below.encode(x)

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        W, b = (weights[name] for name in self.encoder)
        return Stack((*Stack.within(below).encoders, (W, b)))


class SparseLayer(_Layer, SparseAutoencoder):
    steered_by = ("rate", "beta", "rho", "lambda")
    patience = 3  # a larger sample moves the minimum so little that a few iterations reach it
    sample_tolerance = Descent.sample_tolerance
    tolerance, large_tolerance = _TOLERANCES


class DeepSparseLayer(SparseLayer):
    """A third or later layer. Its inputs vary so little that the full decay would kill it."""

    def penalties(self, settings: Settings) -> tuple[float, float, float]:
        decay, rho, beta = super().penalties(settings)
        return decay / 10, rho, beta


class DenoisingLayer(_Layer, DenoisingAutoencoder):
    steered_by = ("rate", "noise")


class ContractiveLayer(_Layer, ContractiveAutoencoder):
    steered_by = ("rate", "contraction")
    tolerance, large_tolerance = _TOLERANCES


class RbmLayer(_Layer, RbmStage):
    """CD-1 with binary units. Without centring it is DeepLearnToolbox's, which starts from zero."""

    encoder = ("W", "c")
    steered_by = ("rate",)

    def learning(self, settings: Settings) -> Learning:
        centred = bool(settings.values.get(CENTRING.name))
        falling = centred and settings[SCHEDULE] == "falling"
        return Learning(
            Rule(Sgd(), settings[stack.RATE], settings[BATCH], falling), centred=centred
        )

    def initial(self, task: Task) -> Weights:
        start = super().initial(task)
        if self.learning(task.settings).centred:
            return start
        return {name: np.zeros_like(array) for name, array in start.items()}

    def results(self, task: Task) -> Metrics:
        error = reconstruction_error(Rbm.of(task.weights), task.x[:SCORED_ROWS])
        return {"reconstruction_error": error}


def layer_stage(depth: int, units: int, settings: Settings) -> Stage:
    """Return the stage that pre-trains the layer at this depth, counted from 1."""
    kind = settings[stack.LAYERS]
    if kind in ("denoising", "rbm") and not in_batches(settings):
        raise InputError(
            f"L-BFGS needs a cost without noise, which {kind} layers do not have. "
            "Choose the optimiser adam or sgd."
        )
    stage: Stage
    if kind == "sparse":
        stage = SparseLayer(units) if depth <= 2 else DeepSparseLayer(units)
    elif kind == "denoising":
        stage = DenoisingLayer(units, settings[stack.DECODER] == "tied")
    elif kind == "contractive":
        stage = ContractiveLayer(units)
    else:
        stage = RbmLayer(units)
    stage.name = f"layer {depth}"
    return stage
