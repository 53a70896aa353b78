"""Preconditioned L-BFGS as a generator, so that it can be paused, watched and left at any step."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.errors import Cancelled
from uflviz.optim.cost import Cost, Objective, pack, unpack
from uflviz.optim.line_search import Trial, strong_wolfe
from uflviz.optim.stop import Stop

Solve = Callable[[Weights], Weights]  # an approximate inverse Hessian, applied to a gradient
Preconditioner = Callable[[Weights], Solve]  # the one that suits these weights


@dataclass(frozen=True)
class Iterate:
    weights: Weights
    cost: Cost
    theta: Array  # the weights, packed
    gradient: Array
    stop: Stop | None = None


class _Memory:
    """The last steps s and changes of gradient y, as rows of two matrices.

    The two-loop recursion then takes four matrix-vector products, whatever the number of pairs.
    """

    def __init__(self, pairs: int, like: Array) -> None:
        self.S, self.Y = np.empty((2, pairs, like.size), like.dtype)
        self.sy = np.zeros((pairs, pairs))
        self.added = 0

    def add(self, s: Array, y: Array) -> None:
        if not 0 < s @ y < math.inf:
            return
        slot = self.added % len(self.S)
        self.S[slot], self.Y[slot] = s, y
        self.added += 1
        self.sy[: self.added, slot] = self.S[: self.added] @ y

    def direction(self, g: Array, H0: Callable[[Array], Array]) -> Array:
        if not self.added:
            return -H0(g)
        S, Y = self.S[: self.added], self.Y[: self.added]
        age = (np.arange(len(S)) - self.added) % len(S)  # 0 is the oldest
        R = np.where(age[:, None] <= age, self.sy[: len(S), : len(S)], 0)
        newest = age.argmax()
        scale = float(R[newest, newest] / (Y[newest] @ H0(Y[newest])))
        alpha = np.linalg.solve(R, S @ g)
        r = scale * H0(g - alpha.astype(g.dtype) @ Y)
        correction = np.linalg.solve(R.T, R.diagonal() * alpha - Y @ r)
        r += correction.astype(g.dtype) @ S
        return -r


def lbfgs(
    objective: Objective,
    start: Weights,
    iterations: int,
    *,
    preconditioner: Preconditioner | None = None,
    tolerance: float = 1e-7,
    patience: int = 10,
    pairs: int = 20,
) -> Iterator[Iterate]:
    """Yield the point after each iteration; the last one says why it is the last.

    It has converged when, over the last `patience` iterations, the cost has fallen by less than
    `tolerance` of itself in each on average.
    """

    def evaluate(theta: Array) -> Iterate:
        weights = unpack(theta, start)
        cost = objective(weights)
        return Iterate(weights, cost, theta, pack(cost.gradient, start))

    with np.errstate(all="ignore"):
        here = evaluate(pack(start, start))
    if not (math.isfinite(here.cost.total) and np.isfinite(here.gradient).all()):
        yield replace(here, stop=Stop.NOT_FINITE)
        return
    memory = _Memory(pairs, here.theta)
    recent = deque([here.cost.total], maxlen=patience + 1)
    solve, due = None, 1
    for iteration in range(1, iterations + 1):
        try:
            with np.errstate(all="ignore"):
                if preconditioner and iteration == due:
                    # Ever more rarely, because the curvature changes most at the start.
                    solve, due = preconditioner(here.weights), due + 2 + due // 2
                here = _iterate(evaluate, here, memory, solve)
        except Cancelled:
            here = replace(here, stop=Stop.CANCELLED)
        recent.append(here.cost.total)
        fall = (recent[0] - recent[-1]) / patience
        if not here.stop and iteration >= patience and fall <= tolerance * abs(recent[-1]):
            here = replace(here, stop=Stop.CONVERGED)
        if not here.stop and iteration == iterations:
            here = replace(here, stop=Stop.BUDGET)
        yield here
        if here.stop:
            return


def _iterate(
    evaluate: Callable[[Array], Iterate],
    here: Iterate,
    memory: _Memory,
    solve: Solve | None,
) -> Iterate:
    resolution = float(np.finfo(here.theta.dtype).eps) * abs(here.cost.total)

    def H0(g: Array) -> Array:
        return pack(solve(unpack(g, here.weights)), here.weights) if solve else g

    def along(step: float) -> Trial[Iterate]:
        point = evaluate(here.theta + step * d)
        trial = Trial(step, point.cost.total, float(point.gradient @ d), point)
        finite.append(trial.finite)
        return trial

    while True:
        finite: list[bool] = []
        d = memory.direction(here.gradient, H0)
        slope = float(here.gradient @ d)
        if slope < -resolution:
            # With no curvature known yet, the first trial moves no weight by more than 1.
            step = 1.0 if memory.added else 1 / max(1.0, float(np.abs(d).max()))
            origin = Trial(0.0, here.cost.total, slope, here)
            there = strong_wolfe(along, origin, step, resolution).point
            if there is not here:
                memory.add(there.theta - here.theta, there.gradient - here.gradient)
                return there
        if not memory.added:
            break
        memory.added = 0  # the pairs may mislead: try once more without them
    if not (math.isfinite(slope) and all(finite)):
        return replace(here, stop=Stop.NOT_FINITE)
    # A promised gain that is lost in rounding means a minimum; a larger one, a wrong gradient.
    return replace(here, stop=Stop.CONVERGED if -slope <= 100 * resolution else Stop.NO_PROGRESS)
