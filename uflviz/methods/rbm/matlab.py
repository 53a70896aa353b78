"""An RBM's weights under DeepLearnToolbox's names or, without biases, the course's."""

from collections.abc import Collection

from uflviz.arrays import Array, Weights
from uflviz.training.matlab import MatlabFormat, Reading, Wanted, WeightsFile
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings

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

    def recognises(self, names: Collection[str]) -> bool:
        return "rbm_w" in names

    def takes(self, settings: Settings) -> bool:
        """Only the course's RBM has no biases."""
        return bool(settings.values["rules"] == "course")

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        W = file.matrix("rbm_w")
        top = [{"T": file.matrix("hid_to_class")}] if "hid_to_class" in file.variables else []
        return [
            Reading(
                W.shape[1],
                (len(W),),
                lambda layout, _: [{"W": W}, *(top if layout.classes is not None else [])],
                "This is read as the course's RBM, which has binary units and no biases.",
                "course",
                {"patch": 0},
            )
        ]


def _matlab_name(name: str, weights: Weights) -> str:
    return {"T": "hid_to_class", "W": "W" if "b" in weights else "rbm_w"}.get(name, name)
