"""What a headless command shows while it works, and how it is interrupted."""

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
    """Print above the bar, if there is one."""
    from tqdm import tqdm

    tqdm.write(line)


@contextmanager
def gentle_interrupts() -> Iterator[threading.Event]:
    """The first Ctrl-C or request to terminate only sets the event. A second acts as usual."""
    asked = threading.Event()

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def ask(*_: object) -> None:
        asked.set()
        restore()

    usual = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked
    finally:
        restore()
