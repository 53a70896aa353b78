"""A scale that hot pixels do not set: isolated far values are compressed, and keep their order."""

import numpy as np

from uflviz.arrays import Array
from uflviz.data.readers.contents import blocks

Range = tuple[float, float]
FAR_NOTE = "A few values lie far from all others. They were compressed, so as not to set the scale."
_GAP = 4  # a far value is this many times the others' range away from the nearest of them
_RARE = 0.002  # of the values, at each end: one in each picture of 28 × 28 is still rare
_SAMPLE = 1 << 13  # values


def usual_range(rows: Array, whole: Range) -> Range:
    """Return the range of the (examples, values), less any few that a wide gap sets apart.

    `whole` is the range of them all. Real peaks have flanks, so no gap parts them from the rest.
    """
    places = np.random.default_rng(0).integers(rows.size, size=_SAMPLE)
    sample = rows if rows.size <= _SAMPLE else rows[np.divmod(places, rows.shape[1])]
    sample = np.sort(sample, None)
    rare = int(_RARE * len(sample)) + (len(sample) > 20)
    low, high = float(sample[rare]), float(sample[-1 - rare])
    while low < high:
        least, most = np.array([low, high]) + np.array([-_GAP, _GAP]) * (high - low)
        if least <= whole[0] and whole[1] <= most:
            break
        parts = (rows[block] for block in blocks(*rows.shape))
        near = (part[(part >= least) & (part <= most)] for part in parts)
        ends = [float(end) for part in near if part.size for end in (part.min(), part.max())]
        if (min(ends), max(ends)) == (low, high):
            return low, high
        low, high = min(ends), max(ends)
    return whole


def compression(rows: Array, whole: Range, softness: float = 0.002) -> Array | None:
    """Return the argument of `compressed` for these rows, or None if no value is far.

    A few blank examples count as far too, such as a frame of zeros among values near 30,000.
    """
    varied = rows.min(1) < rows.max(1)
    if 0.9 < varied.mean() < 1:
        rows = rows[varied]
    low, high = usual_range(rows, whole)
    return None if (low, high) == whole else np.array([low, high, softness * (high - low)])


def compressed(x: Array, limits: Array | None) -> Array:
    """Return x, with its excess over (low, high) replaced by width * log(1 + excess / width)."""
    if limits is None:
        return x
    low, high, width = limits
    within = np.clip(x, low, high, dtype=np.float64)
    result: Array = within + np.sign(x - within) * width * np.log1p(np.abs(x - within) / width)
    return result
