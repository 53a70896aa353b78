"""Setting up a lesson."""

from uflviz.runs import api
from uflviz.runs.run import Run
from uflviz.training.experiment import Experiment, Lesson


def lesson_runs(experiment: Experiment, lesson: Lesson) -> list[Run]:
    """The lesson's run and, if it has one, its contrast, each at its first state."""
    changes = [lesson.settings] + ([] if lesson.contrast is None else [lesson.contrast])
    runs = [api.start(experiment.name, preset=lesson.preset, **own) for own in changes]  # type: ignore[arg-type]
    for run in runs:
        run.step()
    return runs
