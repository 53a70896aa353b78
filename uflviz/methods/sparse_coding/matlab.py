"""A dictionary as the UFLDL sparse coding exercise names it: a basis in each column."""

from collections.abc import Collection

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout
from uflviz.methods.sparse_coding.model import Dictionary, unit_rows
from uflviz.methods.sparse_coding.priors import SmoothedL1
from uflviz.training.matlab import MatlabFormat, Reading, Wanted, WeightsFile
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings


class DictionaryFormat(MatlabFormat):
    setting_names = {**MatlabFormat.setting_names, "gamma": "gamma", "epsilon": "epsilon"}  # noqa: RUF012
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

    def recognises(self, names: Collection[str]) -> bool:
        """Return whether the names are those of a dictionary.

        A matrix named A may as well be data, so it is a dictionary only for --start.
        """
        return "weightMatrix" in names

    def takes(self, settings: Settings) -> bool:
        return True

    def readings(self, file: WeightsFile, wanted: Wanted) -> list[Reading]:
        name = "A" if file.variables.keys() & {"A", "weightMatrix"} == {"A"} else "weightMatrix"
        A = file.matrix(name).T

        def stages(layout: Layout, settings: Settings) -> list[Weights]:
            bases = file.upright(A, layout)
            return [{"A": bases if has_free_lengths(settings) else unit_rows(bases)}]

        remark = f"Each of the {len(A)} columns of {name} is read as a basis."
        return [Reading(A.shape[1], (len(A),), stages, remark, None if name == "A" else "exercise")]


def has_free_lengths(settings: Settings) -> bool:
    """Return whether the bases decay, as in the exercise, and are not kept at a norm of 1."""
    return any(setting.name == "gamma" for setting in settings.in_use())
