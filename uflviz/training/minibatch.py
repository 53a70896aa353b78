"""The choice of optimiser, and the loop of SGD with momentum and of Adam."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.optim.blocks import equal_slices, map_blocks
from uflviz.optim.cost import Cost, Gradient
from uflviz.optim.updates import adam_update, flush_tiny, momentum_update
from uflviz.training.batches import BATCH, batch_rows
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.kinds import Choice, Linear, Log
from uflviz.training.settings import Setting
from uflviz.training.stage import Task, Update

B = TypeVar("B")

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

_STEP_WORK = 5e9  # operations in a step: a few hundredths of a second
_FEWEST_STEPS, _MANY_STEPS = 50, 1000  # a short run gets shorter steps, and a long one longer
_PIECE = 110_000  # numbers that are updated at a time, so that they stay in the cache
_WORTH_SHARING = 60_000  # fewer weights are updated before another thread has woken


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


def minibatch_steps(
    task: Task,
    draw: Callable[[Array, np.random.Generator], B],
    cost_of: Callable[[Weights, B, dict[str, Array]], Cost],
    rate: float,
    work: float,
) -> Iterator[Update]:
    """Train until the budget ends. `work` is about the operations of an example.

    `draw` makes a batch of some rows, with any noise. `cost_of` may carry running means.
    """
    settings, budget = task.settings, task.budget
    weights, optimiser_state = _copies(task.weights), _copies(task.optimiser_state)
    updates = _optimiser(task, weights, optimiser_state)
    shared = sum(w.size for w in weights.values()) > _WORTH_SHARING
    batches = batch_rows(task, settings[BATCH])
    # An update has its own cost too: that of Python, and of the passes over the weights.
    update_work = 2e7 + work * (min(settings[BATCH], len(task.x)) + 40)
    span = int(_STEP_WORK / update_work)
    span = max(span, min(4 * span, len(budget) // _MANY_STEPS))
    span = max(1, min(span, len(budget) // _FEWEST_STEPS))

    def noisy_batches(first: int) -> Iterator[B]:
        rng = task.rng("noise", first)
        return (draw(rows, rng) for rows in batches)

    for first in range(task.iteration, budget.stop, span):
        iterations, drawn = range(first, min(first + span, budget.stop)), noisy_batches(first)
        batch = next(drawn)
        metrics: dict[str, float] = {}
        for iteration in iterations:
            cost = cost_of(weights, batch, optimiser_state)
            left = (budget.stop - iteration) / len(budget) if settings[SCHEDULE] == "falling" else 1
            # The next batch is drawn while the weights are updated.
            ahead = partial(next, drawn) if iteration != iterations[-1] else lambda: None
            jobs: list[Callable[[], Any]] = [ahead, *updates(cost.gradient, rate * left)]
            batch, *_ = (map_blocks if shared else map)(operator.call, jobs)
            for name, value in cost.metrics.items():
                metrics[name] = metrics.get(name, 0.0) + value / len(iterations)
        yield Update(_copies(weights), metrics, _copies(optimiser_state), len(iterations))


def _copies(arrays: Weights) -> dict[str, Array]:
    copies = map_blocks(partial(np.array, order="C"), list(arrays.values()))
    return dict(zip(arrays, copies, strict=True))


def _optimiser(
    task: Task, weights: Weights, optimiser_state: dict[str, Array]
) -> Callable[[Weights, float], list[Callable[[], None]]]:
    """From a gradient and a rate to the jobs that update the weights and the carry in place."""
    adam, momentum = task.settings[OPTIMISER] == "adam", task.settings[MOMENTUM]
    count = optimiser_state.setdefault("updates", np.array(0))
    pieces = []
    for name, w in weights.items():
        held = [
            optimiser_state.setdefault(f"{k} {name}", np.zeros_like(w))
            for k in ("MV" if adam else "U")
        ]
        for rows in equal_slices(len(w), min(len(w), -(-w.size // _PIECE))):
            pieces.append((name, rows, [array[rows] for array in (w, *held)]))

    def update(
        gradient: Gradient, rate: float, name: str, rows: slice, arrays: list[Array]
    ) -> None:
        if adam:
            w, M, V = arrays
            adam_update(w, M, V, gradient.piece(name, rows), rate, int(count))
        else:
            w, U = arrays
            momentum_update(w, U, gradient.piece(name, rows, rate), momentum)
        if int(count) % 50 == 0:
            for array in arrays:
                flush_tiny(array)

    def jobs(gradient: Weights, rate: float) -> list[Callable[[], None]]:
        count[...] += 1
        whole = gradient if isinstance(gradient, Gradient) else Gradient([gradient])
        return [partial(update, whole, rate, *piece) for piece in pieces]

    return jobs
