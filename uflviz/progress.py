"""Progress and cancellation for long jobs, without a callback in every signature."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from uflviz.errors import Cancelled


@dataclass(frozen=True)
class Watcher:
    """Whoever waits for the job that this thread is doing."""

    on_progress: Callable[[str, float], None] = lambda doing, fraction: None
    is_cancelled: Callable[[], bool] = lambda: False


_NOBODY = Watcher()
_watcher = ContextVar("watcher", default=_NOBODY)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def check() -> None:
    """Raise Cancelled if the job is no longer wanted."""
    if _watcher.get().is_cancelled():
        raise Cancelled("Cancelled.")


def report(doing: str, fraction: float) -> None:
    """Say how far the job has come, and raise Cancelled if it is no longer wanted."""
    check()
    _watcher.get().on_progress(doing, fraction)
