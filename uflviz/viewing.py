"""The window, opened from a script or a notebook. It is another process, so neither waits."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from uflviz import api
from uflviz.errors import InputError
from uflviz.exchange.filters import empty_record, filters_record, state_of, upright_filters
from uflviz.optim.stop import Stop
from uflviz.run import Run
from uflviz.runs.options import origin_of, split_options

VIEWER = [sys.executable, "-m", "uflviz.cli.viewer"]


def has_display() -> bool:
    """Return whether a window could be seen. Only X11 and Wayland can be without a display."""
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))


class _Window:
    """Starts the window's process, and writes messages to it from a thread of its own."""

    def __init__(self) -> None:
        self._waiting: deque[Any] = deque(maxlen=2)  # if the window is slow, it gets the newest
        self._changed = threading.Condition()
        self._ended = False
        self._thread = threading.Thread(target=self._write, name="uflviz-window")
        self._thread.start()

    def send(self, message: Any, last: bool = False) -> None:
        with self._changed:
            self._waiting.append(message)
            self._ended |= last
            self._changed.notify()

    def _write(self) -> None:
        """The window has a session of its own, so that it outlives the script and its Ctrl-C."""
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with suppress(OSError):  # the window has been closed
            process = subprocess.Popen(VIEWER, start_new_session=True, **pipes)
            threading.Thread(target=process.wait, daemon=True).start()
            assert process.stdin is not None
            with process.stdin as pipe:
                while self._waiting or not self._ended:
                    with self._changed:
                        # A script may end without leaving its `with` block, as in a generator.
                        if not self._changed.wait_for(lambda: self._waiting, 1):
                            self._ended = not threading.main_thread().is_alive()
                            continue
                        message = self._waiting.popleft()
                    pickle.dump(message, pipe)
                    pipe.flush()


def show(weights_or_run: Any, shape: Any = None, **options: Any) -> Run:
    """Open the window on a run or on any filters, without waiting, and return the run.

    Filters are an array with one in each row, a file (.npy, .npz, .mat, .safetensors), a fitted
    scikit-learn estimator, or a PyTorch tensor or layer. `shape` is that of one filter; the options
    are `examples_in`, `channels`, `transpose` and `variable`. With no display, no window opens.
    """
    run = getattr(weights_or_run, "run_", weights_or_run)
    if isinstance(run, str | os.PathLike):
        run = api.open_file(run, origin_of(None, **_options(shape, options)))
    elif not isinstance(run, Run):
        run = Run.of(filters_record(run, origin_of(None, **_options(shape, options))))
    if has_display():
        _Window().send(run.copy(), last=True)
    assert isinstance(run, Run)
    return run


def _options(shape: Any, options: dict[str, Any]) -> dict[str, Any]:
    known, unknown = split_options({"shape": shape, **options})
    if unknown:
        raise InputError(f"There is no option {next(iter(unknown))} for reading filters.")
    return known


class Watch:
    """Records the filters of your training loop, and shows them live. See `uflviz.watch`."""

    def __init__(self, shape: Any = None, **options: Any) -> None:
        self._origin = origin_of(None, **_options(shape, options))
        self._run: Run | None = None
        self._window: _Window | None = None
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
        if before and filters.shape != (
            shape := (len(before.scene().filters), *before.layout.shape)
        ):
            raise InputError(f"The filters had shape {shape}, and cannot become {filters.shape}.")
        curves = [term.metric for term in before.stages[0].terms] if before else []
        if before is None or numbers.keys() - curves:
            names = [*dict.fromkeys([*curves, *numbers])]
            self._run = Run.of(empty_record("Your training loop", filters.shape[1:], names))
            self._run.timeline.history = before.history if before else self._run.history
        run, seconds = self.run, time.perf_counter() - self._began
        count = len(run.history.rows)
        run.history.record(
            state_of(run, filters, iteration=count, seconds=seconds, metrics=numbers)
        )
        if before is None and has_display():
            self._window = _Window()
        self._send()

    def _send(self) -> None:
        if self._window:
            run, state = self.run, self.run.state
            curves = [term.metric for term in run.stages[0].terms]
            fields = {name: getattr(state, name) for name in _SENT}
            self._window.send((run.scene().filters, curves, fields), last=state.finished)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        """End the recording. The window stays open until it is closed."""
        if self._run:
            stop = Stop.CANCELLED if error else Stop.BUDGET
            self._run.history.snapshots[-1] = replace(self._run.state, stop=stop, finished=True)
            self._send()


_SENT = ("iteration", "seconds", "metrics", "stop", "finished")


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
