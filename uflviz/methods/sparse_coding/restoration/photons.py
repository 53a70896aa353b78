"""Photon noise, which grows with the brightness, and the transform that makes it even."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from uflviz.arrays import Array
from uflviz.methods.sparse_coding.restoration.picture import PATCH, cosines

_FINE = 10  # the sum of a DCT coefficient's two frequencies, from which it holds mostly noise
_LEVELS = (0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.96, 0.98, 1)  # quantiles of the patches' means
_FEWEST = 1500  # patches
_GROWTH = 3.3  # the least ratio of the variances; clipping even noise at black gives up to 2.9
_MISFIT = 0.3  # the share by which a variance may be off the line
_ROOT = 1.5**0.5  # the transform of no photons


@dataclass(frozen=True)
class Photons:
    """A channel's noise, whose variance at the value x is gain * (x - zero)."""

    gain: float
    zero: float

    @classmethod
    def of(cls, patches: Array) -> Self | None:
        """Fit it to one channel's patches (count, 64). Return None if their noise is not like that.

        The variance is measured at several levels of brightness, in the flatter half of each
        level's patches. It must grow, and lie on a line.
        """
        patches = patches[(patches < patches.max()).all(1)]  # saturated pixels have no noise
        if len(patches) < _FEWEST:
            return None
        patches = patches[np.argsort(patches.mean(1))]
        energy = np.square(patches @ cosines()[1:].T)
        is_fine = np.add.outer(np.arange(PATCH), np.arange(PATCH)).ravel()[1:] >= _FINE
        fine, coarse = energy[:, is_fine].mean(1), energy[:, ~is_fine].mean(1)
        levels = pairwise((np.array(_LEVELS) * len(patches)).astype(int))
        flat = [a + np.argsort(coarse[a:b])[: (b - a) // 2] for a, b in levels]
        means, variances = np.array([(patches[own].mean(), fine[own].mean()) for own in flat]).T
        if not (0 < _GROWTH * variances[0] < variances[-1] and variances.all() and np.ptp(means)):
            return None
        gain, least = np.polyfit(means - means[0], variances, 1, w=1 / variances)
        if np.abs((gain * (means - means[0]) + least) / variances - 1).max() > _MISFIT:
            return None
        return cls(float(gain), float(means[0] - least / gain))

    def stabilised(self, x: Array) -> Array:
        """Return the Anscombe transform of x, whose noise has variance 1 everywhere."""
        z: Array = 2 * np.sqrt(np.maximum((x - self.zero) / self.gain + 3 / 8, 0))
        return z

    def restored(self, z: Array) -> Array:
        """Return the values whose transforms have the means z (Mäkitalo and Foi 2011)."""
        z = np.maximum(z, _ROOT)
        counts = z**2 / 4 + _ROOT / (4 * z) - 11 / (8 * z**2) + 5 * _ROOT / (8 * z**3) - 1 / 8
        x: Array = self.zero + self.gain * counts
        return x

    def deviation(self, x: Array) -> float:
        """Return the noise's root mean square over the values x."""
        return float(np.sqrt(self.gain * max(x.mean() - self.zero, 0)))
