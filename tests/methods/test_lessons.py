import pytest

import uflviz
from uflviz import methods
from uflviz.analysis.pages import Chart
from uflviz.reports.lessons import introduction

LESSONS = [
    pytest.param(e, lesson, id=f"{e.name}-{index}", marks=[pytest.mark.slow] * lesson.slow)
    for e in methods.every()
    for index, lesson in enumerate(e.lessons)
]


@pytest.mark.parametrize("experiment", methods.every(), ids=lambda e: e.name)
def test_each_experiment_teaches(experiment):
    assert experiment.explanation
    assert len(experiment.lessons) >= 2
    text = " ".join(uflviz.explain(experiment.name).split())
    for lesson in experiment.lessons:
        assert lesson.evidence and len(lesson.predictions) > max(1, lesson.right)
        before = " ".join(introduction(experiment, lesson).split())
        assert lesson.question in text and lesson.question in before
        assert lesson.answer not in text + before


@pytest.mark.parametrize(("experiment", "lesson"), LESSONS)
def test_the_evidence_on_the_page_supports_the_answer(experiment, lesson):
    page = uflviz.lesson(experiment.name, experiment.lessons.index(lesson))
    table = page.items[-1]
    shown = {row[0]: [float(cell) for cell in row[1:]] for row in table.rows}
    seen, contrast = (
        {name: shown[label][column] for name, label in lesson.evidence.items()}
        for column in (0, -1)
    )
    assert lesson.holds(seen, contrast), shown
    assert not lesson.curve or any(isinstance(item, Chart) for item in page.items)
    assert page.text().index(table.title) < page.text().index(lesson.answer)
