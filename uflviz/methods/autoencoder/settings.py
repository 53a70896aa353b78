"""The autoencoders' own settings, and the defaults that follow the data."""

import numpy as np

from uflviz.data.dataset import Dataset
from uflviz.optim.curvature import subsample, total_variance
from uflviz.training.common_settings import LAMBDA
from uflviz.training.descent import SUBSAMPLE
from uflviz.training.kinds import Choice, Log, rounded
from uflviz.training.settings import Setting, Settings

BETA = Setting(
    "beta",
    Log(0.01, 100.0, zero=True),
    3.0,
    "The weight of the sparsity penalty. At 0 the filters stay noisy. Above 0, each "
    "unit learns its own feature.",
    symbol="β",
    live=True,
    label="Sparsity weight",
)
RHO = Setting(
    "rho",
    Log(0.001, 0.5, below=1.0),
    0.01,
    "How active each unit should be on average. A lower value gives sharper filters.",
    symbol="ρ",
    live=True,
    label="Target activity",
)
DECODER = Setting(
    "decoder",
    Choice(("tied", "separate")),
    "tied",
    "A tied decoder uses the encoder's filters. A separate one, as in DeepLearnToolbox, "
    "leaves them noisier.",
    label="Decoder",
)
CONTRACTION = Setting(
    "contraction",
    Log(1e-3, 10.0, zero=True),
    0.5,
    "The weight of the penalty on the Jacobian's squared norm. More turns the filters "
    "into clean strokes.",
    symbol="λ",
    live=True,
    label="Contraction weight",
)
INPUTS = Setting(
    "inputs",
    Choice(("whitened", "unwhitened", "colour", "digits")),
    "whitened",
    "Whitened patches give fine edges, and unwhitened ones give coarse edges. Colour "
    "patches add colours, and digits give pen strokes.",
    label="Kind of input",
)


def decay_for(data: Dataset, settings: Settings) -> float:
    """Return lambda. Signals and records may vary so little that the exercise's kills all units."""
    if data.layout.kind == "picture":
        return LAMBDA.default
    return _scaled(LAMBDA.default, total_variance(data.train.x) / 2, least=1e-6)


def contraction_for(data: Dataset, settings: Settings) -> float:
    """Return a weight that leaves the units reason to respond to data that varies little.

    The penalty grows with the square of the weights, which must make up for a narrow range.
    """
    span = float(np.ptp(subsample(data.train.x, SUBSAMPLE)))
    return _scaled(CONTRACTION.default, min(span**2, total_variance(data.train.x) / 5), least=1e-3)


def _scaled(default: float, factor: float, least: float) -> float:
    """Return the default, or a round number below it if the factor is under 1."""
    return max(least, rounded(default * min(1, factor)))
