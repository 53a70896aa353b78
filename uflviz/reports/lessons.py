"""An experiment's explanation and lessons, as text and pages."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from uflviz.analysis.pages import Item, Page, Table
from uflviz.data.origin import Origin
from uflviz.reports.comparison import LETTERS, lettered_mosaics, shared_curves, train_with_progress
from uflviz.runs.options import SEED
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment, Lesson
from uflviz.training.kinds import show
from uflviz.training.settings import Settings
from uflviz.training.state import Metrics


def explanation_text(experiment: Experiment) -> str:
    """Return the idea, the formulas, what to look for, and the lessons' questions."""
    stages = experiment.stages(experiment.defaults())
    costs = (" + ".join(term.formula for term in stage.terms if term.formula) for stage in stages)
    formulas = [f"J = {cost}" for cost in dict.fromkeys(costs) if cost]
    about = experiment.explanation
    words = [about.idea, about.look_for, f"Source: {about.source}"] if about else []
    lessons = [f"Lesson {n}: {each.question}" for n, each in enumerate(experiment.lessons, 1)]
    if lessons:
        lessons.append("Add --lesson N to run a lesson's experiment and then read its answer.")
    return _wrapped(experiment.title, *words[:1], *formulas, *words[1:], *lessons)


def introduction(experiment: Experiment, lesson: Lesson) -> str:
    """Return what comes before a lesson's evidence: its question, predictions and experiment."""
    listed = [f"  {number}. {text}" for number, text in enumerate(lesson.predictions, 1)]
    prediction = "\n".join(["Predict the answer before you read on.", *listed])
    return _wrapped(lesson.question, prediction, f"The experiment: {design(experiment, lesson)}")


def _wrapped(*paragraphs: str) -> str:
    return "\n".join(textwrap.fill(line, 88) for line in "\n\n".join(paragraphs).split("\n"))


def _settings(experiment: Experiment, lesson: Lesson) -> list[Settings]:
    changes = [lesson.settings] + ([] if lesson.contrast is None else [lesson.contrast])
    return [experiment.defaults(lesson.preset).changed(own) for own in changes]


def design(experiment: Experiment, lesson: Lesson) -> str:
    """Return a sentence or two that say what the lesson trains."""
    if lesson.names:
        return "Run A uses {}, and run B uses {}.".format(*lesson.names)
    first, *contrast = _settings(experiment, lesson)
    names = first.changes_from(contrast[0] if contrast else experiment.defaults(lesson.preset))
    named = [name for name in names if name in {*lesson.settings, *(lesson.contrast or ())}]

    def listed(settings: Settings) -> str:
        return ", ".join(f"{first.declared[n].title} = {show(settings[n])}" for n in named)

    if contrast:
        return f"Run A has {listed(first)}, and run B has {listed(contrast[0])}."
    return f"One run is trained, with {listed(first) or 'the usual settings'}."


def lesson_runs(experiment: Experiment, lesson: Lesson) -> list[Record]:
    """Return the lesson's run and, if it has one, its contrast, each at its first state."""
    runs = [
        Record.new(experiment, lesson.preset, settings, SEED.default, Origin())
        for settings in _settings(experiment, lesson)
    ]
    for run in runs:
        run.step()
    return runs


def measured(lesson: Lesson, run: Record) -> Metrics:
    """Return those results of a run that are the lesson's evidence, or none until it finishes."""
    results = run.results() if run.finished else {}
    return {name: results[name] for name in lesson.evidence or results if name in results}


def evidence(lesson: Lesson, runs: Sequence[Record]) -> Page:
    """Return the runs' pictures, curves and measurements so far, without the answer."""
    results = [measured(lesson, run) for run in runs]
    pictures = lettered_mosaics(runs, lesson.names)
    if lesson.pictures and all(run.finished for run in runs):
        own = [lesson.pictures(run.scene()) for run in runs]
        pictures = [
            replace(tiles, title=f"{mosaic.title}. {tiles.title}")
            for tiles, mosaic in zip(own, pictures, strict=True)
        ]
    names = lesson.evidence or {name: name.replace("_", " ") for name in results[0]}
    rows = [
        (label, *(f"{own[name]:.4g}" if name in own else "…" for own in results))
        for name, label in names.items()
    ]
    table = Table("The evidence", ("", *(f"Run {each}" for each in LETTERS[: len(runs)])), rows)
    curves = [chart for chart in shared_curves(runs, lesson.curve) if len(runs[0].history.rows) > 2]
    drawn: list[Item] = [*pictures, *curves]
    return Page("", [drawn, [table]])


def outcome(lesson: Lesson, runs: Sequence[Record]) -> Page:
    """Train the lesson's runs, and return their evidence with the answer below it."""
    page = evidence(lesson, [train_with_progress(run) for run in runs])
    return replace(page, caption=f"{lesson.question}\n{lesson.answer}")
