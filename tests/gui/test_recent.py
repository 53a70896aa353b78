"""What the window keeps, and how it is opened again."""

import os
import signal
import subprocess
import sys

import pytest

from uflviz.exchange.outputs import locked
from uflviz.runs.recent import recent_runs
from uflviz.sweeps import recent as sweeps


def test_a_finished_sweep_outlasts_empty_ones_and_reopens_from_the_gallery(ui, monkeypatch):
    monkeypatch.setattr(sweeps, "MOST_SWEEPS", 3)
    ui.open(playing=False)
    panel, recent = ui.tab("Sweep"), ui.window.gallery.recent
    panel.axes[0][1].setText("0 3")
    ui.choose(panel.axes[1][0], "(none)")
    panel.start()
    ui.settle()
    results = [cell.result.results for cell in panel.cells]
    (finished,) = sweeps.recent_sweeps()
    ui.open(playing=False, iterations=100_000, optimiser="adam")  # so that no cell ends unseen
    panel.axes[0][1].setText("1 2 4")
    for _ in range(4):
        panel.start()
        ui.until(lambda: panel.job.task and panel.job.task.latest)
        panel.job.cancel()
        ui.settle()
    with locked(running := sweeps.new_sweep_folder()):
        sweeps.clear_old_sweeps()
        assert set(running.parent.iterdir()) == {finished.path, running}

    ui.window.back.trigger()
    ui.until(lambda: recent.buttons)
    assert "2 of 2 cells" in recent.buttons[0].text()
    for wanted in (True, False):
        ui.click(recent.pins[0])
        assert finished.for_good is wanted
    ui.click(recent.buttons[0])
    ui.settle()
    assert panel.isVisible() and panel.axes[0][1].text() == "0 3"
    assert [cell.result.results for cell in panel.cells] == results


HUNG_UP = """
import os, signal, sys
from uflviz.cli import main
from uflviz.gui.playback.player import Player
from uflviz.runs import recent
recent.REAL_TIME, step, keep = 0, Player._step, recent.keep
Player._step = lambda self: (step(self), print(flush=True))
recent.keep = lambda *given: (os.kill(os.getpid(), signal.SIGINT), keep(*given))[1]
sys.exit(main(["open", "sparse-autoencoder", "--examples", "200"]))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_the_window_saves_on_a_hangup_and_ctrl_c_does_not_abort_that():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    usual = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}  # not nohup's
    with subprocess.Popen([sys.executable, "-c", HUNG_UP], **pipes, **usual) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        _, complaint = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in complaint, len(recent_runs())) == (0, False, 1)
