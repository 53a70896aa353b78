"""Two to four runs side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from uflviz import progress
from uflviz.analysis.pages import Chart, Item, Page, Table, Tiles
from uflviz.arrays import Array
from uflviz.data.preparation.scaling import Preparation
from uflviz.errors import InputError
from uflviz.reports.curves import Track, axis_scale, curve_groups
from uflviz.runs.record import Record
from uflviz.training.experiment import Capability
from uflviz.training.kinds import show
from uflviz.training.scene import Probe
from uflviz.training.state import State
from uflviz.training.verdict import final_results
from uflviz.words import size_text

MOST_RUNS = 4
LETTERS = "ABCD"


def compare(runs: Sequence[Record], example: int = 0) -> Page:
    """Return their filters, an example through each, their curves and their differences."""
    if not 2 <= len(runs) <= MOST_RUNS:
        raise InputError(f"A comparison takes two to {MOST_RUNS} runs, not {len(runs)}.")
    details: list[Item] = [
        *_reconstructions(runs, example),
        *shared_curves(runs),
        _differences(runs),
    ]
    sources = {run.layout.description for run in runs}
    if len(sources) == 1:
        caption = sources.pop()
    elif len({run.layout.shape for run in runs}) == 1:
        caption = "The runs prepared their examples differently."
    else:
        caption = "The runs learned from examples of different sizes, so they cannot all share one."
    return Page(caption, [lettered_mosaics(runs), details])


def lettered_mosaics(runs: Sequence[Record], names: Sequence[str] = ()) -> list[Tiles]:
    """Return each run's mosaic. Runs of one experiment are named by a setting that differs."""
    names = names or [run.experiment.title for run in runs]
    if len(set(names)) == 1 < len(runs) and (differing := _differences(runs).rows):
        names = [f"{differing[0][0]} = {value or 'none'}" for value in differing[0][1:]]
    return [
        run.scene().filter_tiles(f"{letter}: {name}")
        for letter, name, run in zip(LETTERS, names, runs, strict=False)
    ]


def steps_in_turn(runs: Sequence[Record]) -> Iterator[State]:
    """Train the runs one after another, reporting their progress, and yield each state."""
    for run in runs:
        for state in run.steps():
            progress.report(f"Training: {run.stages[state.stage].name}", state.budget_used)
            yield state


def train_with_progress(run: Record) -> Record:
    for _ in steps_in_turn([run]):
        pass
    return run


def _reconstructions(runs: Sequence[Record], example: int) -> list[Tiles]:
    """Return an example and its reconstructions, for each set of runs that can share one."""
    alike: dict[object, dict[str, Record]] = {}
    for letter, run in zip(LETTERS, runs, strict=False):
        if Capability.RECONSTRUCTS in run.experiment.capabilities and run.source.loaded:
            alike.setdefault((run.layout.kind, run.layout.shape), {})[letter] = run
    return [_reconstructed(able, example) for able in alike.values()]


def _reconstructed(able: Mapping[str, Record], example: int) -> Tiles:
    """Return the first run's example and each run's reconstruction of it, on the first's scale."""
    lead = next(iter(able.values())).scene()
    first = lead.layout.preparation
    x = first.restore(lead.input(Probe(example)))
    rows = [first.apply(x)]
    for run in able.values():
        own = run.layout.preparation
        given = _converted(x, first, own)
        output = own.restore(run.scene().model.reconstruct(own.apply(given)), given)
        rows.append(first.apply(_converted(output, own, first)))
    tiles = lead.tiles("An input and its reconstructions", np.concatenate(rows))
    return replace(tiles, names=["input", *able])


def _converted(x: Array, source: Preparation, target: Preparation) -> Array:
    """Return x in the units of another run's data, with black and white kept."""
    if source.seen is None or target.seen is None:
        return x
    converted: Array = (x - source.seen[0]) * (np.ptp(target.seen) / np.ptp(source.seen))
    return converted + float(target.seen[0])


def shared_curves(runs: Sequence[Record], metric: str = "") -> list[Chart]:
    """Return a chart of a metric, by default the first that two of the runs define alike."""
    leads = [
        {
            (group[0], tuple(term.formula for term in group)): index
            for index, stage in enumerate(run.stages[: run.state.stage + 1])
            for group in curve_groups(stage.terms)
        }
        for run in runs
    ]
    for key in (key for own in leads for key in own if metric in ("", key[0].metric)):
        series = [
            replace(Track(run.history, own[key]).curve(key[0], colour), label=LETTERS[colour])
            for colour, (run, own) in enumerate(zip(runs, leads, strict=True))
            if key in own
        ]
        if len(series) >= min(2, len(runs)):
            label, log_y = key[0].label, all((each.y > 0).all() for each in series)
            ranges = [own for each in series if (own := axis_scale([each])[1])]
            y_range = None
            if log_y and len(ranges) == len(series):  # without the random starts
                y_range = min(low for low, _ in ranges), max(high for _, high in ranges)
            return [Chart(label, "iteration", label, series, log_y=log_y, y_range=y_range)]
    return []


def _accuracy(run: Record) -> dict[str, str]:
    accuracy = final_results(run.scene()).get("test_accuracy")
    return {} if accuracy is None else {"Test accuracy": f"{accuracy:.4f}"}


def _differences(runs: Sequence[Record]) -> Table:
    values = [
        {"Experiment": run.experiment.title, "Random seed": str(run.seed)}
        | {setting.title: show(run.state.settings[setting]) for setting in run.settings.in_use()}
        | {"Shape of an example": size_text(run.layout.shape)}
        | _accuracy(run)
        for run in runs
    ]
    names = dict.fromkeys(name for own in values for name in own)
    rows = [(name, *(own.get(name, "") for own in values)) for name in names]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    return Table("What differs", ("", *LETTERS[: len(runs)]), differing)
