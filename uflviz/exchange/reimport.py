"""A run from our own .mat export, whose weights may have been edited since."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from uflviz.arrays import Weights, frozen
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.exchange.matlab import LAYOUT_FIELDS, ZCA_NAMES, reordered
from uflviz.runs.options import Request
from uflviz.runs.record import Record, StartingWeights
from uflviz.runs.storage import preparation_of
from uflviz.runs.upgrade import upgraded_scaling
from uflviz.training.experiment import Capability, Experiment
from uflviz.training.matlab import MissingWeights, WeightsFile, matlab_order
from uflviz.training.settings import Settings, flag_name
from uflviz.training.stage import Task, model_of
from uflviz.words import size_text


class Misfit(InputError):
    """The weights are not of the examples' size."""


def reimported(file: WeightsFile, experiment: Experiment, request: Request) -> Record:
    """Return a run that goes on at the last stage whose weights the export holds."""
    saved = {flag_name(name): _plain(x) for name, x in _struct(file, "settings").items()}
    saved |= {
        name: x
        for name, x in file.settings(experiment.matlab.setting_names).items()
        if name in saved
    }

    def distance(name: str) -> float:
        defaults = experiment.defaults(name)
        try:
            return len(defaults.changed(saved).changes_from(defaults))
        except InputError:  # a preset may narrow a setting's choices
            return np.inf

    preset = request.preset or min((known.name for known in experiment.presets), key=distance)
    settings = experiment.defaults(preset).changed(saved).changed(request.changes)
    pixels = int(file.numbers("patchShape").prod())
    run = run_for(file, pixels, experiment, settings, request._replace(preset=preset))
    weights: list[Weights] = []
    back = np.argsort(matlab_order(run.layout.shape))
    with suppress(MissingWeights):
        for index, stage in enumerate(run.stages):
            if start := stage.initial(task_after(run, weights)):
                found = experiment.matlab.from_matlab(file, index, start, back)
                weights.append(starting_weights(found, start))
    if not weights:
        raise InputError(f"{file.name} lacks the weights that these settings call for.")
    run.start = StartingWeights(tuple(weights), file.path.absolute())
    return run


def task_after(run: Record, weights: Sequence[Weights]) -> Task:
    """Return what a stage works from, once those before it have learned these weights."""
    data, below = run.source.load(), model_of(run.stages, weights, run.settings, run.layout)
    x = run.stages[len(weights)].inputs(data, below, run.settings)
    return Task(data, x, below, run.settings, (run.seed, len(weights)))


def starting_weights(weights: Weights, like: Weights | None = None) -> Weights:
    """Return read-only copies in the precision of those in `like`, or else in float32."""
    types = {name: array.dtype for name, array in (like or {}).items()}
    return frozen(
        {name: np.array(w, types.get(name, "f4"), order="C") for name, w in weights.items()}
    )


def run_for(
    file: WeightsFile, pixels: int, experiment: Experiment, settings: Settings, request: Request
) -> Record:
    """Return a new run on the user's data or else the file's own, which give its author's cost."""
    held, (preset, _, seed, origin) = file.variables.keys(), request
    # A test set held out of those would have been trained on already.
    untestable = "classes" in held and "test_patches" not in held
    untestable &= Capability.CLASSIFIES in experiment.capabilities
    sides = np.shape(file.variables.get("patches", ()))
    if own := origin.source is None and len(sides) == 2 and not untestable:
        # The weights declare an example's size, which tells the two axes apart.
        in_rows = sides[1] == pixels and (sides[0] != pixels or not file.is_matlab)
        origin = replace(origin, source=file.path, as_is=True, variable="patches")
        origin = replace(origin, examples_in="rows" if in_rows else "columns")
    run = Record.new(experiment, preset, settings, seed, origin)
    if run.layout.pixels != pixels:
        raise Misfit(
            f"The weights in {file.name} take {pixels} pixels, and the examples are "
            f"{size_text(run.layout.shape)}. Give data or a --patch of the weights' size."
        )
    if own:
        run.source.layout = _with_fields(_with_scaling(run.layout, file), file)
    return run


def _with_scaling(layout: Layout, file: WeightsFile) -> Layout:
    """Return the layout with the export's preparation, for drawing filters and new examples."""
    fields = upgraded_scaling(_struct(file, "scaling"), layout.shape)
    for (ours, theirs), axes in zip(ZCA_NAMES.items(), (2, 1), strict=True):
        if np.shape(file.variables.get(theirs, ())) == (layout.pixels,) * axes:
            fields[ours] = file.variables[theirs]
    back = np.argsort(matlab_order(layout.shape))
    return replace(layout, preparation=reordered(preparation_of(fields), back))


def _with_fields(layout: Layout, file: WeightsFile) -> Layout:
    """Return the layout with the export's LAYOUT_FIELDS, less any that do not fit it."""
    saved = {name: x for name, x in _struct(file, "layout").items() if name in LAYOUT_FIELDS}
    order = np.ravel(saved.pop("stored_axes", ())).tolist()
    layout = replace(
        layout,
        stored_axes=tuple(map(int, order)) if sorted(order) == [0, 1, 2] else (0, 1, 2),
        resized=bool(np.any(saved.pop("resized", False))),
        faint=bool(np.any(saved.pop("faint", False))),
    )
    names: Any = {name: np.ravel(x) for name, x in saved.items() if np.size(x) == layout.pixels}
    return replace(layout, **names)


def _struct(file: WeightsFile, name: str) -> dict[str, Any]:
    fields = ((key.partition("."), value) for key, value in file.variables.items())
    return {field: value for (struct, _, field), value in fields if struct == name and field}


def _plain(value: Any) -> Any:
    """Return a setting's value as Python has it. MATLAB stores a switch as 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
