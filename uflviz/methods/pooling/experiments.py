"""The UFLDL exercise Convolution and Pooling: filters from patches, put to work on pictures."""

from uflviz.data.dataset import Recipe
from uflviz.methods.pooling import settings as own
from uflviz.methods.pooling.matlab import PoolingFormat
from uflviz.methods.pooling.stage import Filters, LearnedFilters, PooledSoftmax
from uflviz.methods.pooling.verdict import pooling_verdict
from uflviz.methods.pooling.views import ACCURACY, MAPS, SLIDE, network
from uflviz.methods.softmax.labels import ALL_EXAMPLES, LABELS
from uflviz.methods.softmax.views import MISTAKES
from uflviz.methods.stack.settings import VALIDATION
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.settings import Settings
from uflviz.training.stage import Stage


def recipe(settings: Settings) -> Recipe:
    count, validation = settings[ALL_EXAMPLES], settings[VALIDATION]
    return Recipe("digits", "unit", count=count, labelled=True, validation=validation)


def stages(settings: Settings) -> list[Stage]:
    filters = Filters() if settings[own.LEARNER] == "none" else LearnedFilters(settings)
    return [filters, PooledSoftmax()]


_BRIEF = {"examples": 2000, "hidden": 32}

POOLING = Experiment(
    name="convolution-and-pooling",
    title="Convolution and pooling",
    summary="Learn edges from patches, slide them over whole pictures, and classify those.",
    order=34,
    settings=(
        own.BETA,
        own.RHO,
        own.LAMBDA,
        own.SPARSITY,
        own.CLASSIFIER_LAMBDA,
        own.LEARNER,
        own.HIDDEN,
        own.PATCH,
        own.THRESHOLD,
        own.REGIONS,
        own.SMOOTHING,
        own.BASELINES,
        LABELS,
        ALL_EXAMPLES,
        VALIDATION,
        own.ITERATIONS,
    ),
    presets=(
        Preset("autoencoder", "128 filters from a sparse autoencoder"),
        Preset("coding", "128 filters from sparse coding", (own.LEARNER.at("sparse-coding"),)),
    ),
    recipe=recipe,
    stages=stages,
    capabilities=frozenset({Capability.CLASSIFIES}),
    views=(ACCURACY, MAPS, MISTAKES),
    network=network,
    walkthroughs=(SLIDE,),
    verdict=pooling_verdict,
    matlab=PoolingFormat(),
    explanation=Explanation(
        idea="Filters are learned from small patches, without labels. Each is then applied at "
        "every place of a picture, and its positive responses are averaged over a few regions. "
        "These averages say which edges lie roughly where, and a linear classifier reads them.",
        look_for="The same classifier makes far fewer errors on the pooled features than on raw "
        "pixels. Random filters come close too: much of the gain is from convolution and pooling.",
        source="The UFLDL tutorial's exercise Convolution and Pooling; Coates, Lee and Ng, An "
        "Analysis of Single-Layer Networks in Unsupervised Feature Learning, AISTATS 2011.",
    ),
    lessons=(
        Lesson(
            "What are the edges for?",
            "They make classifying easy. With 2,000 digits and 32 filters, the same classifier "
            "makes under a third of the errors that it makes on raw pixels. Even random filters "
            "help, but less.",
            _BRIEF,
            lambda seen, _: (
                1 - seen["test_accuracy"] < (1 - seen["raw_pixel_test_accuracy"]) / 3
                and seen["raw_pixel_test_accuracy"]
                < seen["random_filter_test_accuracy"]
                < seen["test_accuracy"]
            ),
            slow=True,
            evidence={
                "raw_pixel_test_accuracy": "Test accuracy on raw pixels",
                "random_filter_test_accuracy": "With random filters",
                "test_accuracy": "With the learned filters",
            },
            predictions=(
                "Raw pixels classify best, since pooling loses detail.",
                "All three classify about equally well.",
                "The learned filters classify best, and raw pixels worst.",
            ),
            right=2,
        ),
        Lesson(
            "What if each map is pooled into one number?",
            "The features then say which edges there are, but not where, and nearly half of the "
            "digits are classified wrongly.",
            _BRIEF | {"regions": 1, "baselines": False},
            lambda seen, grid: 0.5 < seen["test_accuracy"] < 0.6 < 0.95 < grid["test_accuracy"],
            contrast=_BRIEF | {"baselines": False},
            slow=True,
            evidence={"test_accuracy": "Test accuracy"},
            predictions=(
                "The accuracy rises, since position no longer matters.",
                "The accuracy falls a long way.",
            ),
            right=1,
        ),
    ),
    group="Classifiers and deep networks",
    exercise="UFLDL: Convolution and Pooling",
    suggestions=(
        Suggestion(
            "Drag β to 0",
            {"beta": 0},
            "Watch the filters, and see how much the accuracy depends on them.",
        ),
        Suggestion("Put β back to 5", {"beta": 5}, "Restore the sparsity weight."),
    ),
)

EXPERIMENTS = (POOLING,)
