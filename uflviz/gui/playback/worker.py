"""Jobs: work that runs in a pool of threads and hands its results to the window's thread."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from uflviz import process, progress
from uflviz.errors import Cancelled, UflvizError

T = TypeVar("T")

# Seconds before progress is shown, for work that the user asked for and for a panel's own work.
AWAITED_DELAY, _BACKGROUND_DELAY = 0.3, 1.0
_MOST_THREADS = 64  # more than there are jobs, so a long one never keeps a short one waiting
_DELIVERY_MS = 30  # a stream's items are handed over in batches, at most this often


def new_pool() -> ThreadPoolExecutor:
    """Return a pool that starts a thread only when all the others are busy, and then keeps it."""
    return ThreadPoolExecutor(_MOST_THREADS, "uflviz-job", process.lower_thread_priority)


def log_unexpected(error: Exception) -> None:
    """Print the traceback of an error that is a fault of the program."""
    if not isinstance(error, UflvizError | MemoryError):
        traceback.print_exception(error)


class Task(progress.Control):
    """The control of one piece of work, with what the progress line shows of it."""

    def __init__(self, doing: str, parent: progress.Control | None = None) -> None:
        super().__init__(parent=parent)
        self.doing, self._began = doing, time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began


class Job(QObject):
    """Runs one request at a time. Of those that come in the meantime, only the newest is kept."""

    failed = Signal(Exception)
    ended = Signal()  # with a result or without
    _produced, _returned = Signal(), Signal()  # from the pool's thread
    _receive: Callable[[Any], object]  # that of the request that is running

    def __init__(
        self, parent: QObject, pool: ThreadPoolExecutor, doing: str, awaited: bool
    ) -> None:
        """`awaited` work is what the user has asked for. It goes on when another run is opened."""
        super().__init__(parent)
        self._pool, self._doing, self.awaited = pool, doing, awaited
        self.task: Task | None = None  # the one that is running
        self._next: tuple[Callable[[], Iterable[Any]], Callable[[Any], object]] | None = None
        self._items: deque[Any] = deque()
        self._error: Exception | None = None
        self._at_rest = Event()  # whether no thread is working for this job
        self._at_rest.set()
        self._closed = self._unhurried = False
        self._rested = 0.0  # the time from which an unhurried request may start
        self._delivery = QTimer(self, singleShot=True, interval=_DELIVERY_MS)
        self._delivery.timeout.connect(self._deliver)
        self._delay = QTimer(self, singleShot=True)
        self._delay.timeout.connect(self._start)
        self._produced.connect(self._deliver_soon, Qt.ConnectionType.QueuedConnection)
        self._returned.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self.task is not None or self._next is not None

    @property
    def is_slow(self) -> bool:
        """Whether it has kept the user waiting for so long that its progress should show."""
        delay = AWAITED_DELAY if self.awaited else _BACKGROUND_DELAY
        return not self._unhurried and self.task is not None and self.task.seconds > delay

    def ask(
        self, work: Callable[[], T], receive: Callable[[T], object], unhurried: bool = False
    ) -> None:
        """Call `work` in the pool, and then `receive` with its result in the window's thread.

        `unhurried` work rests between requests, which leaves the cores to training.
        """
        self.stream(lambda: [work()], receive, unhurried)

    def stream(
        self,
        generate: Callable[[], Iterable[T]],
        receive: Callable[[T], object],
        unhurried: bool = False,
    ) -> None:
        """Do as `ask` does, for each item that `generate` yields."""
        self._next, self._unhurried = (generate, receive), unhurried
        self._start()

    def cancel(self) -> None:
        """Stop the work at its next check, and deliver nothing more of it. This does not wait."""
        self._next = None
        if self.task:
            self.task.cancel()

    def close(self) -> None:
        """Cancel the work, and ignore all later requests."""
        self._closed = True
        self.cancel()

    def wait(self) -> None:
        """Block until the work that is running has returned."""
        self._at_rest.wait()

    def _start(self) -> None:
        if self._closed or self.task or not self._next:
            return
        if self._unhurried and (rest := self._rested - time.perf_counter()) > 0:
            self._delay.start(int(1000 * rest) + 1)
            return
        (generate, self._receive), self._next = self._next, None
        self.task = Task(self._doing)
        self._at_rest.clear()
        self._pool.submit(self._work, generate, self.task)

    def _work(self, generate: Callable[[], Iterable[Any]], task: Task) -> None:
        """Collect the items. This is the only method that runs in the pool."""
        try:
            with progress.controlled_by(task), suppress(Cancelled):
                for item in generate():
                    self._items.append(item)
                    if len(self._items) == 1:  # a signal for every item would flood the window
                        self._produced.emit()
                    task.check()
        except Exception as error:
            log_unexpected(error)
            self._error = error
        finally:
            self._at_rest.set()
            self._returned.emit()

    def _deliver_soon(self) -> None:
        if self._items and not self._delivery.isActive():
            self._delivery.start()

    def _deliver(self) -> None:
        """Hand over only the items that are there now, so that fast work cannot block painting."""
        for _ in range(len(self._items)):
            if not self.task or self.task.cancelled:
                return
            self._receive(self._items.popleft())
        self._deliver_soon()

    def _finish(self) -> None:
        try:
            self._deliver()
        finally:  # or one fault in a receiver would leave the job busy for good
            self._end_task()

    def _end_task(self) -> None:
        task, error, self.task, self._error = self.task, self._error, None, None
        assert task is not None
        self._items.clear()
        self._delivery.stop()
        self._rested = time.perf_counter() + min(max(0.25, 8 * task.seconds), 3.0)
        if error and not task.cancelled:
            self.failed.emit(error)
        if not self._next:
            self.ended.emit()
        self._start()
