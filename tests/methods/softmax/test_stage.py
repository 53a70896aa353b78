"""Softmax regression on other people's data, and the exercise's figure."""

import numpy as np
import pytest
from labelled_sets import copies_of_digits, labelled_file, table_file
from PIL import Image
from sklearn.datasets import load_breast_cancer, load_wine

import uflviz
from uflviz.errors import InputError


def test_a_run_that_resized_its_pictures_takes_them_at_their_own_size(tmp_path):
    _, x, y = labelled_file(tmp_path, ["a", "b"], each=5)
    large = x.repeat(30, 1).repeat(25, 2)
    for index, picture in enumerate(large):
        (tmp_path / "set" / y[index]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(tmp_path / "set" / y[index] / f"{index}.tif")
    uflviz.train("softmax", data=tmp_path / "set").save(tmp_path / "run.npz")
    run = uflviz.load(tmp_path / "run.npz")
    assert run.dataset.layout.shape == (48, 64)
    assert list(run.predict(large)) == list(y)
    assert run.predict(large[0]) == ["a"]
    with pytest.raises(InputError, match="48 × 64"):
        run.predict(large.reshape(len(large), -1))
    known = run.encode(np.concatenate([run.dataset.train.x, run.dataset.test.x]), prepared=True)
    assert np.abs(known - run.encode(large[3])).max(1).min() < 1e-5


def dark_or_bright():
    y = np.arange(100) % 2
    x = np.random.default_rng(0).normal(60 + 130 * y[:, None, None], 10, (100, 8, 8))
    return {"X": x, "y": y}


def test_it_has_biases_except_in_the_exercise_or_when_told():
    assert uflviz.train("softmax", data=dark_or_bright()).results()["test_accuracy"] == 1
    told = uflviz.train("softmax", data=dark_or_bright(), biases=False)
    for run in (told, uflviz.train("softmax", examples=100, iterations=1)):
        assert (run.settings["biases"], list(run.state.weights[0])) == (False, ["T"])


def test_biases_survive_a_matlab_export(tmp_path):
    run = uflviz.train("softmax", data=dark_or_bright())
    run.export(tmp_path / "weights.mat")
    again = uflviz.start("softmax", start=tmp_path / "weights.mat", data=dark_or_bright())
    assert np.array_equal(again.step().weights[0]["d"], run.state.weights[0]["d"])


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_tables_in_mixed_units_are_learned(tmp_path, load):
    path = table_file(tmp_path, load())
    runs = [uflviz.train("softmax", data=path, seed=seed) for seed in range(5)]
    assert np.mean([run.results()["test_accuracy"] for run in runs]) >= 0.95
    assert min(run.results()["cross_validated_accuracy"] for run in runs) >= 0.95


def test_cross_validation_does_not_reward_memorising_even_with_copies():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 150)), np.arange(100) % 2
    run = uflviz.train("softmax", data=(np.tile(x, (3, 1)), np.tile(y, 3)))
    accuracy = run.results()["cross_validated_accuracy"]
    assert run.results()["training_accuracy"] == 1 and 0.35 < accuracy < 0.65
    assert f"gives {accuracy:.1%}." in run.verdict().detail


@pytest.mark.parametrize("optimiser", ["lbfgs", "adam", "sgd"])
def test_inverted_offset_and_standardised_copies_are_learned_alike(optimiser):
    runs = [
        uflviz.train("softmax", data=data, optimiser=optimiser, iterations=400)
        for data in copies_of_digits()
    ]
    plain, *others = (run.results()["test_accuracy"] for run in runs)
    assert plain > 0.9
    assert others == pytest.approx([plain] * 3, abs=0.03)


@pytest.mark.slow
def test_softmax_reaches_the_exercises_figure():
    assert uflviz.train("softmax").results()["test_accuracy"] == pytest.approx(0.926, abs=0.001)


def test_labels_given_as_the_setting_are_pointed_to_the_data():
    with pytest.raises(InputError, match=r"not an array. Give arrays as data=x or data=\(x, y\)"):
        uflviz.train("softmax", data=np.eye(9), labels=np.arange(9) % 2)
