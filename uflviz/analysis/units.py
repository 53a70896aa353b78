"""Which units are dead, and which are edge detectors."""

from dataclasses import dataclass

import numpy as np

from uflviz.analysis.gabor import Gabors, fit_gabors
from uflviz.arrays import Array

DEAD_SHARE = 0.05  # of the largest filter's norm
DEAD_NORM = 0.01
EDGE_SHARE = 0.7  # of a filter's variance, explained by its Gabor


def filter_norms(filters: Array) -> Array:
    norms: Array = np.linalg.norm(filters.reshape(len(filters), -1).astype(np.float64), axis=1)
    return norms


def dead_units(filters: Array) -> Array:
    norms = filter_norms(filters)
    dead: Array = norms < max(DEAD_SHARE * norms.max(), DEAD_NORM)
    return dead


@dataclass(frozen=True)
class Census:
    """An entry a unit."""

    dead: Array
    gabors: Gabors

    @classmethod
    def of(cls, filters: Array) -> "Census":
        """Of upright filters; coloured ones are judged by their brightness."""
        grey = filters.mean(3) if filters.ndim == 4 else filters
        return cls(dead_units(filters), fit_gabors(grey))

    @property
    def edges(self) -> Array:
        edges: Array = ~self.dead & (self.gabors.explained >= EDGE_SHARE)
        return edges
