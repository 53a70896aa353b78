"""A run from our own .mat export, whose weights may have been edited since."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uflviz import methods
from uflviz.arrays import Array, Weights, frozen
from uflviz.data.dataset import Layout
from uflviz.data.prepare import Origin
from uflviz.data.readers.contents import size_text
from uflviz.errors import InputError
from uflviz.exchange.matlab import SCALING, matlab_order
from uflviz.exchange.weights_file import WeightsFile
from uflviz.runs.record import Record, StartingWeights
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings, flag_name
from uflviz.training.stage import Task, model_of


class Misfit(InputError):
    """The weights are not of the examples' size."""


def reimported(
    file: WeightsFile, preset: str | None, changes: Mapping[str, object], seed: int, origin: Origin
) -> Record:
    """It goes on at the last stage whose weights the file has."""
    experiment = methods.find(str(file.exported_by))
    saved = {flag_name(name): _plain(x) for name, x in _struct(file, "settings").items()}
    saved |= {name: x for name, x in file.settings().items() if name in saved}

    def distance(name: str) -> float:
        defaults = experiment.defaults(name)
        try:
            return len(defaults.changed(saved).changes_from(defaults))
        except InputError:  # a preset may narrow a setting's choices
            return np.inf

    preset = preset or min((known.name for known in experiment.presets), key=distance)
    settings = experiment.defaults(preset).changed(saved).changed(changes)
    pixels = int(file.numbers("patchShape").prod())
    run = run_for(file, pixels, experiment, preset, settings, seed, origin)
    weights: list[Weights] = []
    for stage in run.stages:
        own = _filled(stage.initial(_task_after(run, weights)), weights, run, file)
        if not own:
            break
        weights.append(own)
    if not weights:
        raise InputError(f"{file.name} lacks the weights that these settings call for.")
    run.start = StartingWeights(tuple(weights), file.path.absolute())
    return run


def _task_after(run: Record, weights: Sequence[Weights]) -> Task:
    """What a stage works from, once those before it have learned these weights."""
    data, below = run.source.load(), model_of(run.stages, weights, run.settings, run.layout)
    x = run.stages[len(weights)].inputs(data, below, run.settings)
    return Task(data, x, below, run.settings, (run.seed, len(weights)))


def _filled(start: Weights, below: list[Weights], run: Record, file: WeightsFile) -> Weights | None:
    """A stage's start, with the file's numbers wherever an export has that weight.

    An export only moves numbers about. So exporting a serial number in place of each weight
    shows where each goes, and no model has to say how its export is undone.
    """
    sizes = [array.size for array in start.values()]
    ends = np.cumsum(sizes, dtype=int)

    def unpacked(values: Array) -> dict[str, Array]:
        pieces = zip(start.items(), np.split(values, ends), strict=False)
        return {name: piece.reshape(like.shape) for (name, like), piece in pieces}

    if not start:
        return None
    values = np.concatenate([array.ravel() for array in start.values()], dtype=np.float64)
    # Negative, unlike the zeros below them and unlike the sizes and settings in an export.
    serial = unpacked(-1.0 - np.arange(len(values)))
    zeros = [{name: np.zeros_like(array) for name, array in own.items()} for own in below]
    model = model_of(run.stages, [*zeros, serial], run.settings, run.layout)
    assert model is not None
    for name, places in model.matlab(matlab_order(run.layout.shape)).items():
        if name == "theta" or not (ours := places < 0).any():  # theta packs the others again
            continue
        if name not in file.variables:
            return None
        found = file.numbers(name)
        if np.squeeze(found).shape != np.squeeze(places).shape:
            raise InputError(
                f"{name} in {file.name} is {size_text(found.shape)}, but the settings and the "
                f"data call for {size_text(places.shape)}."
            )
        values[(-1 - places[ours]).astype(np.intp)] = found.reshape(places.shape)[ours]
    return frozen({name: x.astype(start[name].dtype) for name, x in unpacked(values).items()})


def run_for(
    file: WeightsFile,
    pixels: int,
    experiment: Experiment,
    preset: str,
    settings: Settings,
    seed: int,
    origin: Origin,
) -> Record:
    """On the file's own patches, unless the user has named data: they give its author's cost."""
    held = file.variables.keys()
    # A test set held out of those would have been trained on already.
    untestable = "test_patches" not in held and not {"T", "hid_to_class"}.isdisjoint(held)
    own = origin.source is None and np.ndim(file.variables.get("patches", ())) == 2
    if own := own and not untestable:
        origin = Origin(file.path, as_is=True, variable="patches")
    run = Record.new(experiment, preset, settings, seed, origin)
    if run.layout.pixels != pixels:
        raise Misfit(
            f"The weights in {file.name} take {pixels} pixels, and the examples are "
            f"{size_text(run.layout.shape)}. Give data or a --patch of the weights' size."
        )
    if own:
        run.source.layout = _with_scaling(run.layout, file)
    return run


def _with_scaling(layout: Layout, file: WeightsFile) -> Layout:
    """So that filters are drawn, and new examples prepared, as they were for the export."""
    scaling = {name: x for name, x in _struct(file, "scaling").items() if name in SCALING}
    back = np.argsort(matlab_order(layout.shape))
    if np.shape(whitening := file.variables.get("ZCAWhite", ())) == (layout.pixels,) * 2:
        scaling["whitening"] = whitening[np.ix_(back, back)]
    if np.shape(mean := file.variables.get("meanPatch", ())) == (layout.pixels,):
        scaling["mean"] = mean[back]
    return replace(layout, **scaling)


def _struct(file: WeightsFile, name: str) -> dict[str, Any]:
    fields = ((key.partition("."), value) for key, value in file.variables.items())
    return {field: value for (struct, _, field), value in fields if struct == name and field}


def _plain(value: Any) -> Any:
    """MATLAB has a switch as 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
