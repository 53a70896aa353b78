"""One folder for each method. Its `experiments.py` lists `EXPERIMENTS`; nothing else names them."""

import importlib
import pkgutil

from uflviz.errors import InputError
from uflviz.training.experiment import Experiment


def every() -> list[Experiment]:
    """Return the bundled experiments, in the gallery's order."""
    folders = (folder.name for folder in pkgutil.iter_modules(__path__) if folder.ispkg)
    modules = (importlib.import_module(f"{__name__}.{folder}.experiments") for folder in folders)
    found = (experiment for module in modules for experiment in module.EXPERIMENTS)
    return sorted(found, key=lambda experiment: experiment.order)


def names() -> list[str]:
    return [experiment.name for experiment in every()]


def find(name: str) -> Experiment:
    for experiment in every():
        if experiment.name == name:
            return experiment
    raise InputError(f"There is no experiment {name}. Choose from: {', '.join(names())}.")
