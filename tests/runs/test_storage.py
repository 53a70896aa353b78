"""Saved runs: nothing is lost, and a damaged file gives our error."""

import io
import json
import multiprocessing
import pickle
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import pytest
from run_checks import assert_same_arrays, assert_same_path, pictures, steered_run
from small_runs import small_run

import uflviz
from uflviz import methods
from uflviz.runs import history, storage, timeline

AUTOENCODER = "sparse-autoencoder"


@pytest.fixture(scope="module")
def saved_bytes():
    storage.write(
        small_run(AUTOENCODER, data=pictures(), iterations=2).train(), file := io.BytesIO()
    )
    return file.getvalue()


@pytest.fixture(scope="module", params=methods.names())
def steered(request):
    return steered_run(request.param, seed=7)


def test_save_then_load_is_the_identity(steered, tmp_path):
    steered.save(tmp_path / "run.npz")
    opened = uflviz.load(tmp_path / "run.npz")
    for name in ("experiment", "preset", "settings", "seed", "finished"):
        assert getattr(opened, name) == getattr(steered, name)
    np.testing.assert_equal(asdict(opened.layout), asdict(steered.layout))
    paths = zip(
        (opened.history, *opened.branches), (steered.history, *steered.branches), strict=True
    )
    for ours, theirs in paths:
        assert (ours.rows, ours.events) == (theirs.rows, theirs.events)
        originals = {state.step: state for state in theirs.snapshots}
        assert ours.snapshots[-1].step == theirs.snapshots[-1].step
        for state in ours.snapshots:
            assert_same_arrays(state, originals[state.step])
            bare = {"weights": (), "optimiser_state": {}}
            assert replace(state, **bare) == replace(originals[state.step], **bare)


def test_a_replay_repeats_steering_resuming_and_rewinding(steered, tmp_path):
    assert steered.history.events
    steered.save(tmp_path / "run.npz")
    replay = uflviz.start(steered.experiment.name, replay=tmp_path / "run.npz")
    list(replay.steps())
    assert_same_path(replay, steered)


def test_a_replay_ends_where_the_run_was_paused_or_when_it_is_steered():
    paused = small_run(AUTOENCODER, data=pictures()).train(until=3)
    assert uflviz.train(AUTOENCODER, replay=paused).state.step == 3
    taken_over = uflviz.start(AUTOENCODER, replay=paused).train(until=1)
    taken_over.steer(beta=1)
    assert taken_over.train().state.finished


def test_a_slider_moved_since_the_last_step_is_saved(tmp_path):
    run = small_run(AUTOENCODER, data=pictures()).train()
    run.steer(beta=0.5)
    run.save(tmp_path / "run.npz")
    assert uflviz.load(tmp_path / "run.npz").settings.values["beta"] == 0.5


def test_no_more_iterations_keep_every_stage(steered):
    finished = small_run(steered.experiment.name).train()
    budgets = {name: 0 for name in finished.settings.values if name.endswith("iterations")}
    again = uflviz.train(finished.experiment.name, start=finished, **budgets)
    assert again.state.stage == finished.state.stage
    assert again.state.step > finished.state.step


def test_a_file_cut_short_anywhere_gives_our_error(saved_bytes, tmp_path):
    ends = np.random.default_rng(0).integers(len(saved_bytes), size=100)
    for end in [*range(8), *ends, *range(len(saved_bytes) - 30, len(saved_bytes))]:
        (tmp_path / "cut.npz").write_bytes(saved_bytes[:end])
        with pytest.raises(uflviz.InputError, match=r"cut\.npz"):
            uflviz.load(tmp_path / "cut.npz")


def test_a_changed_byte_gives_our_error_or_the_same_run(saved_bytes, tmp_path):
    path, rng, refused = tmp_path / "run.npz", np.random.default_rng(1), 0
    path.write_bytes(saved_bytes)
    original = uflviz.load(path)
    for place in rng.integers(len(saved_bytes), size=150):
        damaged = bytearray(saved_bytes)
        damaged[place] ^= int(rng.integers(1, 256))
        path.write_bytes(damaged)
        try:
            assert_same_path(uflviz.load(path), original)
        except uflviz.InputError:
            refused += 1
    assert refused > 100


