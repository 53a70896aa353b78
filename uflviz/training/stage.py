"""A stage trains one set of weights. An experiment is a list of stages."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout, Split
from uflviz.layers.model import Model
from uflviz.optim.gradient_check import Problem
from uflviz.optim.stop import Stop
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.settings import Settings
from uflviz.training.state import Metrics

T = TypeVar("T")


@dataclass(frozen=True)
class Term:
    """A curve in the window: a term of the cost, or another metric."""

    metric: str
    label: str
    formula: str = ""  # a term of the cost has one, in Unicode; other metrics have none
    latex: str = ""  # the same for the Explain page, in matplotlib's mathtext


@dataclass(frozen=True)
class Task:
    """What a stage works from. Its settings are fixed: a change brings a new task."""

    data: Dataset
    x: Array  # the stage's inputs, from `Stage.inputs`
    below: Model | None  # what the earlier stages have learned
    settings: Settings
    seed: tuple[int, int]  # the run's seed and the stage's index
    weights: Weights = field(default_factory=dict)
    optimiser_state: Weights = field(default_factory=dict)
    iteration: int = 0
    budget: range = range(0)  # training ends when the iteration reaches its stop
    cache: dict[str, Any] = field(default_factory=dict)

    @property
    def starts_budget(self) -> bool:
        """Whether the stage has just begun, or been given a new budget, as by a change of settings.

        This is the one moment at which momentum is reset. Momentum that was gathered under a bad
        setting would go on doing harm.
        """
        return self.iteration == self.budget.start

    def rng(self, purpose: str, *counters: int) -> np.random.Generator:
        """Return a generator that the arguments determine, so no random state need be stored."""
        entropy = [*self.seed, zlib.crc32(purpose.encode()), *counters]
        return np.random.Generator(np.random.SFC64(entropy))

    def once(self, name: str, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached across changes of settings. It must depend only on `x`."""
        if name not in self.cache:
            self.cache[name] = compute()
        return cast(T, self.cache[name])


@dataclass(frozen=True)
class Update:
    """One step of a stage. Its arrays become read-only, so yield copies of working buffers."""

    weights: Weights
    metrics: Metrics
    optimiser_state: Weights = field(default_factory=dict)
    iterations: int = 1  # how many of the budget it used
    notice: str = ""
    stop: Stop | None = None  # ends the stage before its budget does


class Stage(ABC):
    """How one set of weights is trained. All that changes is in the task and the updates."""

    name: str
    terms: Sequence[Term]
    carries_over = True  # whether chains, running means and the like outlive a live change

    def applies_to(self, layout: Layout) -> bool:
        """Return whether such data needs this stage. A classifier may be left out, for example."""
        return True

    def reads(self, setting: str) -> bool:
        """Return whether a change of this live setting concerns the stage."""
        return True

    def iterations(self, settings: Settings) -> int:
        """Return the length of the stage's budget."""
        return settings[ITERATIONS]

    def validate(self, data: Dataset, settings: Settings) -> None:  # noqa: B027
        """Raise InputError, before any training, if the settings do not suit the data."""

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        """Return the rows that the stage learns from."""
        return data.train.x if below is None else below.encode(data.train.x)

    def judged_on(self, data: Dataset, settings: Settings) -> tuple[str, Split]:
        """Return the split that shows how well the stage has learned, after its name."""
        return ("test", data.test) if data.test else ("training", data.train)

    @abstractmethod
    def initial(self, task: Task) -> Weights:
        """Return the weights to start from."""

    @abstractmethod
    def measure(self, task: Task) -> Metrics:
        """Return the metrics of the task's weights, before any step."""

    @abstractmethod
    def steps(self, task: Task) -> Iterator[Update]:
        """Yield updates from the task's weights and optimiser state, until its budget ends."""

    def revive(self, task: Task) -> Weights:
        """Return the weights to go on from when a live setting has changed."""
        return task.weights

    def target_activity(self, settings: Settings) -> float | None:
        """Return the mean activation that this stage pushes each unit toward, if it has one."""
        return None

    def results(self, task: Task) -> Metrics:
        """Return final figures, such as test accuracy. Their time is not training time."""
        return {}

    @abstractmethod
    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        """Return all that has been learned up to and including this stage."""

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """Return small instances of the stage's smooth costs, for the gradient check."""
        return []


class BorrowsFilters(Stage):
    """A first stage that can take the filters of a run of any other experiment."""

    @abstractmethod
    def settings_for(self, filters: Array) -> Mapping[str, object]:
        """Return the settings that filters (units, *shape) call for, or raise InputError."""

    @abstractmethod
    def borrowed(self, filters: Array, task: Task) -> Weights:
        """Return the stage's weights, with these filters in place of its own."""


def model_of(
    stages: Sequence[Stage], weights: Sequence[Weights], settings: Settings, layout: Layout
) -> Model | None:
    """Return the model after as many stages as there are weights for."""
    model = None
    for stage, own in zip(stages, weights, strict=False):
        model = stage.model(own, settings, layout, model)
    return model
