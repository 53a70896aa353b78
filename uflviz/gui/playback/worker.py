"""Work off the GUI thread: one QThread for any work, and jobs that hand its results back."""

import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from uflviz.errors import Cancelled, UflvizError
from uflviz.progress import Watcher, check, watching

T = TypeVar("T")

PATIENCE, _QUIET_PATIENCE = 0.3, 1.0  # seconds
_NICENESS = 5  # so that the window need not share a core with the work
_STACK_BYTES = 16 << 20  # OpenBLAS overruns the 512 KB that macOS gives a thread


class Worker(QThread):
    """Work that reports to `progress`, and so can be followed and cancelled."""

    def __init__(self, parent: QObject, work: Callable[[], object], doing: str) -> None:
        super().__init__(parent)
        self.setStackSize(_STACK_BYTES)
        self._work, self._began = work, time.perf_counter()
        self._error: Exception | None = None
        self.progress: tuple[str, float | None] = (doing, None)
        self.cancelled = threading.Event()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def run(self) -> None:
        if sys.platform == "linux":  # where it is this thread's own, and Qt's priorities do nothing
            os.nice(_NICENESS)
        try:
            with watching(Watcher(self._note_progress, self.cancelled.is_set)):
                self._work()
        except Cancelled:
            pass
        except Exception as error:  # anything that escaped would be lost in this thread
            if not isinstance(error, UflvizError | MemoryError):
                traceback.print_exc()
            self._error = error

    def retire(self) -> Exception | None:
        """Once it has finished. It hands over its error, whose traceback would keep both alive."""
        self.wait()
        self.deleteLater()
        error, self._error = self._error, None
        return error

    def _note_progress(self, doing: str, fraction: float) -> None:
        self.progress = doing, fraction


def stop_workers(owner: QObject) -> None:
    """Destroying a running QThread aborts the process, so wait for each."""
    for job in owner.findChildren(Job):
        job.closed = True
        job.cancel()
    workers = owner.findChildren(Worker)
    for worker in workers:
        worker.cancelled.set()
    for worker in workers:
        worker.wait()


class Job(QObject):
    """A place for one piece of work at a time. The newest request waits; older ones are dropped."""

    failed = Signal(Exception)
    ended = Signal()  # with a result or without

    def __init__(self, parent: QObject, doing: str, awaited: bool) -> None:
        """`awaited` work is what the user has asked for, and outlives the run on screen."""
        super().__init__(parent)
        self._doing, self.awaited = doing, awaited
        self.closed = False  # once the window has closed, nothing would wait for new work
        self.worker: Worker | None = None
        self._waiting: tuple[Callable[[], Iterable[Any]], Callable[[Any], object]] | None = None
        self._receive: Callable[[Any], object] = print
        self._items: deque[Any] = deque()  # polled, since a signal for each would flood the GUI
        self._took = self._ended = 0.0
        self._poll = QTimer(self, interval=30)
        self._poll.timeout.connect(self._deliver)
        self._delay = QTimer(self, singleShot=True)
        self._delay.timeout.connect(self._start)
        self._unhurried = False

    @property
    def busy(self) -> bool:
        return self.worker is not None or self._waiting is not None

    @property
    def is_slow(self) -> bool:
        """Whether it has kept the user waiting for so long that its progress should show."""
        patience = PATIENCE if self.awaited else _QUIET_PATIENCE
        return not self._unhurried and self.worker is not None and self.worker.seconds > patience

    def ask(
        self, work: Callable[[], T], receive: Callable[[T], object], unhurried: bool = False
    ) -> None:
        """`unhurried` work rests between requests, and leaves the cores to training."""
        self.stream(lambda: [work()], receive, unhurried)

    def stream(
        self,
        generate: Callable[[], Iterable[T]],
        receive: Callable[[T], object],
        unhurried: bool = False,
    ) -> None:
        self._waiting, self._unhurried = (generate, receive), unhurried
        self._start()

    def cancel(self) -> None:
        """Nothing more is delivered. It does not wait for the thread."""
        self._waiting = None
        if self.worker:
            self.worker.cancelled.set()

    def _start(self) -> None:
        if self.closed or self.worker or not self._waiting:
            return
        rest = self._ended + min(max(0.25, 8 * self._took), 3.0) - time.perf_counter()
        if self._unhurried and rest > 0:
            self._delay.start(int(1000 * rest) + 1)
            return
        (generate, self._receive), self._waiting = self._waiting, None
        self.worker = Worker(self, lambda: self._collect(generate()), self._doing)
        self.worker.finished.connect(self._finish)
        self.worker.start()
        self._poll.start()

    def _collect(self, items: Iterable[Any]) -> None:
        """For the worker's thread."""
        for item in items:
            self._items.append(item)
            check()

    def _deliver(self) -> None:
        """Only what is there now: a worker that outruns the receiver must not hold the window."""
        for _ in range(len(self._items)):
            if self.worker and not self.worker.cancelled.is_set():
                self._receive(self._items.popleft())

    def _finish(self) -> None:
        try:
            self._deliver()
        finally:  # or one fault in a receiver would leave the job busy for good
            self._retire()

    def _retire(self) -> None:
        self._items.clear()
        self._poll.stop()
        worker, self.worker = self.worker, None
        assert worker is not None
        self._took, self._ended = worker.seconds, time.perf_counter()
        if (error := worker.retire()) and not worker.cancelled.is_set():
            self.failed.emit(error)
        if not self._waiting:
            self.ended.emit()
        self._start()
