"""A restricted Boltzmann machine learns digits without labels; then a classifier reads it."""

from dataclasses import replace

from uflviz.data.dataset import Recipe
from uflviz.methods.rbm import views as rbm_views
from uflviz.methods.rbm import walkthroughs as rbm_walks
from uflviz.methods.rbm.classifier import CLASSIFIER_RATE, RbmClassifier
from uflviz.methods.rbm.course import CourseRbm
from uflviz.methods.rbm.matlab import RbmFormat
from uflviz.methods.rbm.model import ContrastiveDivergence
from uflviz.methods.rbm.stage import DECAY, MOMENTUM, PERSISTENT, RATE, K, RbmStage
from uflviz.training.batches import BATCH
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    View,
    Walkthrough,
)
from uflviz.training.kinds import Choice, Switch
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage

RULES = Setting(
    "rules",
    Choice(("standard", "course")),
    "standard",
    "The course's rules: no biases, binary inputs, batches in order, and a fixed random source, "
    "so the same filters for every seed.",
)
WRONG_VARIANT = Setting(
    "wrong-variant",
    Switch(),
    False,
    "Sample the last hidden state too, the slip that the course's handout warns of. "
    "It makes the filters a little noisier.",
)


def recipe(settings: Settings) -> Recipe:
    course = settings[RULES] == "course"
    return Recipe(
        "digits", "unit", count=settings[EXAMPLES], side=16 * course, validation=1 / 6, exact=course
    )


def stages(settings: Settings) -> list[Stage]:
    hidden, wrong = settings[HIDDEN], settings[WRONG_VARIANT]
    rbm = (
        CourseRbm(hidden, sample_last=wrong)
        if settings[RULES] == "course"
        else RbmStage(hidden, contrast=ContrastiveDivergence(sample_last=wrong))
    )
    return [rbm, RbmClassifier(hidden, rbm.randomness)]


_TINY = {"hidden": 12, "momentum": 0, "examples": 3000, "iterations": 1000}
_SHORT = {"hidden": 100, "iterations": 300}

RBM = Experiment(
    name="rbm",
    title="Restricted Boltzmann machine",
    summary="A network dreams up digits, and learns from how its dreams differ from the data.",
    order=70,
    settings=(
        RATE.at(0.05),
        MOMENTUM.at(0.5),  # at 0.9, persistent chains and the weights chase each other in circles
        DECAY,
        K,
        CLASSIFIER_RATE,
        HIDDEN.at(256),
        PERSISTENT,
        BATCH,
        EXAMPLES.at(60_000),
        ITERATIONS.at(6000),
        RULES,
        WRONG_VARIANT,
    ),
    presets=(
        Preset("digits", "256 units on MNIST, by CD-1"),
        Preset("persistent", "The same by persistent CD", (PERSISTENT.at(True),)),
        Preset("small", "10 units, so few that the likelihood is exact and live", (HIDDEN.at(10),)),
        Preset(
            "course",
            "Hinton's assignment 4: 300 units on digits of 16 × 16",
            (
                RULES.at("course"),
                HIDDEN.at(300),
                RATE.at(0.02),
                MOMENTUM.at(0.9),
                DECAY.at(0.0),
                # The assignment's figures are for a classifier trained from its start.
                replace(CLASSIFIER_RATE, default=0.005, live=False),
                ITERATIONS.at(1000),
            ),
            fixed_budget=True,
        ),
    ),
    recipe=recipe,
    stages=stages,
    matlab=RbmFormat(),
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.CLASSIFIES}),
    views=(
        View("scores", "Loss and error rate", rbm_views.scores),
        View("likelihood", "Log-likelihood", rbm_views.likelihood, on_demand=True),
        View("rate-search", "Search the classifier's rate", rbm_views.rate_search, on_demand=True),
    ),
    walkthroughs=(
        Walkthrough(
            "gibbs",
            "Gibbs chain",
            rbm_walks.gibbs_chain,
            takes_drawing=True,
            takes_noise=True,
            takes_clamp=True,
        ),
        Walkthrough("contrast", "Contrastive divergence", rbm_walks.contrastive_divergence),
    ),
    explanation=Explanation(
        idea="An RBM gives every pair of a binary picture v and a hidden state h an energy, and "
        "the lower that is, the more probable the pair:\n"
        " E(v, h) = −h′Wv − b′v − c′h.\n"
        "To make the data more probable, each weight should grow by how often its pixel and its "
        "unit are on together in the data, and shrink by how often they are in the model's own "
        "pictures. Those are costly to draw, so contrastive divergence (CD-k) makes do with k "
        "Gibbs steps from the data, and persistent CD with chains that are never restarted:\n"
        " ΔW = η (⟨hv′⟩₀ − ⟨hv′⟩ₖ).\n"
        "A softmax classifier then reads the hidden probabilities.",
        look_for="The filters turn from noise into blurred digits, and then into strokes and "
        "spots. Reconstruction error falls, but it is not what is being learned: a chain that "
        "hardly moves reconstructs well. The log-likelihood is the true score.",
        source="Hinton, Training products of experts by minimizing contrastive divergence (2002); "
        "Tieleman (2008) for persistent CD; Salakhutdinov and Murray (2008) for the likelihood; "
        "assignment 4 of Hinton's Neural Networks for Machine Learning.",
    ),
    lessons=(
        Lesson(
            "Does a lower reconstruction error mean a better model?",
            "No. Persistent CD reconstructs worse than CD-1, and yet gives the test digits a "
            "higher exact log-likelihood.",
            _TINY | {"persistent": True},
            lambda persistent, plain: (
                persistent["reconstruction_error"] > plain["reconstruction_error"]
                and persistent["log_likelihood"] > plain["log_likelihood"] + 5
            ),
            contrast=_TINY,
            slow=True,
        ),
        Lesson(
            "Does learning without labels help a classifier?",
            "Yes. With the RBM's rate at 0 its filters stay random, and the same classifier makes "
            "over half as many errors again.",
            _SHORT | {"rate": 0},
            lambda random, learned: random["test_error"] > 1.5 * learned["test_error"],
            preset="course",
            contrast=_SHORT,
        ),
        Lesson(
            "Is the course's classifier rate of 0.005 a good one?",
            "It is far too timid. At 0.1 the same filters give a much lower validation loss.",
            _SHORT | {"classifier-rate": 0.1},
            lambda bold, timid: bold["validation_loss"] < 0.7 * timid["validation_loss"],
            preset="course",
            contrast=_SHORT,
        ),
    ),
)

EXPERIMENTS = (RBM,)
