"""The parts for an experiment of your own, in a file outside the package.

The file sets `EXPERIMENT`. `uflviz train mine.py`, `open`, `check` and `sweep` take it, as does
`uflviz.train`. Most experiments subclass `Learner`; `Descent` and `Stage` give more control.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from uflviz.analysis.diagram.parts import Example, Layer, Network
from uflviz.analysis.pages import Chart, Page, Series, Table, Tiles
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout, Recipe
from uflviz.errors import InputError
from uflviz.layers.dense import sigmoid, uniform_weights
from uflviz.layers.model import Model
from uflviz.methods.shared.reconstruction import (
    RECONSTRUCTIONS,
    SQUARED_ERROR,
    reconstruction_results,
    reconstruction_verdict,
)
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, LAMBDA, PATCH
from uflviz.training.descent import Batch, Descent
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset, View
from uflviz.training.kinds import Choice, Count, Linear, Log, PerLayer, Switch
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.scene import Probe, Scene
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics
from uflviz.training.verdict import Verdict

__all__ = [
    "EXAMPLES",
    "HIDDEN",
    "ITERATIONS",
    "LAMBDA",
    "PATCH",
    "RECONSTRUCTIONS",
    "SQUARED_ERROR",
    "Array",
    "Batch",
    "Capability",
    "Chart",
    "Choice",
    "Cost",
    "Count",
    "Descent",
    "Example",
    "Experiment",
    "Explanation",
    "InputError",
    "Layer",
    "Layout",
    "Learner",
    "Lesson",
    "Linear",
    "Log",
    "Metrics",
    "Model",
    "Network",
    "Page",
    "PerLayer",
    "Preset",
    "Probe",
    "Problem",
    "Recipe",
    "Scene",
    "Series",
    "Setting",
    "Settings",
    "Stage",
    "Switch",
    "Table",
    "Task",
    "Term",
    "Tiles",
    "Update",
    "Verdict",
    "View",
    "Weights",
    "optimiser_settings",
    "reconstruction_results",
    "reconstruction_verdict",
    "sigmoid",
    "uniform_weights",
]


class Learner(Descent):
    """An autoencoder of any kind. You write `start`, `encode`, `decode` and `cost`.

    Examples are rows. The first array that `start` returns holds the filters, one in each row.
    """

    @abstractmethod
    def start(self, visible: int, hidden: int, rng: np.random.Generator) -> Weights:
        """Return the random starting weights, by name."""

    @abstractmethod
    def encode(self, weights: Weights, x: Array, settings: Settings) -> Array:
        """Return the codes of x, as (examples, hidden)."""

    @abstractmethod
    def decode(self, weights: Weights, h: Array) -> Array:
        """Return what the codes h stand for, as (examples, visible)."""

    def initial(self, task: Task) -> Weights:
        weights = self.start(task.x.shape[1], task.settings[HIDDEN], task.rng("start"))
        return {name: np.asarray(array, np.float32) for name, array in weights.items()}

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return _Learned(self, weights, settings)

    def results(self, task: Task) -> Metrics:
        return reconstruction_results(_Learned(self, task.weights, task.settings), task)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """Return a small problem on which to check the gradient.

        The limit allows for kinks, such as a ReLU's, near which the differences are coarse.
        """
        x = rng.uniform(0, 1, (5, 4))
        weights = {name: rng.normal(0, 0.5, w.shape) for name, w in self.start(4, 8, rng).items()}
        return [Problem(self.name, lambda at: self.cost(at, (x,), settings), weights, 1e-7)]


@dataclass(frozen=True)
class _Learned(Model):
    learner: Learner
    weights: Weights
    settings: Settings

    def filters(self) -> Array:
        return next(iter(self.weights.values()))

    def encode(self, x: Array) -> Array:
        return self.learner.encode(self.weights, x, self.settings)

    def decode(self, codes: Array) -> Array:
        return self.learner.decode(self.weights, codes)

    def arrays(self) -> Weights:
        return self.weights
