"""Sweeps, in our own processes and on a real Dask cluster on loopback."""

import csv
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest
from run_checks import assert_same_path, pictures

import uflviz
from uflviz import methods, progress
from uflviz.data.origin import Origin
from uflviz.sweeps import workers as pools
from uflviz.sweeps.grid import Sweep

AUTOENCODER = "sparse-autoencoder"
SMALL = {"hidden": 4, "examples": 200, "iterations": 5}
GRID = {"beta": [0, 3], "seed": [1, 2]}


def sweep_of(grid, data=None, **changes):
    experiment = methods.find(AUTOENCODER)
    settings = experiment.defaults().changed(SMALL | changes)
    return Sweep(experiment, None, settings, 0, Origin(pictures() if data is None else data), grid)


def table(folder):
    return list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))


def assert_single_runs(plan, results):
    assert sorted(result.index for result in results) == list(range(len(plan.cells)))
    for result in results:
        single = uflviz.train(AUTOENCODER, data=pictures(), **SMALL | plan.cells[result.index])
        assert_same_path(uflviz.load(result.folder), single)
        assert result.results == single.results()
        assert np.array_equal(result.filters, single.filters)


@pytest.mark.skipif(sys.platform == "win32", reason="a pipe there has no file descriptor")
def test_a_worker_that_ends_while_it_sends_a_result_fails_only_that_job():
    half_a_result = (
        "import os, struct, sys; pipe = sys._getframe(1).f_locals['pipe']; "
        "os.write(pipe.fileno(), struct.pack('!i', 10**7) + bytes(10**5)); os._exit(0)"
    )
    with closing(pools.Processes(1, 1)) as pool:
        with pytest.raises(uflviz.TrainingError, match="process ended"):
            pool.submit(exec, half_a_result, {}).result(20)
        assert len(pool.submit(bytes, 10**7).result(20)) == 10**7
        large = pool.submit(bytes, 10**8)
    assert large.done() and not multiprocessing.active_children()


def test_a_cancelled_sweep_goes_on_and_its_cells_are_the_single_runs(tmp_path):
    plan, seen = sweep_of(GRID), []
    assert plan.cells[:2] == [{"beta": 0, "seed": 1}, {"beta": 0, "seed": 2}]
    impatient = progress.Control(lambda doing, fraction: seen and impatient.cancel())
    with progress.controlled_by(impatient), pytest.raises(uflviz.Cancelled):
        seen.extend(plan.run(tmp_path))
    assert not multiprocessing.active_children()
    assert 0 < len(seen) == len(table(tmp_path)) < 4
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*")}
    with ThreadPoolExecutor() as thread:
        results = thread.submit(list, plan.run(tmp_path)).result()
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert_single_runs(plan, results)
    rows = table(tmp_path)
    assert [(row["beta"], row["seed"]) for row in rows] == [(b, s) for b in "03" for s in "12"]
    assert {float(row["cost"]) for row in rows} == {result.results["cost"] for result in results}
    assert (tmp_path / "sweep.png").exists()

    others = sweep_of({"beta": [1]}), sweep_of(GRID, rho=0.1), sweep_of(GRID, pictures(1))
    for other in others:
        with pytest.raises(uflviz.InputError, match="another sweep"):
            list(other.run(tmp_path))
    list(others[0].run(tmp_path, force=True))
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["beta=1"]


def test_a_killed_cell_is_recorded_and_the_others_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr("uflviz.sweeps.grid.thread_count", lambda: 1)
    plan, killed = sweep_of({"lambda_": [1e-4, 1e-3]}), []

    def kill_the_first(doing, fraction):
        if not killed:
            killed.extend(process.kill() for process in multiprocessing.active_children())

    with progress.controlled_by(progress.Control(kill_the_first)):
        results = list(plan.run(tmp_path))
    assert [bool(result.error) for result in results] == [True, False]
    assert [bool(row["error"]) for row in table(tmp_path)] == [True, False]

    again = plan.run(tmp_path)
    assert [(result.index, result.error) for result in (next(again), next(again))] == [
        (1, None),
        (0, None),
    ]
    again.close()
    assert not multiprocessing.active_children()


