"""Convolutional kernels for MATLAB: `W(:, :, k)` is a kernel, upright, as `filter2` takes it."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class ConvolutionalFormat(MatlabFormat):
    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        arrays = scene.model.arrays()
        return {**arrays, "W": np.moveaxis(arrays["W"], 0, -1)}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        W = np.moveaxis(file.like("W", np.moveaxis(start["W"], 0, -1)), -1, 0)
        return {"W": W, "b": file.like("b", start["b"]), "c": file.like("c", start["c"])}
