"""A run: an experiment, its settings and data, and all that training has made of them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from uflviz.analysis.pages import Page
from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.data.prepare import Origin, prepare
from uflviz.errors import InputError, TrainingError
from uflviz.optim.stop import Stop
from uflviz.runs.history import History
from uflviz.training.experiment import Capability, Experiment
from uflviz.training.scene import Probe, Scene
from uflviz.training.settings import Settings
from uflviz.training.state import State
from uflviz.training.trainer import Trainer


@dataclass(eq=False, repr=False)
class Run:
    """Make one with `uflviz.start`, `uflviz.train` or `uflviz.load`."""

    experiment: Experiment
    preset: str
    settings: Settings  # those wanted now; each state holds those that it was made with
    seed: int
    origin: Origin
    layout: Layout
    dataset: Dataset | None = None  # a reopened run loads it when it is first needed
    history: History = field(default_factory=History)
    branches: list[History] = field(default_factory=list)  # the paths left by rewinding
    given: Weights | None = None  # imported weights, in place of a random start

    def __post_init__(self) -> None:
        self.stages = self.experiment.stages(self.settings)
        self._live: Iterator[State] | None = None

    def __repr__(self) -> str:
        return f"<Run of {self.experiment.name}, {self.preset}: {len(self.history.rows)} steps>"

    # Training

    def load_data(self) -> Dataset:
        if self.dataset is None:
            self.dataset = prepare(self.origin, self.experiment.recipe(self.settings), self.seed)
        return self.dataset

    def steer(self, **changes: object) -> None:
        """Change live settings, from any thread. The next step uses them."""
        settings = self.settings.changed(changes)
        for name in settings.changes_from(self.settings):
            if not settings.declared[name].live:
                raise InputError(f"{name} cannot change during a run. Start a new one.")
        self.settings = settings

    @property
    def finished(self) -> bool:
        """Whether there is nothing to train until a setting changes."""
        if not self.history.snapshots:
            return False
        return self.state.finished and not self.settings.changes_from(self.state.settings)

    def step(self) -> State:
        """Train one step. A finished run gets a new budget."""
        # Put back only after the step has worked, because an exception ends a generator.
        live, self._live = self._live or self._states(), None
        state = next(live)
        self._live = None if state.finished else live
        self.history.record(state)
        return state

    def steps(self) -> Iterator[State]:
        """Train until finished, a state at a time. Leaving the loop is a pause."""
        while not self.finished:
            yield self.step()

    def train(self) -> Self:
        """Train until finished; raise TrainingError if the numbers blow up."""
        for _ in self.steps():
            pass
        if self.state.stop is Stop.NOT_FINITE:
            raise TrainingError(self.state.notice)
        return self

    def _states(self) -> Iterator[State]:
        trainer = Trainer(self.stages, self.load_data(), self.seed)
        start = self.state if self.history.snapshots else None
        return trainer.states(lambda: self.settings, start, self.given)

    def rewind(self, step: int) -> None:
        """Go back to the last kept state at or before `step`. The old path joins `branches`."""
        state = self.history.snapshot_at(step)
        if state is not self.state:
            self.branches.append(self.history.until(state))
            self.switch(len(self.branches) - 1)

    def switch(self, branch: int) -> None:
        """Swap the present path with one of `branches`."""
        self.history, self.branches[branch] = self.branches[branch], self.history
        self.settings, self._live = self.state.settings, None

    def copy(self) -> "Run":
        """The run as it is now, which goes on unchanged while this one trains."""
        history = self.history.until(self.state) if self.history.snapshots else History()
        return replace(self, history=history, branches=list(self.branches))

    # What it has learned

    @property
    def state(self) -> State:
        if not self.history.snapshots:
            raise InputError("This run has not begun. Call step() or train() first.")
        return self.history.snapshots[-1]

    @property
    def stop_reason(self) -> Stop:
        return self.state.stop if self.state.finished and self.state.stop else Stop.CANCELLED

    def scene(self, state: State | None = None) -> Scene:
        return Scene(self.stages, state or self.state, self.layout, self.seed, self.dataset)

    @property
    def filters(self) -> Array:
        """(units, height, width[, 3]), upright and unscaled."""
        return self.scene().filters

    @property
    def learns_edges(self) -> bool:
        return self.layout.patches and Capability.LEARNS_EDGES in self.experiment.capabilities

    def results(self) -> dict[str, float]:
        """The stages' final figures, and the count of dead units and of edge detectors."""
        results = {name: value for own in self.state.results for name, value in own.items()}
        if "cost" in self.state.metrics:
            results["cost"] = self.state.metrics["cost"]
        filters = self.filters
        results |= {"units": len(filters), "dead_units": int(dead_units(filters).sum())}
        if self.learns_edges:
            results["edge_detectors"] = int(Census.of(filters).edges.sum())
        return results

    def encode(self, x: ArrayLike) -> Array:
        """The codes of the examples, a row each."""
        return self.scene().model.encode(self.layout.rows(x))

    def reconstruct(self, x: ArrayLike) -> Array:
        """What the model makes of the examples, in their shape."""
        return self.scene().model.reconstruct(self.layout.rows(x)).reshape(np.shape(x))

    def predict(self, x: ArrayLike) -> Array:
        """The most probable label of each example, in the user's own labels."""
        best = self.scene().model.probabilities(self.layout.rows(x)).argmax(1)
        assert self.layout.classes is not None  # a classifier refuses data without labels
        labels: Array = self.layout.classes[best]
        return labels

    def report(self, view: str, example: int = 0) -> Page:
        """One of the experiment's pages of findings, by name."""
        views = {known.name: known for known in self.experiment.views}
        if view not in views:
            raise InputError(f"There is no report {view}. This run has: {', '.join(views)}.")
        self.load_data()
        return views[view].page(self.scene(), Probe(example))

    # Files

    def save(self, path: str | os.PathLike[str]) -> None:
        from uflviz.runs.storage import save

        save(self, Path(path))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write what the suffix names, such as `weights.jpg`."""
        from uflviz.runs.export import export

        export(self, Path(path))
