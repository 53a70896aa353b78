"""Where a mini-batch stage gets its start, its order of batches and its binary samples."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.methods.rbm.model import Sample, bernoulli
from uflviz.training.batches import batch_rows
from uflviz.training.stage import Task

_SOURCE = 350_381  # the numbers in the course's table
_OFFSETS = 35_038  # a draw begins within its first tenth
# A start of n weights begins at n mod _OFFSETS, so it fits up to halfway through the last lap.
_MOST_WEIGHTS = (_SOURCE - 1 + 9 * _OFFSETS) // 2
_MOST_SAMPLES = _SOURCE - _OFFSETS


class Randomness:
    """From the run's seed, in float32."""

    whole_batches = False  # whether a draw depends on all of its batch, which then cannot be split

    def __init__(self, spread: float = 0.01) -> None:
        self.spread = spread  # the deviation of the starting weights

    def validate(self, hidden: int, other: int, batch: int) -> None:
        """Raise InputError if it cannot serve (hidden, other) weights in batches of this size."""

    def start(self, task: Task, outputs: int, inputs: int) -> Array:
        rng = task.rng("start", task.iteration)
        return rng.standard_normal((outputs, inputs), np.float32) * np.float32(self.spread)

    def batches(self, task: Task, size: int) -> Iterator[Array]:
        return batch_rows(task, size)

    def sampler(self, task: Task, iteration: int, block: int) -> Sample:
        return bernoulli(task.rng("gibbs", iteration, block))


class CourseRandomness(Randomness):
    """That of Hinton's assignment: one fixed table, float64, and batches in the file's order."""

    whole_batches = True

    def validate(self, hidden: int, other: int, batch: int) -> None:
        if hidden * other > _MOST_WEIGHTS:
            raise InputError(
                f"The course's random source holds too few numbers for {hidden:,} hidden units. "
                f"Use at most {_MOST_WEIGHTS // other:,}, or the default preset."
            )
        if batch * max(hidden, other) > _MOST_SAMPLES:
            raise InputError(
                f"The course's random source holds too few numbers for batches of {batch:,} in a "
                f"layer of {max(hidden, other):,} units. Use a batch of at most "
                f"{_MOST_SAMPLES // max(hidden, other):,}, or the default preset."
            )

    def start(self, task: Task, outputs: int, inputs: int) -> Array:
        u = course_uniforms(inputs, outputs, seed=outputs * inputs).T
        return np.ascontiguousarray((2 * u - 1) * 0.1)

    def batches(self, task: Task, size: int) -> Iterator[Array]:
        size = min(size, len(task.x))
        for iteration in itertools.count(task.iteration):
            yield np.arange(iteration * size, (iteration + 1) * size) % len(task.x)

    def sampler(self, task: Task, iteration: int, block: int) -> Sample:
        return course_sample


@functools.cache
def _table() -> Array:
    """The course's file of random numbers is the start of NumPy's legacy stream for seed 0."""
    table = np.random.RandomState(0).random_sample(_SOURCE)
    table.flags.writeable = False
    return table


def course_uniforms(rows: int, columns: int, seed: float) -> Array:
    """The transpose of what the course's `a4_rand([columns, rows], seed)` gives."""
    first = math.floor(seed + 0.5) % _OFFSETS if math.isfinite(seed) else 0
    return _table()[first : first + rows * columns].reshape(rows, columns)


def course_sample(p: Array) -> Array:
    """The probabilities are their own seed, so the same ones always give the same sample."""
    return (p > course_uniforms(len(p), p.shape[1], seed=p.sum())).astype(p.dtype)
