"""The classifier's weights as the UFLDL softmax exercise names and packs them."""

from collections.abc import Collection

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.training.matlab import (
    MatlabFormat,
    MissingWeights,
    Reading,
    Wanted,
    WeightsFile,
    packed,
    reordered,
)
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

# Trained weights come before `theta`, which a workspace holds from its random start.
_NAMES = ("softmaxModel.optTheta", "softmaxOptTheta", "optTheta", "opttheta", "theta")
_DIGITS = [str(digit) for digit in range(10)]


class SoftmaxFormat(MatlabFormat):
    row_major = False

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        weights = reordered(scene.model.arrays(), order, T=1)
        return weights | {"theta": packed(weights["T"])}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        return reordered(classifier_weights(file, start), back, T=1)

    def recognises(self, names: Collection[str]) -> bool:
        return any(name in names for name in ("softmaxModel", *_NAMES))

    def takes(self, settings: Settings) -> bool:
        return True

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        name = next((name for name in _NAMES if name in file.variables), None)
        if name is None:
            raise MissingWeights(f"{file.name} lacks softmaxModel, softmaxOptTheta and optTheta.")
        T = np.squeeze(file.numbers(name))
        if T.ndim != 2:
            inputs = file.count("softmaxModel.inputSize", "inputSize") or wanted.layout().pixels
            T = class_rows(file, name, inputs)

        def stages(layout: Layout, settings: Settings) -> list[Weights]:
            return [{"T": in_class_order(file, file.upright(T, layout), layout)}]

        return [Reading(T.shape[1], (), stages, class_remark(file, len(T)), "exercise")]


def class_rows(file: WeightsFile, name: str, inputs: int) -> Array:
    """Return a packed softmax as a matrix (classes, inputs)."""
    theta = file.numbers(name).ravel(file.order)
    if theta.size % inputs:
        raise InputError(
            f"{name} in {file.name} has {theta.size:,} numbers, "
            f"which make no softmax on {inputs} inputs."
        )
    return theta.reshape(-1, inputs, order=file.order)


def in_class_order(file: WeightsFile, T: Array, layout: Layout) -> Array:
    """Return the rows of T in the order of the data's classes. The exercises' last is digit 0."""
    classes = [] if layout.classes is None else layout.classes.tolist()
    are_digits = classes in (list(range(10)), _DIGITS)
    return np.roll(T, 1, 0) if are_digits and _counts_from_1(file) else T


def class_remark(file: WeightsFile, classes: int) -> str:
    if classes == 10 and _counts_from_1(file):
        return "With labels 0 to 9, class 10 is read as the digit 0, as in the exercise."
    return "The classes are read in the order of the sorted labels."


def _counts_from_1(file: WeightsFile) -> bool:
    """Return whether the file's classes follow the exercises, where class 10 is the digit 0.

    The labels in our own export are places in its `classes`, so there 0 comes first.
    """
    return file.is_matlab and not file.exported_by


def classifier_weights(file: WeightsFile, start: Weights) -> Weights:
    """Return the file's version of each weight. The exercises' files have no biases d."""
    absent = {"d"} - file.variables.keys()
    return {name: 0 * w if name in absent else file.like(name, w) for name, w in start.items()}
