"""Saving a run now and then, beside its training, so that a crash costs little."""

import threading
from collections.abc import Callable

from uflviz.errors import UflvizError

INTERVAL = 15.0  # seconds from a step to its checkpoint, which leaves as long again to write it


class Checkpoints:
    """A timer does the saving, so neither a slow step nor a pause can put it off."""

    def __init__(self) -> None:
        self._timer: threading.Timer | None = None
        self._due = False
        self._saving = threading.Lock()
        self.error: Exception | None = None  # of the last attempt; training goes on regardless

    def tick(self, save: Callable[[], None]) -> None:
        """Call after each step. It never waits, and only the timer keeps hold of `save`."""
        if not self._due:
            self._due = True
            self._timer = threading.Timer(INTERVAL, self._fire, [save])
            self._timer.name, self._timer.daemon = "uflviz-checkpoint", True
            self._timer.start()

    def close(self) -> None:
        """Start no more saving, and wait for any that is under way."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        with self._saving:
            self._timer, self._due = None, False

    def _fire(self, save: Callable[[], None]) -> None:
        with self._saving:
            self._due = False  # first, so that a step made during the saving gets its own timer
            try:
                save()
                self.error = None
            except (UflvizError, MemoryError) as error:
                self.error = error
