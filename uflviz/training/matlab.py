"""What a method declares so that its weights can go to MATLAB, and come from other code."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.readers.contents import checked_range, real_array, size_text
from uflviz.errors import InputError
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings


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
    hidden: int  # the units of the first layer
    stages: Callable[[tuple[int, ...]], Sequence[Weights]]  # given an example's shape
    remark: str = ""  # if the file does not follow the exercise's conventions


class MatlabFormat:
    """By default the weights are exported under their names in `run.npz`, and none are imported."""

    setting_names: Mapping[str, str] = {"hidden": "hiddenSize", "lambda": "lambda"}
    row_major = True  # whether the weights, and so the examples, keep row-major pixels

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

    def readings(self, file: WeightsFile, hidden: int | None) -> list[Reading]:
        """Return each way to read other code's weights, or raise InputError if there is none."""
        raise NotImplementedError
