"""Masci et al.'s convolutional autoencoder, with the four conditions of their study of kernels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from uflviz.data.dataset import Dataset, Recipe
from uflviz.layers.convolution import LayerSize
from uflviz.methods.convolutional.matlab import ConvolutionalFormat
from uflviz.methods.convolutional.stage import KERNEL, POOL, Convolutional
from uflviz.methods.convolutional.views import FEATURE_MAPS, KERNEL_BY_KERNEL, network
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
from uflviz.training.settings import Setting, Settings

_CORRUPTION = replace(CORRUPTION.at("gaussian"), live=False)
_BRIEF = {"examples": 10_000, "iterations": 600}


def _pool_that_fits(data: Dataset, settings: Settings) -> int:
    return max(1, min(3, min(data.layout.shape[:2]) - settings[KERNEL] + 1))


def _optimiser(adam_rate: float) -> Sequence[Setting[Any]]:
    return optimiser_settings(
        "adam", adam_rate=adam_rate, sgd_rate=3e-4, batches=2000, iterations=None, batch=25
    )


def _condition(name: str, description: str, noise: float, pool: int) -> Preset:
    """Return one of the four conditions that the paper compares."""
    own = NOISE.at(noise), _CORRUPTION.at("masking"), POOL.at(pool)
    return Preset(name, description, (*own, *_optimiser(5e-3)))


CONVOLUTIONAL = Experiment(
    name="convolutional-autoencoder",
    title="Convolutional autoencoder",
    summary="Slide small kernels over each digit. Pooling makes them learn parts of strokes.",
    order=24,
    settings=(
        noise_at(0.3),
        _CORRUPTION,
        HIDDEN.at(20),
        KERNEL,
        replace(POOL.at(3), for_data=_pool_that_fits),
        PATCH.at(0),
        EXAMPLES.at(60_000),
        *_optimiser(0.012),
    ),
    presets=(
        Preset("strokes", "3 × 3 pooling, and Gaussian noise"),
        _condition("both", "2 × 2 pooling, and masking noise", noise=0.3, pool=2),
        _condition("plain", "Neither noise nor pooling", noise=0.0, pool=1),
        _condition("noise", "Masking noise, and no pooling", noise=0.5, pool=1),
        _condition("max-pooling", "2 × 2 pooling, and no noise", noise=0.0, pool=2),
    ),
    recipe=lambda settings: Recipe("digits", "unit", settings[PATCH], settings[EXAMPLES]),
    stages=lambda given: [Convolutional([LayerSize(given[HIDDEN], given[KERNEL], given[POOL])])],
    capabilities=frozenset({Capability.RECONSTRUCTS}),
    views=(RECONSTRUCTIONS, FEATURE_MAPS),
    network=network,
    walkthroughs=(KERNEL_BY_KERNEL,),
    verdict=reconstruction_verdict,
    matlab=ConvolutionalFormat(),
    explanation=Explanation(
        idea="Each kernel is applied at every position of the picture, which gives a feature "
        "map. The decoder adds up the same kernels. The maps hold many more numbers than "
        "the picture, so the network could simply copy it. Max-pooling prevents that: it "
        "keeps only one response in each block, and that response must reconstruct the "
        "pixels around it.",
        look_for="Compare the presets. Without pooling or noise, the kernels have no clear shape. "
        "With pooling, they become parts of strokes.",
        source="Masci, Meier, Cireşan and Schmidhuber, Stacked Convolutional Auto-Encoders for "
        "Hierarchical Feature Extraction, ICANN 2011.",
    ),
    lessons=(
        Lesson(
            "What is learned with neither noise nor pooling?",
            "The network learns to copy its input. The error falls almost to zero, and the "
            "kernels have no clear shape.",
            _BRIEF | {"noise": 0, "pool": 1},
            lambda seen, both: seen["cost"] < both["cost"] / 5 and seen["smoothness"] < 0.2,
            contrast=_BRIEF,
            slow=True,
            evidence={"cost": "Final cost", "smoothness": "Smoothness of the filters"},
            predictions=(
                "Strokes, with a high error.",
                "Strokes, with a low error.",
                "Shapeless kernels, with a very low error.",
            ),
            right=2,
        ),
        Lesson(
            "How do larger pooling blocks change the kernels?",
            "They become smoother. Only one response in sixteen is kept, so each must "
            "reconstruct a larger part of the digit.",
            _BRIEF | {"noise": 0, "pool": 4},
            lambda seen, narrow: seen["smoothness"] > narrow["smoothness"] + 0.1,
            contrast=_BRIEF | {"noise": 0, "pool": 2},
            slow=True,
            evidence={"smoothness": "Smoothness of the filters"},
            predictions=("They become smoother.", "They become noisier."),
            right=0,
        ),
    ),
    group="Autoencoders",
    exercise="Masci and others, 2011",
    suggestions=(
        Suggestion(
            "Remove noise and pooling",
            {"noise": 0, "pool": 1},
            "Train again with nothing to prevent copying, and compare the kernels.",
        ),
    ),
)

EXPERIMENTS = (CONVOLUTIONAL,)
