"""A dictionary as the UFLDL sparse coding exercise names it: a basis in each column."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.sparse_coding.model import Dictionary
from uflviz.methods.sparse_coding.priors import SmoothedL1
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class DictionaryFormat(MatlabFormat):
    row_major = False

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        model = scene.model
        assert isinstance(model, Dictionary)
        arrays = {"weightMatrix": model.A[:, order].T, "numFeatures": np.array(len(model.A))}
        return arrays | (
            {"groupMatrix": model.groups} if isinstance(model.prior, SmoothedL1) else {}
        )

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        return {"A": file.like("weightMatrix", start["A"].T)[back].T}
