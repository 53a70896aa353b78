"""A model's codes at every place of a picture of any size."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array
from uflviz.checks import checked_range
from uflviz.data.dataset import Layout
from uflviz.data.preparation.images import shrinkage
from uflviz.data.preparation.units import require_same_units
from uflviz.data.readers.contents import Picture
from uflviz.errors import InputError
from uflviz.layers.model import Model, Window
from uflviz.layers.pooling import Summary, pool_along
from uflviz.memory import require_memory
from uflviz.progress import blocks
from uflviz.words import counted


def window_of(model: Model, layout: Layout, layer: int) -> Window:
    """Return how the model encodes one place, in a layer that is counted from 1."""
    windows = model.windows()
    if not windows and layout.patches and layout.shape[0] == layout.shape[1]:
        windows = [Window(layout.shape[0], model.encode)]
    elif not windows:
        raise InputError(
            "Feature maps need a run that learned from square patches of pictures, or a "
            "convolutional one. This run learned from whole examples, so use encode."
        )
    elif not layout.preparation.slides((*layout.shape, 1)[2]):
        raise InputError(
            "This run scales each pixel of its pictures by itself, so it cannot take a picture of "
            "another size. Use encode."
        )
    if layer > len(windows):
        raise InputError(f"There are no maps of layer {layer}. Choose from 1 to {len(windows)}.")
    return windows[layer - 1]


def feature_maps(
    picture: Picture,
    layout: Layout,
    window: Window,
    prepared: bool,
    stride: int,
    pool: int,
    summary: Summary,
) -> Array:
    """Return (rows, columns, units): the window's codes at every `stride`th place, pooled.

    Only a few rows of places are cut out at a time.
    """
    _require_fits(picture, layout, window.side)
    pixels, finish = _prepared(picture, layout, prepared)
    patches = sliding_window_view(pixels, (window.side,) * 2, (0, 1))[::stride, ::stride]
    patches = np.moveaxis(patches, (-2, -1), (2, 3))
    (rows, columns), values = patches.shape[:2], patches[0, 0].size

    def codes(band: Array) -> Array:
        """Return the codes of some rows of places, pooled along each row."""
        found = window.encode(finish(band.reshape(-1, values))).reshape(len(band), columns, -1)
        return pooled(found, 1)

    def pooled(z: Array, axis: int) -> Array:
        edges = range(0, z.shape[axis] + pool, pool)
        return z if pool == 1 else pool_along(z, axis, edges, summary)

    units = window.encode(finish(patches[0, 0].reshape(1, -1))).size
    shape = -(-rows // pool), -(-columns // pool), units
    job = f"Feature maps of {shape[0]:,} × {shape[1]:,} places and {units:,} units"
    require_memory(4 * np.prod(shape, dtype=float), job, "Use a larger stride or pool.")
    maps, each_row = np.empty(shape, np.float32), columns * max(values, units) // 4
    for block in blocks(len(maps), pool * each_row, "Encoding the picture"):
        band = patches[pool * block.start : pool * block.stop]
        maps[block] = pooled(np.vstack([codes(band[b]) for b in blocks(len(band), each_row)]), 0)
    return maps


def _require_fits(picture: Picture, layout: Layout, side: int) -> None:
    """Refuse a picture that is too small, or has other channels than the training pictures."""
    given, own = (shape[2] if len(shape) > 2 else 1 for shape in (picture.shape, layout.shape))
    made_grey = layout.preparation.pictures and (given, own) == (3, 1) and picture.rgb
    if given != own and not made_grey:
        raise InputError(
            f"{picture.name} has {counted(given, 'channel')}, and this run learned from {own}. "
            "Give a picture of (height, width) or (height, width, channels) with as many."
        )
    height, width = (length // shrinkage(picture.shape) for length in picture.shape[:2])
    if min(height, width) < side:
        raise InputError(
            f"{picture.name} is {height} × {width}, smaller than a patch of {side} × {side}."
        )


def _prepared(
    picture: Picture, layout: Layout, prepared: bool
) -> tuple[Array, Callable[[Array], Array]]:
    """Return the picture as training cut patches from it, and what it then did to each patch."""
    preparation, pixels = layout.preparation, picture.read(shrinkage(picture.shape))
    limits = checked_range(pixels, picture.name)
    pixels = pixels.reshape(*pixels.shape[:2], *[-1] * (pixels[0, 0].size > 1))
    if preparation.pictures:
        if not prepared:
            pixels = preparation.pictures.apply(pixels[None], picture.name).prepared[0]
        return pixels.astype(np.float32, copy=False), preparation.finish
    if prepared:
        return pixels, partial(np.asarray, dtype=np.float32)
    require_same_units(pixels.reshape(len(pixels), -1), layout, *limits)

    def scaled(windows: Array) -> Array:
        """Every place is scaled alike, so the values may be regrouped into rows like examples."""
        rows = np.resize(windows, (-(-windows.size // layout.pixels), layout.pixels))
        return np.resize(preparation.apply(rows), windows.shape)

    return pixels, scaled
