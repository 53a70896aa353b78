"""The step that prepares a whole picture to be cut: grey, whitened and of one contrast."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import checked_range
from uflviz.data.pixels import grey
from uflviz.data.preparation.outliers import SOFTNESS, compressed, far_limits
from uflviz.data.preparation.whitening import VARIANCE, has_seam, is_white, whiten, whiten_mirrored

# At a camera's full resolution a patch sees only blur and noise, so larger pictures are halved.
MOST_PIXELS = 2_100_000
# Of a picture as it came. A prepared value v stands for offset + v * unit.
FACTS = [(name, float) for name in ("low", "high", "offset", "unit", "deviation", "white", "far")]


class PreparedPictures(NamedTuple):
    """A stack of pictures before and after a PictureStep, and what the step measured."""

    raw: Array
    prepared: Array
    facts: Array  # FACTS, for each picture


@dataclass(frozen=True)
class PictureStep:
    """What is done to each picture before patches are cut from it, whatever its units."""

    channels: int = 1  # of the result; an RGB picture becomes grey if this is 1
    whiten: bool = False
    unit: bool = False  # bring it to [0, 1], in place of mean 0 and variance 0.1
    robust: bool = False  # compress far values
    mirror: bool = False  # always whiten beside mirror images, and not only to avoid a seam
    clip: Array | None = None  # a range to clip it to first
    balance: Array | None = None  # (2, channels): each channel's usual mean and deviation

    def apply(self, stack: Array, name: str = "The picture") -> PreparedPictures:
        """Prepare (count, height, width[, channels]), each picture to its own contrast."""
        checked_range(stack, name)
        if stack.ndim == 4 and self.channels == 1:
            stack = grey(stack)
        elif stack.ndim == 3 and self.channels > 1:
            stack = np.broadcast_to(stack[..., None], (*stack.shape, self.channels))
        x = raw = np.ascontiguousarray(stack, np.result_type(stack.dtype, np.float32))
        axes = tuple(range(1, raw.ndim))
        if self.clip is not None:
            x = raw = raw.clip(*self.clip.astype(raw.dtype))
        if self.balance is not None:
            x = (raw - raw.mean((1, 2), np.float64, keepdims=True)) / self.balance[1]
        far = far_limits(x.reshape(len(x), -1), (x.min(), x.max()), SOFTNESS * self.robust)
        x = compressed(x, far)
        low, high = x.min(axes, keepdims=True), x.max(axes, keepdims=True)
        ends = (low, high) if self.balance is None else (raw.min(axes), raw.max(axes))
        x = ((x - low) / np.where(high > low, high - low, 1)).astype(np.float32, copy=False)
        offset = low if self.unit else low + (high - low) * x.mean(axes, keepdims=True)
        deviation, unit = (high - low) * x.std(axes, keepdims=True), high - low
        planes = np.moveaxis(x, (1, 2), (-2, -1))
        white = is_white(grey(x) if self.channels == 3 else planes)
        if self.whiten:
            if self.mirror or has_seam(whitened := whiten(planes)):
                whitened = whiten_mirrored(planes)
            x = np.moveaxis(whitened, (-2, -1), (1, 2))
        if not self.unit:
            x = x - x.mean(axes, keepdims=True)
            contrast = np.maximum(x.std(axes, keepdims=True), 1e-20)
            x *= VARIANCE**0.5 / contrast
            unit = unit * contrast / VARIANCE**0.5
        x.flags.writeable = False
        found = (*ends, offset, unit, deviation, white, np.isfinite(far[0]))
        facts = np.rec.fromarrays(np.broadcast_arrays(*map(np.ravel, found)), FACTS)
        return PreparedPictures(raw, x, facts)


def shrinkage(shape: tuple[int, ...]) -> int:
    """Return the power of two by which a picture of this shape is shrunk before it is cut."""
    factor = 1
    while shape[0] * shape[1] > MOST_PIXELS * factor**2 and min(shape[:2]) >= 512 * factor:
        factor *= 2
    return factor
