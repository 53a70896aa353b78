"""Work on blocks of rows, shared out over threads, with a result that no thread count changes."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights

Block = TypeVar("Block")
T = TypeVar("T")

_BLOCK_NUMBERS = 400_000  # a block's arrays stay near the cache, and Python's share stays small
_WAVE = 16  # blocks whose results are held at once; also the most threads that are of use

_lock = threading.Lock()
_blas_users = 0
_blas_limit = ExitStack()


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@functools.cache
def thread_count() -> int:
    """As many threads as BLAS would use, so that OMP_NUM_THREADS and CPU affinity hold us too."""
    counts = [library["num_threads"] for library in _blas().info()]
    # Apple's Accelerate does not say how many it uses.
    unseen = int(os.environ.get("VECLIB_MAXIMUM_THREADS") or os.cpu_count() or 1)
    return int(min(_WAVE, max(counts, default=unseen)))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS's threads from fighting ours. The limit is process-wide, so users are counted."""
    global _blas_users
    with _lock:
        if not _blas_users:
            thread_count()  # remembered before the limit hides it
            _blas_limit.enter_context(_blas().limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@functools.cache
def _helpers(process: int) -> SimpleQueue[Callable[[], None]]:
    """Where a process's helper threads take their jobs from. A forked child needs its own.

    An executor's futures would add a tenth to the time of a mini-batch.
    """
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(thread_count() - 1):
        threading.Thread(target=serve, name="uflviz-blocks", daemon=True).start()
    return jobs


def split_rows(count: int, width: int) -> list[slice]:
    """Equal blocks of `count` rows that are `width` numbers wide; an even number, if several."""
    rows = max(256, _BLOCK_NUMBERS // width)
    blocks = 1 if count * width < _BLOCK_NUMBERS // 6 else 2 * -(-count // (2 * rows))
    return equal_slices(count, max(1, min(blocks, count)))


def equal_slices(count: int, parts: int) -> list[slice]:
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


def map_blocks(work: Callable[[Block], T], blocks: Sequence[Block]) -> Iterator[T]:
    """The result of each block, in order. Checks for cancellation between blocks."""
    for first in range(0, len(blocks), _WAVE):
        yield from _map_wave(work, blocks[first : first + _WAVE])


def _map_wave(work: Callable[[Block], T], blocks: Sequence[Block]) -> list[T]:
    """This thread works too, and waits only for blocks that a helper has begun, so calls nest."""
    if len(blocks) == 1:
        progress.check()
        return [work(blocks[0])]
    waiting = iter(range(len(blocks)))
    results: dict[int, T] = {}
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()  # one for each block
    float_errors = np.geterr()

    def drain() -> None:
        try:
            with np.errstate(**float_errors):
                for index in waiting:
                    progress.check()
                    results[index] = work(blocks[index])
                    outcomes.put(None)
        except BaseException as error:
            for outcome in (error, *(None for _ in waiting)):
                outcomes.put(outcome)

    with single_threaded_blas():
        for _ in blocks[1 : thread_count()]:
            _helpers(os.getpid()).put(drain)
        drain()
        errors = [outcomes.get() for _ in blocks]
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(blocks))]


def sum_blocks(work: Callable[[slice], Weights], blocks: list[slice]) -> dict[str, Array]:
    """Add up the blocks' named results, in order. Scalars and vectors are summed in float64."""
    totals: dict[str, Array] = {}
    for parts in map_blocks(work, blocks):
        for name, part in parts.items():
            if name in totals:
                totals[name] += part
            else:
                totals[name] = part if np.ndim(part) > 1 else np.array(part, np.float64)
    return totals


def map_rows(work: Callable[[Array], Array], x: Array) -> Array:
    """Apply a function that treats rows independently, a block at a time."""
    blocks = split_rows(*x.shape)
    for rows, part in zip(blocks, map_blocks(lambda rows: work(x[rows]), blocks), strict=True):
        if not rows.start:  # joining the parts at the end would take twice the memory
            whole = np.empty((len(x), *part.shape[1:]), part.dtype)
        whole[rows] = part
    return whole
