"""Olshausen and Field's whitening of whole pictures. The last two axes are the picture's."""

import numpy as np

from uflviz.arrays import Array

VARIANCE = 0.1  # of each prepared picture, as in the course's IMAGES.mat
CUTOFF = 0.4  # cycles a pixel; above it lie mostly noise and the corners of the spectrum
SEAM = 4  # pixels along each edge that whitening mixes with the opposite edge


def whiten(picture: Array) -> Array:
    """Flatten the spectrum with the filter f exp(-(f / f0)^4)."""
    height, width = picture.shape[-2:]
    fy, fx = np.fft.fftfreq(height).astype(np.float32), np.fft.rfftfreq(width).astype(np.float32)
    f2 = fy[:, None] ** 2 + fx**2
    response = np.sqrt(f2) * np.exp(-((f2 / CUTOFF**2) ** 2))
    return np.fft.irfft2(np.fft.rfft2(picture) * response, (height, width))


def is_white(picture: Array) -> bool:
    """Whether pixels three apart are nearly uncorrelated, which is true of no raw photo.

    The course's whitened scenes reach 0.13. Raw grass has 0.3, and most raw photos over 0.9.
    """
    side = min(picture.shape[-2:])
    if side <= 3:
        return True
    p = picture[..., SEAM:-SEAM, SEAM:-SEAM] if side >= 8 * SEAM else picture
    p = p - p.mean((-2, -1), keepdims=True)
    down, across = (
        _mean_product(p[..., 3:, :], p[..., :-3, :]),
        _mean_product(p[..., 3:], p[..., :-3]),
    )
    return (down + across) / 2 < 0.27 * _mean_product(p, p)


def _mean_product(a: Array, b: Array) -> float:
    return float(np.vecdot(a, b).mean()) / int(a.shape[-1])
