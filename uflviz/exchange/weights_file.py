"""Reading an autoencoder's weights as somebody else's code saved them."""

import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.arrays import Array, Weights, frozen
from uflviz.data.readers.contents import checked_range, reading, real_array
from uflviz.data.readers.matlab import mat_sizes, read_mat
from uflviz.data.readers.numpy_files import read_npz
from uflviz.data.readers.signatures import signature
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError
from uflviz.exchange.matlab import EXERCISE_NAMES, matlab_order

NAMES = ("W1", "W2", "b1", "b2")
_ORDERS = (NAMES, ("W1", "b1", "W2", "b2"))  # the exercise's, and layer by layer


class UnknownSizes(InputError):
    """The packed weights fit several sizes. Try again with `hidden` set to one of `choices`."""

    def __init__(self, message: str, choices: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


@dataclass(frozen=True)
class Reading:
    """One way to understand the file."""

    arrays: Weights
    column_major: bool  # of the pixels
    remark: str = ""  # if it is not the exercise's way

    @property
    def hidden(self) -> int:
        return len(self.arrays["b1"])

    @property
    def visible(self) -> int:
        return len(self.arrays["b2"])

    def upright(self, shape: Sequence[int]) -> Weights:
        """As training holds them: float32, with row-major pixels."""
        back = np.argsort(matlab_order(shape)) if self.column_major else slice(None)
        W1, W2, b1, b2 = (self.arrays[name] for name in NAMES)
        arrays = zip(NAMES, (W1[:, back], W2[back], b1, b2[back]), strict=True)
        return frozen({name: np.array(array, np.float32, order="C") for name, array in arrays})


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    variables: Mapping[str, Any]
    matlab: bool

    @classmethod
    def read(cls, path: Path) -> "WeightsFile":
        kind = signature(path, str(path))
        if kind not in ("mat", "npz"):
            raise InputError(f"{path} is neither a saved run nor weights in a .mat or .npz file.")
        return cls(path, read_mat(path) if kind == "mat" else read_npz(path), kind == "mat")

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def trained(self) -> list[str]:
        """A whole workspace has the trained opttheta beside theta, the random start."""
        return sorted(name for name in self.variables if name.lower().endswith("opttheta"))

    @property
    def exported_by(self) -> str | None:
        """The experiment, if this is our own export, or a workspace that has loaded one."""
        name = self.variables.get("experiment")
        return name if isinstance(name, str) and "patchShape" in self.variables else None

    def settings(self) -> dict[str, float]:
        """Those that were saved beside the weights, under our names."""
        found = {
            ours: np.ravel(self.variables.get(theirs, ()))
            for ours, theirs in EXERCISE_NAMES.items()
        }
        return {
            name: float(x[0]) for name, x in found.items() if x.size == 1 and x.dtype.kind in "iuf"
        }

    def readings(self, hidden: int | None = None) -> list[Reading]:
        """Those that the file leaves open; never none."""
        missing = [name for name in NAMES if name not in self.variables]
        packed = self.trained or (
            [name for name in self.variables if name.lower() == "theta"] if missing else []
        )
        if missing and not packed:
            raise InputError(
                f"{self.name} lacks {', '.join(missing)}. Weights are saved as theta or opttheta, "
                "or as W1, W2, b1 and b2."
            )
        readings = self._unpacked(packed[0], hidden) if packed else [self._named()]
        if hidden not in (None, readings[0].hidden):
            raise InputError(f"{self.name} holds {readings[0].hidden} hidden units, not {hidden}.")
        return readings

    def numbers(self, name: str) -> Array:
        array = np.atleast_1d(real_array(self.variables[name], f"{name} in {self.name}"))
        if not array.size:
            raise InputError(f"{name} in {self.name} is empty.")
        checked_range(array, f"{name} in {self.name}")
        return array

    def _named(self) -> Reading:
        arrays = {name: self.numbers(name) for name in NAMES}
        h, v = arrays["b1"].size, arrays["b2"].size
        for name, shape in (("W1", (h, v)), ("W2", (v, h))):
            W = arrays[name]
            if W.shape not in (shape, shape[::-1]) and not (1 in shape and W.size == h * v):
                raise InputError(
                    f"{name} in {self.name} has shape {W.shape}, but b1 and b2 call for {shape}."
                )
            arrays[name] = (W if W.shape == shape else W.T).reshape(shape)
        return Reading(arrays | {name: arrays[name].ravel() for name in ("b1", "b2")}, self.matlab)

    def _unpacked(self, name: str, hidden: int | None) -> list[Reading]:
        theta = self.numbers(name).ravel()
        sizes = list(_sizes(theta.size))
        square = [(h, v) for h, v in sizes if square_shape(v)]
        examples = np.shape(self.variables.get("patches", ()))
        square = [(h, v) for h, v in square if v in examples] or square
        if hidden is None:
            fitting = [size for size in sizes if size[0] == self.settings().get("hidden")] or square
        else:
            fitting = [size for size in sizes if size[0] == hidden]
        if not fitting:
            fits = " or ".join(f"{h} units on {v} pixels" for h, v in square)
            raise InputError(
                f"{name} in {self.name} has {theta.size:,} numbers, which make no autoencoder "
                f"{f'of {hidden} units' if hidden else 'on square patches'}. "
                + (f"They would fit {fits}." if fits else "It must pack W1, W2, b1 and b2.")
            )
        readings = [
            self._unpack(theta, h, v, order, by_column)
            for order in _ORDERS
            for by_column in (True, False)
            for h, v in fitting
        ]
        # Training makes a unit's decoder resemble its filter, and a wrong reading scrambles that.
        likeness = np.array([_likeness(reading.arrays) for reading in readings])
        plausible = likeness > likeness.max() - 8 / math.sqrt(theta.size)
        readings = [reading for reading, kept in zip(readings, plausible, strict=True) if kept]
        return [reading for reading in readings if not reading.remark] or readings

    def _unpack(
        self, theta: Array, h: int, v: int, order: Sequence[str], by_column: bool
    ) -> Reading:
        shapes = {"W1": (h, v), "W2": (v, h), "b1": (h,), "b2": (v,)}
        pieces = np.split(theta, np.cumsum([math.prod(shapes[name]) for name in order[:-1]]))
        arrays = {
            name: piece.reshape(shapes[name], order="F" if by_column else "C")
            for name, piece in zip(order, pieces, strict=True)
        }
        slips = [f"in the order {', '.join(order)}"] * (order != NAMES)
        slips += ["row by row"] * (self.matlab and not by_column)  # NumPy code packs either way
        remark = (
            f"This theta is packed {' and '.join(slips)}, and is read so; "
            "the exercise's is [W1(:); W2(:); b1; b2]."
        )
        return Reading(arrays, by_column or self.matlab, remark * bool(slips))


def names_in(path: Path) -> list[str]:
    """Of the variables in a .mat or .npz file, without reading them; none for any other file."""
    kind = signature(path, str(path))
    if kind == "npz":
        with reading(str(path), "a .npz file"), zipfile.ZipFile(path) as archive:
            return [name.removesuffix(".npy") for name in archive.namelist()]
    return list(mat_sizes(path)) if kind == "mat" else []


def holds_weights(names: Sequence[str]) -> bool:
    packed = any(name.lower() == "theta" or name.lower().endswith("opttheta") for name in names)
    return packed or "W1" in names or {"experiment", "patchShape"} <= {*names}


def _sizes(length: int) -> Iterator[tuple[int, int]]:
    """Each (h, v) with 2hv + h + v = length, which is (2h + 1)(2v + 1) = 2 length + 1."""
    product = 2 * length + 1
    for factor in range(3, math.isqrt(product) + 1, 2):
        if product % factor == 0:
            small, large = factor // 2, product // factor // 2
            yield from dict.fromkeys([(small, large), (large, small)])


def _likeness(arrays: Weights) -> float:
    W1, W2 = (arrays[name] - arrays[name].mean(dtype=np.float64) for name in ("W1", "W2"))
    return float((W1 * W2.T).sum() / (np.linalg.norm(W1) * np.linalg.norm(W2) or 1))
