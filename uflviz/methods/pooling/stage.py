"""The two stages: filters from patches without labels, then softmax on the pooled features."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.methods.autoencoder.stage import SparseAutoencoder
from uflviz.methods.convolutional.stage import require_pictures
from uflviz.methods.pooling import settings as own
from uflviz.methods.pooling.model import PooledFeatures, normalised, whitening_of
from uflviz.methods.softmax.model import softmax_cost
from uflviz.methods.softmax.stage import Softmax
from uflviz.methods.sparse_coding import stage as coding
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem
from uflviz.training.batches import BATCH
from uflviz.training.descent import Batch
from uflviz.training.settings import Settings
from uflviz.training.stage import BorrowsFilters, Stage, Task, Term, Update
from uflviz.training.state import Metrics

_FEWEST_PATCHES, _MOST_PATCHES = 2000, 20_000
_CODING_BATCH = 500


class Filters(BorrowsFilters):
    """Filters W for whitened patches, which stay as they start: random, or another run's.

    The weights also hold Z, the ZCA matrix, which is fitted once.
    """

    name = "filters"
    terms: Sequence[Term] = ()
    filter_weights = "W"  # the name of W among the weights

    def reads(self, setting: str) -> bool:
        return False

    def iterations(self, settings: Settings) -> int:
        return 0

    def validate(self, data: Dataset, settings: Settings) -> None:
        require_pictures(data.layout)
        side, grid = settings[own.PATCH], settings[own.REGIONS]
        (height, width), room = data.layout.shape[:2], min(data.layout.shape[:2])
        if side > room:
            raise InputError(
                f"A patch of {side} × {side} is larger than the pictures, {height} × {width}. "
                f"Use --patch {room} or less."
            )
        if grid > room - side + 1:
            raise InputError(
                f"Maps of {height - side + 1} × {width - side + 1} cannot be divided into {grid} × "
                f"{grid} regions. Use --regions {room - side + 1} or less, or a smaller patch."
            )
        units, values = settings[own.HIDDEN], side**2 * math.prod(data.layout.shape[2:])
        learning = _MOST_PATCHES * (3 * values + units) + values * (8 * values + 120 * units)
        features = units * (2 * grid**2 * len(data.train.x) + 4 * height * width)
        job = f"Pooling {units:,} filters of {side} × {side} on {len(data.train.x):,} pictures"
        require_memory(4 * max(learning, features), job, "Use fewer filters, regions or examples.")

    def inputs(self, data: Dataset, below: Model | None, settings: Settings) -> Array:
        u = training_patches(data, settings)
        whitened: Array = u @ whitening_of(u)
        return whitened

    def initial(self, task: Task) -> Weights:
        shape = task.settings[own.HIDDEN], task.x.shape[1]
        return self.borrowed(task.rng("start").standard_normal(shape, np.float32), task)

    def settings_for(self, filters: Array) -> Mapping[str, object]:
        if filters.ndim < 3 or filters.shape[1] != filters.shape[2]:
            raise InputError("That run's filters are not square pictures, so they cannot be used.")
        sizes = {own.HIDDEN.name: len(filters), own.PATCH.name: filters.shape[1]}
        return {own.LEARNER.name: "none", **sizes}

    def borrowed(self, filters: Array, task: Task) -> Weights:
        return {"W": filters.reshape(len(filters), -1), "Z": _whitening(task)}

    def measure(self, task: Task) -> Metrics:
        return {}

    def steps(self, task: Task) -> Iterator[Update]:
        return iter(())

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> PooledFeatures:
        W, Z = weights[self.filter_weights], weights["Z"]
        return PooledFeatures(W, Z, layout.shape, settings[own.THRESHOLD], settings[own.REGIONS])


class LearnedFilters(Filters):
    """Filters that another method's stage learns from the whitened patches."""

    def __init__(self, settings: Settings) -> None:
        self.learner: Stage
        if settings[own.LEARNER] == "sparse-coding":
            self.learner = coding.UnitDictionary(settings[own.HIDDEN], cauchy=False)
            self.filter_weights, self.steered_by = "A", [own.SPARSITY]
        else:
            self.learner = SparseAutoencoder(settings[own.HIDDEN], linear=True)
            self.filter_weights, self.steered_by = "W1", [own.BETA, own.RHO, own.LAMBDA]
        self.terms, self.carries_over = self.learner.terms, self.learner.carries_over

    def reads(self, setting: str) -> bool:
        return any(each.name == setting for each in self.steered_by)

    def iterations(self, settings: Settings) -> int:
        return settings[own.ITERATIONS]

    def initial(self, task: Task) -> Weights:
        return {**self.learner.initial(self._learner_task(task)), "Z": _whitening(task)}

    def measure(self, task: Task) -> Metrics:
        return self.learner.measure(self._learner_task(task))

    def steps(self, task: Task) -> Iterator[Update]:
        for update in self.learner.steps(self._learner_task(task)):
            yield replace(update, weights={**update.weights, "Z": task.weights["Z"]})

    def revive(self, task: Task) -> Weights:
        return {**self.learner.revive(self._learner_task(task)), "Z": task.weights["Z"]}

    def gradient_problems(self, settings: Settings, rng: np.random.Generator) -> list[Problem]:
        return self.learner.gradient_problems(self._learner_settings(settings), rng)

    def _learner_task(self, task: Task) -> Task:
        weights = {name: w for name, w in task.weights.items() if name != "Z"}
        return replace(task, weights=weights, settings=self._learner_settings(task.settings))

    def _learner_settings(self, settings: Settings) -> Settings:
        """Return the learner's settings. Codes are non-negative, as the pooled responses are."""
        if not isinstance(self.learner, coding.Coding):
            return settings
        sparsity = coding.LAMBDA.at(settings[own.SPARSITY])
        return Settings.defaults([sparsity, coding.NON_NEGATIVE.at(True), BATCH.at(_CODING_BATCH)])


