"""The network for MATLAB: `K1(:, :, c, k)` is kernel k on channel c, upright, for `filter2`."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.convolutional.matlab import read_like
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class ConvolutionalStackFormat(MatlabFormat):
    setting_names = {}  # noqa: RUF012  (no exercise has names for them)

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """Return the weights. W1 reads the top maps H as `permute(H, [3 2 1])(:)`."""
        arrays = scene.model.arrays()
        return {name: np.moveaxis(w, 0, -1) if w.ndim == 4 else w for name, w in arrays.items()}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """Return a stage's weights. An export has no decoder biases, so those keep their start."""
        if "W" in start:
            K = read_like(file, f"K{stage + 1}", start["W"])
            return {**start, "W": K, "b": file.like(f"a{stage + 1}", start["b"])}
        return {name: read_like(file, name, w) for name, w in start.items()}
