"""The settings of a stack: those of every kind of layer, and those of its classifier."""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt
from typing import Any, TypeVar

from uflviz.data.dataset import Dataset
from uflviz.methods.autoencoder import settings as autoencoder
from uflviz.methods.shared import corruption
from uflviz.methods.softmax.labels import labelled
from uflviz.optim.curvature import subsample
from uflviz.training import batches, common_settings, minibatch
from uflviz.training.kinds import Choice, Count, Linear, PerLayer, Switch, rounded
from uflviz.training.minibatch import BATCHED
from uflviz.training.settings import Setting, Settings

T = TypeVar("T")

_DIGITS_VARIANCE, _DIGITS_PIXELS = 53.0, 784  # MNIST's, for which the defaults were chosen
_SMALL_SET = 10_000  # examples

HIDDEN = Setting(
    "hidden",
    PerLayer(Count(1, 20_000)),
    (200, 200),
    "The number of units in each hidden layer, starting from the input. Deeper units "
    "respond to larger shapes.",
    label="Units in each layer",
)
PRETRAINING = Setting(
    "pretraining",
    Switch(),
    True,
    "Train each layer without labels first. Otherwise the network starts from random "
    "weights, and its filters stay noisy.",
    label="Pre-training",
)
LAYERS = Setting(
    "layers",
    Choice(("sparse", "denoising", "contractive", "rbm")),
    "sparse",
    "The kind of model that pre-trains each layer.",
    label="Kind of layer",
).only_when(PRETRAINING, True)
FINE_TUNING = Setting(
    "fine-tuning",
    Switch(),
    True,
    "Finish by training all layers together on the labels. It makes the filters noisier.",
    label="Fine-tuning",
).only_when(PRETRAINING, True)
OUTPUT = Setting(
    "output",
    Choice(("softmax", "sigmoid")),
    "softmax",
    "Softmax is the usual choice. Sigmoid outputs, as in DeepLearnToolbox, learn by "
    "squared error, and only in fine-tuning.",
    label="Output units",
)
VALIDATION = Setting(
    "validation",
    Linear(0.0, 0.5),
    0.0,
    "The share of the training examples that is held out, to choose settings on.",
    label="Validation share",
)


def _of_layers(setting: Setting[T], kind: str) -> Setting[T]:
    return setting.only_when(PRETRAINING, True).only_when(LAYERS, kind)


def _variance(data: Dataset) -> float:
    """Return the variance of the examples, summed over their values."""
    return float(subsample(data.train.x, 1000).var(0).sum())


def weaker_for_faint_data(noise: Setting[float]) -> Setting[float]:
    """Return the noise level, with a default that shrinks with the deviation of the user's data."""

    def for_data(data: Dataset, settings: Settings) -> float:
        ratio = (_variance(data) / data.layout.pixels) / (_DIGITS_VARIANCE / _DIGITS_PIXELS)
        factor = 1 if data.layout.bundled else min(1, sqrt(ratio))
        return round(factor * noise.default, 3)

    return replace(noise, for_data=for_data)


def _lighter_for_faint_data(penalty: Setting[float]) -> Setting[float]:
    """Return the penalty, with a default that shrinks with the variance of the user's examples.

    The reconstruction error shrinks with it too, so the exercise's value would leave no unit alive.
    """

    def for_data(data: Dataset, settings: Settings) -> float:
        if data.layout.bundled:
            return penalty.default
        return rounded(penalty.default * min(1, max(0.004, _variance(data) / _DIGITS_VARIANCE)))

    return replace(penalty, for_data=for_data)


def _one_over_the_labels(data: Dataset, settings: Settings) -> float:
    """Return the decay that gives each weight a prior of variance 1, within the usual range."""
    return rounded(min(3e-3, max(1e-4, 1 / len(labelled(data, settings).train.x))))


