"""The training thread. It is the only thread that changes the run on screen."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, QThread, Signal

from uflviz import process, progress
from uflviz.errors import Cancelled
from uflviz.gui.playback.worker import Task, log_unexpected
from uflviz.run import Run
from uflviz.runs.recent import Keeper
from uflviz.training.state import State

_SLOW_START = 20  # the first twentieth of a budget gets about half of the time


class Player(QThread):
    """Trains a run at a pace that can be watched, and carries out orders between two steps.

    The public methods are for the window's thread, which otherwise only reads the run's history.
    """

    failed = Signal(Exception)  # training is paused then, and can go on

    def __init__(self, parent: QObject, run: Run, playing: bool, pace: float) -> None:
        super().__init__(parent)
        self.setStackSize(process.STACK_BYTES)
        self._run, self._keeper = run, Keeper(run)
        self._pace = pace  # seconds to spread a whole run over; 0 is full speed
        self.playing = playing
        self.finding_data: Task | None = None
        self._control = progress.Control()
        self._lock = threading.RLock()  # for changes of `playing` and of the orders
        self._orders: deque[Callable[[], object]] = deque()  # each stays until it is done
        self._may_wake = False  # whether a change of settings that has to wait may start playing
        self._in_step = False
        self._next_step_at = math.inf  # until `begin`
        if run.source.loaded is None:
            self._order(self._find_data)
        self._pause_or_resume()

    @property
    def has_orders(self) -> bool:
        return bool(self._orders)

    @property
    def busy(self) -> bool:
        """Whether the run may still change without another request."""
        return self.playing or self.has_orders or not self._control.is_waiting

    def begin(self) -> None:
        """Let training start, once the first state has been on screen long enough to be seen."""
        if self._next_step_at == math.inf:
            self._next_step_at = time.perf_counter() + self._pace / 20
            self._control.wake()

    def set_playing(self, playing: bool) -> None:
        """Play, or pause. A pause takes effect at once, even in the middle of a step."""
        with self._lock:
            self.playing, self._may_wake = playing, False
            self._pause_or_resume()

    def step_once(self) -> None:
        """Train one step. If one is under way, or paused in its middle, finish that one."""
        begun, self._in_step = self._in_step, False
        self._order((lambda: None) if begun else self._step)

    def steer(self, name: str, value: object, at_step: int | None) -> None:
        """Change a live setting. That wakes a finished run, and at an earlier step it branches."""
        run = self._run
        # Posting from here restarts the step under way. It must not overtake an earlier order.
        at_once = self.playing and at_step is None and not (self._orders or run.timeline.replay)
        if at_once:
            run.steer(**{name: value})

        def change() -> None:
            if at_step is not None:
                run.rewind(at_step)
            wakes = at_once or at_step is not None or run.finished
            run.steer(**{name: value})
            with self._lock:
                self.playing |= wakes and self._may_wake and not run.finished

        self._may_wake = True
        self._order(change)

    def switch_branch(self, index: int) -> None:
        self._order(lambda: self._run.timeline.switch(index))

    def set_pace(self, seconds: float) -> None:
        self._pace, self._next_step_at = seconds, 0.0
        self._control.wake()

    def cancel(self) -> None:
        """Make the thread add the run to the recent ones and end. This does not wait."""
        self._control.cancel()

    def _order(self, work: Callable[[], object]) -> None:
        """Have `work` done between two steps. A paused step is finished first."""
        with self._lock:
            self._orders.append(work)
            self._pause_or_resume()

    def _pause_or_resume(self) -> None:
        with self._lock:
            if self.playing or self._orders:
                self._control.resume()
            else:
                self._control.pause()

    # The rest runs in the training thread.

    def run(self) -> None:
        process.lower_thread_priority()
        with progress.controlled_by(self._control):
            while not self._control.cancelled:
                self._attempt(self._serve)
        self._attempt(self._keeper.close)  # outside the control, which would cancel the saving
        process.release_free_memory()

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            with suppress(Cancelled):
                work()
        except Exception as error:  # it would be lost if it left this thread
            log_unexpected(error)
            self.set_playing(False)
            self.failed.emit(error)

    def _serve(self) -> None:
        """Carry out the next order, or else train the next step once it is due."""
        self._control.check()  # waits here during a pause
        if self._orders:
            self._next_step_at = 0.0
            try:
                self._orders[0]()
            finally:
                self._orders.popleft()
                self._pause_or_resume()
        elif (wait := (due := self._next_step_at) - time.perf_counter()) > 0:
            self._control.wait_until(
                lambda: self._orders or not self.playing or self._next_step_at != due, wait
            )
        elif self.playing:
            self._in_step = True
            try:
                self._step()
            finally:
                self._in_step = False

    def _find_data(self) -> None:
        """Load a reopened run's data, as a task that the user can follow and cancel."""
        if self._run.source.exists and self._run.source.loaded is None:
            self.finding_data = Task("Finding the run's data", self._control)
            try:
                with progress.controlled_by(self.finding_data):
                    self._run.source.load()
            except Cancelled:
                self.set_playing(False)
                raise
            finally:
                self.finding_data = None

    def _step(self) -> None:
        self._find_data()
        run, began = self._run, time.perf_counter()
        replaying = run.timeline.replay is not None
        before, state = run.state, run.step()
        self._keeper.tick()
        self._next_step_at = began + _seconds_to_show(before, state, self._pace, len(run.stages))
        if run.finished or (replaying and run.timeline.replay is None):
            with self._lock:
                self.playing = False
                self._pause_or_resume()


def _seconds_to_show(before: State, state: State, pace: float, stages: int) -> float:
    """Return how long a state stays on screen: longest early in a budget, where most changes."""
    seconds = pace / stages
    if state.iteration == 0:
        return seconds / 20
    if state.budget.start:
        seconds /= 2  # the answer to a slider should not keep the user waiting
    start = before.budget_used if before.budget == state.budget and not before.stop else 0.0
    # In a run of very few steps, no single one may look like a hang.
    return min(seconds * (_share_of_time(state.budget_used) - _share_of_time(start)), pace / 10)


def _share_of_time(budget_used: float) -> float:
    return (1 + _SLOW_START) * budget_used / (1 + _SLOW_START * budget_used)
