"""Solvers for the codes S that minimise |x - S A|^2 / 2 plus a penalty. A's rows are the bases."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_blocks, split_rows
from uflviz.methods.sparse_coding.priors import L1, Cauchy, Prior, Smooth

ADMM_STEPS, GRADIENT_STEPS = 6, 8  # for approximate codes, which train as well as exact ones
_MOST_STEPS = 5000
_TINY = 1e-30


def code_blocks(count: int, A: Array) -> list[slice]:
    """Return blocks of rows that stay in the cache while a solver passes over them many times."""
    return split_rows(count, 2 * sum(A.shape))


def coherence(gram: Array) -> float:
    """Return the mean squared cosine of all pairs of bases, from AA' or A'A. It is at most 1."""
    return float(np.vdot(gram, gram)) / (float(np.trace(gram)) ** 2 + _TINY)


class Solver(ABC):
    """An iteration whose state has one row for each example. No row affects another."""

    steps_between_tests: int

    @abstractmethod
    def start(self, x: Array) -> Array:
        """Return the first state, (examples, bases)."""

    @abstractmethod
    def advance(self, x: Array, state: Array, steps: int) -> tuple[Array, Array]:
        """Return the state after these steps, and whether each row has converged."""

    @abstractmethod
    def approximate(self, x: Array) -> Array:
        """Return the codes after a few steps, (examples, bases)."""

    def codes(self, state: Array) -> Array:
        """Return the codes that a state stands for."""
        return state

    def solve(self, x: Array) -> Array:
        """Return the codes, (examples, bases). Each row stops when it has converged."""
        rows, state = np.arange(len(x)), self.start(x)
        final = np.empty_like(state)
        for _ in range(_MOST_STEPS // self.steps_between_tests):
            if not len(rows):
                break
            progress.check()
            state, converged = self.advance(x, state, self.steps_between_tests)
            if converged.any():
                final[rows[converged]] = state[converged]
                rows, x, state = rows[~converged], x[~converged], state[~converged]
        final[rows] = state
        return self.codes(final)


class Admm(Solver):
    """ADMM for the L1 penalty, in the form of Douglas and Rachford, with over-relaxation alpha.

        u = clip(v, -lambda / rho, lambda / rho)        the scaled multipliers
        S = v - u                                       soft thresholding
        v = v + alpha ((x - (S - u) A) (A'A + rho I)^-1 A' - u)

    Each step solves the least-squares part exactly, so overlap among the bases hardly slows it.
    """

    steps_between_tests = 4
    _TOLERANCE = 1e-4  # of the last step's squared length, as a share of lambda |x|

    def __init__(self, A: Array, prior: L1, rho: float, alpha: float = 1.6) -> None:
        self._A, self._weight, self._alpha = A, prior.weight, alpha
        threshold = prior.weight / rho
        self._bounds = (-np.inf if prior.non_negative else -threshold), threshold
        overcomplete = len(A) > A.shape[1]  # both forms give one matrix; invert the smaller
        gram = A.T @ A if overcomplete else A @ A.T
        # Nearly parallel bases hand codes to one another slowly, so small steps prove less.
        self._tolerance = self._TOLERANCE / max(1.0, 20 * coherence(gram)) ** 2
        inverse = alpha * np.linalg.inv(gram + rho * np.eye(len(gram), dtype=A.dtype))
        self._ridge = inverse @ A.T if overcomplete else A.T @ inverse

    def start(self, x: Array) -> Array:
        return np.zeros((len(x), len(self._A)), x.dtype)

    def _iterate(self, x: Array, start: Array, steps: int) -> tuple[Array, Array]:
        """Return v after these steps, and the last step. Reusing the arrays saves 7%."""
        v, u, step, r = start.copy(), np.empty_like(start), np.empty_like(start), np.empty_like(x)
        for _ in range(steps):
            v.clip(*self._bounds, out=u)
            np.subtract(v, u, out=step)
            step -= u
            np.subtract(x, np.matmul(step, self._A, out=r), out=r)
            np.matmul(r, self._ridge, out=step)
            u *= self._alpha
            step -= u
            v += step
        return v, step

    def advance(self, x: Array, state: Array, steps: int) -> tuple[Array, Array]:
        v, step = self._iterate(x, state, steps)
        allowed = self._tolerance * self._weight * np.sqrt(np.vecdot(x, x))
        return v, np.vecdot(step, step) <= allowed

    def approximate(self, x: Array) -> Array:
        return self.codes(self._iterate(x, self.start(x), ADMM_STEPS)[0])

    def codes(self, state: Array) -> Array:
        S: Array = state - state.clip(*self._bounds)
        return S


class ConjugateGradients(Solver):
    """Nonlinear conjugate gradients for a smooth penalty. The state is the codes.

    Each step minimises a parabola that lies above the cost, so the cost always falls and there is
    no line search. By default each example is its own problem, with a diagonal preconditioner.
    `joint` is the UFLDL exercise's way: all the codes are one vector, with no preconditioner.
    """

    steps_between_tests = 25
    _TOLERANCE = 1e-4  # of any code's gradient, as a share of |x| times the longest basis's norm

    def __init__(self, A: Array, prior: Smooth, joint: bool = False) -> None:
        self._A, self._prior, self._joint = A, prior, joint
        self._transposed, self._diagonal = np.ascontiguousarray(A.T), np.vecdot(A, A) + _TINY
        # The Cauchy cost has many minima. L1 codes lead to far lower ones than zeros do.
        self._l1 = None
        if isinstance(prior, Cauchy):
            self._l1 = Admm(A, L1(prior.weight**0.5), 1.3 * _crowding(A))

    def start(self, x: Array) -> Array:
        return self._l1.approximate(x) if self._l1 else np.zeros((len(x), len(self._A)), x.dtype)

    def _dot(self, a: Array, b: Array) -> Any:
        """Return the inner product for each problem."""
        return np.vdot(a, b) if self._joint else np.vecdot(a, b)[..., None]

    def descend(self, x: Array, start: Array, steps: int) -> Array:
        """Return the codes after these steps from the codes `start`."""
        S, r, dot = start.copy(), x - start @ self._A, self._dot
        d, last_g, last_size = np.zeros_like(S), np.zeros_like(S), 1.0
        for _ in range(steps):
            w = self._prior.curvature(S)
            g = r @ self._transposed
            g -= w * S  # minus the gradient
            z = g if self._joint else g / (w + self._diagonal)
            size = dot(z, g)
            # Polak and Ribière's rule, capped because at the optimum it divides noise by noise.
            d *= np.minimum(np.maximum(size - dot(z, last_g), 0), 2 * last_size) / last_size
            d += z
            change = d @ self._A
            step = dot(g, d) / (dot(change, change) + dot(w * d, d) + _TINY)
            S += step * d
            r -= step * change
            last_g, last_size = g, size + _TINY
        return S

    def advance(self, x: Array, state: Array, steps: int) -> tuple[Array, Array]:
        # As matrices of one row, the examples are rounded alike in any batch. Hundreds of steps
        # would amplify a difference in the last digit, and could lead to another minimum.
        x = x[:, None]
        S = self.descend(x, state[:, None], steps)
        gradient = self._prior.gradient(S) - (x - S @ self._A) @ self._transposed
        allowed = self._TOLERANCE * np.sqrt(np.vecdot(x, x) * self._diagonal.max())
        return S[:, 0], (np.abs(gradient).max(2) <= allowed)[:, 0]

    def approximate(self, x: Array) -> Array:
        return self.descend(x, self.start(x), GRADIENT_STEPS)


def _crowding(A: Array) -> float:
    """Return how much smaller the codes are because many bases share each example."""
    return max(1.0, len(A) / (2 * int(A.shape[1])))


def training_solver(A: Array, prior: Prior, x: Array) -> Solver:
    """Return the solver whose `approximate` codes are best for the batch x."""
    if isinstance(prior, Smooth):
        return ConjugateGradients(A, prior)
    assert isinstance(prior, L1)
    rms = float(np.linalg.norm(x)) / max(1, x.size) ** 0.5
    rho = 1.3 * _crowding(A) * prior.weight / (rms + _TINY)
    return Admm(A, prior, float(np.clip(rho, 1e-3, 1e3)))


def solve(A: Array, prior: Prior, x: Array) -> Array:
    """Return the codes (examples, bases) at convergence. Each depends on its own example alone."""
    S = np.zeros((len(x), len(A)), np.result_type(A, x))
    jobs = [
        (solver, rows[block])
        for solver, rows in _solvers_by_row(A, prior, x)
        for block in code_blocks(len(rows), A)
    ]

    def work(job: tuple[Solver, Array]) -> None:
        solver, rows = job
        S[rows] = solver.solve(x[rows].astype(S.dtype, copy=False))

    list(map_blocks(work, jobs))
    return S


def _solvers_by_row(A: Array, prior: Prior, x: Array) -> list[tuple[Solver, Array]]:
    """Return solvers, each with the rows that it suits. Rows whose codes must be 0 are left out.

    ADMM's best rho falls as the example grows against lambda, so there is one for each octave.
    """
    if isinstance(prior, Smooth):
        return [(ConjugateGradients(A, prior), np.arange(len(x)))]
    assert isinstance(prior, L1)
    norms = np.sqrt(np.vecdot(x, x))
    rows = np.flatnonzero(norms * np.linalg.norm(A, axis=1).max() > prior.weight)
    octaves = np.log2(norms[rows] / (prior.weight * x.shape[1] ** 0.5)).round().clip(-3, 14)
    return [
        (Admm(A, prior, 1.1 * _crowding(A) / 1.6 ** int(octave), 1.8), rows[octaves == octave])
        for octave in np.unique(octaves)
    ]
