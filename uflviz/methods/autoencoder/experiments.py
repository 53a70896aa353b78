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
from uflviz.optim.curvature import total_variance
from uflviz.training.common_settings import EXAMPLES, HIDDEN, LAMBDA, PATCH
from uflviz.training.corruption import CORRUPTION, NOISE, noise_at
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.kinds import Choice
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.reconstruction import RECONSTRUCTIONS, reconstruction_verdict
from uflviz.training.settings import Setting, Settings

INPUTS = Setting(
    "inputs",
    Choice(("whitened", "unwhitened", "colour", "digits")),
    "whitened",
    "Whitened patches give fine edges, unwhitened coarse ones, colour adds hues, digits strokes.",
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
    summary="Keep each unit inactive most of the time, and its filter becomes an edge detector.",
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
    verdict=sparse_verdict,
    matlab=AutoencoderFormat(),
    assignments=ASSIGNMENTS,
    explanation=Explanation(
        idea="The network must rebuild each patch from its hidden units, while each unit is active "
        "only a share ρ of the time. Each patch must then be made of very few units, and for "
        "photos, edges do that best. Each tile is the input that excites its unit most.",
        look_for="Noise turns into edges, each with its own place and angle, like the simple cells "
        "of the visual cortex. Drag β to 0 and they dissolve; raise λ and units die.",
        source="Ng, Sparse Autoencoder, CS294A lecture notes, and the UFLDL tutorial's exercises "
        "Sparse Autoencoder, Vectorization and Learning Color Features.",
    ),
    lessons=(
        Lesson(
            "What if nothing asks for sparsity?",
            "The cost ends lower, but hardly any filter is an edge. Any mixture of the leading "
            "principal components reconstructs equally well, so the units do not specialise.",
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
    contender={},
)

_BRIEF_DENOISING = {"hidden": 196, "iterations": 900}

DENOISING = Experiment(
    name="denoising-autoencoder",
    title="Denoising autoencoder",
    summary="Restore digits from corrupted copies, and the filters become blobs and strokes.",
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
        Preset("masking", "Half of the pixels are blanked"),
        Preset("gaussian", "Gaussian noise of deviation 0.5", (CORRUPTION.at("gaussian"),)),
        Preset(
            "salt-and-pepper",
            "A quarter of the pixels are set to black or white",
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
        idea="The autoencoder sees a corrupted digit, and is scored against the clean one. Copying "
        "pixels no longer works: to fill in a missing pixel, a unit must know which pixels go "
        "together. There is no other penalty: neither sparsity nor weight decay.",
        look_for="Drag the noise to 0, and the filters turn grainy. At 0.5 they are strokes and "
        "blobs, and toward 0.9 they grow into whole digits.",
        source="Vincent, Larochelle, Bengio and Manzagol, Extracting and Composing Robust Features "
        "with Denoising Autoencoders, ICML 2008.",
    ),
    lessons=(
        Lesson(
            "What if there is no noise?",
            "The digits are copied almost perfectly, yet the filters are grainy: with nothing to "
            "repair, any code that keeps the pixels will do.",
            _BRIEF_DENOISING | {"noise": 0},
            lambda seen, noisy: (
                seen["smoothness"] < noisy["smoothness"] - 0.05 and seen["cost"] < noisy["cost"]
            ),
            contrast=_BRIEF_DENOISING,
            slow=True,
        ),
        Lesson(
            "What if almost everything is hidden?",
            "From a tenth of the pixels only the rough shape can be guessed, so the filters grow "
            "into broad parts of digits, and the restored digits blur.",
            _BRIEF_DENOISING | {"noise": 0.9},
            lambda seen, mild: (
                seen["smoothness"] > mild["smoothness"] and seen["cost"] > mild["cost"]
            ),
            contrast=_BRIEF_DENOISING | {"noise": 0.2},
            slow=True,
        ),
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
    presets=(Preset("digits", "256 tied units on MNIST"),),
    recipe=lambda settings: Recipe("digits", "unit", settings[PATCH], settings[EXAMPLES]),
    stages=lambda settings: [ContractiveAutoencoder(settings[HIDDEN])],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    views=(RECONSTRUCTIONS, JACOBIAN),
    verdict=contractive_verdict,
    matlab=AutoencoderFormat(),
    explanation=Explanation(
        idea="The Jacobian says how much each unit moves when each pixel does. Its squared norm is "
        "added to the cost, which favours codes that ignore the input, while the reconstruction "
        "needs codes that tell digits apart. They stay sensitive only where the data varies.",
        look_for="As the weight rises, the Jacobian's norm falls, more units sit at 0 or 1, and "
        "fewer singular values matter. The leading directions bend and shift the digit.",
        source="Rifai, Vincent, Muller, Glorot and Bengio, Contractive Auto-Encoders: Explicit "
        "Invariance During Feature Extraction, ICML 2011.",
    ),
    lessons=(
        Lesson(
            "What does the penalty do?",
            "Without it the reconstructions are closer, but the code is far more sensitive to the "
            "input, and the filters are grainier.",
            _BRIEF_CONTRACTIVE | {"contraction": 0},
            lambda seen, held: (
                seen["jacobian_norm"] > 1.5 * held["jacobian_norm"]
                and seen["smoothness"] < held["smoothness"]
            ),
            contrast=_BRIEF_CONTRACTIVE,
            slow=True,
        ),
        Lesson(
            "How does a unit become insensitive?",
            "By saturating: where a sigmoid is flat, its row of the Jacobian vanishes. A heavy "
            "penalty leaves many more units at 0 or 1.",
            _BRIEF_CONTRACTIVE | {"contraction": 1},
            lambda seen, free: seen["saturated"] > free["saturated"] + 0.2,
            contrast=_BRIEF_CONTRACTIVE | {"contraction": 0},
            slow=True,
        ),
    ),
)

EXPERIMENTS = (SPARSE, DENOISING, CONTRACTIVE)
