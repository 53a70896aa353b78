"""Filling in a picture's missing pixels with bases that are learned from the picture itself."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from uflviz.arrays import Array, as_type
from uflviz.checks import checked_range, real_array
from uflviz.errors import InputError
from uflviz.methods.sparse_coding.restoration.filters import (
    group_filter,
    learn_bases,
    sparse_filter,
)
from uflviz.methods.sparse_coding.restoration.picture import (
    NO_BASES,
    PATCH,
    Channels,
    Tile,
    channel_covariance,
    checked_picture,
    map_tiles,
    sample_patches,
    tiles_of,
)
from uflviz.process import single_threaded_blas
from uflviz.training.restorer import Restored
from uflviz.words import size_text

# The noise that each pass assumes, as a multiple of the picture's roughness.
_SPARSE_PASS, _GROUP_PASSES = 0.6, (2.2, 1.5, 1.0, 0.5)
_SMOOTHING_STEPS = 30


def inpaint(picture: ArrayLike, mask: ArrayLike) -> Array:
    """Return the picture with the pixels filled in where `mask` is true. The others are unchanged.

    The picture is (height, width) or (height, width, channels). The mask is (height, width), or
    has the picture's shape. What the picture holds under the mask is ignored, and may be NaN.
    """
    return deque(inpainting(picture, mask, previews=False), 1)[0].picture


def inpainting(picture: ArrayLike, mask: ArrayLike, previews: bool = True) -> Iterator[Restored]:
    """Yield the picture as it improves. The last is `inpaint`'s.

    It starts from the smoothest filling. Each pass treats that filling's error as noise, removes
    it, and puts the known pixels back.
    """
    given, shape = checked_picture(picture), np.shape(picture)
    missing = _checked_mask(mask, given)
    tiles = tiles_of(given, missing)
    filled, offsets, units = np.zeros(given.shape, np.float32), [], []
    for c in range(given.shape[2]):
        plane, holes = given[..., c], missing[..., c]
        low, high = checked_range(plane[~holes], "The picture")
        offsets.append(low)
        units.append(high - low)
        np.subtract(plane, np.float64(low), out=filled[..., c], where=~holes)
        filled[..., c] /= high - low or 1
        fill_smoothly_in_place(filled[..., c], holes)

    def restored(bases: Array, step: str) -> Restored:
        result = given.copy()
        for tile in tiles:
            values = as_type(filled[tile.inner].clip(0, 1) * units + offsets, given.dtype)
            np.copyto(result[tile.inner], values, where=missing[tile.inner])
        return Restored(result.reshape(shape), bases.reshape(-1, PATCH, PATCH), step)

    patches = sample_patches(filled)
    roughness = _roughness(patches)
    is_final = not (tiles and roughness.any())
    if previews or is_final:
        yield restored(NO_BASES, "The holes are filled as smoothly as possible." * bool(tiles))
    if is_final:
        return

    def channels(level: float) -> Channels:
        return Channels.of(patches, level**2 * roughness)

    def refill(filter: Callable[[Array], Array], of: Channels) -> None:
        def work(tile: Tile) -> Array:
            values = tile.trimmed(of.filtered(filled[tile.outer], filter))
            return values[missing[tile.inner]].astype(np.float32)

        for tile, values in [*map_tiles(work, tiles, "Filling in")]:
            filled[tile.inner][missing[tile.inner]] = values

    *_, A = learn_bases(channels(2).planes(patches).reshape(-1, PATCH**2))
    refill(partial(sparse_filter, A=A), channels(_SPARSE_PASS))
    if previews:
        yield restored(A, "Each patch is rebuilt from a few of the learned bases.")
    for count, level in enumerate(_GROUP_PASSES, 1):
        refill(lambda planes: group_filter(planes, planes), channels(level))
        if previews or level == _GROUP_PASSES[-1]:
            yield restored(A, f"Similar patches are filtered together (pass {count}).")


def _checked_mask(mask: ArrayLike, picture: Array) -> Array:
    """Return where the picture is missing, in its shape. Raise InputError if the mask is unfit."""
    array = real_array(mask, "The mask")
    if array.shape not in (picture.shape, picture.shape[:2], (*picture.shape[:2], 1)):
        raise InputError(
            f"The mask is {size_text(array.shape) or 'one number'}, and the picture is "
            f"{size_text(picture.shape[:2])} pixels. They must be the same size."
        )
    missing = np.atleast_3d(array != 0)
    if missing.all((0, 1)).any():
        raise InputError(
            "The mask leaves no pixel known. It must be true, or white, only where pixels are "
            "missing."
        )
    return np.broadcast_to(missing, picture.shape)


def _roughness(patches: Array) -> Array:
    """Return the covariance (channels, channels) of a pixel less the mean of its neighbours."""
    p = patches.reshape(len(patches), PATCH, PATCH, -1)
    around = p[:, :-2, 1:-1] + p[:, 2:, 1:-1] + p[:, 1:-1, :-2] + p[:, 1:-1, 2:]
    return channel_covariance((p[:, 1:-1, 1:-1] - around / 4).reshape(len(p), -1, p.shape[3]))


def fill_smoothly_in_place(plane: Array, missing: Array) -> None:
    """Replace the missing values, which are 0, by those that make the squared Laplacian smallest.

    Conjugate gradients start from the same filling at half the size, which closes large holes.
    """
    from scipy.ndimage import laplace

    if not missing.any():
        return
    known, coarse = _halved((~missing).view(np.uint8)), _halved(plane)
    coarse /= np.maximum(known, 1)
    fill_smoothly_in_place(coarse, known == 0)

    def work(tile: Tile) -> Array:
        rows, columns = (
            np.arange(n)[own] // 2 for n, own in zip(plane.shape, tile.outer, strict=True)
        )
        free = missing[tile.outer]
        y = np.where(free, coarse[rows[:, None], columns], plane[tile.outer])
        d = r = -laplace(laplace(y)) * free
        for _ in range(_SMOOTHING_STEPS):
            if (size := np.vdot(r, r)) < 1e-20:
                break
            change = laplace(laplace(d)) * free
            step = size / np.vdot(d, change)
            y += step * d
            r = r - step * change
            d = r + np.vdot(r, r) / size * d
        return tile.trimmed(y)

    with single_threaded_blas():
        for tile, values in map_tiles(work, tiles_of(plane, missing), "Filling in"):
            plane[tile.inner] = values


def _halved(plane: Array) -> Array:
    """Return the sum of each 2 x 2 block."""
    sums = plane[::2, ::2].copy()
    for part in (plane[::2, 1::2], plane[1::2, ::2], plane[1::2, 1::2]):
        sums[: len(part), : part.shape[1]] += part
    return sums
