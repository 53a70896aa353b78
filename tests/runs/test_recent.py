"""Checkpoints and recent runs."""

import os
import signal
import threading
import time
from dataclasses import replace

import pytest
from PIL import Image
from run_checks import assert_same_path, pictures
from small_runs import small_run, small_settings

import uflviz
from uflviz.runs import checkpoints, recent, storage
from uflviz.runs.recent import Keeper, recent_runs

AUTOENCODER = "sparse-autoencoder"
DAY = 86400


@pytest.fixture
def run():
    return small_run(AUTOENCODER, data=pictures())


def lasting(run, seconds):
    """Return a copy of the run that has taken so many seconds to train."""
    run = run.train().copy()
    history = run.history
    history.rows[-1] = replace(history.rows[-1], seconds=seconds)
    history.snapshots[-1] = replace(run.state, seconds=seconds)
    return run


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
        paths.append(recent.keep(lasting(run, 5 + age / 1000)))
        os.utime(paths[-1], (then := time.time() - (5 - age) * DAY, then))
    assert [kept.path for kept in recent_runs()] == paths[:1:-1]
    monkeypatch.setattr(recent, "MOST_BYTES", 1)
    newest = recent.keep(lasting(run, 4))
    assert {path.stem for path in recent.folder().iterdir()} == {newest.stem, paths[-1].stem}


def nudge(run):
    keeper = Keeper(run)
    run.steer(beta=run.settings["beta"] + 0.1)
    run.step()
    keeper.close()


def test_nudges_push_out_no_long_rescued_or_chosen_run(run, monkeypatch):
    monkeypatch.setattr(recent, "MOST_RUNS", 3)
    long, chosen = recent.keep(lasting(run, 600)), recent.keep(lasting(run, 0.01))
    long.with_suffix(".json").unlink()  # its worth is then read from the run
    recent.keep_for_good(chosen)
    note = recent.rescue(lasting(run, 0.02), unwritten=True)
    for count in range(5):
        nudge(lasting(run, 0.1 + count / 100))
    kept = [entry.path for entry in recent_runs()]
    assert len(kept) == 3 + 2 and {long, chosen} < set(kept)
    assert any(str(path) in note for path in kept)
    recent.keep_for_good(chosen, False)
    nudge(lasting(run, 0.2))
    assert long.exists() and not chosen.exists()


def test_a_reopened_run_replaces_its_earlier_version_but_no_other_branch(run):
    nudge(run.train())
    first, second = (uflviz.load(recent_runs()[0].path) for _ in range(2))
    for opened, count in ((first, 1), (second, 2)):
        opened.relocate(pictures())
        nudge(opened)
        assert len(recent_runs()) == count


def test_a_second_ctrl_c_in_python_does_not_abort_the_rescue(run, monkeypatch):
    save = storage.save
    monkeypatch.setattr(storage, "save", lambda *a: (signal.raise_signal(signal.SIGINT), save(*a)))
    assert recent.rescue(run.train()).endswith(f"{recent_runs()[0].path}.")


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
