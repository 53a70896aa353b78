"""The stage of the UFLDL sparse coding exercise, plain or topographic."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array, Weights
from uflviz.blocks import sum_blocks
from uflviz.errors import InputError
from uflviz.methods.sparse_coding import stage as coding
from uflviz.methods.sparse_coding.learner import explains_nothing
from uflviz.methods.sparse_coding.model import (
    best_bases,
    exercise_cost,
    exercise_prior,
    exercise_start,
    exercise_terms,
    summed_terms,
    unit_rows,
)
from uflviz.methods.sparse_coding.priors import SmoothedL1, torus_groups
from uflviz.methods.sparse_coding.solvers import ConjugateGradients, code_blocks, coherence
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem
from uflviz.training.batches import BATCH, batch_rows
from uflviz.training.common_settings import EXAMPLES, ITERATIONS
from uflviz.training.kinds import Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term, Update
from uflviz.training.state import Metrics

# The exercise's lambda is that of a batch of this size. Another batch keeps the same model.
EXERCISE_BATCH = 2000

LAMBDA = replace(coding.LAMBDA, kind=Log(1e-6, 3e-3), default=5e-5)
GAMMA = Setting(
    "gamma",
    Log(1e-4, 1.0),
    1e-2,
    "The penalty on large bases. Without it they would grow, to make the codes small. "
    "Too much shrinks them to zero.",
    symbol="γ",
    live=True,
    label="Weight decay",
)
EPSILON = Setting(
    "epsilon",
    Log(1e-7, 1.0),
    1e-5,
    "It rounds off the corner of |s| at zero. If it is larger than the codes, they are "
    "no longer sparse.",
    symbol="ε",
    live=True,
    label="Smoothing",
)
SETTINGS = (LAMBDA, EXAMPLES.at(20_000), BATCH.at(EXERCISE_BATCH), ITERATIONS.at(200))

_SHORTEST = 0.25  # of a revived basis; healthy ones are about twice as long
_ERROR = Term("error", "error", "⟨‖As − x‖²⟩", r"\frac{1}{m}\|AS - X\|^2")
_DECAY = Term("weight_decay", "weight decay", "γ ‖A‖²", r"\gamma \|A\|^2")
_FADING = "At this λ and γ the codes fall to zero, and nothing is learned. Lower λ or γ to go on."


def _start_scale(A: Array, task: Task) -> float:
    """Return the factor for the first codes, which is 1 in the exercise itself.

    Those codes are too large. A short solve could not correct them under a stronger penalty than
    the exercise's, or for signals and records, whose bases may be nearly parallel.
    """
    if task.data.layout.kind != "picture":
        return 1 / max(1.0, len(A) * coherence(A @ A.T))
    settings = task.settings
    strength = settings[LAMBDA] * settings[GAMMA] / (LAMBDA.default * GAMMA.default)
    sharpness = max(1.0, EPSILON.default / settings[EPSILON]) ** 0.5
    return 1 / max(1.0, strength * sharpness)


class CodingExercise(coding.Coding):
    """Each batch gets a short solve for its codes, and then the best bases for those codes."""

    name = "sparse coding"
    terms = (
        _ERROR,
        Term("sparsity", "sparsity", "λ Σ √(s² + ε)", r"\lambda \sum \sqrt{s^2 + \epsilon}"),
        _DECAY,
    )
    code_steps = 20

    def __init__(self, hidden: int) -> None:
        self.hidden = hidden

    def groups(self) -> Array | None:
        return None

    def prior(self, settings: Settings) -> SmoothedL1:
        return exercise_prior(settings[LAMBDA], EXERCISE_BATCH, settings[EPSILON], self.groups())

    def _inverse_bytes(self, pixels: int) -> int:
        return 100 * self.hidden**2

    def initial(self, task: Task) -> Weights:
        return {"A": task.rng("start").random((self.hidden, task.x.shape[1]), np.float32)}

    def revive(self, task: Task) -> Weights:
        """Lengthen the short bases, which need large codes and so would only get shorter."""
        A = task.weights["A"]
        fresh = task.rng("revive", task.iteration).standard_normal(A.shape, np.float32)
        dead, norms = dead_units(A)[:, None], np.linalg.norm(A, axis=1, keepdims=True)
        lengths = np.maximum(norms, max(_SHORTEST, norms.max() / 4))
        return {"A": unit_rows(np.where(dead, fresh, A)) * lengths}

    def measure(self, task: Task) -> Metrics:
        x = task.x[next(batch_rows(task, task.settings[BATCH]))]
        return self._alternate(task.weights["A"], x, task)[1]

    def steps(self, task: Task) -> Iterator[Update]:
        A = task.weights["A"]
        # The penalty on codes that are all zero, which is not 0 because of epsilon.
        least = 2 * self.prior(task.settings).terms(np.zeros((1, len(A)), A.dtype)).sum()
        for rows in batch_rows(task, task.settings[BATCH]):
            x = task.x[rows]
            best, metrics = self._alternate(A, x, task)
            fading = dead_units(best).all() or explains_nothing(metrics["error"] / 2, x)
            A = A if fading else best
            futile = explains_nothing((metrics["error"] + metrics["sparsity"] - least) / 2, x)
            yield Update({"A": A}, metrics, notice=_FADING if fading or futile else "")

    def _alternate(self, A: Array, x: Array, task: Task) -> tuple[Array, Metrics]:
        """Return the next bases, and the cost of these ones with the batch's codes."""
        prior, gamma, m = self.prior(task.settings), task.settings[GAMMA], len(x)
        solver = ConjugateGradients(A, prior, joint=True)
        scale = _start_scale(A, task)

        def sums(rows: slice) -> Weights:
            S = solver.descend(x[rows], exercise_start(A, x[rows], scale), self.code_steps)
            terms = summed_terms(x[rows] - S @ A, S, prior)
            return {"SS": S.T @ S, "SX": S.T @ x[rows], **{k: np.array(terms[k]) for k in terms}}

        totals = sum_blocks(sums, code_blocks(m, A))
        best = best_bases(totals.pop("SS"), totals.pop("SX"), gamma, m)
        means = {name: float(total) / m for name, total in totals.items()}
        return best, Cost(exercise_terms(means, A, gamma), {}).metrics

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """Return checks with a large epsilon, as the exercise's has, to keep differences exact."""
        V = None if self.groups() is None else torus_groups(3, 2).astype(np.float64)
        prior = replace(self.prior(settings), epsilon=max(1e-2, settings[EPSILON]), V=V)
        x, A, S = (rng.standard_normal(shape) for shape in ((5, 4), (9, 4), (5, 9)))
        gamma = settings[GAMMA]
        return [
            Problem("bases", lambda w: exercise_cost(w["A"], S, x, prior, gamma), {"A": A}),
            Problem("codes", lambda w: exercise_cost(A, w["S"], x, prior, gamma), {"S": S}, 1e-8),
        ]


