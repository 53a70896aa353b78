"""A stage's metrics over the steps, as charts."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from uflviz.analysis.pages import Chart, Series
from uflviz.runs.history import History, Row
from uflviz.runs.record import Record
from uflviz.training.settings import Settings
from uflviz.training.stage import Term
from uflviz.training.state import Event

COST = Term("cost", "cost J")
_POINTS = 400  # of a curve: more than a chart has room to show
_SAME_DRAG = 12  # steps within which changes of one setting are marked as one
_MARKS = 12


def curve_groups(terms: Sequence[Term]) -> list[list[Term]]:
    """Return what shares a chart: the cost with its terms, and then each other metric alone."""
    parts = [term for term in terms if term.formula]
    groups = [[COST, *parts] if len(parts) > 1 else parts] if parts else []
    return groups + [[term] for term in terms if not term.formula]


def curve_chart(run: Record, stage: int, terms: Sequence[Term], cursor: int | None = None) -> Chart:
    """Return a chart of one stage's terms, with its events marked and old paths drawn faint."""
    track = Track(run.history, stage)
    series = [track.curve(term, colour) for colour, term in enumerate(terms)]
    log_y, y_range = axis_scale(series)
    for branch in run.timeline.branches[-4:]:
        series.append(replace(Track(branch, stage).curve(terms[0], 0), label="", style="faint"))
    events = [event for event in run.history.events if event.step + 1 in track.iterations]
    marks = [*event_marks(events, run.settings), *_sample_marks(track.rows)][-_MARKS:]
    placed = [(track.iteration_at(step), text) for step, text in marks]
    marker = None if cursor is None else track.iteration_at(cursor)
    title = f"{run.stages[stage].name}: {terms[0].label}"
    return Chart(title, "iteration", terms[0].label, series, False, log_y, marker, placed, y_range)


class Track:
    """A stage's rows, and how many iterations it had done at each."""

    def __init__(self, history: History, stage: int) -> None:
        self.rows, every = history.of_stage(stage), history.rows
        # A stage that starts again counts on from the later stage, so add up its differences.
        done = (row.iteration - every[row.step - 1].iteration for row in self.rows[1:])
        self.iterations = dict(
            zip((row.step for row in self.rows), accumulate(done, initial=0), strict=False)
        )

    def iteration_at(self, step: float) -> int:
        later = bisect.bisect(self.rows, step, key=lambda row: row.step)
        return self.iterations[self.rows[max(0, later - 1)].step]

    def curve(self, term: Term, colour: int) -> Series:
        rows = [row for row in self.rows if term.metric in row.metrics]
        if len(rows) > _POINTS:
            # A power of two, so that the same points stay while the curve grows.
            rows = [*rows[: -1 : 1 << (len(rows) // _POINTS).bit_length()], rows[-1]]
        x = np.array([self.iterations[row.step] for row in rows])
        y = np.array([row.metrics[term.metric] for row in rows])
        return Series(term.label, x, y, "points" if len(rows) == 1 else "line", colour)


def event_marks(events: Sequence[Event], settings: Settings) -> list[tuple[float, str]]:
    """Return a mark where each drag began, labelled with the values that it ended on."""
    marks: list[tuple[float, str]] = []
    last = Event(0, {})
    for event in (event for event in events if event.changes):
        text = " ".join(
            f"{settings.short_name(name)} {value:{'g' * isinstance(value, float)}}"
            for name, value in event.changes.items()
        )
        same_drag = (
            last.changes.keys() == event.changes.keys() and event.step - last.step <= _SAME_DRAG
        )
        marks.append((marks.pop()[0] if same_drag else event.step, text))
        last = event
    return marks


def _sample_marks(rows: list[Row]) -> list[tuple[float, str]]:
    """Return a mark for the last time that the sample grew to each size."""
    sizes = [(row.step, row.metrics["sample"]) for row in rows if "sample" in row.metrics]
    grown = {size: step for (_, before), (step, size) in pairwise(sizes) if size > before}
    return [(step, f"{size:,.0f} examples") for size, step in grown.items()]


def axis_scale(series: list[Series]) -> tuple[bool, tuple[float, float] | None]:
    """Return whether the axis is logarithmic, and a range that leaves out extreme values."""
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
