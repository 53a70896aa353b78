"""The window's process for `uflviz.show` and `uflviz.watch`. Its parent writes to its input."""

import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from uflviz import process, progress
from uflviz.errors import InputError
from uflviz.exchange.filters import empty_record, state_of
from uflviz.gui.shell.launch import launch
from uflviz.optim.stop import Stop
from uflviz.run import Run
from uflviz.training.state import State
from uflviz.training.steering import Steering


class _Updates:
    """Reads the loop's updates as they come, so that a paused window never holds the loop up."""

    def __init__(self, first: Any, pipe: BinaryIO) -> None:
        self.waiting = deque([first], maxlen=50)
        self.reader: progress.Control | None = None
        threading.Thread(target=self._read, args=[first, pipe], daemon=True).start()

    def _read(self, update: Any, pipe: BinaryIO) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while not update[2]["finished"]:
                self._add(update := pickle.load(pipe))
            return
        self._add((*update[:2], update[2] | {"stop": Stop.CANCELLED, "finished": True}))

    def _add(self, update: Any) -> None:
        self.waiting.append(update)
        if self.reader:
            self.reader.wake()


def watched_run(first: Any, pipe: BinaryIO) -> Run:
    """Return a run whose steps are the loop's updates."""
    updates = _Updates(first, pipe)

    class Watched(Run):
        def _training(self, steering: Steering, state: State | None) -> Iterator[State]:
            if state and state.finished:
                raise InputError("The training loop has ended.")
            while True:
                updates.reader = progress.current()
                updates.reader.wait_until(lambda: updates.waiting)
                filters, _, fields = updates.waiting.popleft()
                yield state_of(self, filters, **fields)

    return Watched.of(empty_record("Your training loop", first[0].shape[1:], first[1]))


def main() -> int:
    process.share_one_heap()
    pipe = os.fdopen(os.dup(0), "rb")  # Python cannot end while a thread reads its own sys.stdin
    first = pickle.load(pipe)
    try:
        return launch(lambda: first if isinstance(first, Run) else watched_run(first, pipe))
    except InputError as error:
        print(f"uflviz: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
