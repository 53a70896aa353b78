"""The classifier's weights as the UFLDL softmax exercise names and packs them."""

from uflviz.arrays import Array, Weights
from uflviz.training.matlab import MatlabFormat, WeightsFile, packed, reordered
from uflviz.training.scene import Scene


class SoftmaxFormat(MatlabFormat):
    row_major = False

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        weights = reordered(scene.model.arrays(), order, T=1)
        return weights | {"theta": packed(weights["T"])}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        return reordered(classifier_weights(file, start), back, T=1)


def classifier_weights(file: WeightsFile, start: Weights) -> Weights:
    """Return the file's version of each weight. The exercises' files have no biases d."""
    absent = {"d"} - file.variables.keys()
    return {name: 0 * w if name in absent else file.like(name, w) for name, w in start.items()}
