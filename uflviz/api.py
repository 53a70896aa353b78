"""The calls that Python users make. The command line and the window make the same ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from uflviz import methods
from uflviz.analysis.pages import Page
from uflviz.data.origin import Origin
from uflviz.errors import InputError
from uflviz.exchange.borrowing import can_borrow, run_from_filters
from uflviz.exchange.filters import filters_record
from uflviz.exchange.import_weights import holds_weights, names_in, run_from_weights
from uflviz.files import as_path
from uflviz.notebook import as_report
from uflviz.reports import comparison, lessons, method_comparison
from uflviz.run import File, Run
from uflviz.runs import recent, storage
from uflviz.runs.options import SEED, Request, origin_of, split_options
from uflviz.sweeps.folder import CellResult
from uflviz.sweeps.grid import Sweep
from uflviz.training.common_settings import PATCH
from uflviz.training.kinds import show
from uflviz.training.matlab import MissingWeights
from uflviz.training.settings import flag_name

# A file or folder, an array, a list of pictures, or a dict with x_train, y_train and so on.
Data = File | ArrayLike | Mapping[str, ArrayLike]


def start(
    experiment: methods.Wanted,
    *,
    preset: str | None = None,
    seed: int | None = None,
    data: Data | None = None,
    start: File | Run | None = None,
    replay: File | Run | None = None,
    **keywords: object,
) -> Run:
    """Return a run that is ready to train: go through `run.steps()`, and `run.steer(...)` it.

    `experiment` is a name from `uflviz list`, your own .py file, or an `extend.Experiment`.
    The keywords are the experiment's settings, and the options that say how the data is read:
    `shape`, `examples_in`, `channels`, `transpose`, `header`, `variable` and `as_is`.

    `start` is a run to go on from, or a file of weights. `replay` is a run to repeat from its
    beginning. With a run, `data` says where its data is now.
    """
    found, request = methods.find(experiment), Request.of(preset, seed, data, **keywords)
    settings, options = request.settings(found), split_options(keywords)[0]
    if start is not None and replay is not None:
        raise InputError("A run cannot both start from a file and replay one. Choose one.")
    earlier = replay if start is None else start
    if earlier is None:
        return Run.new(found, preset, settings, request.seed, request.origin)
    named = {name: settings.values[name] for name in request.changes}
    request = request._replace(changes=named)
    if not (replay or isinstance(earlier, Run) or identify(earlier) == "run"):
        return Run.of(run_from_weights(as_path(earlier), found, request))
    run = earlier.copy() if isinstance(earlier, Run) else load(earlier, found)
    if not replay and can_borrow(found, run):
        file = None if isinstance(earlier, Run) else as_path(earlier)
        return Run.of(run_from_filters(run, file, found, request))
    if methods.is_bundled(run.experiment) and not methods.is_bundled(found):
        raise InputError(f"That is a run of uflviz's own {run.experiment.name}, not of yours.")
    asked = {"experiment": found.name, "preset": preset, "as_is": options.get("as_is")}
    _require_same(run, asked | {"seed": None if seed is None else request.seed})
    if replay:
        run = replace(run, timeline=run.timeline.replayed())
        _require_same(run, named)
    else:
        run.resume(**named)
    if data is None:
        _require_same(run, options)
    else:
        run.relocate(data, **options)
    run.validate()
    return run


def _require_same(run: Run, asked: Mapping[str, object]) -> None:
    own = {"experiment": run.experiment.name, "preset": run.preset, "seed": run.seed}
    own |= vars(run.source.origin)
    own |= run.settings.values
    for name, value in asked.items():
        if value is not None and value != own[name]:
            raise InputError(
                f"That run's {flag_name(name)} is {show(own[name])}, and cannot become "
                f"{show(value)}. Keep it, or start a new run."
            )


def train(experiment: methods.Wanted, **options: Any) -> Run:
    """Train an experiment to its end, and return the run. It takes the arguments of `start`."""
    run = start(experiment, **options)
    try:
        return run.train()
    except (KeyboardInterrupt, Exception) as error:
        # The caller never gets the run, so this is the last chance to save it.
        if len(run.history.rows) > 1 and (note := recent.rescue(run)):
            error.add_note(note)
        raise


def load(path: File, experiment: methods.Wanted | None = None) -> Run:
    """Open a saved run. No code in the file, or named by it, is run.

    A run of your own experiment can be viewed and exported as it is. To use or train its model,
    also give that `experiment`, or its .py file.
    """
    own = None if experiment is None else methods.find(experiment)
    return Run.of(storage.read(as_path(path), own))


def identify(path: File) -> Literal["run", "weights", "filters", "data"]:
    """Return what a file holds, by its variables' names. Raise InputError if it is damaged."""
    path = as_path(path)
    if path.is_dir():
        return "run" if (path / "run.npz").is_file() else "data"
    if path.suffix.lower() == ".safetensors":
        return "filters"
    names = names_in(path)
    return "run" if "format_version" in names else "weights" if holds_weights(names) else "data"


