"""The UFLDL exercises on the sparse autoencoder."""

from dataclasses import replace
from typing import Any

from uflviz.data.dataset import Recipe
from uflviz.methods.autoencoder.assignment import ASSIGNMENTS
from uflviz.methods.autoencoder.matlab import AutoencoderFormat
from uflviz.methods.autoencoder.settings import (
    BETA,
    INPUTS,
    RHO,
    decay_for,
)
from uflviz.methods.autoencoder.stage import (
    SparseAutoencoder,
)
from uflviz.methods.autoencoder.verdict import sparse_verdict
from uflviz.methods.shared.reconstruction import RECONSTRUCTIONS
from uflviz.training.common_settings import EXAMPLES, HIDDEN, LAMBDA, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.settings import Setting, Settings


def _steeper(iterations: int) -> tuple[Setting[Any], ...]:
    """Return settings with smaller rates, for inputs that vary more than the exercise's patches."""
    return optimiser_settings(
        "lbfgs", adam_rate=5e-3, sgd_rate=0.5, batches=5000, iterations=iterations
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


SPARSE = Experiment(
    name="sparse-autoencoder",
    title="Sparse autoencoder",
    summary="Keep each unit inactive most of the time, and the filters become edge detectors.",
    order=10,
    settings=(
        BETA,
        replace(LAMBDA, for_data=decay_for),
        RHO,
        HIDDEN,
        INPUTS,
        PATCH,
        EXAMPLES,
        *optimiser_settings("lbfgs", adam_rate=1e-2, sgd_rate=1.0, batches=20_000, iterations=400),
    ),
    presets=(
        Preset("exercise", "The UFLDL exercise: photo patches"),
        Preset(
            "digits",
            "196 units on MNIST digits",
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
            "Colour patches, with a linear decoder",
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
    verdict=sparse_verdict,
    matlab=AutoencoderFormat(),
    assignments=ASSIGNMENTS,
    explanation=Explanation(
        idea="The network learns to reconstruct each patch from its hidden units. A penalty "
        "keeps each unit's average activity near a small value ρ, so only a few units can "
        "describe any one patch. For photos, the features that do this best are edges. Each "
        "tile shows the input that activates its unit most.",
        look_for="The filters start as noise and become edges, each with its own position and "
        "angle, like the simple cells of the visual cortex. Drag β to 0 to see what they "
        "owe to sparsity. If you raise λ, the weights of some units shrink to zero.",
        source="Ng, Sparse Autoencoder, CS294A lecture notes, and the UFLDL tutorial's exercises "
        "Sparse Autoencoder, Vectorization and Learning Color Features.",
    ),
    lessons=(
        Lesson(
            "What happens without the sparsity penalty?",
            "The cost ends lower, but hardly any filter is an edge. Any mixture of the leading "
            "principal components reconstructs equally well, so nothing makes the units learn "
            "separate features.",
            {"beta": 0},
            lambda seen, sparse: (
                seen["edge_detectors"] <= 5 < 20 <= sparse["edge_detectors"]
                and seen["cost"] < sparse["cost"]
            ),
            contrast={},
            evidence={"edge_detectors": "Edge detectors", "cost": "Final cost"},
            predictions=(
                "Most filters still become edges.",
                "Hardly any filter becomes an edge.",
                "The network cannot learn to reconstruct.",
            ),
            right=1,
        ),
        Lesson(
            "How do the filters change if the photos are not whitened?",
            "They become broad and blurred. In raw photos, slow changes of brightness hold most "
            "of the variance. Whitening gives every scale the same variance, so that fine "
            "edges matter too.",
            {"inputs": "unwhitened"},
            lambda seen, white: seen["smoothness"] > white["smoothness"] + 0.02,
            contrast={},
            evidence={"smoothness": "Smoothness of the filters"},
            predictions=(
                "They become broader and smoother.",
                "They become finer and sharper.",
                "They stay the same.",
            ),
            right=0,
        ),
    ),
    contender={},
    group="Autoencoders",
    exercise="UFLDL: Sparse Autoencoder",
    suggestions=(
        Suggestion(
            "Drag β to 0", {"beta": 0}, "Remove the sparsity penalty, and watch the filters."
        ),
        Suggestion("Put β back to 3", {"beta": 3}, "Restore the sparsity penalty."),
    ),
)
