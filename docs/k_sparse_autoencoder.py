"""Makhzani and Frey's k-sparse autoencoder: only the k strongest units may answer."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Recipe
from uflviz.methods.autoencoder.model import Autoencoder, denoising_cost
from uflviz.methods.autoencoder.stage import SQUARED_ERROR, DenseAutoencoder
from uflviz.methods.autoencoder.views import UNIT_BY_UNIT
from uflviz.optim.cost import Cost
from uflviz.training.common_settings import EXAMPLES, HIDDEN
from uflviz.training.descent import Batch
from uflviz.training.experiment import Capability, Experiment, Preset
from uflviz.training.kinds import Count
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.settings import Setting, Settings

K = Setting("k", Count(1, 100), 6, "Units that may answer. Fewer draw more of a digit.", live=True)


@dataclass(frozen=True)
class KSparse(Autoencoder):
    k: int = 1

    def encode(self, x: Array) -> Array:
        h = super().encode(x)
        weakest_kept = np.sort(h, 1)[:, -min(self.k, h.shape[1]), None]
        return np.where(h >= weakest_kept, h, 0)  # a unit at 0 passes no gradient either


class KSparseStage(DenseAutoencoder):
    name = "k-sparse autoencoder"
    terms = (SQUARED_ERROR,)

    def model(self, weights: Weights, settings: Settings, *_: object) -> KSparse:
        return KSparse(*(weights[name] for name in ("W1", "W2", "b1", "b2")), k=settings[K])

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return denoising_cost(self.model(weights, settings), batch[0], batch[0])


EXPERIMENT = Experiment(
    name="k-sparse-autoencoder",
    title="k-sparse autoencoder",
    summary="Let only the strongest few units answer, and each must learn a large part.",
    order=25,
    settings=(
        K,
        HIDDEN.at(100),
        EXAMPLES,
        *optimiser_settings("adam", adam_rate=1e-2, sgd_rate=0.3, batches=1500, iterations=None),
    ),
    presets=(Preset("digits", "100 units, of which 6 answer"),),
    recipe=lambda settings: Recipe("digits", "unit", count=settings[EXAMPLES]),
    stages=lambda settings: [KSparseStage(settings[HIDDEN])],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    walkthroughs=(UNIT_BY_UNIT,),
)
