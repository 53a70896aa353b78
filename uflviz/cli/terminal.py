"""What a headless command shows while it works, and how it is interrupted."""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from uflviz import progress
from uflviz.process import STOP_SIGNALS, on_signals

INTERRUPTED = 130  # the exit status


@functools.cache
def _tqdm() -> Any:
    """Return tqdm's class. It is imported late, so that the window opens sooner."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own lock may start a process
    return tqdm


def _has_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())  # pythonw has no streams


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show one bar for all the progress that the block reports, if stderr is a terminal."""
    if not _has_terminal():
        yield
        return
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with _tqdm()(total=1.0, bar_format=layout, leave=False, miniters=0, dynamic_ncols=True) as bar:

        def show(doing: str, fraction: float) -> None:
            if doing != bar.desc:
                bar.desc = doing
                bar.reset()
            bar.update(min(1.0, max(0.0, fraction)) - bar.n)

        with progress.controlled_by(progress.Control(show, progress.current())):
            yield


def say(line: str) -> None:
    """Print a line above the bar, if there is one. A closed pipe does not stop the work."""
    try:
        with _tqdm().external_write_mode() if _has_terminal() else nullcontext():
            print(line, flush=True)
    except OSError:
        discard_output()


def discard_output() -> None:
    """Send all later output nowhere, once its reader has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def abrupt_interrupts() -> Iterator[None]:
    """Make Ctrl-C end the process at once inside the block.

    This is for imports, which have nothing to save, and may turn Ctrl-C into any other error.
    """
    with on_signals(lambda: os._exit(INTERRUPTED), "SIGINT"):
        yield


@contextmanager
def gentle_interrupts() -> Iterator[progress.Control]:
    """Yield a control that Ctrl-C, a request to terminate and closing the terminal cancel.

    They do nothing else inside the block, however often they come, so none can abort a save.
    """
    control = progress.Control()
    with on_signals(control.cancel, *STOP_SIGNALS):
        yield control


def second_interrupt_raises(control: progress.Control) -> AbstractContextManager[None]:
    """Make Ctrl-C raise KeyboardInterrupt, once, if the control is already cancelled.

    Used inside `gentle_interrupts`, it lets the user leave a step that never checks its control.
    """
    raised = False

    def interrupt() -> None:
        nonlocal raised
        if control.cancelled and not raised:
            raised = True
            raise KeyboardInterrupt
        control.cancel()

    return on_signals(interrupt, "SIGINT")
