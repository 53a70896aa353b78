"""Principal components as the UFLDL exercise names them: U has a component in each column."""

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.pca.model import Components
from uflviz.training.matlab import MatlabFormat, WeightsFile
from uflviz.training.scene import Scene


class PcaFormat(MatlabFormat):
    row_major = False

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        model = scene.model
        assert isinstance(model, Components)
        U, S = model.U[:, order].T, np.diag(model.variances)
        arrays = {"U": U, "S": S, "k": np.array(model.k), "epsilon": np.array(model.epsilon)}
        return arrays | ({} if model.mean is None else {"avg": model.mean[order, None]})

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        U, S = file.like("U", start["U"].T), file.like("S", np.diag(start["variances"]))
        weights = {"U": U[back].T, "variances": S.diagonal()}
        if "mean" in start:
            weights["mean"] = file.like("avg", start["mean"][:, None])[back, 0]
        return weights
