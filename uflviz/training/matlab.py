"""What a method declares so that its weights can go to MATLAB, and come from other code."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.checks import checked_range, real_array
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings
from uflviz.words import size_text


def matlab_order(shape: Sequence[int]) -> Array:
    """Return the order for which `x[:, order]` has column-major pixels, one channel at a time."""
    return np.arange(math.prod(shape)).reshape(shape).ravel(order="F")


def reordered(weights: Weights, order: Array, **pixel_axes: int) -> dict[str, Array]:
    """Return the weights with their pixels in this order. The keywords name the pixels' axes."""
    return {
        name: array.take(order, pixel_axes[name]) if name in pixel_axes else array
        for name, array in weights.items()
    }


def packed(*arrays: Array) -> Array:
    """Return MATLAB's `[A(:); B(:)]`."""
    return np.concatenate([array.ravel("F") for array in arrays])


def unpacked(
    vector: Array, shapes: Mapping[str, tuple[int, ...]], order: Literal["F", "C"]
) -> dict[str, Array]:
    """Return the arrays that lie one after another in the vector. "F" undoes `packed`."""
    pieces = np.split(vector, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1])
    return {
        name: piece.reshape(shape, order=order)
        for (name, shape), piece in zip(shapes.items(), pieces, strict=True)
    }


class MissingWeights(InputError):
    """A file lacks a variable that was asked for."""


@dataclass(frozen=True)
class WeightsFile:
    """The variables of a .mat or .npz file. A struct's fields are named `struct.field`."""

    path: Path
    variables: Mapping[str, Any]
    is_matlab: bool

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def trained(self) -> list[str]:
        """The names under which the exercises keep trained weights, beside the random `theta`."""
        return sorted(name for name in self.variables if name.lower().endswith("opttheta"))

    @property
    def order(self) -> Literal["F", "C"]:
        """How the file's language unrolls a matrix, and so also a picture."""
        return "F" if self.is_matlab else "C"

    def upright(self, filters: Array, layout: Layout) -> Array:
        """Return filters (units, pixels) with their pixels in row-major order."""
        return filters[:, np.argsort(matlab_order(layout.shape))] if self.is_matlab else filters

    def matrix(self, name: str) -> Array:
        """Return a variable that must be a matrix."""
        found = self.numbers(name)
        if found.ndim != 2:
            raise InputError(f"{name} in {self.name} is {size_text(found.shape)}, not a matrix.")
        return found

    def count(self, *names: str) -> int | None:
        """Return the first of these variables that is a single positive whole number."""
        found = self.settings({name: name for name in names}).values()
        return next((int(x) for x in found if x.is_integer() and x > 0), None)

    @property
    def exported_by(self) -> str | None:
        """The experiment's name, if this is our own export or a workspace that has loaded one."""
        name = self.variables.get("experiment")
        return name if isinstance(name, str) and "patchShape" in self.variables else None

    def numbers(self, name: str) -> Array:
        """Return a variable, which must hold finite numbers."""
        if name not in self.variables:
            raise MissingWeights(f"{self.name} lacks {name}.")
        array = np.atleast_1d(real_array(self.variables[name], f"{name} in {self.name}"))
        if not array.size:
            raise InputError(f"{name} in {self.name} is empty.")
        checked_range(array, f"{name} in {self.name}")
        return array

    def like(self, name: str, example: Array) -> Array:
        """Return a variable that must have the example's shape, apart from axes of length 1."""
        found = self.numbers(name)
        if np.squeeze(found).shape != np.squeeze(example).shape:
            raise InputError(
                f"{name} in {self.name} is {size_text(found.shape)}, but the settings and the "
                f"data call for {size_text(example.shape)}."
            )
        return found.reshape(example.shape)

    def settings(self, names: Mapping[str, str]) -> dict[str, float]:
        """Return the settings that were saved as single numbers. `names` maps ours to theirs."""
        found = {ours: np.ravel(self.variables.get(theirs, ())) for ours, theirs in names.items()}
        return {
            name: float(x[0]) for name, x in found.items() if x.size == 1 and x.dtype.kind in "iuf"
        }


@dataclass(frozen=True)
class Reading:
    """One way to understand the weights in somebody else's file."""

    visible: int  # the values in an example
    hidden: tuple[int, ...]  # the units of each layer
    stages: Callable[[Layout, Settings], Sequence[Weights]]  # what is left out starts as usual
    remark: str = ""  # what had to be assumed
    preset: str | None = None  # that the weights come from, if their names say so
    settings: Mapping[str, object] = field(default_factory=dict)  # that they call for


@dataclass(frozen=True)
class Wanted:
    """What the user has said about the weights' sizes."""

    hidden: tuple[int, ...]  # the units of the first layers, if any
    layout: Callable[[], Layout]  # reads the data, so ask only if the file leaves a size open


class MatlabFormat:
    """By default the weights are exported under their names in `run.npz`, and none are imported."""

    setting_names: Mapping[str, str] = {"hidden": "hiddenSize", "lambda": "lambda"}
    row_major = True  # whether the weights, and so the examples, keep row-major pixels
    precedence = 0  # among the formats that recognise one file, the highest reads it first

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """Return the weights as the source's MATLAB code names and packs them."""
        return scene.model.arrays()

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """Return one stage's weights from our own export, shaped as its random `start` is.

        `x[:, back]` undoes the export's order of pixels. MissingWeights means that the export was
        made before this stage began.
        """
        raise InputError(f"{file.name} is from an experiment whose weights cannot be imported.")

    def recognises(self, names: Collection[str]) -> bool:
        """Return whether a file with these variables holds this method's weights."""
        return False

    def takes(self, settings: Settings) -> bool:
        """Return whether a run with these settings can start from one of the `readings`."""
        return False

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        """Return each way to read other code's weights, or raise InputError if there is none."""
        raise NotImplementedError