class PooledSoftmax(Softmax):
    """Softmax regression on the pooled features, and on two baselines for comparison."""

    tolerance = 1e-3  # the accuracy has settled long before the cost has

    def __init__(self) -> None:
        super().__init__(decay=own.CLASSIFIER_LAMBDA)

    def has_biases(self, settings: Settings) -> bool:
        return True

    def cost(self, weights: Weights, batch: Batch, settings: Settings) -> Cost:
        x, labels = batch
        return softmax_cost(
            weights, x, labels, self.weight_decay(settings), settings[own.SMOOTHING]
        )

    def results(self, task: Task) -> Metrics:
        results = dict(super().results(task))
        if task.settings[own.BASELINES]:
            assert isinstance(task.below, PooledFeatures)
            W = task.rng("baseline").standard_normal(task.below.W.shape, np.float32)
            progress.report("Classifying raw pixels, to compare", 0)
            results["raw_pixel_test_accuracy"] = self.test_accuracy_on(task, None)
            progress.report("Classifying with random filters, to compare", 0.2)
            random = replace(task.below, W=W)
            results["random_filter_test_accuracy"] = self.test_accuracy_on(task, random)
        return results


def training_patches(data: Dataset, settings: Settings) -> Array:
    """Return normalised patches from random places of the training pictures, without flat ones."""
    side, pictures = settings[own.PATCH], data.train.x.reshape(-1, *data.layout.shape)
    windows = np.moveaxis(sliding_window_view(pictures, (side, side), (1, 2)), (-2, -1), (3, 4))
    count = min(_MOST_PATCHES, max(_FEWEST_PATCHES, pictures.size // 100))
    places = np.random.default_rng(0).integers(windows.shape[:3], size=(2 * count, 3))
    patches = windows[tuple(places.T)].reshape(len(places), -1)
    varied = patches[np.ptp(patches, axis=1) > 0]
    return normalised((varied if len(varied) else patches)[:count])


def _whitening(task: Task) -> Array:
    return whitening_of(training_patches(task.data, task.settings))
