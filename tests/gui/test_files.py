import shlex

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox
from scipy.io import savemat
from small_runs import small_run

import uflviz
from uflviz import methods
from uflviz.cli import main
from uflviz.gui.shell.data_dialog import DataDialog


@pytest.fixture
def pictures(tmp_path):
    np.save(tmp_path / "mine <b>.npy", np.random.default_rng(0).random((3, 40, 40)))
    return tmp_path / "mine <b>.npy"


def test_export_writes_the_moment_on_screen(ui, tmp_path):
    ui.open(iterations=20)
    ui.slide(ui.bench.timeline.slider, 4)
    ui.settle()
    ui.window.export.trigger()
    ui.answer_with_file(tmp_path / "seen.png")
    small_run("sparse-autoencoder", iterations=20).train(until=4).export(tmp_path / "wanted.png")
    assert (tmp_path / "seen.png").read_bytes() == (tmp_path / "wanted.png").read_bytes()


@pytest.mark.parametrize("answer", ["No", "Yes"])
def test_export_asks_before_it_replaces_a_file(ui, tmp_path, answer):
    ui.open()
    (tmp_path / "weights.jpg").write_text("mine")
    ui.window.export.trigger()
    ui.answer_with_file(tmp_path / "weights")
    ui.dialog(QMessageBox).button(QMessageBox.StandardButton[answer]).click()
    ui.settle()
    if answer == "No":
        assert (tmp_path / "weights.jpg").read_text() == "mine"
    else:
        with Image.open(tmp_path / "weights.jpg") as picture:
            assert picture.format == "JPEG"


def test_dropped_data_is_previewed_before_training(ui, pictures):
    before = ui.open()
    ui.drop(pictures)
    assert ui.run is before
    ui.dialog(DataDialog).accept()
    ui.settle()
    assert ui.run.source.origin.source == pictures
    assert ui.run.finished


def test_a_bad_file_leaves_the_run_as_it_was(ui, tmp_path):
    before = ui.open()
    (tmp_path / "empty.mat").touch()
    ui.drop(tmp_path / "empty.mat")
    assert "empty.mat" in ui.message
    assert ui.run is before


def test_the_user_chooses_among_variables(ui, tmp_path):
    rng = np.random.default_rng(0)
    savemat(
        tmp_path / "two.mat", {"day": rng.random((40, 40, 5)), "night": rng.random((30, 30, 6))}
    )
    ui.open()
    ui.drop(tmp_path / "two.mat")
    dialog = ui.dialog(DataDialog)
    assert [card.accessibleName().split()[-1] for card in dialog.readings] == ["day", "night"]
    ui.click(dialog.readings[1])
    ui.settle()
    dialog.accept()
    ui.settle()
    assert ui.run.source.origin.variable == "night"


def test_a_run_whose_data_has_moved_opens_and_asks_for_it(ui, pictures, tmp_path):
    saved = small_run("sparse-autoencoder", data=pictures).train()
    saved.save(tmp_path / "run.npz")
    moved = pictures.rename(tmp_path / "moved.npy")
    ui.drop(tmp_path / "run.npz")
    ui.until(lambda: "Drop the data" in ui.message)
    for title in ("Step through", "Analysis", "Unit", "Filters"):
        ui.tab(title)
    assert np.array_equal(ui.session.scene.filters, saved.filters)
    ui.drop(moved)
    ui.bench.transport.step.trigger()
    ui.settle()
    assert ui.run.state.step == saved.state.step + 1


def test_a_students_theta_shows_its_filters_and_cost(ui, tmp_path):
    theirs = small_run("sparse-autoencoder", hidden=25, examples=10_000).train()
    theirs.export(tmp_path / "theirs.mat")
    ui.drop(tmp_path / "theirs.mat")
    np.testing.assert_allclose(ui.session.scene.filters, theirs.filters, atol=1e-6)
    assert ui.bench.curves.values["error"].text() == f"{theirs.state.metrics['error']:.4f}"
    assert not ui.session.playback.playing


def test_copied_commands_reproduce_a_steered_run(ui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = ui.open()
    ui.type_into("beta", "1")
    ui.settle()
    ui.window.exports.copy_python()
    names = {}
    exec(QGuiApplication.clipboard().text(), names)
    assert np.array_equal(names["run"].filters, run.filters)
    ui.window.exports.copy_command()
    ui.answer_with_file(tmp_path / "my run.npz")
    words = shlex.split(QGuiApplication.clipboard().text())
    assert main(words[1:]) == 0
    assert np.array_equal(
        uflviz.load(f"{words[words.index('--out') + 1]}/run.npz").filters, run.filters
    )


def test_the_preview_lets_the_user_choose_the_experiment(ui, pictures):
    ui.drop(pictures)
    ui.choose(
        ui.dialog(DataDialog).plan,
        f"PCA and whitening: {methods.find('pca').preset('zca').summary}",
    )
    ui.settle()
    ui.dialog(DataDialog).accept()
    ui.settle()
    assert (ui.run.experiment.name, ui.run.preset, ui.run.source.origin.source) == (
        "pca",
        "zca",
        pictures,
    )


def test_weights_that_bring_their_examples_are_judged_on_them(ui, tmp_path):
    theirs = small_run("sparse-autoencoder", seed=3).train()
    theirs.export(tmp_path / "theirs.mat")
    np.save(tmp_path / "mine.npy", np.random.default_rng(0).random((3, 30, 30)))
    ui.open(data=tmp_path / "mine.npy")
    ui.tab("Analysis")
    ui.drop(tmp_path / "theirs.mat")
    assert ui.run.state.metrics["cost"] == pytest.approx(theirs.results()["cost"], rel=1e-5)
    assert ui.bench.verdict.isVisible()


def test_weights_trained_without_sparsity_are_told_so_and_survive_a_restart(ui, tmp_path):
    theirs = small_run("sparse-autoencoder", beta=0).train().state.weights[0]
    np.savez(tmp_path / "buggy.npz", **theirs)
    ui.drop(tmp_path / "buggy.npz")
    assert "buggy.npz" in ui.message
    assert "the sparsity is 9" in ui.bench.verdict.detail.text()
    ui.bench.transport.restart.trigger()
    ui.settle()
    assert np.array_equal(ui.run.state.weights[0]["W1"], theirs["W1"])
