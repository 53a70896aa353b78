"""The fourth assignment of Hinton's "Neural Networks for Machine Learning", to the last digit.

Both of its stages work in float64 without biases. They take their batches in the file's order,
and their random numbers from one fixed table.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset
from uflviz.errors import InputError
from uflviz.methods.rbm.classifier import RbmClassifier
from uflviz.methods.rbm.model import Rbm, Sampler
from uflviz.methods.rbm.stage import Learning, RbmStage
from uflviz.methods.softmax.labels import class_count
from uflviz.training.batches import BATCH
from uflviz.training.minibatch import Rule
from uflviz.training.settings import Settings
from uflviz.training.stage import Task

_SOURCE = 350_381  # the numbers in the course's table
_OFFSETS = 35_038  # a draw begins within its first tenth
# A start of n weights begins at n mod _OFFSETS, so it fits up to halfway through the last lap.
_MOST_WEIGHTS = (_SOURCE - 1 + 9 * _OFFSETS) // 2
_MOST_SAMPLES = _SOURCE - _OFFSETS


class CourseRbm(RbmStage):
    """The course's RBM, which draws binary pixels from each batch before it learns."""

    blown_up = 1e4  # students try very large rates, and the course's code prints figures for them

    def learning(self, settings: Settings) -> Learning:
        usual = super().learning(settings)
        rule = replace(usual.rule, order=_in_file_order, falling=False)
        contrast = replace(usual.contrast, sample_data=True)
        return replace(usual, rule=rule, contrast=contrast, centred=False, gaussian=False)

    def validate(self, data: Dataset, settings: Settings) -> None:
        examples, visible = data.train.x.shape
        _check_table(self.hidden, visible, min(examples, settings[BATCH]))
        super().validate(data, settings)

    def initial(self, task: Task) -> Weights:
        return {"W": _start(self.hidden, task.x.shape[1])}

    def blocks(self, rows: int, rbm: Rbm) -> list[slice]:
        """Return the batch as one block, because each random draw depends on all of it."""
        return [slice(0, rows)]

    def sampler(self, task: Task, iteration: int, first_row: int) -> Sampler:
        return _TableSampler(task.rng("unused"))


class CourseClassifier(RbmClassifier):
    """The course's classifier, with momentum 0.9 and a constant rate."""

    def has_biases(self, settings: Settings) -> bool:
        return False

    def validate(self, data: Dataset, settings: Settings) -> None:
        _check_table(settings["hidden"], class_count(data, settings), batch=1)
        super().validate(data, settings)

    def initial(self, task: Task) -> Weights:
        return {"T": _start(class_count(task.data, task.settings), task.x.shape[1])}

    def rule(self, task: Task) -> Rule:
        return replace(super().rule(task), order=_in_file_order, falling=False)


class _TableSampler(Sampler):
    def binary(self, p: Array) -> Array:
        return course_sample(p)


def course_sample(p: Array) -> Array:
    """Return the course's `sample_bernoulli`. The sum of the probabilities is the seed."""
    return (p > course_uniforms(len(p), p.shape[1], seed=p.sum())).astype(p.dtype)


def course_uniforms(rows: int, columns: int, seed: float) -> Array:
    """Return the transpose of the course's `a4_rand([columns, rows], seed)`."""
    first = math.floor(seed + 0.5) % _OFFSETS if math.isfinite(seed) else 0
    return _table()[first : first + rows * columns].reshape(rows, columns)


@functools.cache
def _table() -> Array:
    """Return the course's random numbers, which begin NumPy's legacy stream for seed 0."""
    table = np.random.RandomState(0).random_sample(_SOURCE)
    table.flags.writeable = False
    return table


def _start(outputs: int, inputs: int) -> Array:
    u = course_uniforms(inputs, outputs, seed=outputs * inputs).T
    return np.ascontiguousarray((2 * u - 1) * 0.1)


def _in_file_order(task: Task, size: int) -> Iterator[Array]:
    size = min(size, len(task.x))
    for iteration in itertools.count(task.iteration):
        yield np.arange(iteration * size, (iteration + 1) * size) % len(task.x)


def _check_table(hidden: int, other: int, batch: int) -> None:
    """Raise InputError if the table is too short for (hidden, other) weights in such batches."""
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
