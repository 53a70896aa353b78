"""Reading the command line's data while Qt loads, so that the window need not wait for it."""

import importlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

from uflviz import progress

T = TypeVar("T")


@contextmanager
def begun_while_qt_loads(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the work, as if it did it.

    A failure before the work's first sign of progress is raised here, so that a slip in the
    command opens no window. Qt stays in this thread, which it takes for the main one.
    """
    under_way, abandoned = threading.Event(), threading.Event()
    reports: list[tuple[str, float]] = []

    def is_cancelled() -> bool:
        under_way.set()
        return abandoned.is_set()

    def note(doing: str, fraction: float) -> None:
        reports[:] = [(doing, fraction)]

    def watched() -> T:
        with progress.watching(progress.Watcher(note, is_cancelled)):
            return work()

    def awaited() -> T:
        try:
            while not wait([outcome], 0.05).done:
                progress.report(*reports[0]) if reports else progress.check()
        finally:
            abandoned.set()
        return outcome.result()

    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(watched)
            with suppress(ImportError):  # `launch` explains it
                importlib.import_module("uflviz.gui.shell.window")
            while not (under_way.is_set() or outcome.done()):
                wait([outcome], 0.01)
            if not under_way.is_set():
                outcome.result()
            yield awaited
        finally:
            abandoned.set()
