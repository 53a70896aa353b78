import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QScrollBar
from small_runs import small_run

import uflviz
from uflviz import methods
from uflviz.bundled import resource
from uflviz.gui.shell.tabs import TABS
from uflviz.gui.widgets.slider import notches
from uflviz.methods.autoencoder.settings import BETA
from uflviz.runs.recent import recent_runs


def test_one_click_on_a_card_learns_edges(ui):
    ui.click(ui.window.gallery.cards["sparse-autoencoder"])
    ui.settle()
    assert ui.bench.isVisible()
    assert ui.bench.verdict.headline.text() == "25 of 25 units are edge detectors."
    assert ui.bench.curves.values["cost"].text() == f"{ui.run.state.metrics['cost']:.4f}"


def test_every_card_has_a_picture_of_its_own():
    pictures = {resource(f"cards/{name}.png").read_bytes() for name in methods.names()}
    assert len(pictures) == len(methods.names())


@pytest.mark.parametrize("name", methods.names())
def test_every_experiment_runs_in_every_tab_as_it_does_headless(ui, name):
    run = ui.open(name)
    assert np.array_equal(run.filters, small_run(name).train().filters)
    for tab in TABS:
        if tab.suits(run):
            assert not ui.tab(tab.title).grab().isNull()
    assert not ui.message
    whole = ui.window.centralWidget()
    assert whole.size().expandedTo(whole.minimumSizeHint()) == whole.size()  # nothing is squeezed
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
        for control in ui.window.findChildren(kind):
            qts_own = (
                control.objectName() or not control.parent() or not control.isVisibleTo(ui.window)
            )
            if not (qts_own or isinstance(control, QScrollBar)):
                assert control.accessibleName() and control.toolTip(), control
                assert control.focusPolicy() & Qt.FocusPolicy.TabFocus, control.accessibleName()


def test_pause_step_and_play(ui):
    run = ui.open(playing=False)
    for step in (1, 2):
        ui.bench.transport.step.trigger()
        ui.settle()
        assert run.state.step == step
    ui.qtbot.keyClick(ui.window, Qt.Key.Key_Space)
    ui.settle()
    assert np.array_equal(run.filters, small_run("sparse-autoencoder").train().filters)


def test_a_slider_wakes_a_finished_run_and_marks_the_curve(ui):
    run = ui.open()
    ended = run.state.step
    ui.slide(ui.bench.settings.controls["beta"].slider, 0)
    ui.settle()
    assert run.state.settings[BETA] == 0
    assert run.state.step > ended
    assert ui.bench.curves.chart._chart.events == [(ended, "β 0")]


def test_a_slider_can_reach_zero_and_its_default():
    values = notches(BETA.kind, BETA.default)
    assert (values[0], values[1], values[-1]) == (0, 0.01, 100)
    assert 3 in values


def test_bad_typing_gets_the_message_that_python_gets(ui):
    run = ui.open()
    ui.type_into("rho", "1.5")
    with pytest.raises(uflviz.InputError) as refusal:
        uflviz.start("sparse-autoencoder", rho=1.5)
    assert ui.message == str(refusal.value)
    assert ui.bench.settings.controls["rho"].editor.text() == "0.01"
    assert not run.history.events


def test_restart_settings_wait_for_a_restart_and_a_new_seed_differs(ui):
    first = ui.open()
    ui.type_into("hidden", "4")
    ui.settle()
    second = ui.run
    assert (len(first.filters), len(second.filters)) == (9, 4)
    ui.bench.transport.reseed.trigger()
    ui.settle()
    assert len(ui.run.filters) == 4
    assert not np.array_equal(ui.run.filters, second.filters)


def test_an_error_in_the_worker_leaves_the_last_state_to_export(ui, monkeypatch, tmp_path):
    run = ui.open(playing=False)
    monkeypatch.setattr(run.stages[0], "cost", lambda *_: 1 / 0)
    ui.bench.transport.play.trigger()
    ui.until(lambda: ui.message)
    assert "ZeroDivisionError" in ui.message
    assert not ui.session.playback.playing
    ui.window.export.trigger()
    ui.answer_with_file(tmp_path / "weights")
    assert (tmp_path / "weights.jpg").read_bytes().startswith(b"\xff\xd8")


def test_the_switch_shows_200_patches(ui):
    ui.open()
    filters = ui.tab("Filters")
    filters.patches.click()
    ui.settle()
    assert filters.view.mosaic.grid.count == 200


