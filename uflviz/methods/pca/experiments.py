"""PCA and whitening: what the second-order statistics of photos hold, and what they do not."""

from dataclasses import replace
from functools import partial

from uflviz.data.dataset import Recipe
from uflviz.methods.pca.matlab import PcaFormat
from uflviz.methods.pca.stage import COMPONENTS, EPSILON, OUTPUTS, OWN_MEAN, Pca
from uflviz.methods.pca.verdict import verdict
from uflviz.methods.pca.views import VIEWS
from uflviz.methods.synthesis_walkthroughs import WALKTHROUGHS, network
from uflviz.training.common_settings import EXAMPLES, ITERATIONS, PATCH
from uflviz.training.experiment import Capability, Experiment, Explanation, Lesson, Preset

# Accepted, so that one command line suits every experiment. The window does not show it.
_ITERATIONS = replace(ITERATIONS.at(1), help="PCA is solved at once.").only_when(OUTPUTS)

PCA = Experiment(
    name="pca",
    title="PCA and whitening",
    summary="Keep the directions of most variance, and get waves where the others find edges.",
    order=66,
    settings=(COMPONENTS, EPSILON, OUTPUTS, PATCH.at(12), EXAMPLES, OWN_MEAN, _ITERATIONS),
    presets=(
        Preset("exercise", "the components of 10,000 unwhitened patches of 12 × 12"),
        Preset(
            "zca",
            "the filters that whiten 8 × 8 patches: a centre and its surround",
            (OUTPUTS.at("zca"), PATCH.at(8)),
        ),
    ),
    recipe=lambda settings: Recipe("photos", "centred", settings[PATCH], settings[EXAMPLES]),
    stages=lambda settings: [Pca()],
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.CLOSED_FORM}),
    matlab=PcaFormat(),
    verdict=verdict,
    views=VIEWS,
    network=partial(network, title="Components", noun="PC"),
    walkthroughs=WALKTHROUGHS,
    explanation=Explanation(
        idea="Neighbouring pixels are alike, so patches vary far more in some directions than in "
        "others. PCA finds those directions, the eigenvectors of the covariance, and keeps the k "
        "strongest. Whitening then divides each coefficient by √(variance + ε), so that all count "
        "about equally; ZCA turns the result back into pixels.",
        look_for="Waves that cover the whole patch, from coarse to fine, and no small edges: the "
        "covariance of two pixels depends on their distance, and not on their place. Every patch "
        "uses all k components, where sparse coding picks a few bases for each.",
        source="The UFLDL tutorial (Ng and others), exercise “PCA and Whitening”.",
    ),
    lessons=(
        Lesson(
            "How much of a patch do 20 of its 144 components hold?",
            "Over three quarters of the variance: the reduced patches are only a little blurred.",
            {"hidden": 20},
            lambda seen, _: seen["variance_kept"] > 0.75,
        ),
        Lesson(
            "What does ε do to whitening?",
            "With ε tiny, every component is lifted to a variance near 1, the noisy ones too, and "
            "the dark ring round each filter's dot deepens. At 0.1 most components stay faint.",
            {"epsilon": 1e-5},
            lambda seen, usual: seen["whitened_variance"] > 0.95 > 0.5 > usual["whitened_variance"],
            preset="zca",
            contrast={"epsilon": 0.1},
        ),
    ),
    contender={"hidden": 25},  # as many as the autoencoder has units
)

EXPERIMENTS = (PCA,)
