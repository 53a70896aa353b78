"""The settings of a stack: those of every kind of layer, and those of its classifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from uflviz.methods.autoencoder import stage as autoencoder
from uflviz.training import batches, common_settings, corruption, minibatch
from uflviz.training.kinds import Choice, Count, Linear, PerLayer, Switch
from uflviz.training.minibatch import BATCHED
from uflviz.training.settings import Setting

T = TypeVar("T")

HIDDEN = Setting(
    "hidden",
    PerLayer(Count(1, 20_000)),
    (200, 200),
    "The units of each layer, from the pixels up. Deeper units stand for larger shapes.",
)
PRETRAINING = Setting(
    "pretraining",
    Switch(),
    True,
    "Train each layer without labels first. Off, the network starts from noise, and looks it.",
)
LAYERS = Setting(
    "layers",
    Choice(("sparse", "denoising", "contractive", "rbm")),
    "sparse",
    "The kind of model that pre-trains each layer, and so the kind of filters.",
).only_when(PRETRAINING, True)
FINE_TUNING = Setting(
    "fine-tuning",
    Switch(),
    True,
    "Finish by training all layers together on the labels. It adds grain to the filters.",
).only_when(PRETRAINING, True)
OUTPUT = Setting(
    "output",
    Choice(("softmax", "sigmoid")),
    "softmax",
    "Sigmoid outputs are DeepLearnToolbox's: they learn by squared error, in fine-tuning alone.",
)
VALIDATION = Setting(
    "validation",
    Linear(0.0, 0.5),
    0.0,
    "The share of the training examples that is held out, to choose settings on.",
)


def _of_layers(setting: Setting[T], kind: str) -> Setting[T]:
    return setting.only_when(PRETRAINING, True).only_when(LAYERS, kind)


BETA = _of_layers(autoencoder.BETA, "sparse")
LAMBDA = _of_layers(common_settings.LAMBDA.at(3e-3), "sparse")
RHO = _of_layers(autoencoder.RHO.at(0.1), "sparse")
NOISE = _of_layers(corruption.NOISE, "denoising")
DECODER = _of_layers(autoencoder.DECODER, "denoising")
CONTRACTION = _of_layers(autoencoder.CONTRACTION, "contractive")
CLASSIFIER_LAMBDA = replace(
    common_settings.LAMBDA.at(3e-3),
    name="classifier-lambda",
    help="Weight decay on the classifier alone. It holds back the accuracy before fine-tuning.",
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
    help="The size of each update that uses labels. A large one wipes out the pre-trained filters.",
    usual=_usual_classifier_rate,
)
ITERATIONS = replace(common_settings.ITERATIONS, usual=_usual_iterations)
BATCH = batches.BATCH.at(250).only_when(OPTIMISER, *BATCHED)
CORRUPTION = replace(corruption.CORRUPTION, live=False).only_when(OPTIMISER, *BATCHED)
DROPOUT = Setting(
    "dropout",
    Linear(0.0, 0.9),
    0.0,
    "The share of hidden units set to zero at random in fine-tuning, to reduce overfitting.",
).only_when(OPTIMISER, *BATCHED)
FINE_NOISE = Setting(
    "fine-noise",
    Linear(0.0, 0.9),
    0.0,
    "How much the inputs are corrupted in fine-tuning, which keeps the filters broad.",
).only_when(OPTIMISER, *BATCHED)
ADVERSARIAL = Setting(
    "adversarial",
    Linear(0.0, 0.2),
    0.0,
    "How far each example is moved toward a wrong label in fine-tuning, for robust filters.",
).only_when(OPTIMISER, *BATCHED)
PRETRAINING_SHARE = Setting(
    "pretraining-share",
    Linear(0.0, 1.0),
    1.0,
    "The share of the iterations that each stage before fine-tuning gets.",
).only_when(PRETRAINING, True)
