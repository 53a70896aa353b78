"""The stage that trains a sparse autoencoder."""

from uflviz.arrays import Array, Weights
from uflviz.methods.autoencoder.model import (
    sparse_cost,
    sparse_inverse_hessian,
    with_settled_biases,
)
from uflviz.methods.autoencoder.stage import SQUARED_ERROR, DenseAutoencoder
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Covariance, subsample
from uflviz.optim.lbfgs import Preconditioner
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import SUBSAMPLE, Batch
from uflviz.training.kinds import Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term

BETA = Setting(
    "beta",
    Log(0.01, 100.0, zero=True),
    3.0,
    "The weight of the sparsity term. At 0 the filters stay noise; with it, each must specialise.",
    symbol="β",
    live=True,
)
RHO = Setting(
    "rho",
    Log(0.001, 0.5, below=1.0),
    0.01,
    "How active each unit should be on average. Lower makes the filters sharper and rarer.",
    symbol="ρ",
    live=True,
)

_KEPT = 0.99  # of the running mean activation, at each mini-batch
# The running mean lags by a hundred batches and momentum by ten more, which sets the activations
# swinging until the filters are noise. Mixing in this much of the present batch damps the swing.
_LEAD = 0.2


class SparseAutoencoder(DenseAutoencoder):
    name = "sparse autoencoder"
    tolerance = 2e-6  # running on to rounding error gains under 0.1%
    large_tolerance = 1e-5  # on `digits`, three times the iterations gain only 0.05% more
    terms = (
        SQUARED_ERROR,
        Term("weight_decay", "weight decay", "½ λ ‖W‖²", r"\frac{\lambda}{2}\|W\|^2"),
        Term("sparsity", "sparsity", "β Σ KL(ρ ‖ p)", r"\beta \sum_j \mathrm{KL}(\rho \,\|\, p_j)"),
    )

    def __init__(self, hidden: int, linear: bool = False) -> None:
        self.hidden, self.linear = hidden, linear

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return sparse_cost(self.net(weights), batch[0], *self.penalties(settings))

    def running_cost(
        self, weights: Weights, batch: Batch, settings: Settings, carried: dict[str, Array]
    ) -> Cost:
        def running(p: Array) -> Array:
            """It starts at the first batch's mean: from zero, it would push the wrong way."""
            carried["p"] = _KEPT * carried.get("p", p) + (1 - _KEPT) * p
            return (1 - _LEAD) * carried["p"] + _LEAD * p

        return sparse_cost(self.net(weights), batch[0], *self.penalties(settings), running)

    def preconditioner(self, task: Task) -> Preconditioner:
        x, spread = subsample(task.x, SUBSAMPLE), task.once("spread", lambda: Covariance.of(task.x))
        return lambda weights: sparse_inverse_hessian(
            self.net(weights), x, spread, *self.penalties(task.settings)
        )

    def warm_start(self, task: Task) -> Weights:
        x, weights = subsample(task.x, SUBSAMPLE), task.weights
        settled = with_settled_biases(self.net(weights), x, task.settings[RHO]).arrays()
        before, after = (self.cost(at, (x,), task.settings).total for at in (weights, settled))
        return settled if after < before / 2 else weights

    def target_activity(self, settings: Settings) -> float:
        return settings[RHO]

    def penalties(self, settings: Settings) -> tuple[float, float, float]:
        return settings[LAMBDA], settings[RHO], settings[BETA]
