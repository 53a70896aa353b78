"""Filters from other programs, dropped on the window."""

import numpy as np
from PySide6.QtWidgets import QInputDialog
from safetensors.numpy import save_file

from uflviz.gui.shell.data_dialog import DataDialog

W = np.random.default_rng(0).normal(size=(12, 64)).astype(np.float32)


def test_a_dropped_matrix_asks_whether_it_is_data_or_filters(ui, tmp_path):
    np.save(tmp_path / "W.npy", W)
    ui.drop(tmp_path / "W.npy")
    dialog = ui.dialog(DataDialog)
    assert dialog.train.isEnabled()
    ui.click(dialog.as_filters)
    ui.settle()
    np.testing.assert_array_equal(ui.run.filters.reshape(12, 64), W)
    for tab in ("Analysis", "Filters"):
        ui.tab(tab)
    assert not ui.message
    bench = ui.window.workbench
    assert not (bench.transport.isVisible() or bench.timeline.isVisible())
    ui.open(playing=False)
    assert bench.transport.isVisible() and bench.timeline.isVisible()
    assert bench.transport.play.isEnabled()


def test_a_slider_is_reset_to_the_default_that_follows_the_data(ui):
    ui.open(playing=False, data=0.4 + 0.02 * W[:, :20].repeat(5, 0), patch=0, as_is=True)
    usual, control = ui.run.settings["lambda"], ui.window.workbench.settings.controls["lambda"]
    assert usual != control.setting.default
    assert control.slider.marks[0][0] == control.slider.value()
    ui.type_into("lambda", "0.01")
    control.slider.actions()[0].trigger()
    assert control.value == usual


def test_one_of_a_files_tensors_is_chosen(ui, tmp_path):
    save_file({"first.weight": W, "second.weight": W[:5]}, tmp_path / "model.safetensors")
    ui.drop(tmp_path / "model.safetensors")
    dialog = ui.dialog(QInputDialog)
    dialog.setTextValue(dialog.comboBoxItems()[1])
    dialog.accept()
    ui.settle()
    assert ui.run.filters.shape == (5, 8, 8)
