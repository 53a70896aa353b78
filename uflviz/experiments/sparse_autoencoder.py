"""The first UFLDL exercise: a sparse autoencoder finds edges in photos and strokes in digits."""

from typing import Any

from uflviz.data.dataset import Recipe
from uflviz.training.autoencoder_views import RECONSTRUCTIONS, UNIT_BY_UNIT
from uflviz.training.common_settings import EXAMPLES, HIDDEN, LAMBDA, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Choice
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.settings import Setting, Settings
from uflviz.training.sparse_autoencoder import BETA, RHO, SparseAutoencoder

INPUTS = Setting(
    "inputs",
    Choice(("whitened", "unwhitened", "colour", "digits")),
    "whitened",
    "Whitened patches give fine edges, unwhitened coarse ones, colour adds hues, digits strokes.",
)


def _steeper(iterations: int) -> tuple[Setting[Any], ...]:
    """Digits and colours vary far more than the exercise's patches, and need smaller rates."""
    return optimiser_settings(
        "lbfgs", adam_rate=5e-3, sgd_rate=0.1, batches=5000, iterations=iterations
    )


def recipe(settings: Settings) -> Recipe:
    patch, count = settings[PATCH], settings[EXAMPLES]
    if settings[INPUTS] == "digits":
        return Recipe("digits", "unit", patch, count)
    if settings[INPUTS] == "colour":
        return Recipe("photos", "zca", patch, count, colour=True)
    return Recipe("photos", "squash", patch, count, whiten=settings[INPUTS] == "whitened")


def stages(settings: Settings) -> list[SparseAutoencoder]:
    """ZCA's outputs have no bounds, so only a linear decoder can reach them."""
    return [SparseAutoencoder(settings[HIDDEN], linear=settings[INPUTS] == "colour")]


EXPERIMENT = Experiment(
    name="sparse-autoencoder",
    title="Sparse autoencoder",
    summary="Ask each unit to stay mostly silent, and noise turns into edge detectors.",
    order=10,
    settings=(
        BETA,
        LAMBDA,
        RHO,
        HIDDEN,
        INPUTS,
        PATCH,
        EXAMPLES,
        *optimiser_settings("lbfgs", adam_rate=1e-2, sgd_rate=1.0, batches=20_000, iterations=400),
    ),
    presets=(
        Preset("exercise", "25 units on 10,000 whitened patches of 8 × 8"),
        Preset(
            "digits",
            "196 units on 10,000 MNIST digits",
            (
                INPUTS.at("digits"),
                PATCH.at(0),
                HIDDEN.at(196),
                RHO.at(0.1),
                LAMBDA.at(3e-3),
                *_steeper(400),
            ),
        ),
        Preset(
            "colour",
            "400 units and a linear decoder, on ZCA-whitened colour patches",
            (
                INPUTS.at("colour"),
                HIDDEN.at(400),
                RHO.at(0.035),
                LAMBDA.at(1e-3),  # the exercise's 0.003 flattens half the filters on our photos
                BETA.at(5.0),
                EXAMPLES.at(20_000),
                *_steeper(150),
            ),
        ),
    ),
    recipe=recipe,
    stages=stages,
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.LEARNS_EDGES}),
    views=(RECONSTRUCTIONS,),
    walks=(UNIT_BY_UNIT,),
    explanation=Explanation(
        idea="The network must rebuild each patch from its hidden units, while each unit is active "
        "only a share ρ of the time. A patch then has to be told with very few units, and the "
        "best few words for photos are edges. Each tile is the input that excites its unit most.",
        look_for="Noise turns into edges, each with its own place and angle, like the simple cells "
        "of the visual cortex. Drag β to 0 and they dissolve; raise λ and units die.",
        source="Ng, Sparse Autoencoder, CS294A lecture notes, and the UFLDL tutorial's exercises "
        "Sparse Autoencoder, Vectorization and Learning Color Features.",
    ),
    lessons=(
        Lesson(
            "What if nothing asks for sparsity?",
            "The cost ends lower, but hardly any filter is an edge. Any mixture of the leading "
            "principal components reconstructs equally well, so the units have no reason to part.",
            {"beta": 0},
            lambda seen, sparse: (
                seen["edge_detectors"] <= 5 < 20 <= sparse["edge_detectors"]
                and seen["cost"] < sparse["cost"]
            ),
            contrast={},
        ),
        Lesson(
            "Why whiten?",
            "In raw photos, slow changes of brightness hold most of the variance, so the filters "
            "are broad and blurred. Whitening evens out the scales, and fine edges count too.",
            {"inputs": "unwhitened"},
            lambda seen, white: seen["smoothness"] > white["smoothness"] + 0.02,
            contrast={},
        ),
    ),
    kills=(LAMBDA, BETA),
    sparsifies=(BETA,),
    contender={},
)
