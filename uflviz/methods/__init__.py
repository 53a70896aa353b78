"""One folder for each method. Its `experiments.py` lists `EXPERIMENTS`; nothing else names them."""

import functools
import importlib
import os
import pickle
import pkgutil
import runpy
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.training.experiment import Experiment

# A bundled experiment's name, the user's own Python file, or an experiment itself.
Wanted = str | os.PathLike[str] | Experiment
_FOLDERS = [each.name for each in pkgutil.iter_modules(__path__) if each.name != "shared"]


def every() -> list[Experiment]:
    """Return the bundled experiments, in the gallery's order."""
    return sorted(_imported(), key=lambda experiment: experiment.order)


def _imported() -> Iterator[Experiment]:
    """Yield the bundled experiments, importing each method only when the search reaches it."""
    for folder in _FOLDERS:
        yield from importlib.import_module(f"{__name__}.{folder}.experiments").EXPERIMENTS


def has(name: str) -> bool:
    """Return whether a bundled experiment has this name."""
    return any(experiment.name == name for experiment in _imported())


def names() -> list[str]:
    return [experiment.name for experiment in every()]


def is_bundled(experiment: Experiment) -> bool:
    return any(experiment is each for each in _imported())


def bundled(name: str) -> Experiment:
    """Return the bundled experiment of this name. It never runs a file, whatever the name."""
    for experiment in _imported():
        if experiment.name == name:
            return experiment
    raise InputError(
        f"There is no experiment {name}. Choose from: {', '.join(names())}, or name a .py file."
    )


def preset_for(source: object) -> tuple[Experiment, str] | None:
    """Return the experiment and the preset that declare a file of this name as their data."""
    name = source.name if isinstance(source, Path) else None
    pairs = ((each, p.name) for each in every() for p in each.presets if p.data_file == name)
    return next(pairs, None)


def find(wanted: Wanted) -> Experiment:
    """Return the experiment that the user has named. A name that ends in .py is run as a file."""
    if isinstance(wanted, Experiment):
        return wanted
    if not str(wanted).endswith(".py"):
        return bundled(str(wanted))
    path = as_path(wanted).absolute()
    if not path.is_file():
        raise InputError(f"There is no file {wanted}.")
    return _from_file(path, path.read_bytes())


@functools.cache  # with the file's content, so that it is run again only after an edit
def _from_file(path: Path, content: bytes) -> Experiment:
    try:
        experiment = runpy.run_path(str(path)).get("EXPERIMENT")
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{path.name}{place}: {type(error).__name__}: {error}") from error
    if not isinstance(experiment, Experiment):
        raise InputError(f"{path.name} must set EXPERIMENT to a uflviz.extend.Experiment.")
    return replace(experiment, file=path)


def pickled(experiment: Experiment) -> bytes:
    """Return the experiment for another process: its name if it is bundled, or else its code."""
    if is_bundled(experiment):
        return pickle.dumps(experiment.name)
    import cloudpickle

    return bytes(cloudpickle.dumps(experiment))


def unpickled(content: bytes) -> Experiment:
    return find(pickle.loads(content))
