"""The stage that trains an RBM by contrastive divergence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.models.dense import column_sums
from uflviz.models.model import Model
from uflviz.models.rbm import Contrast, Rbm
from uflviz.optim.updates import flush_tiny, momentum_update
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import ITERATIONS, LAMBDA
from uflviz.training.kinds import Count, Linear, Log, Switch
from uflviz.training.randomness import Randomness
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

T = TypeVar("T")

RATE = Setting(
    "rate",
    Log(1e-4, 1.0, zero=True),
    0.02,
    "The size of each update. Too small and the filters stay noise; too large and they saturate.",
    symbol="η",
    live=True,
)
MOMENTUM = Setting(
    "momentum",
    Linear(0.0, 0.99),
    0.9,
    "How much of the last update is kept. More forms the filters sooner, until they overshoot.",
    symbol="μ",
    live=True,
)
DECAY = replace(LAMBDA, default=2e-4)
K = Setting(
    "k",
    Count(1, 1000, slider_high=25),
    1,
    "Gibbs steps for each update. More cost time, and give filters that model the data better.",
    symbol="k",
    live=True,
)
PERSISTENT = Setting(
    "persistent",
    Switch(),
    False,
    "Keep the Gibbs chains between updates. The filters get broader, and the likelihood higher.",
)


@dataclass(frozen=True)
class Controls:
    """For each quantity, the setting that the stage reads it from, or its fixed value."""

    rate: Setting[float] | float = RATE
    momentum: Setting[float] | float = MOMENTUM
    decay: Setting[float] | float = DECAY
    k: Setting[int] | int = K
    persistent: Setting[bool] | bool = PERSISTENT
    batch: Setting[int] | int = BATCH
    iterations: Setting[int] | int = ITERATIONS


def _read(settings: Settings, control: Setting[T] | T) -> T:
    return settings[control] if isinstance(control, Setting) else control


class RbmStage(Stage):
    """Its weights are W (hidden, visible) and, if it has biases, b (visible) and c (hidden)."""

    terms = (Term("reconstruction_error", "reconstruction error"),)

    def __init__(
        self,
        hidden: int,
        controls: Controls | None = None,
        name: str = "RBM",
        randomness: Randomness | None = None,
    ) -> None:
        self.hidden, self.name = hidden, name
        self.controls, self.randomness = controls or Controls(), randomness or Randomness()

    def reads(self, setting: str) -> bool:
        controls = vars(self.controls).values()
        return any(isinstance(c, Setting) and c.name == setting for c in controls)

    def iterations(self, settings: Settings) -> int:
        return _read(settings, self.controls.iterations)

    def initial(self, task: Task) -> Weights:
        W = self.randomness.start(task, self.hidden, task.x.shape[1])
        return {"W": W, "b": np.zeros_like(W[0]), "c": np.zeros_like(W[:, 0])}

    def measure(self, task: Task) -> Metrics:
        x = task.x[:100]
        error = np.square(Rbm.of(task.weights).reconstruct(x) - x).sum() / len(x)
        return {"reconstruction_error": float(error)}

    def steps(self, task: Task) -> Iterator[Update]:
        settings, controls = task.settings, self.controls
        rate, decay = _read(settings, controls.rate), _read(settings, controls.decay)
        contrast = Contrast(_read(settings, controls.k))
        weights = {name: w.copy() for name, w in task.weights.items()}
        U = {name: task.carry.get(name, 0 * w).copy() for name, w in weights.items()}
        rbm, batches = (
            Rbm.of(weights),
            self.randomness.batches(task, _read(settings, controls.batch)),
        )
        for first in range(task.iteration, task.budget.stop, 10):
            span = range(first, min(first + 10, task.budget.stop))
            for iteration, rows in zip(span, batches, strict=False):
                sample = self.randomness.sampler(task, iteration, 0)
                v0, h0, v1, h1 = contrast.phases(rbm, task.x[rows], sample)
                g: dict[str, Array] = {
                    "W": (h1.T @ v1 - h0.T @ v0) / len(rows) + decay * rbm.W,
                    "b": column_sums(v1 - v0) / len(rows),
                    "c": column_sums(h1 - h0) / len(rows),
                }
                for name, w in weights.items():
                    momentum_update(w, U[name], rate * g[name], _read(settings, controls.momentum))
            flush_tiny(U["W"])
            now = {name: w.copy() for name, w in weights.items()}
            carry = {name: u.copy() for name, u in U.items()}
            yield Update(now, self.measure(replace(task, weights=now)), carry, len(span))

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return Rbm.of(weights)
