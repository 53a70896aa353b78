"""The stack on other people's data, and the published figures."""

import numpy as np
import pytest
from labelled_sets import copies_of_digits, labelled_file, spectra, table_file
from sklearn.datasets import load_wine
from small_runs import small_run

import uflviz
from uflviz.errors import InputError
from uflviz.optim.stop import Stop
from uflviz.reports.check import check_gradients

STACK = "stacked-autoencoder"


@pytest.mark.parametrize(
    ("experiment", "names", "options"),
    [
        ("softmax", list(range(1, 201, 2)), {}),
        (STACK, ["cat", "dog"], {"hidden": "12,8"}),
        (STACK, [1, 5, 9], {"hidden": "12,10,8", "pretraining": False}),
        (STACK, [1, 5, 9], {"hidden": 12, "layers": "contractive", "iterations": 60, "batch": 7}),
        (STACK, [1, 5, 9], {"hidden": "12,8", "layers": "rbm", "iterations": 60}),
    ],
)
def test_any_labelled_set_is_learned_in_its_own_labels(tmp_path, experiment, names, options):
    path, x, y = labelled_file(tmp_path, names)
    run = uflviz.train(experiment, data=path, **options)
    assert run.results()["test_accuracy"] > 0.95
    assert np.mean(run.predict(x) == y) > 0.95
    assert run.filters.shape[1:] == (5, 8)


def test_every_layer_encodes_and_is_drawn_in_pixels():
    run = small_run(STACK, hidden="7,6,5").train()
    x = run.dataset.train.x[:4]
    assert [run.encode(x, layer=layer).shape[1] for layer in (1, 2, 3, None)] == [7, 6, 5, 5]
    with pytest.raises(InputError, match="Choose from 1 to 3"):
        run.encode(x, layer=4)
    with pytest.raises(InputError, match="28 × 28"):
        run.predict(np.zeros((4, 27, 28)))
    ends = [state for state in run.history.snapshots if state.stop]
    assert [len(run.scene(state).filters) for state in ends] == [7, 6, 5, 5, 7]
    *_, before, after = run.state.results
    assert after["test_accuracy_before_fine_tuning"] == before["test_accuracy"]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([1, 2, 3], {"labels": 2}, "Use at least 3"),
        ([1, 2], {"self_taught": True}, "at least three classes"),
        ([1, 2], {"layers": "rbm", "optimiser": "lbfgs"}, "adam or sgd"),
        ([1, 2], {"output": "sigmoid", "fine_tuning": False}, "only in fine-tuning"),
        ([1, 2], {"hidden": ",".join(["20000"] * 9), "pretraining": False}, "smaller layers"),
        ([7], {}, "class"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, names, options, message):
    with pytest.raises(InputError, match=message):
        uflviz.start(STACK, data=labelled_file(tmp_path, names)[0], **options)


def test_a_finished_run_still_has_its_pretrained_filters():
    run = small_run(STACK).train()
    first = next(state for state in run.history.snapshots if state.stop)
    assert np.array_equal(run.filters_after("layer 1"), run.scene(first).filters)
    assert np.array_equal(run.filters_after("fine-tuning"), run.filters)
    assert not np.array_equal(run.filters_after("layer 1"), run.filters)
    with pytest.raises(InputError, match="layer 1, layer 2, softmax, fine-tuning"):
        run.filters_after("layer 3")


def test_a_stop_at_a_low_loss_is_not_called_convergence():
    run = uflviz.train(STACK, examples=100, hidden=20, pretraining=False, classifier_lambda=1e-4)
    assert run.state.metrics["loss"] < 0.015
    assert run.stop_reason is Stop.GOOD_ENOUGH


def noisy_labels(folder):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 12))
    return {"X": x, "y": (x.sum(1) / 2 + rng.logistic(size=600) > 0).astype(int)}


@pytest.mark.parametrize(
    "make", [lambda _: spectra(), lambda folder: table_file(folder, load_wine()), noisy_labels]
)
def test_it_is_not_worse_than_softmax_on_small_sets(tmp_path, make):
    data = make(tmp_path)
    deep = uflviz.train(STACK, data=data, hidden="40,40").results()["test_accuracy"]
    assert deep >= uflviz.train("softmax", data=data).results()["test_accuracy"] - 0.03


def test_the_shortcut_has_the_right_gradient_and_survives_an_export(tmp_path):
    data = spectra()
    run = uflviz.train(STACK, data=data, hidden="9,9", iterations=30)
    assert np.abs(run.state.weights[-1]["S"]).max() > 1
    assert "also reads the inputs directly" in run.verdict().detail
    assert check_gradients(run.experiment, run.settings, seed=0)[1]
    run.export(tmp_path / "weights.mat")
    again = uflviz.start(STACK, start=tmp_path / "weights.mat", data=data).train(until=0)
    assert np.array_equal(again.predict(data["X"]), run.predict(data["X"]))


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("quick", {"hidden": 30, "iterations": 150, "batch": 100}),
        ("toolbox", {"hidden": 30, "iterations": 300}),
        *(
            pytest.param(preset, options, marks=pytest.mark.slow)
            for preset, options in {
                "exercise": {"hidden": "60,60"},
                "self-taught": {},
                "dbn": {},
                "best": {"hidden": "100,50", "iterations": 600},
            }.items()
        ),
    ],
)
def test_inverted_offset_and_standardised_copies_are_learned_alike(preset, options):
    runs = [uflviz.train(STACK, preset=preset, data=data, **options) for data in copies_of_digits()]
    plain, *others = (run.results()["test_accuracy"] for run in runs)
    assert plain > 0.85
    assert others == pytest.approx([plain] * 3, abs=0.03)


@pytest.mark.slow
def test_the_deep_network_reaches_the_exercises_figures():
    results = uflviz.train(STACK).results()
    assert 0.87 <= results["test_accuracy_before_fine_tuning"] <= 0.89
    assert results["test_accuracy"] >= 0.976


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "least"),
    [("quick", 0.98), ("self-taught", 0.978), ("toolbox", 0.84), ("dbn", 0.9), ("best", 0.989)],
)
def test_the_other_presets_reach_their_figures(preset, least):
    assert uflviz.train(STACK, preset=preset).results()["test_accuracy"] >= least
