"""The one training loop, which the window, the command line and the Python API all drive."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from uflviz import progress
from uflviz.analysis.units import unresponsive_units
from uflviz.arrays import Weights, frozen
from uflviz.data.dataset import Dataset
from uflviz.errors import Cancelled
from uflviz.optim.stop import Stop
from uflviz.process import reuse_freed_memory, single_threaded_blas
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, Task, Update, model_of
from uflviz.training.state import Event, State
from uflviz.training.steering import Steering

_BLOWN_UP = (
    "The numbers overflowed, so training stopped at the last finite weights. "
    "Bring the settings back toward their defaults."
)
_HUGE = 1e12  # no useful weight is this large, and its square still fits float32


class Trainer:
    """Trains a list of stages on one data set."""

    def __init__(self, stages: Sequence[Stage], data: Dataset, seed: int) -> None:
        self._stages, self._data, self._seed = stages, data, seed
        self._base: Task | None = None  # the current stage's inputs and cache

    def states(
        self,
        steering: Steering,
        start: State | None = None,
        given: Weights | None = None,
        below: tuple[Weights, ...] = (),
    ) -> Iterator[State]:
        """Yield a state for each step, with the settings wanted then, until the last stage ends.

        It goes on from `start`, or else begins anew: from the `given` weights, if there are any,
        and at the stage after those whose weights are `below`.
        A step is restarted if the settings change during it, so that the change shows at once.
        """
        reuse_freed_memory()
        state, updates = start, None
        self._base = None
        if state is None:
            before = State(steering.wanted, below, step=-1, results=({},) * len(below))
            state = self._begin(before, given)
            yield state
        resuming, restarted_with = start is not None, None
        while resuming or not state.finished:
            progress.check()
            settings, event, restarted_with = restarted_with or steering.wanted, None, None
            changes = settings.changes_from(state.settings)
            if changes or resuming:
                event, resuming = Event(state.step, changes, resuming), False
                state, updates = self._after_event(state, settings, changes), None
            if state.stop:
                state, updates = self._begin(state), None
            else:
                updates = updates or self._updates(state)
                try:
                    # The first step after a change is finished, or a long drag would show nothing.
                    with nullcontext() if event else steering.restartable(settings):
                        state = self._advance(state, updates)
                except progress.Restart as restart:
                    (restarted_with,) = restart.args
                    continue
            state = replace(state, event=event)
            yield state

    def _task(self, state: State) -> Task:
        """Return what the state's stage needs to go on from it."""
        seed = (self._seed, state.stage)
        if self._base is None or self._base.seed != seed:
            self._base = None  # frees the last stage's inputs first
            below = model_of(self._stages, state.weights[:-1], state.settings, self._data.layout)
            x = self._stages[state.stage].inputs(self._data, below, state.settings)
            self._base = Task(self._data, x, below, state.settings, seed)
        return replace(
            self._base,
            settings=state.settings,
            weights=state.weights[-1],
            optimiser_state=state.optimiser_state,
            iteration=state.iteration,
            budget=state.budget,
        )

    @contextmanager
    def _working(self, state: State) -> Iterator[Callable[[], float]]:
        """Set BLAS's limit and NumPy's error mode for a block, and yield the training clock."""
        began = progress.clock()
        with single_threaded_blas(), np.errstate(all="ignore"):
            yield lambda: state.seconds + progress.clock() - began

    def _begin(self, before: State, given: Weights | None = None) -> State:
        """Return the first state of the stage that follows `before`."""
        stage = self._stages[before.stage + 1]
        state = State(
            before.settings,
            (*before.weights, {}),
            step=before.step + 1,
            budget=range(stage.iterations(before.settings)),
            seconds=before.seconds,
            results=before.results,
        )
        with self._working(state) as clock:
            weights = frozen(given or stage.initial(self._task(state)))
            state = replace(state, weights=(*before.weights, weights))
            # Without a budget a stage measures every example, so an imported cost is exact.
            task = self._task(replace(state, budget=range(0)) if given else state)
            state = replace(state, metrics=stage.measure(task), seconds=clock())
        return state if state.budget else self._end(state, Stop.BUDGET)

    def _after_event(self, state: State, settings: Settings, changes: dict[str, object]) -> State:
        """Give the first stage that the changes concern a new budget, and drop those after it."""
        state = replace(state, settings=settings)
        live = [name for name in changes if settings.declared[name].live]
        new_budget = len(live) < len(changes) and not state.stop  # all else that can change
        concerned = [
            index
            for index, stage in enumerate(self._stages[: state.stage + 1])
            if any(map(stage.reads, live))
        ]
        if not (concerned or new_budget or state.finished):
            return state
        unread = [name for name in live if not self._stages[state.stage].reads(name)]
        if earlier := [i for i in concerned if any(map(self._stages[i].reads, unread))]:
            state = replace(state, weights=state.weights[: earlier[0] + 1], optimiser_state={})
        stage = self._stages[state.stage]
        optimiser_state = {} if state.stop is Stop.NOT_FINITE else state.optimiser_state
        budget = range(state.iteration, state.iteration + stage.iterations(settings))
        results = state.results[: state.stage]
        state = replace(state, budget=budget, optimiser_state=optimiser_state, results=results)
        state = replace(state, stop=None, finished=False, unresponsive=[])
        if not live:
            return state
        state = replace(state, optimiser_state=state.optimiser_state if stage.carries_over else {})
        with self._working(state) as clock:
            weights = frozen(stage.revive(self._task(state)))
            return replace(state, weights=(*state.weights[:-1], weights), seconds=clock())

    def _updates(self, state: State) -> Iterator[Update]:
        """Yield the stage's updates, or only a measurement if its budget is used up."""
        stage, task = self._stages[state.stage], self._task(state)
        if state.iteration < state.budget.stop:
            yield from stage.steps(task)
        else:
            yield Update(task.weights, stage.measure(task), task.optimiser_state, iterations=0)

    def _advance(self, before: State, updates: Iterator[Update]) -> State:
        """Return the state after the next update, or stop if that update is not finite."""
        with self._working(before) as clock:
            update = next(updates)
            if update.stop is Stop.CANCELLED:
                raise Cancelled("Cancelled.")
            state = replace(before, step=before.step + 1, seconds=clock())
            if update.stop is Stop.NOT_FINITE or not _is_finite(update):
                notice = update.notice or _BLOWN_UP
                return replace(state, notice=notice, stop=Stop.NOT_FINITE, finished=True)
            state = replace(
                state,
                weights=(*before.weights[:-1], frozen(update.weights)),
                iteration=before.iteration + update.iterations,
                metrics=update.metrics,
                optimiser_state=frozen(update.optimiser_state),
                notice=update.notice,
                seconds=clock(),
            )
        if update.stop or state.iteration >= state.budget.stop:
            return self._end(state, update.stop or Stop.BUDGET)
        return state

    def _end(self, state: State, stop: Stop) -> State:
        """Return the state as the last of its stage, with the stage's results."""
        cost = {"cost": state.metrics["cost"]} if "cost" in state.metrics else {}
        with self._working(state):
            results = {**cost, **self._stages[state.stage].results(self._task(state))}
            model = model_of(self._stages, state.weights, state.settings, self._data.layout)
            assert model is not None
            state = replace(state, unresponsive=unresponsive_units(model, self._data.train.x))
        finished = state.stage + 1 == len(self._stages)
        return replace(state, results=(*state.results, results), stop=stop, finished=finished)


def _is_finite(update: Update) -> bool:
    return all(map(math.isfinite, update.metrics.values())) and all(
        array.min() > -_HUGE and array.max() < _HUGE for array in update.weights.values()
    )
