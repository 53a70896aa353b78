"""A stack's weights as the UFLDL deep-network exercise names and packs them."""

import re

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.methods.autoencoder.matlab import AutoencoderFormat
from uflviz.methods.softmax.matlab import classifier_weights
from uflviz.training.matlab import WeightsFile, packed, reordered
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings


class StackFormat(AutoencoderFormat):
    """An autoencoder from other code becomes the first layer."""

    def to_matlab(self, scene: Scene, order: Array) -> Weights:
        """`theta` packs T, if there is a classifier yet, and then W1, b1, W2, b2 and so on."""
        weights = reordered(scene.model.arrays(), order, W1=1, S=1)
        layers = [array for name, array in weights.items() if re.fullmatch(r"[Wb]\d+", name)]
        return weights | {"theta": packed(weights.get("T", np.empty(0)), *layers)}

    def from_matlab(self, file: WeightsFile, stage: int, start: Weights, back: Array) -> Weights:
        """An export holds no decoders, so a layer's decoder keeps its random start."""
        if "T" in start:
            like = {name: w for name, w in start.items() if name != "S"}
            if "W1" in start and "S" in file.variables and file.variables.get("settings.shortcut"):
                like["S"] = np.zeros((len(start["T"]), len(back)))
            return reordered(classifier_weights(file, like), back, W1=1, S=1)
        W, b = ("W1", "b1") if "W1" in start else ("W", "c")  # an autoencoder's, or an RBM's
        filters = file.like(f"W{stage + 1}", start[W])
        biases = file.like(f"b{stage + 1}", start[b])
        return {**start, W: filters if stage else filters[:, back], b: biases}

    def takes(self, settings: Settings) -> bool:
        in_use = {setting.name: settings[setting] for setting in settings.in_use()}
        return in_use.get("layers") == "sparse" or in_use.get("decoder") == "separate"
