"""A new start for units that an extreme setting has left unable to learn."""

from collections.abc import Mapping

import numpy as np

from uflviz.analysis.units import dead_units
from uflviz.arrays import Array, Weights


def revived(
    weights: Weights, fresh: Weights, axes: Mapping[str, int], saturated: Array, tolerated: float
) -> Weights:
    """Return the weights with each dead or saturated unit's part taken from `fresh`.

    Such a unit has no gradient to recover by. `axes` gives the units' axis in each array that has
    one, the filters first. If more than the share `tolerated` of the units are `saturated`, the
    others have blown up too, and all of `fresh` is returned.
    """
    if saturated.mean() > tolerated:
        return fresh
    lost = saturated | dead_units(weights[next(iter(axes))])
    mended = dict(weights)
    for name in axes.keys() & weights.keys():
        along_units = lost.reshape(-1, *[1] * (weights[name].ndim - 1 - axes[name]))
        mended[name] = np.where(along_units, fresh[name], weights[name])
    return mended
