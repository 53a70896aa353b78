"""The ways into a run, for Python, the command line and the window alike."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from uflviz import methods
from uflviz.analysis.pages import Page
from uflviz.data.prepare import Origin, prepare
from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.reports import comparison, lessons
from uflviz.runs.history import History
from uflviz.runs.run import Run, Script
from uflviz.runs.seed import SEED as SEED
from uflviz.runs.storage import read
from uflviz.training.common_settings import PATCH
from uflviz.training.experiment import Experiment, Lesson
from uflviz.training.kinds import show
from uflviz.training.settings import Settings, flag_name

if TYPE_CHECKING:
    from uflviz.sweeps.grid import CellResult

File = str | os.PathLike[str]

# A file or folder, an array, a list of pictures, or a dict with x_train, y_train and so on.
Data = str | os.PathLike[str] | ArrayLike | Mapping[str, ArrayLike]


def new_run(
    experiment: Experiment,
    preset: str | None,
    settings: Settings,
    seed: int,
    origin: Origin,
    after: Run | None = None,
) -> Run:
    """Check the settings, read the data and check the two together. Trains nothing.

    If it comes `after` a run with the same examples, they are not read again; and if only live
    settings differ, it starts from the same imported weights.
    """
    stages, recipe = experiment.stages(settings), experiment.recipe(settings)
    same = (
        after
        and after.origin is origin
        and (after.seed, after.experiment.recipe(after.settings)) == (seed, recipe)
    )
    dataset = after.loaded if after and same and after.loaded else prepare(origin, recipe, seed)
    for stage in stages:
        stage.validate(dataset, settings)
    preset = experiment.preset(preset).name
    # The working folder may change before the run is saved.
    if isinstance(origin.source, Path) and not origin.source.is_absolute():
        origin = replace(origin, source=origin.source.absolute())
    run = Run(experiment, preset, settings, seed, origin, dataset.layout, dataset)
    if (
        after
        and same
        and all(settings.declared[name].live for name in settings.changes_from(after.settings))
    ):
        run.given, run.given_below = after.given, after.given_below
        run.given_file = after.given_file
    return run


def origin_of(data: Data | None, as_is: bool, variable: str | None = None) -> Origin:
    if isinstance(data, str | os.PathLike):
        return Origin(as_path(data), as_is, variable)
    if data is None or isinstance(data, Mapping | list | tuple):
        return Origin(data, as_is, variable)
    return Origin(np.asarray(data), as_is, variable)


def start(
    experiment: str,
    *,
    preset: str | None = None,
    seed: int | None = None,
    data: Data | None = None,
    as_is: bool = False,
    variable: str | None = None,
    start: File | Run | None = None,
    replay: File | Run | None = None,
    **settings: object,
) -> Run:
    """A run that is ready to train: step through `run.steps()`, and `run.steer(...)` it.

    `start` is a run to go on from, or a file of weights; `replay` is a run to repeat from its
    beginning. With a run, `data` says where its data is now.
    """
    found, origin = methods.find(experiment), origin_of(data, as_is, variable)
    values = found.defaults(preset).changed(settings)
    chosen_seed = SEED.default if seed is None else SEED.parse(seed)
    if start is not None and replay is not None:
        raise InputError("A run cannot both start from a file and replay one. Choose one.")
    earlier = replay if start is None else start
    if earlier is None:
        return new_run(found, preset, values, chosen_seed, origin)
    named = {flag_name(key): values.values[flag_name(key)] for key in settings}
    if not (replay or isinstance(earlier, Run) or identify(earlier) == "run"):
        from uflviz.exchange.import_weights import adopt

        return adopt(as_path(earlier), found, preset, named, chosen_seed, origin)
    run = earlier.copy() if isinstance(earlier, Run) else load(earlier)
    asked = {"experiment": found.name, "preset": preset, "as-is": as_is or None}
    _require_same(run, asked | {"seed": None if seed is None else chosen_seed})
    if replay:
        run = _from_its_beginning(run)
        _require_same(run, named)
    else:
        run.resume(**named)
    if origin.source is not None:
        run.relocate(origin.source, variable)
    for stage in run.stages:
        stage.validate(run.load_data(), run.settings)
    return run


def _require_same(run: Run, asked: Mapping[str, object]) -> None:
    own = {"experiment": run.experiment.name, "preset": run.preset, "seed": run.seed}
    own |= {"as-is": run.origin.as_is, **run.settings.values}
    for name, value in asked.items():
        if value is not None and value != own[name]:
            raise InputError(
                f"That run's {name} is {show(own[name])}, and cannot become {show(value)}. "
                "Keep it, or start a new run."
            )


def _from_its_beginning(run: Run) -> Run:
    script = Script({event.step: event for event in run.history.events}, run.state.step)
    first = run.history.snapshots[0].settings
    return replace(run, settings=first, history=History(), branches=[], script=script)


def train(experiment: str, **options: Any) -> Run:
    """Train an experiment to its end. It takes the arguments of `start`."""
    run = start(experiment, **options)
    try:
        return run.train()
    except (KeyboardInterrupt, Exception) as error:
        # The caller never gets the run, so this is the last chance to save it.
        from uflviz.runs.recent import rescue

        if len(run.history.rows) > 1 and (note := rescue(run)):
            error.add_note(note)
        raise


def load(path: File) -> Run:
    """Open a saved run."""
    return read(as_path(path))


def identify(path: File) -> Literal["run", "weights", "data"]:
    """What a file holds, by its list of names. Raises InputError if it is missing or damaged."""
    from uflviz.exchange.weights_file import holds_weights, names_in

    path = as_path(path)
    if path.is_dir():
        return "run" if (path / "run.npz").is_file() else "data"
    names = names_in(path)
    return "run" if "format_version" in names else "weights" if holds_weights(names) else "data"


def import_weights(path: File, origin: Origin, hidden: int | None = None) -> Run:
    """A run of the file's own experiment, or of the first that takes it. Step 0 shows them."""
    from uflviz.exchange.import_weights import adopt

    changes = {} if hidden is None else {"hidden": hidden}
    return adopt(as_path(path), None, None, changes, SEED.default, origin)


