"""The mosaic sorted, on one scale, or tinted by orientation."""

from dataclasses import dataclass, replace

import numpy as np

from uflviz.analysis.pages import Tiles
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


def arranged_tiles(scene: Scene, arrangement: Arrangement) -> tuple[Tiles, Array]:
    """Return the units' tiles, and the unit at each place."""
    if arrangement.order not in ORDERS:
        raise InputError(f"The order must be one of {', '.join(ORDERS)}, not {arrangement.order}.")
    tiles, order = scene.filter_tiles(), np.arange(len(scene.filters))
    if tiles.kind != "picture" and (arrangement.tint or ORDERS[arrangement.order]):
        raise InputError(
            f"This run learned from {tiles.kind}s, so no Gabor function is fitted to its filters. "
            "Order them by unit or by activity, without a tint."
        )
    if arrangement.order != "unit":
        order = _order(scene, arrangement.order)
        names = [tiles.names[unit] for unit in order.tolist()] if tiles.names else ()
        moved = Tiles("", scene.filters[order], dead=scene.dead[order], layout=scene.layout)
        tiles = replace(moved, names=names)
    if not arrangement.per_tile:
        middle = float(tiles.pictures.mean()) if tiles.kind == "picture" else 0.0
        reach = float(np.abs(tiles.pictures - middle).max())
        tiles = replace(tiles, limits=(middle - reach, middle + reach))
    if arrangement.tint:
        census = scene.census
        turns = np.where(census.edges, census.gabors.orientation / np.pi, np.nan)[order]
        tiles = replace(tiles, pictures=_tinted(tiles.scaled(), turns), limits=(-1, 1))
    return tiles, order


def _order(scene: Scene, name: str) -> Array:
    if name == "activity":
        return np.argsort(-np.abs(scene.activations).mean(0), kind="stable")
    return np.lexsort((getattr(scene.census.gabors, name), ~scene.census.edges))


def _tinted(pictures: Array, turns: Array) -> Array:
    """Return pictures in [-1, 1] with the hue at `turns` (0 to 1) of the colour wheel; NaN is grey.

    The hue is strongest at mid grey and absent at black and white, so that the contrast stays.
    """
    hues = np.nan_to_num(np.cos(2 * np.pi * (turns[:, None] - np.arange(3) / 3)))
    grey = pictures.reshape(*pictures.shape[:3], -1).mean(3, keepdims=True)
    return np.asarray(grey + 0.5 * (1 - np.abs(grey)) * hues[:, None, None])
