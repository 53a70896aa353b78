"""The convolutional autoencoder, against SciPy's plain convolutions."""

import itertools

import numpy as np
import pytest
from scipy import signal
from small_runs import small_run

import uflviz
from uflviz import blocks
from uflviz.analysis.units import unresponsive_units
from uflviz.errors import InputError
from uflviz.methods.convolutional.model import ConvolutionalAutoencoder, convolutional_cost
from uflviz.optim.gradient_check import Problem, compare_gradients
from uflviz.training.scene import Probe

NAME = "convolutional-autoencoder"


def test_a_kernel_whose_weights_are_all_negative_is_not_dead():
    W, x = np.full((2, 3, 3, 1), -0.2, np.float32), np.zeros((20, 10, 10), np.float32)
    W[1], x[:, 2:4, 2:4] = 0, np.linspace(0.2, 1, 20)[:, None, None]
    net = ConvolutionalAutoencoder(W, np.zeros(2, np.float32), np.zeros(1, np.float32), (10, 10))
    assert unresponsive_units(net, x.reshape(20, -1)) == [1]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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
    ("shape", "options", "message"),
    [
        ((30, 8, 12), {"kernel": 9}, "kernel of at most 8"),
        ((30, 8, 12), {"kernel": 5, "pool": 5}, "pool of at most 4"),
        ((300, 12), {"shape": (12,)}, "needs pictures, and these are signals"),
    ],
)
def test_what_cannot_work_is_refused(rng, shape, options, message):
    with pytest.raises(InputError, match=message):
        uflviz.start(NAME, data=rng.normal(size=shape), **options)


def test_a_resumed_run_on_other_threads_ends_the_same(monkeypatch):
    monkeypatch.setattr(blocks, "thread_count", lambda: 1)
    whole = small_run(NAME).train()
    monkeypatch.setattr(blocks, "thread_count", lambda: 3)
    resumed = whole.copy()
    resumed.rewind(whole.state.step - 3)
    np.testing.assert_equal(dict(resumed.train().state.weights[0]), dict(whole.state.weights[0]))


def test_the_walkthrough_ends_at_the_reconstruction():
    run = small_run(NAME, hidden=45, noise=0).train()
    frames = list(run.experiment.walkthroughs[0].frames(run.scene(), Probe(2)))
    last = frames[-1].columns[-1].tiles
    assert frames[-1].layers[0].maps.pictures.shape == (45, 22, 22)
    expected = run.scene().model.reconstruct(run.dataset.train.x[2:3])
    np.testing.assert_allclose(last.pictures.ravel(), expected[0], atol=1e-5)


@pytest.mark.slow
def test_the_default_has_no_single_dots():
    filters = uflviz.train(NAME).filters.reshape(20, -1)
    energy = np.square(filters - filters.mean(1, keepdims=True))
    assert (energy.sum(1) ** 2 / np.square(energy).sum(1)).min() > 5
