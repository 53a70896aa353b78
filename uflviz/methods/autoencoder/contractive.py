"""The experiment on the contractive autoencoder (Rifai et al. 2011)."""

from dataclasses import replace

from uflviz.data.dataset import Recipe
from uflviz.methods.autoencoder.matlab import AutoencoderFormat
from uflviz.methods.autoencoder.settings import (
    CONTRACTION,
    contraction_for,
)
from uflviz.methods.autoencoder.stage import (
    ContractiveAutoencoder,
)
from uflviz.methods.autoencoder.verdict import contractive_verdict
from uflviz.methods.autoencoder.views import JACOBIAN
from uflviz.methods.shared.reconstruction import RECONSTRUCTIONS
from uflviz.training.common_settings import EXAMPLES, HIDDEN, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.minibatch import optimiser_settings

_BRIEF = {"hidden": 196, "iterations": 600}

CONTRACTIVE = Experiment(
    name="contractive-autoencoder",
    title="Contractive autoencoder",
    summary="Penalise codes that change when the input changes slightly.",
    order=22,
    settings=(
        replace(CONTRACTION, for_data=contraction_for),
        HIDDEN.at(256),
        PATCH.at(0),
        EXAMPLES.at(60_000),
        *optimiser_settings(
            "sgd", adam_rate=2e-2, sgd_rate=1.0, batches=1800, iterations=200, batch=200
        ),
    ),
    presets=(Preset("digits", "256 units on MNIST digits"),),
    recipe=lambda settings: Recipe("digits", "unit", settings[PATCH], settings[EXAMPLES]),
    stages=lambda settings: [ContractiveAutoencoder(settings[HIDDEN])],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    views=(RECONSTRUCTIONS, JACOBIAN),
    verdict=contractive_verdict,
    matlab=AutoencoderFormat(),
    explanation=Explanation(
        idea="The Jacobian measures how much each unit changes when each pixel changes. Its "
        "squared norm is added to the cost, which makes the code less sensitive to the "
        "input. But the reconstruction needs a code that tells digits apart. So the code "
        "stays sensitive only in the directions in which the data varies.",
        look_for="As λ rises, the norm of the Jacobian falls, and more units stay near 0 or 1. The "
        "Analysis tab shows the directions to which the code is most sensitive: they bend "
        "and shift the digit.",
        source="Rifai, Vincent, Muller, Glorot and Bengio, Contractive Auto-Encoders: Explicit "
        "Invariance During Feature Extraction, ICML 2011.",
    ),
    lessons=(
        Lesson(
            "What changes without the contraction penalty?",
            "The code is much more sensitive to the input, and the filters are noisier. In "
            "return, the reconstructions are closer to the input.",
            _BRIEF | {"contraction": 0},
            lambda seen, held: (
                seen["jacobian_norm"] > 1.5 * held["jacobian_norm"]
                and seen["smoothness"] < held["smoothness"]
            ),
            contrast=_BRIEF,
            slow=True,
            evidence={
                "jacobian_norm": "Norm of the Jacobian",
                "smoothness": "Smoothness of the filters",
            },
            predictions=(
                "The code is more sensitive to the input.",
                "The code is less sensitive to the input.",
                "Nothing changes.",
            ),
            right=0,
            curve="jacobian_norm",
        ),
        Lesson(
            "How does a unit become insensitive to its input?",
            "It saturates. Where a sigmoid is flat, the unit's row of the Jacobian is near "
            "zero. A heavy penalty leaves many more units near 0 or 1.",
            _BRIEF | {"contraction": 1},
            lambda seen, free: seen["saturated"] > free["saturated"] + 0.2,
            contrast=_BRIEF | {"contraction": 0},
            slow=True,
            evidence={"saturated": "Share of activations near 0 or 1"},
            predictions=("Its activation stays near 0.5.", "Its activation stays near 0 or 1."),
            right=1,
            curve="saturated",
        ),
    ),
    group="Autoencoders",
    exercise="Rifai and others, 2011",
    suggestions=(
        Suggestion(
            "Drag λ to 5",
            {"contraction": 5},
            "Raise the penalty, and watch the filters and the reconstruction.",
        ),
        Suggestion("Drag λ to 0", {"contraction": 0}, "Remove the penalty, and watch the filters."),
    ),
)
