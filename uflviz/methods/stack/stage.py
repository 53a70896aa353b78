"""The other experiments' stages, as the pre-training of a stack's layers."""

import math

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.methods.autoencoder.sparse_stage import SparseAutoencoder
from uflviz.methods.autoencoder.stage import ContractiveAutoencoder, DenoisingAutoencoder
from uflviz.methods.rbm.randomness import Randomness
from uflviz.methods.rbm.stage import Controls, RbmStage
from uflviz.methods.softmax.labels import unlabelled
from uflviz.methods.softmax.stage import Softmax
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.model import Stack
from uflviz.training.descent import in_batches
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage

_TOLERANCES = (1e-4, 1e-3)  # the features stop improving long before the cost has converged


class _BeforeFineTuning(Stage):
    def iterations(self, settings: Settings) -> int:
        return math.ceil(settings[stack.PRETRAINING_SHARE] * settings[stack.ITERATIONS])


class SoftmaxLayer(_BeforeFineTuning, Softmax):
    pass


class _Layer(_BeforeFineTuning):
    """Learns from the layer below, and leaves only its encoder."""

    encoder = ("W1", "b1")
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
    tolerance, large_tolerance = _TOLERANCES


class DeepSparseLayer(SparseLayer):
    """Each layer's features vary less than the last's, and from the third the full decay kills."""

    def penalties(self, settings: Settings) -> tuple[float, float, float]:
        decay, rho, beta = super().penalties(settings)
        return decay / 10, rho, beta


class DenoisingLayer(_Layer, DenoisingAutoencoder):
    steered_by = ("rate", "noise")


class ContractiveLayer(_Layer, ContractiveAutoencoder):
    steered_by = ("rate", "contraction")
    tolerance, large_tolerance = _TOLERANCES


class RbmLayer(_Layer, RbmStage):
    encoder = ("W", "c")
    steered_by = ("rate",)


def layer_stage(depth: int, units: int, settings: Settings) -> Stage:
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
    else:  # DeepLearnToolbox's: plain CD-1, from zero weights
        controls = Controls(stack.RATE, momentum=0.0, decay=0.0, k=1, persistent=False)
        stage = RbmLayer(units, controls, randomness=Randomness(spread=0))
    stage.name = f"layer {depth}"
    return stage
