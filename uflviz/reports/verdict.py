"""A run's verdict: its experiment's own, and what can be said of any training."""

from dataclasses import replace

import numpy as np

from uflviz.optim.stop import Stop
from uflviz.runs.record import Record
from uflviz.training.common_settings import ITERATIONS
from uflviz.training.scene import Scene
from uflviz.training.state import State
from uflviz.training.verdict import Verdict, joined

_LEAST_FALL = 0.01  # of the cost, from one tenth of the steps to the next
_STANDARD_ERRORS = 3


def judge(run: Record, state: State | None = None) -> Verdict:
    """Return the verdict on one state, by default the latest. Advice waits for the run's end."""
    scene = run.scene(state)
    state = scene.state
    if state.stop is Stop.NOT_FINITE:
        return Verdict(state.notice)
    verdict = replace(run.experiment.verdict(scene), notice=state.notice)
    if run.start and not state.step:
        return Verdict(verdict.headline, joined(run.start.remark, _largest_term(scene)))
    if state.finished and not verdict.advice and _still_improving(run, scene):
        budget = scene.settings.declared[ITERATIONS.name]
        detail = joined(verdict.detail, "It is still improving, so give it more iterations.")
        more = max(budget.default, 2 * scene.settings[budget])
        return replace(verdict, detail=detail, advice={budget.name: more})
    return verdict


def _largest_term(scene: Scene) -> str:
    """Return a sentence about the cost of imported weights, which says only what was measured."""
    metrics, stage = scene.state.metrics, scene.stages[scene.state.stage]
    terms = [term for term in stage.terms if term.formula and term.metric in metrics]
    if len(terms) < 2 or not metrics.get("cost"):
        return ""
    largest = max(terms, key=lambda term: metrics[term.metric])
    share = metrics[largest.metric] / metrics["cost"]
    return f"Their cost is {metrics['cost']:.4g}, of which the {largest.label} is {share:.0%}."


def _still_improving(run: Record, scene: Scene) -> bool:
    """Return whether the cost fell over the last tenth of the steps, by more than its noise."""
    state = scene.state
    if state.stop is not Stop.BUDGET or run.experiment.preset(run.preset).fixed_budget:
        return False
    if ITERATIONS.name not in scene.settings.declared:  # as in a loop that is only watched
        return False
    rows = [row for row in run.history.of_stage(state.stage) if row.step <= state.step]
    costs = np.array([row.metrics["cost"] for row in rows if "cost" in row.metrics])
    count = max(2, len(costs) // 10)
    if len(costs) < 2 * count:
        return False
    before, last = costs[-2 * count : -count], costs[-count:]
    # Second differences are free of the trend, and have six times the variance of the noise.
    noise = np.sqrt(np.square(np.diff(costs[-2 * count :], 2)).mean() / 6)
    fall, error = before.mean() - last.mean(), noise * np.sqrt(2 / count)
    return bool(fall > max(_LEAST_FALL * abs(last.mean()), _STANDARD_ERRORS * error))
