"""Finding the preset, the sizes and the data that suit imported weights."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from uflviz import methods
from uflviz.data.dataset import Recipe
from uflviz.data.prepare import Origin
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError
from uflviz.exchange.reimport import Misfit, reimported, run_for
from uflviz.exchange.weights_file import Reading, UnknownSizes, WeightsFile
from uflviz.runs.record import Record, StartingWeights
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
) -> Record:
    """A run that starts from the file's weights. What the user has named wins over the file."""
    file = WeightsFile.read(path)
    if name := file.exported_by:
        if not file.trained and (experiment is None or experiment.name == name):
            return reimported(file, preset, changes, seed, origin)
        if "W2" not in file.variables or "T" in file.variables:
            remedy = (
                f"Unpack {file.trained[0]} into them, and remove it."
                if file.trained
                else "Start that experiment."
            )
            raise InputError(f"{file.name} holds the weights of {name}. {remedy}")
    experiment = experiment or next(e for e in methods.every() if _takes_weights(e.defaults(), e))
    asked = experiment.defaults(preset).changed(changes)
    if not _takes_weights(asked, experiment):
        takers = ", ".join(e.name for e in methods.every() if _takes_weights(e.defaults(), e))
        raise InputError(f"{experiment.name} cannot start from such weights. These can: {takers}.")
    hidden = int(np.ravel(asked[HIDDEN])[0]) if HIDDEN.name in changes else None
    readings = file.readings(hidden)
    # Weights of a preset's own size are almost surely of that preset, so those are tried first.
    failure = None
    for resize in (False, True):
        found: dict[int, tuple[Record, Reading]] = {}
        for reading in readings:
            for name, settings in _candidates(experiment, preset, changes, file, reading, resize):
                if reading.hidden not in found:
                    try:
                        run = run_for(
                            file, reading.visible, experiment, name, settings, seed, origin
                        )
                        given = reading.upright(run.layout.shape)
                        run.start = StartingWeights((given,), path.absolute(), reading.remark)
                        found[reading.hidden] = run, reading
                    except Misfit as misfit:
                        failure = failure or misfit
        if len(found) > 1:
            sizes = {hidden: reading.visible for hidden, (_, reading) in sorted(found.items())}
            fits = " or ".join(f"{hidden} units on {v} pixels" for hidden, v in sizes.items())
            problem = f"The weights in {file.name} could be {fits}. Say which with --hidden N."
            raise UnknownSizes(problem, [*sizes])
        for run, _ in found.values():
            return run
    raise failure or InputError(
        f"The weights in {file.name} take {readings[0].visible} pixels, "
        "and no preset has such examples. Give some with --data."
    )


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
