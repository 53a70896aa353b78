"""A lesson goes question, prediction, experiment, evidence, answer."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel, QPushButton, QTableView
from small_runs import small_run

from uflviz import methods

BRIEF = {"hidden": 10, "examples": 600, "iterations": 40}


def words_on_screen(ui):
    return " ".join(each.text() for each in ui.window.findChildren(QLabel) if each.isVisible())


def table_on_screen(panel):
    (model,) = [view.model() for view in panel.findChildren(QTableView) if view.isVisible()]
    cells = range(model.columnCount())
    rows = ([model.index(y, x).data() for x in cells] for y in range(model.rowCount()))
    return {name: values for name, *values in rows}


@pytest.fixture
def asked(ui):
    """The RBM's lesson on likelihood, made brief, with its question on screen."""
    full = methods.find("rbm").lessons[0]
    lesson = replace(full, settings={**full.settings, **BRIEF}, contrast={**full.contrast, **BRIEF})
    ui.open("rbm", playing=False)
    ui.session.wants_lesson.emit(lesson)
    return ui.bench.tabs.panels["Lesson"], lesson


def test_the_explanation_asks_and_gives_no_answer(ui):
    lessons = ui.open(playing=False).experiment.lessons
    buttons = ui.tab("Explain").findChildren(QPushButton)
    assert not any(lesson.answer in words_on_screen(ui) for lesson in lessons)
    buttons[1].click()
    assert ui.bench.tabs.panels["Lesson"].question.text() == lessons[1].question


@pytest.mark.parametrize(("prediction", "outcome"), [(0, "wrong"), (1, "right")])
def test_the_evidence_is_on_screen_before_the_answer(ui, asked, prediction, outcome):
    panel, lesson = asked
    assert lesson.question in words_on_screen(ui) and not panel.start.isEnabled()
    panel.predictions[prediction].click()
    panel.start.click()
    ui.settle()
    shown = [f"{run.results()['log_likelihood']:.4g}" for run in panel.runs]
    assert table_on_screen(panel)["Log-likelihood"] == shown
    assert "exact log-likelihood" in words_on_screen(ui)  # the title of the curves
    assert lesson.answer not in words_on_screen(ui)
    panel.reveal.click()
    assert f"Your prediction was {outcome}. {lesson.answer}" in words_on_screen(ui)


@pytest.mark.parametrize("ending", ["its button", "another run", "the gallery"])
def test_its_runs_end_with_it(ui, asked, ending):
    panel, _ = asked
    panel.predictions[0].click()
    panel.start.click()
    ui.until(lambda: panel.runs)
    endings = {"its button": panel.close_button.click, "the gallery": ui.window.back.trigger}
    endings.get(ending, lambda: ui.session.open(small_run("pca")))()
    ui.settle()
    assert (panel.runs, ui.bench.tabs.current.title) == ([], "Filters")
    assert not ui.tab("Compare").pinned
