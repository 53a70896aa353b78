"""An autoencoder's weights as the UFLDL exercises name and pack them."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError
from uflviz.training.matlab import (
    MatlabFormat,
    MissingWeights,
    Reading,
    Wanted,
    WeightsFile,
    matlab_order,
    packed,
    reordered,
    unpacked,
)
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

NAMES = ("W1", "W2", "b1", "b2")
_PIXEL_AXES = {"W1": 1, "W2": 0, "b2": 0}
LAYER_BY_LAYER = ("W1", "b1", "W2", "b2")  # a common order, beside the exercise's
SIGMOID = "The hidden units are read as sigmoid units."


class AutoencoderFormat(MatlabFormat):
    setting_names = {**MatlabFormat.setting_names, "beta": "beta", "rho": "sparsityParam"}  # noqa: RUF012
    row_major = False

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        weights = reordered(scene.model.arrays(), order, **_PIXEL_AXES)
        return weights | {"theta": packed(*(weights[name] for name in NAMES))}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        return reordered(
            {name: file.like(name, w) for name, w in start.items()}, back, **_PIXEL_AXES
        )

    def recognises(self, names: Collection[str]) -> bool:
        packs = (name.lower() == "theta" or name.lower().endswith("opttheta") for name in names)
        return "W1" in names or any(packs)

    def takes(self, settings: Settings) -> bool:
        """Return whether the weights are untied. A tied autoencoder has no W2 of its own."""
        return "beta" in settings.values or settings.values.get("decoder") == "separate"

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        if file.exported_by and ("W2" not in file.variables or "T" in file.variables):
            remedy = "Start that experiment."
            if file.trained:
                remedy = f"Unpack {file.trained[0]} into them, and remove it."
            raise InputError(f"{file.name} holds the weights of {file.exported_by}. {remedy}")
        missing = [name for name in NAMES if name not in file.variables]
        thetas = file.trained or [n for n in file.variables if n.lower() == "theta" and missing]
        thetas = [name for name in thetas if not name.lower().startswith(("softmax", "stacked"))]
        if missing and not thetas:
            raise MissingWeights(
                f"{file.name} lacks {', '.join(missing)}. Weights are saved as theta or opttheta, "
                "or as W1, W2, b1 and b2."
            )
        hidden = wanted.hidden[0] if wanted.hidden else None
        return from_theta(file, thetas[0], hidden) if thetas else [_from_names(file)]


def _reading(weights: Weights, column_major: bool, remark: str = SIGMOID) -> Reading:
    def stages(layout: Layout, settings: Settings) -> list[Weights]:
        back = np.argsort(matlab_order(layout.shape))
        return [reordered(weights, back, **_PIXEL_AXES) if column_major else weights]

    return Reading(len(weights["b2"]), (len(weights["b1"]),), stages, remark)


def _from_names(file: WeightsFile) -> Reading:
    weights = {name: file.numbers(name) for name in NAMES}
    h, v = weights["b1"].size, weights["b2"].size
    for name, shape in (("W1", (h, v)), ("W2", (v, h))):
        W = weights[name]
        if W.shape not in (shape, shape[::-1]) and not (1 in shape and W.size == h * v):
            raise InputError(
                f"{name} in {file.name} has shape {W.shape}, but b1 and b2 call for {shape}."
            )
        weights[name] = (W if W.shape == shape else W.T).reshape(shape)
    biases = {name: weights[name].ravel() for name in ("b1", "b2")}
    return _reading(weights | biases, file.is_matlab)


def from_theta(file: WeightsFile, name: str, hidden: int | None) -> list[Reading]:
    """Return a reading for each size and packing that the file leaves open."""
    theta = file.numbers(name).ravel()
    ways = [
        (unpacked(theta, shapes_of(h, v, packing), "F" if by_column else "C"), packing, by_column)
        for packing in (NAMES, LAYER_BY_LAYER)
        for by_column in (True, False)
        for h, v in _fitting_sizes(file, name, hidden)
    ]
    # Training makes a unit's decoder resemble its filter, and a wrong reading scrambles that.
    likeness = np.array([_decoder_correlation(weights) for weights, *_ in ways])
    plausible = likeness > likeness.max() - 8 / math.sqrt(theta.size)
    readings = []
    for (weights, packing, by_column), kept in zip(ways, plausible, strict=True):
        unusual = [f"in the order {', '.join(packing)}"] * (packing != NAMES)
        unusual += ["row by row"] * (file.is_matlab and not by_column)  # NumPy packs either way
        remark = (
            f"This theta is packed {' and '.join(unusual)}, and is read so; "
            "the exercise's is [W1(:); W2(:); b1; b2]. "
        ) * bool(unusual) + SIGMOID
        if kept:
            readings.append(_reading(weights, by_column or file.is_matlab, remark))
    return [reading for reading in readings if reading.remark == SIGMOID] or readings


def _fitting_sizes(file: WeightsFile, name: str, hidden: int | None) -> list[tuple[int, int]]:
    """Return the (hidden, visible) sizes that suit theta's length and the rest of the file."""
    length = np.size(file.variables[name])
    sizes = list(_sizes(length))
    square = [(h, v) for h, v in sizes if square_shape(v)]
    examples = np.shape(file.variables.get("patches", ()))
    square = [(h, v) for h, v in square if v in examples] or square
    named = hidden or file.settings(MatlabFormat.setting_names).get("hidden")
    fitting = [size for size in sizes if size[0] == named] or ([] if hidden else square)
    if not fitting:
        fits = " or ".join(f"{h} units on {v} pixels" for h, v in square)
        raise InputError(
            f"{name} in {file.name} has {length:,} numbers, which make no autoencoder "
            f"{f'of {hidden} units' if hidden else 'on square patches'}. "
            + (f"They would fit {fits}." if fits else "It must pack W1, W2, b1 and b2.")
        )
    return fitting


def _sizes(length: int) -> Iterator[tuple[int, int]]:
    """Yield each (h, v) with 2hv + h + v = length, which is (2h + 1)(2v + 1) = 2 length + 1."""
    product = 2 * length + 1
    for factor in range(3, math.isqrt(product) + 1, 2):
        if product % factor == 0:
            small, large = factor // 2, product // factor // 2
            yield from dict.fromkeys([(small, large), (large, small)])


def shapes_of(h: int, v: int, packing: Sequence[str] = NAMES) -> dict[str, tuple[int, ...]]:
    """Return the shapes of an autoencoder of h units on v inputs, in the order of their packing."""
    shapes = {"W1": (h, v), "W2": (v, h), "b1": (h,), "b2": (v,)}
    return {name: shapes[name] for name in packing}


def _decoder_correlation(weights: Weights) -> float:
    W1, W2 = (weights[name] - weights[name].mean(dtype=np.float64) for name in ("W1", "W2"))
    return float((W1 * W2.T).sum() / (np.linalg.norm(W1) * np.linalg.norm(W2) or 1))
