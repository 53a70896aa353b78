"""The stage that trains an RBM by contrastive divergence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from uflviz import progress
from uflviz.analysis.units import dead_units
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.rbm.learner import Learner, Rule
from uflviz.methods.rbm.likelihood import binarised, log_likelihood
from uflviz.methods.rbm.model import ContrastiveDivergence, Rbm, pixel_log_odds
from uflviz.methods.rbm.partition import enumeration_size, likelihood_cost, log_partition
from uflviz.methods.rbm.randomness import Randomness
from uflviz.optim.gradient_check import Problem
from uflviz.optim.stop import Stop
from uflviz.training import minibatch
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import ITERATIONS, LAMBDA
from uflviz.training.kinds import Count, Log, Switch
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Task, Term, Update
from uflviz.training.state import Metrics

T = TypeVar("T")

# CD has no choice of optimiser, so these are always in use.
RATE = replace(minibatch.RATE, kind=Log(1e-4, 1.0, zero=True), default=0.02, when=())
MOMENTUM = replace(minibatch.MOMENTUM, live=True, when=())
DECAY = replace(LAMBDA, default=2e-4)
K = Setting(
    "k",
    Count(1, 1000, slider_high=25),
    1,
    "Gibbs steps for each update. More cost time, and give filters that model the data better.",
    symbol="k",
    live=True,
)
PERSISTENT = Setting(
    "persistent",
    Switch(),
    False,
    "Keep the Gibbs chains between updates. It gives more strokes, and a higher likelihood.",
)

_STEP_WORK = 1.2e9  # rows times weights times Gibbs steps: about 60 ms
_LIVE_TERMS = 1e6  # a partition function of this many terms takes about as long as a step
_FINAL_TERMS = 6e7
_WILD = 12.0  # one such weight decides its unit alone; those learned from MNIST stay under 5
_SATURATED = (
    "Most units are saturated: their weights are huge, or they no longer respond to the input. "
    "Lower the rate or the momentum, and they will start again."
)
_BLOWN_UP = (
    "The weights blew up, so training stopped at the last state before that. "
    "Lower the rate, the momentum or the weight decay."
)


@dataclass(frozen=True)
class Controls:
    """For each quantity, the setting that the stage reads it from, or its fixed value."""

    rate: Setting[float] | float = RATE
    momentum: Setting[float] | float = MOMENTUM
    decay: Setting[float] | float = DECAY
    k: Setting[int] | int = K
    persistent: Setting[bool] | bool = PERSISTENT
    batch: Setting[int] | int = BATCH
    iterations: Setting[int] | int = ITERATIONS


def _read(settings: Settings, control: Setting[T] | T) -> T:
    return settings[control] if isinstance(control, Setting) else control


class RbmStage(Stage):
    """Its weights are W (hidden, visible) and, if it has biases, b (visible) and c (hidden)."""

    terms = (
        Term("reconstruction_error", "reconstruction error"),
        Term("log_likelihood", "log-likelihood (exact, for small models)"),
    )
    # CD's gradient is bounded, so weights that have blown up are large rather than infinite.
    blown_up = 40.0  # where a sigmoid is flat even in float64

    def __init__(
        self,
        hidden: int,
        controls: Controls | None = None,
        name: str = "RBM",
        randomness: Randomness | None = None,
        contrast: ContrastiveDivergence | None = None,
    ) -> None:
        """The k of `contrast` gives way to that of `controls`."""
        self.hidden, self.name = hidden, name
        self.controls, self.randomness = controls or Controls(), randomness or Randomness()
        self.contrast = contrast or ContrastiveDivergence()

    def reads(self, setting: str) -> bool:
        controls = vars(self.controls).values()
        return any(isinstance(c, Setting) and c.name == setting for c in controls)

    def iterations(self, settings: Settings) -> int:
        return _read(settings, self.controls.iterations)

    def rule(self, settings: Settings) -> Rule:
        controls = self.controls
        return Rule(
            replace(self.contrast, k=_read(settings, controls.k)),
            _read(settings, controls.rate),
            _read(settings, controls.momentum),
            _read(settings, controls.decay),
            _read(settings, controls.persistent),
        )

    def validate(self, data: Dataset, settings: Settings) -> None:
        splits = [split.x for split in (data.train, data.validation, data.test) if split]
        low, high = min(x.min() for x in splits), max(x.max() for x in splits)
        if low < 0 or high > 1:
            raise InputError(
                f"An RBM reads its inputs as probabilities, and these run from {low:g} to "
                f"{high:g}. Scale them to [0, 1], or leave out --as-is."
            )
        examples, visible = data.train.x.shape
        batch = min(examples, _read(settings, self.controls.batch))
        self.randomness.validate(self.hidden, visible, batch)
        # The working arrays and a few states; the next stage's inputs; the two phases.
        numbers = self.hidden * (12 * visible + 2 * examples) + 6 * batch * (self.hidden + visible)
        job = f"Training {self.hidden:,} units on {examples:,} examples of {visible:,} pixels"
        require_memory(data.train.x.itemsize * numbers, job, "Use fewer units or fewer examples.")

    def initial(self, task: Task) -> Weights:
        """A start without spread is DeepLearnToolbox's, whose biases are zero too."""
        W = self.randomness.start(task, self.hidden, task.x.shape[1])
        b = pixel_log_odds(_some(task, 2000)) if self.randomness.spread else np.zeros_like(W[0])
        return {"W": W, "b": b.astype(W.dtype), "c": np.zeros_like(W[:, 0])}

    def measure(self, task: Task) -> Metrics:
        return self._glance(task, Rbm.of(task.weights))[0]

    def _glance(self, task: Task, rbm: Rbm) -> tuple[Metrics, str]:
        """The metrics, always on the same few rows so that their curves are smooth; a notice."""
        x = task.once("glance", lambda: _some(task, 64))
        h = rbm.encode(x)
        metrics = {"reconstruction_error": float(np.square(rbm.decode(h) - x).sum()) / len(x)}
        if enumeration_size(rbm) <= _LIVE_TERMS:
            v = task.once("binary glance", lambda: binarised(_some(task, 1000)))
            metrics["log_likelihood"] = log_likelihood(rbm, v, log_partition(rbm))
        return metrics, _SATURATED * bool((_stuck(h) | _wild(rbm.W)).mean() > 0.5)

    def steps(self, task: Task) -> Iterator[Update]:
        rule, source = self.rule(task.settings), self.randomness
        m = min(len(task.x), _read(task.settings, self.controls.batch))
        learner = Learner(task.weights, task.optimiser_state, rule, m, source.whole_batches)
        batches = source.batches(task, m)
        W = task.weights["W"]
        work = (m + 20) * (W.size + 50_000) * (W.itemsize / 4) * (3 + 2 * rule.contrast.k) / 5
        for span in spans(task, int(_STEP_WORK / work)):
            for iteration, rows in zip(span, batches, strict=False):
                progress.check()
                learner.update(task.x, rows, partial(source.sampler, task, iteration))
            weights, optimiser_state = learner.snapshot()
            if not all(max(w.max(), -w.min()) < self.blown_up for w in weights.values()):
                yield Update(task.weights, {}, notice=_BLOWN_UP, stop=Stop.NOT_FINITE)
            metrics, notice = self._glance(task, Rbm.of(weights))
            yield Update(weights, metrics, optimiser_state, len(span), notice)

    def revive(self, task: Task) -> Weights:
        """Units that are stuck, wild or dead start again; if most are, so does the whole model."""
        rbm, fresh = Rbm.of(task.weights), self.initial(task)
        ruined, stuck = _wild(rbm.W), _stuck(rbm.encode(_some(task, 500)))
        if stuck.mean() > 0.1:  # a healthy model has a few, which serve it as biases
            ruined |= stuck
        if ruined.mean() > 0.25:
            return fresh
        ruined |= dead_units(rbm.W)
        chosen = {"W": ruined[:, None], "b": np.array(False), "c": ruined}
        return {name: np.where(chosen[name], fresh[name], task.weights[name]) for name in fresh}

    def results(self, task: Task) -> Metrics:
        """On the first 10,000 rows; held-out ones if these are the data's own pixels."""
        rbm, held_out = Rbm.of(task.weights), task.data.test or task.data.validation
        x = (held_out.x if held_out and task.below is None else task.x)[:10_000]
        error = np.square(rbm.reconstruct(x) - x).sum(dtype=np.float64) / len(x)
        results = {"reconstruction_error": float(error)}
        if enumeration_size(rbm) <= _FINAL_TERMS:
            results["log_likelihood"] = log_likelihood(rbm, binarised(x), log_partition(rbm))
        return results

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        return Rbm.of(weights)

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        """CD follows the gradient of nothing, so this is the gradient that it stands in for."""
        v = binarised(rng.random((10, 6)))
        shapes = {"W": (4, 6), "b": (6,), "c": (4,)}
        weights = {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}
        decay = self.rule(settings).decay
        title = "exact likelihood of a tiny model"
        return [Problem(title, lambda at: likelihood_cost(Rbm.of(at), v, decay), weights, 1e-8)]


def spans(task: Task, most: int) -> Iterator[range]:
    """The rest of the budget, a step's updates at a time. Even a short run has many steps."""
    size = max(1, min(most, len(task.budget) // 100))
    start = task.iteration
    if start == task.budget.start:  # a slider has moved, and one batch answers it
        yield range(start, start + 1)
        start += 1
    for first in range(start, task.budget.stop, size):
        yield range(first, min(first + size, task.budget.stop))


def _some(task: Task, count: int) -> Array:
    """At random, since evenly spaced rows of a set that cycles through its classes hold one."""
    rows: Array = task.x[np.random.default_rng(0).permutation(len(task.x))[:count]]
    return rows


def _wild(W: Array) -> Array:
    wild: Array = (W.max(1) > _WILD) | (W.min(1) < -_WILD)
    return wild


def _stuck(h: Array) -> Array:
    stuck: Array = (h.max(0) < 0.01) | (h.min(0) > 0.99)
    return stuck
