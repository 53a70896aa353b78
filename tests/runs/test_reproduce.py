"""Copy as command and Copy as Python: the text is run, and must give the same run."""

import shlex

import numpy as np
import pytest
from run_checks import assert_same_path, pictures, steered_run
from small_runs import small_run

import uflviz
from uflviz import cli, methods
from uflviz.runs.reproduce import as_command, as_python

AUTOENCODER = "sparse-autoencoder"


@pytest.fixture
def odd_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save(path := tmp_path / 'it\'s $HOME, "é" [1].npy', pictures())
    return path


def by_python(run, **names):
    exec(as_python(run), names)
    return names["run"]


def by_command(run, replay=None):
    words = shlex.split(as_command(run, replay))
    assert cli.main([*words[1:], "--force"]) == 0
    return uflviz.load(words[-1])


@pytest.mark.parametrize("name", methods.names())
def test_python_repeats_a_steered_run(name):
    run = steered_run(name, seed=1)
    assert_same_path(by_python(run), run)


@pytest.mark.parametrize("until", [0, 3, None])
def test_both_repeat_a_run_up_to_its_step(odd_path, until):
    run = small_run(AUTOENCODER, data=odd_path, seed=5, lambda_=1 / 3000).train(until)
    assert_same_path(by_python(run), run)
    assert_same_path(by_command(run), run)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("rbm", {"visible": "binary", "lambda_": 2e-4}),  # other defaults suit this data
        ("convolutional-autoencoder", {"optimiser": "sgd", "rate": 5e-3, "patch": 10}),
    ],
)
def test_a_value_that_is_the_default_only_elsewhere_is_repeated(odd_path, name, changes):
    run = small_run(name, data=odd_path, **changes).train()
    run.save("saved.npz")
    for source in (run, uflviz.load("saved.npz")):
        assert by_python(source).settings.values == run.settings.values


def test_a_steered_runs_command_replays_it(odd_path):
    run = steered_run(AUTOENCODER, seed=2, data=odd_path)
    with pytest.raises(uflviz.InputError, match="Save it"):
        as_command(run)
    run.save("a run.npz")
    assert_same_path(by_command(run, "a run.npz"), run)


def test_both_repeat_imported_weights(odd_path):
    small_run(AUTOENCODER, data=odd_path, beta=1).train().export("w.mat")
    run = uflviz.train(AUTOENCODER, start="w.mat", beta=3, iterations=3)
    assert_same_path(by_python(run), run)
    assert_same_path(by_command(run), run)


def test_only_python_can_name_an_array():
    run = small_run(AUTOENCODER, data=pictures()).train()
    assert_same_path(by_python(run, data=pictures()), run)
    with pytest.raises(uflviz.InputError, match="array"):
        as_command(run)


def test_a_command_for_windows_quotes_what_its_shells_would_take_apart(tmp_path, monkeypatch):
    np.savez(tmp_path / "R&D.npz", x=pictures(), y=[0, 1, 0])
    run = small_run("stacked-autoencoder", data=tmp_path / "R&D.npz")
    monkeypatch.setattr("sys.platform", "win32")
    assert f' --data "{tmp_path / "R&D.npz"}" --hidden "9,9" ' in as_command(run)
