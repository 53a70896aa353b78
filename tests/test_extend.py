"""An experiment in the user's own file."""

import json
import pickle
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from small_runs import EXAMPLES, small_run, small_settings

import uflviz
from uflviz.cli import main
from uflviz.runs.reproduce import as_command

K_SPARSE, RELU = EXAMPLES
FLAGS = ["--hidden", "9", "--examples", "300", "--iterations", "6"]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(K_SPARSE, "mine.py"))


def test_the_commands_take_its_file(mine):
    assert main(["train", "mine.py", "--k", "3", *FLAGS, "--out", "out"]) == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["experiment"], summary["settings"]["k"]) == ("k-sparse-autoencoder", 3)
    assert main(["check", "mine.py"]) == 0
    assert main(["train", "mine.py", "--start", "out/run.npz", "--at", "2", "--out", "on"]) == 0
    assert uflviz.load("on").branches
    assert main(["sweep", "mine.py", "--grid", "k=2,3", *FLAGS, "--out", "grid"]) == 0
    np.testing.assert_allclose(
        uflviz.load("grid/k=3").filters, uflviz.load("out").filters, atol=1e-6
    )


def test_python_takes_the_experiment_itself(mine):
    experiment = runpy.run_path(str(mine))["EXPERIMENT"]
    run = uflviz.train(experiment, **small_settings(experiment))
    x = run.dataset.train.x[:20]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(run)).encode(x), run.encode(x))
    with pytest.raises(uflviz.InputError, match="in no file"):
        as_command(run)
    assert str(mine.absolute()) in as_command(small_run(mine).train())


def test_its_run_opens_for_viewing_without_running_any_code(mine):
    run = small_run(mine).train()
    run.steer(k=2)
    run.train().save("run.npz")
    mine.write_text("open('ran', 'w')")
    opened = uflviz.load("run.npz")
    opened.save("again.npz")
    for each in (opened, uflviz.load("again.npz"), pickle.loads(pickle.dumps(opened))):
        assert each.settings.values == run.settings.values
        assert each.history.rows == run.history.rows
        for ours, theirs in zip(each.history.snapshots, run.history.snapshots, strict=True):
            np.testing.assert_array_equal(each.scene(ours).filters, run.scene(theirs).filters)
    for name in ("weights.jpg", "curves.svg", "film.gif", "weights.mat"):
        opened.export(name)
    assert opened.verdict().text
    for use in (lambda: opened.encode(np.zeros((28, 28))), opened.step):
        with pytest.raises(uflviz.InputError, match="needs the code"):
            use()
    assert not Path("ran").exists()
    assert uflviz.train(K_SPARSE, start="again.npz").state.step > run.state.step


def test_a_saved_name_that_is_a_file_is_not_run(mine):
    small_run("pca").train().save("run.npz")
    mine.write_text("open('ran', 'w')")
    arrays = dict(np.load("run.npz"))
    text = json.loads(arrays["run"].item()) | {"experiment": "mine.py"}
    np.savez("run.npz", **arrays | {"run": np.array(json.dumps(text))})
    with pytest.raises(uflviz.InputError, match="no experiment"):
        uflviz.load("run.npz")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ny = z", "line 2: NameError"),
        ("x = 1", "must set EXPERIMENT"),
        ("x = (", "SyntaxError"),
    ],
)
def test_a_faulty_file_gets_one_message(mine, capsys, code, words):
    mine.write_text(code)
    assert main(["train", "mine.py", "--out", "out"]) == 2
    assert words in capsys.readouterr().err


def test_exactly_k_units_respond():
    run = small_run(K_SPARSE, hidden=30).train()
    assert (np.count_nonzero(run.encode(run.dataset.train.x), axis=1) == 6).all()


def test_the_relu_autoencoder_finds_edges():
    results = uflviz.train(RELU, hidden=36, examples=10_000, iterations=3000).results()
    assert results["edge_detectors"] >= 27
