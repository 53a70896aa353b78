"""The analytic gradient against central differences."""

from dataclasses import dataclass

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.optim.cost import Objective, pack, unpack

EPSILON = 1e-4


@dataclass(frozen=True)
class Problem:
    """A cost that is small enough to differentiate numerically, in float64."""

    title: str
    objective: Objective
    weights: Weights
    tolerance: float = 1e-9


@dataclass(frozen=True)
class Comparison:
    problem: Problem
    names: list[str]  # such as "W1[0,2]"
    numerical: Array
    analytic: Array

    @property
    def difference(self) -> float:
        """The exercise's score, |numerical - analytic| / |numerical + analytic|."""
        gap, size = (np.linalg.norm(self.numerical + sign * self.analytic) for sign in (-1, 1))
        return float(gap / size) if gap else 0.0

    @property
    def passed(self) -> bool:
        return self.difference < self.problem.tolerance


def compare_gradients(problem: Problem) -> Comparison:
    """Return the problem's gradient beside its central differences."""
    like = problem.weights
    theta = pack(like, like)

    def cost_at(index: int, shift: float) -> float:
        moved = theta.copy()
        moved[index] += shift
        return problem.objective(unpack(moved, like)).total

    numerical = np.empty_like(theta)
    for index in range(theta.size):
        progress.report("Checking the gradient", index / theta.size)
        numerical[index] = (cost_at(index, EPSILON) - cost_at(index, -EPSILON)) / (2 * EPSILON)
    names = [
        f"{name}[{','.join(map(str, index))}]"
        for name, array in like.items()
        for index in np.ndindex(array.shape)
    ]
    return Comparison(problem, names, numerical, pack(problem.objective(like).gradient, like))
