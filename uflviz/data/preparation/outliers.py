"""A scale that hot pixels do not set: isolated far values are compressed, and keep their order."""

import numpy as np

from uflviz.arrays import Array
from uflviz.progress import blocks

Range = tuple[float, float]
FAR_NOTE = "A few values lie far from all others. They were compressed, so as not to set the scale."
SOFTNESS = 0.002  # the usual width of the compression, as a share of the others' range
_NONE = np.array([-np.inf, np.inf, 1])  # the limits if no value is far
_GAP = 4  # a far value is this many times the others' range away from the nearest of them
_RARE = 0.002  # of the values, at each end: one in each picture of 28 × 28 is still rare
_SAMPLE = 1 << 13  # examples, which each give a few values


def far_limits(rows: Array, whole: Range | Array, softness: float) -> Array:
    """Return the argument of `compressed` for rows whose range is `whole`. Softness 0 finds none.

    The range of the common values grows until a wide gap stops it. Real peaks have flanks, so no
    gap parts them from the rest.
    """
    if not softness:
        return _NONE
    sample, rng = rows, np.random.default_rng(0)
    if rows.size > 8 * _SAMPLE:
        places = rng.integers(rows.shape[1], size=(_SAMPLE, min(8, rows.shape[1])))
        sample = rows[rng.integers(len(rows), size=(_SAMPLE, 1)), places]
    # A few blank examples may be far too, such as a frame of zeros among values near 30,000.
    varied = (sample != sample[:, :1]).any(1)
    sample = np.sort(sample[varied] if varied.mean() > 0.9 else sample, None)
    rare = int(_RARE * len(sample)) + (len(sample) > 20)
    low, high = float(sample[rare]), float(sample[-1 - rare])
    while 0 < (gap := _GAP * (high - low)) < max(low - whole[0], whole[1] - high):
        least, most = np.array([low - gap, high + gap])
        parts = (rows[block] for block in blocks(*rows.shape))
        near = (part[(part >= least) & (part <= most)] for part in parts)
        ends = [float(end) for part in near if part.size for end in (part.min(), part.max())]
        if (min(ends), max(ends)) == (low, high):
            return np.array([low, high, softness * (high - low)])
        low, high = min(ends), max(ends)
    return _NONE


def compressed(x: Array, limits: Array | None) -> Array:
    """Return x, with its excess over (low, high) replaced by width * log(1 + excess / width)."""
    if limits is None or np.isinf(limits[0]).all():
        return x
    low, high, width = limits
    within = np.clip(x, low, high, dtype=np.float64)
    result: Array = within + np.sign(x - within) * width * np.log1p(np.abs(x - within) / width)
    return result
