"""The denoising, contractive and convolutional autoencoders, and the mini-batch optimisers."""

import itertools

import numpy as np
import pytest
from scipy import signal, special
from small_runs import small_run

import uflviz
from uflviz import methods
from uflviz.analysis.structure import smoothness
from uflviz.errors import InputError
from uflviz.exchange.matlab import matlab_order
from uflviz.layers.noise import corrupt, dropout_mask
from uflviz.methods.autoencoder.contractive import (
    contractive_cost,
    jacobian_norm,
    jacobian_spectrum,
)
from uflviz.methods.autoencoder.model import Autoencoder, denoising_cost, sparse_cost
from uflviz.methods.convolutional.model import ConvolutionalAutoencoder, convolutional_cost
from uflviz.optim import blocks
from uflviz.optim.gradient_check import Problem, compare_gradients
from uflviz.optim.updates import flush_tiny
from uflviz.training.batches import batch_rows
from uflviz.training.scene import Probe
from uflviz.training.stage import Task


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


def test_theta_is_what_the_exercise_unpacks(rng):
    net = Autoencoder(*(rng.normal(size=shape) for shape in ((4, 6), (6, 4), 4, 6)))
    picture, theta = rng.random((2, 3)), net.matlab(matlab_order((2, 3)))["theta"][:, 0]
    W1, W2 = theta[:24].reshape(4, 6, order="F"), theta[24:48].reshape(6, 4, order="F")
    y = special.expit(W2 @ special.expit(W1 @ picture.ravel("F") + theta[48:52]) + theta[52:])
    np.testing.assert_allclose(
        y.reshape(2, 3, order="F").ravel(), net.reconstruct(picture.reshape(1, 6))[0]
    )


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


def test_each_noise_does_what_its_level_says(rng):
    x = np.full((300, 333), 0.5, np.float32)
    masked, salted = (corrupt(x, kind, 0.3, rng) for kind in ("masking", "salt-and-pepper"))
    shares = [np.mean(a == value) for a in (masked, salted) for value in (0, 0.5, 1)]
    assert shares == pytest.approx([0.3, 0.7, 0, 0.15, 0.7, 0.15], abs=0.01)
    shaken = corrupt(x, "gaussian", 0.3, rng)
    assert (shaken.mean(), shaken.std()) == pytest.approx((0.5, 0.3), abs=0.005)
    assert {a.dtype for a in (masked, salted, shaken)} == {x.dtype}
    mask = dropout_mask(x.shape, 0.2, rng)
    assert (mask.mean(), np.mean(mask == 0)) == pytest.approx((1, 0.2), abs=0.01)


def scipy_reconstruction(net, picture):
    def squash(z):
        return 1.7159 * np.tanh(2 * z / 3)

    z = np.zeros(picture.shape) + net.c
    for kernel, bias in zip(net.W, net.b, strict=True):
        h = squash(signal.correlate(picture, kernel, "valid") + bias)
        kept = np.zeros_like(h)
        for i, j in itertools.product(*(range(0, side, net.pool) for side in h.shape[:2])):
            block = np.s_[i : i + net.pool, j : j + net.pool]
            kept[block].flat[h[block].argmax()] = h[block].max()
        z += signal.convolve(kept, kernel, "full")
    return squash(z)


@pytest.mark.parametrize(("channels", "pool"), [(1, 1), (1, 2), (3, 3)])
def test_the_convolutions_match_scipy(rng, channels, pool):
    shape = (7, 9, channels)
    weights = {"W": (2, 3, 3, channels), "b": 2, "c": channels}
    weights = {name: rng.normal(0, 0.2, size) for name, size in weights.items()}
    x = rng.random((3, *shape))
    x[0] = 0  # every block is a tie, and must keep only one response
    net = ConvolutionalAutoencoder(**weights, shape=shape, pool=pool)
    expected = np.array([scipy_reconstruction(net, picture) for picture in x])
    np.testing.assert_allclose(net.reconstruct(x.reshape(3, -1)), expected.reshape(3, -1))
    assert convolutional_cost(net, x, x).total == pytest.approx(np.sum((expected - x) ** 2) / 6)

    def cost(at):
        return convolutional_cost(ConvolutionalAutoencoder(**at, shape=shape, pool=pool), x, x)

    assert compare_gradients(Problem("", cost, weights, 1e-7)).passed


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("convolutional-autoencoder", {"kernel": 9}, "kernel of at most 8"),
        ("convolutional-autoencoder", {"kernel": 5, "pool": 5}, "pool of at most 4"),
        ("denoising-autoencoder", {"as_is": True}, r"needs values in \[0, 1\]"),
        ("denoising-autoencoder", {"optimiser": "lbfgs"}, "one of adam, sgd"),
    ],
)
def test_what_cannot_work_is_refused(rng, name, options, message):
    with pytest.raises(InputError, match=message):
        uflviz.start(name, data=rng.normal(size=(30, 8, 12)), **options)


def test_only_tiny_numbers_are_flushed():
    numbers = np.array([1e-40, -1e-25, 1e-3, -2.0], np.float32)
    flush_tiny(numbers)
    assert np.array_equal(numbers, np.float32([0, 0, 1e-3, -2]))


def test_batches_that_do_not_divide_the_data_still_cover_each_epoch():
    def rows(first, count):
        task = Task(None, np.zeros((10, 1)), None, None, (0, 0), iteration=first)
        return np.concatenate(list(itertools.islice(batch_rows(task, 4), count)))

    epochs = rows(0, 5).reshape(2, 10)
    assert (np.sort(epochs) == np.arange(10)).all()
    assert not np.array_equal(*epochs)
    assert np.array_equal(rows(3, 2), rows(0, 5)[12:])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("denoising-autoencoder", {"hidden": 60, "batch": 90}),
        ("convolutional-autoencoder", {"batch": 30}),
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


@pytest.mark.parametrize("name", ["sparse", "denoising", "convolutional"])
def test_a_walk_ends_at_the_reconstruction(name):
    options = {"hidden": 45} | ({} if name == "sparse" else {"noise": 0})
    run = small_run(f"{name}-autoencoder", **options).train()
    frames = list(run.experiment.walkthroughs[0].frames(run.scene(), Probe(2)))
    assert len({tuple(map(len, frame.rows)) for frame in frames}) == 1
    (last,) = (item for item in itertools.chain(*frames[-1].rows) if item.title == "Reconstruction")
    expected = run.reconstruct(run.dataset.train.x[2])
    np.testing.assert_allclose(last.pictures.ravel(), expected, atol=1e-5)


def test_smoothness_tells_strokes_from_noise(rng):
    stroke = np.tile(np.exp(-(np.linspace(-3, 3, 28) ** 2)), (1, 28, 1))
    assert abs(smoothness(rng.normal(size=(9, 28, 28)))) < 0.05
    assert smoothness(stroke) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_mini_batches_find_the_edges_too(optimiser):
    assert uflviz.train("sparse-autoencoder", optimiser=optimiser).results()["edge_detectors"] >= 22
