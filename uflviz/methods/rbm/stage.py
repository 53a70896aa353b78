"""The stage that trains an RBM by contrastive divergence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import equal_slices, map_blocks
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.centring import Centre
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.rbm import likelihood
from uflviz.methods.rbm.model import ContrastiveDivergence, Phases, Rbm, Sampler
from uflviz.methods.rbm.settings import (
    BETA,
    BINARISE,
    CENTRING,
    DECAY,
    MOMENTUM,
    PERSISTENT,
    RATE,
    RHO,
    SCHEDULE,
    SIGMA,
    VISIBLE,
    WRONG_VARIANT,
    K,
)
from uflviz.methods.shared.revival import revived
from uflviz.optim.cost import Gradient
from uflviz.optim.curvature import Covariance
from uflviz.optim.gradient_check import Problem
from uflviz.optim.stop import Stop
from uflviz.optim.updates import Sgd
from uflviz.training.batches import BATCH
from uflviz.training.minibatch import Estimate, MiniBatch, Rule, minibatch_steps
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

_LIKELIHOOD = Term("log_likelihood", "exact log-likelihood")
_ERROR = Term("reconstruction_error", "reconstruction error")
SCORED_ROWS = 10_000  # the most of a split that are scored

_START_INPUT = 0.07  # the deviation of a hidden unit's input
_START_BIAS = -3.0  # units that are mostly off learn strokes, and learn them sooner
_DIGITS_VARIANCE = 6.0  # MNIST's largest, for which the rate is as given
_USUAL_UNITS = 256
_WORTH_SHARING = 5e6  # rows times weights, below which waking a thread costs more than it saves
_LIVE_UNITS = 10  # listing the states of this many hidden units takes about as long as a step
_FINAL_TERMS = 6e7  # the most that are added up for the exact likelihood of a finished run
_HUGE_WEIGHT = 12.0  # one such weight decides its unit alone; those from MNIST stay under 5
_SATURATED = (
    "Most units are saturated: their weights are huge, or they no longer respond to the input. "
    "Lower the rate or the momentum, and they will start again."
)
_BLOWN_UP = (
    "The weights grew too large, so training stopped at the step before. "
    "Lower the rate, the momentum or the weight decay."
)


@dataclass(frozen=True)
class Learning:
    """How an RBM learns. The defaults are plain CD-1."""

    rule: Rule
    contrast: ContrastiveDivergence = field(default_factory=ContrastiveDivergence)
    decay: float = 0.0
    persistent: bool = False
    centred: bool = False
    gaussian: bool = False
    beta: float = 0.0  # the weight of the sparsity penalty
    rho: float = 0.0  # and its target


class RbmStage(Stage):
    """Trains W (hidden, visible), the visible biases b and the hidden biases c.

    With Gaussian visible units, the weights also hold the fixed `mean` and `sigma`.
    """

    name = "RBM"
    # The gradient of CD is bounded, so weights that have blown up are large but not infinite.
    blown_up = 40.0  # where a sigmoid is flat even in float64

    def __init__(self, hidden: int) -> None:
        self.hidden = hidden
        self.terms = (_LIKELIHOOD, _ERROR) if hidden <= _LIVE_UNITS else (_ERROR,)

    def learning(self, settings: Settings) -> Learning:
        """Return how the RBM learns with these settings."""
        falling = settings[SCHEDULE] == "falling"
        return Learning(
            Rule(Sgd(settings[MOMENTUM]), settings[RATE], settings[BATCH], falling),
            ContrastiveDivergence(settings[K], settings[BINARISE], settings[WRONG_VARIANT]),
            decay=settings[DECAY],
            persistent=settings[PERSISTENT],
            centred=settings[CENTRING],
            gaussian=settings[VISIBLE] == "gaussian",
            beta=settings[BETA],
            rho=settings[RHO],
        )

    def target_activity(self, settings: Settings) -> float | None:
        learning = self.learning(settings)
        return learning.rho if learning.beta else None

    def reads(self, setting: str) -> bool:
        return setting in (own.name for own in (RATE, MOMENTUM, DECAY, BETA, K, PERSISTENT))

    def validate(self, data: Dataset, settings: Settings) -> None:
        x = data.train.x
        if not self.learning(settings).gaussian and (x.min() < 0 or x.max() > 1):
            raise InputError(
                f"Binary visible units read their inputs as probabilities, and these run from "
                f"{x.min():g} to {x.max():g}. Scale them to [0, 1], or use --visible gaussian."
            )
        (examples, visible), batch = x.shape, min(len(x), settings[BATCH])
        # The working arrays and a few states; the next stage's inputs; the two phases.
        numbers = self.hidden * (12 * visible + 2 * examples) + 8 * batch * (self.hidden + visible)
        job = f"Training {self.hidden:,} units on {examples:,} examples of {visible:,} values"
        require_memory(x.itemsize * numbers, job, "Use fewer units or fewer examples.")

    def initial(self, task: Task) -> Weights:
        x, rng = _some(task, SCORED_ROWS), task.rng("start", task.iteration)
        W = rng.standard_normal((self.hidden, x.shape[1]), np.float32)
        weights = {"W": W, "b": np.zeros_like(W[0]), "c": np.zeros_like(W[:, 0])}
        if self.learning(task.settings).gaussian:
            weights |= {"mean": x.mean(0), "sigma": task.settings[SIGMA] * likelihood.deviations(x)}
        else:
            weights["b"] = likelihood.log_odds(x)
        if not self.learning(task.settings).centred:
            return weights | {"W": 0.01 * W}
        data = _statistics(task, Rbm.of(weights))
        W = W * (_START_INPUT / math.sqrt(max(data.total_variance, 1)))
        return weights | {"W": W, "c": _START_BIAS - W @ data.mean}

    def steps(self, task: Task) -> Iterator[Update]:
        learning, start = self.learning(task.settings), Rbm.of(task.weights)
        fixed = {name: w for name, w in task.weights.items() if name in ("mean", "sigma")}
        trained = {name: w for name, w in task.weights.items() if name not in fixed}
        rule, data_mean = learning.rule, None
        if learning.centred:
            data = _statistics(task, start)
            rule, data_mean = self._suited(rule, data), data.mean

        def estimate(weights: Weights, batch: MiniBatch) -> Estimate:
            rbm = Rbm.of({**weights, **fixed})
            x = rbm.to_visible(task.x[batch.rows]).astype(rbm.W.dtype, copy=False)
            chains = batch.carried.get("chains", x) if learning.persistent else None

            def learn_from(rows: slice) -> tuple[Phases, Weights]:
                draw = self.sampler(task, batch.iteration, rows.start)
                own = None if chains is None else chains[rows]
                phases = learning.contrast.phases(rbm, x[rows], draw, own)
                return phases, phases.gradient(learning.beta, learning.rho)

            phases, sums = zip(*map_blocks(learn_from, self.blocks(len(x), rbm)), strict=True)
            gradient = Gradient(sums, 1 / len(x), learning.decay, {"W": rbm.W})
            centres = []
            if data_mean is not None:
                hidden_mean = np.vstack([each.h0 for each in phases]).mean(0)
                centres = [Centre("W", "c", data_mean), Centre("W", "b", hidden_mean, True)]
            ends = {} if chains is None else {"chains": np.vstack([each.v1 for each in phases])}
            return Estimate(gradient, centres=centres, carried=ends)

        work = (6 + 4 * learning.contrast.k) * (start.W.nbytes / 4 + 20_000)
        for update in minibatch_steps(replace(task, weights=trained), estimate, rule, work):
            weights = {**update.weights, **fixed}
            if not np.abs(weights["W"]).max() < self.blown_up:
                yield Update(task.weights, {}, notice=_BLOWN_UP, stop=Stop.NOT_FINITE)
            now = replace(task, weights=weights)
            notice = _SATURATED * bool(_saturated(now, 64).mean() > 0.5)
            yield replace(update, weights=weights, metrics=self.measure(now), notice=notice)

    def _suited(self, rule: Rule, data: "_Statistics") -> Rule:
        """Return the rule with a rate that is safe at any variance, size and momentum."""
        momentum = rule.optimiser.momentum if isinstance(rule.optimiser, Sgd) else 0.0
        variance = max(data.largest_variance, _DIGITS_VARIANCE / 3)
        # A very large variance saturates the hidden units, and so needs less caution.
        by_data = max(_DIGITS_VARIANCE / variance, 1 / math.sqrt(variance))
        by_size = min(1.0, math.sqrt(_USUAL_UNITS / self.hidden))
        rate = rule.rate * by_data * by_size * (1 - momentum)
        return replace(rule, rate=rate, gains={"W": data.gains, "b": data.gains})

    def blocks(self, rows: int, rbm: Rbm) -> list[slice]:
        """Return the parts of a batch that threads share. They depend on nothing but the sizes."""
        parts = min(16, rows, 2 * -(-rows // 200)) if rows * rbm.W.size > _WORTH_SHARING else 1
        return equal_slices(rows, parts)

    def sampler(self, task: Task, iteration: int, first_row: int) -> Sampler:
        """Return the source of one block's samples."""
        return Sampler(task.rng("gibbs", iteration, first_row))

    def measure(self, task: Task) -> Metrics:
        """Return the metrics on a few rows, always the same ones, so that the curves are smooth."""
        rbm = Rbm.of(task.weights)
        metrics = {"reconstruction_error": reconstruction_error(rbm, _some(task, 64))}
        if _LIKELIHOOD in self.terms:
            v = task.once("observed", lambda: likelihood.observed(rbm, _some(task, 1000)))
            log_Z = likelihood.log_partition(rbm)
            metrics["log_likelihood"] = likelihood.log_likelihood(rbm, v, log_Z)
        return metrics

    def revive(self, task: Task) -> Weights:
        saturated = _saturated(task, 500)
        if saturated.mean() <= 0.1:  # a healthy model has a few, which serve it as biases
            saturated = _huge(task.weights["W"])
        return revived(task.weights, self.initial(task), {"W": 0, "c": 0}, saturated, 0.25)

    def results(self, task: Task) -> Metrics:
        """Return the figures on held-out examples if there are any, else on the training ones."""
        rbm, training = Rbm.of(task.weights), _some(task, SCORED_ROWS)
        held_out = task.data.test or task.data.validation
        x = held_out.x[:SCORED_ROWS] if held_out else training
        if likelihood.enumeration_size(rbm) <= _FINAL_TERMS:
            log_Z = likelihood.log_partition(rbm)
        else:
            # The larger the weights, the further the chains have to go.
            steps = int(np.clip(np.square(rbm.W).sum() / 4, 20, 1000))
            log_Z = likelihood.anneal(rbm, training, steps, chains=32).log_partition

        def score(rows: Array) -> float:
            return likelihood.log_likelihood(rbm, likelihood.observed(rbm, rows), log_Z)

        return {
            "reconstruction_error": reconstruction_error(rbm, x),
            "log_likelihood": score(x),
            "training_log_likelihood": score(training[:2000]),
            "independent_log_likelihood": likelihood.independent_log_likelihood(rbm, training, x),
        }

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return Rbm.of(weights)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """Return a check of the gradient that CD estimates. CD itself is no function's gradient."""
        shapes = {"W": (4, 6), "b": (6,), "c": (4,)}
        weights = {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}
        x, decay = rng.random((10, 6)), self.learning(settings).decay

        def problem(kind: str, fixed: Weights) -> Problem:
            v = likelihood.observed(Rbm.of({**weights, **fixed}), x)
            return Problem(
                f"exact likelihood of a tiny {kind} RBM",
                lambda at: likelihood.likelihood_cost(Rbm.of({**at, **fixed}), v, decay),
                weights,
                1e-8,
            )

        return [problem("binary", {}), problem("Gaussian", {"mean": x[0], "sigma": 0.5 + x[1]})]


