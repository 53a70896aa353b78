"""Two to four runs side by side."""

from collections.abc import Sequence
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

MOST_RUNS = 4
_LETTERS = "ABCD"


def compare(runs: Sequence[Record], example: int = 0) -> Page:
    """Return their filters, an example through each, their curves and their differences."""
    if not 2 <= len(runs) <= MOST_RUNS:
        raise InputError(f"A comparison takes two to {MOST_RUNS} runs, not {len(runs)}.")
    for run in runs:
        check_comparable(runs[0], run)
    mosaics = lettered_mosaics(runs)
    details: list[Item] = [*_reconstructions(runs, example), *_curves(runs), _differences(runs)]
    sources = {run.layout.description for run in runs}
    caption = (
        sources.pop() if len(sources) == 1 else "The runs prepared their examples differently."
    )
    return Page(caption, [mosaics, details])


def check_comparable(first: Record, other: Record) -> None:
    if first.layout.shape != other.layout.shape:
        sizes = [" × ".join(map(str, run.layout.shape)) for run in (first, other)]
        raise InputError(
            f"These runs cannot share an example: one learned from {sizes[0]} pixels, "
            f"and the other from {sizes[1]}."
        )


def lettered_mosaics(runs: Sequence[Record]) -> list[Tiles]:
    """Return each run's mosaic. Runs of one experiment are named by a setting that differs."""
    names = [run.experiment.title for run in runs]
    if len(set(names)) == 1 < len(runs) and (differing := _differences(runs).rows):
        names = [f"{differing[0][0]} {value}" for value in differing[0][1:]]
    return [
        run.scene().filter_tiles(f"{letter}: {name}")
        for letter, name, run in zip(_LETTERS, names, runs, strict=False)
    ]


def train_with_progress(run: Record) -> Record:
    for state in run.steps():
        progress.report(f"Training: {run.stages[state.stage].name}", state.budget_used)
    return run


def _reconstructions(runs: Sequence[Record], example: int) -> list[Tiles]:
    """Return the first run's example and each run's reconstruction of it, on the first's scale."""
    able = {
        letter: run
        for letter, run in zip(_LETTERS, runs, strict=False)
        if Capability.RECONSTRUCTS in run.experiment.capabilities and run.source.loaded
    }
    if not able:
        return []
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
    return [replace(tiles, names=["input", *able])]


def _converted(x: Array, source: Preparation, target: Preparation) -> Array:
    """Return x in the units of another run's data, with black and white kept."""
    if source.seen is None or target.seen is None:
        return x
    converted: Array = (x - source.seen[0]) * (np.ptp(target.seen) / np.ptp(source.seen))
    return converted + float(target.seen[0])


def _curves(runs: Sequence[Record]) -> list[Chart]:
    """Return a chart of the first quantity that at least two of the runs define alike."""
    leads = [
        {
            (group[0], tuple(term.formula for term in group)): index
            for index, stage in enumerate(run.stages[: run.state.stage + 1])
            for group in curve_groups(stage.terms)
        }
        for run in runs
    ]
    for key in (key for own in leads for key in own):
        series = [
            replace(Track(run.history, own[key]).curve(key[0], colour), label=_LETTERS[colour])
            for colour, (run, own) in enumerate(zip(runs, leads, strict=True))
            if key in own
        ]
        if len(series) > 1:
            label, log_y = key[0].label, all((each.y > 0).all() for each in series)
            ranges = [own for each in series if (own := axis_scale([each])[1])]
            y_range = None
            if log_y and len(ranges) == len(series):  # without the random starts
                y_range = min(low for low, _ in ranges), max(high for _, high in ranges)
            return [Chart(label, "iteration", label, series, log_y=log_y, y_range=y_range)]
    return []


def _differences(runs: Sequence[Record]) -> Table:
    values = [
        {"seed": str(run.seed)}
        | {setting.name: show(run.state.settings[setting]) for setting in run.settings.in_use()}
        | {
            name.replace("_", " "): f"{value:.4f}"
            for results in run.state.results
            for name, value in results.items()
            if name == "test_accuracy"
        }
        for run in runs
    ]
    names = dict.fromkeys(name for own in values for name in own)
    rows = [(name, *(own.get(name, "") for own in values)) for name in names]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    return Table("What differs", ("", *_LETTERS[: len(runs)]), differing)
