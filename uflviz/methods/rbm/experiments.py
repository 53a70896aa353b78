"""A restricted Boltzmann machine learns digits without labels; then a classifier reads it."""

from dataclasses import replace
from typing import Any

from uflviz.data.dataset import Recipe
from uflviz.methods.rbm import views, walkthroughs
from uflviz.methods.rbm.classifier import CLASSIFIER_RATE, RbmClassifier
from uflviz.methods.rbm.course import CourseClassifier, CourseRbm
from uflviz.methods.rbm.matlab import RbmFormat
from uflviz.methods.rbm.settings import (
    BETA,
    BINARISE,
    CENTRING,
    DECAY,
    MOMENTUM,
    PERSISTENT,
    RATE,
    RHO,
    SCHEDULE,
    SIGMA,
    VISIBLE,
    WRONG_VARIANT,
    K,
)
from uflviz.methods.rbm.stage import RbmStage
from uflviz.methods.rbm.verdict import verdict
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, PATCH
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
    View,
    Walkthrough,
)
from uflviz.training.kinds import Choice
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage

RULES = Setting(
    "rules",
    Choice(("standard", "course")),
    "standard",
    "The course's rules use no biases, binary inputs, batches in order, and fixed "
    "random numbers. Every seed then gives the same filters.",
    label="Training rules",
)


def recipe(settings: Settings) -> Recipe:
    """Return how the data is prepared: whole and in [0, 1], or as whitened patches."""
    count, patch, course = settings[EXAMPLES], settings[PATCH], settings[RULES] == "course"
    if not patch:
        return Recipe("digits", "unit", 0, count, side=16 * course, validation=1 / 6, exact=course)
    if course or settings[VISIBLE] == "binary":
        return Recipe("photos", "unit", patch, count, validation=1 / 6, exact=course)
    return Recipe("photos", "centred", patch, count, whiten=True, validation=1 / 6)


def stages(settings: Settings) -> list[Stage]:
    if settings[RULES] == "course":
        return [CourseRbm(settings[HIDDEN]), CourseClassifier()]
    return [RbmStage(settings[HIDDEN]), RbmClassifier()]


def _standard(setting: Setting[Any]) -> Setting[Any]:
    """Return a setting that the course's rules do not use."""
    return setting.only_when(RULES, "standard")


def _on_patches(setting: Setting[Any], value: object) -> Setting[Any]:
    """Return a setting whose default becomes `value` when patches are cut."""
    return replace(setting, usual=lambda given: value if given[PATCH.name] else setting.default)


def _at_patches(setting: Setting[Any]) -> Setting[Any]:
    assert setting.usual
    return replace(setting, default=setting.usual({PATCH.name: PATCH.default}))


_VISIBLE = _standard(_on_patches(VISIBLE, "gaussian"))
_DECAY = _on_patches(DECAY, 2e-3)
_SIGMA = _standard(_on_patches(SIGMA, 1.0))
_BETA = _on_patches(BETA, 5.0)
_HIDDEN = _on_patches(HIDDEN.at(256), 64)
_ITERATIONS = _on_patches(ITERATIONS.at(4000), 10_000)
_PLAIN = (
    PERSISTENT.at(False),
    CENTRING.at(False),
    _on_patches(VISIBLE.at("binary"), "gaussian"),
    SCHEDULE.at("constant"),
    RATE.at(0.05),
    MOMENTUM.at(0.5),
    DECAY.at(2e-4),
    ITERATIONS.at(6000),
)
_TINY = {"hidden": 10, "momentum": 0, "examples": 3000, "iterations": 1000}
_MODERN = {each.name: each.default for each in (PERSISTENT, CENTRING, SCHEDULE, RATE, MOMENTUM)}
_SHORT = {"hidden": 100, "iterations": 300}

