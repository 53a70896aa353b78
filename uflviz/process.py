"""Every setting that belongs to the whole process: BLAS, signals, warnings, malloc and threads.

Python calls change a setting only inside a `with` block. Lasting changes are made only in
processes that are ours: the command, the window and a sweep's workers.

A worker imports this module before it sets its limits, so importing it must not load NumPy.
"""

import ctypes
import functools
import gc
import logging
import os
import platform
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import ModuleType
from typing import Any

MOST_THREADS = 16  # more do not make a sum over blocks faster
STACK_BYTES = 16 << 20  # for a QThread: OpenBLAS overruns the 512 KB that macOS gives it
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # the last is Windows' Ctrl-Break

_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS")]
_ACCELERATE_VARIABLE = "VECLIB_MAXIMUM_THREADS"  # of Apple's BLAS
_M_ARENA_MAX = -8  # from glibc's malloc.h


def _shared(change: Callable[[], Iterator[None]]) -> Callable[[], AbstractContextManager[None]]:
    """Make a context manager that threads can enter and leave in any order.

    The first thread to enter makes the change, and the last to leave undoes it.
    """
    lock, undo, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    @functools.wraps(change)
    def entered() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                undo.enter_context(contextmanager(change)())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    undo.close()

    return entered


# BLAS


@functools.cache
def _blas() -> Any:
    import numpy  # noqa: F401  (the controller finds only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@functools.cache
def thread_count() -> int:
    """Return how many threads to compute with: as many as BLAS would use.

    So OMP_NUM_THREADS and the CPU affinity limit our threads too.
    """
    counts = [library["num_threads"] for library in _blas().info()]
    accelerate = int(os.environ.get(_ACCELERATE_VARIABLE) or os.cpu_count() or 1)  # is not listed
    return int(min(MOST_THREADS, max(counts, default=accelerate)))


@_shared
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread inside the block, so that it does not compete with our threads."""
    thread_count()  # cached before the limit hides it
    limit = _blas().limit(limits=1)
    _let_any_thread_set_blas()
    try:
        yield
    finally:
        limit.restore_original_limits()
        _let_any_thread_set_blas()


def _let_any_thread_set_blas() -> None:
    """Leave an empty `with` block, which ends this thread's sole right to set the limit.

    From version 3.8, threadpoolctl ignores all other threads until then.
    """
    with _blas().select(user_api=[]).limit():
        pass


# Memory


@functools.cache
def reuse_freed_memory() -> None:
    """Let malloc keep up to 62 MB of freed memory, as it does once any array of 31 MB is freed.

    Until then glibc returns the arrays of each update to the system, and the page faults of
    getting them back make a convolutional update take half as long again.
    """
    bytes(31 << 20)  # no page of it is touched


@contextmanager
def importing_for_good() -> Iterator[None]:
    """Collect no garbage inside the block, and afterwards skip all the objects that it made.

    Modules live as long as the process. Searching them, also at exit, takes a tenth of a second.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


# Warnings and logs


@_shared
def quiet_readers() -> Iterator[None]:
    """Hide what the libraries that read files say about metadata, inside the block.

    Whatever harms the values raises an error too.
    """
    with warnings.catch_warnings(), ExitStack() as undo:
        warnings.filterwarnings("ignore", module="PIL|tifffile|pymatreader|scipy.io")
        warnings.filterwarnings("ignore", "Columns .* have mixed types")  # from pandas
        for logger in map(logging.getLogger, ("tifffile", "bs4.dammit")):
            logger.addHandler(handler := logging.NullHandler())
            undo.callback(logger.removeHandler, handler)
        yield


@contextmanager
def no_logging() -> Iterator[None]:
    """Drop log messages inside the block. Dask logs tracebacks of what we report in a sentence."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(before)


# Signals


@contextmanager
def on_signals(action: Callable[[], object], *names: str) -> Iterator[None]:
    """Answer the named signals with `action` inside the block, if this is the main thread.

    SIGHUP stays ignored under `nohup`.
    """
    in_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as undo:
        for name in names if in_main else ():
            number = getattr(signal, name, None)
            if number and not (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):
                undo.callback(signal.signal, number, signal.signal(number, lambda *_: action()))
        yield


# The window's process


def share_one_heap() -> None:
    """Make all threads allocate from one heap. Call it before any thread starts.

    glibc gives each thread its own, and each heap keeps the memory that was freed in it.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Give the heap's free pages back to the system. glibc keeps all those below its top."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def stop_automatic_collection() -> None:
    """Turn automatic garbage collection off; the window's timer calls `collect_garbage`.

    A collection in another thread could destroy a widget there, which crashes Qt.
    """
    gc.disable()


def collect_garbage() -> None:
    """Collect the generations that automatic collection would collect by now."""
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if all(due) else int(due[1]))


def favour_painting() -> None:
    """Shorten the waits of the window's thread. Call it once the window is built."""
    gc.freeze()  # later collections skip all that start-up made
    sys.setswitchinterval(0.0002)  # a paint takes the GIL many times, and must not wait 5 ms each


def lower_thread_priority() -> None:
    """Let the window's thread run before this one. Qt's priorities do nothing on Linux."""
    if sys.platform == "linux":  # elsewhere this would apply to the whole process
        os.nice(5)


# A sweep's workers


@contextmanager
def spawning_workers() -> Iterator[None]:
    """Make processes that start inside the block ignore Ctrl-C and skip the user's script."""
    with ExitStack() as undo:
        undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        if sys.platform != "win32":
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def set_up_worker(threads: int) -> None:
    """Limit a worker's threads and priority. BLAS reads its limit once, when NumPy loads."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    os.environ.update(dict.fromkeys([*_THREAD_VARIABLES, _ACCELERATE_VARIABLE], str(threads)))
    if sys.platform != "win32":
        os.nice(5)  # so that the window stays responsive while every core trains
