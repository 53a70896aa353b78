"""The window, opened from a script or a notebook. It is another process, so neither waits."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from types import TracebackType
from typing import Any, NamedTuple, Self

from uflviz import api
from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.errors import InputError
from uflviz.exchange.filters import empty_record, filters_record, state_of, upright_filters
from uflviz.optim.stop import Stop
from uflviz.run import Run
from uflviz.runs.options import origin_of, split_options

VIEWER = [sys.executable, "-m", "uflviz.cli.viewer"]
_SENT = ("iteration", "seconds", "metrics", "stop", "finished")  # of each state


def has_display() -> bool:
    """Return whether a window could be seen. Only X11 and Wayland can be without a display."""
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))


class Update(NamedTuple):
    filters: Array
    curves: list[str]
    steps: list[dict[str, Any]]  # fields of `State`; the last step is the one with these filters

    @property
    def is_last(self) -> bool:
        return bool(self.steps[-1]["finished"])


class Waiting:
    """Updates that a slow reader has yet to take: the newest filters, and every step's numbers."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.update: Update | None = None

    def add(self, update: Update) -> None:
        with self.changed:
            steps = self.update.steps if self.update else []
            steps += update.steps
            self.update = update._replace(steps=steps)
            self.changed.notify()

    def take(self, timeout: float = 0) -> Update | None:
        with self.changed:
            self.changed.wait_for(lambda: self.update, timeout)
            update, self.update = self.update, None
            return update


def _open_window(first: Run | Update, later: Waiting | None = None) -> None:
    """Start the window's process, and write to it from a thread, so that the caller never waits.

    The process has a session of its own, so that it outlives the script and its Ctrl-C.
    """

    def write() -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with suppress(OSError):  # the window has been closed
            process = subprocess.Popen(VIEWER, start_new_session=True, **pipes)
            threading.Thread(target=process.wait, daemon=True).start()
            assert process.stdin is not None
            with process.stdin as pipe:
                for message in chain([first], _updates(later) if later else ()):
                    pickle.dump(message, pipe)
                    pipe.flush()

    threading.Thread(target=write, name="uflviz-window").start()


def _updates(waiting: Waiting) -> Iterator[Update]:
    """Yield updates until the last one, or until the script ends inside its `with` block."""
    while (update := waiting.take(timeout=1)) or threading.main_thread().is_alive():
        if update:
            yield update
            if update.is_last:
                return


def show(weights_or_run: Any, shape: Any = None, **options: Any) -> Run:
    """Open the window on a run or on any filters, without waiting, and return the run.

    Filters are an array with one in each row, a file (.npy, .npz, .mat, .safetensors), a fitted
    scikit-learn estimator, or a PyTorch tensor or layer. `shape` is that of one filter; the options
    are `examples_in`, `channels`, `transpose` and `variable`. With no display, no window opens.
    """
    run = getattr(weights_or_run, "run_", weights_or_run)
    if isinstance(run, str | os.PathLike):
        run = api.open_file(run, _origin(shape, options))
    elif not isinstance(run, Run):
        run = Run.of(filters_record(run, _origin(shape, options)))
    if has_display():
        _open_window(run.copy())
    assert isinstance(run, Run)
    return run


def _origin(shape: Any, options: dict[str, Any]) -> Origin:
    known, unknown = split_options({"shape": shape, **options})
    if unknown:
        raise InputError(f"There is no option {next(iter(unknown))} for reading filters.")
    return origin_of(None, **known)


class Watch:
    """Records the filters of your training loop, and shows them live. See `uflviz.watch`."""

    def __init__(self, shape: Any = None, **options: Any) -> None:
        self._origin = _origin(shape, options)
        self._run: Run | None = None
        self._waiting: Waiting | None = None
        self._began = time.perf_counter()

    @property
    def run(self) -> Run:
        """All that has been recorded. It can be saved, exported and shown like any run."""
        if self._run is None:
            raise InputError("Nothing has been recorded yet. Call update(W) first.")
        return self._run

    def update(self, weights: Any, **metrics: Any) -> None:
        """Record the filters, and any numbers to draw as curves, such as `cost=J`.

        The filters are copied, so the loop may go on changing them.
        """
        numbers = {name: _number(name, value) for name, value in metrics.items()}
        filters = upright_filters(weights, self._origin)
        before = self._run
        shape = before.scene().filters.shape if before else filters.shape
        if filters.shape != shape:
            raise InputError(f"The filters had shape {shape}, and cannot become {filters.shape}.")
        curves = self._curves() if before else []
        if before is None or numbers.keys() - curves:
            names = [*dict.fromkeys([*curves, *numbers])]
            self._run = Run.of(empty_record("Your training loop", filters.shape[1:], names))
            self._run.timeline.history = before.history if before else self._run.history
        run, seconds = self.run, time.perf_counter() - self._began
        count = len(run.history.rows)
        run.history.record(
            state_of(run, filters, iteration=count, seconds=seconds, metrics=numbers)
        )
        if self._waiting:
            self._waiting.add(self._update())
        elif before is None and has_display():
            self._waiting = Waiting()
            _open_window(self._update(), self._waiting)

    def _curves(self) -> list[str]:
        return [term.metric for term in self.run.stages[0].terms]

    def _update(self) -> Update:
        fields = {name: getattr(self.run.state, name) for name in _SENT}
        return Update(self.run.scene().filters, self._curves(), [fields])

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        """End the recording. The window stays open until it is closed."""
        if self._run:
            stop = Stop.CANCELLED if error else Stop.BUDGET
            self._run.history.snapshots[-1] = replace(self._run.state, stop=stop, finished=True)
        if self._waiting:
            self._waiting.add(self._update())


def _number(name: str, value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{name} must be one number, to be drawn as a curve.") from None


def watch(shape: Any = None, **options: Any) -> Watch:
    """Return a context that gives your own training loop the live mosaic, curves and timeline.

        with uflviz.watch(shape=(8, 8)) as live:
            live.update(W, cost=J)

    The arguments are those of `show`. Closing the window never stops the loop, and with no display
    the updates are only recorded, in `live.run`.
    """
    return Watch(shape, **options)
