import pytest

import uflviz
from uflviz import methods

LESSONS = [
    pytest.param(e, lesson, id=f"{e.name}-{index}", marks=[pytest.mark.slow] * lesson.slow)
    for e in methods.every()
    for index, lesson in enumerate(e.lessons)
]


@pytest.mark.parametrize("experiment", methods.every(), ids=lambda e: e.name)
def test_each_experiment_teaches(experiment):
    assert experiment.explanation
    assert len(experiment.lessons) >= 2


@pytest.mark.parametrize(("experiment", "lesson"), LESSONS)
def test_what_a_lesson_promises_is_seen(experiment, lesson):
    def results(settings):
        return uflviz.train(experiment.name, preset=lesson.preset, **settings).results()

    seen = results(lesson.settings)
    contrast = {} if lesson.contrast is None else results(lesson.contrast)
    assert lesson.holds(seen, contrast), (seen, contrast)
