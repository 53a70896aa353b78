"""Loading Qt while the command line's data is read, so that the window is up sooner."""

import importlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from uflviz import experiments, progress

T = TypeVar("T")


def while_qt_loads(work: Callable[[], T]) -> T:
    """Qt stays in this thread, which it takes for the main one. The work has another."""
    abandoned = threading.Event()
    watcher = progress.Watcher(progress.watcher().on_progress, abandoned.is_set)

    def watched() -> T:
        with progress.watching(watcher):
            return work()

    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(watched)
            with suppress(ImportError):  # `launch` explains it
                importlib.import_module("uflviz.gui.window")
            experiments.every()  # as the gallery will
            return outcome.result()
        finally:
            abandoned.set()  # by Ctrl-C
