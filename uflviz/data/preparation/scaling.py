"""The map from the user's units to the model's, its inverse, and how it is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Any, Literal

import numpy as np

from uflviz.arrays import Array
from uflviz.data.preparation.images import PictureStep
from uflviz.data.preparation.outliers import compressed, compression
from uflviz.data.preparation.whitening import VARIANCE, whiten_patches
from uflviz.data.readers.contents import blocks, checked_range
from uflviz.memory import require_memory
from uflviz.zca import zca_matrix

Scaling = Literal["squash", "unit", "centred", "zca"]
ZCA_EPSILON = 0.1
FAINT = 0.25  # data that spans less of [0, 1] than this is not in the model's range


@dataclass(frozen=True, eq=False)
class Preparation:
    """A fitted map of each example by itself. Its steps are in the order of these fields.

    The patches that a run cut for training went through `pictures` and then `finish`. A new patch
    comes without its picture, so `offset` and `unit` are then those of a typical picture.
    """

    seen: Array | None = None  # the least and greatest training value, in the user's units
    pictures: PictureStep | None = None
    far: Array | None = None  # the limits beyond which values are compressed
    offset: float | Array = 0.0  # a number, or one for each feature
    unit: float | Array = 1.0
    squash: float = 0.0  # unless 0: remove the example's mean, and map ± this to [0.1, 0.9]
    mean: float | Array = 0.0
    whitening: Array | None = None  # (pixels, pixels), the ZCA matrix

    def apply(self, rows: Array, precision: type = np.float32, least: type = np.float32) -> Array:
        """Return (examples, values) in the model's units, computed in at least that precision."""
        out: Array = np.empty(rows.shape, precision)
        for block in blocks(len(rows), rows.shape[1], "Scaling the examples"):
            x = compressed(rows[block], self.far)
            x = np.subtract(x, self.offset, dtype=np.result_type(x.dtype, precision, least))
            np.divide(x, self.unit, out=x, dtype=x.dtype)
            out[block] = self.finish(self._whitened(x))
        return out

    def finish(self, x: Array) -> Array:
        """Return the model's inputs for rows that are patches of a prepared picture."""
        if self.squash:
            x = x / self.squash
            x = 0.5 + 0.4 * np.clip(x - x.mean(1, keepdims=True), -1, 1)
        return x if self.whitening is None else (x - self.mean) @ self.whitening

    def restore(self, rows: Array, originals: Array | None = None) -> Array:
        """Return rows of the model's units in the user's units, as float64.

        Squashing and whitening remove a patch's mean. It gets back that of its row of `originals`,
        or else the typical one. What was compressed or clipped stays so.
        """
        x = np.asarray(rows, np.float64)
        if self.whitening is not None:
            x = x @ self._unwhitening + self.mean
        if self.squash:
            x = (x - 0.5) * (self.squash / 0.4)
        x = self._whitened(x, undo=True) * self.unit
        x += self.offset
        channels = self.pictures.channels if self.pictures and self.pictures.whiten else 0
        if originals is not None and (channels or self.squash):
            shape = (len(x), x.shape[1] // (channels or 1), channels or 1)
            lost = ((compressed(originals, self.far) - x) / self.unit).reshape(shape)
            lost[:] = lost.mean(1, keepdims=True)
            x = x + lost.reshape(x.shape) * self.unit
        return x

    def from_drawing(self, rows: Array) -> Array:
        """Return the model's inputs for rows in which 0 is the data's black and 1 its white."""
        low, high = (0, 1) if self.seen is None else self.seen
        if np.ndim(self.unit) and not self.pictures:
            low, high = self.offset, self.offset + self.unit
        return self.apply(low + (high - low) * rows.astype(np.float64))

    @property
    def changes_nothing(self) -> bool:
        steps = (self.pictures, self.far, self.whitening, self.squash or None)
        is_unscaled = not (np.any(self.offset) or np.any(self.unit != 1))
        return is_unscaled and all(step is None for step in steps)

    def slides(self, channels: int) -> bool:
        """Return whether each place of a picture with so many channels is scaled alike."""
        maps = (np.reshape(x, (-1, channels)) for x in (self.offset, self.unit) if np.ndim(x))
        return all((x == x[0]).all() for x in maps)

    def for_length(self, length: int) -> "Preparation":
        """Return one that `slides`, for windows of so many values."""
        if not np.ndim(self.unit):
            return self
        far = None if self.far is None else np.array([np.resize(x, length) for x in self.far])
        offset, unit = np.resize(self.offset, length), np.resize(self.unit, length)
        return replace(self, far=far, offset=offset, unit=unit)

    def fields(self) -> dict[str, Any]:
        """Return it as plain numbers and arrays, for a file. `of` takes them."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        if step := fields.pop("pictures"):
            fields |= {f"picture_{name}": value for name, value in vars(step).items()}
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Preparation":
        own = {name: x for name, x in fields.items() if name in cls.__dataclass_fields__}
        if "picture_channels" not in fields:
            return cls(**own)
        step: Any = {
            name: fields.get(f"picture_{name}") for name in PictureStep.__dataclass_fields__
        }
        return cls(**own, pictures=PictureStep(**step | {"channels": int(step["channels"])}))

    @property
    def words(self) -> str:
        """What it does after the pictures' own step, for the data's description."""
        if self.whitening is not None:
            return "ZCA-whitened"
        if self.squash:
            return "squashed to [0.1, 0.9]"
        if np.ndim(self.unit):
            return "each feature on its own scale"
        return "values unchanged" if (self.offset, self.unit) == (0, 1) else "rescaled"

    @cached_property
    def _unwhitening(self) -> Array:
        return np.linalg.inv(np.asarray(self.whitening, np.float64))

    def _whitened(self, x: Array, undo: bool = False) -> Array:
        if not (self.pictures and self.pictures.whiten):
            return x
        side = round(sqrt(x.shape[1] / self.pictures.channels))
        patches = x.reshape(len(x), side, side, self.pictures.channels)
        return whiten_patches(patches, undo).reshape(x.shape)


def to_unit(rows: Array) -> Preparation:
    """Fit the map of all values to [0, 1]. Rows that span a fair part of it stay as they are."""
    whole = checked_range(rows, "The data")
    far = compression(rows, whole)
    low, high = compressed(np.array(whole), far).tolist()
    if whole[0] >= 0 and whole[1] <= 1 and high - low >= FAINT:
        return Preparation(np.array(whole))
    return Preparation(np.array([low, high]), far=far, offset=low, unit=high - low or 1.0)


def features_to_unit(rows: Array, robust: bool = True) -> Preparation:
    """Fit the map of each feature to [0, 1]."""
    ends, far = np.array([rows.min(0), rows.max(0)], np.float64), None
    if robust:
        # A far value may mark a rare class, so it stays well apart from the others.
        found = [compression(rows[:, [i]], (*own,), 0.25) for i, own in enumerate(ends.T)]
        if any(own is not None for own in found):
            far = np.array([(-np.inf, np.inf, 1) if own is None else own for own in found]).T
    low, high = compressed(ends, far)
    unit = np.where(high > low, high - low, (high - low).max() or 1)
    return Preparation(np.array([low.min(), high.max()]), far=far, offset=low, unit=unit)


def are_standardised(rows: Array) -> bool:
    """Return whether the pixels have equal deviations, although their ranges differ widely.

    That is so if each was divided by its own deviation: the rarely used ones then have huge values.
    """
    sample = rows[:: -(-rows.size // 4_000_000)]
    spans = sample.max(0).astype(np.float64) - sample.min(0)
    if not spans.any() or np.divide(*np.quantile(spans[spans > 0], (0.2, 0.9))) > FAINT:
        return False
    least, most, top = np.quantile(sample.std(0, dtype=np.float64)[spans > 0], (0.2, 0.8, 0.95))
    return bool(most < 1.5 * least and top < 3 * least)  # unlike rare marks on a noisy ground


def standardised(rows: Array) -> Preparation:
    """Fit the map of each feature to mean 0 and variance 1."""
    deviation, varies = rows.std(0, dtype=np.float64), rows.min(0) < rows.max(0)
    unit = np.where(varies, deviation, deviation.max() or 1)
    seen = np.array(checked_range(rows, "The data"))
    return Preparation(seen, offset=rows.mean(0, dtype=np.float64), unit=unit)


def to_centred(rows: Array, start: Preparation, squash: bool = False) -> Preparation:
    """Fit the map to mean 0 and variance 0.1, or the exercise's squashing, after `start.far`."""
    x = compressed(rows, start.far)
    mean = float(x.mean(dtype=np.float64))
    if squash:
        return replace(start, offset=mean, unit=squash_limit(x), squash=1.0)
    unit = _deviation(x, mean) / VARIANCE**0.5 or 1.0
    if 0.5 < unit < 2 and abs(mean) < 0.1:  # in the model's range already
        mean, unit = 0.0, 1.0
    return replace(start, offset=mean, unit=unit)


def squash_limit(rows: Array) -> float:
    """Return three deviations of the rows about their own means, where the exercise clips."""
    return 3 * _deviation(rows, None) or 1.0


def with_zca(start: Preparation, rows: Array) -> Preparation:
    """Return `start`, followed by the ZCA whitening of these rows, which it has prepared."""
    m, n = rows.shape
    require_memory(32 * n * n, f"ZCA whitening of {n:,} pixels", "Use smaller patches.")
    mean, sigma = rows.mean(0, dtype=np.float64), np.zeros((n, n))
    for block in blocks(m, min(n, 256), "Whitening the examples"):
        x = rows[block] - mean
        sigma += x.T @ x
    variances, U = np.linalg.eigh(sigma / m)
    whitening = zca_matrix(U.T, variances, ZCA_EPSILON).astype(np.float32)
    return replace(start, mean=mean.astype(np.float32), whitening=whitening)


def _deviation(rows: Array, mean: float | None) -> float:
    """Return the deviation of all values about `mean`, or each row's own, with divisor N - 1."""
    total = 0.0
    for block in blocks(*rows.shape):
        x = rows[block].astype(np.float64)
        x -= x.mean(1, keepdims=True) if mean is None else mean
        total += np.einsum("ij,ij->", x, x)
    return sqrt(total / max(1, rows.size - 1))
