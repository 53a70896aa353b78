"""Olshausen and Field's whitening of whole pictures. The last two axes are the picture's."""

import numpy as np

from uflviz.arrays import Array
from uflviz.data.readers.contents import blocks, middle

VARIANCE = 0.1  # of each prepared picture, as in the course's IMAGES.mat
CUTOFF = 0.4  # cycles a pixel; above it lie mostly noise and the corners of the spectrum
SEAM = 4  # pixels along each edge that whitening mixes with the opposite edge


def whiten(picture: Array) -> Array:
    """Flatten the spectrum with the filter f exp(-(f / f0)^4)."""
    height, width = picture.shape[-2:]
    f2 = _squared_frequencies(height, width)
    response = np.sqrt(f2) * np.exp(-((f2 / CUTOFF**2) ** 2))
    # With its default norm NumPy transforms float32 in float64, at a third of the speed.
    spectrum = np.fft.rfft2(picture, norm="ortho") * response
    return np.fft.irfft2(spectrum, (height, width), norm="ortho")


def whiten_mirrored(picture: Array) -> Array:
    """Beside its mirror images, so that opposite edges do not mix."""
    height, width = picture.shape[-2:]
    margins = [*[(0, 0)] * (picture.ndim - 2), (0, height), (0, width)]
    return whiten(np.pad(picture, margins, "symmetric"))[..., :height, :width]


def whiten_patches(patches: Array) -> Array:
    """As rows. The filter reaches so few pixels that a patch comes out nearly as in its picture."""
    rows = np.empty((len(patches), patches[0].size))
    for block in blocks(len(rows), 4 * rows.shape[1], "Whitening the examples"):
        white = whiten_mirrored(np.moveaxis(patches[block], (1, 2), (-2, -1)))
        rows[block] = np.moveaxis(white, (-2, -1), (1, 2)).reshape(-1, rows.shape[1])
    return rows


def is_white(picture: Array) -> bool:
    """Whether pixels three apart are nearly uncorrelated, which is true of no raw photo.

    The course's whitened scenes reach 0.13. Most raw photos are over 0.9. Raw grass and a
    whitened blur both have 0.3, and differ in that whitening empties the spectrum's corners.
    """
    side = min(picture.shape[-2:])
    if side <= 3:
        return True
    p = picture[..., SEAM:-SEAM, SEAM:-SEAM] if side >= 8 * SEAM else picture
    p = p - p.mean((-2, -1), keepdims=True)
    down, across = (
        mean_product(p[..., 3:, :], p[..., :-3, :]),
        mean_product(p[..., 3:], p[..., :-3]),
    )
    alike, variance = (down + across) / 2, mean_product(p, p)
    if alike < 0.2 * variance or alike >= 0.5 * variance:
        return alike < 0.2 * variance
    amplitude = np.abs(np.fft.rfft2(picture, norm="ortho"))
    f2 = _squared_frequencies(*picture.shape[-2:])
    corners, centre = amplitude[..., f2 > 0.6**2], amplitude[..., (f2 > 0) & (f2 < CUTOFF**2)]
    return bool(corners.size and middle(corners) < 0.03 * middle(centre))


def _squared_frequencies(height: int, width: int) -> Array:
    fy, fx = np.fft.fftfreq(height).astype(np.float32), np.fft.rfftfreq(width).astype(np.float32)
    return fy[:, None] ** 2 + fx**2


def mean_product(a: Array, b: Array) -> float:
    return float(np.vecdot(a, b).mean()) / int(a.shape[-1])
