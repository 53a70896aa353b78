"""Masci et al.'s stack: convolutional autoencoders that start a convolutional network."""

from uflviz.methods.convolutional_stack import settings as own
from uflviz.methods.convolutional_stack.diagram import SLIDE, network
from uflviz.methods.convolutional_stack.matlab import ConvolutionalStackFormat
from uflviz.methods.convolutional_stack.stage import (
    ConvolutionalFineTuning,
    DenseClassifier,
    PretrainedLayer,
)
from uflviz.methods.convolutional_stack.views import LAYERS, MAPS
from uflviz.methods.softmax.labels import ALL_EXAMPLES, LABELS
from uflviz.methods.softmax.views import MISTAKES
from uflviz.methods.stack import settings as stack
from uflviz.methods.stack.experiments import recipe
from uflviz.methods.stack.verdict import stack_verdict
from uflviz.methods.stack.views import ACCURACY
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


def stages(settings: Settings) -> list[Stage]:
    sizes, fine_tuning = own.layer_sizes(settings), ConvolutionalFineTuning(settings)
    if not settings[stack.PRETRAINING]:
        return [fine_tuning]
    layers = [PretrainedLayer(sizes[:depth]) for depth in range(1, len(sizes) + 1)]
    return [*layers, DenseClassifier(settings), fine_tuning]


_FEW_LABELS = {"labels": 1000, "iterations": 400, "pretraining-share": 0.75, "shift": 0}
_FROM_RANDOM = _FEW_LABELS | {"pretraining": False}

CONVOLUTIONAL_STACK = Experiment(
    name="convolutional-stack",
    title="Convolutional stack",
    summary="Stack convolutional autoencoders without labels, then fine-tune them as a classifier.",
    order=36,
    settings=(
        own.NOISE,
        own.SHIFT,
        own.CLASSIFIER_LAMBDA,
        own.HIDDEN,
        own.KERNEL,
        own.POOL,
        own.DENSE,
        stack.PRETRAINING,
        LABELS,
        own.CORRUPTION,
        stack.DROPOUT,
        own.OPTIMISER,
        own.RATE,
        own.CLASSIFIER_RATE,
        *own.BATCHES,
        own.PRETRAINING_SHARE,
        ALL_EXAMPLES,
        stack.VALIDATION,
    ),
    presets=(
        Preset("compact", "32, 48 and 64 maps, under 128 dense units"),
        Preset(
            "paper",
            "Masci et al.'s 100, 150 and 200 maps",
            (own.HIDDEN.at((100, 150, 200)), own.DENSE.at(300)),
        ),
    ),
    recipe=recipe,
    stages=stages,
    capabilities=frozenset({Capability.CLASSIFIES}),
    views=(ACCURACY, LAYERS, MAPS, MISTAKES),
    network=network,
    walkthroughs=(SLIDE,),
    verdict=stack_verdict,
    matlab=ConvolutionalStackFormat(),
    explanation=Explanation(
        idea="Each layer is a convolutional autoencoder, which learns without labels to rebuild "
        "the pooled maps of the layer below. A dense layer and a softmax classifier are then "
        "trained on the top maps, and at last backpropagation fine-tunes all the layers together.",
        look_for="Pieces of strokes in the first layer, and larger parts of digits in the deeper "
        "ones, which are drawn in pixel space. Fine-tuning then removes most of the errors.",
        source="Masci, Meier, Cireşan and Schmidhuber, Stacked Convolutional Auto-Encoders for "
        "Hierarchical Feature Extraction, ICANN 2011.",
    ),
    lessons=(
        Lesson(
            "What is pre-training worth with 1,000 labels?",
            "Nothing here: the random start is even about half a point better. Masci et al. "
            "gained only 0.4 points. A kernel is used at every place, so even a few "
            "labelled digits give it many examples to learn from.",
            _FEW_LABELS,
            lambda seen, random: abs(seen["test_accuracy"] - random["test_accuracy"]) < 0.012,
            contrast=_FROM_RANDOM,
            slow=True,
            evidence={"test_accuracy": "Test accuracy"},
            predictions=(
                "It gains several points of accuracy.",
                "It changes the accuracy by about a point or less.",
                "It loses several points of accuracy.",
            ),
            right=1,
            names=("Pre-trained", "Random start"),
        ),
        Lesson(
            "What do random shifts do, with 1,000 labels?",
            "They remove over a third of the test errors. Without them, the network memorises "
            "its digits. With them, it rarely sees the same picture twice.",
            _FROM_RANDOM | {"shift": 2},
            lambda seen, still: seen["test_accuracy"] > still["test_accuracy"] + 0.01,
            contrast=_FROM_RANDOM,
            slow=True,
            evidence={"training_accuracy": "Training accuracy", "test_accuracy": "Test accuracy"},
            predictions=(
                "Nothing, since pooling already ignores small shifts.",
                "They raise the test accuracy.",
                "They lower the test accuracy, since the test digits are centred.",
            ),
            right=1,
        ),
    ),
    group="Classifiers and deep networks",
    exercise="Masci and others, 2011",
    suggestions=(
        Suggestion(
            "Turn the shifts off",
            {"shift": 0},
            "The cost of fine-tuning falls faster, because the digits are being memorised.",
        ),
        Suggestion("Shift by 2 pixels again", {"shift": 2}, "The task gets harder again."),
    ),
)

EXPERIMENTS = (CONVOLUTIONAL_STACK,)
