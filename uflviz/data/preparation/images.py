"""Making pictures ready to be cut: grey, whitened and of one contrast, whatever their units."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from uflviz.arrays import Array
from uflviz.data.pixels import grey, shrunk
from uflviz.data.preparation.outliers import without_strays
from uflviz.data.preparation.whitening import (
    SEAM,
    VARIANCE,
    is_white,
    mean_product,
    whiten,
    whiten_mirrored,
)
from uflviz.data.readers.contents import Picture

# At a camera's full resolution a patch sees only blur and noise, so larger pictures are halved.
MOST_PIXELS = 2_100_000


@dataclass(frozen=True)
class Treatment:
    colour: bool
    whiten: bool
    unit: bool  # to [0, 1], in place of mean 0 and variance 0.1
    mend: bool


@dataclass(frozen=True)
class Sheets:
    """Pictures of one size, ready to be cut."""

    raw: Array
    prepared: Array
    facts: Array  # (5, pictures): raw least, greatest, mean and deviation; the gain in contrast
    white: bool  # were they white as they came?
    mended: bool  # had they stray pixels?
    checksum: int


def _sheets(given: Array, name: str, how: Treatment) -> Sheets:
    raw = without_strays(given, name, how.mend)
    mended = raw is not given
    if raw.ndim == 4 and not how.colour:
        raw = grey(raw)
    elif raw.ndim == 3 and how.colour:
        raw = np.broadcast_to(raw[..., None], (*raw.shape, 3))
    raw = np.ascontiguousarray(raw, np.result_type(raw.dtype, np.float32))
    axes = tuple(range(1, raw.ndim))
    low, high = raw.min(axes, keepdims=True), raw.max(axes, keepdims=True)
    x = ((raw - low) / np.where(high > low, high - low, 1)).astype(np.float32, copy=False)
    mean = low + (high - low) * x.mean(axes, keepdims=True)
    spread = x.std(axes, keepdims=True)
    white = is_white(grey(x) if how.colour else x)
    if how.whiten and not white:
        x = np.moveaxis(_whitened(np.moveaxis(x, (1, 2), (-2, -1))), (-2, -1), (1, 2))
    gain = np.ones_like(low)
    if how.whiten or not how.unit:
        x = x - x.mean(axes, keepdims=True)
        contrast = np.maximum(x.std(axes, keepdims=True), 1e-20)
        x *= VARIANCE**0.5 / contrast
        gain = spread / contrast
        if how.unit:
            x = np.clip(0.5 + x / (6 * VARIANCE**0.5), 0, 1)
    x.flags.writeable = False
    checksum = zlib.crc32(np.ascontiguousarray(raw, np.float32).data)
    facts = np.stack([fact.ravel() for fact in (low, high, mean, (high - low) * spread, gain)])
    return Sheets(raw, x, facts, white, mended, checksum)


def _whitened(x: Array) -> Array:
    white = whiten(x)
    inner = white[..., SEAM:-SEAM, SEAM:-SEAM]
    if inner.size and mean_product(white, white) > 3 * mean_product(inner, inner):
        # Under uneven light opposite edges differ so much that their seam drowns the picture.
        return whiten_mirrored(x)
    return white


def picture_sheets(picture: Picture, how: Treatment) -> Sheets:
    return _sheets(picture.read(shrinkage(picture.shape))[None], picture.name, how)


# For the bundled photos: a restart with another seed only has to cut them again.
remembered_sheets = lru_cache(maxsize=30)(picture_sheets)


def stack_sheets(stack: Array, indices: Array, name: str, how: Treatment) -> Sheets:
    factor = shrinkage(stack.shape[1:])
    raw = stack[indices] if factor == 1 else np.stack([shrunk(stack[i], factor) for i in indices])
    return _sheets(raw, name, how)


def shrinkage(shape: tuple[int, ...]) -> int:
    factor = 1
    while shape[0] * shape[1] > MOST_PIXELS * factor**2 and min(shape[:2]) >= 512 * factor:
        factor *= 2
    return factor
