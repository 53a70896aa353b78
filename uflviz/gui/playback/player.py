"""Training at a pace that can be watched: what the training thread does."""

import queue
import time
from collections.abc import Callable

from uflviz import progress
from uflviz.run import Run
from uflviz.runs.recent import Keeper
from uflviz.training.state import State

_SLOW_START = 20  # the first twentieth of a budget gets about half of the time


class Player:
    """Only its thread changes the run. The GUI sends orders, and reads the run's history."""

    def __init__(self, run: Run, playing: bool, pace: float) -> None:
        self.run = run
        self.playing = playing
        self.pace = pace  # seconds to spread a whole run over; 0 is full speed
        self._orders: queue.Queue[Callable[[], object]] = queue.Queue()
        self._keeper = Keeper(run)
        self._due = 0.0
        self._in_step = False
        self.is_working = False  # in a step that no pause holds
        if run.source.loaded is None:
            self.order(run.source.load)

    def order(self, work: Callable[[], object] = lambda: None) -> None:
        """Have `work` done between two steps. Any order cuts short the wait for the next."""
        self._orders.put(work)

    def order_step(self) -> None:
        """If a step is under way, or held by a pause, finishing it is the step."""
        begun, self._in_step = self._in_step, False
        self.order() if begun else self.order(self.step)

    @property
    def has_orders(self) -> bool:
        return self._orders.unfinished_tasks > 0

    def hold(self) -> None:
        """Leave the first state on screen for a moment, so that the starting noise is seen."""
        self._due = time.perf_counter() + self.pace / 20

    def step(self) -> None:
        """For the training thread."""
        began = time.perf_counter()
        replaying = self.run.timeline.replay is not None
        before, state = self.run.state, self.run.step()
        self._keeper.tick()
        self._due = began + self._seconds_for(before, state)
        if self.run.finished or (replaying and self.run.timeline.replay is None):
            self.playing = False

    def serve(self) -> None:
        """Obey orders, and train while playing, until cancelled."""
        try:
            while True:
                self._obey(max(0.0, self._due - time.perf_counter()) if self.playing else None)
                progress.check()
                if self.playing:
                    self._pausable_step()
        finally:
            self.playing = False
            with progress.watching(progress.Watcher()):  # being cancelled must not stop the save
                self._keeper.close()

    def _pausable_step(self) -> None:
        """A pause holds a long step between two blocks. An order lets it finish first."""
        outer, held = progress.watcher(), 0.0

        def is_cancelled() -> bool:
            nonlocal held
            began = time.perf_counter()
            while not (self.playing or self.has_orders or outer.is_cancelled()):
                self.is_working = False
                time.sleep(0.01)
            self.is_working = True
            held += time.perf_counter() - began
            return outer.is_cancelled()

        self._in_step = True
        try:
            with progress.watching(progress.Watcher(outer.on_progress, is_cancelled, lambda: held)):
                self.step()
        finally:
            self.is_working = self._in_step = False

    def _obey(self, patience: float | None) -> None:
        try:
            while True:
                work, patience = self._orders.get(timeout=patience), 0
                try:
                    work()
                finally:
                    self._orders.task_done()
        except queue.Empty:
            pass

    def _seconds_for(self, before: State, state: State) -> float:
        """How long to show a state: longest at the start of a budget, where most changes."""
        pace = self.pace / len(self.run.stages)
        if state.iteration == 0:
            return pace / 20
        if state.budget.start:
            pace /= 2  # the answer to a slider should not keep the user waiting
        end = state.budget_used
        start = before.budget_used if before.budget == state.budget and not before.stop else 0.0
        # In a run of very few steps, no single one may look like a hang.
        return min(pace * (_shown_by(end) - _shown_by(start)), self.pace / 10)


def _shown_by(budget_used: float) -> float:
    return (1 + _SLOW_START) * budget_used / (1 + _SLOW_START * budget_used)