RBM = Experiment(
    name="rbm",
    title="Restricted Boltzmann machine",
    summary="Learn the probability of each picture, and draw new digits from it.",
    order=70,
    settings=(
        RATE,
        MOMENTUM,
        _DECAY,
        _BETA,
        K,
        PERSISTENT,
        CLASSIFIER_RATE,
        PATCH.at(0),
        _HIDDEN,
        _VISIBLE,
        _SIGMA,
        RHO,
        _standard(BINARISE),
        _standard(CENTRING),
        _standard(SCHEDULE),
        BATCH,
        EXAMPLES.at(60_000),
        _ITERATIONS,
        RULES,
        WRONG_VARIANT,
    ),
    presets=(
        Preset("digits", "256 units on MNIST digits"),
        Preset("cd-1", "Plain contrastive divergence (CD-1)", _PLAIN),
        Preset(
            "persistent",
            "Plain persistent CD",
            (*_PLAIN, PERSISTENT),
        ),
        Preset("small", "10 units, with an exact likelihood", (HIDDEN.at(10),)),
        Preset(
            "best",
            "The highest likelihood, and the slowest",
            (
                HIDDEN.at(500),
                BINARISE.at(True),
                DECAY.at(2e-5),
                ITERATIONS.at(40_000),
            ),
        ),
        Preset(
            "photos",
            "Gaussian units on photo patches",
            (PATCH, *map(_at_patches, (_VISIBLE, _SIGMA, _HIDDEN, _BETA, _DECAY, _ITERATIONS))),
        ),
        Preset(
            "course",
            "Hinton's assignment 4",
            (
                RULES.at("course"),
                PERSISTENT.at(False),
                HIDDEN.at(300),
                RATE.at(0.02),
                MOMENTUM.at(0.9),
                DECAY.at(0.0),
                # The assignment's figures are for a classifier trained from its start.
                replace(CLASSIFIER_RATE, default=0.005, live=False),
                ITERATIONS.at(1000),
            ),
            fixed_budget=True,
            data_file="data_set.mat",
        ),
    ),
    recipe=recipe,
    stages=stages,
    matlab=RbmFormat(),
    verdict=verdict,
    network=views.network,
    preview=views.preview,
    capabilities=frozenset(
        {Capability.RECONSTRUCTS, Capability.CLASSIFIES, Capability.LEARNS_EDGES}
    ),
    views=(
        View("scores", "Loss and error rate", views.scores),
        View("samples", "Samples", views.samples, on_demand=True),
        View("likelihood", "Log-likelihood", views.likelihood, on_demand=True),
        View(
            "rate-search",
            "Validation loss for each rate of the classifier",
            views.rate_search,
            on_demand=True,
            button="Search for the classifier's rate",
        ),
    ),
    walkthroughs=(
        Walkthrough(
            "gibbs",
            "Gibbs chain",
            walkthroughs.gibbs_chain,
            takes_drawing=True,
            takes_noise=True,
            takes_clamp=True,
        ),
        Walkthrough("contrast", "Contrastive divergence", walkthroughs.contrastive_divergence),
    ),
    explanation=Explanation(
        idea="An RBM gives an energy to every pair of a binary picture v and a hidden state h. "
        "The lower the energy, the more probable the pair:\n"
        " E(v, h) = −h′Wv − b′v − c′h.\n"
        "Learning makes the data more probable. Each weight grows by how often its pixel "
        "and its unit are on together in the data, and shrinks by how often they are on "
        "together in the model's own samples. True samples are slow to draw. Contrastive "
        "divergence (CD-k) uses k Gibbs steps from the data instead, and persistent CD uses "
        "chains that are never restarted:\n"
        " ΔW = η (⟨hv′⟩₀ − ⟨hv′⟩ₖ).\n"
        "A softmax classifier is then trained on the probabilities of the hidden units.",
        look_for="The filters become strokes and spots, and the samples become digits. The "
        "reconstruction error falls too, but it can mislead: a chain that hardly moves also "
        "reconstructs well. The log-likelihood measures how good the model is.",
        source="Hinton, Training products of experts by minimizing contrastive divergence (2002); "
        "Tieleman (2008) for persistent CD; Montavon and Müller (2012) for centring; Salakhutdinov "
        "and Murray (2008) for the likelihood; assignment 4 of Hinton's Neural Networks for "
        "Machine Learning.",
    ),
    lessons=(
        Lesson(
            "Does a lower reconstruction error mean a better model?",
            "No. CD-1 (run A) has a lower reconstruction error than persistent CD (run B), but "
            "its exact log-likelihood is lower, so it is the worse model.",
            _TINY,
            lambda plain, persistent: (
                plain["reconstruction_error"] < persistent["reconstruction_error"]
                and plain["log_likelihood"] < persistent["log_likelihood"] - 3
            ),
            preset="cd-1",
            contrast=_TINY | {"persistent": True},
            slow=True,
            evidence={
                "reconstruction_error": "Reconstruction error",
                "log_likelihood": "Log-likelihood",
            },
            predictions=(
                "Yes. The run with the lower error has the higher log-likelihood.",
                "No. The run with the lower error has the lower log-likelihood.",
            ),
            right=1,
            curve="log_likelihood",
            names=("CD-1", "persistent CD"),
        ),
        Lesson(
            "Can an RBM that was trained by plain CD-1 draw digits?",
            "Hardly. In training, its chains never go more than one step from the data, so "
            "longer chains end in shapes that are not digits. Its log-likelihood is far below "
            "that of centred persistent CD.",
            {},
            lambda plain, persistent: plain["log_likelihood"] < persistent["log_likelihood"] - 15,
            preset="cd-1",
            contrast=_MODERN | {"iterations": 2000},
            slow=True,
            evidence={"log_likelihood": "Log-likelihood"},
            predictions=(
                "Yes. It is as good a model as with persistent CD.",
                "No. It is a much worse model.",
            ),
            right=1,
            pictures=views.samples_from_noise,
            names=("plain CD-1", "centred persistent CD"),
        ),
        Lesson(
            "Does learning without labels help a classifier?",
            "Yes. With a learning rate of 0 the RBM's filters stay random, and the same "
            "classifier makes over 50% more errors.",
            _SHORT | {"rate": 0},
            lambda random, learned: random["test_error"] > 1.5 * learned["test_error"],
            preset="course",
            contrast=_SHORT,
            evidence={"test_error": "Test error rate"},
            predictions=(
                "Yes. Learned filters give fewer errors than random ones.",
                "No. Random filters do as well.",
            ),
            right=0,
            curve="validation_loss",
        ),
        Lesson(
            "Is the course's classifier rate of 0.005 a good one?",
            "No, it is much too small. With a rate of 0.1, the same filters give a much lower "
            "validation loss.",
            _SHORT | {"classifier-rate": 0.1},
            lambda large, small: large["validation_loss"] < 0.7 * small["validation_loss"],
            preset="course",
            contrast=_SHORT,
            evidence={"validation_loss": "Validation loss"},
            predictions=(
                "Yes. A rate of 0.1 gives a higher validation loss.",
                "No. A rate of 0.1 gives a lower validation loss.",
            ),
            right=1,
            curve="validation_loss",
        ),
    ),
    group="Other ways to learn features",
    exercise="Hinton's course: assignment 4",
    main_stage=0,
    scores={"log_likelihood": 1},
    suggestions=(
        Suggestion(
            "Turn off persistent chains",
            {"persistent": False},
            "Train by plain contrastive divergence, and watch the samples.",
        ),
        Suggestion(
            "Turn on persistent chains",
            {"persistent": True},
            "Keep the Gibbs chains between updates, and watch the samples.",
        ),
    ),
)

EXPERIMENTS = (RBM,)
