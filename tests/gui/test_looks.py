"""What is shown, what stays still, and what a wheel, a theme or a slow job does."""

import time
from itertools import combinations

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel
from small_runs import small_run

from uflviz import progress
from uflviz.analysis.pages import Chart, Series
from uflviz.errors import InputError
from uflviz.gui.shell.preload import begun_while_qt_loads
from uflviz.gui.shell.tabs import TABS
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.chart_view import ChartView


def drawn(view, kind):
    items = view.findChild(pg.GraphicsView).scene().items(Qt.SortOrder.AscendingOrder)
    return [item for item in items if isinstance(item, kind) and item.isVisible()]


def until_cancelled():
    while True:
        progress.report("Waiting", 0.5)
        time.sleep(0.01)


def test_a_message_and_progress_move_no_panel_and_cancel_ends_the_work(ui):
    ui.open(playing=False)
    before = ui.bench.tabs.size(), ui.bench.timeline.geometry()
    ui.type_into("rho", "7")
    ui.session.load(until_cancelled)
    ui.until(ui.window.progress.isVisible)
    assert ui.window.banner.isVisible()
    assert (ui.bench.tabs.size(), ui.bench.timeline.geometry()) == before
    below = ui.window.banner.mapTo(ui.window, QPoint()).y()
    assert below >= ui.bench.mapTo(ui.window, ui.bench.rect().bottomLeft()).y()
    cancel = ui.window.progress.cancel
    assert ui.window.childAt(cancel.mapTo(ui.window, cancel.rect().center())) is cancel
    ui.click(cancel)
    ui.settle()
    assert not ui.window.progress.isVisible()


def test_finding_a_reopened_runs_data_shows_progress(ui, monkeypatch):
    run = small_run("pca").train()
    run.source.loaded = None
    monkeypatch.setattr(run.source, "load", until_cancelled)
    ui.session.open(run)
    ui.until(lambda: ui.window.progress.doing.text() == "Waiting")
    ui.window.progress.cancel.click()
    ui.settle()
    assert ui.run is run


@pytest.mark.parametrize(
    ("shape", "as_is", "shown"),
    [
        ((3, 40, 40), False, {"patch", "examples"}),
        ((99, 64), False, {"examples"}),
        ((9, 8, 8), True, set()),
    ],
)
def test_only_settings_that_hold_for_the_data_show(ui, shape, as_is, shown):
    ui.open(playing=False, data=np.random.default_rng(0).random(shape), as_is=as_is)
    ui.bench.settings.unfold.click()
    controls = ui.bench.settings.controls
    assert {name for name in ("patch", "examples") if controls[name].isVisible()} == shown


def test_pca_shows_its_spectrum_in_place_of_curves(ui):
    ui.open("pca", hidden=5)
    spectrum = ui.bench.solution.page.page.items[0]
    assert (spectrum.title, spectrum.marker, ui.bench.curves.isVisible()) == ("Spectrum", 5, False)


def test_the_wheel_changes_no_choice(ui):
    ui.open(playing=False)
    box, plain = ui.bench.settings.controls["optimiser"].editor, Qt.KeyboardModifier.NoModifier
    turn = (QPointF(), QPointF(), QPoint(), QPoint(0, -120), Qt.MouseButton.NoButton, plain)
    QApplication.sendEvent(box, QWheelEvent(*turn, Qt.ScrollPhase.NoScrollPhase, False))
    assert box.currentText() == "lbfgs"


def test_dark_reaches_the_screen_that_was_hidden(ui):
    ui.open(playing=False)
    text = ui.window.gallery.cards["pca"].findChild(QLabel)
    ui.window.dark.trigger()
    assert ui.window.grab().toImage().pixelColor(1, 1).name() == theme.DARK.ground
    ui.until(lambda: text.palette().windowText().color().name() == theme.DARK.text)


def test_arrow_keys_move_among_units_and_a_sweep_shows_its_plan(ui):
    ui.open(playing=False)
    ui.qtbot.keyClick(ui.tab("Unit"), Qt.Key.Key_Left)
    ui.settle()
    assert ui.bench.tabs.panels["Unit"].page.caption.text().startswith("Unit 9")
    assert [cell.result for cell in ui.tab("Sweep").cells] == [None] * 25


def test_marks_never_share_a_place_or_outlive_their_chart(ui):
    view, line = ChartView(ui.window), Series("A", np.arange(100), np.arange(100))
    view.show_item(Chart("", "x", "y", [line], events=[(x, f"β {x}") for x in range(84, 90)]))
    view.show()
    for height in (400, 160):
        view.resize(250, height)
        view.grab()
        labels = drawn(view, pg.InfLineLabel)
        assert sorted(each.format for each in labels) == ["β 86", "β 87", "β 88", "β 89"]
        boxes = [each.textItem.sceneBoundingRect().adjusted(1, 1, -1, -1) for each in labels]
        assert not any(a.intersects(b) for a, b in combinations(boxes, 2))
    view.show_item(Chart("", "x", "y", [line, line]))
    assert not drawn(view, pg.InfiniteLine)
    under, over = (curve.opts["pen"].widthF() for curve in drawn(view, pg.PlotCurveItem))
    assert under > over + 2


def test_a_refusal_while_qt_loads_reaches_the_command():
    def refuse():
        raise InputError("No such file.")

    with pytest.raises(InputError, match="No such file"), begun_while_qt_loads(refuse):
        pytest.fail("The window would have opened.")


def test_tab_goes_through_the_window_as_it_is_laid_out(ui):
    ui.open(playing=False)
    unit = ui.tab("Unit")
    ui.window.activateWindow()
    ui.bench.settings.unfold.click()
    ui.bench.settings.controls["seed"].editor.setFocus()
    ui.window.focusNextPrevChild(True)
    assert ui.window.focusWidget() is ui.bench.tabs.bar
    ui.window.focusNextPrevChild(True)
    assert unit.isAncestorOf(ui.window.focusWidget())


def test_no_widget_appears_as_a_window_of_its_own(ui):
    """One that is shown before it has a parent would flash up, and take the keyboard's focus."""
    shown = set()

    class Watcher(QObject):
        def eventFilter(self, widget, event):
            if event.type() is QEvent.Type.Show and widget.isWidgetType() and widget.isWindow():
                shown.add(type(widget).__name__)
            return False

    QApplication.instance().installEventFilter(watcher := Watcher())
    other = type(ui)(ui.qtbot)
    for name in ("sparse-coding", "softmax"):
        other.open(name, playing=False)
        for tab in TABS:
            other.bench.tabs.show_tab(tab.title)
    other.window.close()
    QApplication.instance().removeEventFilter(watcher)
    assert shown == {"Window"}


def test_a_crowded_header_never_squeezes_the_buttons(ui):
    ui.open("rbm", playing=False)
    ui.window.present.trigger()
    ui.until(lambda: ui.bench.preset.font().pixelSize() > 17)
    ui.window.resize(800, 600)
    ui.settle()
    assert ui.bench.transport.width() == ui.bench.transport.sizeHint().width()
