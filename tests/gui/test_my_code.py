"""A student's own code and weights in the window."""

from pathlib import Path

import numpy as np
import psutil
from scipy.io import savemat

RIGHT = (Path(__file__).parents[1] / "exchange/solutions/exercises.py").read_text()


def test_a_file_is_checked_at_each_save_and_trained_with(ui, tmp_path):
    ui.open(playing=False)
    panel = ui.tab("Check my code")
    assert "sparseAutoencoderCost(theta" in panel.detail.text() and not panel.train.isEnabled()
    (path := tmp_path / "mine.py").write_text(RIGHT.replace(" / m", ""))
    panel.choose.click()
    ui.answer_with_file(path)
    assert "1/m is missing" in panel.detail.text()

    path.write_text(RIGHT.replace("m = data.shape[1]", "m = data.shape[2]"))
    ui.until(lambda: "IndexError" in panel.detail.text())
    assert not panel.train.isEnabled()
    (tmp_path / "draft").write_text(RIGHT)
    (tmp_path / "draft").replace(path)  # as editors save
    ui.until(lambda: "is right" in panel.headline.text())

    panel.train.click()
    ui.until(lambda: panel.both and panel.both.finished)
    panel.export.click()
    ui.answer_with_file(tmp_path / "weights.jpg")
    assert (tmp_path / "weights.jpg").exists()


def test_a_hang_ends_with_the_run_and_the_file_is_forgotten(ui, tmp_path):
    before = set(psutil.Process().children())
    ui.open(playing=False)
    panel = ui.tab("Check my code")
    (path := tmp_path / "mine.py").write_text(f"{RIGHT}\nwhile True: pass")
    panel.take(path)
    ui.until(lambda: set(psutil.Process().children()) - before)
    ui.open("softmax", playing=False)
    assert panel.path is None and set(psutil.Process().children()) <= before


def test_a_dropped_rbm_opens_in_its_own_experiment(ui, tmp_path):
    savemat(path := tmp_path / "mine.mat", {"rbm_w": np.eye(4, 256)})
    ui.drop(path)
    assert (ui.run.experiment.name, ui.run.preset) == ("rbm", "course")
    np.testing.assert_array_equal(ui.run.filters.reshape(4, 256), np.eye(4, 256))
