"""What views and walkthroughs look at: one moment of a run, and the input that the user chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from uflviz.analysis.pages import Tiles
from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Layout
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage, model_of
from uflviz.training.state import State

_SAMPLE = 1500


@dataclass(frozen=True)
class Probe:
    """The input and the unit that the user chose to look at."""

    example: int = 0  # a row of the training set; it wraps round
    drawing: Array | None = None  # (pixels,) in [0, 1], used in place of the example
    noise: bool = False  # start from noise instead
    clamp: Array | None = None  # (pixels,), true where the input is held fixed
    seed: int = 0  # its own randomness, so that looking never changes training
    unit: int = 0  # the one being inspected
    patch: tuple[int, int, int] | None = None  # (photo, top, left), used in place of the example
    off: frozenset[tuple[int, int]] = frozenset()  # the (layer, unit)s switched off in the diagram
    pointed: tuple[int, int] | None = None  # the (layer, unit) under the pointer there


@dataclass(frozen=True)
class Scene:
    """One state of a run, with its model and its data."""

    stages: Sequence[Stage]
    state: State
    layout: Layout
    seed: int
    dataset: Dataset | None  # None if a reopened run's data has not been found
    snapshots: Sequence[State] = field(default=(), repr=False)  # the run's kept states, later too

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def data(self) -> Dataset:
        if self.dataset is None:
            raise InputError("This needs the run's data, which is not loaded.")
        return self.dataset

    def after_stage(self, stage: int) -> "Scene":
        """Return the scene without the stages after this one, which is counted from 0."""
        if stage >= self.state.stage:
            return self
        weights, results = self.state.weights[: stage + 1], self.state.results[: stage + 1]
        state = replace(self.state, weights=weights, results=results, finished=False)
        return replace(self, state=state)

    @cached_property
    def model(self) -> Model:
        model = model_of(self.stages, self.state.weights, self.settings, self.layout)
        assert model is not None  # a state always holds at least its first stage
        return model

    @cached_property
    def filters(self) -> Array:
        """The filters as (units, *shape), upright and unscaled."""
        filters = self.model.filters()
        if (whitening := self.layout.preparation.whitening) is not None:
            filters = filters @ whitening
        return filters.reshape(len(filters), *(self.model.filter_shape or self.layout.shape))

    @cached_property
    def dead(self) -> Array:
        """For each unit, whether its weights have vanished or its response does not vary."""
        return dead_units(self.filters, self.state.unresponsive)

    @cached_property
    def census(self) -> Census:
        """The Gabor fits. Only pictures have them."""
        return Census.of(self.filters, self.dead)

    @cached_property
    def sample(self) -> Array:
        """The rows of the training set that statistics are taken over."""
        count = len(self.data.train.x)
        return np.linspace(0, count - 1, min(count, _SAMPLE)).astype(np.intp)

    @cached_property
    def activations(self) -> Array:
        """The responses, (sample, units). A unit with a map of them counts with its strongest."""
        codes = self.model.encode(self.data.train.x[self.sample])
        activations: Array = codes.reshape(len(codes), len(self.filters), -1).max(2)
        return activations

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The values to draw as black and white, or at a plot's ends. Signed data centres on 0."""
        sample = self.data.train.x[:1000]
        if sample.min() >= 0:
            return float(sample.min()), float(sample.max())
        reach = float(np.quantile(np.abs(sample), 1 if self.layout.kind == "signal" else 0.99))
        return -reach, reach

    @property
    def class_names(self) -> list[str]:
        """The class of each unit, if the model's units are classes. Otherwise it is empty."""
        if self.layout.classes is None or not self.model.units_are_classes:
            return []
        return [str(name) for name in self.layout.classes]

    def unit_name(self, unit: int) -> str:
        """Return "Unit 1" for unit 0, or the name of the unit's class."""
        return f"Class {names[unit]}" if (names := self.class_names) else f"Unit {unit + 1}"

    def input(self, probe: Probe) -> Array:
        """Return the probe's drawing, patch or example, as one row (1, pixels)."""
        if probe.drawing is not None:
            return self.layout.preparation.from_drawing(probe.drawing[None])
        if probe.patch is None:
            return self.examples(probe, 1)
        (index, top, left), (height, width) = probe.patch, self.layout.shape[:2]
        patch = self.photos[index][top : top + height, left : left + width].reshape(1, -1)
        return self.layout.preparation.finish(patch).astype(self.data.train.x.dtype)

    @property
    def photos(self) -> Sequence[Array]:
        """Some of the prepared pictures that the patches were cut from, if others can be cut."""
        shape, pictures = self.layout.shape, self.data.pictures
        fit = all(p.shape[2:] == shape[2:] and p.shape[:2] >= shape[:2] for p in pictures)
        return pictures if fit and self.layout.kind == "picture" else ()

    def patch_place(self, probe: Probe) -> tuple[int, int, int] | None:
        """Return the input's photo, top and left, unless it lies outside `photos`."""
        if probe.patch or self.data.places is None:
            return probe.patch
        index, top, left = self.data.places[probe.example % len(self.data.places)].tolist()
        return None if index < 0 else (index, top, left)

    def examples(self, probe: Probe, count: int) -> Array:
        """Return training rows, from the probe's example on."""
        x = self.data.train.x
        return x[(probe.example + np.arange(min(count, len(x)))) % len(x)]

    def tiles(
        self,
        title: str,
        rows: Array,
        columns: int | None = None,
        limits: tuple[float, float] | Literal["data"] | None = "data",
    ) -> Tiles:
        """Return rows that have the shape of an example as pictures, curves or named bars.

        By default they are on the scale of the data. With `limits=None`, each has its own scale.
        """
        scale = self.limits if limits == "data" else limits
        examples = rows.reshape(-1, *self.layout.shape)
        return Tiles(title, examples, scale, columns, layout=self.layout)

    def filter_tiles(self, title: str = "") -> Tiles:
        """Return the mosaic of all the units."""
        tiles = Tiles(title, self.filters, dead=self.dead, layout=self.layout)
        return replace(tiles, columns=self.model.map_columns, names=self.class_names)
