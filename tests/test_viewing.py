"""Other programs' filters: `show`, `open` and `watch`."""

import io
import json
import pickle
import sys
import threading

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.io import savemat
from sklearn.decomposition import PCA

import uflviz
from uflviz import viewing
from uflviz.data.origin import AmbiguousData

FILTERS = np.random.default_rng(0).normal(size=(10, 8, 8)).astype(np.float32)
ROWS = FILTERS.reshape(10, 64)


class Tensor:
    """The part of PyTorch's tensors that is used."""

    def __init__(self, array):
        self.numpy = lambda: array
        self.detach = self.cpu = self.float = lambda: self


class Layer:
    def __init__(self, array):
        self.weight, self.state_dict = Tensor(array), dict


def test_filters_are_taken_from_any_container(tmp_path):
    np.save(tmp_path / "W.npy", ROWS)
    np.savez(tmp_path / "W.npz", W1=ROWS, bias=np.zeros(10))
    savemat(tmp_path / "D.mat", {"D": FILTERS.transpose(2, 1, 0).reshape(64, 10)})
    save_file({"fc.weight": ROWS, "fc.bias": ROWS[:, 0].copy()}, tmp_path / "W.safetensors")
    for weights in (ROWS, FILTERS, Tensor(ROWS), Layer(FILTERS[:, None]), *tmp_path.iterdir()):
        np.testing.assert_array_equal(uflviz.show(weights).filters, FILTERS, str(weights))
    np.testing.assert_array_equal(uflviz.show(ROWS.T, shape=(8, 8)).filters, FILTERS)
    fitted = PCA(3).fit(ROWS)
    np.testing.assert_array_equal(uflviz.show(fitted).filters.reshape(3, 64), fitted.components_)


def test_a_convolutions_channels_come_first_as_pytorch_declares():
    kernels = np.arange(4 * 3 * 3 * 3, dtype=np.float32).reshape(4, 3, 3, 3)
    np.testing.assert_array_equal(
        uflviz.show(Layer(kernels)).filters, kernels.transpose(0, 2, 3, 1)
    )


def test_bfloat16_is_read(tmp_path):
    data = (ROWS.view(np.uint32) >> 16).astype("<u2").tobytes()
    header = json.dumps({"w": {"dtype": "BF16", "shape": [10, 64], "data_offsets": [0, len(data)]}})
    (path := tmp_path / "w.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header.encode() + data
    )
    np.testing.assert_allclose(uflviz.show(path).filters, FILTERS, rtol=1e-2)


def test_what_is_no_matrix_of_filters_is_refused(tmp_path):
    np.savez(tmp_path / "two.npz", first=ROWS, second=ROWS[:3])
    with pytest.raises(AmbiguousData, match="--variable second"):
        uflviz.show(tmp_path / "two.npz")
    assert len(uflviz.show(tmp_path / "two.npz", variable="second").filters) == 3
    (tmp_path / "model.pt").write_bytes(pickle.dumps(ROWS))
    (tmp_path / "cut.safetensors").write_bytes(b"\x40" + bytes(20))
    for bad, words in [
        (tmp_path / "model.pt", "never loaded"),
        (tmp_path / "cut.safetensors", "damaged"),
        (ROWS[0], "two or more axes"),
        (ROWS * np.nan, "NaN"),
        (PCA(), "Fit it first"),
    ]:
        with pytest.raises(uflviz.InputError, match=words):
            uflviz.show(bad)


def test_they_get_the_analysis_and_the_exports(tmp_path):
    y, x = np.mgrid[-3.5:4, -3.5:4]
    run = uflviz.show([np.exp(-(x**2 + y**2) / 6) * np.sin(x), FILTERS[0]] * np.ones((2, 1, 1)))
    assert run.verdict().headline == "1 of 2 units are edge detectors."
    assert [row[1] for row in run.report("units").items[0].rows] == ["edge", "alive"]
    assert "Gabor" in run.report("unit").caption and run.report("population").items
    for name in ("weights.jpg", "weights.pdf", "weights.mat"):
        run.export(tmp_path / name)
    run.save(tmp_path / "run.npz")
    np.testing.assert_array_equal(uflviz.load(tmp_path / "run.npz").filters, run.filters)


