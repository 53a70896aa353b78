"""Fitting a Gabor function to every filter at once, by Levenberg-Marquardt.

g = A exp(-u^2 / 2 su^2 - v^2 / 2 sv^2) cos(2 pi f u + phase), where u runs across the stripes
from the centre, at `orientation` from the x axis toward the y axis (downward), and v along them.
"""

from dataclasses import dataclass

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_rows, split_rows

_FIRST_STEPS, _FINAL_STEPS = 10, 25  # iterations from every start, then from the best alone
_STARTS = 4


@dataclass(frozen=True)
class Gabors:
    """One entry for each filter. Lengths are in pixels and angles in radians."""

    x: Array
    y: Array
    orientation: Array  # in [0, pi); 0 means upright stripes
    frequency: Array  # cycles a pixel
    sigma_across: Array
    sigma_along: Array
    amplitude: Array
    phase: Array
    explained: Array  # the share of the filter's variance
    pictures: Array  # the fitted functions, shaped like the filters


def fit_gabors(filters: Array) -> Gabors:
    """Return the Gabor that best fits each filter (count, height, width), less its mean."""
    count, shape = len(filters), (filters.shape[1], filters.shape[2])
    centred = filters.astype(np.float64) - filters.mean((1, 2), keepdims=True, dtype=np.float64)
    norms = np.linalg.norm(centred, axis=(1, 2), keepdims=True)
    targets = (centred / np.where(norms > 0, norms, 1)).astype(np.float32)
    blocks = split_rows(count, 8 * _STARTS * targets[0].size)
    p = map_rows(_fit, targets, blocks)
    pictures = _gabor(p, shape)[0].reshape(filters.shape)
    explained = (1 - np.square(targets - pictures).sum((1, 2))) * (norms.ravel() > 0)
    x, y, theta, f, log_across, log_along, a, b = p.T
    half_turns, orientation = np.divmod(theta, np.pi)
    phase = np.arctan2(-b, a) * np.where(half_turns % 2, -1, 1)
    sigmas, amplitude = np.exp([log_across, log_along]), np.hypot(a, b) * norms.ravel()
    return Gabors(
        x, y, orientation, f, sigmas[0], sigmas[1], amplitude, phase, explained, pictures * norms
    )


def _fit(targets: Array) -> Array:
    count, shape = len(targets), (targets.shape[1], targets.shape[2])
    flat = targets.reshape(count, -1)
    p, error = _refine(_starts(targets), np.tile(flat, (_STARTS, 1)), shape, _FIRST_STEPS)
    best = error.reshape(_STARTS, count).argmin(0) * count + np.arange(count)
    return _refine(p[best], flat, shape, _FINAL_STEPS)[0]


def _starts(targets: Array) -> Array:
    """Return first guesses, from the spectrum's peak and the energy's centroid and peak."""
    count, height, width = targets.shape
    side = 3 * max(height, width)
    spectrum = np.abs(np.fft.rfft2(targets, (side, side)))
    row, column = np.unravel_index(spectrum.reshape(count, -1).argmax(1), spectrum.shape[1:])
    fy, fx = np.fft.fftfreq(side)[row], np.fft.rfftfreq(side)[column]
    theta, f = np.arctan2(fy, fx), np.hypot(fy, fx)
    energy = np.square(targets).reshape(count, -1)
    ys, xs = np.indices((height, width)).reshape(2, -1)
    centroid, peak = (energy @ xs, energy @ ys), (xs[energy.argmax(1)], ys[energy.argmax(1)])
    spread = np.sqrt(np.abs(energy @ (xs**2 + ys**2) - centroid[0] ** 2 - centroid[1] ** 2) + 0.5)
    zero = np.zeros(count)
    starts = [
        (*place, theta + turn, f, np.log(across), np.log(along), zero, zero)
        for place, turn, across, along in (
            (centroid, 0, spread, spread),
            (peak, 0, zero + 1.2, spread),
            (peak, 0.4, spread / 2, spread),
            (peak, -0.4, spread / 2, spread),
        )
    ]
    p = np.concatenate([np.stack(start, 1) for start in starts], dtype=np.float32)
    waves = _gabor(p, (height, width))[1][:, 6:]
    flat = np.tile(targets.reshape(count, -1), (_STARTS, 1))
    p[:, 6:] = np.vecdot(waves, flat[:, None]) / (np.vecdot(waves, waves) + 1e-3)
    return p


def _gabor(p: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Return the functions (count, pixels), and their derivatives in p (count, 8, pixels)."""
    x, y, theta, f, log_across, log_along, a, b = p.T[:, :, None]
    ys, xs = np.indices(shape, np.float32).reshape(2, -1)
    cos, sin = np.cos(theta), np.sin(theta)
    u, v = (xs - x) * cos + (ys - y) * sin, (ys - y) * cos - (xs - x) * sin
    pull_u, pull_v = u * np.exp(-2 * log_across), v * np.exp(-2 * log_along)
    envelope = np.exp(-np.minimum(u * pull_u + v * pull_v, 40) / 2)  # the cap avoids denormals
    even, odd = envelope * np.cos(2 * np.pi * f * u), envelope * np.sin(2 * np.pi * f * u)
    g, d_wave = a * even + b * odd, 2 * np.pi * (b * even - a * odd)
    du, dv = d_wave * f - g * pull_u, -g * pull_v
    place = [dv * sin - du * cos, -du * sin - dv * cos, du * v - dv * u]
    return g, np.stack([*place, d_wave * u, g * u * pull_u, g * v * pull_v, even, odd], 1)


def _refine(p: Array, flat: Array, shape: tuple[int, int], iterations: int) -> tuple[Array, Array]:
    height, width = shape
    narrowest, widest = np.log(0.4), np.log(4 * max(shape))
    least = [-2, -2, -np.inf, 0.005, narrowest, narrowest, -100, -100]
    most = [width + 1, height + 1, np.inf, 0.71, widest, widest, 100, 100]
    g, J = _gabor(p, shape)
    error = np.square(flat - g).sum(1)
    damping = np.full(len(p), 0.1)
    for _ in range(iterations):
        progress.check()
        normal = (J @ J.swapaxes(1, 2)).astype(np.float64)
        diagonal = np.einsum("kii->ki", normal)
        diagonal += damping[:, None] * (diagonal + 1e-3)
        step = np.linalg.solve(normal, J @ (flat - g)[:, :, None])[:, :, 0]
        trial = np.clip(p + step, least, most).astype(np.float32)
        trial_g, trial_J = _gabor(trial, shape)
        trial_error = np.square(flat - trial_g).sum(1)
        better = trial_error < error
        for kept, new in ((p, trial), (g, trial_g), (J, trial_J), (error, trial_error)):
            kept[better] = new[better]
        damping = np.clip(damping * np.where(better, 0.3, 5), 1e-5, 1e5)
    return p, error
