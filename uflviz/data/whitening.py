"""Olshausen and Field's whitening of whole pictures."""

import numpy as np

from uflviz.arrays import Array

VARIANCE = 0.1  # of each prepared picture, as in the course's IMAGES.mat
CUTOFF = 0.4  # cycles a pixel; above it lie mostly noise and the corners of the spectrum


def whiten(picture: Array) -> Array:
    """Flatten the spectrum with the filter f exp(-(f / f0)^4)."""
    f = np.hypot(np.fft.fftfreq(picture.shape[0])[:, None], np.fft.rfftfreq(picture.shape[1]))
    response = (f * np.exp(-((f / CUTOFF) ** 4))).astype(np.float32)
    return np.fft.irfft2(np.fft.rfft2(picture) * response, picture.shape)


def is_white(picture: Array) -> bool:
    """Whether pixels three apart are nearly uncorrelated, which is true of no raw photo."""
    p = picture - picture.mean()
    return bool((p[3:] * p[:-3]).mean() + (p[:, 3:] * p[:, :-3]).mean() < 0.2 * p.var())
