"""The pages of findings that every run has, beside its experiment's own."""

from uflviz.analysis.pages import Page
from uflviz.errors import InputError
from uflviz.reports.check import check_gradients
from uflviz.reports.population_view import population_page, units_page
from uflviz.reports.unit_view import unit_page
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment, View
from uflviz.training.scene import Probe

UNIT = View("unit", "One unit", unit_page)


def views_of(experiment: Experiment) -> list[View]:
    """Those that cost little come first."""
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


def find_view(experiment: Experiment, name: str) -> View:
    views = {view.name: view for view in views_of(experiment)}
    if name not in views:
        raise InputError(f"There is no report {name}. This run has: {', '.join(views)}.")
    return views[name]


def report(run: Record, view: str, example: int = 0, unit: int = 0) -> Page:
    """Return one of a run's pages of findings, by name."""
    found = find_view(run.experiment, view)
    dataset, units = run.source.find(), len(run.filters)
    if unit not in range(units):
        raise InputError(f"There is no such unit. This run has {units:,}.")
    if dataset and example not in range(len(dataset.train.x)):
        raise InputError(f"There is no such example. This run has {len(dataset.train.x):,}.")
    try:
        return found.page(run.scene(), Probe(example, unit=unit))
    except InputError:
        run.source.load()  # if the page lacked the data, this says what to do
        raise
