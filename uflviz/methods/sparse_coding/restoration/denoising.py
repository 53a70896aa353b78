"""Denoising a picture with bases that are learned from the picture itself."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from uflviz.arrays import Array, as_type
from uflviz.checks import checked_range
from uflviz.errors import InputError
from uflviz.methods.sparse_coding.restoration.filters import (
    BASES,
    LEARNING_STEPS,
    full_filter,
    learn_bases,
    sparse_filter,
)
from uflviz.methods.sparse_coding.restoration.noise import estimated_noise, given_noise, unclipped
from uflviz.methods.sparse_coding.restoration.photons import Photons
from uflviz.methods.sparse_coding.restoration.picture import (
    NO_BASES,
    PATCH,
    Channels,
    Tile,
    checked_picture,
    map_tiles,
    tiles_of,
    varied_patches,
)
from uflviz.process import single_threaded_blas
from uflviz.training.restorer import Restored

_PREVIEWS = (0, 1, 3, 6, 12)  # the learning steps after which the picture is shown
_UNLEARNED = "Too little stands out from the noise to learn from, so the bases are cosines."
_VISIBLE = 0.04  # estimated noise under this share of a channel's deviation is left alone
_ROUNDING = 1e-7  # noise under this share of the range would be lost in float32


def denoise(picture: ArrayLike, sigma: float | None = None) -> Array:
    """Return the picture without its noise, in its own shape, type and units.

    The picture is (height, width) or (height, width, channels). `sigma` is the deviation of the
    noise in the picture's units. Without it the noise is estimated, for each channel.
    """
    return deque(denoising(picture, sigma, previews=False), 1)[0].picture


def denoising(
    picture: ArrayLike, sigma: float | None = None, previews: bool = True
) -> Iterator[Restored]:
    """Yield the picture as it improves while the bases are learned. The last is `denoise`'s."""
    noisy, shape = checked_picture(picture), np.shape(picture)
    if sigma is not None and not (isinstance(sigma, Real) and 0 <= sigma < math.inf):
        raise InputError(f"sigma must be a number of 0 or more, not {sigma}.")
    checked_range(noisy, "The picture")
    patches = varied_patches(noisy)
    with single_threaded_blas():
        photons = _photons(patches) if sigma is None else {}
        sizes = {c: own.deviation(patches[..., c]) for c, own in photons.items()}
        patches = _stabilised(patches, photons)
        noise = _noise(patches, sigma, photons)
        channels, deviations = Channels.of(patches, noise), np.sqrt(noise.diagonal())
        rows = channels.planes(patches).reshape(-1, PATCH**2)
    if not deviations.any():
        yield Restored(noisy.reshape(shape).copy(), NO_BASES, "There is no noise to remove.")
        return
    limits = [_clipping(patches[..., c], deviation) for c, deviation in enumerate(deviations)]
    found = math.sqrt(np.mean([sizes.get(c, own) ** 2 for c, own in enumerate(deviations) if own]))

    def restored(filter: Callable[[Array], Array], A: Array, step: str) -> Restored:
        def work(tile: Tile) -> Array:
            values = _stabilised(noisy[tile.outer], photons)
            values = tile.trimmed(channels.filtered(values, filter))
            for c, own in enumerate(limits):
                if c in photons and deviations[c]:
                    values[..., c] = photons[c].restored(values[..., c])
                elif own:
                    values[..., c] = unclipped(values[..., c], deviations[c], *own)
            return as_type(values, noisy.dtype)

        result = np.empty_like(noisy)
        for tile, values in map_tiles(work, tiles_of(noisy), "Denoising"):
            result[tile.inner] = values
        return Restored(result.reshape(shape), A.reshape(-1, PATCH, PATCH), step, found)

    for step, A in enumerate(learn_bases(rows)):
        if previews and step in _PREVIEWS:
            done = (
                f"Learning step {step} of {LEARNING_STEPS}: each patch is rebuilt from a few bases."
            )
            yield restored(partial(sparse_filter, A=A), A, done if len(A) == BASES else _UNLEARNED)
    yield restored(partial(full_filter, A=A), A, "Finally, similar patches are filtered together.")


def _photons(patches: Array) -> dict[int, Photons]:
    """Return the channels in which photon noise is found, each with its model."""
    return {c: own for c in range(patches.shape[2]) if (own := Photons.of(patches[..., c]))}


def _stabilised(values: Array, photons: dict[int, Photons]) -> Array:
    """Return (..., channels) in float64, with the photon noise made even."""
    values = values.astype(np.float64)
    for c, own in photons.items():
        values[..., c] = own.stabilised(values[..., c])
    return values


def _noise(patches: Array, sigma: float | None, photons: dict[int, Photons]) -> Array:
    """Return the covariance (channels, channels) of the noise that is to be removed."""
    if sigma is not None:
        return given_noise(patches, sigma if sigma > _ROUNDING * np.ptp(patches) else 0)
    noise = estimated_noise(patches)
    for c in photons:  # among small objects, no patch is flat enough to show all of the noise
        noise[c, c] = max(noise[c, c], 1)
    visible = noise.diagonal() > _VISIBLE**2 * patches.var((0, 1))
    return np.where(np.outer(visible, visible), noise, 0)


def _clipping(values: Array, sigma: float) -> tuple[float, float] | None:
    """Return the limits that a noisy channel was clipped to, or None if it was not.

    Noise leaves few values at its extremes, so a limit is an extreme that many values share.
    An end that was not clipped is put out of reach.
    """
    low, high = values.min(), values.max()
    at_low, at_high = (np.mean(values == end) > 0.002 for end in (low, high))
    if not (sigma and (at_low or at_high)):
        return None
    return low - 10 * sigma * (not at_low), high + 10 * sigma * (not at_high)
