"""Filters that remove noise of variance 1 from planes (planes, height, width), by patches."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.pixels import shrunk
from uflviz.layers.pursuit import matching_pursuit
from uflviz.methods.sparse_coding.learner import FULL_BATCH, BatchMeans, Learner
from uflviz.methods.sparse_coding.model import unit_rows
from uflviz.methods.sparse_coding.priors import L1
from uflviz.methods.sparse_coding.restoration.picture import PATCH, cosines
from uflviz.process import single_threaded_blas

BASES, LEARNING_STEPS = 128, 12
_LAMBDA = 3.5
_FEWEST_PATCHES = 1000
_NOISE_ENERGY = PATCH**2 * 1.13**2  # few patches of pure noise have a larger squared norm
_STRIDE, _MOST_BASES, _BLOCK = 3, 20, 2000

_GROUP, _GROUP_PATCH, _GROUP_STRIDE = 36, 5, 5
_FLAT = 0.12  # where the guide's local variance is lower, it stands as it is
_GUIDE_WEIGHT = 2  # the guide counts as this many patches in the average
_SHARING, _WINDOW = 4, 26  # 4 x 4 groups search one window of 26 x 26 places
_COARSE = 4  # the factor by which the planes are shrunk to denoise their lowest frequencies


def learn_bases(patches: Array) -> Iterator[Array]:
    """Yield the bases (bases, 64) at the start and after each step, for patches (count, 64).

    Bases that were learned from a few patches would fit their noise, so the DCT then stands in.
    """
    rng = np.random.default_rng(0)
    x = rng.permutation(patches - patches.mean(1, keepdims=True))
    x = x[np.vecdot(x, x) > _NOISE_ENERGY]
    if len(x) < _FEWEST_PATCHES:
        yield cosines()[1:].astype(np.float32)
        return
    learner = Learner.at(unit_rows(x[:BASES]))
    yield learner.A
    for _ in range(LEARNING_STEPS):
        batch = x[rng.integers(len(x), size=FULL_BATCH)]
        with single_threaded_blas():
            learner = learner.step(batch, BatchMeans.of(learner.iterate, batch, L1(_LAMBDA)))
        yield learner.A


def full_filter(planes: Array, A: Array) -> Array:
    """Return the planes after both filters, with the lowest frequencies from a smaller copy.

    Noise that is wider than a patch passes for part of the picture, unless the picture is shrunk.
    """
    from scipy.ndimage import gaussian_filter

    fine = group_filter(planes, sparse_filter(planes, A))
    if min(planes.shape[1:]) < _COARSE * PATCH:
        return fine
    small, estimate = (np.stack([shrunk(plane, _COARSE) for plane in p]) for p in (planes, fine))
    small *= _COARSE  # which gives its noise a variance of 1 again
    change = group_filter(small, sparse_filter(small, A)) / _COARSE - estimate
    change = change.repeat(_COARSE, 1).repeat(_COARSE, 2)
    change = np.pad(change, [(0, n) for n in np.subtract(fine.shape, change.shape)], "edge")
    corrected: Array = fine + gaussian_filter(change, 3, axes=(1, 2), truncate=2)
    return corrected


def sparse_filter(planes: Array, A: Array) -> Array:
    """Return the planes rebuilt from the bases A (Elad and Aharon 2006).

    Each patch, less its mean, takes bases until its residual is no larger than the noise.
    """
    height, width = planes.shape[1:]
    tops, lefts = (_starts(side - PATCH + 1, _STRIDE) for side in (height, width))
    bands = np.array_split(tops, -(-len(tops) * len(lefts) // _BLOCK))

    def estimates(plane: Array) -> Iterator[tuple[Array, Array]]:
        for band in bands:
            pixels = _pixels((band[:, None] * width + lefts).ravel(), PATCH, width)
            x = plane.take(pixels)
            means = (x @ np.full(PATCH**2, PATCH**-2, x.dtype))[:, None]
            yield pixels, matching_pursuit(A, x - means, _MOST_BASES, _NOISE_ENERGY) @ A + means

    return np.stack([_averaged(estimates(plane), PATCH, plane, 0) for plane in planes])


def group_filter(planes: Array, guide: Array) -> Array:
    """Return the planes after Wiener filtering of groups of similar patches.

    This is the second step of non-local Bayes (Lebrun, Buades and Morel 2013). `guide` is a
    cleaner estimate of the planes. It chooses the groups and gives each its covariance C, and a
    noisy patch x becomes x - (x - mean) (C + I)^-1.
    """
    from scipy.ndimage import uniform_filter

    side, width = _GROUP_PATCH, planes.shape[2]
    around = partial(uniform_filter, size=2 * side, axes=(1, 2), output=np.float64)
    varies = around(np.square(guide, dtype=np.float64)) - np.square(around(guide)) > _FLAT
    varies = varies[:, side // 2 :, side // 2 :]  # at the middle of each place's patch
    groups = [*_similar_patches(guide[0], varies.any(0))]

    def estimates(plane: Array, clean: Array) -> Iterator[tuple[Array, Array]]:
        for corners in groups:
            pixels, k = _pixels(corners, side, width), corners.shape[1]
            mean = np.full((1, k), 1 / k, plane.dtype)
            x, y = plane.take(pixels), clean.take(pixels)
            y -= mean @ y
            C = y.mT @ y / k
            noise = 1 + 1e-6 * np.linalg.trace(C)[:, None, None]  # stays above C's rounding error
            W = _inverse_root(C + noise * np.eye(side**2, dtype=C.dtype))
            yield pixels, x - (x - mean @ x) @ (W.mT @ W)

    pairs = zip(planes, guide, strict=True)
    return np.stack([_averaged(estimates(*pair), side, pair[1], _GUIDE_WEIGHT) for pair in pairs])


def _inverse_root(C: Array) -> Array:
    """Return the inverse W of each matrix's Cholesky factor, so that W^T W = C^-1.

    Forward substitution over the whole stack takes half as long as `np.linalg.inv`.
    """
    L = np.linalg.cholesky(C)
    diagonal = np.linalg.diagonal(L)[..., None]
    W: Array = np.eye(L.shape[1], dtype=L.dtype) / diagonal
    L = L / -diagonal
    for i in range(1, L.shape[1]):
        W[:, i, :i] = np.vecmat(L[:, i, :i], W[:, :i, :i])
    return W


def _similar_patches(plane: Array, wanted: Array) -> Iterator[Array]:
    """Yield (groups, patches): for patches on a grid, the corners of the most similar ones nearby.

    Only the places that are `wanted` get a group. A corner is an index into the flattened plane.
    """
    windows = sliding_window_view(plane, (_GROUP_PATCH, _GROUP_PATCH)).transpose(2, 3, 0, 1)

    def shared_windows(places: int) -> Iterator[tuple[Array, Array]]:
        """Yield, along one axis, the places in a search window and which of them have a group."""
        starts, size = _starts(places, _GROUP_STRIDE), min(places, _WINDOW)
        for own in np.array_split(starts, -(-len(starts) // _SHARING)):
            first = min(max(0, (own[0] + own[-1] + 1 - size) // 2), places - size)
            yield np.arange(first, first + size), own - first

    columns = [*shared_windows(windows.shape[3])]
    for ys, own_ys in shared_windows(windows.shape[2]):
        found = []
        for xs, own_xs in columns:
            if not (chosen := wanted[ys[own_ys, None], xs[own_xs]]).any():
                continue
            near = windows[..., ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1].reshape(_GROUP_PATCH**2, -1)
            near = near - near[0, 0]  # keeps the digits that tell the patches apart
            own = near[:, (own_ys[:, None] * len(xs) + own_xs)[chosen]]
            # The squared distances, halved and less a constant in each row.
            distances = np.einsum("ij,ij->j", near, near) / 2 - own.T @ near
            nearest = np.argpartition(distances, min(_GROUP, near.shape[1]) - 1)[:, :_GROUP]
            found.append((ys[:, None] * plane.shape[1] + xs).ravel()[nearest])
        if found:
            yield np.vstack(found)


def _starts(places: int, stride: int) -> Array:
    """Return every `stride`th place, and the last one."""
    return np.append(np.arange(0, places - 1, stride), places - 1)


def _pixels(corners: Array, side: int, width: int) -> Array:
    """Return (*corners.shape, side²): the indices of the patches' pixels in a flattened plane."""
    pixels: Array = (
        corners[..., None] + (np.arange(side)[:, None] * width + np.arange(side)).ravel()
    )
    return pixels


def _averaged(
    estimates: Iterable[tuple[Array, Array]], side: int, prior: Array, weight: float
) -> Array:
    """Return the mean of the patches over each pixel, in which `prior` counts `weight` times.

    `estimates` gives the patches' pixels, as `_pixels` does, and their values.
    """
    sums, corners = weight * prior.astype(np.float64).ravel(), np.zeros(prior.size)
    for pixels, patches in estimates:
        progress.check()
        sums += np.bincount(pixels.ravel(), patches.ravel(), prior.size)
        np.add.at(corners, pixels[..., 0].ravel(), 1.0)
    counts = corners.reshape(prior.shape)
    for axis in (0, 1):
        counts = np.sum([np.roll(counts, shift, axis) for shift in range(side)], 0)
    return np.divide(sums.reshape(prior.shape), counts + weight, dtype=np.float32)
