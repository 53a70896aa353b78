"""The convolutional stack, against SciPy's correlations, finite differences and PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, special
from small_runs import small_run

import uflviz
from uflviz.analysis.units import unresponsive_units
from uflviz.errors import InputError
from uflviz.layers.convolution import Direct, Fourier
from uflviz.methods.convolutional_stack.model import ConvolutionalStack, Layer
from uflviz.methods.convolutional_stack.network import (
    ConvolutionalNetwork,
    convolutional_network_cost,
    shifted,
)
from uflviz.process import single_threaded_blas

NAME = "convolutional-stack"
SHAPE = (21, 25, 3)


@pytest.fixture(scope="module")
def net():
    """A colour network with both kinds of convolution, and with blocks that the edges cut."""
    rng = np.random.default_rng(0)
    layers = tuple(
        Layer(
            rng.normal(0, 1 / side / below**0.5, (maps, side, side, below)),
            rng.normal(0, 0.1, maps),
            pool,
        )
        for maps, side, below, pool in ((48, 3, 3, 2), (40, 5, 48, 3), (4, 2, 40, 1))
    )
    sizes = {"W1": (5, 1 * 2 * 4), "b1": 5, "T": (3, 5), "d": 3}
    dense = {name: rng.normal(0, 0.5, size) for name, size in sizes.items()}
    stack = ConvolutionalStack(SHAPE, layers)
    assert [type(conv) for conv in stack.convolutions] == [Direct, Fourier, Direct]
    with single_threaded_blas():  # as in training; these products are too small to share out
        yield ConvolutionalNetwork(stack, dense)


def batch(count=3):
    return np.random.default_rng(1).random((count, *SHAPE)), np.arange(count) % 3


def test_the_scores_follow_the_formulas(net):
    (H,), _ = batch(1)
    found = net.scores(H[None])[0]
    for K, a, p in net.stack.encoders:
        z = np.concatenate([signal.correlate(H, kernel, "valid") for kernel in K], 2)
        z = 1.7159 * np.tanh(2 / 3 * (z + a))
        rows, columns = (range(0, side, p) for side in z.shape[:2])
        H = np.array([[z[i : i + p, j : j + p].max((0, 1)) for j in columns] for i in rows])
    W1, b1, T, d = net.dense.values()
    assert_allclose(found, T @ special.expit(W1 @ H.ravel() + b1) + d)


def test_the_gradient_is_the_slope_along_each_weight_array(net):
    rng, weights = np.random.default_rng(2), net.arrays()
    masks = [2.0 * rng.integers(2, size=(3, 5))]

    def cost(at):
        layers = [
            own._replace(K=at[f"K{i}"], a=at[f"a{i}"])
            for i, own in enumerate(net.stack.encoders, 1)
        ]
        moved = ConvolutionalNetwork(
            ConvolutionalStack(SHAPE, tuple(layers)), {k: at[k] for k in net.dense}
        )
        return convolutional_network_cost(moved, *batch(), 0.1, masks)

    gradient = cost(weights).gradient
    for name, w in weights.items():
        step = 1e-8 * rng.normal(size=w.shape)
        up, down = (cost({**weights, name: w + sign * step}).total for sign in (1, -1))
        assert np.vdot(gradient[name], step) == pytest.approx((up - down) / 2, rel=1e-4, abs=0)


@pytest.mark.slow
def test_the_gradient_is_pytorchs(net):
    torch = pytest.importorskip("torch")
    F, (x, labels) = torch.nn.functional, batch()
    w = {name: torch.tensor(array, requires_grad=True) for name, array in net.arrays().items()}
    H = torch.tensor(x).permute(0, 3, 1, 2)
    for i, layer in enumerate(net.stack.encoders, 1):
        z = F.conv2d(H, w[f"K{i}"].permute(0, 3, 1, 2), w[f"a{i}"])
        H = F.max_pool2d(1.7159 * torch.tanh(2 / 3 * z), layer.pool, ceil_mode=True)
    h = F.linear(H.permute(0, 2, 3, 1).flatten(1), w["W1"], w["b1"]).sigmoid()
    loss = F.cross_entropy(F.linear(h, w["T"], w["d"]), torch.tensor(labels))
    loss.backward()
    cost = convolutional_network_cost(net, x, labels, 0.0)
    assert cost.total == pytest.approx(loss.item(), rel=1e-12)
    for name in w:
        assert_allclose(cost.gradient[name], w[name].grad, atol=1e-12)


def test_a_deep_unit_is_drawn_as_its_response_to_a_faint_picture():
    """Without pooling and near zero the layers are linear, so the drawing is exact."""
    rng = np.random.default_rng(0)
    first, second = (rng.normal(size=size) for size in ((4, 3, 3, 2), (5, 2, 2, 4)))
    layers = Layer(first, np.zeros(4), 1), Layer(second, np.zeros(5), 1)
    stack, x = ConvolutionalStack((4, 4, 2), layers), 1e-6 * rng.normal(size=(3, 32))
    assert_allclose(stack.features(x), (1.7159 * 2 / 3) ** 2 * x @ stack.filters().T, rtol=1e-6)


def test_a_kernel_that_only_ink_lowers_is_not_dead():
    x = np.pad(np.random.default_rng(0).random((20, 3, 3)), [(0, 0), (6, 0), (0, 0)])
    layer = Layer(np.stack([-np.ones((2, 2, 1)), np.zeros((2, 2, 1))]), np.zeros(2), 2)
    assert unresponsive_units(ConvolutionalStack((9, 3), (layer,)), x.reshape(20, -1)) == [1]


def test_a_deep_layers_feature_maps_pool_to_its_activations():
    run = small_run(NAME, pool=(2, 2, 1)).train()
    digit = run.dataset.train.x[:1]
    every = run.feature_maps(digit.reshape(14, 14), layer=2)
    assert every.shape == (9, 9, 9)  # a unit of layer 2 sees 6 x 6 pixels
    pooled = run.feature_maps(digit.reshape(14, 14), 2, 2, "max", layer=2)
    assert_allclose(pooled.transpose(2, 0, 1), run.encode(digit, layer=2)[0], atol=1e-5)


def test_shifts_reach_as_far_as_asked_and_repeat_the_edges():
    x = np.ones((200, 7, 9, 2))
    x[:, 3, 4] = 5, 6
    moved = shifted(x, 2, np.random.default_rng(0))
    assert_array_equal(np.sort(moved.reshape(200, -1)), np.sort(x.reshape(200, -1)))
    assert_array_equal(np.argwhere(moved[..., 1].max(0) == 6)[[0, -1]], [[1, 2], [5, 6]])


@pytest.mark.parametrize("pretraining", [True, False])
def test_it_learns_dark_bars_on_light_oblong_colour_pictures(pretraining):
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    x = rng.normal(220, 8, (150, 12, 18, 3))
    for picture, label, (i, j) in zip(x, labels, rng.integers(2, 7, (150, 2)), strict=True):
        picture[i : i + 4, 2 * j, label] = 40  # one channel of a bar, anywhere
    options = {"hidden": (6, 6), "kernel": 3, "pool": (3, 2), "dense": 16, "batch": 30}
    run = uflviz.train(NAME, data=(x, labels), pretraining=pretraining, iterations=240, **options)
    assert run.results()["test_accuracy"] > 0.95
    assert run.filters.shape == (6, 3, 3, 3)


@pytest.mark.parametrize("pretraining", [True, False])
def test_a_layer_that_leaves_no_pixels_is_refused(pretraining):
    with pytest.raises(InputError, match=r"layer 4 is larger than the maps below it, 2 × 2"):
        uflviz.start(NAME, hidden=(4, 4, 4, 4), examples=100, pretraining=pretraining)


@pytest.mark.slow
def test_the_default_errs_on_under_80_test_digits():
    assert uflviz.train(NAME).results()["test_accuracy"] > 0.992
