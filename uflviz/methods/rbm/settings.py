"""An RBM's settings, and the defaults that follow the data."""

import math
from dataclasses import replace

import numpy as np

from uflviz.data.dataset import Dataset
from uflviz.methods.rbm.likelihood import deviations
from uflviz.optim.curvature import Covariance, subsample
from uflviz.training import minibatch
from uflviz.training.common_settings import HIDDEN, LAMBDA, PATCH
from uflviz.training.kinds import Choice, Count, Linear, Log, Switch, rounded
from uflviz.training.settings import Setting, Settings

MOST_DECAY = 0.02  # that is chosen or advised

_BINARY_VARIANCE = 0.4  # digits have 0.8 of the variance of binary values, and faces about 0.1
_DECAY_TIMES_EXAMPLES = 3.0
_ROWS = 2000


def _visible_for(data: Dataset, settings: Settings) -> str:
    """Return "binary" if the data varies nearly as much as binary values with its means must.

    Otherwise the noise of binary units would hide most of what there is to learn.
    """
    if settings[PATCH]:  # the kind of unit has already decided how the patches were prepared
        return settings[VISIBLE]
    x, some = data.train.x, subsample(data.train.x, _ROWS)
    mean = some.mean(0)
    varies = some.var(0).sum() >= _BINARY_VARIANCE * mean @ (1 - mean)
    return "binary" if varies and x.min() >= 0 and x.max() <= 1 else "gaussian"


def _sigma_for(data: Dataset, settings: Settings) -> float:
    """Return noise enough for what one principal axis for each hidden unit leaves unexplained."""
    x = subsample(data.train.x, _ROWS)
    if len(x) < 2 or _visible_for(data, settings) == settings[VISIBLE] == "binary":
        return settings[SIGMA]
    fitted, unseen = np.array_split((x - x.mean(0)) / deviations(x), 2)
    axes = Covariance.of(fitted).axes[:, -settings[HIDDEN] :]
    unexplained = float(np.square(unseen - unseen @ axes @ axes.T).mean())
    return max(settings[SIGMA], min(1.0, round(math.sqrt(unexplained), 1)))


def _decay_for(data: Dataset, settings: Settings) -> float:
    """Return more weight decay for fewer examples, which the model would otherwise memorise."""
    needed = min(_DECAY_TIMES_EXAMPLES / len(data.train.x), MOST_DECAY)
    return max(settings[DECAY], rounded(needed))


# An RBM has no choice of optimiser, so these are always in use.
RATE = replace(minibatch.RATE, kind=Log(1e-4, 3.0, zero=True), default=0.3, when=())
MOMENTUM = replace(minibatch.MOMENTUM, default=0.0, live=True, when=())
SCHEDULE = replace(minibatch.SCHEDULE, when=())
CENTRING = replace(
    minibatch.CENTRING,
    help="Train both layers on their values less their means, and fit the rate to the data. "
    "Without it, dark ink on white learns badly.",
    when=(),
)
DECAY = replace(
    LAMBDA,
    default=1.2e-3,
    for_data=_decay_for,
    help=f"{LAMBDA.help} The default is higher for a small set.",
)
K = Setting(
    "k",
    Count(1, 1000, slider_high=25),
    1,
    "The number of Gibbs steps for each update. More take longer, and give a better "
    "model of the data.",
    symbol="k",
    live=True,
    label="Gibbs steps",
)
PERSISTENT = Setting(
    "persistent",
    Switch(),
    True,
    "Keep the Gibbs chains from one update to the next. Off, they start again at each batch, "
    "and the model's samples are poor.",
    live=True,
    label="Persistent chains",
)
VISIBLE = Setting(
    "visible",
    Choice(("binary", "gaussian")),
    "binary",
    "Binary visible units read grey values as probabilities, and Gaussian ones model real values. "
    "The default is binary if the values lie mostly near 0 and 1, as those of digits do.",
    for_data=_visible_for,
    label="Visible units",
)
SIGMA = Setting(
    "sigma",
    Linear(0.1, 1.0),
    0.6,
    "The noise of a Gaussian visible unit, as a share of the deviation of its values. "
    "Less noise lets the filters learn finer detail, and slows the chains.",
    symbol="σ",
    for_data=_sigma_for,
    label="Visible noise",
).only_when(VISIBLE, "gaussian")
BETA = Setting(
    "beta",
    Linear(0.0, 10.0),
    0.0,
    "The weight of the penalty that keeps each unit's mean activity near ρ. On patches "
    "of photos, the filters need it to become edges.",
    symbol="β",
    live=True,
    label="Sparsity weight",
)
RHO = Setting(
    "rho",
    Log(1e-3, 0.5, below=1.0),
    0.01,
    "How active each unit should be on average. A lower value gives rarer and larger features.",
    symbol="ρ",
    label="Target activity",
)
BINARISE = Setting(
    "binarise",
    Switch(),
    False,
    "Draw binary pixels from the grey ones for each batch. A long run then reaches a higher "
    "likelihood, with grainier filters.",
    label="Binary pixels",
).only_when(VISIBLE, "binary")
WRONG_VARIANT = Setting(
    "wrong-variant",
    Switch(),
    False,
    "Sample the last hidden state too, the mistake that the course's handout warns of. "
    "It makes the filters a little noisier.",
    label="The handout's mistake",
).only_when(PERSISTENT, False)
