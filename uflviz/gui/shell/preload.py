"""Reading the command line's data while Qt loads, so that the window need not wait for it."""

import importlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from uflviz import process, progress

T = TypeVar("T")


@contextmanager
def begun_while_qt_loads(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start the work, import Qt meanwhile, and yield a function that waits for the result.

    A failure before the work's first report of progress is raised here, so that a mistake in the
    command opens no window. Qt is imported in this thread, which it takes for the main one.
    """
    under_way = threading.Event()
    waiting: list[progress.Control] = []  # that of the window's job, once it waits

    def pass_on(doing: str, fraction: float) -> None:
        under_way.set()
        for waiter in waiting:
            waiter.report(doing, fraction)

    def controlled() -> T:
        with progress.controlled_by(control):
            return work()

    def result() -> T:
        waiting.append(waiter := progress.current())
        outcome.add_done_callback(lambda _: waiter.wake())
        try:
            waiter.wait_until(outcome.done)
        finally:
            control.cancel()
        return outcome.result()

    control = progress.Control(pass_on)
    with ThreadPoolExecutor(1, initializer=process.lower_thread_priority) as pool:
        try:
            outcome = pool.submit(controlled)
            outcome.add_done_callback(lambda _: under_way.set())
            with suppress(ImportError):  # `launch` explains it
                importlib.import_module("uflviz.gui.shell.window")
            under_way.wait()
            if control.latest is None:
                outcome.result()
            yield result
        finally:
            control.cancel()
