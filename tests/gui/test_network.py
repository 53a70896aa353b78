"""The diagram's controls: in its tab, small under the curves, and in Step through."""

import numpy as np
from diagram_checks import output, values
from driver import LEFT
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from test_panels import draw_a_one

Key = Qt.Key


def centre(box):
    return QPoint(*map(int, box.centre))


def test_a_unit_is_pointed_at_switched_off_and_inspected_with_the_mouse(ui):
    run = ui.open()
    panel = ui.tab("Network")
    view, filters = panel.view, run.filters
    unit, whole = [*view.canvas.units][1], output(view.network)
    ui.qtbot.mouseMove(view, view.area(unit).center().toPoint())
    ui.settle()
    assert panel.caption.text().startswith(f"Unit {unit[1] + 1} ")
    adds = values(view.network.columns[-1].detail)
    ui.click(view, centre(view.canvas.switches[unit]))
    ui.settle()
    np.testing.assert_allclose(output(view.network), whole - adds, atol=1e-6)
    ui.click(panel.all_on)
    ui.settle()
    assert np.array_equal(output(view.network), whole)
    assert np.array_equal(run.filters, filters)
    ui.click(view, view.area(unit).center())
    assert (ui.bench.tabs.current.title, ui.session.selection.unit) == ("Unit", unit[1])


def test_the_keys_reach_every_layer_of_a_stack(ui):
    ui.open("stacked-autoencoder")
    view = ui.tab("Network").view
    whole = output(view.network)
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Right, Key.Key_Delete):
        ui.qtbot.keyClick(view, key)
    ui.settle()
    layer, unit = view.pointed
    assert (layer, view.network.layers[1].off) == (1, {unit})
    assert not np.array_equal(output(view.network), whole)
    ui.qtbot.keyClick(view, Key.Key_Return)
    selection = ui.session.selection
    assert (ui.bench.tabs.current.title, selection.stage, selection.unit) == ("Unit", 1, unit)


def test_the_input_is_a_dragged_patch_another_example_or_a_drawing(ui):
    run = ui.open()
    panel, selection = ui.tab("Network"), ui.session.selection
    view, photo = panel.view, panel.view.canvas.photo
    ui.qtbot.mousePress(view, LEFT, pos=centre(photo))
    ui.qtbot.mouseMove(view, QPoint(1, 1))
    ui.qtbot.mouseRelease(view, LEFT)
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Down):
        ui.qtbot.keyClick(view, key, Qt.KeyboardModifier.ShiftModifier)
    ui.settle()
    index, *corner = selection.patch
    assert corner == [1, 2]
    cut = run.layout.preparation.finish(run.dataset.pictures[index][1:9, 2:10].reshape(1, -1))
    np.testing.assert_allclose(values(view.network.columns[1]), cut[0], atol=1e-6)
    np.testing.assert_allclose(
        values(ui.tab("Step through").frames[0].columns[1]), cut[0], atol=1e-6
    )
    ui.click(ui.tab("Network").input.another)
    ui.settle()
    assert np.array_equal(values(view.network.columns[1]), run.dataset.train.x[selection.example])
    ui.choose(panel.input.start, "From a drawing")
    draw_a_one(ui, panel.input.pad)
    assert values(view.network.columns[0]).reshape(8, 8).mean(0).argmax() in (3, 4)


def test_the_small_diagram_follows_the_timeline_and_opens_its_tab(ui):
    run = ui.open("denoising-autoencoder")
    view = ui.bench.preview.diagram
    titles = [view.network.columns[index].tiles.title for index in (0, 1, 3)]
    assert titles == ["Clean", "Corrupted", "Restored"]
    ui.session.selection.show_step(1)
    ui.settle()
    early = run.scene(run.history.snapshot_at(1)).filters
    assert np.array_equal(view.network.layers[0].filters.pictures, early)
    assert not np.array_equal(early, run.filters)
    ui.click(view, QPoint(2, 2))
    assert ui.bench.tabs.current.title == "Network"


def test_the_diagram_and_the_walkthrough_are_saved_as_shown(ui, tmp_path):
    ui.open(hidden=2)
    panel = ui.tab("Network")
    panel.view.switched.emit((0, 1))
    ui.settle()
    panel.save.trigger()
    ui.answer_with_file(tmp_path / "network.svg")
    assert "1 unit switched off" in (tmp_path / "network.svg").read_text("utf-8")
    stepper = ui.tab("Step through")
    stepper.save.trigger()
    ui.answer_with_file(tmp_path / "steps.gif")
    with Image.open(tmp_path / "steps.gif") as film:
        assert film.n_frames >= len(stepper.frames) == 3
