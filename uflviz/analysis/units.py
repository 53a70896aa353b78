"""Which units are dead, and which are edge detectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.analysis.gabor import Gabors, fit_gabors
from uflviz.arrays import Array
from uflviz.layers.model import Model

DEAD_SHARE = 0.05  # of the largest filter's norm
DEAD_NORM = 0.01
LEAST_RESPONSE = 1e-3  # the range of a living unit's response, to inputs that range over 1 or more
# An edge detector's filter, less its mean, reaches all three.
EDGE_SHARE = 0.7  # of its variance, explained by its Gabor function
EDGE_ORIENTATION = 0.3
EDGE_EXTENT = 3.5  # pixels


def filter_norms(filters: Array) -> Array:
    norms: Array = np.linalg.norm(filters.reshape(len(filters), -1).astype(np.float64), axis=1)
    return norms


def dead_units(filters: Array, unresponsive: Sequence[int] = ()) -> Array:
    """Return which units are dead: their filter is almost zero, or their response never varies."""
    norms = filter_norms(filters)
    dead: Array = norms < max(DEAD_SHARE * norms.max(), DEAD_NORM)
    dead[list(unresponsive)] = True
    return dead


def unresponsive_units(model: Model, x: Array) -> list[int]:
    """Return the units whose response is the same to all of up to 10,000 rows of x.

    A rarely used unit needs many rows to show a response, so more are tried while any is left.
    """
    rows, units = np.random.default_rng(0).permutation(len(x)), len(model.filters())
    least = LEAST_RESPONSE * min(1.0, float(np.ptp(x[rows[:100]])))
    low, high = np.full(units, np.inf), np.full(units, -np.inf)
    for block in np.split(rows[:10_000], [100, 500, 2500]):
        if len(block) and (high - low < least).any():
            responses = model.encode(x[block]).reshape(len(block), units, -1)
            low = np.minimum(low, responses.min((0, 2)))
            high = np.maximum(high, responses.max((0, 2)))
    return np.flatnonzero(high - low < least).tolist() if len(x) > 1 else []


def one_channel(filters: Array) -> Array:
    """Return (units, height, width): a colour filter's brightness, or its strongest channel."""
    if filters.ndim == 3:
        return filters
    if filters.shape[3] == 3:
        return np.asarray(filters.mean(3))
    return np.asarray(filters[np.arange(len(filters)), :, :, filters.var((1, 2)).argmax(1)])


def orientedness(pictures: Array) -> Array:
    """Return |sum P exp(2i theta)| / sum P for each picture's power spectrum P.

    It is 0 for a dot or a ring, and 1 for a wave. The spectrum is padded, and ends at the Nyquist
    circle, because the corners of its square would favour the diagonals.
    """
    side = 4 * max(pictures.shape[1:])
    fy, fx = np.fft.fftfreq(side)[:, None], np.fft.fftfreq(side)
    inside, twice = np.hypot(fy, fx) <= 0.5, 2 * np.arctan2(fy, fx)
    waves = (np.stack([np.cos(twice), np.sin(twice), np.ones_like(twice)]) * inside).reshape(3, -1)
    powers = (np.abs(np.fft.fft2(picture, (side, side))).ravel() ** 2 for picture in pictures)
    cosine, sine, total = np.array([waves @ power for power in powers]).T
    return np.asarray(np.hypot(cosine, sine) / np.maximum(total, 1e-30))


def extent(pictures: Array) -> Array:
    """Return about how many pixels hold each picture's energy e: 1 / sum e^2, where sum e = 1."""
    energy = np.square(pictures.reshape(len(pictures), -1), dtype=np.float64)
    return np.asarray(energy.sum(1) ** 2 / np.maximum(np.square(energy).sum(1), 1e-300))


@dataclass(frozen=True)
class Census:
    """What each unit's filter is. Every array has an entry for each unit."""

    dead: Array
    gabors: Gabors
    orientedness: Array
    extent: Array

    @classmethod
    def of(cls, filters: Array, dead: Array | None = None) -> "Census":
        """Measure upright filters."""
        grey = one_channel(filters)
        centred = grey - grey.mean((1, 2), keepdims=True)
        dead = dead_units(filters) if dead is None else dead
        return cls(dead, fit_gabors(grey), orientedness(centred), extent(centred))

    @property
    def edges(self) -> Array:
        """Which units are edge detectors: alive, Gabor-like, oriented, and wider than a dot."""
        edges: Array = ~self.dead & (self.gabors.explained >= EDGE_SHARE)
        edges &= (self.orientedness >= EDGE_ORIENTATION) & (self.extent >= EDGE_EXTENT)
        return edges