def open_file(path: File, origin: Origin) -> Run:
    """Return a saved run, a run that starts from a model's weights, or else a file's filters."""
    kind = identify(path)
    if kind == "run":
        return load(path)
    if kind == "weights" and (origin.source or not origin.variable):
        with suppress(MissingWeights):  # a part of a model can still be looked at
            return import_weights(path, origin)
    return Run.of(filters_record(path, origin))


def import_weights(path: File, origin: Origin, hidden: int | None = None) -> Run:
    """Return a run that starts from a file's weights, in the first experiment that takes them."""
    changes = {} if hidden is None else {"hidden": hidden}
    return Run.of(
        run_from_weights(as_path(path), None, Request(None, changes, SEED.default, origin))
    )


def plan_sweep(
    experiment: methods.Wanted,
    grid: Mapping[str, Sequence[object]],
    *,
    preset: str | None = None,
    seed: int | None = None,
    data: Data | None = None,
    **keywords: object,
) -> Sweep:
    """Return a sweep that is checked but not yet run. The keywords are those of `start`."""
    found, request = methods.find(experiment), Request.of(preset, seed, data, **keywords)
    return Sweep(found, preset, request.settings(found), request.seed, request.origin, grid)


def sweep(
    experiment: methods.Wanted,
    grid: Mapping[str, Sequence[object]],
    out: File,
    *,
    scheduler: str | None = None,
    force: bool = False,
    **options: Any,
) -> list[CellResult]:
    """Train every combination of the grid's values, into folders under `out`.

    The options are `preset`, `seed`, `data` and the keywords of `start`.
    """
    cells = plan_sweep(experiment, grid, **options).run(as_path(out), scheduler, force)
    return sorted(cells, key=lambda cell: cell.index)


def compare(runs: Sequence[Run | File], example: int = 0) -> Page:
    """Return a page with two to four runs, or their files, side by side."""
    opened = [run if isinstance(run, Run) else load(run) for run in runs]
    for run in opened:
        run.source.find()
    return as_report(comparison.compare(opened, example))


def compare_methods(data: Data | None = None, seed: int = SEED.default, patch: int = 8) -> Page:
    """Train the classic methods on the same whitened patches, and return a page of their scores."""
    arguments = origin_of(data), SEED.parse(seed), PATCH.parse(patch)
    return as_report(method_comparison.compare_methods(*arguments))


def explain(experiment: methods.Wanted) -> str:
    """Return an experiment's idea, its formula, what to look for, and its lessons, as text."""
    return lessons.explanation_text(methods.find(experiment))


def lesson(experiment: methods.Wanted, index: int) -> Page:
    """Train one of an experiment's lessons, counted from 0, and return a page of the outcome."""
    found = methods.find(experiment)
    chosen = found.lesson(index)
    return as_report(lessons.outcome(chosen, lessons.lesson_runs(found, chosen)))
