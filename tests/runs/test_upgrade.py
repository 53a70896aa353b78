"""Runs that version 0.2.0 trained on the user's own data get the same examples today."""

import numpy as np
import pytest
from fixtures.own_data import DATA, FOLDER

import uflviz


@pytest.mark.parametrize("name", DATA)
def test_an_old_run_encodes_as_it_did_and_goes_on_with_the_same_examples(name, tmp_path):
    run = uflviz.load(FOLDER / f"{name}.npz")
    with np.load(FOLDER / f"{name}-seen.npz") as seen:
        for _ in range(2):  # as it was saved then, and as it is saved today
            np.testing.assert_allclose(run.encode(seen["raw"]), seen["codes"], atol=1e-5)
            run.relocate(DATA[name])
            np.testing.assert_allclose(run.dataset.train.x[:8], seen["x"], atol=1e-5)
            run.save(tmp_path / "run.npz")
            run = uflviz.load(tmp_path / "run.npz")
    assert ("clipped to 90..18" in run.layout.description) == name.startswith("hot")
    assert uflviz.train(run.experiment.name, start=run, data=DATA[name]).state.step > run.state.step


def test_an_old_run_whose_reading_cannot_be_repeated_says_why():
    with pytest.raises(uflviz.InputError, match="no option repeats"):
        uflviz.load(FOLDER / "photos.npz").relocate(DATA["photos"][:1])
