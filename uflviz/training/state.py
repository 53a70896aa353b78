"""One moment of training: all that is needed to show it, and to go on from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from uflviz.arrays import Weights
from uflviz.optim.stop import Stop
from uflviz.training.settings import Settings

Metrics = Mapping[str, float]


@dataclass(frozen=True)
class Event:
    """Something that a replay must repeat. L-BFGS forgets its curvature pairs at each."""

    step: int  # of the last state before it
    changes: Mapping[str, Any]  # empty when training only went on from a stored state
    resumed: bool = False  # a new generator began at that state, with nothing cached


@dataclass(frozen=True, repr=False)
class State:
    """One step of a run, which never changes. It needs no random state: see `Task.rng`."""

    settings: Settings
    weights: tuple[Weights, ...]  # an entry for each stage begun; the last is being trained
    step: int = 0  # counts the states of the whole run
    iteration: int = 0  # optimiser iterations or mini-batches of this stage
    budget: range = range(0)  # the iterations granted at the stage's start or at the last event
    seconds: float = 0.0  # training time so far
    metrics: Metrics = field(default_factory=dict)
    optimiser_state: Weights = field(default_factory=dict)  # momentum, chains, running means
    results: tuple[Metrics, ...] = ()  # an entry for each stage that has ended
    unresponsive: list[int] = field(default_factory=list)  # units; measured when a stage ends
    notice: str = ""  # something about this state that the user should be told
    event: Event | None = None  # what happened just before it
    stop: Stop | None = None  # why the stage ended here
    finished: bool = False  # and no stage follows

    def __repr__(self) -> str:
        metrics = "".join(f", {name} {value:.6g}" for name, value in self.metrics.items())
        return f"<State at step {self.step}, iteration {self.iteration}{metrics}>"

    @property
    def stage(self) -> int:
        return len(self.weights) - 1

    @property
    def budget_used(self) -> float:
        if self.stop or not self.budget:
            return 1.0
        return (self.iteration - self.budget.start) / len(self.budget)
