"""The settings of the noise that a stage adds to its inputs, and that noise."""

import math
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Dataset
from uflviz.layers.noise import KINDS, Blank, corrupt
from uflviz.optim.curvature import subsample, total_variance
from uflviz.training.descent import SUBSAMPLE, is_centred
from uflviz.training.kinds import Choice, Linear
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Task

NOISE = Setting(
    "noise",
    Linear(0.0, 0.9),
    0.5,
    "The share of pixels that are corrupted, or the standard deviation of Gaussian "
    "noise. More noise gives broader filters.",
    symbol="ν",
    live=True,
    label="Noise level",
)
CORRUPTION = Setting(
    "corruption",
    Choice(KINDS),
    "masking",
    "Masking sets some pixels to 0. Gaussian noise is added to every pixel. Salt and "
    "pepper sets some pixels to 0 or 1.",
    live=True,
    label="Kind of noise",
)

_DIGITS_DEVIATION = 0.25  # of a pixel of MNIST, on which the levels of noise were chosen


def relative_contrast(data: Dataset) -> float:
    """Return the deviation of a typical pixel against that in MNIST, but at most 1."""
    deviation = math.sqrt(total_variance(data.train.x) / data.layout.pixels)
    return min(1.0, deviation / _DIGITS_DEVIATION)


def noise_at(level: float) -> Setting[float]:
    """Return the setting with this default. Gaussian noise is weaker on data of less contrast."""

    def for_data(data: Dataset, settings: Settings) -> float:
        if settings[CORRUPTION] != "gaussian" or data.layout.bundled:
            return level
        return round(level * relative_contrast(data), 3)

    return replace(NOISE, default=level, for_data=for_data)


def blank_of(x: Array, settings: Settings) -> Blank:
    """Return how the training inputs x are masked. Without centring, masked values are 0."""
    return Blank.of(subsample(x, SUBSAMPLE)) if is_centred(settings) else Blank()


def corrupted(
    x: Array, task: Task, rng: np.random.Generator, level: Setting[float] = NOISE
) -> Array:
    """Return some rows x of the task's inputs, with the noise that its settings ask for."""
    blank = task.once("blank", lambda: blank_of(task.x, task.settings))
    return corrupt(x, task.settings[CORRUPTION], task.settings[level], rng, blank)
