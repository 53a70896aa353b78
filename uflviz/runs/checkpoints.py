"""Saving a run now and then, while it trains, so that a crash loses little."""

import threading
from collections.abc import Callable

from uflviz.errors import UflvizError

INTERVAL = 15.0  # seconds from a step to its checkpoint, which leaves as long again to write it


class Checkpoints:
    """Saves a run from a timer's thread, so neither a slow step nor a pause can delay that."""

    def __init__(self) -> None:
        self._timer: threading.Timer | None = None
        self._due = False
        self._saving = threading.Lock()
        self.error: Exception | None = None  # of the last attempt; training goes on regardless

    def tick(self, save: Callable[[], None]) -> None:
        """Have `save` called in INTERVAL seconds, unless a call is due already. It never waits."""
        if not self._due:
            self._due = True
            self._timer = threading.Timer(INTERVAL, self._save, [save])
            self._timer.name, self._timer.daemon = "uflviz-checkpoint", True
            self._timer.start()

    def close(self) -> None:
        """Start no more saving, and wait for any that is under way."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        with self._saving:
            self._timer, self._due = None, False

    def _save(self, save: Callable[[], None]) -> None:
        with self._saving:
            self._due = False  # first, so that a step made during the saving gets its own timer
            try:
                save()
                self.error = None
            except (UflvizError, MemoryError) as error:
                self.error = error
