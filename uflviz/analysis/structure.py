"""How far filters are from noise, and from a single pixel."""

import numpy as np

from uflviz.arrays import Array


def smoothness(filters: Array) -> float:
    """Return the mean correlation of neighbouring pixels in filters (units, height, width, ...).

    Noise and single pixels score about 0, and strokes about 0.8.
    """
    f = filters.reshape(*filters.shape[:3], -1).astype(np.float64)
    f = f - f.mean((1, 2), keepdims=True)
    pairs = [f[:, 1:] * f[:, :-1], f[:, :, 1:] * f[:, :, :-1]]
    products = np.concatenate([pair.reshape(len(f), -1) for pair in pairs], 1)
    covariance = products.sum(1) / max(1, products.shape[1])
    return float(np.mean(covariance / (np.square(f).mean((1, 2, 3)) + 1e-30)))
