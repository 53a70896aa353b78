"""The network for MATLAB: `K1(:, :, c, k)` is kernel k on channel c, upright, for `filter2`."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class ConvolutionalStackFormat(MatlabFormat):
    setting_names = {}  # noqa: RUF012  (no exercise has names for them)

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """W1 reads the top maps H (rows, columns, maps) as `permute(H, [3 2 1])(:)`."""
        arrays = scene.model.arrays()
        return {name: np.moveaxis(w, 0, -1) if w.ndim == 4 else w for name, w in arrays.items()}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """An export holds no decoders, so a layer's decoder bias keeps its start."""
        if "W" in start:
            K, a = _read(file, f"K{stage + 1}", start["W"]), file.like(f"a{stage + 1}", start["b"])
            return {**start, "W": K, "b": a}
        return {name: _read(file, name, w) for name, w in start.items()}


def _read(file: WeightsFile, name: str, like: Array) -> Array:
    if like.ndim < 4:
        return file.like(name, like)
    return np.moveaxis(file.like(name, np.moveaxis(like, 0, -1)), -1, 0)