BETA = _lighter_for_faint_data(_of_layers(autoencoder.BETA, "sparse"))
LAMBDA = _lighter_for_faint_data(_of_layers(common_settings.LAMBDA.at(3e-3), "sparse"))
RHO = _of_layers(autoencoder.RHO.at(0.1), "sparse")
NOISE = _of_layers(corruption.NOISE, "denoising")
DECODER = _of_layers(autoencoder.DECODER, "denoising")
CONTRACTION = _of_layers(autoencoder.CONTRACTION, "contractive")
CLASSIFIER_LAMBDA = replace(
    common_settings.LAMBDA.at(3e-3),
    name="classifier-lambda",
    help="Weight decay on the classifier alone. Too much lowers the accuracy before fine-tuning.",
    for_data=lambda data, given: 3e-3 if data.layout.bundled else _one_over_the_labels(data, given),
    label="Classifier's decay",
)


def _usual_optimiser(given: Mapping[str, Any]) -> str:
    return "lbfgs" if given[LAYERS.name] == "sparse" else "adam"


def _usual_rate(given: Mapping[str, Any]) -> float:
    if given[LAYERS.name] == "rbm":
        return 0.3
    return (
        0.1 if given[OPTIMISER.name] == "sgd" else 3e-3 if given[LAYERS.name] == "sparse" else 1e-2
    )


def _usual_classifier_rate(given: Mapping[str, Any]) -> float:
    return 0.3 if given[OPTIMISER.name] == "sgd" else 1e-2


def _usual_iterations(given: Mapping[str, Any]) -> int:
    return 2400 if given[OPTIMISER.name] in BATCHED else 400


OPTIMISER = replace(minibatch.OPTIMISER, usual=_usual_optimiser)
RATE = replace(minibatch.RATE, usual=_usual_rate).only_when(PRETRAINING, True)
CLASSIFIER_RATE = replace(
    minibatch.RATE,
    name="classifier-rate",
    default=1e-2,
    help="The size of each update that uses labels. A large one destroys the pre-trained filters.",
    usual=_usual_classifier_rate,
    label="Classifier's rate",
)
ITERATIONS = replace(common_settings.ITERATIONS, usual=_usual_iterations)
BATCH = batches.BATCH.at(250).only_when(OPTIMISER, *BATCHED)
CORRUPTION = replace(corruption.CORRUPTION, live=False).only_when(OPTIMISER, *BATCHED)


def _is_small_set(data: Dataset, settings: Settings) -> bool:
    return not data.layout.bundled and len(labelled(data, settings).train.x) < _SMALL_SET


SHORTCUT = (
    Setting(
        "shortcut",
        Switch(),
        False,
        "Fine-tuning also links the inputs to the classes, if the features get under 80% right.",
        for_data=_is_small_set,
        label="Shortcut to the classes",
    )
    .only_when(OPTIMISER, "lbfgs")
    .only_when(OUTPUT, "softmax")
)
LAYER_LAMBDA = Setting(
    "layer-lambda",
    common_settings.LAMBDA.kind,
    0.0,
    "In fine-tuning, weight decay toward the pre-trained layers, so that less is memorised.",
    for_data=lambda data, given: _is_small_set(data, given) * _one_over_the_labels(data, given),
    label="Fine-tuning decay",
).only_when(OPTIMISER, "lbfgs")
DROPOUT = Setting(
    "dropout",
    Linear(0.0, 0.9),
    0.0,
    "The share of hidden units set to zero at random in fine-tuning, to reduce overfitting.",
    label="Dropout",
).only_when(OPTIMISER, *BATCHED)
FINE_NOISE = Setting(
    "fine-noise",
    Linear(0.0, 0.9),
    0.0,
    "How much the inputs are corrupted in fine-tuning, which keeps the filters broad.",
    label="Fine-tuning noise",
).only_when(OPTIMISER, *BATCHED)
ADVERSARIAL = Setting(
    "adversarial",
    Linear(0.0, 0.2),
    0.0,
    "How far each example is moved toward a wrong label in fine-tuning, for robust filters.",
    label="Adversarial step",
).only_when(OPTIMISER, *BATCHED)
PRETRAINING_SHARE = Setting(
    "pretraining-share",
    Linear(0.0, 1.0),
    1.0,
    "The share of the iterations that each stage before fine-tuning gets.",
    label="Pre-training share",
).only_when(PRETRAINING, True)
