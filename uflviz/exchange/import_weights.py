"""Start a run from a file of weights, with the experiment, preset and data that suit them."""

import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from uflviz import methods
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.readers.contents import reading
from uflviz.data.readers.matlab import mat_sizes, read_mat
from uflviz.data.readers.numpy_files import read_npz
from uflviz.data.readers.signatures import signature
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError
from uflviz.exchange.reimport import Misfit, reimported, run_for, starting_weights
from uflviz.runs.record import Record, StartingWeights
from uflviz.training.common_settings import HIDDEN, PATCH
from uflviz.training.experiment import Experiment
from uflviz.training.matlab import Reading, WeightsFile
from uflviz.training.settings import Settings

_DIGIT_SIDE = 28


class UnknownSizes(InputError):
    """The packed weights fit several sizes. Try again with `hidden` set to one of `choices`."""

    def __init__(self, message: str, choices: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


def names_in(path: Path) -> list[str]:
    """Return the names in a .mat or .npz file without reading its variables; for others, none."""
    kind = signature(path, str(path))
    if kind == "npz":
        with reading(str(path), "a .npz file"), zipfile.ZipFile(path) as archive:
            return [name.removesuffix(".npy") for name in archive.namelist()]
    return list(mat_sizes(path)) if kind == "mat" else []


def holds_weights(names: Collection[str]) -> bool:
    """Return whether a file with these variables is our export, or holds some method's weights."""
    known = (experiment.matlab.recognises(names) for experiment in methods.every())
    return {"experiment", "patchShape"} <= {*names} or any(known)


def read_weights(path: Path) -> WeightsFile:
    kind = signature(path, str(path))
    if kind not in ("mat", "npz"):
        raise InputError(f"{path} is neither a saved run nor weights in a .mat or .npz file.")
    return WeightsFile(path, read_mat(path) if kind == "mat" else read_npz(path), kind == "mat")


def run_from_weights(
    path: Path,
    experiment: Experiment | None,
    preset: str | None,
    changes: Mapping[str, object],
    seed: int,
    origin: Origin,
) -> Record:
    """Return a run that starts from the file's weights. What the user names wins over the file."""
    file = read_weights(path)
    name = file.exported_by
    if name and not file.trained and (experiment is None or experiment.name == name):
        return reimported(file, experiment or methods.bundled(name), preset, changes, seed, origin)
    takers = [each for each in methods.every() if each.matlab.takes(each.defaults())]
    experiment = experiment or takers[0]
    asked = experiment.defaults(preset).changed(changes)
    if not experiment.matlab.takes(asked):
        able = f"These can: {', '.join(each.name for each in takers)}."
        remedy = (
            f"{file.name} holds the weights of {name}. Start that experiment." if name else able
        )
        raise InputError(f"{experiment.name} cannot start from such weights. {remedy}")
    hidden = int(np.ravel(asked[HIDDEN])[0]) if HIDDEN.name in changes else None
    readings, failure = experiment.matlab.readings(file, hidden), None
    # Weights of a preset's own size are almost surely of that preset, so those are tried first.
    for resize in (False, True):
        found: dict[tuple[int, int], Record] = {}
        for each in readings:
            size = each.hidden, each.visible
            suited = _suited_preset(experiment, preset, changes, file, each, resize)
            if suited and size not in found:
                try:
                    run = found[size] = run_for(
                        file, each.visible, experiment, *suited, seed, origin
                    )
                except Misfit as misfit:
                    failure = failure or misfit
                    continue
                stages = tuple(map(starting_weights, each.stages(run.layout.shape)))
                run.start = StartingWeights(stages, path.absolute(), each.remark)
        if len(found) > 1:
            fits = " or ".join(f"{h} units on {v} pixels" for h, v in sorted(found))
            problem = f"The weights in {file.name} could be {fits}. Say which with --hidden N."
            raise UnknownSizes(problem, sorted(h for h, _ in found))
        for run in found.values():
            return run
    raise failure or InputError(
        f"The weights in {file.name} take {readings[0].visible} pixels, "
        "and no preset has such examples. Give some with --data."
    )


def _suited_preset(
    experiment: Experiment,
    preset: str | None,
    changes: Mapping[str, object],
    file: WeightsFile,
    reading: Reading,
    resize: bool,
) -> tuple[str, Settings] | None:
    """Return the first preset whose examples have the reading's size, and its settings.

    With `resize`, the preset's patch may change.
    """
    shape, saved = square_shape(reading.visible), file.settings(experiment.matlab.setting_names)
    saved.pop(HIDDEN.name, None)
    if resize and shape:
        saved[PATCH.name] = shape[0]
    for name in [preset] if preset else [known.name for known in experiment.presets]:
        settings = experiment.defaults(name)
        settings = settings.changed({k: x for k, x in saved.items() if k in settings.declared})
        settings = settings.changed(changes)
        deeper = np.ravel(settings[HIDDEN])[1:].tolist()
        hidden = [reading.hidden, *deeper] if deeper else reading.hidden
        settings = settings.changed({HIDDEN.name: hidden})
        recipe = experiment.recipe(settings)
        if resize:  # the user's own examples may have any size, whatever the recipe says
            suits = recipe.colour == (len(shape or ()) == 3) or bool(preset)
        else:
            suits = _pixels(recipe) == reading.visible
        if suits and experiment.matlab.takes(settings):
            return name, settings
    return None


def _pixels(recipe: Recipe) -> int:
    return (recipe.patch or recipe.side or _DIGIT_SIDE) ** 2 * (3 if recipe.colour else 1)
