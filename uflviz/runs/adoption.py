"""Finding the preset, the sizes and the data that suit imported weights."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from uflviz import experiments
from uflviz.data.axes import square_shape
from uflviz.data.contents import size_text
from uflviz.data.dataset import Recipe
from uflviz.data.prepare import Origin
from uflviz.errors import InputError
from uflviz.runs.api import new_run
from uflviz.runs.matlab import matlab_order
from uflviz.runs.run import Run
from uflviz.runs.weights import Reading, UnknownSizes, WeightsFile
from uflviz.training.common_settings import HIDDEN, PATCH
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_DIGIT_SIDE = 28


def adopt(
    path: Path,
    experiment: Experiment | None,
    preset: str | None,
    changes: Mapping[str, object],
    seed: int,
    origin: Origin,
) -> Run:
    """A run that starts from the file's weights. What the user has named wins over the file."""
    file = WeightsFile.read(path)
    experiment = experiment or next(
        e for e in experiments.every() if _takes_weights(e.defaults(), e)
    )
    asked = experiment.defaults(preset).changed(changes)
    if not _takes_weights(asked, experiment):
        takers = ", ".join(e.name for e in experiments.every() if _takes_weights(e.defaults(), e))
        raise InputError(f"{experiment.name} cannot start from such weights. These can: {takers}.")
    hidden = int(np.ravel(asked[HIDDEN])[0]) if HIDDEN.name in changes else None
    readings = file.readings(hidden)
    # Weights of a preset's own size are almost surely of that preset, so those are tried first.
    failure = None
    for resize in (False, True):
        found: dict[int, tuple[Run, Reading]] = {}
        for reading in readings:
            for name, settings in _candidates(experiment, preset, changes, file, reading, resize):
                if reading.hidden not in found:
                    try:
                        run = _run(experiment, name, settings, seed, origin, path, file, reading)
                        found[reading.hidden] = run, reading
                    except _Misfit as misfit:
                        failure = failure or misfit
        if len(found) > 1:
            raise UnknownSizes(file.name, [reading for _, reading in found.values()])
        for run, _ in found.values():
            return run
    raise failure or InputError(
        f"The weights in {file.name} take {readings[0].visible} pixels, "
        "and no preset has such examples. Give some with --data."
    )


class _Misfit(InputError):
    """The weights are not of the examples' size."""


def _takes_weights(settings: Settings, experiment: Experiment) -> bool:
    """Whether the first stage trains W1, W2, b1 and b2, as its gradient check shows cheaply."""
    problems = experiment.stages(settings)[0].gradient_problems(settings, np.random.default_rng(0))
    axes = [{name: array.ndim for name, array in problem.weights.items()} for problem in problems]
    return {"W1": 2, "W2": 2, "b1": 1, "b2": 1} in axes


def _candidates(
    experiment: Experiment,
    preset: str | None,
    changes: Mapping[str, object],
    file: WeightsFile,
    reading: Reading,
    resize: bool,
) -> Iterator[tuple[str, Settings]]:
    """The first preset that has the reading's size: as it stands, or with another patch."""
    shape = square_shape(reading.visible)
    for name in [preset] if preset else [known.name for known in experiment.presets]:
        settings = experiment.defaults(name)
        saved = {key: x for key, x in file.settings().items() if key in settings.declared}
        saved.pop(HIDDEN.name, None)
        if resize and shape and PATCH.name in settings.declared:
            saved[PATCH.name] = shape[0]
        settings = settings.changed(saved).changed(changes)
        deeper = np.ravel(settings[HIDDEN])[1:].tolist()
        settings = settings.changed(
            {HIDDEN.name: [reading.hidden, *deeper] if deeper else reading.hidden}
        )
        recipe = experiment.recipe(settings)
        # The user's own examples may have any size, whatever the recipe says.
        suits = recipe.colour == (len(shape or ()) == 3) or bool(preset)
        if (suits if resize else _pixels(recipe) == reading.visible) and _takes_weights(
            settings, experiment
        ):
            yield name, settings
            return


def _pixels(recipe: Recipe) -> int:
    return (recipe.patch or recipe.side or _DIGIT_SIDE) ** 2 * (3 if recipe.colour else 1)


def _run(
    experiment: Experiment,
    preset: str,
    settings: Settings,
    seed: int,
    origin: Origin,
    path: Path,
    file: WeightsFile,
    reading: Reading,
) -> Run:
    # The patches that the weights were trained on give their author's own cost.
    if origin.source is None and np.ndim(file.variables.get("patches", ())) == 2:
        origin = Origin(path, as_is=True, variable="patches")
    run = new_run(experiment, preset, settings, seed, origin)
    shape = run.layout.shape
    if run.layout.pixels != reading.visible:
        raise _Misfit(
            f"The weights in {file.name} take {reading.visible} pixels, and the examples are "
            f"{size_text(shape)}. Give data or a --patch of the weights' size."
        )
    whitening = file.variables.get("ZCAWhite", ())
    if origin.as_is and np.shape(whitening) == (reading.visible,) * 2:
        back = np.argsort(matlab_order(shape))
        run.layout = replace(run.layout, whitening=np.asarray(whitening)[np.ix_(back, back)])
    run.given, run.given_file = reading.upright(shape), path.absolute()
    return run
