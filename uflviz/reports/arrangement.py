"""The mosaic sorted, scaled or tinted."""

from dataclasses import dataclass

import numpy as np

from uflviz.analysis.mosaic import filter_mosaic, tinted
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.training.scene import Scene

# Each order, and whether it needs the filters to be edges.
ORDERS = {"unit": False, "orientation": True, "frequency": True, "activity": False}


@dataclass(frozen=True)
class Arrangement:
    order: str = "unit"
    per_tile: bool = True
    tint: bool = False

    @property
    def is_costly(self) -> bool:
        return self.tint or self.order != "unit"


PLAIN = Arrangement()


def arranged_mosaic(scene: Scene, arrangement: Arrangement) -> tuple[Array, Array]:
    """The canvas, and the unit at each place."""
    filters, order = scene.filters, _order(scene, arrangement.order)
    canvas = filter_mosaic(filters[order], per_tile=arrangement.per_tile)
    if arrangement.tint:
        census = scene.census
        turns = np.where(census.edges, census.gabors.orientation / np.pi, np.nan)
        canvas = tinted(canvas, filters, turns[order])
    return canvas, order


def _order(scene: Scene, name: str) -> Array:
    if name not in ORDERS:
        raise InputError(f"The order must be one of {', '.join(ORDERS)}, not {name}.")
    if name == "unit":
        return np.arange(len(scene.filters))
    if name == "activity":
        return np.argsort(-np.abs(scene.activations).mean(0), kind="stable")
    return np.lexsort((getattr(scene.census.gabors, name), ~scene.census.edges))
