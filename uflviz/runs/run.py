"""A run: an experiment, its settings and data, and all that training has made of them."""

import os
import weakref
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from uflviz.analysis.pages import Page
from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.data.prepare import Origin, Source, prepare
from uflviz.errors import InputError, TrainingError
from uflviz.files import as_path
from uflviz.optim.stop import Stop
from uflviz.reports.arrangement import Arrangement
from uflviz.reports.verdict import Verdict, judge
from uflviz.reports.views import find_view
from uflviz.runs.history import BRANCH_BOUND, History
from uflviz.training.experiment import Experiment
from uflviz.training.scene import Probe, Scene
from uflviz.training.settings import Settings
from uflviz.training.state import Event, State
from uflviz.training.trainer import Trainer

IN_MEMORY = np.empty(0)  # the source of a reopened run whose data was never in a file


class DataMissing(InputError):
    """A saved run's data has moved or changed. `Run.relocate` takes its new place."""


@dataclass(frozen=True)
class Script:
    """What a replay has to repeat."""

    events: Mapping[int, Event]  # by step
    end: int  # the last step


@dataclass(eq=False, repr=False)
class Run:
    """Make one with `uflviz.start`, `uflviz.train` or `uflviz.load`."""

    experiment: Experiment
    preset: str
    settings: Settings  # those wanted now; each state holds those that it was made with
    seed: int
    origin: Origin
    layout: Layout
    loaded: Dataset | None = None  # a reopened run loads its data when that is first needed
    history: History = field(default_factory=History)
    branches: list[History] = field(default_factory=list)  # the paths left by rewinding
    given: Weights | None = None  # imported weights, in place of a random start
    given_below: tuple[Weights, ...] = ()  # if those are a later stage's: the earlier stages'
    given_file: Path | None = None  # where they came from
    given_remark: str = ""  # what was unusual in that file
    script: Script | None = None  # until a replay ends, or is steered or rewound
    woken: bool = False  # by `resume`, until the next step

    def __post_init__(self) -> None:
        self.stages = self.experiment.stages(self.settings)
        self._live: Iterator[State] | None = None

    def __repr__(self) -> str:
        return f"<Run of {self.experiment.name}, {self.preset}: {len(self.history.rows)} steps>"

    def __reduce__(self) -> tuple[Any, ...]:
        from uflviz.runs.storage import for_pickle

        return for_pickle(self)

    # Training

    @property
    def dataset(self) -> Dataset:
        return self.load_data()

    def load_data(self) -> Dataset:
        """The run's examples. Raises DataMissing if they have moved or changed."""
        if self.loaded is None:
            remedy = "Give its place with --data PATH, or run.relocate(data) in Python."
            if self.origin.source is IN_MEMORY:
                raise DataMissing(f"This run's data was an array, which is not saved. {remedy}")
            try:
                self.loaded = self._same_data(self.origin)
            except InputError as error:
                raise DataMissing(
                    f"This run's data has moved or changed. {error} {remedy}"
                ) from None
        return self.loaded

    def find_data(self) -> Dataset | None:
        """Load the data if it is at hand. Much can be shown from the weights alone."""
        with suppress(DataMissing):
            self.load_data()
        return self.loaded

    def relocate(self, data: str | os.PathLike[str] | Source, variable: str | None = None) -> None:
        """Take the data from a new place. Raises InputError if it is not the same data."""
        source = as_path(data).absolute() if isinstance(data, str | os.PathLike) else data
        origin = replace(self.origin, source=source, variable=variable or self.origin.variable)
        self.loaded, self.origin = self._same_data(origin), origin

    def _same_data(self, origin: Origin) -> Dataset:
        # As it was prepared then, whatever would be mended today.
        recipe = replace(self.experiment.recipe(self.settings), mend=self.layout.mended is not None)
        dataset = prepare(origin, recipe, self.seed)
        if dataset.layout.fingerprint != self.layout.fingerprint:
            name = origin.source if isinstance(origin.source, Path) else "The data"
            raise DataMissing(
                f"{name} does not hold the examples that this run was trained on "
                f"({self.layout.description})."
            )
        return dataset

    def steer(self, **changes: object) -> None:
        """Change live settings, from any thread. The next step uses them."""
        self._change(changes, budgets=())

    def resume(self, **changes: object) -> None:
        """Go on from the present state as a reopened run does, even if it has finished.

        Live settings may change, and so may `iterations` and `epochs`, which count from here.
        """
        self._change(changes, budgets=("iterations", "epochs"))
        self._live, self.woken = None, True

    def _change(self, changes: Mapping[str, object], budgets: tuple[str, ...]) -> None:
        settings = self.settings.changed(changes)
        changed = settings.changes_from(self.settings)
        for name in changed:
            if not (settings.declared[name].live or name.endswith(budgets)):
                raise InputError(f"{name} cannot change during a run. Start a new one.")
        if changed:
            self.settings, self.script = settings, None

    @property
    def finished(self) -> bool:
        """Whether there is nothing to train until a setting changes."""
        if not self.history.snapshots or self.woken or self.script:
            return False
        return self.state.finished and not self.settings.changes_from(self.state.settings)

    def step(self) -> State:
        """Train one step. A finished run gets a new budget."""
        script = self.script
        if script and (event := script.events.get(len(self.history.rows) - 1)):
            self.settings = self.settings.changed(event.changes)
            self._live = None if event.resumed else self._live
        # Put back only after the step has worked, because an exception ends a generator.
        live, self._live = self._live or self._states(), None
        state = next(live)
        self._live = None if state.finished else live
        self.history.record(state)
        self.woken = False
        if script and state.step >= script.end:
            self.script = None
        return state

    def steps(self, until: int | None = None) -> Iterator[State]:
        """Train until finished, or up to that step, a state at a time. Leaving is a pause."""
        ends = [end for end in (until, self.script.end if self.script else None) if end is not None]
        while not self.finished and all(len(self.history.rows) <= end for end in ends):
            yield self.step()

    def train(self, until: int | None = None) -> Self:
        """Train until finished, or up to that step. Raise TrainingError if it blows up before."""
        for _ in self.steps(until):
            pass
        if self.state.stop is Stop.NOT_FINITE and self.state.step != until:
            raise TrainingError(self.state.notice)
        return self

    def _states(self) -> Iterator[State]:
        trainer = Trainer(self.stages, self.load_data(), self.seed)
        start = self.state if self.history.snapshots else None
        run = weakref.proxy(self)  # a cycle would keep a dropped run's data until a collection
        return trainer.states(lambda: run.settings, start, self.given, self.given_below)

    def rewind(self, step: int) -> None:
        """Go back to the last kept state at or before `step`. The old path joins `branches`."""
        state = self.history.snapshot_at(step)
        if state is not self.state:
            self.branches.append(self.history.until(state))
            self.switch(len(self.branches) - 1)

    def switch(self, branch: int) -> None:
        """Swap the present path with one of `branches`."""
        if branch not in range(-len(self.branches), len(self.branches)):
            raise InputError(f"There is no branch {branch}. This run has {len(self.branches)}.")
        self.history, self.branches[branch] = self.branches[branch], self.history
        self.settings, self._live, self.script, self.woken = self.state.settings, None, None, False
        for left in self.branches:
            left.thin(BRANCH_BOUND / len(self.branches))

    def copy(self) -> "Run":
        """The run as it is now, which goes on unchanged while this one trains."""
        history, *branches = map(History.copy, (self.history, *self.branches))
        return replace(self, history=history, branches=branches)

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
        state, kept = state or self.state, self.history.snapshots
        return Scene(self.stages, state, self.layout, self.seed, self.loaded, kept)

    @property
    def filters(self) -> Array:
        """(units, height, width[, 3]), upright and unscaled."""
        return self.scene().filters.copy()

    @property
    def learns_edges(self) -> bool:
        return self.experiment.learns_edges(self.layout)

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

    def encode(self, x: ArrayLike, layer: int | None = None) -> Array:
        """The codes of the examples, in the top hidden layer or in `layer`, counted from 1."""
        layers = self.scene().model.layers(self.layout.rows(x, self.find_data))
        if layer is None:
            return layers[-1]
        if layer not in range(1, len(layers) + 1):
            raise InputError(f"There is no layer {layer}. Choose from 1 to {len(layers)}.")
        return layers[int(layer) - 1]

    def reconstruct(self, x: ArrayLike) -> Array:
        """What the model makes of the examples: in their shape, and in prepared units."""
        rows = self.layout.rows(x, self.find_data)
        return self.scene().model.reconstruct(rows).reshape(np.shape(x))

    def predict(self, x: ArrayLike) -> Array:
        """The most probable label of each example, in the user's own labels."""
        best = self.scene().model.probabilities(self.layout.rows(x, self.find_data)).argmax(1)
        assert self.layout.classes is not None  # a classifier refuses data without labels
        labels: Array = self.layout.classes[best]
        return labels

    def report(self, view: str, example: int = 0, unit: int = 0) -> Page:
        """One of the experiment's pages of findings, by name."""
        found = find_view(self.experiment, view)
        dataset, units = self.find_data(), len(self.filters)
        if unit not in range(units):
            raise InputError(f"There is no such unit. This run has {units:,}.")
        if dataset and example not in range(len(dataset.train.x)):
            raise InputError(f"There is no such example. This run has {len(dataset.train.x):,}.")
        try:
            return found.page(self.scene(), Probe(example, unit=unit))
        except InputError:
            self.load_data()  # if the data is what it lacked, this says what to do
            raise

    def verdict(self, state: State | None = None) -> Verdict:
        """What the filters amount to, and the settings that should mend them if they are poor."""
        scene = self.scene(state)
        found = judge(self.experiment, self.history, scene, self.given is not None)
        remark = "" if scene.state.step else self.given_remark
        return replace(found, text=f"{remark} {found.text}".strip())

    # Files

    def save(self, path: str | os.PathLike[str]) -> None:
        from uflviz.runs.storage import save

        save(self, as_path(path))

    def export(
        self,
        path: str | os.PathLike[str],
        order: str = "unit",
        per_tile: bool = True,
        tint: bool = False,
    ) -> None:
        """Write what the suffix names, such as `weights.jpg`. The options arrange a mosaic."""
        from uflviz.exchange.export import export

        export(self, as_path(path), Arrangement(order, per_tile, tint))
