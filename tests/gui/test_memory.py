"""What the window has finished with is freed at once: it collects cycles only every few minutes."""

import gc
import platform
import subprocess
import sys
import weakref

import numpy as np
import psutil
import pytest
import shiboken6
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QListView
from walker import unpin_buttons

from uflviz.analysis.pages import Chart, Page, Series
from uflviz.errors import InputError
from uflviz.gui.shell.tabs import TABS
from uflviz.gui.widgets.chart_view import ChartView
from uflviz.gui.widgets.page_view import PageView, TilesView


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


def free_deleted():
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


def test_restyling_keeps_nothing_of_controls_that_are_deleted_later(ui):
    def dead_lists():
        free_deleted()
        return sum(type(x) is QListView and not shiboken6.isValid(x) for x in gc.get_objects())

    ui.open(playing=False)
    before = dead_lists()
    ui.window.dark.trigger()
    ui.qtbot.wait(400)  # for the hidden widgets' turns
    ui.open("pca")
    assert dead_lists() <= before


def test_a_hidden_page_frees_the_views_and_the_data_of_earlier_pages(qtbot):
    qtbot.addWidget(view := PageView())
    view.show()
    chart = Chart("Cost", "step", "cost", [Series("J", np.arange(3), np.ones(3))])
    view.show_page(Page("", [[chart]]))
    view.show_page(Page("Measuring…"))
    held = weakref.ref(chart)
    del chart
    assert view.findChildren(ChartView)  # the next page may need it
    view.hide()
    free_deleted()
    assert not view.findChildren(ChartView) and held() is None


def test_unpinning_the_last_run_and_leaving_a_walkthrough_free_their_views(ui):
    ui.open("pca")
    stepper = ui.tab("Step through")
    ui.choose(stepper.walk, stepper.walk.itemText(stepper.walk.count() - 1))
    ui.settle()
    comparison = ui.tab("Compare")
    comparison.pin_current()
    ui.settle()
    assert stepper.page.findChildren(TilesView) and comparison.page.findChildren(TilesView)
    unpin_buttons(comparison)[0].click()
    free_deleted()
    assert not comparison.page.findChildren(TilesView)
    ui.open(playing=False)
    ui.tab("Step through")
    free_deleted()
    assert not stepper.page.findChildren(TilesView)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap a thread")
def test_the_windows_threads_share_one_heap():
    program = (
        "import ctypes, uflviz.cli, uflviz.gui.shell.launch as window\n"
        "window.launch = lambda make: [make().step(), ctypes.CDLL(None).malloc_stats()][1]\n"
        "uflviz.cli.main(['open', 'sparse-autoencoder'])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.count("Arena ") == 1, done.stderr