def _some(task: Task, count: int) -> Array:
    """Return the same random rows each time. Evenly spaced rows could all be of one class."""
    order = task.once("order", lambda: np.random.default_rng(0).permutation(len(task.x)))
    rows: Array = task.x[order[:count]]
    return rows


class _Statistics(NamedTuple):
    """What centred training needs to know of the visible units on the data."""

    mean: Array
    total_variance: float
    gains: Array  # factors on each unit's rate, from 1 for the most variable up to 3.6
    largest_variance: float  # in any direction, with the gains


def _statistics(task: Task, rbm: Rbm) -> _Statistics:
    def measured() -> _Statistics:
        v = rbm.to_visible(_some(task, 2000))
        variances = v.var(0)
        gains = np.sqrt(1.08 / (variances / (variances.max() or 1) + 0.08))
        largest = Covariance.of(v * np.sqrt(gains)).variances.max()
        return _Statistics(v.mean(0), float(variances.sum()), gains, float(largest))

    return task.once("statistics", measured)


def reconstruction_error(rbm: Rbm, x: Array) -> float:
    """Return the mean over the rows of the squared distance from their reconstructions."""
    return float(np.square(rbm.reconstruct(x) - x).sum(dtype=np.float64)) / len(x)


def _huge(W: Array) -> Array:
    huge: Array = np.abs(W).max(1) > _HUGE_WEIGHT
    return huge


def _saturated(task: Task, rows: int) -> Array:
    """Return which units have a huge weight, or are always on or always off on some rows."""
    rbm = Rbm.of(task.weights)
    h = rbm.encode(_some(task, rows))
    saturated: Array = (h.max(0) < 0.001) | (h.min(0) > 0.999) | _huge(rbm.W)
    return saturated
