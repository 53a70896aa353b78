"""Work on blocks of rows, shared out over threads, with a result that no thread count changes."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights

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
    return int(min(_WAVE, max(counts, default=os.cpu_count() or 1)))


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
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits the object, but none of its threads."""
    return ThreadPoolExecutor(_WAVE, thread_name_prefix="uflviz-blocks")


def split_rows(count: int, width: int) -> list[slice]:
    """Equal blocks of `count` rows that are `width` numbers wide; an even number, if several."""
    rows = max(256, _BLOCK_NUMBERS // width)
    blocks = 1 if count * width < _BLOCK_NUMBERS // 6 else 2 * -(-count // (2 * rows))
    return equal_slices(count, max(1, min(blocks, count)))


def equal_slices(count: int, parts: int) -> list[slice]:
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


def map_blocks(work: Callable[[slice], T], blocks: list[slice]) -> Iterator[T]:
    """The result of each block, in order. Checks for cancellation between blocks."""
    for first in range(0, len(blocks), _WAVE):
        yield from _map_wave(work, blocks[first : first + _WAVE])


def _map_wave(work: Callable[[slice], T], blocks: list[slice]) -> list[T]:
    if len(blocks) == 1:
        progress.check()
        return [work(blocks[0])]
    waiting = iter(list(enumerate(blocks)))
    results: dict[int, T] = {}
    float_errors = np.geterr()

    def drain() -> None:
        with np.errstate(**float_errors):
            for index, block in waiting:
                progress.check()
                results[index] = work(block)

    with single_threaded_blas():
        helpers = [_pool(os.getpid()).submit(drain) for _ in blocks[1 : thread_count()]]
        try:
            drain()
        finally:
            for _ in waiting:  # after a failure, leave the helpers nothing to start
                pass
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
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
    return np.concatenate(list(map_blocks(lambda rows: work(x[rows]), split_rows(*x.shape))))
