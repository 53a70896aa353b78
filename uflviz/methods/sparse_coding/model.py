"""Sparse coding: x is about S A, with few codes in S far from 0. A has a basis a row."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import column_sums
from uflviz.layers.penalties import squared_norm
from uflviz.layers.synthesis import Synthesis
from uflviz.methods.sparse_coding.priors import Pooled, Prior, Smooth
from uflviz.methods.sparse_coding.solvers import ROUND, code_blocks, solver_for
from uflviz.optim.blocks import map_blocks
from uflviz.optim.cost import Cost


@dataclass(frozen=True)
class Dictionary(Synthesis):
    A: Array
    prior: Prior

    @property
    def groups(self) -> Array:
        """(groups, units): 1 where a unit belongs to a group."""
        if isinstance(self.prior, Pooled) and self.prior.V is not None:
            return self.prior.V
        return np.eye(len(self.A), dtype=self.A.dtype)

    @property
    def effort(self) -> int:
        rounds = 10 if isinstance(self.prior, Smooth) else 3
        return 2 * rounds * ROUND * self.A.size

    def filters(self) -> Array:
        return self.A

    def coefficients(self, x: Array) -> Array:
        solver, blocks = solver_for(self.A, self.prior, x), code_blocks(len(x), self.A)
        return np.concatenate(list(map_blocks(lambda rows: solver.converged(x[rows]), blocks)))

    def encode(self, x: Array) -> Array:
        return self.coefficients(x)

    def decode(self, codes: Array) -> Array:
        y: Array = codes @ self.A
        return y

    def arrays(self) -> Weights:
        return {"A": self.A.T}

    def matlab(self, order: Array) -> Weights:
        arrays = {"weightMatrix": self.A[:, order].T, "numFeatures": np.array(len(self.A))}
        return arrays | ({"groupMatrix": self.groups} if isinstance(self.prior, Pooled) else {})


def unit_rows(A: Array) -> Array:
    unit: Array = A / np.sqrt(np.vecdot(A, A) + 1e-30)[:, None]
    return unit


def coding_terms(residual: Array, S: Array, prior: Prior) -> dict[str, float]:
    """|x - S A|^2 / 2 and the penalty, summed over the patches."""
    penalty = column_sums(prior.terms(S)).sum(dtype=np.float64)
    return {"error": float(squared_norm(residual)) / 2, "sparsity": float(penalty)}


def code_cost(A: Array, S: Array, x: Array, prior: Prior) -> Cost:
    """The mean of |x - s A|^2 / 2 plus the penalty, with its gradient in A and in S."""
    m, residual = len(x), x - S @ A
    terms = {name: total / m for name, total in coding_terms(residual, S, prior).items()}
    return Cost(terms, {"A": -S.T @ residual / m, "S": (prior.slope(S) - residual @ A.T) / m})


def exercise_prior(lambda_: float, m: int, epsilon: float, V: Array | None) -> Pooled:
    """The exercise divides only its error by the batch's size m, and has no factor of 1/2."""
    return Pooled(lambda_ * m / 2, epsilon, V)


def exercise_terms(means: dict[str, float], A: Array, gamma: float) -> dict[str, float]:
    """From the means of `coding_terms` to those of |S A - x|^2 / m + lambda sum R + gamma |A|^2."""
    doubled = {name: 2 * mean for name, mean in means.items()}
    return doubled | {"weight_decay": gamma * float(squared_norm(A))}


def exercise_cost(A: Array, S: Array, x: Array, prior: Pooled, gamma: float) -> Cost:
    half = code_cost(A, S, x, prior)
    gradient = {"A": 2 * (half.gradient["A"] + gamma * A), "S": 2 * half.gradient["S"]}
    return Cost(exercise_terms(dict(half.terms), A, gamma), gradient)


def exercise_start(A: Array, x: Array, scale: float) -> Array:
    """Each code as if its basis were alone, times `scale`.

    This overshoots, most for short bases, and a short solve does not undo it all. That keeps
    every basis in use: an exact solve reaches a lower cost by letting half of them die.
    """
    S: Array = x @ (scale * A.T / (np.vecdot(A, A) + 1e-12))
    return S


def best_bases(SS: Array, SX: Array, gamma: float, m: int) -> Array:
    """The exercise's closed form, from S'S and S'x."""
    return np.linalg.solve(SS + gamma * m * np.eye(len(SS)), SX).astype(SX.dtype)
