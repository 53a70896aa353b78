"""Solving for the codes S that minimise |x - S A|^2 / 2 plus a penalty. A has a basis a row."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.methods.sparse_coding.priors import L1, Cauchy, Prior, Smooth
from uflviz.optim.blocks import split_rows

ROUND = 25  # iterations between tests of convergence
ROOM = 5  # arrays that conjugate gradients work in
_MOST_ROUNDS = 200
_TOLERANCE = 1e-4  # of the pull that the whole patch could exert on a code
_RELAXATION = 1.6
_TINY = 1e-30


def code_blocks(count: int, A: Array) -> list[slice]:
    """A solver passes over its arrays many times, so its blocks are smaller than others."""
    return split_rows(count, 2 * sum(A.shape))


class Solver(ABC):
    """Improves a guess, which has a row a patch."""

    A: Array
    prior: Prior

    @abstractmethod
    def improve(self, x: Array, guess: Array, steps: int) -> Array:
        """Change the guess in place, and return the codes that it stands for."""

    def first_guess(self, x: Array) -> Array:
        return np.zeros((len(x), len(self.A)), x.dtype)

    def rough(self, x: Array, steps: int) -> Array:
        return self.improve(x, self.first_guess(x), steps)

    def converged(self, x: Array) -> Array:
        """Each patch leaves the work once its codes are optimal."""
        A, rows = self.A, np.arange(len(x))
        guess = self.first_guess(x)
        codes = np.empty_like(guess)
        allowed = _TOLERANCE * np.linalg.norm(x, axis=1) * np.linalg.norm(A, axis=1).max()
        for _ in range(_MOST_ROUNDS):
            if not len(rows):
                break
            progress.check()
            codes[rows] = S = self.improve(x, guess, ROUND)
            unsolved = self.prior.imbalance(S, (x - S @ A) @ A.T).max(1) > allowed[rows]
            rows, x, guess = rows[unsolved], x[unsolved], guess[unsolved]
        return codes


class Admm(Solver):
    """Douglas-Rachford splitting (ADMM) for the L1 penalty.

    Each step solves the least-squares part exactly, so overlap among the bases hardly slows it.
    The guess v holds a code and its multiplier: the code is what lies beyond the threshold.
    """

    def __init__(self, A: Array, prior: L1, size: float) -> None:
        """`size` is a typical pixel's magnitude. A threshold near it converges fastest."""
        self.A, self.prior = A, prior
        crowding = max(1.0, len(A) / (2 * A.shape[1]))  # more bases each get less of a patch
        rho = float(np.clip(1.3 * crowding * prior.weight / (size + _TINY), 1e-3, 1e3))
        self._threshold = prior.weight / rho
        # Two forms of the same matrix; the smaller inverse is the cheaper.
        wide = len(A) > A.shape[1]
        gram = A.T @ A if wide else A @ A.T
        inverse = _RELAXATION * np.linalg.inv(gram + rho * np.eye(len(gram), dtype=A.dtype))
        self._ridge = inverse @ A.T if wide else A.T @ inverse

    def improve(self, x: Array, guess: Array, steps: int) -> Array:
        v, t = guess, self._threshold
        u, w, r = np.empty_like(v), np.empty_like(v), np.empty_like(x)
        for _ in range(steps):
            v.clip(-t, t, out=u)
            np.subtract(v, u, out=w)
            w -= u
            np.subtract(x, np.matmul(w, self.A, out=r), out=r)
            u *= _RELAXATION
            v -= u
            v += np.matmul(r, self._ridge, out=w)
        S: Array = v - v.clip(-t, t)
        return S


class ConjugateGradients(Solver):
    """For smooth penalties. Each step minimises a parabola that lies above the cost, so the cost
    always falls and there is no line search. The guess is the codes.

    By default each patch is its own problem, scaled by its curvatures. `plain` is the exercise's
    way: all the codes as one vector, unscaled.
    """

    prior: Smooth

    def __init__(self, A: Array, prior: Smooth, plain: bool = False) -> None:
        self.A, self.prior, self._plain = A, prior, plain
        self._transposed, self._diagonal = np.ascontiguousarray(A.T), np.vecdot(A, A) + _TINY

    def _dot(self, a: Array, b: Array) -> Any:
        """A number for each problem. Unlike vecdot, vdot lets the other threads run."""
        return np.vdot(a, b) if self._plain else np.vecdot(a, b)[:, None]

    def improve(self, x: Array, guess: Array, steps: int, room: Array | None = None) -> Array:
        """`room` is (ROOM, *guess.shape) to reuse: fresh memory slows a short solve by a tenth."""
        S, dot = guess, self._dot
        r = x - S @ self.A
        d, last, g, w, scratch = np.empty((ROOM, *S.shape), S.dtype) if room is None else room
        d[:] = last[:] = 0
        last_size = 1.0
        for _ in range(steps):
            self.prior.stiffness(S, out=w)
            np.matmul(r, self._transposed, out=g)
            g -= np.multiply(w, S, out=scratch)  # minus the gradient
            z = g if self._plain else np.divide(g, w + self._diagonal, out=scratch)
            size = dot(z, g)
            # Polak and Ribière's rule, capped because at the optimum it divides noise by noise.
            d *= np.minimum(np.maximum(size - dot(z, last), 0), 2 * last_size) / last_size
            d += z
            change = d @ self.A
            w *= d
            step = dot(g, d) / (dot(change, change) + dot(w, d) + _TINY)
            S += np.multiply(d, step, out=w)
            change *= step
            r -= change
            g, last, last_size = last, g, size + _TINY
        return S


class FromL1(ConjugateGradients):
    """The Cauchy cost has many minima. Rough L1 codes lead to far lower ones than zeros do."""

    def __init__(self, A: Array, prior: Cauchy) -> None:
        super().__init__(A, prior)
        self._convex = Admm(A, L1(prior.weight**0.5), prior.weight**0.5)

    def first_guess(self, x: Array) -> Array:
        return self._convex.rough(x, 6)


def solver_for(A: Array, prior: Prior, x: Array) -> Solver:
    """A solver that suits the penalty, and patches like x."""
    if isinstance(prior, Cauchy):
        return FromL1(A, prior)
    if isinstance(prior, Smooth):
        return ConjugateGradients(A, prior)
    assert isinstance(prior, L1)
    return Admm(A, prior, float(np.linalg.norm(x)) / max(1, x.size) ** 0.5)
