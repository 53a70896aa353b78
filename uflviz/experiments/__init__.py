"""One file an experiment, each with an `EXPERIMENT`. Nothing else names them."""

import importlib
import pkgutil

from uflviz.errors import InputError
from uflviz.training.experiment import Experiment


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def find(name: str) -> Experiment:
    if name not in names():
        raise InputError(f"There is no experiment {name}. Choose from: {', '.join(names())}.")
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    experiment: Experiment = module.EXPERIMENT
    return experiment


def every() -> list[Experiment]:
    """In the gallery's order."""
    return sorted(map(find, names()), key=lambda experiment: experiment.order)
