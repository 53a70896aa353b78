"""The stage that trains a sparse autoencoder."""

import numpy as np

from uflviz.analysis.units import dead_units
from uflviz.arrays import Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.memory import require_memory
from uflviz.models.autoencoder import (
    Autoencoder,
    sparse_cost,
    sparse_inverse_hessian,
    with_settled_biases,
)
from uflviz.models.dense import uniform_weights
from uflviz.models.model import Model
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Spread, thin
from uflviz.optim.gradient_check import Problem
from uflviz.optim.lbfgs import Preconditioner
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import Batch, Descent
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

_GLANCE = 600  # rows that are enough to estimate means and curvatures


class SparseAutoencoder(Descent):
    name = "sparse autoencoder"
    terms = (
        Term("error", "error", "½ ⟨‖y − x‖²⟩", r"\frac{1}{2m}\sum_i \|y_i - x_i\|^2"),
        Term("weight_decay", "weight decay", "½ λ ‖W‖²", r"\frac{\lambda}{2}\|W\|^2"),
        Term("sparsity", "sparsity", "β Σ KL(ρ ‖ p)", r"\beta \sum_j \mathrm{KL}(\rho \,\|\, p_j)"),
    )

    def __init__(self, hidden: int, linear: bool = False) -> None:
        self.hidden, self.linear = hidden, linear

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, visible = data.train.x.shape
        numbers = self.hidden * (examples + 120 * visible)  # activations, and L-BFGS's vectors
        job = f"Training {self.hidden:,} units on {examples:,} examples of {visible:,} pixels"
        require_memory(4 * numbers, job, "Use fewer hidden units or smaller patches.")

    def initial(self, task: Task) -> Weights:
        return _random_weights(task.rng("start"), task.x.shape[1], self.hidden)

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        return sparse_cost(self._net(weights), batch[0], *_penalties(settings))

    def preconditioner(self, task: Task) -> Preconditioner:
        x, spread = thin(task.x, _GLANCE), task.once("spread", lambda: Spread.of(task.x))
        return lambda weights: sparse_inverse_hessian(
            self._net(weights), x, spread, *_penalties(task.settings)
        )

    def head_start(self, task: Task) -> Weights:
        x, weights = thin(task.x, _GLANCE), task.weights
        settled = with_settled_biases(self._net(weights), x, task.settings[RHO]).arrays()
        before, after = (self.cost(at, (x,), task.settings).total for at in (weights, settled))
        return settled if after < before / 2 else weights

    def _net(self, weights: Weights) -> Autoencoder:
        return Autoencoder(**weights, linear=self.linear)

    def revive(self, task: Task) -> Weights:
        """At zero weights the gradient is zero too, so a dead unit needs new random ones."""
        dead = dead_units(task.weights["W1"])
        fresh = _random_weights(task.rng("revive", task.iteration), task.x.shape[1], self.hidden)
        chosen = {"W1": dead[:, None], "W2": dead, "b1": dead, "b2": np.array(False)}
        return {name: np.where(chosen[name], fresh[name], task.weights[name]) for name in fresh}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return self._net(weights)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        x = rng.uniform(0.1, 0.9, (10, 9))
        weights = {name: w.astype(np.float64) for name, w in _random_weights(rng, 9, 3).items()}
        return [Problem(self.name, lambda at: self.cost(at, (x,), settings), weights)]


def _random_weights(rng: np.random.Generator, visible: int, hidden: int) -> Weights:
    return {
        "W1": uniform_weights(rng, hidden, visible),
        "W2": uniform_weights(rng, visible, hidden),
        "b1": np.zeros(hidden, np.float32),
        "b2": np.zeros(visible, np.float32),
    }


def _penalties(settings: Settings) -> tuple[float, float, float]:
    return settings[LAMBDA], settings[RHO], settings[BETA]
