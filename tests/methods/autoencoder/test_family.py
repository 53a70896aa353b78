"""The costs, stages and walkthroughs of the dense autoencoders."""

import numpy as np
import pytest
from small_runs import small_run

import uflviz
from uflviz import blocks, methods
from uflviz.analysis.structure import smoothness
from uflviz.errors import InputError
from uflviz.methods.autoencoder.model import (
    Autoencoder,
    contractive_cost,
    denoising_cost,
    jacobian_norm,
    jacobian_spectrum,
    sparse_cost,
)
from uflviz.reports.diagrams import walkthroughs_of
from uflviz.training.scene import Probe


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def tied(rng):
    W = rng.normal(size=(4, 6))
    return Autoencoder(W, W.T, rng.normal(size=4), rng.normal(size=6), tied=True)


def test_the_linear_decoder_matches_matlab(reference):
    case = reference("linear_decoder")
    net = Autoencoder(case["W1"], case["W2"], case["b1"], case["b2"], linear=True)
    cost = sparse_cost(net, case["X"].T, *(float(case[k]) for k in ("lambda", "rho", "beta")))
    assert cost.total == pytest.approx(case["cost"], abs=1e-10)
    for name, gradient in cost.gradient.items():
        np.testing.assert_allclose(gradient, case[f"d{name}"], rtol=0, atol=1e-10)


def test_denoising_scores_the_clean_input_by_cross_entropy(tied, rng):
    noisy, clean = rng.random((2, 5, 6))
    y = tied.reconstruct(noisy)
    expected = -np.sum(clean * np.log(y) + (1 - clean) * np.log(1 - y)) / 5
    assert denoising_cost(tied, noisy, clean).total == pytest.approx(expected)


def test_the_contraction_is_that_of_the_real_jacobian(tied, rng):
    x, nudge = rng.random((1, 6)), 1e-6 * np.eye(6)
    J = (tied.encode(x + nudge) - tied.encode(x - nudge)).T / 2e-6
    h = tied.encode(x)
    assert contractive_cost(tied, x, 0.3).terms["contraction"] == pytest.approx(0.3 * np.sum(J**2))
    assert jacobian_norm(tied.W1, h) == pytest.approx(np.linalg.norm(J))
    values, _ = jacobian_spectrum(tied.W1, h[0])
    np.testing.assert_allclose(values, np.linalg.svd(J, compute_uv=False), atol=1e-8)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("denoising-autoencoder", {"as_is": True}, r"needs values in \[0, 1\]"),
        ("denoising-autoencoder", {"optimiser": "lbfgs"}, "one of adam, sgd"),
    ],
)
def test_what_cannot_work_is_refused(rng, name, options, message):
    with pytest.raises(InputError, match=message):
        uflviz.start(name, data=rng.normal(size=(30, 8, 12)), **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("denoising-autoencoder", {"hidden": 60, "batch": 90}),
        ("sparse-autoencoder", {"optimiser": "adam"}),
        ("stacked-autoencoder", {"preset": "best"}),
    ],
)
def test_a_resumed_run_on_other_threads_ends_the_same(name, options, monkeypatch):
    monkeypatch.setattr(blocks, "thread_count", lambda: 1)
    whole = small_run(name, **options).train()
    monkeypatch.setattr(blocks, "thread_count", lambda: 3)
    resumed = whole.copy()
    resumed.rewind(whole.state.step - 3)
    ends = resumed.train().state.weights[-1], whole.state.weights[-1]
    assert all(np.array_equal(ends[0][key], ends[1][key]) for key in ends[1])


def test_each_optimiser_brings_its_own_defaults():
    defaults = methods.find("denoising-autoencoder").defaults()
    assert defaults.changed({"optimiser": "adam"}).values["rate"] < defaults.values["rate"] / 10
    chosen = defaults.changed({"rate": 0.007})
    assert chosen.changed({"optimiser": "adam"}).values["rate"] == 0.007


def test_the_running_mean_starts_at_the_first_batch():
    run = small_run("sparse-autoencoder", optimiser="sgd", rho=0.1, iterations=1).train()
    assert run.state.optimiser_state["p"] == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("name", ["sparse", "denoising"])
def test_a_walkthrough_ends_at_the_reconstruction(name):
    options = {"hidden": 45} | ({} if name == "sparse" else {"noise": 0})
    run = small_run(f"{name}-autoencoder", **options).train()
    *_, last = walkthroughs_of(run.experiment)[0].frames(run.scene(), Probe(2))
    expected = run.reconstruct(run.dataset.train.x[2])
    np.testing.assert_allclose(last.columns[-1].tiles.pictures.ravel(), expected, atol=1e-5)


def test_smoothness_tells_strokes_from_noise(rng):
    stroke = np.tile(np.exp(-(np.linspace(-3, 3, 28) ** 2)), (1, 28, 1))
    assert abs(smoothness(rng.normal(size=(9, 28, 28)))) < 0.05
    assert smoothness(stroke) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_mini_batches_find_the_edges_too(optimiser):
    assert uflviz.train("sparse-autoencoder", optimiser=optimiser).results()["edge_detectors"] >= 22
