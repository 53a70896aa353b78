"""The gradient check of an experiment, as a page."""

import numpy as np

from uflviz.analysis.pages import Page, Table
from uflviz.optim.gradient_check import EPSILON, Comparison, compare_gradients
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings


def check_gradients(experiment: Experiment, settings: Settings, seed: int) -> tuple[Page, bool]:
    """The two gradients side by side, and whether they agree in every stage."""
    problems = {
        problem.title: problem
        for stage in experiment.stages(settings)
        for problem in stage.gradient_problems(settings, np.random.default_rng(seed))
    }
    if not problems:
        return Page("This experiment follows no gradient, so there is nothing to check."), True
    comparisons = [compare_gradients(problem) for problem in problems.values()]
    page = Page("\n".join(map(_verdict, comparisons)), [list(map(_table, comparisons))])
    return page, all(comparison.passed for comparison in comparisons)


def _table(comparison: Comparison) -> Table:
    rows = zip(comparison.names, comparison.numerical, comparison.analytic, strict=True)
    return Table(
        comparison.problem.title.capitalize(),
        ("weight", "numerical", "analytic"),
        [(name, f"{numerical:.10f}", f"{analytic:.10f}") for name, numerical, analytic in rows],
    )


def _verdict(comparison: Comparison) -> str:
    problem = comparison.problem
    return (
        f"{problem.title.capitalize()}: relative difference {comparison.difference:.2e} at "
        f"epsilon {EPSILON:g}. The gradients {'agree' if comparison.passed else 'DIFFER'} "
        f"(the limit is {problem.tolerance:g})."
    )
