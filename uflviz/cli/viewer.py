"""The window's process for `uflviz.show` and `uflviz.watch`. Its parent writes to its input."""

import os
import pickle
import sys
import threading
from collections.abc import Iterator
from typing import BinaryIO

from uflviz import process, progress
from uflviz.errors import InputError
from uflviz.exchange.filters import empty_record, state_of
from uflviz.gui.shell.launch import launch
from uflviz.optim.stop import Stop
from uflviz.run import Run
from uflviz.runs.history import Row
from uflviz.runs.record import Record
from uflviz.training.state import State
from uflviz.training.steering import Steering
from uflviz.viewing import Update, Waiting


def watched_run(first: Update, pipe: BinaryIO) -> Run:
    """Return a run whose steps are the loop's updates.

    A thread reads them as they come, so that a paused window never holds the loop up.
    """
    waiting = Waiting()
    readers: list[progress.Control] = []

    def add(update: Update) -> None:
        waiting.add(update)
        for reader in readers:
            reader.wake()

    def read(update: Update) -> None:
        try:
            while not update.is_last:
                add(update := pickle.load(pipe))
        except (EOFError, pickle.UnpicklingError):
            ended = update.steps[-1] | {"stop": Stop.CANCELLED, "finished": True}
            add(update._replace(steps=[ended]))

    class Watched(Run):
        def _training(self, steering: Steering, state: State | None) -> Iterator[State]:
            if state is None:
                yield state_of(self, first.filters, **first.steps[0])
            elif state.finished:
                raise InputError("The training loop has ended.")
            while True:
                readers[:] = [progress.current()]
                readers[0].wait_until(lambda: waiting.update)
                if update := waiting.take():
                    if len(update.curves) > len(self.stages[0].terms):
                        self.experiment = (wider := _record(update)).experiment
                        self.stages = wider.stages
                    rows = self.history.rows
                    for step in update.steps[:-1]:
                        fields = step["iteration"], step["seconds"], step["metrics"]
                        rows.append(Row(0, len(rows), *fields))
                    yield state_of(self, update.filters, **update.steps[-1])

    threading.Thread(target=read, args=[first], daemon=True).start()
    return Watched.of(_record(first))


def _record(update: Update) -> Record:
    return empty_record("Your training loop", update.filters.shape[1:], update.curves)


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
