"""Photon noise, which grows with the brightness, and the transform that makes it even."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from uflviz.arrays import Array
from uflviz.methods.sparse_coding.restoration.picture import FREQUENCY, cosines

_MEDIUM, _FINE = 6, 10  # the `FREQUENCY` at which each band begins; the fine one is mostly noise
_WHITE = 1.5  # noise is not this much stronger in the medium band than in the fine one
_LEVELS = (0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.96, 0.98)  # quantiles of the patches' means
_FEWEST, _FEWEST_FOR_ZERO = 200, 1500  # patches, to fit the gain, and to fit the zero too
_BACKGROUND = 0.01  # the least value stands for no photons if this share of the pixels has it
_BRIGHTEST = 4  # photons, at least; clean dots or small print would pass for one or two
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

        The variance is measured at several levels of brightness. It must grow along a line.
        """
        low = float(patches.min())
        has_background = np.mean(patches == low) > _BACKGROUND
        # Blank patches and saturated pixels have no noise.
        patches = patches[(np.ptp(patches, axis=1) > 0) & (patches < patches.max()).all(1)]
        if len(patches) < _FEWEST:
            return None
        means, variances, medium = _levels(patches)
        if not variances.all() or np.median(medium / variances) > _WHITE:
            return None
        if has_background:  # the edges of objects disturb some levels, so most of them decide
            gains = variances / (means - low)
            gain = float(np.median(gains))
            agreeing = means[np.abs(gains / gain - 1) < _MISFIT * 2 / 3] - low
            is_line = 2 * len(agreeing) > len(means) and agreeing[-1] > 2 * agreeing[0]
            if is_line and patches.max() - low > _BRIGHTEST * gain:
                return cls(gain, low)
        grows = _GROWTH * variances[0] < variances[-1] and np.ptp(means)
        if len(patches) < _FEWEST_FOR_ZERO or not grows:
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


def _levels(patches: Array) -> Array:
    """Return (3, levels): the mean, and the variances in the fine and the medium band.

    They are taken over the flatter half of the patches at each level of brightness. The mean
    weights each pixel as the fine band does, which depends little on a patch's border.
    """
    means = patches @ np.square(cosines()[FREQUENCY >= _FINE]).mean(0)
    energy = np.square(patches @ cosines().T)
    coarse, medium, fine = (
        energy[:, np.isin(FREQUENCY, band)].mean(1)
        for band in (range(1, _FINE), range(_MEDIUM, _FINE), range(_FINE, 15))
    )
    levels = np.split(np.argsort(means), (np.array(_LEVELS) * len(patches)).astype(int))
    flat = [own[np.argsort(coarse[own])[: len(own) // 2]] for own in levels]
    return np.array([(means[own].mean(), fine[own].mean(), medium[own].mean()) for own in flat]).T
