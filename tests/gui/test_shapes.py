"""The mosaic's zoom, the window on every kind of example, and the options of the data preview."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from shapes import SHAPES, write_examples

from uflviz.gui.shell.data_dialog import DataDialog
from uflviz.gui.widgets.picture import Picture

LEFT = Qt.MouseButton.LeftButton


def turn_wheel(view, at, notches):
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    view.wheelEvent(QWheelEvent(at, at, QPoint(), QPoint(0, 120 * notches), *still, False))


def test_the_mosaic_zooms_about_the_mouse_and_a_drag_chooses_nothing(ui):
    ui.open(hidden=60)
    view = ui.tab("Filters").view
    at, before = view.tile_area(34).center(), view.tile_area(34).width()
    turn_wheel(view, at, 5)
    assert view.tile_area(34).width() > 2.5 * before
    assert view.tile_area(34).contains(at)
    start = view.origin()
    ui.qtbot.mousePress(view, LEFT, pos=QPoint(200, 200))
    ui.qtbot.mouseMove(view, QPoint(230, 220))
    ui.qtbot.mouseRelease(view, LEFT, pos=QPoint(230, 220))
    assert view.origin() - start == QPointF(30, 20)
    for _ in range(60):
        ui.qtbot.keyClick(view, Qt.Key.Key_Right)
        assert view.rect().contains(view.tile_area(view.place).center().toPoint())
        view.repaint()
    assert view.isVisible()
    ui.qtbot.keyClicks(view, "0")
    assert view.tile_area(34).width() == before


def test_the_mosaic_fills_its_panel_but_a_map_keeps_its_grid(ui):
    ui.window.resize(1900, 700)
    ui.open(hidden=36)
    view = ui.tab("Filters").view
    assert view.mosaic.grid.columns > 6
    ui.open("topographic-coding", hidden=36)
    assert view.mosaic.grid.columns == 6


@pytest.mark.parametrize("kind", ["record", "five channels"])
def test_every_tab_shows_every_kind_of_example(ui, tmp_path, kind):
    ui.open("rbm", data=write_examples(tmp_path, kind))
    for title in ("Filters", "Classify", "Unit"):
        panel = ui.tab(title)
        ui.window.grab()
        assert any(each.tiles for each in panel.findChildren(Picture))
    for title in ("Network", "Step through"):
        panel = ui.tab(title)
        assert panel.view.canvas.units
    assert (panel.input.start.findText("From a drawing") >= 0) == (len(SHAPES[kind]) > 1)
    for index in range(panel.clamp.count()):
        ui.choose(panel.clamp, panel.clamp.itemText(index))
        ui.settle()
    assert not ui.message


def sample_shape(dialog):
    return dialog.page.page.items[-1].pictures.shape[1:]


def test_the_user_clicks_a_reading_and_can_then_change_it(ui, tmp_path):
    np.save(path := tmp_path / "patches.npy", np.random.default_rng(0).random((64, 10_000)))
    ui.drop(path)
    dialog = ui.dialog(DataDialog)
    assert not dialog.train.isEnabled()
    shapes = [card.findChild(Picture).tiles.pictures.shape[1:] for card in dialog.readings]
    assert (100, 100) in shapes
    ui.click(dialog.readings[shapes.index((8, 8))])
    ui.settle()
    assert (sample_shape(dialog), dialog.choices["examples_in"].currentText()) == (
        (8, 8),
        "columns",
    )

    for text in ("7x7", "wide"):
        dialog.shape.selectAll()
        ui.qtbot.keyClicks(dialog.shape, text)
        assert not dialog.train.isEnabled()
        ui.until(lambda: dialog.refusal.isVisible() and text[0] in dialog.refusal.text())  # noqa: B023
    dialog.shape.selectAll()
    ui.qtbot.keyClicks(dialog.shape, "4x16")
    dialog.transpose.click()
    dialog.transpose.click()
    dialog.transpose.click()  # only the last of these may show
    ui.settle()
    assert sample_shape(dialog) == (4, 16)
    ui.click(dialog.train)
    ui.settle()
    origin = ui.run.source.origin
    assert (origin.shape, origin.examples_in, origin.transpose) == ((4, 16), "columns", True)


def test_an_experiments_refusal_leaves_the_choice_of_another(ui, tmp_path):
    ui.open("softmax")
    np.save(path := tmp_path / "unlabelled.npy", np.random.default_rng(0).random((50, 8, 8)))
    ui.drop(path)
    dialog = ui.dialog(DataDialog)
    assert "needs labels" in dialog.refusal.text()
    ui.choose(dialog.plan, "PCA and whitening: The filters of ZCA whitening")
    ui.settle()
    assert dialog.train.isEnabled()
    assert not dialog.refusal.isVisible()
    dialog.reject()
