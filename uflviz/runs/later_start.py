"""Beginning a run at a later stage, from imported weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from uflviz.arrays import Weights
from uflviz.training.stage import Task, model_of
from uflviz.training.state import State

if TYPE_CHECKING:
    from uflviz.runs.run import Run


def task_after(run: "Run", weights: Sequence[Weights]) -> Task:
    """What a stage works from, once those before it have learned these weights."""
    data, below = run.load_data(), model_of(run.stages, weights, run.settings, run.layout)
    x = run.stages[len(weights)].inputs(data, below, run.settings)
    return Task(data, x, below, run.settings, (run.seed, len(weights)))


def given_state(run: "Run", given: Weights) -> State:
    """The trainer begins only at the first stage, but it can go on from any state."""
    stage, task = run.stages[len(run.given_below)], task_after(run, run.given_below)
    return State(
        run.settings,
        (*run.given_below, given),
        budget=range(stage.iterations(run.settings)),
        metrics=stage.measure(replace(task, weights=given)),
        results=({},) * len(run.given_below),
    )
