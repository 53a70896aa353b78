"""The pages of findings that every run has, beside its experiment's own."""

from uflviz.errors import InputError
from uflviz.reports.check import check_gradients
from uflviz.reports.population_view import population_page, units_page
from uflviz.reports.unit_view import unit_page
from uflviz.training.experiment import Experiment, View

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
