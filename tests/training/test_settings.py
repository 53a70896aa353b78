"""Defaults that follow the data."""

from labelled_sets import labelled_file

import uflviz
from uflviz.data.origin import Origin
from uflviz.runs.record import Record


def test_a_default_follows_new_data_but_a_named_value_stays(tmp_path):
    own = Origin(labelled_file(tmp_path, [1, 2])[0])
    for named, expected in (({}, True), ({"biases": False}, False)):
        run = uflviz.start("softmax", examples=100, **named)
        assert not run.settings["biases"]
        assert Record.new(run.experiment, None, run.settings, 0, own).settings["biases"] == expected


def test_a_sweeps_cells_follow_the_data_too(tmp_path):
    path, out = labelled_file(tmp_path, [1, 2])[0], tmp_path / "sweep"
    uflviz.sweep("softmax", {"lambda": [1e-3]}, out, data=path)
    assert [uflviz.load(saved).settings["biases"] for saved in out.glob("*/run.npz")] == [True]
