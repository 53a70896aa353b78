"""Where a sweep's jobs run: in processes of our own, or on a Dask cluster.

A worker imports this first. It must not load NumPy, whose BLAS reads its limits only once.
"""

import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, Protocol

from uflviz.errors import InputError, TrainingError

TIMEOUT = 5  # seconds for a scheduler to answer, and then to have a worker
_THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS")]
_THREAD_LIMITS += ["VECLIB_MAXIMUM_THREADS"]  # Apple's Accelerate


class Job(Protocol):
    """What the futures of concurrent.futures and of Dask have in common."""

    def done(self) -> bool: ...
    def result(self) -> Any: ...


class Pool(Protocol):
    @property
    def room(self) -> int:
        """How many jobs to have under way at once."""

    def share(self, data: object) -> object:
        """What to pass to `submit` in place of data that many jobs use."""

    def submit(self, work: Callable[..., object], *arguments: object) -> Job: ...
    def close(self) -> None: ...


class Processes:
    """An executor for each process, so that one that is killed takes no other job with it."""

    def __init__(self, jobs: int, cores: int) -> None:
        self.room, self._cores = min(jobs, cores), cores
        # Forking a program that has threads, as the window does, can deadlock the child.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._latest: dict[ProcessPoolExecutor, Future[Any]] = {}

    def share(self, data: object) -> object:
        return data

    def submit(self, work: Callable[..., object], *arguments: object) -> Job:
        for executor, job in list(self._latest.items()):
            if job.done():
                with suppress(BrokenExecutor):
                    self._latest[executor] = executor.submit(work, *arguments)
                    return self._latest[executor]
                executor.shutdown()
                del self._latest[executor]
        setup = (self._lifeline, self._cores // self.room)
        executor = ProcessPoolExecutor(1, self._context, _begin_work, setup)
        with _spawning():
            self._latest[executor] = executor.submit(work, *arguments)
        return self._latest[executor]

    def close(self) -> None:
        self._held.close()
        for executor in self._latest:
            executor.shutdown()
        self._lifeline.close()


@contextmanager
def _spawning() -> Iterator[None]:
    """A process started here does not run the user's script again, and is born deaf to Ctrl-C."""
    with ExitStack() as undo:
        undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        if sys.platform != "win32":
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def _begin_work(lifeline: Connection, threads: int) -> None:
    def end_with_the_sweep() -> None:
        """The pipe closes when the sweep does, even if its process is killed."""
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=end_with_the_sweep, daemon=True).start()
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(threads)))
    if sys.platform != "win32":
        os.nice(5)  # below the window, which must stay fluid while every core trains


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            distributed = importlib.import_module("distributed")
        except ImportError:
            raise InputError(
                "A scheduler needs Dask, which is not installed. Install uflviz[cluster]."
            ) from None
        try:
            # A client would hang on a malformed address.
            distributed.comm.get_address_host_port(address)
            self._client = distributed.Client(address, timeout=TIMEOUT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Check that it runs, and that the "
                "address is like tcp://HOST:8786."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=TIMEOUT)
        except TimeoutError:
            self.close()
            raise InputError(f"The scheduler at {address} has no workers. Start some.") from None
        self.room = 2 * sum(self._client.nthreads().values())

    def share(self, data: object) -> object:
        """As a task, which the scheduler can run again; scattered data dies with its worker."""
        import dask.config

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self.submit(pickle.loads, pickle.dumps(data))

    def submit(self, work: Callable[..., object], *arguments: object) -> Job:
        if self._client.status not in ("running", "connecting"):
            raise TrainingError("The scheduler was lost. Run the sweep again for the other cells.")
        job: Job = self._client.submit(work, *arguments, pure=False)
        return job

    def close(self) -> None:
        self._client.close()
