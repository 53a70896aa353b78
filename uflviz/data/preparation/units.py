"""Refusing examples that are plainly in other units than the training data."""

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Layout
from uflviz.errors import InputError

_FAR = 8  # times the training range: values so far outside it are in other units


def require_same_units(x: Array, layout: Layout, low: float, high: float, name: str = "") -> None:
    """Refuse rows x, whose values run from low to high, if they are plainly in other units."""
    if (seen := layout.preparation.seen) is None:
        return
    least, most = seen
    below, above = least - _FAR * (most - least), most + _FAR * (most - least)
    if large := low < below or high > above:
        # A few far values are outliers. Other units show in most examples, however sparse.
        few = np.minimum(0.02 * x.shape[1], np.count_nonzero(x, 1) / 2).clip(2)
        large = np.mean(((x < below) | (x > above)).sum(1) >= few) >= 0.5
    large = large or high < 2 * least - most or low > 2 * most - least  # no value is near
    if large or (not layout.faint and _are_fractions(x, layout, low, high)):
        hint = ", or pass prepared=True if they are in the model's units, as run.dataset.train.x is"
        raise InputError(
            f"The training data has values of {least:.5g} to {most:.5g}, and {name or 'these'} run "
            f"from {low:.5g} to {high:.5g}. Scale them to the training data's units"
            f"{'' if name else hint}."
        )


def has_faint(rows: Array, layout: Layout) -> bool:
    """Return whether over 1% of these training rows would, alone, pass for other units.

    Spectra without a peak are such rows. New ones like them must not be refused.
    """
    some = rows[:: 1 + len(rows) // 500]
    ends = zip(some, some.min(1).tolist(), some.max(1).tolist(), strict=True)
    return sum(_are_fractions(x, layout, low, high) for x, low, high in ends) > 0.01 * len(some)


def _are_fractions(x: Array, layout: Layout, low: float, high: float) -> bool:
    """Return whether x lies within 0..1, or about 0, although the training range is far wider."""
    least, most = (0, 0) if layout.preparation.seen is None else layout.preparation.seen
    small = least >= 0 and most > 32 and low >= -most / 32
    small = small and 0 < high <= (1 if low >= 0 else most / 32)
    # A dark patch of an 8-bit photo may well hold only 0 and 1.
    return bool(small and (not layout.patches or (x % 1).any()))
