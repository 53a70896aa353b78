"""Where a sweep's jobs run: in processes of our own, or on a Dask cluster.

A worker imports this first. It must not load NumPy, whose BLAS reads its limits only once.
"""

import importlib
import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

from uflviz import process
from uflviz.errors import InputError, TrainingError, plain_message

TIMEOUT = 5  # seconds for a scheduler to answer, and then to have a worker
_SCHEDULER_LOST = "The scheduler was lost. Run the sweep again for the other cells."


class Job(Protocol):
    """What the futures of concurrent.futures and of Dask have in common."""

    def done(self) -> bool: ...
    def result(self) -> Any: ...
    def add_done_callback(self, callback: Callable[[Any], object], /) -> None: ...


class Processes:
    """Local processes. Each has its own pipe, so that one that ends fails only its own job."""

    def __init__(self, jobs: int, cores: int) -> None:
        self.room, self._cores = min(jobs, cores), cores
        self._waiters = ThreadPoolExecutor(self.room, "uflviz-sweep")
        self._latest: dict[_Worker, Future[Any]] = {}

    def share(self, data: object) -> object:
        """Return what to pass to `submit` in place of data that many jobs use."""
        return data

    def require_workers(self) -> None:
        """Do nothing, because `submit` replaces a process that has ended."""

    def submit(self, work: Callable[..., object], *arguments: object) -> Job:
        idle = (each for each, job in self._latest.items() if job.done() and each.is_alive())
        worker = next(idle, None) or _Worker(self._cores // self.room)
        self._latest[worker] = self._waiters.submit(worker.call, work, arguments)
        return self._latest[worker]

    def close(self) -> None:
        for worker in self._latest:
            worker.kill()
        self._waiters.shutdown()
        for worker in self._latest:
            worker.pipe.close()


class _Worker:
    """A process that does one job at a time."""

    def __init__(self, threads: int) -> None:
        # Forking a program that has threads, as the window does, can deadlock the child.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, threads), daemon=True)
        # Only the process keeps its end open, so its death ends any wait on the pipe.
        with theirs, process.spawning_workers():
            self._process.start()

    def is_alive(self) -> bool:
        return not self.pipe.closed and self._process.is_alive()

    def call(self, work: Callable[..., object], arguments: tuple[object, ...]) -> object:
        """Return `work(*arguments)`. Raise TrainingError if that fails, or the process ends."""
        try:
            self.pipe.send((work, arguments))
            result, failure = self.pipe.recv()
        except (EOFError, OSError):
            self.pipe.close()
            failure = "Its process ended, perhaps because the memory ran out."
        if failure:
            raise TrainingError(failure)
        return result

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection, threads: int) -> None:
    """Do the jobs that come through the pipe. End with the sweep's process, however that ends."""

    def end_with_the_sweep() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    process.set_up_worker(threads)
    threading.Thread(target=end_with_the_sweep, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            job = pipe.recv_bytes()
            try:
                work, arguments = pickle.loads(job)
                pipe.send((work(*arguments), ""))
            except Exception as error:
                pipe.send((None, plain_message(error)))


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
        """Raise TrainingError if there is no worker, after a wait for any that is restarting."""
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


Pool = Processes | Cluster  # `room` is how many jobs to have under way at once
