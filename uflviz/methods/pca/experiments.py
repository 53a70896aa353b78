"""PCA and whitening: what the second-order statistics of photos hold, and what they do not."""

from dataclasses import replace
from functools import partial

from uflviz.data.dataset import Recipe
from uflviz.methods.pca.matlab import PcaFormat
from uflviz.methods.pca.stage import COMPONENTS, EPSILON, OUTPUTS, OWN_MEAN, Pca
from uflviz.methods.pca.verdict import verdict
from uflviz.methods.pca.views import VIEWS
from uflviz.methods.shared.synthesis_walkthroughs import WALKTHROUGHS, network
from uflviz.training.common_settings import EXAMPLES, ITERATIONS, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.kinds import Count

# Accepted, so that one command line suits every experiment. The window does not show it.
_ITERATIONS = replace(ITERATIONS.at(1), help="PCA is solved at once.").only_when(OUTPUTS)
_EXAMPLES = replace(
    EXAMPLES.at(0),
    kind=Count(0, 10_000_000, zero="auto"),
    help="How many patches to cut, or the most whole examples to use. 0 cuts 10,000 patches, "
    "and uses all whole examples.",
)

PCA = Experiment(
    name="pca",
    title="PCA and whitening",
    summary="Find the directions of greatest variance. In photos they are waves, not edges.",
    order=66,
    settings=(COMPONENTS, EPSILON, OUTPUTS, PATCH.at(12), _EXAMPLES, OWN_MEAN, _ITERATIONS),
    presets=(
        Preset("exercise", "The UFLDL exercise: principal components"),
        Preset(
            "zca",
            "The filters of ZCA whitening",
            (OUTPUTS.at("zca"), PATCH.at(8)),
        ),
    ),
    recipe=lambda settings: Recipe("photos", "centred", settings[PATCH], settings[_EXAMPLES]),
    stages=lambda settings: [Pca()],
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.CLOSED_FORM}),
    matlab=PcaFormat(),
    verdict=verdict,
    views=VIEWS,
    network=partial(network, title="Components", noun="PC"),
    walkthroughs=WALKTHROUGHS,
    explanation=Explanation(
        idea="Neighbouring pixels are similar, so patches vary much more in some directions than "
        "in others. PCA finds those directions, which are the eigenvectors of the "
        "covariance matrix, and keeps the k with the largest variance. Whitening then "
        "divides each coefficient by √(variance + ε), so that all have about the same "
        "variance. ZCA whitening turns the result back into pixels.",
        look_for="The components are waves that cover the whole patch, from coarse to fine. There "
        "are no small edges, because the covariance of two pixels depends on their distance "
        "and not on their position. Every patch uses all k components, whereas sparse "
        "coding picks a few bases for each patch.",
        source="The UFLDL tutorial (Ng and others), exercise “PCA and Whitening”.",
    ),
    lessons=(
        Lesson(
            "How much of the variance do 20 of the 144 components hold?",
            "They hold over three quarters of it, so patches made from them are only a little "
            "blurred.",
            {"hidden": 20},
            lambda seen, _: seen["variance_kept"] > 0.75,
            evidence={"variance_kept": "Share of the variance kept"},
            predictions=(
                "About a seventh, which is 20 in 144.",
                "About half.",
                "Over three quarters.",
            ),
            right=2,
        ),
        Lesson(
            "What does ε do to whitening?",
            "With a tiny ε, every component gets a variance near 1, even those that are mostly "
            "noise. With ε = 0.1, the weak components stay weak.",
            {"epsilon": 1e-5},
            lambda seen, usual: seen["whitened_variance"] > 0.95 > 0.5 > usual["whitened_variance"],
            preset="zca",
            contrast={"epsilon": 0.1},
            evidence={"whitened_variance": "Mean variance after whitening"},
            predictions=(
                "A larger ε gives the whitened data less variance.",
                "A larger ε gives the whitened data more variance.",
            ),
            right=0,
        ),
    ),
    contender={"hidden": 25},  # as many as the autoencoder has units
    group="Other ways to learn features",
    exercise="UFLDL: PCA and Whitening",
    scores={"variance_kept": 1},
    suggestions=(
        Suggestion(
            "Keep 10 components",
            {"hidden": 10},
            "Keep only the first components, and watch the reconstruction.",
        ),
        Suggestion("Keep 99% of the variance", {"hidden": 0}, "Go back to the exercise's choice."),
    ),
)

EXPERIMENTS = (PCA,)
