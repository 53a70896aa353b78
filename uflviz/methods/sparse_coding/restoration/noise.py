"""The size of a picture's noise, and the bias that clipping it leaves."""

import numpy as np

from uflviz.arrays import Array
from uflviz.methods.sparse_coding.restoration.picture import (
    FREQUENCY,
    PATCH,
    channel_covariance,
    cosines,
)

_FINE = 9  # a DCT coefficient is fine if its two frequencies add up to this or more
_FLATTEST, _FEWEST = 0.1, 30  # the share and the least number of patches that are measured
_TEXTURE = 3.0  # in noise, the coarse and the fine coefficients differ by less than this factor
# Shares of the patches that are busy: a drawing has fewer than the first, a photo over the second.
_DRAWING, _PHOTO = 0.15, 0.75
_PLAIN = 1.3  # between them, the coarse coefficients must stay under this factor


def estimated_noise(patches: Array) -> Array:
    """Return the noise's covariance (channels, channels), from patches (count, 64, channels).

    White noise is equally strong in all the coefficients of a patch's DCT, and a picture is
    weakest in the fine ones. They are measured in the patches whose coarse coefficients are
    smallest (Ponomarenko and others 2007). If even those are far from white, there is no noise to
    be seen, and the result is zero.
    """
    low, high = patches.min((0, 1)), patches.max((0, 1))
    patches, texture = _measurable(patches)
    if not len(patches):
        return np.zeros((len(low), len(low)))
    clipped = (((patches == low) | (patches == high)) & (low < high)).mean((1, 2))
    noise = _white_noise(patches[clipped <= np.quantile(clipped, 0.25)], texture)
    return noise if noise.any() else _white_noise(patches, texture)


def _measurable(patches: Array) -> tuple[Array, float]:
    """Return the patches that may show noise, and how strong their coarse coefficients may be.

    Noise makes a patch busy: most neighbours differ, and no row or column is constant. In line art
    and print, most patches show some clean ground. The few busy ones lie where lines cross, and
    must not be taken for noise.
    """
    unequal = (np.diff(patches, axis=1) != 0).mean(1).max(1)  # in the noisiest channel
    squares = patches.reshape(len(patches), PATCH, PATCH, -1)
    flat_line = ((np.ptp(squares, axis=1) == 0) | (np.ptp(squares, axis=2) == 0)).any(1).all(1)
    busy = (unequal > 0.5) & ~flat_line
    share = busy.sum() / max(1, np.count_nonzero(unequal))  # of the patches that are not blank
    if share > _PHOTO:
        return patches[unequal > 0.5], _TEXTURE
    return patches[busy & (share > _DRAWING)], _PLAIN


def _white_noise(patches: Array, texture: float) -> Array:
    """Return the covariance of the flattest patches' fine coefficients, where they are white."""
    coefficients = np.tensordot(cosines(), patches, (1, 1))
    fine, coarse = coefficients[FREQUENCY >= _FINE], coefficients[1:][FREQUENCY[1:] < _FINE]
    energy = np.square(coarse).mean(0)  # (patches, channels)
    count = max(_FEWEST, int(_FLATTEST * len(energy)))
    own = np.argsort(energy, 0)[:count], np.arange(patches.shape[2])  # each channel's flattest
    variances = np.square(fine[:, own[0], own[1]]).mean((0, 1))
    least = energy[own].mean(0)
    variances *= (least < texture * variances) & (variances < _TEXTURE * least)
    shared = np.argsort((energy / (np.median(energy, 0) + 1e-300)).sum(1))[:count]
    samples = fine[:, shared].reshape(-1, patches.shape[2])  # these give the correlations
    samples *= np.sqrt(variances / (np.square(samples).sum(0) + 1e-300))
    noise: Array = samples.T @ samples
    return noise


def given_noise(patches: Array, sigma: float) -> Array:
    """Return the covariance (channels, channels) of noise with this deviation in each channel.

    A constant channel has no noise, and channels that are copies of one another share theirs.
    """
    covariance = channel_covariance(patches)
    variances, axes = np.linalg.eigh(covariance)
    axes = axes[:, variances > 1e-12 * variances.max()]
    axes = axes * np.ptp(patches, axis=1).any(0)[:, None]
    axes = axes / (np.linalg.norm(axes, axis=1, keepdims=True) + 1e-300)
    noise: Array = sigma**2 * axes @ axes.T
    return noise


def unclipped(means: Array, sigma: float, low: float, high: float) -> Array:
    """Return the values that have these means once noise is added and clipped to [low, high]."""
    from scipy.special import ndtr

    def overshoot(distance: Array) -> Array:
        """Return the mean amount by which the noise goes beyond a limit at this distance."""
        z = distance / sigma
        amount: Array = sigma * (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z))
        return amount

    near = np.linspace(0, min(5 * sigma, (high - low) / 2), 100)
    values = np.concatenate([low + near, high - near[::-1]])
    bias = overshoot(values - low) - overshoot(high - values)
    corrected: Array = np.clip(means - np.interp(means, values + bias, bias), low, high)
    return corrected
