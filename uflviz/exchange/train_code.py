"""Train with the user's own cost function, beside the reference, under the same plain L-BFGS."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from uflviz import progress
from uflviz.analysis.pages import Chart, Page, Series, Tiles
from uflviz.analysis.units import Census
from uflviz.arrays import Array, Weights
from uflviz.errors import InputError
from uflviz.exchange.check_code import Caller, Checked
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.code_process import CodeFailed, CodeProcess
from uflviz.exchange.export import export_tiles
from uflviz.optim.lbfgs import Iterate
from uflviz.optim.stop import Stop
from uflviz.process import single_threaded_blas
from uflviz.runs.options import Request
from uflviz.runs.record import Record
from uflviz.training.assignment import Assignment, Case, Given, minimised
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.experiment import Experiment
from uflviz.training.scene import Scene

_CALL_SECONDS = 300.0  # a loop over all the examples may take a minute
_STUCK = "L-BFGS found no way down, which happens when a gradient does not belong to its cost."


@dataclass(frozen=True)
class Learner:
    """How far one of the two functions has come."""

    title: str
    filters: Array  # (units, pixels)
    costs: tuple[float, ...] = ()
    stop: Stop | None = None

    def after(self, step: tuple[Array, Iterate] | None) -> "Learner":
        if step is None:
            return self
        filters, point = step
        return Learner(self.title, filters, (*self.costs, point.cost.total), point.stop)


@dataclass(frozen=True)
class SideBySide:
    """One moment of both trainings."""

    scene: Scene = field(repr=False)  # of the run that gave their start and their data
    counts_edges: bool
    yours: Learner
    reference: Learner
    finished: bool = False

    def tiles(self, learner: Learner) -> Tiles:
        layout, filters = self.scene.layout, learner.filters.astype(np.float32)
        if (whitening := layout.preparation.whitening) is not None:
            filters = filters @ whitening
        tiles = Tiles.of_filters(filters.reshape(-1, *layout.shape), layout, learner.title)
        return replace(tiles, columns=self.scene.model.map_columns)

    def page(self) -> Page:
        both = self.yours, self.reference
        yours, ours = (
            Series(x.title, np.arange(len(x.costs)) + 1, np.array(x.costs)) for x in both
        )
        curves = [yours, replace(ours, style="dashed")]  # so that it does not hide a right one
        positive = all(cost > 0 for learner in both for cost in learner.costs)
        chart = Chart("The cost, as each computes it", "iteration", "cost", curves, log_y=positive)
        lines = [self._sentence(learner) for learner in both if learner.costs]
        lines += [_STUCK] * (self.finished and self.yours.stop is Stop.NO_PROGRESS)
        return Page("\n".join(lines), [[*map(self.tiles, both), chart]])

    def _sentence(self, learner: Learner) -> str:
        said = f"{learner.title}: cost {learner.costs[-1]:.6g} at iteration {len(learner.costs):,}."
        if not (self.finished and self.counts_edges):
            return said
        tiles = self.tiles(learner)
        edges = Census.of(tiles.pictures, tiles.dead).edges
        return f"{said} {edges.sum()} of {len(edges)} units are edge detectors."

    def export(self, path: Path) -> None:
        """Write the mosaic of the filters that the user's function has learned."""
        export_tiles(self.tiles(self.yours), path)


def run_for_assignment(experiment: Experiment, assignment: Assignment, request: Request) -> Record:
    """Return a new run whose settings suit the assignment. The request's changes win."""
    preset, changes, seed, origin = request
    if not assignment.suits(request.settings(experiment)):
        preset = assignment.preset
    settings = experiment.defaults(preset).changed({**assignment.lighter, **changes})
    if not assignment.suits(settings):
        raise InputError(f"These settings are not those of the {assignment.title}.")
    return Record.new(experiment, preset, settings, seed, origin)


def train_code(run: Record, code: CodeFile, checked: Checked) -> Iterator[SideBySide]:
    """Yield both trainings after each iteration. Any stages before the last are uflviz's own."""
    for state in run.steps():
        if state.stage + 1 == len(run.stages):
            break
        progress.report(f"Training {run.stages[state.stage].name}", state.budget_used)
    scene, diagnosis = run.scene(), checked.diagnosis
    assignment, start = diagnosis.assignment, scene.model.filters()
    learners = Learner("Your code", start), Learner("The reference", start)
    both = SideBySide(scene, run.learns_edges, *learners)
    yield both
    with closing(CodeProcess(code.path, checked.function)) as process, single_threaded_blas():
        caller = Caller(process, assignment, checked.first_label)

        def yours(weights: Weights, given: Given) -> tuple[float, Weights]:
            cost, gradient = caller(Case(weights, given), diagnosis.reads, _CALL_SECONDS)
            # A gradient that is packed wrongly stays wrong, as it would for the user's optimiser.
            packing = diagnosis.reads if assignment.packed else diagnosis.writes
            return cost, packing.unpack(gradient, weights)

        def reference(weights: Weights, given: Given) -> tuple[float, Weights]:
            return assignment.reference(weights, given, ())

        def with_yours(case: Case, iterations: int) -> Iterator[Iterate]:
            return minimised(yours, replace(case, given=caller.prepared(case.given)), iterations)

        minimisers = with_yours, partial(minimised, reference)
        steps = zip_longest(*(assignment.learn(scene, minimise) for minimise in minimisers))
        for count, (own, ours) in enumerate(steps, 1):
            progress.report("Training with your code", count / run.settings[ITERATIONS])
            both = replace(both, yours=both.yours.after(own), reference=both.reference.after(ours))
            if both.yours.stop is Stop.NOT_FINITE:
                raise CodeFailed(
                    f"At iteration {count}, {checked.function}() gave NaN or infinity. Look for an "
                    "exponential that overflows, or the log of 0."
                )
            yield both
    yield replace(both, finished=True)
