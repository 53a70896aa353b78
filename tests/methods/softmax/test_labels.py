"""Which examples a classifier learns from, and which it is judged on."""

import numpy as np
from labelled_sets import labelled_file
from small_runs import small_run

import uflviz
from uflviz.analysis.confusion import Confusion
from uflviz.methods.softmax.labels import labelled, unlabelled

STACK = "stacked-autoencoder"


def test_limited_labels_come_evenly_from_a_sorted_set(tmp_path):
    run = uflviz.start(STACK, data=labelled_file(tmp_path, [1, 2, 3])[0], labels=7)
    assert sorted(np.bincount(labelled(run.dataset, run.settings).train.y)) == [2, 2, 3]
    assert len(unlabelled(run.dataset, run.settings)) == len(run.dataset.train.x)


def test_self_taught_features_never_see_the_classes_that_they_serve():
    run = small_run(STACK, "self-taught").train()
    data, settings = run.dataset, run.settings
    taught, test = labelled(data, settings), run.stages[-1].judged_on(data, settings)[1]
    assert np.array_equal(unlabelled(data, settings), data.train.x[data.train.y >= 5])
    assert set(taught.train.y) == set(test.y) == set(range(5))
    assert len(np.unique(np.concatenate([taught.train.x, test.x]), axis=0)) == sum(data.train.y < 5)
    assert Confusion.of(run.scene().model, test).accuracy == run.results()["test_accuracy"]
    assert run.results()["raw_pixel_test_accuracy"] > 0.8
