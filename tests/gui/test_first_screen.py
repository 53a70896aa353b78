"""What a newcomer sees: the gallery, the headline, and the names of the controls."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel, QPushButton, QScrollArea
from scipy.io import savemat

from uflviz import methods
from uflviz.cli import commands
from uflviz.cli.arguments import parse
from uflviz.gui.shell.data_dialog import DataDialog
from uflviz.runs.options import SEED


@pytest.mark.parametrize("experiment", methods.every(), ids=lambda each: each.name)
def test_each_experiment_declares_its_words(experiment):
    assert experiment.exercise and experiment.suggestions and len(experiment.summary) <= 85
    summaries = [preset.summary for preset in experiment.presets]
    assert len(set(summaries)) == len(summaries)
    assert all(len(text) <= 48 and not text[0].islower() for text in summaries)
    for preset in experiment.presets:
        settings = [*experiment.defaults(preset.name).declared.values(), SEED]
        assert [setting.name for setting in settings if not setting.label] == []
        assert len({setting.title for setting in settings}) == len(settings)
    for suggestion in experiment.suggestions:
        experiment.stages(experiment.defaults().changed(suggestion.changes))


def test_the_whole_gallery_fits_and_says_where_to_start(ui):
    gallery = ui.window.gallery
    ui.settle()
    assert gallery.findChild(QScrollArea).verticalScrollBar().maximum() == 0
    first = [each.text() for each in gallery.cards["sparse-autoencoder"].findChildren(QLabel)]
    assert {"Start here", "UFLDL: Sparse Autoencoder"} <= set(first)


def test_the_suggestion_does_what_it_says_and_gives_way_to_advice(ui):
    ui.open(examples=2000, hidden=12, iterations=60)  # just enough to learn edges
    line = ui.bench.verdict
    assert line.button.text() == "Drag β to 0"
    line.button.click()
    ui.settle()
    assert (ui.run.settings["beta"], ui.bench.settings.controls["beta"].value) == (0, 0)
    assert line.button.text().startswith("Set β to")
    ui.slide(ui.bench.timeline.slider, 1)
    ui.settle()
    assert line.button.text() == "Drag β to 0"  # as it was 3 at that moment
    ui.slide(ui.bench.timeline.slider, ui.bench.timeline.slider.maximum())
    ui.settle()
    line.button.click()
    ui.settle()
    assert ui.run.settings["beta"] > 0


def test_a_suggestion_that_needs_a_restart_restarts(ui):
    before = ui.open("topographic-coding")
    ui.bench.settings.apply(before.experiment.suggestions[0].changes)
    ui.settle()
    assert ui.run is not before and ui.run.settings["group"] == 1


def test_an_rbm_ends_on_its_own_curve_and_still_classifies(ui):
    run = ui.open("rbm")
    assert run.state.stage == 1
    assert ui.bench.curves.chart._chart.title.startswith(run.stages[0].name)
    assert ui.tab("Classify").confusion.accuracy == pytest.approx(1 - run.results()["test_error"])
    ui.click(ui.bench.stages.buttons[1])
    ui.settle()
    assert ui.bench.curves.chart._chart.title.startswith(run.stages[1].name)


def test_a_stack_ends_on_its_pretrained_filters_and_shows_those_that_it_exports(ui, tmp_path):
    run = ui.open("stacked-autoencoder", hidden=(9, 4))
    pretrained = run.copy()
    pretrained.rewind(run.history.of_stage(0)[-1].step)
    assert np.array_equal(ui.bench.tabs.filters.drawn.tiles.pictures, pretrained.filters)
    assert not np.array_equal(pretrained.filters, run.filters)
    assert f"{run.results()['test_accuracy']:.1%}" in ui.bench.verdict.headline.text()

    def assert_exports(name, source):
        ui.window.export.trigger()
        ui.answer_with_file(tmp_path / name)
        source.export(tmp_path / f"wanted-{name}")
        assert (tmp_path / name).read_bytes() == (tmp_path / f"wanted-{name}").read_bytes()

    assert_exports("final.png", run)
    assert np.array_equal(ui.bench.tabs.filters.drawn.tiles.pictures, run.filters)
    ui.click(ui.bench.stages.buttons[0])
    ui.settle()
    assert_exports("pretrained.png", pretrained)
    assert_exports("all.csv", run)


def test_the_search_for_the_classifiers_rate_has_a_button(ui):
    ui.open("rbm")
    (search,) = [
        each for each in ui.bench.settings.findChildren(QPushButton) if "rate" in each.text()
    ]
    assert search.isVisible()
    search.click()
    assert ui.bench.tabs.panels["Analysis"].shown.name == "rate-search"


def test_the_courses_data_file_opens_its_preset(ui, tmp_path):
    rng = np.random.default_rng(0)
    part = {"inputs": rng.random((256, 100)), "targets": np.eye(10)[:, np.arange(100) % 10]}
    savemat(
        tmp_path / "data_set.mat", {"data": dict.fromkeys(("training", "validation", "test"), part)}
    )
    ui.open(playing=False)
    ui.drop(tmp_path / "data_set.mat")
    run = ui.dialog(DataDialog).run
    assert (run.experiment.name, run.preset) == ("rbm", "course")
    opened = commands._opened(parse(["open", str(tmp_path / "data_set.mat")]))
    assert (opened.preset, opened.layout.fingerprint) == ("course", run.layout.fingerprint)
