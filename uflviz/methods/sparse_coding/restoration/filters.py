"""Two filters that remove noise of variance 1 from planes (planes, height, width), by patches."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz import progress
from uflviz.arrays import Array
from uflviz.layers.pursuit import matching_pursuit
from uflviz.methods.sparse_coding.learner import FULL_BATCH, BatchMeans, Learner
from uflviz.methods.sparse_coding.model import unit_rows
from uflviz.methods.sparse_coding.priors import L1
from uflviz.methods.sparse_coding.restoration.picture import PATCH
from uflviz.process import single_threaded_blas

BASES, LEARNING_STEPS = 192, 20
_LAMBDA = 3.5
_NOISE_ENERGY = PATCH**2 * 1.1**2  # few patches of pure noise have a larger squared norm
_STRIDE, _MOST_BASES, _BLOCK = 2, 24, 2000

_GROUP, _GROUP_PATCH, _GROUP_STRIDE = 64, 6, 6
_SHARING, _WINDOW = 3, 30  # 3 x 3 groups search one window of 30 x 30 places


def learn_bases(patches: Array) -> Iterator[Array]:
    """Yield the bases (bases, 64) at the start and after each step, for patches (count, 64)."""
    rng = np.random.default_rng(0)
    x = rng.permutation(patches - patches.mean(1, keepdims=True))
    x = x[np.vecdot(x, x) > _NOISE_ENERGY]
    random = rng.standard_normal((BASES, PATCH**2), np.float32)
    learner = Learner.at(unit_rows(np.vstack([x[:BASES], random])[:BASES]))
    yield learner.A
    for _ in range(LEARNING_STEPS):
        if len(x):
            batch = x[rng.integers(len(x), size=FULL_BATCH)]
            with single_threaded_blas():
                learner = learner.step(batch, BatchMeans.of(learner.iterate, batch, L1(_LAMBDA)))
        yield learner.A


def sparse_filter(planes: Array, A: Array) -> Array:
    """Return the planes rebuilt from the bases A (Elad and Aharon 2006).

    Each patch, less its mean, takes bases until its residual is no larger than the noise.
    """
    height, width = planes.shape[1:]
    tops, lefts = (_starts(side - PATCH + 1, _STRIDE) for side in (height, width))
    bands = np.array_split(tops, -(-len(tops) * len(lefts) // _BLOCK))

    def estimates(plane: Array) -> Iterator[tuple[Array, Array]]:
        for band in bands:
            x = sliding_window_view(plane, (PATCH, PATCH))[band[:, None], lefts]
            x = x.reshape(-1, PATCH**2)
            means = x.mean(1, keepdims=True)
            S = matching_pursuit(A, x - means, _MOST_BASES, _NOISE_ENERGY)
            yield band[:, None] * width + lefts, S @ A + means

    return np.stack([_averaged(estimates(plane), PATCH, plane) for plane in planes])


def group_filter(planes: Array, guide: Array) -> Array:
    """Return the planes after Wiener filtering of groups of similar patches.

    This is the second step of non-local Bayes (Lebrun, Buades and Morel 2013). `guide` is a
    cleaner estimate of the planes. It chooses the groups and gives each its covariance C, and a
    noisy patch x becomes x - (x - mean) (C + I)^-1.
    """
    side, width = _GROUP_PATCH, planes.shape[2]
    groups = [*_similar_patches(guide[0])]

    def estimates(plane: Array, clean: Array) -> Iterator[tuple[Array, Array]]:
        for corners in groups:
            places, shape = np.divmod(corners, width), (*corners.shape, side**2)
            x, y = (sliding_window_view(p, (side, side))[places] for p in (plane, clean))
            x, y = x.reshape(shape), y.reshape(shape)
            y = y - y.mean(1, keepdims=True)
            C = y.mT @ y / corners.shape[1]
            noise = 1 + 1e-6 * np.linalg.trace(C)[:, None, None]  # stays above C's rounding error
            inverse = np.linalg.inv(C + noise * np.eye(side**2, dtype=C.dtype))
            yield corners, x - (x - x.mean(1, keepdims=True)) @ inverse

    pairs = zip(planes, guide, strict=True)
    return np.stack([_averaged(estimates(plane, clean), side, clean) for plane, clean in pairs])


def _similar_patches(plane: Array) -> Iterator[Array]:
    """Yield (groups, patches): for patches on a grid, the corners of the most similar ones nearby.

    A corner is an index into the flattened plane.
    """
    windows = sliding_window_view(plane, (_GROUP_PATCH, _GROUP_PATCH))

    def shared_windows(places: int) -> Iterator[tuple[Array, Array]]:
        """Yield, along one axis, the places in a search window and which of them have a group."""
        starts, size = _starts(places, _GROUP_STRIDE), min(places, _WINDOW)
        for own in np.array_split(starts, -(-len(starts) // _SHARING)):
            first = min(max(0, (own[0] + own[-1] + 1 - size) // 2), places - size)
            yield np.arange(first, first + size), own - first

    columns = [*shared_windows(windows.shape[1])]
    for ys, own_ys in shared_windows(windows.shape[0]):
        found = []
        for xs, own_xs in columns:
            near = windows[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1].reshape(-1, _GROUP_PATCH**2)
            near = near - near[0, 0]  # keeps the digits that tell the patches apart
            own = near[(own_ys[:, None] * len(xs) + own_xs).ravel()]
            distances = np.vecdot(near, near) / 2 - own @ near.T  # less a constant in each row
            nearest = np.argpartition(distances, min(_GROUP, len(near)) - 1)[:, :_GROUP]
            found.append((ys[:, None] * plane.shape[1] + xs).ravel()[nearest])
        yield np.vstack(found)


def _starts(places: int, stride: int) -> Array:
    """Return every `stride`th place, and the last one."""
    return np.append(np.arange(0, places - 1, stride), places - 1)


def _averaged(estimates: Iterable[tuple[Array, Array]], side: int, otherwise: Array) -> Array:
    """Return the mean of the patches over each pixel, and `otherwise` where there is none.

    `estimates` gives the patches' corners, as indices into the flattened plane, and their values.
    """
    offsets = (np.arange(side)[:, None] * otherwise.shape[1] + np.arange(side)).ravel()
    sums, corner_counts = np.zeros(otherwise.size), np.zeros(otherwise.size, np.intp)
    for corners, patches in estimates:
        progress.check()
        first = corners.min()
        band = np.bincount((corners.reshape(-1, 1) - first + offsets).ravel(), patches.ravel())
        sums[first : first + len(band)] += band
        np.add.at(corner_counts, corners.ravel(), 1)
    counts = sum(np.roll(corner_counts, offset) for offset in offsets)
    means = np.divide(sums, counts, out=otherwise.astype(np.float64).ravel(), where=counts > 0)
    return np.asarray(means, np.float32).reshape(otherwise.shape)
