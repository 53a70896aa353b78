"""Where a mini-batch stage gets its start, its order of batches and its binary samples."""

from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Array
from uflviz.models.rbm import Sample, bernoulli
from uflviz.training.batches import batch_rows
from uflviz.training.stage import Task


class Randomness:
    """From the run's seed, in float32."""

    whole_batches = False  # whether a draw depends on all of its batch, which then cannot be split

    def __init__(self, spread: float = 0.01) -> None:
        self.spread = spread  # the deviation of the starting weights

    def start(self, task: Task, outputs: int, inputs: int) -> Array:
        rng = task.rng("start", task.iteration)
        return rng.standard_normal((outputs, inputs), np.float32) * np.float32(self.spread)

    def batches(self, task: Task, size: int) -> Iterator[Array]:
        return batch_rows(task, size)

    def sampler(self, task: Task, iteration: int, block: int) -> Sample:
        return bernoulli(task.rng("gibbs", iteration, block))
