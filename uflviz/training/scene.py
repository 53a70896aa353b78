"""What views and walks look at: one moment of a run, and the input that the user chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import Census
from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.methods.softmax.model import Classifier
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, model_of
from uflviz.training.state import State

_SAMPLE = 1500


@dataclass(frozen=True)
class Probe:
    example: int = 0  # a row of the training set; it wraps round
    drawing: Array | None = None  # (pixels,) in [0, 1], used in place of the example
    noise: bool = False  # start from noise instead
    clamp: Array | None = None  # (pixels,), true where the input is held fixed
    seed: int = 0  # its own randomness, so that looking never changes training
    unit: int = 0  # the one being inspected


@dataclass(frozen=True)
class Scene:
    stages: Sequence[Stage]
    state: State
    layout: Layout
    seed: int
    dataset: Dataset | None  # None if a reopened run's data has not been found
    snapshots: Sequence[State] = ()  # the run's kept states, later ones included

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def data(self) -> Dataset:
        if self.dataset is None:
            raise InputError("This needs the run's data, which is not loaded.")
        return self.dataset

    @cached_property
    def model(self) -> Model:
        model = model_of(self.stages, self.state.weights, self.settings, self.layout)
        assert model is not None  # a state always holds at least its first stage
        return model

    @cached_property
    def filters(self) -> Array:
        """(units, height, width[, 3]), upright and unscaled."""
        filters = self.model.filters()
        if self.layout.whitening is not None:
            filters = filters @ self.layout.whitening
        return filters.reshape(len(filters), *(self.model.filter_shape or self.layout.shape))

    @cached_property
    def census(self) -> Census:
        return Census.of(self.filters)

    @cached_property
    def sample(self) -> Array:
        """The rows of the training set that statistics are taken over."""
        count = len(self.data.train.x)
        return np.linspace(0, count - 1, min(count, _SAMPLE)).astype(np.intp)

    @cached_property
    def activations(self) -> Array:
        """(sample, units). A unit with a map of responses counts with its strongest."""
        codes = self.model.encode(self.data.train.x[self.sample])
        activations: Array = codes.reshape(len(codes), len(self.filters), -1).max(2)
        return activations

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The values to draw as black and white; for signed data, 0 is mid grey."""
        sample = self.data.train.x[:1000]
        if sample.min() >= 0:
            return float(sample.min()), float(sample.max())
        reach = float(np.quantile(np.abs(sample), 0.99))
        return -reach, reach

    def unit_name(self, unit: int) -> str:
        """Units count from 1, except that softmax regression's are its classes."""
        if (
            isinstance(self.model, Classifier)
            and not self.model.below
            and self.layout.classes is not None
        ):
            return f"Class {self.layout.classes[unit]}"
        return f"Unit {unit + 1}"

    def input(self, probe: Probe) -> Array:
        """The probe's drawing or example, as one row (1, pixels)."""
        if probe.drawing is not None:
            black, white = self.limits
            return (black + (white - black) * probe.drawing[None]).astype(np.float32)
        return self.examples(probe, 1)

    def examples(self, probe: Probe, count: int) -> Array:
        """Training rows, from the probe's example on."""
        x = self.data.train.x
        return x[(probe.example + np.arange(min(count, len(x)))) % len(x)]

    def tiles(self, title: str, rows: Array, columns: int | None = None) -> Tiles:
        """Rows in the space of the examples, drawn on the examples' own grey scale."""
        return Tiles(title, rows.reshape(-1, *self.layout.shape), self.limits, columns)
