"""What the filters amount to, in words, and what to change if they are poor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from uflviz.analysis.units import dead_units
from uflviz.optim.stop import Stop
from uflviz.runs.history import History
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment
from uflviz.training.scene import Scene
from uflviz.training.settings import Setting
from uflviz.training.state import State

_MANY_DEAD = 0.2  # of the units
_FEW_EDGES = 0.5
_STILL_FALLING = 0.01  # of the cost, over the last tenth of the steps


@dataclass(frozen=True)
class Verdict:
    text: str
    advice: Mapping[str, Any] = field(default_factory=dict)  # settings that should mend the run


def judge(run: Record, state: State | None = None) -> Verdict:
    scene = run.scene(state)
    found = _judge(run.experiment, run.history, scene, run.start is not None)
    remark = run.start.remark if run.start and not scene.state.step else ""
    return replace(found, text=f"{remark} {found.text}".strip())


def _judge(experiment: Experiment, history: History, scene: Scene, imported: bool) -> Verdict:
    """From measurements of one moment. Advice waits until training has ended."""
    state, filters = scene.state, scene.filters
    if state.notice:
        return Verdict(state.notice)
    units, dead = len(filters), int(dead_units(filters).sum())
    edges = int(scene.census.edges.sum()) if experiment.learns_edges(scene.layout) else None
    found = _tally(units, dead, edges, scene)
    if imported and state.step == 0 and state.stage == 0 and "W2" in state.weights[0]:
        return Verdict(f"{found} {_largest_term(scene)}")
    if not state.finished:
        return Verdict(found)

    if dead > _MANY_DEAD * units and (culprit := _furthest(experiment.kills, scene, above=True)):
        text = f"{_count(dead)} dead: {culprit.name} is too high."
        return Verdict(text, {culprit.name: culprit.default})
    unformed = edges is not None and edges < _FEW_EDGES * units
    if unformed and (weak := _furthest(experiment.sparsifies, scene, above=False)):
        text = f"The filters are noise: there is no pressure to be sparse, so raise {weak.name}."
        return Verdict(text, {weak.name: weak.default})
    budget = scene.settings.declared.get("iterations")
    if budget and state.stop is Stop.BUDGET and _still_falling(history, scene):
        more = max(budget.default, 2 * scene.settings[budget])
        return Verdict(f"{found} Still improving: give it more iterations.", {budget.name: more})
    return Verdict(found)


def _largest_term(scene: Scene) -> str:
    """A term that a student's gradient left out, or got wrong, was never brought down."""
    metrics, terms = scene.state.metrics, [term for term in scene.stages[0].terms if term.formula]
    largest = max(terms, key=lambda term: metrics[term.metric])
    share = f"The {largest.label} is {metrics[largest.metric] / metrics['cost']:.0%} of the cost"
    if largest is terms[0]:
        return f"{share}, as is usual. If training on lowers the cost much, they had not converged."
    return f"{share}, so these weights were not trained to lower it: check that term's gradient."


def _count(units: int) -> str:
    return "1 unit is" if units == 1 else f"{units:,} units are"


def _tally(units: int, dead: int, edges: int | None, scene: Scene) -> str:
    if edges is not None:
        text = f"{edges:,} of {units:,} units are edge detectors."
        return f"{text} {_count(dead)} dead." if dead else text
    text = f"{units - dead:,} of {units:,} units are alive."
    accuracy = scene.state.results[-1].get("test_accuracy") if scene.state.results else None
    if accuracy is None:
        return text
    if len(scene.state.results) <= scene.state.stage:
        return f"{text} Before this stage, {accuracy:.1%} of the test set was classified right."
    return f"{text} {accuracy:.1%} of the test set is classified right."


def _furthest(settings: Sequence[Setting[Any]], scene: Scene, above: bool) -> Setting[Any] | None:
    """Of the settings, the one most above (or below) its preset's value, if any is."""
    names = {setting.name for setting in settings}
    ratios = [
        ((scene.settings[own] / own.default) * (1 if above else -1), own)
        for own in scene.settings.in_use()
        if own.name in names and own.default
    ]
    ratio, furthest = max(ratios, key=lambda pair: pair[0], default=(0, None))
    return furthest if ratio > (1 if above else -1) else None


def _still_falling(history: History, scene: Scene) -> bool:
    state, term = scene.state, scene.stages[scene.state.stage].terms[:1]
    metric = "cost" if "cost" in state.metrics or not term else term[0].metric
    rows = [row for row in history.of_stage(state.stage) if row.step <= state.step]
    values = [row.metrics[metric] for row in rows if metric in row.metrics]
    tenth = max(1, len(values) // 10)
    last, before = sum(values[-tenth:]), sum(values[-2 * tenth : -tenth])
    return len(values) < 2 or before - last > _STILL_FALLING * abs(last)
