"""Checkpoints and recent runs."""

import os
import threading
import time

import pytest
from PIL import Image
from run_checks import assert_same_path, pictures
from small_runs import small_run, small_settings

import uflviz
from uflviz.runs import checkpoints, recent
from uflviz.runs.recent import Keeper, recent_runs

AUTOENCODER = "sparse-autoencoder"


@pytest.fixture
def run():
    return small_run(AUTOENCODER, data=pictures())


def test_only_a_run_with_time_or_steering_in_it_is_kept(run, monkeypatch):
    keeper = Keeper(run)
    keeper.close()
    run.train()
    keeper.close()
    assert recent_runs() == []
    monkeypatch.setattr(recent, "REAL_TIME", 0)
    keeper.close()
    assert len(recent_runs()) == 1


def test_a_steered_run_is_kept_once_and_listed(run):
    keeper = Keeper(run)
    run.train().steer(beta=1)
    run.train()
    keeper.tick()
    keeper.close()
    assert "uflviz-checkpoint" not in [thread.name for thread in threading.enumerate()]
    (kept,) = recent_runs()
    assert kept.title.startswith("Sparse autoencoder")
    with Image.open(kept.picture) as picture:
        assert max(picture.size) == 240
    opened = uflviz.load(kept.path)
    assert_same_path(opened, run)
    Keeper(opened).close()
    assert recent_runs() == [kept]


def test_a_checkpoint_comes_even_if_no_further_step_does(run, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL", 0.01)
    monkeypatch.setattr(recent, "REAL_TIME", 0)
    keeper = Keeper(run)
    run.train(until=2)
    keeper.tick()
    deadline = time.monotonic() + 20
    while not recent_runs() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert uflviz.load(recent_runs()[0].path).state.step == 2
    run.train()
    keeper.close()
    assert [uflviz.load(kept.path).finished for kept in recent_runs()] == [True]


def test_the_oldest_go_when_there_are_too_many_or_too_large(run, monkeypatch):
    monkeypatch.setattr(recent, "MOST_RUNS", 3)
    paths = []
    for age in range(5):
        paths.append(recent.keep(run.train()))
        os.utime(paths[-1], (age, age))
    assert [kept.path for kept in recent_runs()] == paths[:1:-1]
    monkeypatch.setattr(recent, "MOST_BYTES", 1)
    newest = recent.keep(run)
    assert {path.stem for path in recent.folder().iterdir()} == {newest.stem}


def test_ctrl_c_in_python_keeps_what_was_learned(monkeypatch):
    step = uflviz.Run.step

    def interrupted(run):
        if len(run.history.rows) == 4:
            raise KeyboardInterrupt
        return step(run)

    monkeypatch.setattr(uflviz.Run, "step", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        uflviz.train(AUTOENCODER, data=pictures(), **small_settings(AUTOENCODER))
    (kept,) = recent_runs()
    assert str(kept.path) in caught.value.__notes__[0]
    assert uflviz.load(kept.path).state.step == 3
