"""Computing blocks of rows in threads. The number of threads never changes a result."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.process import MOST_THREADS, single_threaded_blas, thread_count

Block = TypeVar("Block")
T = TypeVar("T")

_BLOCK_NUMBERS = 400_000  # small enough for the cache, and large enough to hide Python's overhead


@functools.cache
def _helpers(process: int) -> SimpleQueue[Callable[[], None]]:
    """Start the helper threads and return their queue, once for each process: a fork has none.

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
    """Return one block, or an even number of equal blocks, for a (count, width) array."""
    rows = max(256, _BLOCK_NUMBERS // width)
    blocks = 1 if count * width < _BLOCK_NUMBERS // 6 else 2 * -(-count // (2 * rows))
    return equal_slices(count, max(1, min(blocks, count)))


def equal_slices(count: int, parts: int) -> list[slice]:
    """Return `parts` slices that cover `count` rows, and differ in length by at most one."""
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


def map_blocks(work: Callable[[Block], T], blocks: Sequence[Block]) -> Iterator[T]:
    """Yield `work(block)` for each block, in order, and call `progress.check` between blocks."""
    for first in range(0, len(blocks), MOST_THREADS):  # so that few results are held at once
        yield from _map_in_threads(work, blocks[first : first + MOST_THREADS])


def _map_in_threads(work: Callable[[Block], T], blocks: Sequence[Block]) -> list[T]:
    """Return `work(block)` for each block, computed by this thread and the helpers.

    This thread waits only for blocks that a helper has begun, so calls can be nested.
    """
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
    """Return the sums of the blocks' named results. Scalars and vectors are summed in float64."""
    totals: dict[str, Array] = {}
    for parts in map_blocks(work, blocks):
        for name, part in parts.items():
            if name in totals:
                totals[name] += part
            else:
                totals[name] = part if np.ndim(part) > 1 else np.array(part, np.float64)
    return totals


def map_rows(work: Callable[[Array], Array], x: Array, blocks: Sequence[slice] = ()) -> Array:
    """Return `work(x)`, computed in blocks, for a function that treats each row by itself.

    The blocks are by default those that suit the length of x's rows.
    """
    whole: list[Array] = []  # the first block to finish shows its shape and type
    lock = threading.Lock()

    def fill(rows: slice) -> None:
        part = work(x[rows])
        with lock:
            if not whole:
                whole.append(np.empty((len(x), *part.shape[1:]), part.dtype))
        whole[0][rows] = part

    list(map_blocks(fill, blocks or split_rows(*x.shape)))
    return whole[0]


def take_rows(x: Array, indices: Array) -> Array:
    """Return `x[indices]`, copied in blocks, since a large copy takes seconds."""
    return map_rows(x.__getitem__, indices, split_rows(len(indices), x[0].size))
