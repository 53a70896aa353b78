"""Bringing examples from the user's units to the range that an experiment needs."""

from dataclasses import dataclass, replace
from math import log, sqrt
from typing import Literal

import numpy as np

from uflviz.arrays import Array
from uflviz.data.preparation.whitening import VARIANCE
from uflviz.data.readers.contents import blocks
from uflviz.memory import require_memory

Scaling = Literal["squash", "unit", "centred", "zca"]
ZCA_EPSILON = 0.1
FAINT = 0.25  # data that spans less of [0, 1] than this is in other units, and is stretched
_ALIKE = 20  # a faint example may span this much less than all of the data does


@dataclass(frozen=True)
class Scale:
    """x -> (x - offset) / unit, then the squashing or the ZCA whitening, if any."""

    offset: float = 0.0
    unit: float = 1.0
    squash: bool = False
    mean: Array | None = None
    whitening: Array | None = None

    @property
    def changes_nothing(self) -> bool:
        return (self.offset, self.unit, self.squash) == (0, 1, False) and self.mean is None

    @property
    def words(self) -> str:
        if self.mean is not None:
            return "ZCA-whitened"
        if self.squash:
            return "squashed to [0.1, 0.9]"
        return "values unchanged" if self.changes_nothing else "rescaled"

    def apply(self, rows: Array, out: Array | None = None) -> Array:
        """The scaled rows, in float32 unless `out`, which may be `rows` itself, says otherwise."""
        out = np.empty(rows.shape, np.float32) if out is None else out
        precision = np.result_type(rows.dtype, out.dtype)
        for block in blocks(len(rows), rows.shape[1], "Scaling the examples"):
            x = np.subtract(rows[block], self.offset, dtype=precision)
            x /= self.unit
            if self.squash:
                x = 0.5 + 0.4 * np.clip(x - x.mean(1, keepdims=True), -1, 1)
            if self.whitening is not None:
                x = (x - self.mean) @ self.whitening
            out[block] = x
        return out


def to_unit(low: float, high: float) -> Scale:
    """Into [0, 1]. Data that fills a fair part of 0..1 or 0..255 keeps its black and white."""
    if low >= 0 and high <= 1 and high - low >= FAINT:
        return Scale()
    if low >= 0 and 128 <= high <= 255 and high - low >= 255 * FAINT:
        return Scale(unit=255.0)
    return Scale(low, high - low or 1.0)


def to_centred(rows: Array) -> Scale:
    """To mean 0 and variance 0.1, unless the rows are near that already."""
    mean = float(rows.mean(dtype=np.float64))
    unit = _deviation(rows, mean) / VARIANCE**0.5
    return Scale() if 0.5 < unit < 2 and abs(mean) < 0.1 else Scale(mean, unit)


def to_squashed(rows: Array, offset: float = 0.0) -> Scale:
    """The exercise's normalisation. Taking `offset` away first keeps float32's digits."""
    return Scale(offset, 3 * _deviation(rows, None) or 1.0, squash=True)


def with_zca(scale: Scale, rows: Array) -> Scale:
    """`scale`, followed by the ZCA whitening of the rows as it leaves them."""
    m, n = rows.shape
    require_memory(32 * n * n, f"ZCA whitening of {n:,} pixels", "Use smaller patches.")
    mean = (rows.mean(0, dtype=np.float64) - scale.offset) / scale.unit
    sigma = np.zeros((n, n))
    for block in blocks(m, min(n, 256), "Whitening the examples"):
        x = (rows[block].astype(np.float64) - scale.offset) / scale.unit - mean
        sigma += x.T @ x
    variances, u = np.linalg.eigh(sigma / m)
    z = (u / np.sqrt(variances + ZCA_EPSILON)) @ u.T
    return replace(scale, mean=mean.astype(np.float32), whitening=z.astype(np.float32))


def _deviation(rows: Array, mean: float | None) -> float:
    """Of all entries about `mean`, or about each row's own, with divisor N - 1."""
    total = 0.0
    for block in blocks(*rows.shape):
        x = rows[block].astype(np.float64)
        x -= x.mean(1, keepdims=True) if mean is None else mean
        total += np.einsum("ij,ij->", x, x)
    return sqrt(total / max(1, rows.size - 1))


def could_be_either(limits: tuple[float, float], ranges: Array) -> bool:
    """Whether values with these limits may well be raw, however much they look prepared."""
    (least, greatest), after = ranges
    margin = 0.01 * (greatest - least)
    inside = least - margin <= limits[0] and limits[1] <= greatest + margin
    alike = greatest - least < _ALIKE * np.ptp(after)
    return bool(inside and alike and not np.allclose(limits, after, 0, 1e-6))


def is_raw(limits: tuple[float, float], integers: bool, ranges: Array) -> bool:
    """Whether new values with these limits resemble the data before or after its preparation."""
    low, high = limits
    if integers and (low < 0 or high > 1):
        return True

    def distance(least: float, greatest: float) -> float:
        span = max(greatest - least, 1e-300)
        outside = low < least - 0.01 * span or high > greatest + 0.01 * span
        # A misfit in width counts by its logarithm, so that noise added to an example, or one
        # faint example, is not mistaken for other units.
        width = abs(log(max(high - low, 1e-300)) - log(span))
        return width + abs(low + high - least - greatest) / (2 * span) + 2 * outside

    before, after = ranges.tolist()
    return distance(*before) < distance(*after)
