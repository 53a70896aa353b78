"""Starting a run with the filters that a run of another experiment has learned."""

from pathlib import Path

from uflviz.errors import InputError
from uflviz.exchange.reimport import starting_weights, task_after
from uflviz.runs.options import Request
from uflviz.runs.record import Record, StartingWeights
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import show
from uflviz.training.stage import BorrowsFilters
from uflviz.words import size_text


def can_borrow(experiment: Experiment, lender: Record) -> bool:
    """Return whether the experiment can use that run's filters, as opposed to going on with it."""
    first = experiment.stages(experiment.defaults())[0]
    return isinstance(first, BorrowsFilters) and lender.experiment.name != experiment.name


def run_from_filters(
    lender: Record, file: Path | None, experiment: Experiment, request: Request
) -> Record:
    """Return a new run on its own data, whose first stage has the lender's filters."""
    scene, first = lender.scene(), experiment.stages(experiment.defaults())[0]
    assert isinstance(first, BorrowsFilters)
    filters = scene.model.filters().reshape(scene.filters.shape)  # without the lender's whitening
    preset, changes, seed, origin = request
    needed = first.settings_for(filters)
    for name, value in needed.items():
        if changes.get(name, value) != value:
            raise InputError(
                f"With that run's filters, {name} is {show(value)}, and cannot become "
                f"{show(changes[name])}."
            )
    settings = experiment.defaults(preset).changed({**changes, **needed})
    run = Record.new(experiment, preset, settings, seed, origin)
    if filters.shape[3:] != run.layout.shape[2:]:
        raise InputError(
            f"That run's filters are {size_text(filters.shape[1:])}, and the pictures are "
            f"{size_text(run.layout.shape)}. They must have the same number of channels."
        )
    weights = starting_weights(first.borrowed(filters, task_after(run, ())))
    run.start = StartingWeights((weights,), file and file.absolute())
    return run