def sweep(
    experiment: str,
    grid: Mapping[str, Sequence[object]],
    out: File,
    *,
    scheduler: str | None = None,
    force: bool = False,
    preset: str | None = None,
    seed: int = SEED.default,
    data: Data | None = None,
    as_is: bool = False,
    variable: str | None = None,
    **settings: object,
) -> list["CellResult"]:
    """Train every combination of the grid's values, into folders under `out`."""
    from uflviz.sweeps.grid import Sweep

    found = methods.find(experiment)
    values = found.defaults(preset).changed(settings)
    plan = Sweep(found, preset, values, SEED.parse(seed), origin_of(data, as_is, variable), grid)
    return sorted(plan.run(as_path(out), scheduler, force), key=lambda result: result.index)


def compare(runs: Sequence[Run | File], example: int = 0) -> Page:
    """Two to four runs, or their files, side by side."""
    opened = [run if isinstance(run, Run) else load(run) for run in runs]
    for run in opened:
        run.find_data()
    return comparison.compare(opened, example)


def compare_methods(data: Data | None = None, seed: int = SEED.default, patch: int = 8) -> Page:
    """Train the classic methods on the same whitened patches, and tabulate them."""
    return comparison.compare_methods(origin_of(data, False), SEED.parse(seed), PATCH.parse(patch))


def explain(experiment: str) -> str:
    """The idea, the formula, what to look for, and the lessons."""
    return lessons.explanation_text(methods.find(experiment))


def lesson_runs(experiment: Experiment, lesson: Lesson) -> list[Run]:
    """The lesson's run and, if it has one, its contrast, each at its first state."""
    changes = [lesson.settings] + ([] if lesson.contrast is None else [lesson.contrast])
    defaults = experiment.defaults(lesson.preset)
    runs = [
        new_run(experiment, lesson.preset, defaults.changed(own), SEED.default, Origin())
        for own in changes
    ]
    for run in runs:
        run.step()
    return runs


def lesson(experiment: str, index: int) -> Page:
    """Train one of an experiment's lessons, counting from 0, and show what came out."""
    found = methods.find(experiment)
    if index not in range(len(found.lessons)):
        raise InputError(f"{experiment} has only {len(found.lessons)} lessons.")
    return lessons.outcome(found.lessons[index], lesson_runs(found, found.lessons[index]))
