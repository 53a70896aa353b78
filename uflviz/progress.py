"""Progress and cancellation for long jobs, without a callback in every signature."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from uflviz.errors import Cancelled

T = TypeVar("T")


@dataclass(frozen=True)
class Watcher:
    """Whoever waits for the job that this thread is doing."""

    on_progress: Callable[[str, float], None] = lambda doing, fraction: None
    is_cancelled: Callable[[], bool] = lambda: False  # it may hold the job for a while first
    seconds_held: Callable[[], float] = lambda: 0.0


_NOBODY = Watcher()
_watcher = ContextVar("watcher", default=_NOBODY)


@contextmanager
def watching(new: Watcher) -> Iterator[None]:
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)


def watcher() -> Watcher:
    return _watcher.get()


def clock() -> float:
    """Seconds that stand still while the job is held."""
    return time.perf_counter() - watcher().seconds_held()


def check() -> None:
    """Raise Cancelled if the job is no longer wanted."""
    if watcher().is_cancelled():
        raise Cancelled("Cancelled.")


def report(doing: str, fraction: float) -> None:
    """Say how far the job has come, and raise Cancelled if it is no longer wanted."""
    check()
    watcher().on_progress(doing, fraction)


def awaited(doing: str, job: Callable[[], T]) -> T:
    """For a library's call that changes nothing and cannot be stopped. Cancelling abandons it."""
    from concurrent.futures import Future, wait

    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would keep the program from ending.
    (thread := threading.Thread(target=work, name="uflviz-reading", daemon=True)).start()
    while not wait([outcome], 0.05).done:
        report(doing, 0)
    thread.join()
    return outcome.result()