class TopographicCoding(CodingExercise):
    """The penalty is on windows of the mosaic, so it favours neighbours being active together."""

    name = "topographic coding"
    terms = (
        _ERROR,
        Term(
            "sparsity", "group sparsity", "λ Σ √(V s² + ε)", r"\lambda \sum \sqrt{V s^2 + \epsilon}"
        ),
        _DECAY,
    )
    code_steps = 10

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__(hidden)
        self.side, self.width = math.isqrt(hidden), width
        self._groups: Array | None = None
        if self.side**2 != hidden:
            raise InputError(
                f"The bases lie on a square grid, so hidden must be a square number, not {hidden}. "
                f"Try {self.side**2} or {(self.side + 1) ** 2}."
            )
        if width > self.side:
            raise InputError(
                f"A group {width} bases wide does not fit a grid of {self.side} × {self.side}. "
                f"Use --group {self.side} or less, or --hidden {width**2} or more."
            )

    def groups(self) -> Array:
        if self._groups is None:  # not before `validate` has checked the memory
            self._groups = torus_groups(self.side, self.width)
        return self._groups

    def results(self, task: Task) -> Metrics:
        results, shape = super().results(task), task.data.layout.shape
        if task.data.layout.kind != "picture":  # only a picture has an orientation
            return results
        census = Census.of(task.weights["A"].reshape(self.hidden, *shape))
        return {**results, "neighbour_agreement": neighbour_agreement(census)}


def neighbour_agreement(census: Census) -> float:
    """Return the mean cosine of twice the angle between filters that are neighbours on the torus.

    It is 1 if all are parallel, and near 0 for a shuffled map. A dead unit agrees with none.
    """
    arrows = np.exp(2j * census.gabors.orientation) * ~census.dead
    return float(np.mean([arrows * other.conj() for other in torus_neighbours(arrows)]).real)


def torus_neighbours(units: Array) -> list[Array]:
    """Return the entries of the unit above each unit, and of the one to its left."""
    grid = np.arange(len(units)).reshape(math.isqrt(len(units)), -1)
    return [units[np.roll(grid, 1, axis).ravel()] for axis in (0, 1)]
