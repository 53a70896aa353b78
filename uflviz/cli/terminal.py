"""What a headless command shows while it works, and how it is interrupted."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

INTERRUPTED = 130  # the exit status


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """One bar for all that the block reports; none unless this is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):  # pythonw has no streams
        yield lambda doing, fraction: None
        return
    from tqdm import tqdm

    from uflviz import progress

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
def abrupt_interrupts() -> Iterator[None]:
    """For imports, which have nothing to lose, and may turn Ctrl-C into any other error."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with _handling("SIGINT", lambda: os._exit(INTERRUPTED)):
        yield


@contextmanager
def gentle_interrupts() -> Iterator[threading.Event]:
    """The first Ctrl-C or request to terminate only sets the event. A second acts as usual.

    Closing the terminal sets it too, however often that is signalled.
    """
    asked = threading.Event()

    def ask() -> None:
        asked.set()
        once.close()

    with _handling("SIGHUP", asked.set), ExitStack() as once:
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):  # the last is Windows' Ctrl-Break
            once.enter_context(_handling(name, ask))
        yield asked


@contextmanager
def _handling(name: str, action: Callable[[], object]) -> Iterator[None]:
    """Unless this system lacks the signal, or `nohup` has us ignore it."""
    number = getattr(signal, name, None)
    if number is None or (name == "SIGHUP" and signal.getsignal(number) is not signal.SIG_DFL):
        yield
        return
    usual = signal.signal(number, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(number, usual)
