"""The one driver of every method that learns from mini-batches, and its settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.blocks import equal_slices, map_blocks
from uflviz.layers.centring import Centre
from uflviz.optim.cost import Gradient, unpack
from uflviz.optim.updates import Adam, Sgd, flush_tiny_in_place
from uflviz.training.batches import BATCH, BatchOrder, batch_rows
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.kinds import Choice, Linear, Log, Switch
from uflviz.training.settings import Setting
from uflviz.training.stage import Task, Update
from uflviz.training.state import Metrics

OPTIMISER = Setting(
    "optimiser",
    Choice(("lbfgs", "adam", "sgd")),
    "lbfgs",
    "L-BFGS uses all the examples at once, and gives the smoothest filters. Adam and "
    "SGD use mini-batches.",
    label="Optimiser",
)
BATCHED = ("adam", "sgd")
RATE = Setting(
    "rate",
    Log(1e-5, 3.0),
    3e-3,
    "The size of each update. If it is too small the filters stay noisy, and if it is "
    "too large the units saturate.",
    symbol="η",
    live=True,
    label="Learning rate",
).only_when(OPTIMISER, *BATCHED)
MOMENTUM = Setting(
    "momentum",
    Linear(0.0, 0.99),
    0.9,
    "The share of the last update that is added to the next. More speeds up learning, "
    "but too much makes it unstable.",
    symbol="μ",
    label="Momentum",
).only_when(OPTIMISER, "sgd")
SCHEDULE = Setting(
    "schedule",
    Choice(("falling", "constant")),
    "falling",
    "Whether the learning rate falls to zero during training, which lets the filters settle.",
    label="Rate schedule",
).only_when(OPTIMISER, *BATCHED)
CENTRING = Setting(
    "centring",
    Switch(),
    True,
    "Adapt training to the data's mean and variance. Without it, bright pictures learn badly.",
    label="Centring",
).only_when(OPTIMISER, *BATCHED)

_STEP_WORK = 5e9  # operations in a step: a few hundredths of a second
_FEWEST_STEPS, _MANY_STEPS = 50, 1000  # a short run gets shorter steps, and a long one longer
_PIECE = 110_000  # numbers that are updated at a time, so that they stay in the cache
_WORTH_SHARING = 60_000  # fewer weights are updated before another thread has woken
_MEAN_STEP = 0.05  # how far a centre moves toward each batch's mean


def optimiser_settings(
    default: str,
    *,
    adam_rate: float,
    sgd_rate: float,
    batches: int,
    iterations: int | None,
    batch: int = 100,
) -> tuple[Setting[Any], ...]:
    """Return the settings of `Descent`, in which each optimiser has its own rate and budget.

    `batches` is the budget of Adam and SGD, and `iterations` that of L-BFGS, which None rules out.
    """
    rates = {"lbfgs": adam_rate, "adam": adam_rate, "sgd": sgd_rate}
    counts = {"lbfgs": iterations or batches, "adam": batches, "sgd": batches}

    def following(setting: Setting[Any], usual: Mapping[str, object]) -> Setting[Any]:
        return replace(setting.at(usual[default]), usual=lambda given: usual[given["optimiser"]])

    return (
        replace(OPTIMISER.at(default), kind=OPTIMISER.kind if iterations else Choice(BATCHED)),
        following(RATE, rates),
        MOMENTUM,
        SCHEDULE,
        CENTRING,
        BATCH.at(batch).only_when(OPTIMISER, *BATCHED),
        following(ITERATIONS, counts),
    )


@dataclass(frozen=True)
class Rule:
    """How a stage's weights follow its gradient."""

    optimiser: Sgd | Adam
    rate: float
    batch: int  # examples; a smaller set is used whole
    falling: bool = False  # the rate falls linearly to zero over the budget
    order: BatchOrder = batch_rows
    warm_up: int = 1  # updates over which the rate rises after momentum has been reset
    gains: Weights = field(default_factory=dict)  # for any weight, a factor on each column's rate
    prompt: bool = True  # a budget's first step is one update, so that a change is seen at once


class MiniBatch(NamedTuple):
    """What one update learns from."""

    rows: Array  # of the task's inputs
    iteration: int
    rng: np.random.Generator  # for noise and samples
    carried: Weights  # by the last estimate; empty at first


@dataclass(frozen=True)
class Estimate:
    """The gradient that a mini-batch gives. The driver changes none of these arrays."""

    gradient: Weights  # of the ordinary weights; they move against it
    metrics: Metrics = field(default_factory=dict)  # a step reports their means
    centres: Sequence[Centre] = ()  # with this batch's means; the driver keeps running ones
    carried: Weights = field(default_factory=dict)  # to the next update, such as Gibbs chains


