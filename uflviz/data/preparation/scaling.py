"""The map from the user's units to the model's, its inverse, and the fitting of its steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt, sqrt

import numpy as np

from uflviz.arrays import Array
from uflviz.blocks import map_rows
from uflviz.data.preparation.images import PictureStep
from uflviz.data.preparation.outliers import Range, compressed, far_limits
from uflviz.data.preparation.whitening import whiten_mirrored
from uflviz.memory import require_memory
from uflviz.progress import blocks
from uflviz.zca import zca_matrix

ZCA_EPSILON = 0.1
FINISHED = {"squash": "squashed to [0.1, 0.9]", "zca": "ZCA-whitened"}  # for descriptions


@dataclass(frozen=True, eq=False)
class Preparation:
    """A fitted map of each example by itself. Its steps are in the order of these fields.

    The patches that a run cut for training went through `pictures` and then `finish`. A new patch
    comes without its picture, so `offset` and `unit` are then those of a typical picture.
    """

    seen: Array | None = None  # the least and greatest training value, in the user's units
    pictures: PictureStep | None = None
    far: Array | None = None  # the limits beyond which values are compressed
    offset: float | Array = 0.0  # a number, or one for each value of an example
    unit: float | Array = 1.0
    squash: float = 0.0  # unless 0: remove the example's mean, and map ± this to [0.1, 0.9]
    mean: float | Array = 0.0
    whitening: Array | None = None  # (pixels, pixels), the ZCA matrix

    def apply(self, rows: Array, dtype: type = np.float32, least: type = np.float64) -> Array:
        """Return (examples, values) in the model's units, computed in at least that precision.

        In float64 the result does not depend on the type that holds the values.
        """

        def prepared(block: Array) -> Array:
            x = compressed(block, self.far)
            x = np.subtract(x, self.offset, dtype=np.result_type(x.dtype, least))
            np.divide(x, self.unit, out=x, dtype=x.dtype)
            return self.finish(self._whitened(x)).astype(dtype, copy=False)

        return map_rows(prepared, rows)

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
        x, depth = self._whitened(x, undo=True), self._whitened_channels or 1
        if originals is not None and (self._whitened_channels or self.squash):
            lost = (compressed(originals, self.far) - np.float64(self.offset)) / self.unit - x
            x = x + np.tile(lost.reshape(-1, n := x.shape[1] // depth, depth).mean(1), n)
        return x * self.unit + self.offset

    def from_drawing(self, rows: Array) -> Array:
        """Return the model's inputs for rows in which 0 is the data's black and 1 its white."""
        low, high = (0, 1) if self.seen is None else self.seen
        if np.ndim(self.unit) and not self.pictures:
            low, high = self.offset, self.offset + self.unit
        return self.apply(low + (high - low) * rows.astype(np.float64))

    def then(self, offset: float | Array, unit: float | Array) -> "Preparation":
        """Return the one that also subtracts `offset` from the scaled values, and then divides."""
        return replace(self, offset=self.offset + self.unit * offset, unit=self.unit * unit)

    @property
    def is_affine(self) -> bool:
        """Whether a new example is only shifted by `offset` and divided by `unit`."""
        steps = self.far is not None, self.whitening is not None, self._whitened_channels
        return not (self.squash or any(steps))

    @property
    def changes_nothing(self) -> bool:
        return self.is_affine and not np.any((self.offset != 0) | (self.unit != 1))

    def slides(self, channels: int) -> bool:
        """Return whether each place of a picture with so many channels is scaled alike."""
        maps = (np.reshape(x, (-1, channels)) for x in (self.offset, self.unit) if np.ndim(x))
        return all((x == x[0]).all() for x in maps)

    @cached_property
    def _unwhitening(self) -> Array:
        return np.linalg.inv(np.asarray(self.whitening, np.float64))

    @property
    def _whitened_channels(self) -> int:
        return self.pictures.channels if self.pictures and self.pictures.whiten else 0

    def _whitened(self, x: Array, undo: bool = False) -> Array:
        if not (depth := self._whitened_channels):
            return x
        side = isqrt(x.shape[1] // depth)
        planes = np.moveaxis(x.reshape(-1, side, side, depth), 3, 1)
        return np.moveaxis(whiten_mirrored(planes, undo), 1, 3).reshape(x.shape)


def to_unit(rows: Array, whole: Range, scales: int, softness: float, enough: float) -> Preparation:
    """Fit the map to [0, 1] of rows whose range is `whole`. A softness of 0 compresses nothing.

    Value i of a row is on scale i % scales, so there may be one for each channel or each feature.
    Rows that lie in [0, 1], and span `enough` of it on every scale, stay as they are.
    """
    columns = rows.reshape(-1, scales) if scales > 1 else np.reshape(whole, (2, 1))
    ends = np.array([columns.min(0), columns.max(0)], np.float64)
    far = np.array([far_limits(rows[:, i::scales], ends[:, i], softness) for i in range(scales)]).T
    low, high = compressed(ends, far)
    if whole[0] >= 0 and whole[1] <= 1 and min(high - low) >= enough:
        return Preparation(np.array(whole))
    seen, repeats = np.array([min(low), max(high)]), rows.shape[1] // scales
    unit = np.where(high > low, high - low, max(high - low) or 1)
    far, low, unit = (x.T[0] if scales == 1 else np.tile(x, repeats) for x in (far, low, unit))
    return Preparation(seen, None, far if np.isfinite(far[0]).any() else None, low, unit)


def with_squash(start: Preparation, rows: Array) -> Preparation:
    """Return `start`, followed by the exercise's squashing of these rows, which it has prepared.

    It clips at three deviations of the values about their own rows' means.
    """
    total = sum(rows[block].var(1, np.float64).sum() for block in blocks(*rows.shape))
    deviation = sqrt(total * rows.shape[1] / max(1, rows.size - 1))
    return replace(start, squash=3 * deviation or 1.0)


def with_zca(start: Preparation, rows: Array) -> Preparation:
    """Return `start`, followed by the ZCA whitening of these rows, which it has prepared."""
    m, n = rows.shape
    require_memory(32 * n * n, f"ZCA whitening of {n:,} pixels", "Use smaller patches.")
    mean = rows.mean(0, dtype=np.float64)
    parts = (rows[block] - mean for block in blocks(m, min(n, 256), "Whitening the examples"))
    variances, U = np.linalg.eigh(sum(x.T @ x for x in parts) / m)
    whitening = zca_matrix(U.T, variances, ZCA_EPSILON).astype(np.float32)
    return replace(start, mean=mean.astype(np.float32), whitening=whitening)
