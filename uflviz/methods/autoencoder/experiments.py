"""The sparse (Ng), denoising (Vincent et al.) and contractive (Rifai et al.) autoencoders."""

from dataclasses import replace
from typing import Any

from uflviz.data.dataset import Dataset, Recipe
from uflviz.methods.autoencoder.assignment import ASSIGNMENTS
from uflviz.methods.autoencoder.matlab import AutoencoderFormat
from uflviz.methods.autoencoder.stage import (
    BETA,
    CONTRACTION,
    DECODER,
    RHO,
    ContractiveAutoencoder,
    DenoisingAutoencoder,
    SparseAutoencoder,
)
from uflviz.methods.autoencoder.verdict import contractive_verdict, sparse_verdict
from uflviz.methods.autoencoder.views import JACOBIAN
from uflviz.methods.shared.corruption import CORRUPTION, NOISE, noise_at
from uflviz.methods.shared.reconstruction import RECONSTRUCTIONS, reconstruction_verdict
from uflviz.optim.curvature import total_variance
from uflviz.training.common_settings import EXAMPLES, HIDDEN, LAMBDA, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.kinds import Choice
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.settings import Setting, Settings

INPUTS = Setting(
    "inputs",
    Choice(("whitened", "unwhitened", "colour", "digits")),
    "whitened",
    "Whitened patches give fine edges, and unwhitened ones give coarse edges. Colour "
    "patches add colours, and digits give pen strokes.",
    label="Kind of input",
)


def _decay_for(data: Dataset, settings: Settings) -> float:
    """Return lambda. Signals and records may vary so little that the exercise's kills all units."""
    if data.layout.kind == "picture":
        return LAMBDA.default
    return _scaled(LAMBDA.default, total_variance(data.train.x) / 2, least=1e-6)


def _contraction_for(data: Dataset, settings: Settings) -> float:
    """Return a weight that leaves the units reason to respond to data that varies little."""
    return _scaled(CONTRACTION.default, total_variance(data.train.x) / 5, least=1e-3)


def _scaled(default: float, factor: float, least: float) -> float:
    """Return the default, or a round number below it if the factor is under 1."""
    return max(least, float(f"{default * min(1, factor):.1g}"))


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
        replace(LAMBDA, for_data=_decay_for),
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

_BRIEF_DENOISING = {"hidden": 196, "iterations": 900}

DENOISING = Experiment(
    name="denoising-autoencoder",
    title="Denoising autoencoder",
    summary="Learn to restore corrupted digits, and the filters become pen strokes.",
    order=20,
    settings=(
        noise_at(0.5),
        CORRUPTION,
        HIDDEN.at(256),
        DECODER,
        PATCH.at(0),
        EXAMPLES.at(60_000),
        *optimiser_settings(
            "sgd", adam_rate=2e-2, sgd_rate=1.0, batches=1800, iterations=None, batch=200
        ),
    ),
    presets=(
        Preset("masking", "Half of the pixels set to 0"),
        Preset("gaussian", "Gaussian noise on every pixel", (CORRUPTION.at("gaussian"),)),
        Preset(
            "salt-and-pepper",
            "Salt-and-pepper noise",
            (CORRUPTION.at("salt-and-pepper"), NOISE.at(0.25)),
        ),
    ),
    recipe=lambda settings: Recipe("digits", "unit", settings[PATCH], settings[EXAMPLES]),
    stages=lambda settings: [DenoisingAutoencoder(settings[HIDDEN], settings[DECODER] == "tied")],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    views=(RECONSTRUCTIONS,),
    verdict=reconstruction_verdict,
    matlab=AutoencoderFormat(),
    explanation=Explanation(
        idea="The autoencoder is given a corrupted digit, and its output is compared with the "
        "clean one. Copying the input is then not enough. To fill in a missing pixel, the "
        "units must learn which pixels occur together. There is no sparsity penalty and no "
        "weight decay.",
        look_for="With a noise level of 0, the filters are noisy. At 0.5 they are strokes and "
        "spots, and near 0.9 they grow into whole digits.",
        source="Vincent, Larochelle, Bengio and Manzagol, Extracting and Composing Robust Features "
        "with Denoising Autoencoders, ICML 2008.",
    ),
    lessons=(
        Lesson(
            "What does the autoencoder learn if there is no noise?",
            "It copies the digits almost perfectly, but its filters are noisy. With nothing to "
            "repair, any code that preserves the pixels is good enough.",
            _BRIEF_DENOISING | {"noise": 0},
            lambda seen, noisy: (
                seen["smoothness"] < noisy["smoothness"] - 0.05 and seen["cost"] < noisy["cost"]
            ),
            contrast=_BRIEF_DENOISING,
            slow=True,
            evidence={"smoothness": "Smoothness of the filters", "cost": "Final cost"},
            predictions=(
                "It has a lower cost, and cleaner filters.",
                "It has a lower cost, but noisier filters.",
                "It has a higher cost.",
            ),
            right=1,
        ),
        Lesson(
            "What happens if 90% of the pixels are hidden?",
            "A tenth of the pixels shows only the rough shape of a digit. So the filters grow "
            "into broad parts of digits, and the restored digits are blurred.",
            _BRIEF_DENOISING | {"noise": 0.9},
            lambda seen, mild: (
                seen["smoothness"] > mild["smoothness"] and seen["cost"] > mild["cost"]
            ),
            contrast=_BRIEF_DENOISING | {"noise": 0.2},
            slow=True,
            evidence={"smoothness": "Smoothness of the filters", "cost": "Final cost"},
            predictions=(
                "The filters shrink to single pixels.",
                "The filters stay random.",
                "The filters become larger and smoother.",
            ),
            right=2,
        ),
    ),
    group="Autoencoders",
    exercise="Vincent and others, 2008",
    suggestions=(
        Suggestion(
            "Drag the noise to 0.9",
            {"noise": 0.9},
            "Corrupt nearly the whole input, and watch the filters grow.",
        ),
        Suggestion("Drag the noise to 0", {"noise": 0}, "Remove the noise, and watch the filters."),
    ),
)

_BRIEF_CONTRACTIVE = {"hidden": 196, "iterations": 600}

CONTRACTIVE = Experiment(
    name="contractive-autoencoder",
    title="Contractive autoencoder",
    summary="Penalise codes that change when the input changes slightly.",
    order=22,
    settings=(
        replace(CONTRACTION, for_data=_contraction_for),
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
            _BRIEF_CONTRACTIVE | {"contraction": 0},
            lambda seen, held: (
                seen["jacobian_norm"] > 1.5 * held["jacobian_norm"]
                and seen["smoothness"] < held["smoothness"]
            ),
            contrast=_BRIEF_CONTRACTIVE,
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
            _BRIEF_CONTRACTIVE | {"contraction": 1},
            lambda seen, free: seen["saturated"] > free["saturated"] + 0.2,
            contrast=_BRIEF_CONTRACTIVE | {"contraction": 0},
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

EXPERIMENTS = (SPARSE, DENOISING, CONTRACTIVE)
