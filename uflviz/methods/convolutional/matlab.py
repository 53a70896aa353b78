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
        return {name: read_like(file, name, w) for name, w in start.items()}


def read_like(file: WeightsFile, name: str, like: Array) -> Array:
    """Return an exported array in the shape of `like`. Kernels have their first axis last there."""
    if like.ndim < 4:
        return file.like(name, like)
    return np.moveaxis(file.like(name, np.moveaxis(like, 0, -1)), -1, 0)
