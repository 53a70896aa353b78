"""Start a run from a file of weights, with the experiment, preset and data that suit them."""

import zipfile
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from uflviz import methods
from uflviz.arrays import Weights
from uflviz.checks import reading
from uflviz.data.dataset import Recipe
from uflviz.data.readers.matlab import mat_sizes, read_mat
from uflviz.data.readers.numpy_files import read_npz
from uflviz.data.readers.signatures import signature
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError
from uflviz.exchange.reimport import Misfit, reimported, run_for, starting_weights, task_after
from uflviz.runs.options import Request
from uflviz.runs.record import Record, StartingWeights
from uflviz.training.common_settings import HIDDEN, PATCH
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import show
from uflviz.training.matlab import MissingWeights, Reading, Wanted, WeightsFile
from uflviz.training.settings import Settings
from uflviz.words import size_text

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


def run_from_weights(path: Path, experiment: Experiment | None, request: Request) -> Record:
    """Return a run that starts from the file's weights. What the user names wins over the file."""
    file = read_weights(path)
    name = file.exported_by
    if name and not file.trained and (experiment is None or experiment.name == name):
        return reimported(file, experiment or methods.bundled(name), request)
    if experiment:
        return _from_other_code(file, experiment, request)
    names = names_in(path)
    readers = {type(e.matlab): e for e in reversed(methods.every()) if e.matlab.recognises(names)}
    failures = []
    for each in sorted(readers.values(), key=lambda each: (-each.matlab.precedence, each.order)):
        try:
            return _from_other_code(file, each, request)
        except UnknownSizes:
            raise
        except InputError as failure:
            failures.append(failure)
            if each.matlab.precedence:  # the file holds names that only this method has
                break
    failures.sort(key=lambda failure: isinstance(failure, MissingWeights))
    raise failures[0] if failures else MissingWeights(f"{file.name} holds no model's weights.")


def _takes(experiment: Experiment, preset: str | None, changes: Mapping[str, object]) -> bool:
    presets = [preset] if preset else [known.name for known in experiment.presets]
    return any(experiment.matlab.takes(experiment.defaults(p).changed(changes)) for p in presets)


def _from_other_code(file: WeightsFile, experiment: Experiment, request: Request) -> Record:
    """Return the run for the one reading of the file that suits a preset and the data."""
    preset, changes, seed, origin = request
    if not _takes(experiment, preset, changes):
        able = ", ".join(each.name for each in methods.every() if _takes(each, None, {}))
        remedy = f"With their own presets, these can: {able}."
        if file.exported_by:
            remedy = f"{file.name} holds the weights of {file.exported_by}. Start that experiment."
        raise InputError(f"{experiment.name} cannot start from such weights. {remedy}")
    asked = request.settings(experiment)
    hidden = tuple(np.ravel(asked[HIDDEN]).tolist()) if HIDDEN.name in changes else ()
    layout = cache(lambda: Record.new(experiment, preset, asked, seed, origin).layout)
    readings, failure = experiment.matlab.readings(file, Wanted(hidden, layout)), None
    fitting = [r for r in readings if all(a == b for a, b in zip(r.hidden, hidden, strict=False))]
    if not fitting:
        held, named = show(readings[0].hidden), show(hidden)
        raise InputError(f"{file.name} holds {held} hidden units, not {named}.")
    # Weights of a preset's own size are almost surely of that preset, so those are tried first.
    for resize in (False, True):
        found: dict[tuple[tuple[int, ...], int], tuple[Record, Reading]] = {}
        for each in fitting:
            size = each.hidden, each.visible
            suited = _suited_preset(experiment, request, file, each, resize)
            if suited and size not in found:
                try:
                    found[size] = run_for(file, each.visible, experiment, *suited), each
                except Misfit as misfit:
                    failure = failure or misfit
        if len(found) > 1:
            fits = " or ".join(f"{show(h)} units on {v} pixels" for h, v in sorted(found))
            problem = f"The weights in {file.name} could be {fits}. Say which with --hidden N."
            raise UnknownSizes(problem, sorted(h[0] for h, _ in found))
        for run, each in found.values():
            stages = _completed(run, each, file)
            run.start = StartingWeights(stages, file.path.absolute(), each.remark)
            return run
    raise failure or InputError(
        f"The weights in {file.name} take {readings[0].visible} pixels, "
        "and no preset has such examples. Give some with --data."
    )


def _completed(run: Record, reading: Reading, file: WeightsFile) -> tuple[Weights, ...]:
    """Return each stage's weights: the file's, and the usual start for those that it lacks."""
    weights: list[Weights] = []
    for stage, given in zip(run.stages, reading.stages(run.layout, run.settings), strict=False):
        start = stage.initial(task_after(run, weights))
        for name, array in given.items():
            if name not in start or array.shape != start[name].shape:
                raise InputError(
                    f"{file.name} holds weights of {size_text(array.shape)}, which do not suit "
                    f"the {stage.name} stage with these settings and this data."
                )
        weights.append(starting_weights({**start, **given}, start))
    return tuple(weights)


def _suited_preset(
    experiment: Experiment, request: Request, file: WeightsFile, reading: Reading, resize: bool
) -> tuple[Settings, Request] | None:
    """Return the settings, and the request, of the first preset that has the reading's size.

    With `resize`, the preset's patch may change.
    """
    preset, changes = request.preset or reading.preset, request.changes
    shape, saved = square_shape(reading.visible), file.settings(experiment.matlab.setting_names)
    if reading.preset not in (None, preset):  # another preset's penalties may have other scales
        saved = {}
    saved.pop(HIDDEN.name, None)
    if resize and shape:
        saved[PATCH.name] = shape[0]
    for name in [preset] if preset else [known.name for known in experiment.presets]:
        settings = experiment.defaults(name)
        settings = settings.changed({k: x for k, x in saved.items() if k in settings.declared})
        settings = settings.changed(reading.settings).changed(changes)
        if reading.hidden:
            deeper = np.ravel(settings[HIDDEN])[len(reading.hidden) :].tolist()
            hidden = [*reading.hidden, *deeper]
            settings = settings.changed({HIDDEN.name: hidden if hidden[1:] else hidden[0]})
        recipe = experiment.recipe(settings)
        if resize:  # the user's own examples may have any size, whatever the recipe says
            suits = recipe.colour == (len(shape or ()) == 3) or bool(preset)
        else:
            suits = _pixels(recipe) == reading.visible
        if suits and experiment.matlab.takes(settings):
            return settings, request._replace(preset=name)
    return None


def _pixels(recipe: Recipe) -> int:
    return (recipe.patch or recipe.side or _DIGIT_SIDE) ** 2 * (3 if recipe.colour else 1)
