"""The experiment on the denoising autoencoder (Vincent et al. 2008)."""

from uflviz.data.dataset import Recipe
from uflviz.methods.autoencoder.matlab import AutoencoderFormat
from uflviz.methods.autoencoder.settings import (
    DECODER,
)
from uflviz.methods.autoencoder.stage import (
    DenoisingAutoencoder,
)
from uflviz.methods.shared.corruption import CORRUPTION, NOISE, noise_at
from uflviz.methods.shared.reconstruction import RECONSTRUCTIONS, reconstruction_verdict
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

_BRIEF = {"hidden": 196, "iterations": 900}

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
        Preset("masking", "Half of the pixels masked"),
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
            _BRIEF | {"noise": 0},
            lambda seen, noisy: (
                seen["smoothness"] < noisy["smoothness"] - 0.05 and seen["cost"] < noisy["cost"]
            ),
            contrast=_BRIEF,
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
            _BRIEF | {"noise": 0.9},
            lambda seen, mild: (
                seen["smoothness"] > mild["smoothness"] and seen["cost"] > mild["cost"]
            ),
            contrast=_BRIEF | {"noise": 0.2},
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
