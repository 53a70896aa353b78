"""The settings of the convolutional stack."""

from dataclasses import replace

from uflviz.data.dataset import Dataset
from uflviz.layers.convolution import LayerSize
from uflviz.methods.shared import corruption
from uflviz.methods.stack import settings as stack
from uflviz.training import minibatch
from uflviz.training.kinds import Count, PerLayer
from uflviz.training.settings import Setting, Settings

HIDDEN = Setting(
    "hidden",
    PerLayer(Count(1, 2000)),
    (32, 48, 64),
    "The kernels, and so the feature maps, of each layer from the pixels up.",
    label="Maps in each layer",
)
KERNEL = Setting(
    "kernel",
    PerLayer(Count(1, 64)),
    (5, 5, 3),
    "The side of each layer's kernels. The last entry also serves any further layers.",
    label="Kernel sizes",
)
POOL = Setting(
    "pool",
    PerLayer(Count(1, 64)),
    (2, 2, 1),
    "The side of each layer's pooling blocks. The last entry also serves any further layers.",
    label="Pool sizes",
)
DENSE = Setting(
    "dense",
    Count(1, 20_000),
    128,
    "The units of the dense layer between the top maps and the softmax.",
    label="Dense units",
)
NOISE = corruption.noise_at(0.3).only_when(stack.PRETRAINING, True)
CORRUPTION = replace(corruption.CORRUPTION.at("gaussian"), live=False).only_when(
    stack.PRETRAINING, True
)
PRETRAINING_SHARE = stack.PRETRAINING_SHARE.at(0.05)
CLASSIFIER_LAMBDA = stack.CLASSIFIER_LAMBDA.at(0.0)


def _usual_shift(data: Dataset, settings: Settings) -> int:
    """Return 2 for the bundled digits. In other data, a class may depend on an exact position."""
    return 2 if data.layout.bundled else 0


SHIFT = Setting(
    "shift",
    Count(0, 64, slider_high=8),
    2,
    "In fine-tuning, each picture is moved at random by up to this many pixels, so that it is not "
    "memorised. On your own data the default is 0, since a class may depend on a position.",
    live=True,
    label="Random shift",
    for_data=_usual_shift,
)
OPTIMISER, _RATE, *BATCHES = minibatch.optimiser_settings(
    "adam", adam_rate=3e-3, sgd_rate=3e-4, batches=6000, iterations=None
)
RATE = replace(_RATE, label="Pre-training rate").only_when(stack.PRETRAINING, True)
CLASSIFIER_RATE = replace(
    stack.CLASSIFIER_RATE,
    default=2e-3,
    usual=lambda given: 0.05 if given[OPTIMISER.name] == "sgd" else 2e-3,
)


def layer_sizes(settings: Settings) -> list[LayerSize]:
    """Return the size of each convolutional layer."""
    kernels, pools = settings[KERNEL], settings[POOL]
    return [
        LayerSize(maps, kernels[min(i, len(kernels) - 1)], pools[min(i, len(pools) - 1)])
        for i, maps in enumerate(settings[HIDDEN])
    ]
