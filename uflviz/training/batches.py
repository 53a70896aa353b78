"""The order of mini-batches, which depends on nothing but the seed and the iteration."""

from collections.abc import Callable, Iterator

import numpy as np

from uflviz.arrays import Array
from uflviz.training.kinds import Count
from uflviz.training.settings import Setting
from uflviz.training.stage import Task

BatchOrder = Callable[[Task, int], Iterator[Array]]  # such as `batch_rows`

BATCH = Setting(
    "batch",
    Count(1, 100_000),
    100,
    "How many examples each update uses. Small batches make the updates noisy.",
    label="Mini-batch size",
)


def batch_rows(task: Task, size: int) -> Iterator[Array]:
    """Yield the rows of each mini-batch, endlessly, from the task's iteration on.

    Every epoch is shuffled anew. A batch that an epoch cannot fill is filled from the next, so
    all batches have min(size, examples) rows.
    """
    count = len(task.x)
    size = min(size, count)
    epoch, used = divmod(task.iteration * size, count)
    waiting = task.rng("order", epoch).permutation(count)[used:]
    while True:
        if len(waiting) < size:
            epoch += 1
            waiting = np.concatenate([waiting, task.rng("order", epoch).permutation(count)])
        yield waiting[:size]
        waiting = waiting[size:]
