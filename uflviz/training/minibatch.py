"""The choice of optimiser, and the loop of SGD with momentum and of Adam."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.optim.blocks import equal_slices, map_blocks
from uflviz.optim.cost import Cost
from uflviz.optim.updates import adam_update, flush_tiny, momentum_update
from uflviz.training.batches import BATCH, batch_rows
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.kinds import Choice, Linear, Log
from uflviz.training.settings import Setting
from uflviz.training.stage import Task, Update

OPTIMISER = Setting(
    "optimiser",
    Choice(("lbfgs", "adam", "sgd")),
    "lbfgs",
    "L-BFGS sees all examples at once, and gives the smoothest filters. The others use batches.",
)
BATCHED = ("adam", "sgd")
RATE = Setting(
    "rate",
    Log(1e-5, 3.0),
    3e-3,
    "The size of each update. Too small and the filters stay noise; too large and they saturate.",
    symbol="η",
    live=True,
).only_when(OPTIMISER, *BATCHED)
MOMENTUM = Setting(
    "momentum",
    Linear(0.0, 0.99),
    0.9,
    "How much of the last update is kept. More forms the filters sooner, until they overshoot.",
    symbol="μ",
).only_when(OPTIMISER, "sgd")
SCHEDULE = Setting(
    "schedule",
    Choice(("falling", "constant")),
    "falling",
    "A rate that falls to zero over the iterations lets the filters settle.",
).only_when(OPTIMISER, *BATCHED)

# The cost of a batch's rows. It may draw noise, and keep running means in the dictionary.
BatchCost = Callable[[Weights, Array, np.random.Generator, dict[str, Array]], Cost]

_STEP_WORK = 5e9  # operations in a step: a few hundredths of a second
_FEWEST_STEPS, _MANY_STEPS = 50, 1000  # a short run gets shorter steps, and a long one longer
_PIECE = 80_000  # numbers that are updated at a time, so that they stay in the cache
_WORTH_SHARING = 600_000  # fewer weights update faster in one core's cache than on two cores


def optimiser_settings(
    default: str,
    *,
    adam_rate: float,
    sgd_rate: float,
    batches: int,
    iterations: int | None,
    batch: int = 100,
) -> tuple[Setting[Any], ...]:
    """Each optimiser brings its own rate and number of iterations. None rules out L-BFGS."""
    rates = {"lbfgs": adam_rate, "adam": adam_rate, "sgd": sgd_rate}
    counts = {"lbfgs": iterations or batches, "adam": batches, "sgd": batches}

    def following(setting: Setting[Any], usual: Mapping[str, object]) -> Setting[Any]:
        return replace(setting.at(usual[default]), usual=lambda given: usual[given["optimiser"]])

    return (
        replace(OPTIMISER.at(default), kind=OPTIMISER.kind if iterations else Choice(BATCHED)),
        following(RATE, rates),
        MOMENTUM,
        SCHEDULE,
        BATCH.at(batch).only_when(OPTIMISER, *BATCHED),
        following(ITERATIONS, counts),
    )


def minibatch_steps(task: Task, cost_of: BatchCost, rate: float, work: float) -> Iterator[Update]:
    """Train until the budget ends. `work` is about the operations of an example."""
    settings, budget = task.settings, task.budget
    weights, carry = _copies(task.weights), _copies(task.carry)
    descend = _optimiser(task, weights, carry)
    batches = batch_rows(task, settings[BATCH])
    # An update has its own cost too: that of Python, and of the passes over the weights.
    update_work = 2e7 + work * (min(settings[BATCH], len(task.x)) + 40)
    span = int(_STEP_WORK / update_work)
    span = max(span, min(4 * span, len(budget) // _MANY_STEPS))
    span = max(1, min(span, len(budget) // _FEWEST_STEPS))
    for first in range(task.iteration, budget.stop, span):
        iterations, rng = range(first, min(first + span, budget.stop)), task.rng("noise", first)
        metrics: dict[str, float] = {}
        for iteration in iterations:
            cost = cost_of(weights, next(batches), rng, carry)
            left = (budget.stop - iteration) / len(budget)
            descend(cost.gradient, rate * left if settings[SCHEDULE] == "falling" else rate)
            for name, value in cost.metrics.items():
                metrics[name] = metrics.get(name, 0.0) + value / len(iterations)
        yield Update(_copies(weights), metrics, _copies(carry), len(iterations))


def _copies(arrays: Weights) -> dict[str, Array]:
    return {name: np.array(array, order="C") for name, array in arrays.items()}


def _optimiser(
    task: Task, weights: Weights, carry: dict[str, Array]
) -> Callable[[Weights, float], None]:
    """A function of a gradient and a rate, which updates the weights and the carry in place."""
    adam, momentum = task.settings[OPTIMISER] == "adam", task.settings[MOMENTUM]
    count = carry.setdefault("updates", np.array(0))
    pieces = []
    for name, w in weights.items():
        held = [carry.setdefault(f"{k} {name}", np.zeros_like(w)) for k in ("MV" if adam else "U")]
        parts = 1 if w.size < _PIECE // 2 else 2 * -(-w.size // (2 * _PIECE))
        for rows in equal_slices(len(w), parts):
            pieces.append((name, rows, [array[rows] for array in (w, *held)]))
    halves = [slice(0, None, 2), slice(1, None, 2)]
    shares = halves if sum(w.size for w in weights.values()) > _WORTH_SHARING else [slice(None)]

    def descend(gradient: Weights, rate: float) -> None:
        count[...] += 1

        def update(share: slice) -> None:
            for name, rows, arrays in pieces[share]:
                g = gradient[name][rows]
                if adam:
                    adam_update(arrays[0], arrays[1], arrays[2], g, rate, int(count))
                else:
                    g *= rate
                    momentum_update(arrays[0], arrays[1], g, momentum)
                if count % 50 == 0:
                    for array in arrays:
                        flush_tiny(array)

        list(map_blocks(update, shares))

    return descend
