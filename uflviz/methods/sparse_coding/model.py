"""Sparse coding (Olshausen and Field 1996): x is about S A, and few codes in S are far from 0.

x is (examples, pixels), the codes S are (examples, bases), and the bases A are (bases, pixels).
"""

import math
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import column_sums
from uflviz.layers.penalties import squared_norm
from uflviz.layers.synthesis import Synthesis
from uflviz.methods.sparse_coding.priors import Prior, Smooth, SmoothedL1
from uflviz.methods.sparse_coding.solvers import solve
from uflviz.optim.cost import Cost


def cost(A: Array, S: Array, x: Array, prior: Prior) -> Cost:
    """Return the mean of |x - s A|^2 / 2 + penalty(s), with its gradient in A and in S."""
    m, residual = len(x), x - S @ A
    terms = {name: total / m for name, total in summed_terms(residual, S, prior).items()}
    dA = -S.T @ residual / m
    dS = (prior.gradient(S) - residual @ A.T) / m
    return Cost(terms, {"A": dA, "S": dS})


def summed_terms(residual: Array, S: Array, prior: Prior) -> dict[str, float]:
    """Return |x - S A|^2 / 2 and the penalty, each summed over the examples."""
    penalty = column_sums(prior.terms(S)).sum(dtype=np.float64)
    return {"error": float(squared_norm(residual)) / 2, "sparsity": float(penalty)}


def exercise_cost(A: Array, S: Array, x: Array, prior: SmoothedL1, gamma: float) -> Cost:
    """Return the UFLDL exercise's cost, with its gradient in A and in S.

    It is |S A - x|^2 / m + lambda sum sqrt(V s^2 + epsilon) + gamma |A|^2: twice `cost` under
    `exercise_prior`, plus weight decay.
    """
    half = cost(A, S, x, prior)
    gradient = {"A": 2 * (half.gradient["A"] + gamma * A), "S": 2 * half.gradient["S"]}
    return Cost(exercise_terms(dict(half.terms), A, gamma), gradient)


def exercise_prior(lambda_: float, m: int, epsilon: float, V: Array | None) -> SmoothedL1:
    """Return one example's penalty. The exercise divides only its error by the batch's size m."""
    return SmoothedL1(lambda_ * m / 2, epsilon, V)


def exercise_terms(terms: dict[str, float], A: Array, gamma: float) -> dict[str, float]:
    """Return the terms of `exercise_cost`, given those of `cost`."""
    doubled = {name: 2 * term for name, term in terms.items()}
    return doubled | {"weight_decay": gamma * float(squared_norm(A))}


def exercise_start(A: Array, x: Array, scale: float) -> Array:
    """Return the exercise's first codes: each as if its basis were alone, times `scale`.

    They are too large, most of all for short bases, and a short solve does not undo all of that.
    This keeps every basis in use: an exact solve reaches a lower cost by letting half of them die.
    """
    S: Array = x @ (scale * A.T / (np.vecdot(A, A) + 1e-12))
    return S


def best_bases(SS: Array, SX: Array, gamma: float, m: int) -> Array:
    """Return the A that minimises `exercise_cost`, (S'S + gamma m I)^-1 S'x, from S'S and S'x."""
    return np.linalg.solve(SS + gamma * m * np.eye(len(SS)), SX).astype(SX.dtype)


def unit_rows(A: Array) -> Array:
    """Return the rows scaled to a norm of 1. A row of zeros stays as it is."""
    unit: Array = A / np.sqrt(np.vecdot(A, A) + 1e-30)[:, None]
    return unit


@dataclass(frozen=True)
class Dictionary(Synthesis):
    """Learned bases, with the penalty that their codes are solved under."""

    A: Array
    prior: Prior

    @property
    def groups(self) -> Array:
        """(groups, units): 1 where a unit belongs to a group."""
        if isinstance(self.prior, SmoothedL1) and self.prior.V is not None:
            return self.prior.V
        return np.eye(len(self.A), dtype=self.A.dtype)

    @property
    def map_columns(self) -> int | None:
        grouped = isinstance(self.prior, SmoothedL1) and self.prior.V is not None
        return math.isqrt(len(self.A)) if grouped else None

    @property
    def multiplications(self) -> int:
        steps = 250 if isinstance(self.prior, Smooth) else 25
        return 2 * steps * self.A.size

    def coefficients(self, x: Array) -> Array:
        return solve(self.A, self.prior, x)

    def arrays(self) -> Weights:
        return {"A": self.A.T}
