"""The record of a run: an experiment, its data source, its timeline and its starting weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.data.origin import Origin
from uflviz.optim.stop import Stop
from uflviz.runs.history import History
from uflviz.runs.source import DataSource
from uflviz.runs.timeline import Timeline
from uflviz.training.experiment import Experiment
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage
from uflviz.training.state import State
from uflviz.training.steering import Steering
from uflviz.training.trainer import Trainer
from uflviz.training.verdict import final_results


@dataclass(frozen=True)
class StartingWeights:
    """Imported weights, in place of a random start. Training begins at the last stage given."""

    stages: tuple[Weights, ...]
    file: Path | None
    remark: str = ""  # what was unusual in that file


@dataclass(eq=False, repr=False)
class Record:
    """What reports, exports and sweeps work on. Users get it as `uflviz.Run`, which does more."""

    experiment: Experiment
    preset: str
    source: DataSource
    timeline: Timeline
    start: StartingWeights | None = None

    @classmethod
    def new(
        cls,
        experiment: Experiment,
        preset: str | None,
        settings: Settings,
        seed: int,
        origin: Origin,
        after: "Record | None" = None,
    ) -> Self:
        """Check the settings, read the data, and check the two together. Nothing is trained.

        If it comes `after` a run with the same examples, they are not read again. If only live
        settings differ from that run's, it also starts from the same imported weights.
        """
        experiment.stages(settings)  # refuses settings that conflict, before the data is read
        recipe, start = experiment.recipe(settings), None
        old = after.source if after else None
        if after and old and old.origin is origin and (old.seed, old.recipe) == (seed, recipe):
            source = replace(old) if old.loaded else DataSource.read(origin, recipe, seed)
            if all(settings.declared[name].live for name in settings.changes_from(after.settings)):
                start = after.start
        else:
            source = DataSource.read(origin, recipe, seed)
        settings = settings.suited_to(source.load())
        record = cls(experiment, experiment.preset(preset).name, source, Timeline(settings), start)
        record.validate()
        return record

    @classmethod
    def of(cls, other: "Record") -> Self:
        return cls(other.experiment, other.preset, other.source, other.timeline, other.start)

    def copy(self) -> Self:
        """Return the run as it is now. The copy stays unchanged while this one trains."""
        return replace(self, source=replace(self.source), timeline=self.timeline.copy())

    def validate(self) -> None:
        """Raise InputError if the settings do not suit the data."""
        for stage in self.stages:
            stage.validate(self.source.load(), self.settings)

    @cached_property
    def stages(self) -> Sequence[Stage]:
        every = self.experiment.stages(self.settings)
        return [stage for stage in every if stage.applies_to(self.layout)]

    @property
    def seed(self) -> int:
        return self.source.seed

    @property
    def layout(self) -> Layout:
        return self.source.layout

    @property
    def settings(self) -> Settings:
        """The present settings, by name: `run.settings["lambda"]`."""
        return self.timeline.settings

    @property
    def history(self) -> History:
        """The path so far. Its `rows` have each step's `metrics`, `iteration` and `seconds`."""
        return self.timeline.history

    @property
    def state(self) -> State:
        """The latest moment: its `step`, `stage`, `metrics`, and `weights` for each stage."""
        return self.timeline.state

    @property
    def finished(self) -> bool:
        """Whether the last stage has ended."""
        return self.timeline.finished

    @property
    def stop_reason(self) -> Stop:
        return self.state.stop if self.state.finished and self.state.stop else Stop.CANCELLED

    def step(self) -> State:
        """Train one step. A finished run gets a new budget."""
        return self.timeline.step(self._training)

    def steps(self, until: int | None = None) -> Iterator[State]:
        """Yield a state for each step, until the run finishes or reaches step `until`."""
        replay = self.timeline.replay
        ends = [end for end in (until, replay.end if replay else None) if end is not None]
        while not self.finished and all(len(self.history.rows) <= end for end in ends):
            yield self.step()

    def _training(self, steering: Steering, state: State | None) -> Iterator[State]:
        *below, given = self.start.stages if self.start else (None,)
        trainer = Trainer(self.stages, self.source.load(), self.seed)
        return trainer.states(steering, state, given, tuple(filter(None, below)))

    def scene(self, state: State | None = None) -> Scene:
        """Return one moment of the run, by default the latest, for views to look at."""
        state, kept = state or self.state, self.history.snapshots
        return Scene(self.stages, state, self.layout, self.seed, self.source.loaded, kept)

    @property
    def filters(self) -> Array:
        """The filters, (units, *the shape of an example), upright and unscaled."""
        return self.scene().filters.copy()

    @property
    def learns_edges(self) -> bool:
        return self.experiment.learns_edges(self.layout)

    def results(self) -> dict[str, float]:
        """Return the stages' final figures, and the counts of dead units and edge detectors."""
        results = final_results(scene := self.scene())
        if "cost" in scene.state.metrics:
            results["cost"] = scene.state.metrics["cost"]
        results |= {"units": len(scene.filters), "dead_units": int(scene.dead.sum())}
        if self.learns_edges:
            results["edge_detectors"] = int(scene.census.edges.sum())
        return results
