"""Where a sweep's jobs run: in processes of our own, or on a Dask cluster.

A worker imports this first. It must not load NumPy, whose BLAS reads its limits only once.
"""

import importlib
import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

from uflviz import process
from uflviz.errors import InputError, TrainingError

TIMEOUT = 5  # seconds for a scheduler to answer, and then to have a worker
_SCHEDULER_LOST = "The scheduler was lost. Run the sweep again for the other cells."


class Job(Protocol):
    """What the futures of concurrent.futures and of Dask have in common."""

    def done(self) -> bool: ...
    def result(self) -> Any: ...
    def add_done_callback(self, callback: Callable[[Any], object], /) -> None: ...


class Pool(Protocol):
    """What a sweep needs of the place where its jobs run."""

    @property
    def room(self) -> int:
        """The number of jobs to have under way at once."""

    def share(self, data: object) -> object:
        """Return what to pass to `submit` in place of data that many jobs use."""

    def require_workers(self) -> None:
        """Raise TrainingError if no worker is left to do the jobs."""

    def submit(self, work: Callable[..., object], *arguments: object) -> Job: ...
    def close(self) -> None: ...


class Processes:
    """Local processes. Each has its own executor, so that killing one fails only its own job."""

    def __init__(self, jobs: int, cores: int) -> None:
        self.room, self._cores = min(jobs, cores), cores
        # Forking a program that has threads, as the window does, can deadlock the child.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._latest: dict[ProcessPoolExecutor, Future[Any]] = {}

    def share(self, data: object) -> object:
        return data

    def require_workers(self) -> None:
        """Do nothing, because `submit` replaces a process that has ended."""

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
        with process.spawning_workers():
            self._latest[executor] = executor.submit(work, *arguments)
        return self._latest[executor]

    def close(self) -> None:
        self._held.close()
        for executor in self._latest:
            executor.shutdown()
        self._lifeline.close()


def _begin_work(lifeline: Connection, threads: int) -> None:
    """Set up a worker's process, and end it when the sweep's end of the pipe closes.

    That happens even if the sweep's process is killed.
    """

    def end_with_the_sweep() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    process.set_up_worker(threads)
    threading.Thread(target=end_with_the_sweep, daemon=True).start()


class Cluster:
    """The workers of a Dask scheduler."""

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
        """Send the data as a task, which the scheduler can run again if its worker is lost."""
        import dask.config

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self.submit(pickle.loads, pickle.dumps(data))

    def require_workers(self) -> None:
        """Wait up to TIMEOUT seconds, because a worker that has crashed may be starting again."""
        try:
            self._client.wait_for_workers(1, timeout=TIMEOUT)
        except TimeoutError:
            raise TrainingError(
                "The cluster has no worker left. The finished cells are kept. "
                "Start some workers, and run the sweep again for the other cells."
            ) from None
        except (OSError, AttributeError):  # a client that has closed has no scheduler
            raise TrainingError(_SCHEDULER_LOST) from None

    def submit(self, work: Callable[..., object], *arguments: object) -> Job:
        if self._client.status not in ("running", "connecting"):
            raise TrainingError(_SCHEDULER_LOST)
        job: Job = self._client.submit(work, *arguments, pure=False)
        return job

    def close(self) -> None:
        self._client.close()