def test_with_no_display_a_loop_is_only_recorded(tmp_path):
    W, threads = ROWS.copy(), threading.active_count()
    with uflviz.watch(shape=(8, 8)) as live:
        for step in range(5):
            W += 1
            live.update(W, cost=1 / (step + 1), **({"test": 0.5} if step > 2 else {}))
        assert threading.active_count() == threads
        with pytest.raises(uflviz.InputError, match="cannot become"):
            live.update(W[:3])
    run = live.run
    assert run.finished and [term.metric for term in run.stages[0].terms] == ["cost", "test"]
    assert [row.metrics["cost"] for row in run.history.rows] == [1 / k for k in range(1, 6)]
    np.testing.assert_allclose(run.scene(run.history.snapshots[1]).filters, FILTERS + 2, atol=1e-5)
    run.export(tmp_path / "curves.svg")


def watched_by(monkeypatch, program):
    monkeypatch.setattr(viewing, "has_display", lambda: True)
    monkeypatch.setattr(viewing, "VIEWER", [sys.executable, "-c", program])
    with uflviz.watch() as live:
        for step in range(300):
            live.update(np.tile(ROWS, (10, 1)) + step, cost=step)
    for thread in threading.enumerate():
        if thread.name == "uflviz-window":
            thread.join(30)
    return live.run


@pytest.mark.parametrize(
    "program", ["pass", "import time; time.sleep(0.5)"], ids=["closed", "hung"]
)
def test_the_window_never_stops_the_loop(monkeypatch, program):
    assert len(watched_by(monkeypatch, program).history.rows) == 300


def test_the_windows_process_ends_on_the_loops_last_update(monkeypatch, tmp_path):
    program = (
        "import pickle, sys; from uflviz.cli.viewer import watched_run\n"
        "pipe = open(0, 'rb'); run = watched_run(pickle.load(pipe), pipe).train()\n"
        f"run.save({str(tmp_path / 'seen.npz')!r})"
    )
    monkeypatch.setattr(viewing.subprocess, "Popen", recording(started := []))
    run = watched_by(monkeypatch, program)
    assert started[0].wait(60) == 0
    seen = uflviz.load(tmp_path / "seen.npz")
    assert (seen.state.iteration, seen.state.metrics) == (299, {"cost": 299})
    assert [row.metrics["cost"] for row in seen.history.rows[:300]] == list(range(300))
    np.testing.assert_array_equal(seen.filters, run.filters)


def test_a_loop_whose_cost_still_falls_has_a_verdict():
    with uflviz.watch() as live:
        for step in range(100):
            live.update(ROWS, cost=100 / (step + 1))
    assert "of 10 units" in live.run.verdict().text


def test_a_curve_that_is_named_late_is_drawn():
    from uflviz.cli.viewer import watched_run

    fields = {"iteration": 0, "seconds": 0, "metrics": {}, "stop": None, "finished": False}
    last = fields | {"iteration": 1, "metrics": {"test": 2.0}, "finished": True}
    filters = ROWS.reshape(len(ROWS), -1)
    pipe = io.BytesIO(pickle.dumps(viewing.Update(filters, ["test"], [last])))
    run = watched_run(viewing.Update(filters, [], [fields]), pipe).train()
    assert [term.metric for term in run.copy().stages[0].terms] == ["test"]


def test_random_kernels_of_3_by_3_are_not_called_edge_detectors():
    run = uflviz.show(np.random.default_rng(0).normal(size=(40, 3, 3)), shape=(3, 3))
    assert "edge" not in run.verdict().text
    assert "edge_detectors" not in run.results()


def test_a_whole_model_is_refused_with_the_names_of_its_weights():
    with pytest.raises(uflviz.InputError, match=r"It has 0\.weight\.$"):
        uflviz.show({"0.weight": ROWS, "0.bias": ROWS[0].ravel()})


def recording(processes, start=viewing.subprocess.Popen):
    return lambda *arguments, **options: (
        processes.append(start(*arguments, **options)) or processes[-1]
    )
