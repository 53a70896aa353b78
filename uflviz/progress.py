"""Showing, pausing, cancelling and restarting long work, without a callback in every signature.

Long work calls `check` or `report` now and then. Whoever waits for it runs it inside
`controlled_by(control)`, and may then call that `Control` from any thread.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from uflviz.errors import Cancelled

T = TypeVar("T")
Listener = Callable[[str, float], object]  # takes what is being done, and the fraction done

# Python handles Ctrl-C only while the main thread runs, and on Windows no signal ends a wait.
_LONGEST_WAIT_IN_MAIN_THREAD = 0.25  # seconds
_BLOCK = 1 << 18  # values handled at a time: they stay in cache, and the window gets its turn


class Restart(Exception):
    """Raised by `check` after `Control.restart`, for the caller that begins the work again."""


class Control:
    """The requests that have been made of one piece of work. They take effect at its next check.

    Work under a control with a `parent` obeys the parent's requests too, and reports to it.
    """

    def __init__(self, listener: Listener | None = None, parent: "Control | None" = None) -> None:
        self._listener, self._parent = listener, parent
        self._changed: threading.Condition = parent._changed if parent else threading.Condition()
        self._cancelled = self._paused = False
        self._restart: tuple[object, ...] | None = None
        self._seconds_paused = 0.0
        self.is_waiting = False  # whether the work has reached a check and is paused there
        self.latest: tuple[str, float] | None = None  # the last report

    # Requests, from any thread

    def pause(self) -> None:
        """Make the work wait at its next check."""
        self._paused = True
        self.wake()

    def resume(self) -> None:
        """End a pause."""
        self._paused = False
        self.wake()

    def cancel(self) -> None:
        """Make every later check raise Cancelled, also during a pause."""
        self._cancelled = True
        self.wake()

    def restart(self, *arguments: object) -> None:
        """Make the next check raise `Restart(*arguments)`."""
        self._restart = arguments

    def wake(self) -> None:
        """Make `wait_until` test its condition again."""
        with self._changed:
            self._changed.notify_all()

    @property
    def cancelled(self) -> bool:
        return self._cancelled or bool(self._parent and self._parent.cancelled)

    # For the thread that does the work

    def check(self) -> None:
        """Wait while the work is paused. Then raise Cancelled or Restart if that was requested."""
        if self._parent:
            self._parent.check()
        if self._paused:
            began, self.is_waiting = time.perf_counter(), True
            try:
                self.wait_until(lambda: not self._paused)
            finally:
                self.is_waiting = False
                self._seconds_paused += time.perf_counter() - began
        if self._cancelled:
            raise Cancelled("Cancelled.")
        if self._restart is not None:
            raise Restart(*self._restart)

    def report(self, doing: str, fraction: float) -> None:
        """Record how far the work has come, and pass that on."""
        self.latest = doing, fraction
        if self._listener:
            self._listener(doing, fraction)
        if self._parent:
            self._parent.report(doing, fraction)

    def wait_until(self, condition: Callable[[], object], seconds: float = float("inf")) -> bool:
        """Sleep until the condition holds, for at most `seconds`, and return whether it holds.

        Whoever makes it true calls `wake`. Raises Cancelled as soon as that is requested.
        """
        end = time.perf_counter() + seconds
        in_main = threading.current_thread() is threading.main_thread()
        longest = _LONGEST_WAIT_IN_MAIN_THREAD if in_main else threading.TIMEOUT_MAX
        with self._changed:
            while not self.cancelled:
                if (holds := bool(condition())) or (left := end - time.perf_counter()) <= 0:
                    return holds
                self._changed.wait(min(left, longest))
        raise Cancelled("Cancelled.")

    @property
    def seconds_paused(self) -> float:
        return self._seconds_paused + (self._parent.seconds_paused if self._parent else 0.0)


_UNATTENDED = Control()  # of all work that nobody controls; no request is ever made of it
_control = ContextVar("control", default=_UNATTENDED)


@contextmanager
def controlled_by(control: Control) -> Iterator[Control]:
    """Put the work that this thread does inside the block under the control."""
    token = _control.set(control)
    try:
        yield control
    finally:
        _control.reset(token)


def current() -> Control:
    """Return the control of the work that this thread is doing."""
    return _control.get()


def check() -> None:
    """Wait while this thread's work is paused, and raise if it is to be cancelled or restarted."""
    current().check()


def report(doing: str, fraction: float) -> None:
    """Call `check`, then say what is being done and which fraction of it is finished."""
    check()
    current().report(doing, fraction)


def blocks(count: int, values_each: int, doing: str = "") -> Iterator[slice]:
    """Yield slices of about _BLOCK values, with a chance to cancel before each."""
    step = max(1, _BLOCK // max(1, values_each))
    for start in range(0, count, step):
        if doing:
            report(doing, start / count)
        else:
            check()
        yield slice(start, start + step)


def clock() -> float:
    """Return a time in seconds that leaves out the pauses of this thread's work."""
    return time.perf_counter() - current().seconds_paused


def awaited(doing: str, call: Callable[[], T]) -> T:
    """Return the result of a library's call that changes nothing and cannot be stopped.

    It runs in another thread, which is abandoned if the work is cancelled.
    """
    outcome: Future[T] = Future()
    control = current()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)
        control.wake()

    report(doing, 0)
    # An executor's thread would keep the program from ending.
    (thread := threading.Thread(target=work, name="uflviz-reading", daemon=True)).start()
    control.wait_until(outcome.done)
    thread.join()
    return outcome.result()
