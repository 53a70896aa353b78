"""Runs that earlier code saved must open, show the same filters, and go on."""

from pathlib import Path

import numpy as np
import pytest
from fixtures.make_runs import make

import uflviz

SAVED = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*/*.npz"))


def assert_opens_and_goes_on(path, scratch):
    run = uflviz.load(path)
    assert run.experiment.name == path.stem
    with np.load(path) as stored:
        np.testing.assert_allclose(run.filters, stored["filters"], rtol=1e-4, atol=1e-6)
    assert run.history.events and run.branches
    run.export(scratch / "weights.png")
    further = uflviz.train(path.stem, start=path)
    assert further.state.step > run.state.step
    assert further.history.rows[: run.state.step + 1] == run.history.rows
    assert np.isfinite(list(further.results().values())).all()


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_run_from_earlier_code(path, tmp_path):
    assert_opens_and_goes_on(path, tmp_path)


def test_a_fixture_made_today(tmp_path):
    assert_opens_and_goes_on(make("sparse-autoencoder", tmp_path), tmp_path)


def test_a_setting_newer_than_a_run_takes_the_value_that_it_was_trained_with():
    run = uflviz.load(SAVED[0].with_name("stacked-autoencoder.npz"))
    assert run.settings["adversarial"] == run.state.settings["adversarial"] == 0
