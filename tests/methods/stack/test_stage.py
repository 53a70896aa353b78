"""The stack on other people's data, and the published figures."""

import numpy as np
import pytest
from labelled_sets import labelled_file
from small_runs import small_run

import uflviz
from uflviz.errors import InputError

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
