"""What students save from the exercises scores here what it scored for them.

The weights are made, packed and scored below in plain NumPy, by the exercises' conventions:
examples in columns, pixels and matrices unrolled by column, and the digit 0 as class 10.
"""

import numpy as np
import pytest
from scipy.io import savemat

import uflviz
from uflviz import api
from uflviz.data.origin import Origin
from uflviz.exchange.import_weights import UnknownSizes

STACK = "stacked-autoencoder"
RNG = np.random.default_rng(0)
DIGITS = np.arange(300) % 10
PICTURES = (RNG.random((10, 6, 6))[DIGITS] + RNG.normal(0, 0.35, (300, 6, 6))).clip(0, 1)
DATA = {"x_train": PICTURES[:200], "y_train": DIGITS[:200]}
DATA |= {"x_test": PICTURES[200:], "y_test": DIGITS[200:]}
X = PICTURES.transpose(2, 1, 0).reshape(36, 300)
LABELS = np.where(DIGITS == 0, 10, DIGITS)


def unrolled(*arrays):
    return np.concatenate([array.T.ravel() for array in arrays])


def layer(inputs, units):
    """Return an encoder, its activations, and its autoencoder's packed weights."""
    W = np.random.default_rng(units).normal(0, 0.5, (units, len(inputs)))
    b = -W @ inputs.mean(1)
    return (W, b), 1 / (1 + np.exp(-W @ inputs - b[:, None])), unrolled(W, W.T, b, inputs.mean(1))


def classifier(H):
    """Return weights fitted by least squares, and their accuracy on the test examples."""
    T = np.linalg.lstsq(H[:, :200].T, np.eye(10)[LABELS[:200] - 1])[0].T
    accuracy = np.mean((T @ H).argmax(0)[200:] + 1 == LABELS[200:])
    assert 0.3 < accuracy < 1
    return T, accuracy


def workspace(first, second):
    encoder1, H1, sae1 = layer(X, first)
    encoder2, H2, sae2 = layer(H1, second)
    T, accuracy = classifier(H2)
    variables = {"sae1OptTheta": sae1, "sae2OptTheta": sae2, "saeSoftmaxOptTheta": unrolled(T)}
    variables["stackedAEOptTheta"] = unrolled(T, *encoder1, *encoder2)
    variables["netconfig"] = {"inputsize": 36.0, "layersizes": np.array([first, second], object)}
    return variables, accuracy, H2


def saved(folder, variables, *names):
    savemat(path := folder / "mine.mat", {name: variables[name] for name in names or variables})
    return path


@pytest.mark.parametrize(
    ("sizes", "names"),
    [
        ((20, 15), ()),
        ((20, 20), ("stackedAEOptTheta",)),
        ((20, 15), ("stackedAEOptTheta", "netconfig")),
        ((20, 15), ("sae1OptTheta", "sae2OptTheta", "saeSoftmaxOptTheta")),
    ],
)
def test_a_stack_scores_what_it_scored(tmp_path, sizes, names):
    variables, accuracy, _ = workspace(*sizes)
    path = saved(tmp_path, variables, *names)
    run = uflviz.train(STACK, start=path, data=DATA, iterations=0)
    assert run.results()["test_accuracy"] == pytest.approx(accuracy)
    opened = api.open_file(path, Origin(DATA)).train(until=0)
    assert np.mean(opened.predict(DATA["x_test"]) == DATA["y_test"]) == pytest.approx(accuracy)
    assert "sigmoid" in opened.verdict().text and "digit 0" in opened.verdict().text
    assert opened.train(until=2).state.step == 2


def test_labels_from_1_to_10_keep_their_order(tmp_path):
    variables, accuracy, _ = workspace(20, 15)
    data = DATA | {"y_train": LABELS[:200], "y_test": LABELS[200:]}
    run = uflviz.train(STACK, start=saved(tmp_path, variables), data=data, iterations=0)
    assert run.results()["test_accuracy"] == pytest.approx(accuracy)


def test_a_second_layer_comes_with_its_first(tmp_path):
    variables, _, H2 = workspace(20, 15)
    path = saved(tmp_path, variables, "sae1OptTheta", "sae2OptTheta")
    run = api.open_file(path, Origin(DATA)).train(until=0)
    assert run.stages[run.state.stage].name == "layer 2"
    np.testing.assert_allclose(run.encode(PICTURES), H2.T, atol=1e-5)
    with pytest.raises(uflviz.InputError, match="Save sae1OptTheta"):
        api.open_file(saved(tmp_path, variables, "sae2OptTheta"), Origin(DATA))


def test_open_sizes_of_a_stack_are_asked_for(tmp_path):
    variables, accuracy, _ = workspace(20, 15)
    path = saved(tmp_path, variables, "stackedAEOptTheta")
    with pytest.raises(UnknownSizes, match="20,15") as asked:
        api.import_weights(path, Origin(DATA))
    assert 20 in asked.value.choices
    run = api.import_weights(path, Origin(DATA), hidden=20).train(until=0)
    assert np.mean(run.predict(DATA["x_test"]) == DATA["y_test"]) == pytest.approx(accuracy)
    with pytest.raises(uflviz.InputError, match="no such stack"):
        uflviz.start(STACK, start=path, data=DATA, hidden=(20, 16))


@pytest.mark.parametrize("form", ["model", "vector", "numpy"])
def test_a_softmax_scores_what_it_scored(tmp_path, form):
    T, accuracy = classifier(X)
    if form == "numpy":
        upright = np.roll(T, 1, 0).reshape(10, 6, 6).transpose(0, 2, 1)
        np.savez(path := tmp_path / "mine.npz", softmaxOptTheta=upright.ravel())
    else:
        model = {"softmaxModel": {"optTheta": T, "inputSize": 36.0}, "theta": 0 * unrolled(T)}
        path = saved(tmp_path, model if form == "model" else {"softmaxOptTheta": unrolled(T)})
    run = uflviz.train("softmax", start=path, data=DATA, iterations=0)
    assert run.results()["test_accuracy"] == pytest.approx(accuracy)
    assert api.open_file(path, Origin(DATA)).experiment.name == "softmax"
    with pytest.raises(uflviz.InputError, match="do not suit"):
        uflviz.start("softmax", start=path, data=(PICTURES, DIGITS % 3))


def test_the_courses_rbm_keeps_its_pixels_by_row(tmp_path):
    W = np.random.default_rng(0).normal(size=(7, 36))
    path = saved(tmp_path, {"rbm_w": W})
    for run in (api.open_file(path, Origin(DATA)), uflviz.start("rbm", start=path, data=DATA)):
        assert run.train(until=0).preset == "course"
        hidden = 1 / (1 + np.exp(-PICTURES.reshape(300, 36) @ W.T))
        np.testing.assert_allclose(run.encode(PICTURES), hidden, atol=1e-5)


@pytest.mark.parametrize(("name", "preset"), [("weightMatrix", "exercise"), ("A", "l1")])
def test_a_dictionary_has_a_basis_in_each_column(tmp_path, name, preset):
    path, photos = saved(tmp_path, {name: X[:, :9]}), np.random.default_rng(0).random((2, 40, 40))
    run = uflviz.start("sparse-coding", start=path, data=photos, examples=300).train(until=0)
    norms = np.linalg.norm(X[:, :9], axis=0)[:, None, None] if name == "A" else 1
    np.testing.assert_allclose(run.filters, PICTURES[:9] / norms, atol=1e-6)
    assert run.preset == preset and run.train(until=1).state.step == 1
    assert api.identify(path) == ("data" if name == "A" else "weights")
