"""Stages that minimise a smooth cost of their weights."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.optim.cost import Cost, Objective
from uflviz.optim.lbfgs import Preconditioner, lbfgs
from uflviz.optim.stop import Stop
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, Task, Update
from uflviz.training.state import Metrics

Batch = tuple[Array, ...]  # arrays with a row an example: the inputs, then any labels

_GROWTH = 3
_SMALLEST_SAMPLE = 1000
_WORTH_GROWING = 2e8  # examples times weights, below which a full evaluation is cheap anyway
_SAMPLE_TOLERANCE = 1e-3  # a sample is left once the cost falls this little: the rest is its noise


class Descent(Stage):
    """Say what the cost is, and get L-BFGS, on a growing sample if the set is large."""

    tolerance = 1e-7

    @abstractmethod
    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        """In the type of its arguments: float32 for training, float64 for the gradient check."""

    def batch(self, task: Task) -> Batch:
        return (task.x,)

    def preconditioner(self, task: Task) -> Preconditioner | None:
        return None

    def head_start(self, task: Task) -> Weights:
        """Where L-BFGS sets out from, if a closed form gives better than the task's weights."""
        return task.weights

    def measure(self, task: Task) -> Metrics:
        size = _sample_size(task)
        return {**self._objective(task, size)(task.weights).metrics, "sample": size}

    def steps(self, task: Task) -> Iterator[Update]:
        weights, iteration, size = self.head_start(task), task.iteration, _sample_size(task)
        preconditioner = self.preconditioner(task)
        while True:
            whole, left = size == len(task.x), task.budget.stop - iteration
            points = lbfgs(
                self._objective(task, size),
                weights,
                left if whole else left // 3,  # so that the last iterations see every example
                preconditioner=preconditioner,
                tolerance=self.tolerance if whole else _SAMPLE_TOLERANCE,
            )
            for point in points:
                weights, iteration = point.weights, iteration + 1
                final = whole or point.stop in (Stop.CANCELLED, Stop.NOT_FINITE)
                metrics = {**point.cost.metrics, "sample": size}
                carry = {"sample": np.array(size)}
                yield Update(weights, metrics, carry, stop=point.stop if final else None)
            size = min(len(task.x), _GROWTH * size)

    def _objective(self, task: Task, size: int) -> Objective:
        batch = self.batch(task)
        if size < len(task.x):
            rows = np.sort(task.rng("sample").permutation(len(task.x))[:size])
            batch = tuple(array[rows] for array in batch)
        return lambda weights: self.cost(weights, batch, task.settings)


def _sample_size(task: Task) -> int:
    if "sample" in task.carry:
        return int(task.carry["sample"])
    size, weights = len(task.x), sum(array.size for array in task.weights.values())
    if task.budget:
        while size * weights > _WORTH_GROWING and size >= _GROWTH * _SMALLEST_SAMPLE:
            size = -(-size // _GROWTH)
    return size
