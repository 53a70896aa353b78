"""Orders of events between the threads that must not leave the window stuck."""

import threading
import time

from PySide6.QtCore import QTimer
from small_runs import small_run

from uflviz.gui.playback.player import Player


def test_a_worker_that_outruns_its_receiver_does_not_hold_the_window(ui):
    job, heard, turns = ui.session.job(ui.window, "Testing"), [], []
    room, made = threading.Semaphore(), threading.Semaphore(0)

    def generate():
        for item in range(5):
            room.acquire()
            yield item
            made.release()
        made.release()

    def receive(item):
        heard.append(item)
        QTimer.singleShot(0, lambda: turns.append(len(heard)))
        if item == 0:
            made.acquire()
        room.release()
        made.acquire()  # the next item is there before this one has been dealt with

    job.stream(generate, receive)
    ui.until(lambda: len(turns) == 5)
    assert heard == list(range(5))
    assert turns[0] == 1


def test_a_job_goes_on_after_a_fault_in_a_receiver(ui):
    job, heard = ui.session.job(ui.window, "Testing"), []
    with ui.qtbot.captureExceptions() as faults:
        job.ask(lambda: 0, lambda zero: 1 / zero)
        job.wait()
        job.ask(lambda: 1, heard.append)
        ui.until(lambda: heard == [1])
    assert [kind for kind, *_ in faults] == [ZeroDivisionError]


def test_play_pressed_just_as_training_fails_does_not_stay_down(ui, monkeypatch):
    run = ui.open(playing=False)
    monkeypatch.setattr(run.stages[0], "cost", lambda *_: 1 / 0)
    ui.bench.transport.play.trigger()
    while ui.session.findChild(Player).busy:
        time.sleep(0.001)  # so that the window has yet to hear of the failure
    ui.bench.transport.play.trigger()
    ui.settle()
    assert "ZeroDivisionError" in ui.message
    assert not ui.session.playback.playing


def test_a_steer_that_had_to_wait_does_not_undo_a_later_pause(ui, monkeypatch):
    run, paused = ui.open(), threading.Event()
    steer, last = run.steer, run.state
    monkeypatch.setattr(run, "steer", lambda **changes: (paused.wait(), steer(**changes)))
    ui.session.playback.steer("beta", 1.0)
    ui.session.playback.scrub(2)
    paused.set()
    ui.settle()
    assert run.settings.values["beta"] == 1.0
    assert run.state is last


def test_training_waits_for_the_first_drawing(ui):
    (run := small_run("sparse-autoencoder")).step()
    ui.session.open(run)
    time.sleep(0.15)  # the window draws nothing meanwhile
    assert run.state.step == 0
    ui.settle()
    assert run.finished


def test_groups_change_together_with_the_tiles_that_they_light(ui):
    ui.open("topographic-coding", playing=False)
    panel = ui.tab("Filters")
    panel.patches.click()
    ui.settle()
    assert (panel.view.mosaic.grid.count, panel.view.groups) == (200, None)
    panel.patches.click()  # the filters are still being drawn
    assert (panel.view.mosaic.grid.count, panel.view.groups) == (200, None)
    ui.settle()
    assert panel.view.groups.shape[1] == panel.view.mosaic.grid.count == 9
