"""A picture that is being restored: its checks, its tiles, its patches and its channels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import equal_slices, map_blocks
from uflviz.checks import real_array
from uflviz.errors import InputError
from uflviz.words import size_text

T = TypeVar("T")
Region = tuple[slice, slice]

PATCH = 8
_TILE, _MARGIN = 256, 10
_SAMPLE = 700_000  # values in a sample of patches
# For each of `cosines`, the sum of its two frequencies.
FREQUENCY = np.add.outer(np.arange(PATCH), np.arange(PATCH)).ravel()
NO_BASES = np.empty((0, PATCH, PATCH), np.float32)


def cosines() -> Array:
    """Return (64, 64): the bases of a patch's DCT as rows, the constant one first."""
    waves = np.cos(np.outer(np.arange(PATCH), np.arange(PATCH) + 0.5) * np.pi / PATCH)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return np.kron(waves, waves)


def checked_picture(picture: ArrayLike) -> Array:
    """Return the picture as (height, width, channels). Raise InputError if it is not one."""
    array = real_array(picture, "The picture")
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(
            "A picture must be (height, width) or (height, width, channels). "
            f"This has shape {array.shape}."
        )
    if min(array.shape[:2]) < PATCH:
        raise InputError(
            f"The picture is {size_text(array.shape[:2])} pixels, which is smaller than a patch of "
            f"{PATCH} × {PATCH}." + " Its channels must come last." * (array.ndim == 3)
        )
    return np.atleast_3d(array)


@dataclass(frozen=True)
class Tile:
    """A part of a picture. Working on a few at a time bounds the memory."""

    inner: Region  # the pixels that it is responsible for
    outer: Region  # those, with a margin for their patches

    def trimmed(self, values: Array) -> Array:
        """Return the part of an array the size of `outer` that lies in `inner`."""
        pairs = zip(self.inner, self.outer, strict=True)
        return values[tuple(slice(i.start - o.start, i.stop - o.start) for i, o in pairs)]


def tiles_of(picture: Array, wanted: Array | None = None) -> list[Tile]:
    """Return tiles that cover the picture, or only the pixels that are `wanted`."""

    def widened(part: slice) -> slice:
        return slice(max(0, part.start - _MARGIN), part.stop + _MARGIN)

    tiles = []
    for y, x in product(*(equal_slices(side, -(-side // _TILE)) for side in picture.shape[:2])):
        if wanted is not None:
            if not wanted[y, x].any():
                continue
            used = zip((y.start, x.start), wanted[y, x].nonzero(), strict=False)
            y, x = (slice(start + at.min(), start + at.max() + 1) for start, at in used)
        tiles.append(Tile((y, x), (widened(y), widened(x))))
    return tiles


def map_tiles(
    work: Callable[[Tile], T], tiles: Sequence[Tile], doing: str
) -> Iterator[tuple[Tile, T]]:
    """Yield each tile with its result, and report the progress."""
    for index, pair in enumerate(zip(tiles, map_blocks(work, tiles), strict=True)):
        progress.report(doing, (index + 1) / len(tiles))
        yield pair


def sample_patches(picture: Array) -> Array:
    """Return (patches, 64, channels) in float64, from places that depend only on the shape."""
    channels = picture.shape[2]
    count = max(1000, _SAMPLE // (PATCH**2 * min(channels, 1 + channels // 4)))
    return _patches(picture, *_places(picture, count))


def varied_patches(picture: Array) -> Array:
    """Return `sample_patches` or, if most of those are blank, patches from where it is not."""
    patches = sample_patches(picture)
    if np.ptp(patches, axis=1).any(1).mean() > 0.5:
        return patches
    y, x = _places(picture, 50 * len(patches))
    middle = picture[PATCH // 2 :, PATCH // 2 :]
    varied = np.flatnonzero((middle[y, x] != middle[y, x + 1]).any(1))[: len(patches)]
    return _patches(picture, y[varied], x[varied]) if len(varied) else patches


def _places(picture: Array, most: int) -> tuple[Array, Array]:
    """Return the tops and the lefts of distinct random patches."""
    rows, columns = (side - PATCH + 1 for side in picture.shape[:2])
    places = np.random.default_rng(0).choice(rows * columns, min(most, rows * columns), False)
    return np.divmod(places, columns)


def _patches(picture: Array, tops: Array, lefts: Array) -> Array:
    patches: Array = sliding_window_view(picture, (PATCH, PATCH), (0, 1))[tops, lefts]
    return patches.reshape(*patches.shape[:2], -1).mT.astype(np.float64)


@dataclass(frozen=True)
class Channels:
    """A linear map of a picture's channels to uncorrelated planes whose noise has variance 1.

    Each plane can then be filtered as a grey picture. What has no noise is in no plane.
    """

    mean: Array  # (channels,)
    forward: Array  # (channels, planes), the plane of most variance first
    backward: Array  # (planes, channels)

    @classmethod
    def of(cls, patches: Array, noise: Array) -> Self:
        """Fit the map to a sample of patches, given the noise's covariance between channels."""
        deviations = np.sqrt(noise.diagonal())
        units = np.where(deviations > 0, deviations, 1)
        variances, axes = np.linalg.eigh(noise / np.outer(units, units))
        axes, roots = axes[:, variances > 1e-6], np.sqrt(variances[variances > 1e-6])
        whiten, unwhiten = axes / roots / units[:, None], (axes * roots).T * units
        rotation = np.linalg.eigh(whiten.T @ channel_covariance(patches) @ whiten)[1][:, ::-1]
        return cls(patches.mean((0, 1)), whiten @ rotation, rotation.T @ unwhiten)

    def planes(self, values: Array) -> Array:
        """Return (planes, ...) in float32, for values of shape (..., channels)."""
        return np.tensordot(self.forward, values - self.mean, (0, -1)).astype(np.float32)

    def filtered(self, values: Array, filter: Callable[[Array], Array]) -> Array:
        """Return (height, width, channels) in float64, with `filter` applied to its planes."""
        planes = self.planes(values)
        changed: Array = values + np.tensordot(filter(planes) - planes, self.backward, (0, 0))
        return changed


def channel_covariance(patches: Array) -> Array:
    """Return (channels, channels): the covariance of the pixels about their patches' means."""
    pixels = (patches - patches.mean(1, keepdims=True)).reshape(-1, patches.shape[2])
    covariance: Array = pixels.T @ pixels / len(pixels)
    return covariance
