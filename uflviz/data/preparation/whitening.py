"""Olshausen and Field's whitening of pictures and of single patches."""

import numpy as np

from uflviz.arrays import Array, middle

VARIANCE = 0.1  # of each prepared picture, as in the course's IMAGES.mat
CUTOFF = 0.4  # cycles a pixel; above it lie mostly noise and the corners of the spectrum
SEAM = 4  # pixels along each edge that whitening mixes with the opposite edge


def whiten(picture: Array) -> Array:
    """Return (..., height, width) filtered by f exp(-(f / f0)^4), which flattens the spectrum."""
    size = picture.shape[-2:]
    # With its default norm NumPy transforms float32 in float64, at a third of the speed.
    spectrum = np.fft.rfft2(picture, norm="ortho") * _response(_squared_frequencies(*size))
    return np.fft.irfft2(spectrum, size, norm="ortho")


def whiten_mirrored(picture: Array, undo: bool = False) -> Array:
    """Return (..., height, width) whitened beside its mirror images, or the reverse.

    Opposite edges then do not mix, and the filter is a product in the cosine basis. The reverse
    cannot bring back the mean, and amplifies little of what the filter all but removed.
    """
    from scipy.fft import dctn, idctn

    fy, fx = (np.arange(side, dtype=np.float32) / (2 * side) for side in picture.shape[-2:])
    gain = _response(f2 := fy[:, None] ** 2 + fx**2)
    if undo:
        gain = gain / np.maximum(np.maximum(gain**2, f2 / 4), 1e-12)
    return np.asarray(idctn(dctn(picture, axes=(-2, -1)) * gain, axes=(-2, -1)))


def has_seam(white: Array) -> bool:
    """Return whether the edges of whitened pictures outweigh the rest, as under uneven light."""
    inner = white[..., SEAM:-SEAM, SEAM:-SEAM]
    return bool(inner.size) and _mean_product(white, white) > 3 * _mean_product(inner, inner)


def is_white(picture: Array) -> bool:
    """Return whether pixels three apart are nearly uncorrelated, which is true of no raw photo.

    The course's whitened scenes reach 0.13. Most raw photos are over 0.9. Raw grass and a
    whitened blur both have 0.3, and differ in that whitening empties the spectrum's corners.
    """
    side = min(picture.shape[-2:])
    if side <= 3:
        return True
    p = picture[..., SEAM:-SEAM, SEAM:-SEAM] if side >= 8 * SEAM else picture
    p = p - p.mean((-2, -1), keepdims=True)
    down = _mean_product(p[..., 3:, :], p[..., :-3, :])
    alike, variance = (down + _mean_product(p[..., 3:], p[..., :-3])) / 2, _mean_product(p, p)
    if alike < 0.2 * variance or alike >= 0.5 * variance:
        return alike < 0.2 * variance
    amplitude = np.abs(np.fft.rfft2(picture, norm="ortho"))
    f2 = _squared_frequencies(*picture.shape[-2:])
    corners, centre = amplitude[..., f2 > 0.6**2], amplitude[..., (f2 > 0) & (f2 < CUTOFF**2)]
    return bool(corners.size and middle(corners) < 0.03 * middle(centre))


def _response(f2: Array) -> Array:
    response: Array = np.sqrt(f2) * np.exp(-((f2 / CUTOFF**2) ** 2))
    return response


def _squared_frequencies(height: int, width: int) -> Array:
    fy, fx = np.fft.fftfreq(height).astype(np.float32), np.fft.rfftfreq(width).astype(np.float32)
    return fy[:, None] ** 2 + fx**2


def _mean_product(a: Array, b: Array) -> float:
    return float(np.vecdot(a, b).mean()) / int(a.shape[-1])
