"""A stage's metrics over the steps, as charts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from uflviz.analysis.pages import Chart, Series
from uflviz.runs.history import Row
from uflviz.runs.run import Run
from uflviz.training.settings import Settings
from uflviz.training.stage import Term
from uflviz.training.state import Event

COST = Term("cost", "cost J")
_POINTS = 400  # of a curve: more than a chart has room to show
_SAME_DRAG = 12  # steps within which changes of one setting are marked as one
_MARKS = 12


def curve_groups(terms: Sequence[Term]) -> list[list[Term]]:
    """What shares a chart: the cost with its terms, and then each other metric alone."""
    parts = [term for term in terms if term.formula]
    groups = [[COST, *parts] if len(parts) > 1 else parts] if parts else []
    return groups + [[term] for term in terms if not term.formula]


def curve_chart(run: Run, stage: int, terms: Sequence[Term], cursor: int | None = None) -> Chart:
    """The terms of one stage, with its events marked and the paths left behind drawn faint."""
    rows = run.history.of_stage(stage)
    series = [curve(rows, term, colour) for colour, term in enumerate(terms)]
    for branch in run.branches[-4:]:
        old = curve(branch.of_stage(stage), terms[0], 0)
        series.append(Series("", old.x, old.y, "faint", 0))
    log_y, y_range = _scale(series[: len(terms)])
    steps = range(rows[0].step, rows[-1].step + 1) if rows else range(0)
    events = [event for event in run.history.events if event.step in steps]
    marks = [*event_marks(events, run.settings), *_sample_marks(rows)][-_MARKS:]
    title = f"{run.stages[stage].name}: {terms[0].label}"
    marker = cursor if cursor in steps else None
    return Chart(title, "step", terms[0].label, series, False, log_y, marker, marks, y_range)


def curve(rows: list[Row], term: Term, colour: int) -> Series:
    rows = [row for row in rows if term.metric in row.metrics]
    if len(rows) > _POINTS:
        # A power of two, so that the same points stay while the curve grows.
        rows = [*rows[: -1 : 1 << (len(rows) // _POINTS).bit_length()], rows[-1]]
    x, y = np.array([row.step for row in rows]), np.array([r.metrics[term.metric] for r in rows])
    return Series(term.label, x, y, colour=colour)


def event_marks(events: Sequence[Event], settings: Settings) -> list[tuple[float, str]]:
    """A mark where each drag began, labelled with the values that it ended on."""
    marks: list[tuple[float, str]] = []
    last = Event(0, {})
    for event in (event for event in events if event.changes):
        text = " ".join(
            f"{settings.declared[name].symbol or name} {value:{'g' * isinstance(value, float)}}"
            for name, value in event.changes.items()
        )
        same_drag = (
            last.changes.keys() == event.changes.keys() and event.step - last.step <= _SAME_DRAG
        )
        marks.append((marks.pop()[0] if same_drag else event.step, text))
        last = event
    return marks


def _sample_marks(rows: list[Row]) -> list[tuple[float, str]]:
    sizes = [(row.step, row.metrics["sample"]) for row in rows if "sample" in row.metrics]
    grown = pairwise(sizes)
    return [(step, f"n {size:,.0f}") for (_, before), (step, size) in grown if size > before]


def _scale(series: list[Series]) -> tuple[bool, tuple[float, float] | None]:
    """Whether the axis is logarithmic, and the range that shows the work of training."""
    # The random start can cost a hundred times the first step, and would flatten the rest.
    lead = series[0].y
    if len(lead) < 2 or lead.min() <= 0:
        return False, None
    early = lead[: min(4, len(lead) - 1)]
    skip = int(np.argmax(early <= 3 * early[-1]))
    top, low = float(lead[skip:].max()), min(float(s.y[skip:].min(initial=np.inf)) for s in series)
    # So can a moment in the middle of a drag.
    top = min(top, 1.3 * max(lead[skip], lead[-1], float(np.quantile(lead[skip:], 0.93))))
    if top > 20 * lead.min():
        return True, (max(low, 1e-3 * float(lead.min())), top)
    return False, (min(low, 0.0) if len(series) > 1 else low, 1.1 * top if skip else top)