def test_scrubbing_shows_the_past_and_a_slider_there_branches(ui):
    run = ui.open(iterations=20)
    old = run.state
    ui.slide(ui.bench.timeline.slider, 5)
    ui.settle()
    assert ui.session.scene.state.step == 5
    ui.type_into("beta", "1")
    ui.settle()
    assert [(event.step, event.changes) for event in run.history.events] == [(5, {"beta": 1})]
    assert [s.style for s in ui.bench.curves.chart._chart.series].count("faint") == 1
    ui.choose(ui.bench.timeline.branches, "Path 1: no changes, 20 steps")
    ui.settle()
    assert ui.session.scene.state is old
    assert ui.bench.settings.controls["beta"].value == 3


def test_leaving_a_steered_run_in_mid_flight_keeps_it_in_the_gallery(ui):
    ui.open(playing=False, iterations=100_000, optimiser="adam")
    ui.type_into("beta", "1")
    ui.bench.transport.play.trigger()
    ui.until(lambda: ui.run.history.events)
    ui.window.back.trigger()
    ui.until(lambda: ui.window.gallery.recent.buttons)
    assert len(recent_runs()) == 1
    ui.click(ui.window.gallery.recent.buttons[0])
    ui.settle()
    assert ui.run.settings[BETA] == 1
    assert not ui.session.playback.playing


def launch(*words, **environment):
    inherited = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "QT_QPA" not in k}
    code = "import sys; from uflviz.cli import main; " + "; ".join(words)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], env=inherited | environment, **pipes)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_there_is_one_sentence():
    process = launch("sys.exit(main([]))")
    _, complaint = process.communicate(timeout=60)
    assert process.returncode == 2
    assert complaint.startswith("uflviz: There is no display")
    assert complaint.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_while_training_ends_cleanly():
    process = launch(
        "from uflviz.gui.playback.player import Player",
        "step = Player._step",
        "Player._step = lambda self: (step(self), print(flush=True))",
        "sys.exit(main(['open', 'sparse-autoencoder']))",
        QT_QPA_PLATFORM="offscreen",
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    _, complaint = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "Traceback" not in complaint


def test_data_that_fails_after_the_window_is_up_still_exits_2():
    process = launch(
        "import threading, uflviz.cli.commands, uflviz.gui.shell.window as gui",
        "from uflviz.progress import report",
        "shown, show, opened = threading.Event(), gui.Window.show, uflviz.cli.commands._opened",
        "gui.Window.show = lambda window: (show(window), shown.set())",
        "uflviz.cli.commands._opened = lambda given: (report('', 0), shown.wait(), opened(given))",
        "sys.exit(main(['open', 'rbm', '--data', 'missing.npy']))",
        QT_QPA_PLATFORM="offscreen",
    )
    _, complaint = process.communicate(timeout=60)
    assert process.returncode == 2
    assert "missing.npy" in complaint.splitlines()[-1]
    assert "Traceback" not in complaint


def test_a_slider_does_not_wait_for_the_step_under_way(ui, monkeypatch):
    run = ui.open(playing=False)
    cost, begun, moved = run.stages[0].cost, threading.Event(), threading.Event()
    monkeypatch.setattr(
        run.stages[0], "cost", lambda *given: (begun.set(), moved.wait(60), cost(*given))[-1]
    )
    ui.bench.transport.play.trigger()
    ui.until(begun.is_set)
    ui.type_into("beta", "1")
    moved.set()
    ui.settle()
    assert [(event.step, event.changes) for event in run.history.events] == [(0, {"beta": 1})]


def test_another_optimiser_brings_its_own_defaults_and_a_restart_keeps_the_data(ui):
    ui.session.open(uflviz.start("sparse-autoencoder"), playing=False)
    ui.settle()
    first, controls = ui.run, ui.bench.settings.controls
    ui.choose(controls["optimiser"].editor, "sgd")
    usual = first.experiment.defaults().changed({"optimiser": "sgd"})
    assert ui.bench.settings.wanted() == usual
    ui.type_into("iterations", "3")
    ui.settle()
    assert ui.run.state.iteration == 3
    assert ui.run.dataset is first.dataset


def test_step_finishes_a_step_paused_midway_and_nothing_changes(ui, monkeypatch):
    run = ui.open(playing=False)
    cost, calls = run.stages[0].cost, []

    def pausing(*arguments):
        calls.append(None)
        if len(calls) == 6:
            ui.session.playback.set_playing(False)
        return cost(*arguments)

    monkeypatch.setattr(run.stages[0], "cost", pausing)
    ui.bench.transport.play.trigger()
    ui.settle()
    assert (len(calls), run.finished) == (6, False)
    held = run.state.step
    ui.bench.transport.step.trigger()
    ui.settle()
    assert run.state.step == held + 1
    ui.bench.transport.play.trigger()
    ui.settle()
    assert not run.history.events
    assert np.array_equal(run.filters, small_run("sparse-autoencoder").train().filters)
