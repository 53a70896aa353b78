"""Vincent et al.'s denoising autoencoder: restore what noise has destroyed."""

from uflviz.data.dataset import Recipe
from uflviz.training.autoencoder import CORRUPTION, DECODER, NOISE, DenoisingAutoencoder
from uflviz.training.autoencoder_views import RECONSTRUCTIONS, UNIT_BY_UNIT
from uflviz.training.common_settings import EXAMPLES, HIDDEN, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset
from uflviz.training.minibatch import optimiser_settings

_BRIEF = {"hidden": 196, "iterations": 3000}

EXPERIMENT = Experiment(
    name="denoising-autoencoder",
    title="Denoising autoencoder",
    summary="Spoil each digit and ask for the clean one back, and the filters become pen strokes.",
    order=20,
    settings=(
        NOISE,
        CORRUPTION,
        HIDDEN.at(256),
        DECODER,
        PATCH.at(0),
        EXAMPLES.at(60_000),
        *optimiser_settings("sgd", adam_rate=2e-2, sgd_rate=0.3, batches=6000, iterations=None),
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
    walks=(UNIT_BY_UNIT,),
    explanation=Explanation(
        idea="The autoencoder sees a corrupted digit, and is scored against the clean one. Copying "
        "pixels no longer pays: to fill in a missing pixel, a unit must know which pixels go "
        "together. Nothing else restrains the network, neither sparsity nor weight decay.",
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
            _BRIEF | {"noise": 0},
            lambda seen, noisy: (
                seen["smoothness"] < noisy["smoothness"] - 0.05 and seen["cost"] < noisy["cost"]
            ),
            contrast=_BRIEF,
            slow=True,
        ),
        Lesson(
            "What if almost everything is hidden?",
            "From a tenth of the pixels only the rough shape can be guessed, so the filters grow "
            "into broad parts of digits, and the restored digits blur.",
            _BRIEF | {"noise": 0.9},
            lambda seen, mild: (
                seen["smoothness"] > mild["smoothness"] and seen["cost"] > mild["cost"]
            ),
            contrast=_BRIEF | {"noise": 0.2},
            slow=True,
        ),
    ),
)
