"""The ways into a run, for Python, the command line and the window alike."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uflviz import experiments
from uflviz.data.prepare import Origin, prepare
from uflviz.runs.run import Run
from uflviz.runs.storage import read
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import Count
from uflviz.training.settings import Setting, Settings

# A file or folder, an array, a list of pictures, or a dict with x_train, y_train and so on.
Data = str | os.PathLike[str] | ArrayLike | Mapping[str, ArrayLike]

SEED = Setting(
    "seed",
    Count(0, 2**32 - 1),
    0,
    "Chooses the patches and the starting weights. Another seed finds other filters of one kind.",
)


def new_run(
    experiment: Experiment, preset: str | None, settings: Settings, seed: int, origin: Origin
) -> Run:
    """Check the settings, read the data and check the two together. Trains nothing."""
    stages = experiment.stages(settings)
    dataset = prepare(origin, experiment.recipe(settings), seed)
    for stage in stages:
        stage.validate(dataset, settings)
    preset = experiment.preset(preset).name
    return Run(experiment, preset, settings, seed, origin, dataset.layout, dataset)


def origin_of(data: Data | None, as_is: bool, variable: str | None = None) -> Origin:
    if isinstance(data, str | os.PathLike):
        return Origin(Path(data).expanduser(), as_is, variable)
    if data is None or isinstance(data, Mapping | list | tuple):
        return Origin(data, as_is, variable)
    return Origin(np.asarray(data), as_is, variable)


def start(
    experiment: str,
    *,
    preset: str | None = None,
    seed: int = SEED.default,
    data: Data | None = None,
    as_is: bool = False,
    variable: str | None = None,
    **settings: object,
) -> Run:
    """A run that is ready to train: step through `run.steps()`, and `run.steer(...)` it."""
    found = experiments.find(experiment)
    values = found.defaults(preset).changed(settings)
    return new_run(found, preset, values, SEED.parse(seed), origin_of(data, as_is, variable))


def train(experiment: str, **options: Any) -> Run:
    """Train an experiment to its end. It takes the arguments of `start`."""
    return start(experiment, **options).train()


def load(path: str | os.PathLike[str]) -> Run:
    """Open a saved run."""
    return read(Path(path))
