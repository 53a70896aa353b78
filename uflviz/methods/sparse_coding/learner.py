"""Online learning of bases of unit norm: gradient descent with momentum on the unit sphere."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import sum_blocks
from uflviz.layers.dense import column_sums
from uflviz.layers.penalties import squared_norm
from uflviz.methods.sparse_coding.model import summed_terms, unit_rows
from uflviz.methods.sparse_coding.priors import Prior
from uflviz.methods.sparse_coding.solvers import code_blocks, training_solver

FULL_BATCH = 512  # time is counted in batches of this size, so smaller ones take smaller steps
_RATE, _MOMENTUM = 0.25, 0.7
_RATE_HALVED_AT = 30
_AVERAGED = 4  # the result is the average over about the last 1 / _AVERAGED of the time
_CURVATURE_MEMORY = 5
_UNUSED = 1e-3  # a basis is unused if its curvature is under this share of the mean


@dataclass(frozen=True)
class BatchMeans:
    """What a batch's approximate codes say about the bases."""

    terms: Array  # the error and the penalty
    gradient: Array  # of the cost in A
    curvature: Array  # for each basis, s times the penalty's gradient
    residual: Array  # x - S A

    @classmethod
    def of(cls, A: Array, x: Array, prior: Prior) -> Self:
        solver, residual = training_solver(A, prior, x), np.empty_like(x)

        def sums(rows: slice) -> Weights:
            S = solver.approximate(x[rows])
            r = np.subtract(x[rows], S @ A, out=residual[rows])
            return {
                "terms": np.array([*summed_terms(r, S, prior).values()]),
                "gradient": -(S.T @ r),
                "curvature": column_sums(S * prior.gradient(S)),
            }

        totals = sum_blocks(sums, code_blocks(len(x), A))
        return cls(**{name: total / len(x) for name, total in totals.items()}, residual=residual)


def explains_nothing(error: float, x: Array) -> bool:
    """Return whether codes with this mean |x - s A|^2 / 2 explain too little of x to learn from.

    Counting zeros would not do, since a smooth penalty never makes a code exactly zero.
    """
    return 2 * len(x) * error >= 0.999 * float(squared_norm(x))


@dataclass(frozen=True)
class Learner:
    """The bases, and the optimiser's state."""

    A: Array  # the result: the running average of `iterate`
    iterate: Array  # the bases that take the steps
    velocity: Array
    curvature: Array  # the running mean of the batches'
    time: Array

    @classmethod
    def at(cls, A: Array, time: float = 0.0) -> Self:
        """Return a learner that starts from these bases, with no momentum."""
        return cls(A, unit_rows(A), np.zeros_like(A), np.zeros(len(A)), np.array(time))

    def share_of(self, x: Array) -> float:
        """Return the weight that the batch x gets in the running average."""
        return _AVERAGED * _duration(x) / (float(self.time) + _AVERAGED * _duration(x))

    def step(self, x: Array, batch: BatchMeans) -> Self:
        """Return the learner after the batch x, whose means were taken at `iterate`.

        As the codes adapt to a turned basis, the cost curves by about `batch.curvature`. Dividing
        by it lets one rate serve any lambda, any scale of data, and busy and idle bases alike.
        """
        if explains_nothing(batch.terms[0], x):
            return self if self.time else self._started_from(x)
        A, duration = self.iterate, _duration(x)
        before = self.curvature
        if not before.any():
            before = (batch.curvature + batch.curvature.mean()) / 2
        curvature = before + duration / _CURVATURE_MEMORY * (batch.curvature - before)
        velocity = np.vecdot(batch.gradient, A)[:, None] * A - batch.gradient  # along the sphere
        velocity /= (curvature + 0.1 * curvature.mean() + 1e-30).astype(A.dtype)[:, None]
        velocity += _MOMENTUM * self.velocity
        velocity += 1e-20  # or an idle basis's velocity would decay into denormal numbers
        rate = _RATE * duration / (1 + float(self.time) / _RATE_HALVED_AT)
        A = unit_rows(A + rate * velocity)
        average = unit_rows(self.A + self.share_of(x) * (A - self.A))

        # A basis that has long been unused becomes the residual that is explained worst.
        unused = np.flatnonzero(curvature < _UNUSED * curvature.mean())
        if len(unused):
            worst = _longest(batch.residual, len(unused))
            unused = unused[: len(worst)]
            average[unused] = A[unused] = worst
            velocity[unused], curvature[unused] = 0, curvature.mean()
        return type(self)(average, A, velocity, curvature, np.array(self.time + duration))

    def _started_from(self, x: Array) -> Self:
        """Return the learner with examples as its bases, for a lambda too high for random ones."""
        iterate, longest = self.iterate.copy(), _longest(x, len(self.iterate))
        iterate[: len(longest)] = longest
        return replace(self, iterate=iterate)


def _duration(x: Array) -> float:
    return min(1.0, len(x) / FULL_BATCH)


def _longest(rows: Array, count: int) -> Array:
    """Return at most `count` of the longest rows that are not zero, at unit norm."""
    sizes = np.vecdot(rows, rows)
    return unit_rows(rows[np.argsort(-sizes)[: min(count, np.count_nonzero(sizes > 1e-20))]])