def test_a_script_needs_no_main_guard(tmp_path):
    np.save(tmp_path / "p.npy", pictures())
    call = f"uflviz.sweep({AUTOENCODER!r}, {{'beta': [1]}}, 'out', data='p.npy', **{SMALL})"
    (tmp_path / "a.py").write_text(f"import uflviz\nprint('begun')\nprint({call}[0].error)")
    done = subprocess.run([sys.executable, "a.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["begun", "None"], "")


def test_a_worker_is_limited_before_numpy_loads_and_survives_an_early_ctrl_c(capfd):
    with closing(pools.Processes(2, 6)) as pool:
        job = pool.submit(eval, "'numpy' in __import__('sys').modules")
        if os.name != "nt":
            os.kill(multiprocessing.active_children()[0].pid, signal.SIGINT)
        assert job.result() is False
        assert pool.submit(os.getenv, "VECLIB_MAXIMUM_THREADS").result() == "3"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "grid", [{}, {"beta": []}, {"beta": 3}, {"beta": "12"}, {"seed": range(40), "beta": range(40)}]
)
def test_a_bad_grid_is_refused_at_once(grid):
    with pytest.raises(uflviz.InputError):
        sweep_of(grid)


def test_without_dask_there_is_one_message(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(uflviz.InputError, match=r"uflviz\[cluster\]"):
        uflviz.sweep(AUTOENCODER, GRID, tmp_path / "out", scheduler="unused")
    assert not (tmp_path / "out").exists()


def test_a_silent_scheduler_gives_one_message(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "TIMEOUT", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(uflviz.InputError, match="No Dask scheduler answers"):
            list(sweep_of(GRID).run(tmp_path / "out", f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
    with pytest.raises(uflviz.InputError, match="HOST:8786"):
        list(sweep_of(GRID).run(tmp_path / "out", "tcp://127.0.0.1:port"))
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_cells(tmp_path):
    distributed = pytest.importorskip("distributed")
    plan = sweep_of({"beta": [0, 1, 2, 3], "rho": [0.01, 0.05, 0.1]})
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, scheduler_port=0, **options) as cluster:
        cells = plan.run(tmp_path, cluster.scheduler_address)
        results = [next(cells)]
        psutil.Process(cluster.workers[0].pid).kill()
        results += cells
    assert_single_runs(plan, results)


def test_a_cluster_with_no_worker_left_says_so(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "TIMEOUT", 0.5)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, scheduler_port=0, **options
    ) as cluster:
        cells = sweep_of({"beta": range(8)}).run(tmp_path, cluster.scheduler_address)
        next(cells)
        cluster.sync(cluster.workers[0].close)
        with pytest.raises(uflviz.TrainingError, match="no worker left"):
            list(cells)
    assert 0 < len(table(tmp_path)) < 8


def test_a_changed_cell_is_neither_reported_nor_replaced(tmp_path):
    plan, cell = sweep_of({"beta": [0]}), tmp_path / "beta=0"
    (result,) = plan.run(tmp_path)
    original, rows = (cell / "run.npz").read_bytes(), table(tmp_path)
    changed = [
        uflviz.train(AUTOENCODER, start=cell, data=pictures()),
        uflviz.train(AUTOENCODER, data=pictures(), beta=1, **SMALL),
        uflviz.train(AUTOENCODER, data=pictures(), beta=0, seed=1, **SMALL),
        uflviz.train(AUTOENCODER, data=pictures(1), beta=0, **SMALL),
    ]
    for run in changed:
        run.save(cell / "run.npz")
        with pytest.raises(uflviz.InputError, match="beta=0 has been changed"):
            list(plan.run(tmp_path))
        assert np.array_equal(uflviz.load(cell).filters, run.filters)
        assert table(tmp_path) == rows
    (cell / "run.npz").write_bytes(original[:-99])  # a damaged cell is trained again
    assert [again.results for again in plan.run(tmp_path)] == [result.results]


def test_a_second_sweep_into_one_folder_is_refused_even_with_force(tmp_path):
    with closing(sweep_of({"beta": [0]}).run(tmp_path)) as first:
        result = next(first)
        with pytest.raises(uflviz.InputError, match="Another uflviz is writing"):
            list(sweep_of({"beta": [1]}).run(tmp_path, force=True))
    assert (result.folder / "run.npz").exists()
