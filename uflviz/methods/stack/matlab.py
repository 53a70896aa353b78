"""A stack's weights as the UFLDL deep-network exercise names and packs them."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.methods.autoencoder.matlab import SIGMOID, AutoencoderFormat, from_theta, shapes_of
from uflviz.methods.softmax.matlab import (
    class_remark,
    class_rows,
    classifier_weights,
    in_class_order,
)
from uflviz.methods.stack import settings as stack
from uflviz.training.matlab import Reading, Wanted, WeightsFile, packed, reordered, unpacked
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

_FIRST, _SECOND = "sae1OptTheta", "sae2OptTheta"
_SOFTMAX, _TUNED = "saeSoftmaxOptTheta", "stackedAEOptTheta"


class StackFormat(AutoencoderFormat):
    """An autoencoder from other code becomes the first layer."""

    precedence = 1

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """Return the weights under the exercise's names.

        `theta` packs T, if there is a classifier yet, and then W1, b1, W2, b2 and so on.
        """
        weights = reordered(scene.model.arrays(), order, W1=1, S=1)
        layers = [array for name, array in weights.items() if re.fullmatch(r"[Wb]\d+", name)]
        return weights | {"theta": packed(weights.get("T", np.empty(0)), *layers)}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """An export holds no decoders, so a layer's decoder keeps its random start."""
        if "T" in start:
            like = {name: w for name, w in start.items() if name != "S"}
            if "W1" in start and "S" in file.variables and file.variables.get("settings.shortcut"):
                like["S"] = np.zeros((len(start["T"]), len(back)))
            return reordered(classifier_weights(file, like), back, W1=1, S=1)
        W, b = ("W1", "b1") if "W1" in start else ("W", "c")  # an autoencoder's, or an RBM's
        filters = file.like(f"W{stage + 1}", start[W])
        biases = file.like(f"b{stage + 1}", start[b])
        return {**start, W: filters if stage else filters[:, back], b: biases}

    def takes(self, settings: Settings) -> bool:
        in_use = {setting.name: settings[setting] for setting in settings.in_use()}
        return in_use.get("layers") == "sparse" or in_use.get("decoder") == "separate"

    def recognises(self, names: Collection[str]) -> bool:
        return _TUNED in names or _SECOND in names

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        if _TUNED in file.variables:
            readings = _fine_tuned(file, wanted)
        elif _SECOND in file.variables:
            readings = _pretrained(file, wanted)
        else:
            return super().readings(file, wanted)
        decay = file.settings({stack.CLASSIFIER_LAMBDA.name: "lambda"})
        return [
            replace(each, preset="exercise", settings={stack.HIDDEN.name: each.hidden, **decay})
            for each in readings
        ]


def _pretrained(file: WeightsFile, wanted: Wanted) -> list[Reading]:
    """Return the readings of two autoencoders, and of any softmax above them."""
    if _FIRST not in file.variables:
        raise InputError(f"{_SECOND} needs the layer below it. Save {_FIRST} in {file.name} too.")
    second, found = file.numbers(_SECOND).ravel(), []
    below = wanted.hidden[0] if wanted.hidden else file.count("hiddenSizeL1")
    for first in from_theta(file, _FIRST, below):
        (v,) = first.hidden
        h, rest = divmod(second.size - v, 2 * v + 1)
        if h > 0 and not rest:
            found.append(_on_top(file, first, unpacked(second, shapes_of(h, v), file.order)))
    if not found:
        raise InputError(f"{_SECOND} in {file.name} is no autoencoder of the units of {_FIRST}.")
    return found


def _on_top(file: WeightsFile, first: Reading, second: Weights) -> Reading:
    top = len(second["b1"])
    T = class_rows(file, _SOFTMAX, top) if _SOFTMAX in file.variables else None

    def stages(layout: Layout, settings: Settings) -> list[Weights]:
        softmax = [] if T is None else [{"T": in_class_order(file, T, layout)}]
        return [*first.stages(layout, settings), second, *softmax]

    remark = first.remark if T is None else f"{first.remark} {class_remark(file, len(T))}"
    return Reading(first.visible, (*first.hidden, top), stages, remark)


def _fine_tuned(file: WeightsFile, wanted: Wanted) -> list[Reading]:
    """Return a reading of the whole network for each size that the file leaves open."""
    theta = file.numbers(_TUNED).ravel()
    inputs = file.count("netconfig.inputsize", "inputSize") or wanted.layout().pixels
    classes = file.count("numClasses") or np.asarray(wanted.layout().classes).size
    saved = np.ravel(file.variables.get("netconfig.layersizes", ()))
    layers = map(file.count, ("hiddenSizeL1", "hiddenSizeL2"))
    named = tuple(map(int, saved)) or wanted.hidden or tuple(filter(None, layers))
    sizes = [named] if named and _length(inputs, named, classes) == theta.size else []
    pairs = _two_layers(theta.size, inputs, classes)
    sizes = sizes or [hidden for hidden in pairs if hidden[: len(named)] == named]
    if not sizes:
        raise InputError(
            f"{_TUNED} in {file.name} has {theta.size:,} numbers, which make no such stack from "
            f"{inputs} inputs to {classes} classes. Save netconfig with it, or give --hidden."
        )
    equal = [hidden for hidden in sizes if len({*hidden}) == 1]  # as the exercise's two layers are
    return [_network(file, theta, inputs, hidden, classes) for hidden in equal or sizes]


def _network(
    file: WeightsFile, theta: Array, inputs: int, hidden: tuple[int, ...], classes: int
) -> Reading:
    def stages(layout: Layout, settings: Settings) -> list[Weights]:
        """Return each stage's part of the tuned network. Its earlier stages are not needed."""
        if settings[stack.OUTPUT] != "softmax":
            raise InputError(f"{_TUNED} ends in a softmax, so the output must be softmax.")
        net = unpacked(theta, _shapes(inputs, hidden, classes), file.order)
        net |= {"W1": file.upright(net["W1"], layout), "T": in_class_order(file, net["T"], layout)}
        layers = [{"W1": net[f"W{i}"], "b1": net[f"b{i}"]} for i in range(1, len(hidden) + 1)]
        return [*layers, {"T": net["T"]}, *[net] * settings[stack.FINE_TUNING]]

    sizes = "-".join(map(str, (inputs, *hidden, classes)))
    remark = f"The network is {sizes}. {SIGMOID} {class_remark(file, classes)}"
    return Reading(inputs, hidden, stages, remark)


def _shapes(inputs: int, hidden: Sequence[int], classes: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"T": (classes, hidden[-1])}
    for i, (units, below) in enumerate(zip(hidden, (inputs, *hidden), strict=False), 1):
        shapes |= {f"W{i}": (units, below), f"b{i}": (units,)}
    return shapes


def _length(inputs: int, hidden: Sequence[int], classes: int) -> int:
    return sum(map(math.prod, _shapes(inputs, hidden, classes).values()))


def _two_layers(length: int, inputs: int, classes: int) -> Iterator[tuple[int, ...]]:
    """Yield each (a, b) with a (inputs + 1) + b (a + 1 + classes) = length."""
    for a in range(1, length // (inputs + 1) + 1):
        b, rest = divmod(length - a * (inputs + 1), a + 1 + classes)
        if b and not rest:
            yield a, b
