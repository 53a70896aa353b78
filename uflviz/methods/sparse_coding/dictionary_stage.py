"""The stage that learns bases of unit norm, a mini-batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import column_sums
from uflviz.methods.sparse_coding.model import code_cost, coding_terms, unit_rows
from uflviz.methods.sparse_coding.priors import L1, Cauchy, Prior, Smooth
from uflviz.methods.sparse_coding.solvers import code_blocks, solver_for
from uflviz.methods.sparse_coding.stage import LAMBDA, SILENT, Coding, is_silent
from uflviz.optim.blocks import sum_blocks
from uflviz.optim.gradient_check import Problem
from uflviz.training.batches import BATCH, batch_rows
from uflviz.training.kinds import Log
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task, Term, Update
from uflviz.training.state import Metrics

SIGMA = Setting(
    "sigma",
    Log(0.01, 3.0),
    0.1,
    "Where the penalty turns from a parabola to a logarithm. Above the codes' size, edges fade.",
    symbol="σ",
    live=True,
)

_ERROR = Term("error", "error", "½ ⟨‖x − As‖²⟩", r"\frac{1}{2}\|x - As\|^2")
_L1 = Term("sparsity", "sparsity", "λ ⟨‖s‖₁⟩", r"\lambda \|s\|_1")
_CAUCHY = Term(
    "sparsity", "sparsity", "λ ⟨Σ log(1 + s²/σ²)⟩", r"\lambda \sum_j \log(1 + s_j^2/\sigma^2)"
)

# Time is counted in batches of this size, so that smaller ones take smaller steps.
_FULL_BATCH = 512
_RATE, _MOMENTUM = 0.25, 0.7
_COOLING = 30  # the rate has halved after this time
_REHEATED = 10.0  # a changed penalty turns the clock back to here
_TAIL = 4  # the bases shown are averaged over about the last 1 / _TAIL of the time
_MEMORY = 5  # of each basis's load
_UNUSED = 1e-3  # of the mean load
# Rough codes point the bases as well as exact ones do.
ADMM_STEPS, _GRADIENT_STEPS = 6, 8


@dataclass(frozen=True)
class _Learner:
    """Gradient descent with momentum on the unit sphere. It is all that a step carries over."""

    scout: Array  # the bases that take the steps; those shown are their average
    velocity: Array
    load: Array  # for each basis, the running mean of s times the penalty's slope
    terms: Array  # the error and the penalty, averaged as the bases are
    time: Array  # spent learning
    penalty: Array  # the settings that all this was gathered under


class UnitDictionary(Coding):
    name = "dictionary"

    def __init__(self, hidden: int, cauchy: bool) -> None:
        self.hidden, self.cauchy = hidden, cauchy
        self.terms = (_ERROR, _CAUCHY if cauchy else _L1)

    def prior(self, settings: Settings) -> Prior:
        return Cauchy(settings[LAMBDA], settings[SIGMA]) if self.cauchy else L1(settings[LAMBDA])

    def initial(self, task: Task) -> Weights:
        shape = (self.hidden, task.x.shape[1])
        return {"A": unit_rows(task.rng("start").standard_normal(shape, np.float32))}

    def measure(self, task: Task) -> Metrics:
        x = task.x[next(batch_rows(task, task.settings[BATCH]))]
        means = _batch_means(task.weights["A"], x, self.prior(task.settings))[0]
        return _metrics(np.array([means["error"], means["sparsity"]]))

    def steps(self, task: Task) -> Iterator[Update]:
        prior, A = self.prior(task.settings), task.weights["A"]
        learner, fresh = _resumed(task)
        for rows in batch_rows(task, task.settings[BATCH]):
            x = task.x[rows]
            means, residual = _batch_means(learner.scout, x, prior)
            pace = min(1.0, len(rows) / _FULL_BATCH)
            share = _TAIL * pace / (float(learner.time) + _TAIL * pace)
            terms = np.array([means["error"], means["sparsity"]])
            silent = is_silent(terms[0], x)
            if not silent:
                learner = _descend(learner, means["pull"], means["load"], pace)
                A = unit_rows(A + share * (learner.scout - A))
                learner, A = _replace_unused(learner, A, residual)
            elif not learner.time:
                learner = _scouting_patches(learner, x)
            if not fresh:
                terms = learner.terms + share * (terms - learner.terms)
            learner, fresh = replace(learner, terms=terms), False
            yield Update({"A": A}, _metrics(terms), vars(learner), notice=SILENT if silent else "")

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        prior, x = self.prior(settings), rng.standard_normal((5, 9))
        if isinstance(prior, Cauchy):  # a sharper bend would make the differences coarse
            prior = replace(prior, sigma=max(prior.sigma, SIGMA.default))
        at = {"A": unit_rows(rng.standard_normal((4, 9))), "S": rng.standard_normal((5, 4))}
        bases = Problem("bases", lambda w: code_cost(w["A"], at["S"], x, prior), {"A": at["A"]})
        codes = Problem(
            "codes", lambda w: code_cost(at["A"], w["S"], x, prior), {"S": at["S"]}, 1e-6
        )
        return [bases, codes] if self.cauchy else [bases]


def _metrics(terms: Array) -> Metrics:
    return {"cost": float(terms.sum()), "error": float(terms[0]), "sparsity": float(terms[1])}


def _resumed(task: Task) -> tuple[_Learner, bool]:
    """The learner to go on with, and whether the penalty is new to it."""
    penalty = np.array([task.settings[LAMBDA], task.settings[SIGMA]])
    if task.optimiser_state and np.array_equal(task.optimiser_state["penalty"], penalty):
        return _Learner(**task.optimiser_state), False
    A, time = (
        unit_rows(task.weights["A"]),
        min(float(task.optimiser_state.get("time", 0)), _REHEATED),
    )
    load = np.zeros(len(A))
    return _Learner(A, np.zeros_like(A), load, np.zeros(2), np.array(time), penalty), True


def _batch_means(A: Array, x: Array, prior: Prior) -> tuple[Weights, Array]:
    """What a batch says about the bases, and what its codes leave unexplained."""
    solver, residual = solver_for(A, prior, x), np.empty_like(x)
    steps = _GRADIENT_STEPS if isinstance(prior, Smooth) else ADMM_STEPS

    def sums(rows: slice) -> Weights:
        S = solver.rough(x[rows], steps)
        r = np.subtract(x[rows], S @ A, out=residual[rows])
        terms = {name: np.array(total) for name, total in coding_terms(r, S, prior).items()}
        return {**terms, "pull": S.T @ r, "load": column_sums(S * prior.slope(S))}

    totals = sum_blocks(sums, code_blocks(len(x), A))
    return {name: total / len(x) for name, total in totals.items()}, residual


def _descend(learner: _Learner, pull: Array, load: Array, pace: float) -> _Learner:
    """Turn each basis along the error's pull on it.

    As the codes adapt to a turned basis, the cost curves by about the basis's load. Dividing by
    that lets one rate serve any lambda, any scale of data, and busy and idle bases alike.
    """
    A = learner.scout
    before = learner.load if learner.load.any() else (load + load.mean()) / 2
    load = before + pace / _MEMORY * (load - before)
    turn = pull - np.vecdot(pull, A)[:, None] * A
    turn /= (load + 0.1 * load.mean() + 1e-30).astype(A.dtype)[:, None]
    turn += _MOMENTUM * learner.velocity
    turn += 1e-20  # or an idle basis's velocity would decay into denormal numbers
    rate = _RATE * pace / (1 + float(learner.time) / _COOLING)
    scout, time = unit_rows(A + rate * turn), np.array(learner.time + pace)
    return replace(learner, scout=scout, velocity=turn, load=load, time=time)


def _replace_unused(learner: _Learner, A: Array, residual: Array) -> tuple[_Learner, Array]:
    """A basis that no patch has used for long becomes what the others explain worst."""
    unused = np.flatnonzero(learner.load < _UNUSED * learner.load.mean())
    if not len(unused):
        return learner, A
    worst = _largest(residual, len(unused))
    unused = unused[: len(worst)]
    A[unused] = learner.scout[unused] = worst
    learner.velocity[unused], learner.load[unused] = 0, learner.load.mean()
    return learner, A


def _scouting_patches(learner: _Learner, x: Array) -> _Learner:
    """Noise may fit no patch well enough to be used, at a lambda that real bases could pay."""
    scout, strongest = learner.scout.copy(), _largest(x, len(learner.scout))
    scout[: len(strongest)] = strongest
    return replace(learner, scout=scout)


def _largest(rows: Array, count: int) -> Array:
    """At most `count` of the longest rows that are not zero, at unit norm."""
    sizes = np.vecdot(rows, rows)
    return unit_rows(rows[np.argsort(-sizes)[: min(count, np.count_nonzero(sizes > 1e-20))]])
