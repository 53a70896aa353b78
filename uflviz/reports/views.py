"""The pages of findings that every run has, beside its experiment's own."""

from pathlib import Path

from uflviz.analysis.pages import Page
from uflviz.data.dataset import Dataset
from uflviz.errors import InputError
from uflviz.reports.check import check_gradients
from uflviz.reports.diagrams import network_of
from uflviz.reports.film import export_film, find_walkthrough
from uflviz.reports.population_view import population_page, units_page
from uflviz.reports.unit_view import unit_page
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment, View
from uflviz.training.scene import Probe

UNIT = View("unit", "One unit", unit_page)


def views_of(experiment: Experiment) -> list[View]:
    """Return the experiment's views and the usual ones. Those that cost little come first."""
    views = [
        *experiment.views,
        View("population", "The population", population_page),
        View("units", "Table of units", units_page),
        UNIT,
        View(
            "gradient",
            "Gradient check",
            lambda scene, _: check_gradients(experiment, scene.settings, scene.seed)[0],
            on_demand=True,
        ),
    ]
    return sorted(views, key=lambda view: view.on_demand)


def reports_of(experiment: Experiment) -> list[View]:
    """Return every page that `report` offers: the views, and the diagram."""
    return [*views_of(experiment), View("network", "The network's diagram", network_of(experiment))]


def find_view(experiment: Experiment, name: str) -> View:
    views = {view.name: view for view in reports_of(experiment)}
    if name not in views:
        raise InputError(f"There is no report {name}. This run has: {', '.join(views)}.")
    return views[name]


def report(run: Record, view: str, example: int = 0, unit: int = 0) -> Page:
    """Return one of a run's pages of findings, by name."""
    found = find_view(run.experiment, view)
    dataset, units = run.source.find(), len(run.filters)
    if unit not in range(units):
        raise InputError(f"There is no such unit. This run has {units:,}.")
    if dataset:
        _require_example(dataset, example)
    try:
        return found.page(run.scene(), Probe(example, unit=unit))
    except InputError:
        run.source.load()  # if the page lacked the data, this says what to do
        raise


def export_walkthrough(run: Record, path: Path, name: str | None, example: int) -> None:
    """Write one of a run's walkthroughs as a GIF: that of this name, or else the first."""
    walkthrough = find_walkthrough(run.experiment, name)
    _require_example(run.source.load(), example)
    export_film(walkthrough, run.scene(), Probe(example), path)


def _require_example(dataset: Dataset, example: int) -> None:
    if example not in range(len(dataset.train.x)):
        raise InputError(f"There is no such example. This run has {len(dataset.train.x):,}.")
