"""An experiment's explanation and lessons, for those who have no window."""

import textwrap
from collections.abc import Sequence

from uflviz.analysis.pages import Item, Page, Table
from uflviz.data.origin import Origin
from uflviz.reports.comparison import lettered_mosaics, train_with_progress
from uflviz.runs.options import SEED
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment, Lesson


def explanation_text(experiment: Experiment) -> str:
    stages = experiment.stages(experiment.defaults())
    costs = (" + ".join(term.formula for term in stage.terms if term.formula) for stage in stages)
    formulas = [f"J = {cost}" for cost in dict.fromkeys(costs) if cost]
    about = experiment.explanation
    words = [about.idea, about.look_for, f"Source: {about.source}"] if about else []
    lessons = [
        f"Lesson {number}: {lesson.question} {lesson.answer}"
        for number, lesson in enumerate(experiment.lessons, 1)
    ]
    paragraphs = [experiment.title, *words[:1], *formulas, *words[1:], *lessons]
    lines = "\n\n".join(paragraphs).split("\n")
    return "\n".join(textwrap.fill(line, 88) for line in lines)


def lesson_runs(experiment: Experiment, lesson: Lesson) -> list[Record]:
    """Return the lesson's run and, if it has one, its contrast, each at its first state."""
    changes = [lesson.settings] + ([] if lesson.contrast is None else [lesson.contrast])
    defaults = experiment.defaults(lesson.preset)
    runs = [
        Record.new(experiment, lesson.preset, defaults.changed(own), SEED.default, Origin())
        for own in changes
    ]
    for run in runs:
        run.step()
    return runs


def outcome(lesson: Lesson, runs: Sequence[Record]) -> Page:
    """Train the lesson's run and its contrast, and set their results beside the claim."""
    results = [train_with_progress(run).results() for run in runs]
    rows = [
        (name.replace("_", " "), *(f"{own[name]:.4g}" if name in own else "" for own in results))
        for name in results[0]
    ]
    table: list[Item] = [
        Table(lesson.question, ("", "A: lesson", "B: contrast")[: len(runs) + 1], rows)
    ]
    return Page(lesson.answer, [lettered_mosaics(runs), table])
