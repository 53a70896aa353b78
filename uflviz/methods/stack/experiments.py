"""The UFLDL deep-network exercise and its relatives: pre-train the layers, then fine-tune."""

from dataclasses import replace

from uflviz.data.dataset import Recipe
from uflviz.errors import InputError
from uflviz.methods.softmax.labels import ALL_EXAMPLES, LABELS, SELF_TAUGHT
from uflviz.methods.softmax.stage import BIASES
from uflviz.methods.softmax.views import MISTAKES
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.assignment import ASSIGNMENTS
from uflviz.methods.stack.matlab import StackFormat
from uflviz.methods.stack.pretraining import SoftmaxLayer, layer_stage
from uflviz.methods.stack.stage import DenseFineTuning
from uflviz.methods.stack.verdict import stack_verdict
from uflviz.methods.stack.views import ACCURACY, LAYERS, network
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.minibatch import CENTRING, MOMENTUM, SCHEDULE
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage


def recipe(settings: Settings) -> Recipe:
    count, validation = settings[ALL_EXAMPLES], settings[stack.VALIDATION]
    return Recipe("digits", "unit", count=count, labelled=True, validation=validation)


def stages(settings: Settings) -> list[Stage]:
    hidden, sigmoid_output = settings[stack.HIDDEN], settings[stack.OUTPUT] == "sigmoid"
    fine_tuning = DenseFineTuning(settings)
    if not settings[stack.PRETRAINING]:
        return [fine_tuning]
    if sigmoid_output and not settings[stack.FINE_TUNING]:
        raise InputError("Sigmoid outputs learn only in fine-tuning. Turn it on, or use softmax.")
    return [
        *(layer_stage(depth, units, settings) for depth, units in enumerate(hidden, 1)),
        *([] if sigmoid_output else [SoftmaxLayer()]),
        *([fine_tuning] if settings[stack.FINE_TUNING] else []),
    ]


def _on_users_data(switch: Setting[bool]) -> Setting[bool]:
    """Return the switch, off for the bundled digits, where a preset's figures were made without."""
    return replace(switch, default=False, for_data=lambda data, _: not data.layout.bundled)


_TOOLBOX = (
    stack.OUTPUT.at("sigmoid"),
    stack.OPTIMISER.at("sgd"),
    stack.RATE.at(1.0),
    stack.CLASSIFIER_LAMBDA.at(0.0),
    MOMENTUM.at(0.5),
    _on_users_data(CENTRING),
    SCHEDULE.at("constant"),
    stack.BATCH.at(100),
    stack.ITERATIONS.at(600),
)
_BIASES = BIASES.only_when(stack.OUTPUT, "softmax")
_FEW_LABELS = {"labels": 500, "examples": 10_000}
_FROZEN = {"fine-tuning": False, "examples": 10_000}

