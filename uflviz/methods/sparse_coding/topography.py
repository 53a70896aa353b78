"""How orderly a square map of filters is."""

import math

import numpy as np

from uflviz.analysis.units import Census


def neighbour_agreement(census: Census) -> float:
    """The mean cosine of twice the angle between filters that lie side by side on the torus.

    It is 1 if all are parallel, and near 0 for a shuffled map. A dead unit agrees with none.
    """
    side = math.isqrt(len(census.dead))
    arrows = (np.exp(2j * census.gabors.orientation) * ~census.dead).reshape(side, side)
    pairs = [arrows * np.roll(arrows, 1, axis).conj() for axis in (0, 1)]
    return float(np.mean(pairs).real)
