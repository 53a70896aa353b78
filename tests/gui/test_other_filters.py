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


def test_one_of_a_files_tensors_is_chosen(ui, tmp_path):
    save_file({"first.weight": W, "second.weight": W[:5]}, tmp_path / "model.safetensors")
    ui.drop(tmp_path / "model.safetensors")
    dialog = ui.dialog(QInputDialog)
    dialog.setTextValue(dialog.comboBoxItems()[1])
    dialog.accept()
    ui.settle()
    assert ui.run.filters.shape == (5, 8, 8)
