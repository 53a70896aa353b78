"""Which part of the run is shown: the step, the stage, the unit and the example."""

from dataclasses import dataclass

from uflviz.methods.shared.diagram import first_example
from uflviz.reports.arrangement import PLAIN, Arrangement
from uflviz.run import Run
from uflviz.training.scene import Probe, Scene
from uflviz.training.state import State


@dataclass
class Selection:
    """Panels set its fields, and all of them follow at the next frame. It never changes the run."""

    run: Run
    arrangement: Arrangement = PLAIN  # of the mosaic
    past: int | None = None  # the step shown, if it is not the newest
    stage: int | None = None  # the stage shown, if it is not that step's own
    unit: int = 0
    example: int = 0
    patch: tuple[int, int, int] | None = None  # a photo, top and left that replace the example

    def __post_init__(self) -> None:
        if dataset := self.run.source.loaded:
            self.example = first_example(dataset)

    @property
    def probe(self) -> Probe:
        return Probe(self.example, unit=self.unit, patch=self.patch)

    def show_example(self, example: int) -> None:
        self.example, self.patch = example, None

    @property
    def state(self) -> State:
        """The state of the step on screen, with all its stages."""
        return self.run.state if self.past is None else self.run.history.snapshot_at(self.past)

    def scene(self, state: State) -> Scene:
        """Return the scene of a state, without the stages after the selected one."""
        scene = self.run.scene(state)
        return scene if self.stage is None else scene.after_stage(self.stage)

    def featured_stage(self, state: State) -> int:
        """Return the stage whose filters and curves show. A finished run ends on its main stage."""
        main = self.run.experiment.main_stage if state.finished else None
        chosen = main if self.stage is None else self.stage
        return state.stage if chosen is None else min(chosen, state.stage)

    def moment(self, stage: int | None = None) -> Run:
        """Return a copy of the run that ends at the step on screen, or with an earlier `stage`."""
        run = self.run.copy()
        if self.past is not None:
            run.rewind(self.past)
        if stage is not None and stage < run.state.stage:
            run.rewind(run.history.of_stage(stage)[-1].step)
        return run

    def show_step(self, step: int | None) -> None:
        """Select a step and its own stage. None follows the newest step, and so does that step."""
        self.past = None if step is None or step >= self.run.state.step else step
        self.stage = None

    def show_next(self) -> None:
        """Select the next state that the history has kept."""
        later = [kept.step for kept in self.run.history.snapshots if kept.step > (self.past or 0)]
        self.past = later[0] if len(later) > 1 else None