class OptimiserState(NamedTuple):
    """What the driver remembers. Each moment is one vector, packed in the order of the weights."""

    count: Array  # type: ignore[assignment]  # of the updates since momentum was reset
    first_moment: Array
    second_moment: Array  # empty for SGD
    means: Array  # of the centres, end to end; empty before the first update

    @classmethod
    def of(cls, task: Task, optimiser: Sgd | Adam) -> "OptimiserState":
        """Return a copy of the task's state, or a new state at the start of a budget."""
        if "count" in task.optimiser_state and not task.starts_budget:
            return cls(*(task.optimiser_state[name].copy() for name in cls._fields))
        weights = task.weights.values()
        zeros = partial(np.zeros, dtype=np.result_type(*weights))
        size = sum(w.size for w in weights)
        return cls(np.array(0), zeros(size), zeros(size * isinstance(optimiser, Adam)), zeros(0))


def minibatch_steps(
    task: Task, estimate: Callable[[Weights, MiniBatch], Estimate], rule: Rule, work: float
) -> Iterator[Update]:
    """Yield an update for each span of mini-batches, until the task's budget ends.

    Going on from any of them gives the same bits as not stopping. `estimate` is given the working
    weights, and must not keep them. `work` is about the operations that it spends on an example.
    """
    weights, state = _copies(task.weights), OptimiserState.of(task, rule.optimiser)
    carried: Weights = {k: a for k, a in task.optimiser_state.items() if k not in state._fields}
    batches, budget = rule.order(task, rule.batch), task.budget
    # An update has its own cost too: that of Python, and of the passes over the weights.
    for span in spans(task, 2e7 + work * (min(rule.batch, len(task.x)) + 40), rule.prompt):
        rng = task.rng("noise", span.start)
        metrics: dict[str, float] = {}
        for iteration, rows in zip(span, batches, strict=False):
            progress.check()
            found = estimate(weights, MiniBatch(rows, iteration, rng, carried))
            left = (budget.stop - iteration) / len(budget) if rule.falling else 1
            state = _descend_in_place(weights, state, found, rule, rule.rate * left)
            carried = found.carried
            for name, value in found.metrics.items():
                metrics[name] = metrics.get(name, 0.0) + value / len(span)
        yield Update(_copies(weights), metrics, _copies({**state._asdict(), **carried}), len(span))


def spans(task: Task, update_work: float, prompt: bool) -> Iterator[range]:
    """Yield the iterations of each step that is left, given the operations of one update."""
    start, budget = task.iteration, task.budget
    size = int(_STEP_WORK / update_work)
    size = max(size, min(4 * size, len(budget) // _MANY_STEPS))
    size = max(1, min(size, len(budget) // _FEWEST_STEPS))
    if prompt and task.starts_budget:
        yield range(start, start := start + 1)
    for first in range(start, budget.stop, size):
        yield range(first, min(first + size, budget.stop))


def _descend_in_place(
    weights: Weights, state: OptimiserState, found: Estimate, rule: Rule, rate: float
) -> OptimiserState:
    """Make one update of the weights and the moments, and return the state after it."""
    count = int(state.count) + 1
    rate *= min(1, count / rule.warm_up)
    centres, means = _running_centres(found.centres, state.means)
    gradient = (
        found.gradient if isinstance(found.gradient, Gradient) else Gradient([found.gradient])
    )
    m = unpack(state.first_moment, weights)
    v = unpack(state.second_moment, weights) if state.second_moment.size else m

    def update(piece: tuple[str, slice]) -> None:
        name, rows = piece
        step, w = gradient.piece(name, rows), weights[name][rows]
        for centre in centres:
            if name == centre.W:
                step -= centre.gradient_offset(gradient, rows).reshape(step.shape)
        rule.optimiser.step_in_place(step, m[name][rows], v[name][rows], rate, count)
        if name in rule.gains:  # after the optimiser, or Adam would undo them
            step *= rule.gains[name]
        w -= step

    before = [centre.bias_offset(weights) for centre in centres]
    pieces = [
        (name, rows)
        for name, w in weights.items()
        for rows in equal_slices(len(w), min(len(w), -(-w.size // _PIECE)))
    ]
    list((map_blocks if state.first_moment.size > _WORTH_SHARING else map)(update, pieces))
    for centre, offset in zip(centres, before, strict=True):
        weights[centre.b][...] += offset - centre.bias_offset(weights)
    if count % 50 == 0 and state.first_moment.dtype == np.float32:
        for array in (*weights.values(), state.first_moment, state.second_moment):
            flush_tiny_in_place(array)
    return state._replace(count=np.array(count), means=means)


def _running_centres(centres: Sequence[Centre], before: Array) -> tuple[list[Centre], Array]:
    """Return the centres with running means in place of the batch's, and those means end to end."""
    if not centres:
        return [], before
    means = np.concatenate([centre.mean for centre in centres], dtype=before.dtype)
    if before.size:
        means = before + _MEAN_STEP * (means - before)
    parts = np.split(means, np.cumsum([len(centre.mean) for centre in centres[:-1]], dtype=int))
    return [c._replace(mean=part) for c, part in zip(centres, parts, strict=True)], means


def _copies(arrays: Weights) -> dict[str, Array]:
    return {name: np.array(array, order="C") for name, array in arrays.items()}
