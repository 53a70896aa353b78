"""Softmax regression on other people's data, and the exercise's figure."""

import numpy as np
import pytest
from labelled_sets import labelled_file
from PIL import Image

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


@pytest.mark.slow
def test_softmax_reaches_the_exercises_figure():
    assert uflviz.train("softmax").results()["test_accuracy"] == pytest.approx(0.926, abs=0.001)