def rewritten(saved_bytes, path, **changes):
    arrays = dict(np.load(io.BytesIO(saved_bytes))) | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def test_any_missing_part_gives_our_error(saved_bytes, tmp_path):
    description = json.loads(np.load(io.BytesIO(saved_bytes))["run"].item())
    texts = [{k: v for k, v in description.items() if k != gone} for gone in description]
    changes = [{"run": json.dumps(text)} for text in texts if "format_version" in text]
    changes += [{"run": None}, {"stored/5": None}, {"format_version": None}, {"run": "[]"}]
    changes += [{"run": np.array([{}], object)}, {"format_version": "one"}]
    for change in changes:
        with pytest.raises(uflviz.InputError, match=r"odd\.npz"):
            uflviz.load(rewritten(saved_bytes, tmp_path / "odd.npz", **change))


def test_a_newer_version_is_refused_by_name(saved_bytes, tmp_path):
    with pytest.raises(uflviz.InputError, match=r"version 99.*version 2\b"):
        uflviz.load(rewritten(saved_bytes, tmp_path / "run.npz", format_version=99))


def test_the_file_holds_no_pickle(saved_bytes):
    arrays = dict(np.load(io.BytesIO(saved_bytes), allow_pickle=False))
    assert {"filters", "W1", "W2", "b1", "b2", "format_version"} <= arrays.keys()
    assert zipfile.ZipFile(io.BytesIO(saved_bytes)).testzip() is None


def test_moved_data_still_opens_and_is_asked_for(tmp_path, monkeypatch):
    np.save(tmp_path / "here.npy", pictures())
    np.save(tmp_path / "other.npy", pictures(seed=1))
    monkeypatch.chdir(tmp_path)
    original = small_run(AUTOENCODER, data="here.npy").train(until=3)
    monkeypatch.chdir(tmp_path.parent)
    original.save(tmp_path / "run.npz")
    assert uflviz.load(tmp_path / "run.npz").source.load()
    (tmp_path / "here.npy").rename(tmp_path / "there.npy")
    run = uflviz.load(tmp_path / "run.npz")
    run.export(tmp_path / "weights.mat")
    with pytest.raises(uflviz.DataMissing, match=r"here\.npy.*--data"):
        run.step()
    with pytest.raises(uflviz.InputError, match=r"other\.npy does not hold"):
        run.relocate(tmp_path / "other.npy")
    run.relocate(tmp_path / "there.npy")
    original.resume()
    assert_same_path(run.train(), original.train())
    run.save(tmp_path / "run.npz")
    (tmp_path / "other.npy").replace(tmp_path / "there.npy")
    with pytest.raises(uflviz.DataMissing, match="changed"):
        uflviz.load(tmp_path / "run.npz").source.load()


def test_an_array_is_never_replaced_by_the_bundled_data(saved_bytes, tmp_path):
    (tmp_path / "run.npz").write_bytes(saved_bytes)
    uflviz.load(tmp_path / "run.npz").save(tmp_path / "run.npz")
    with pytest.raises(uflviz.DataMissing, match="array"):
        uflviz.train(AUTOENCODER, start=tmp_path / "run.npz")
    assert uflviz.train(AUTOENCODER, start=tmp_path / "run.npz", data=pictures()).state.step > 2


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    run = small_run(AUTOENCODER, data=pictures()).train()
    (tmp_path / "run.npz").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(uflviz.InputError, match="No space left"):
        run.save(tmp_path / "run.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_branches_share_one_bound_on_memory(monkeypatch):
    run = small_run(AUTOENCODER, data=pictures(), iterations=30).train()
    bound = 20 * history._size(run.state)
    monkeypatch.setattr(timeline, "BRANCH_BOUND", bound)
    for _ in range(4):
        run.rewind(2)
        run.train()
    assert sum(history._size(state) for left in run.branches for state in left.snapshots) <= bound
    assert all(left.snapshots[-1].finished for left in run.branches)


def test_a_pickled_run_is_the_same_and_goes_on(steered):
    twin, original = pickle.loads(pickle.dumps(steered)), steered.copy()
    assert len(twin.history.snapshots) == len(original.history.snapshots)
    for run in (twin, original):
        run.resume()
        run.step()
    assert_same_path(twin, original)


def test_a_run_on_an_array_goes_to_another_process_and_comes_back_trained():
    run = small_run(AUTOENCODER, data=pictures())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_path(pool.submit(uflviz.Run.train, run).result(), run.train())
