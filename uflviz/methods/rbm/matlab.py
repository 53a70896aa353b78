"""An RBM's weights under DeepLearnToolbox's names or, without biases, the course's."""

from uflviz.arrays import Array, Weights
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene

_OPTIONAL = ("d", "mean", "sigma")  # the classifier's biases, and what Gaussian units add


class RbmFormat(MatlabFormat):
    """Both sources keep their pixels in row-major order."""

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        arrays = scene.model.arrays()
        return {_matlab_name(name, arrays): array for name, array in arrays.items()}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        shapes = {**start, **({"mean": start["b"], "sigma": start["b"]} if "b" in start else {})}
        names = [name for name in shapes if name not in _OPTIONAL or name in file.variables]
        return {name: file.like(_matlab_name(name, start), shapes[name]) for name in names}


def _matlab_name(name: str, weights: Weights) -> str:
    return {"T": "hid_to_class", "W": "W" if "b" in weights else "rbm_w"}.get(name, name)
