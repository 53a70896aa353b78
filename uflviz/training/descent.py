"""Stages that minimise a smooth cost of their weights."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import take_rows
from uflviz.layers.centring import Centre
from uflviz.optim.cost import Cost, Objective
from uflviz.optim.curvature import Covariance, subsample
from uflviz.optim.lbfgs import Preconditioner, lbfgs
from uflviz.optim.stop import Stop
from uflviz.optim.updates import Adam, Sgd
from uflviz.training.batches import BATCH
from uflviz.training.minibatch import (
    BATCHED,
    CENTRING,
    MOMENTUM,
    OPTIMISER,
    RATE,
    SCHEDULE,
    Estimate,
    MiniBatch,
    Rule,
    minibatch_steps,
)
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, Task, Update
from uflviz.training.state import Metrics

Batch = tuple[Array, ...]  # arrays with a row for each example: the inputs, then any labels

SUBSAMPLE = 600  # rows that are enough to estimate means and curvatures
_FEWEST_ITERATIONS = 20  # before a cost can be good enough, so that a new setting is felt
_GROWTH = 3
_SMALLEST_SAMPLE = 1000
_LARGE = 2e8  # examples times weights


class Descent(Stage):
    """A stage that trains by SGD, Adam or L-BFGS. A subclass gives the cost and its gradient.

    On a large set, L-BFGS starts with a sample, which grows until it holds every example.
    """

    tolerance = 1e-7  # L-BFGS ends when an iteration lowers the cost by less than this share
    sample_tolerance = 1e-3  # any slower fall of the cost would only fit the sample's noise
    large_tolerance = 0.0  # a looser one for a large problem
    worth_growing = _LARGE  # above this many examples times weights, it starts with a sample
    patience = 10  # iterations over which L-BFGS judges its progress
    rate = RATE
    carries_over = False  # so that L-BFGS answers a change of settings from a small sample

    @abstractmethod
    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        """Return the cost in the arguments' type: float32, or float64 in the gradient check."""

    def batch(self, task: Task) -> Batch:
        """Return all the training examples, with any labels."""
        return (task.x,)

    def perturbed(self, batch: Batch, task: Task, rng: np.random.Generator) -> Batch:
        """Return a mini-batch with any noise drawn, as `cost` takes it."""
        return batch

    def running_cost(
        self, weights: Weights, batch: Batch, settings: Settings, carried: dict[str, Array]
    ) -> Cost:
        """Return the cost of a mini-batch. It may keep running means in `carried`."""
        return self.cost(weights, batch, settings)

    def centres(self, task: Task, cost: Cost) -> Sequence[Centre]:
        """Return the layers that mini-batches train centred, with this batch's mean inputs."""
        return ()

    def objective(self, task: Task, batch: Batch) -> Objective:
        """Return what L-BFGS minimises on these examples."""
        return lambda weights: self.cost(weights, batch, task.settings)

    def good_enough(self, cost: Cost) -> bool:
        """Return whether L-BFGS should stop here, although the cost is still falling."""
        return False

    def diagnostics(self, weights: Weights, task: Task) -> Metrics:
        """Return cheap metrics that are no part of the cost."""
        return {}

    def rule(self, task: Task) -> Rule:
        """Return how mini-batches move the weights. By default it follows the settings."""
        settings = task.settings
        optimiser = Adam() if settings[OPTIMISER] == "adam" else Sgd(settings[MOMENTUM])
        falling = settings[SCHEDULE] == "falling"
        # Noise is drawn step by step, and the toolbox's figures are for a whole first step.
        prompt = task.iteration > 0 or is_centred(settings)
        return Rule(optimiser, settings[self.rate], settings[BATCH], falling, prompt=prompt)

    def uses_batches(self, settings: Settings) -> bool:
        """Return whether the stage learns from mini-batches, and not by L-BFGS."""
        return in_batches(settings)

    def work(self, task: Task) -> float:
        """Return about how many operations an example takes."""
        return 6 * sum(array.size for array in task.weights.values())

    def preconditioner(self, task: Task) -> Preconditioner | None:
        """Return what estimates the inverse Hessian for L-BFGS, if anything does."""
        return None

    def warm_start(self, task: Task) -> Weights:
        """Return the weights to optimise from, which a closed form may first improve."""
        return task.weights

    def measure(self, task: Task) -> Metrics:
        diagnostics = self.diagnostics(task.weights, task)
        if self.uses_batches(task.settings):
            batch = tuple(subsample(array, SUBSAMPLE) for array in self.batch(task))
            batch = self.perturbed(batch, task, task.rng("measure"))
            return {**self.cost(task.weights, batch, task.settings).metrics, **diagnostics}
        size = self._sample_size(task)
        return {**self._objective(task, size)(task.weights).metrics, "sample": size, **diagnostics}

    def steps(self, task: Task) -> Iterator[Update]:
        steps = self._minibatch_steps if self.uses_batches(task.settings) else self._lbfgs_steps
        for update in steps(task):
            yield replace(
                update, metrics={**update.metrics, **self.diagnostics(update.weights, task)}
            )

    def _minibatch_steps(self, task: Task) -> Iterator[Update]:
        arrays, settings = self.batch(task), task.settings
        if task.starts_budget:
            task = replace(task, weights=self.warm_start(task), optimiser_state={})

        def estimate(weights: Weights, drawn: MiniBatch) -> Estimate:
            batch = self.perturbed(tuple(a[drawn.rows] for a in arrays), task, drawn.rng)
            carried = dict(drawn.carried)
            cost = self.running_cost(weights, batch, settings, carried)
            centres = self.centres(task, cost) if settings.values.get(CENTRING.name) else ()
            return Estimate(cost.gradient, cost.metrics, centres, carried)

        return minibatch_steps(task, estimate, self.rule(task), self.work(task))

    def _lbfgs_steps(self, task: Task) -> Iterator[Update]:
        weights, iteration, size = self.warm_start(task), task.iteration, self._sample_size(task)
        preconditioner = self.preconditioner(task)
        tolerance = max(self.tolerance, self.large_tolerance * _is_large(task, len(task.x), _LARGE))
        while True:
            whole, left = size == len(task.x), task.budget.stop - iteration
            points = lbfgs(
                self._objective(task, size),
                weights,
                left if whole else left // 3,  # so that the last iterations see every example
                preconditioner=preconditioner,
                tolerance=tolerance if whole else self.sample_tolerance,
                patience=self.patience,
            )
            for count, point in enumerate(points, 1):
                weights, iteration = point.weights, iteration + 1
                final = whole or point.stop in (Stop.CANCELLED, Stop.NOT_FINITE)
                metrics = {**point.cost.metrics, "sample": size}
                optimiser_state = {"sample": np.array(size)}
                enough = count >= _FEWEST_ITERATIONS and self.good_enough(point.cost)
                stop = point.stop or (Stop.GOOD_ENOUGH if enough else None)
                yield Update(weights, metrics, optimiser_state, stop=stop if final else None)
            size = min(len(task.x), _GROWTH * size)

    def _sample_size(self, task: Task) -> int:
        if "sample" in task.optimiser_state:
            return int(task.optimiser_state["sample"])
        size = len(task.x)
        while task.budget and _is_large(task, size, self.worth_growing):
            size = -(-size // _GROWTH)
        return size

    def _objective(self, task: Task, size: int) -> Objective:
        batch = self.batch(task)
        if size < len(task.x):
            rows = np.sort(task.rng("sample").permutation(len(task.x))[:size])
            batch = tuple(take_rows(array, rows) for array in batch)
        return self.objective(task, batch)


def in_batches(settings: Settings) -> bool:
    """Return whether the chosen optimiser learns from mini-batches."""
    return settings.values.get(OPTIMISER.name) in BATCHED


def is_centred(settings: Settings) -> bool:
    """Return whether training is by mini-batches, and adapts to the data's mean and variance."""
    return in_batches(settings) and settings.values.get(CENTRING.name, False)


def input_covariance(task: Task) -> Covariance:
    """Return the covariance of the stage's inputs, for a preconditioner."""
    return task.once("covariance", lambda: Covariance.of(task.x))


def _is_large(task: Task, examples: int, limit: float) -> bool:
    weights = sum(array.size for array in task.weights.values())
    return examples * weights > limit and examples >= _GROWTH * _SMALLEST_SAMPLE
