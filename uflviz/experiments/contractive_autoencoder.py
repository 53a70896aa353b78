"""Rifai et al.'s contractive autoencoder: a code that small changes of the input do not move."""

from uflviz.data.dataset import Recipe
from uflviz.training.autoencoder import CONTRACTION, ContractiveAutoencoder
from uflviz.training.autoencoder_views import JACOBIAN, RECONSTRUCTIONS, UNIT_BY_UNIT
from uflviz.training.common_settings import EXAMPLES, HIDDEN, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.minibatch import optimiser_settings

_BRIEF = {"hidden": 196, "iterations": 2000}

EXPERIMENT = Experiment(
    name="contractive-autoencoder",
    title="Contractive autoencoder",
    summary="Charge the code for every twitch, and it keeps only the ways in which digits vary.",
    order=22,
    settings=(
        CONTRACTION,
        HIDDEN.at(256),
        PATCH.at(0),
        EXAMPLES.at(60_000),
        *optimiser_settings("sgd", adam_rate=2e-2, sgd_rate=0.2, batches=6000, iterations=200),
    ),
    presets=(Preset("digits", "256 tied units on MNIST"),),
    recipe=lambda settings: Recipe("digits", "unit", settings[PATCH], settings[EXAMPLES]),
    stages=lambda settings: [ContractiveAutoencoder(settings[HIDDEN])],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    views=(RECONSTRUCTIONS, JACOBIAN),
    walks=(UNIT_BY_UNIT,),
    explanation=Explanation(
        idea="The Jacobian says how much each unit moves when each pixel does. Its squared norm is "
        "added to the cost, so the code would like to ignore the input, while the reconstruction "
        "needs it to tell digits apart. It stays sensitive only where the data really varies.",
        look_for="As the weight rises, the Jacobian's norm falls, more units sit at 0 or 1, and "
        "fewer singular values matter. The leading directions bend and shift the digit.",
        source="Rifai, Vincent, Muller, Glorot and Bengio, Contractive Auto-Encoders: Explicit "
        "Invariance During Feature Extraction, ICML 2011.",
    ),
    lessons=(
        Lesson(
            "What does the penalty buy?",
            "Without it the reconstructions are closer, but the code is far more sensitive to the "
            "input, and the filters are grainier.",
            _BRIEF | {"contraction": 0},
            lambda seen, held: (
                seen["jacobian_norm"] > 1.5 * held["jacobian_norm"]
                and seen["smoothness"] < held["smoothness"]
            ),
            contrast=_BRIEF,
            slow=True,
        ),
        Lesson(
            "How does a unit stop listening?",
            "By saturating: where a sigmoid is flat, its row of the Jacobian vanishes. A heavy "
            "penalty leaves many more units at 0 or 1.",
            _BRIEF | {"contraction": 1},
            lambda seen, free: seen["saturated"] > free["saturated"] + 0.2,
            contrast=_BRIEF | {"contraction": 0},
            slow=True,
        ),
    ),
)
