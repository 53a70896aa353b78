"""What the window has finished with is freed at once: it collects cycles only every few minutes."""

import gc
import platform
import subprocess
import sys
import weakref

import numpy as np
import psutil
import pytest

from uflviz.errors import InputError
from uflviz.gui.shell.tabs import TABS


@pytest.fixture
def uncollected(ui):
    """Only reference counts free anything."""
    ui.collector.stop()
    assert not gc.isenabled()
    return ui


def gone(ui, reference):
    ui.settle()
    ui.until(lambda: reference() is None)


def test_no_panel_keeps_the_data_of_a_run_that_has_been_left(uncollected):
    ui = uncollected
    ui.open("rbm", playing=False)
    ui.bench.transport.step.trigger()
    for tab in TABS:
        if tab.suits(ui.run):
            ui.tab(tab.title)
    examples = weakref.ref(ui.run.dataset.train.x)
    ui.tab("Filters")
    ui.open(playing=False)
    gone(ui, examples)


def test_a_failed_job_frees_what_it_had_read(uncollected):
    ui, read = uncollected, []

    def refuse():
        pixels = np.zeros(10)
        read.append(weakref.ref(pixels))
        raise InputError("No good.")

    ui.session.load(refuse)
    ui.until(lambda: ui.message)
    gone(ui, read[0])


def test_explaining_again_opens_no_more_fonts(ui):
    ui.open(playing=False)
    ui.tab("Explain")
    files = len(psutil.Process().open_files())
    for _ in range(3):
        ui.open(playing=False)
    assert len(psutil.Process().open_files()) <= files


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap a thread")
def test_the_windows_threads_share_one_heap():
    program = (
        "import ctypes, uflviz.cli, uflviz.gui.shell.launch as window\n"
        "window.launch = lambda make: [make().step(), ctypes.CDLL(None).malloc_stats()][1]\n"
        "uflviz.cli.main(['open', 'sparse-autoencoder'])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.count("Arena ") == 1, done.stderr
