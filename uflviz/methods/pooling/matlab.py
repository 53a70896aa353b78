"""The filters and the classifier for MATLAB. `kernels(:, :, k)` is upright, for `filter2`."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.softmax.matlab import classifier_weights
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class PoolingFormat(MatlabFormat):
    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """Return the weights, with a patch's pixels in row-major order, and their kernels."""
        return {**scene.model.arrays(), "kernels": np.moveaxis(scene.filters, 0, -1)}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """Return a stage's weights. An export holds no decoder, so that keeps its random start."""
        if stage:
            return classifier_weights(file, start)
        (W,) = start.keys() & {"W", "W1", "A"}
        return {**start, W: file.like("W", start[W]), "Z": file.like("Z", start["Z"])}
