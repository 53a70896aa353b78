"""The check of uflviz's own gradient for an experiment, as a page."""

import numpy as np

from uflviz import methods
from uflviz.analysis.pages import Page, Table
from uflviz.optim.gradient_check import EPSILON, Comparison, compare_gradients
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_OURS = "This checks uflviz's own gradient, and says nothing about your code or your weights."
_YOURS = " For your code, use Check my code in the View menu, or `uflviz check --code`."


def check_gradients(experiment: Experiment, settings: Settings, seed: int) -> tuple[Page, bool]:
    """Return the analytic and numerical gradients side by side, and whether they all agree."""
    problems = {
        problem.title: problem
        for stage in experiment.stages(settings)
        for problem in stage.gradient_problems(settings, np.random.default_rng(seed))
    }
    if not problems:
        return Page("This experiment follows no gradient, so there is nothing to check."), True
    comparisons = [compare_gradients(problem) for problem in problems.values()]
    lines = [_OURS + _YOURS * bool(experiment.assignments)] * methods.is_bundled(experiment)
    owner = "uflviz's own" if lines else "This experiment's"
    page = Page("\n".join([*lines, *map(_verdict, comparisons)]), [[_table(comparisons, owner)]])
    return page, all(comparison.passed for comparison in comparisons)


def _table(comparisons: list[Comparison], owner: str) -> Table:
    rows = [
        (each.problem.title, name, f"{numerical:.10f}", f"{analytic:.10f}")
        for each in comparisons
        for name, numerical, analytic in zip(each.names, each.numerical, each.analytic, strict=True)
    ]
    first = int(len(comparisons) == 1)  # one cost needs no column to name it
    header = ("cost of", "weight", "numerical", "analytic")[first:]
    return Table(f"{owner} gradient, on a tiny random model", header, [row[first:] for row in rows])


def _verdict(comparison: Comparison) -> str:
    problem = comparison.problem
    title = problem.title[:1].upper() + problem.title[1:]  # `capitalize` would write Rbm
    return (
        f"{title}: relative difference {comparison.difference:.2e} at "
        f"epsilon {EPSILON:g}. The gradients {'agree' if comparison.passed else 'DIFFER'} "
        f"(the limit is {problem.tolerance:g})."
    )
