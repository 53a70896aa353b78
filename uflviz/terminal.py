"""What a headless command shows while it works, and how it is interrupted."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from uflviz import progress


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """One bar for all that the block reports; none unless this is a terminal."""
    if not sys.stderr.isatty():
        yield lambda doing, fraction: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, leave=False, miniters=0, dynamic_ncols=True) as bar:

        def show(doing: str, fraction: float) -> None:
            if doing != bar.desc:
                bar.desc = doing
                bar.reset()
            bar.update(min(1.0, max(0.0, fraction)) - bar.n)

        with progress.watching(progress.Watcher(show)):
            yield show


def say(line: str) -> None:
    """Print above the bar, if there is one. Work goes on even if nobody is reading."""
    from tqdm import tqdm

    try:
        with tqdm.external_write_mode():
            print(line, flush=True)
    except OSError:
        discard_output()


def discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def gentle_interrupts() -> Iterator[threading.Event]:
    """The first Ctrl-C or request to terminate only sets the event. A second acts as usual.

    Closing the terminal sets it too, however often that is signalled, unless under `nohup`.
    """
    asked = threading.Event()

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def ask(*_: object) -> None:
        asked.set()
        restore()

    usual = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    hangs_up = sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL
    if hangs_up:
        signal.signal(signal.SIGHUP, lambda *_: asked.set())
    try:
        yield asked
    finally:
        restore()
        if hangs_up:
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
