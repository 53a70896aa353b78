"""The settings of the noise that a stage adds to its inputs, and that noise."""

import math
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Layout
from uflviz.layers.noise import KINDS, corrupt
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
    "Masking sets some pixels to 0, or in your own data to their mean. Gaussian noise is added "
    "to every pixel. Salt and pepper sets some pixels to 0 or 1.",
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


def masking_mean(x: Array, layout: Layout, settings: Settings) -> Array | None:
    """Return the mean with which the training inputs x are masked, or None to mask with 0.

    The papers use 0, which is MNIST's background. In other data it has no such meaning.
    """
    return subsample(x, SUBSAMPLE).mean(0) if is_centred(settings) and not layout.bundled else None


def corrupted(
    x: Array, task: Task, rng: np.random.Generator, level: Setting[float] = NOISE
) -> Array:
    """Return some rows x of the task's inputs, with the noise that its settings ask for."""
    mean = task.once("masking mean", lambda: masking_mean(task.x, task.data.layout, task.settings))
    return corrupt(x, task.settings[CORRUPTION], task.settings[level], rng, mean)