STACK = Experiment(
    name="stacked-autoencoder",
    title="Stacked autoencoder",
    summary="Pre-train a deep network layer by layer without labels, then fine-tune it.",
    order=32,
    settings=(
        stack.BETA,
        stack.LAMBDA,
        stack.RHO,
        stack.NOISE,
        stack.CONTRACTION,
        stack.CLASSIFIER_LAMBDA,
        stack.HIDDEN,
        stack.PRETRAINING,
        LABELS,
        stack.LAYERS,
        stack.DECODER,
        stack.FINE_TUNING,
        SELF_TAUGHT,
        stack.OUTPUT,
        _BIASES,
        stack.OPTIMISER,
        stack.RATE,
        stack.CLASSIFIER_RATE,
        MOMENTUM,
        SCHEDULE,
        stack.BATCH,
        CENTRING,
        stack.SHORTCUT,
        stack.LAYER_LAMBDA,
        stack.DROPOUT,
        stack.FINE_NOISE,
        stack.ADVERSARIAL,
        stack.CORRUPTION,
        ALL_EXAMPLES,
        stack.VALIDATION,
        stack.ITERATIONS,
        stack.PRETRAINING_SHARE,
    ),
    presets=(
        Preset("exercise", "The UFLDL exercise: two layers of 200"),
        Preset(
            "quick",
            "The same network, faster with Adam",
            (
                stack.OPTIMISER.at("adam"),
                stack.BATCH.at(500),
                stack.ITERATIONS.at(800),
                stack.PRETRAINING_SHARE.at(0.4),
                stack.RATE.at(1.5e-2),
                stack.CLASSIFIER_RATE.at(2e-2),
                replace(stack.CLASSIFIER_LAMBDA.at(1e-4), live=False),
                stack.FINE_NOISE.at(0.2),
            ),
        ),
        Preset(
            "self-taught",
            "UFLDL's self-taught learning exercise",
            (
                SELF_TAUGHT.at(True),
                stack.HIDDEN.at((200,)),
                stack.FINE_TUNING.at(False),
                stack.CLASSIFIER_LAMBDA.at(1e-4),
            ),
        ),
        Preset(
            "toolbox",
            "DeepLearnToolbox's denoising layer",
            (
                *_TOOLBOX,
                stack.HIDDEN.at((100,)),
                stack.LAYERS.at("denoising"),
                stack.DECODER.at("separate"),
                stack.CLASSIFIER_RATE.at(1.0),
            ),
        ),
        Preset(
            "dbn",
            "DeepLearnToolbox's two RBM layers",
            (
                *_TOOLBOX,
                stack.HIDDEN.at((100, 100)),
                stack.LAYERS.at("rbm"),
                stack.CLASSIFIER_RATE.at(2.0),
            ),
        ),
        Preset(
            "best",
            "The most accurate, and the slowest",
            (
                stack.HIDDEN.at((1000, 500)),
                stack.LAYERS.at("denoising"),
                stack.OPTIMISER.at("adam"),
                stack.RATE.at(1e-2),
                stack.CLASSIFIER_RATE.at(7e-3),
                stack.CLASSIFIER_LAMBDA.at(0.0),
                stack.FINE_NOISE.at(0.1),
                stack.weaker_for_faint_data(stack.ADVERSARIAL.at(0.036)),
                stack.DROPOUT.at(0.1),
                stack.ITERATIONS.at(7000),
                stack.PRETRAINING_SHARE.at(0.3),
                _on_users_data(CENTRING),
                _on_users_data(_BIASES),
            ),
        ),
    ),
    recipe=recipe,
    stages=stages,
    capabilities=frozenset({Capability.CLASSIFIES}),
    views=(ACCURACY, LAYERS, MISTAKES),
    network=network,
    verdict=stack_verdict,
    matlab=StackFormat(),
    assignments=ASSIGNMENTS,
    explanation=Explanation(
        idea="Each layer first learns, without labels, to encode the layer below. A softmax "
        "classifier is then trained on the top layer's features, and at last backpropagation "
        "fine-tunes all the layers together for the labels.",
        look_for="The first layer learns strokes, and the second learns whole digits. Fine-tuning "
        "makes the filters noisier, and removes about four of every five errors. Click a "
        "stage above the tabs to see its filters and curves.",
        source="The UFLDL tutorial's exercises Self-Taught Learning and Implement Deep Networks "
        "for Digit Classification; Palm's DeepLearnToolbox.",
    ),
    lessons=(
        Lesson(
            "Does pre-training help when there are only 500 labels?",
            "Yes. Without pre-training, the network memorises the 500 examples. Pre-training on "
            "unlabelled digits raises the test accuracy by several points.",
            _FEW_LABELS | {"pretraining": False},
            lambda seen, pretrained: seen["test_accuracy"] < pretrained["test_accuracy"] - 0.02,
            contrast=_FEW_LABELS,
            slow=True,
            evidence={"test_accuracy": "Test accuracy"},
            predictions=(
                "Yes. The pre-trained network is more accurate.",
                "No. Both networks are equally accurate.",
                "No. The pre-trained network is less accurate.",
            ),
            right=0,
        ),
        Lesson(
            "Why is the accuracy so low before fine-tuning?",
            "The classifier's weight decay is too strong. With a thirtieth of it, the same "
            "features give an accuracy that is several points higher.",
            _FROZEN | {"classifier-lambda": 1e-4},
            lambda seen, heavy: seen["test_accuracy"] > heavy["test_accuracy"] + 0.03,
            contrast=_FROZEN,
            slow=True,
            evidence={"test_accuracy": "Test accuracy"},
            predictions=(
                "The features are poor, so less weight decay will not help.",
                "The weight decay is too strong, so less of it will help.",
            ),
            right=1,
        ),
    ),
    group="Classifiers and deep networks",
    exercise="UFLDL: Deep Networks",
    main_stage=0,
    suggestions=(
        Suggestion(
            "Skip the pre-training",
            {"pretraining": False},
            "Train again from random weights, and compare the filters and the accuracy.",
        ),
        Suggestion("Pre-train again", {"pretraining": True}, "Train again, with pre-training."),
    ),
)

EXPERIMENTS = (STACK,)
