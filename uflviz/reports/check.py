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
    page = Page("\n".join(map(_verdict, comparisons)), [[_table(comparisons)]])
    return page, all(comparison.passed for comparison in comparisons)


def _table(comparisons: list[Comparison]) -> Table:
    rows = [
        (each.problem.title, name, f"{numerical:.10f}", f"{analytic:.10f}")
        for each in comparisons
        for name, numerical, analytic in zip(each.names, each.numerical, each.analytic, strict=True)
    ]
    first = int(len(comparisons) == 1)  # one cost needs no column to name it
    header = ("cost of", "weight", "numerical", "analytic")[first:]
    return Table(
        "uflviz's own gradient, on a tiny random model", header, [row[first:] for row in rows]
    )


def _verdict(comparison: Comparison) -> str:
    problem = comparison.problem
    return (
        f"{problem.title.capitalize()}: relative difference {comparison.difference:.2e} at "
        f"epsilon {EPSILON:g}. The gradients {'agree' if comparison.passed else 'DIFFER'} "
        f"(the limit is {problem.tolerance:g})."
    )
