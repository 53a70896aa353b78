"""Softmax regression and the stack: their maths, other people's data, and the published figures."""

import numpy as np
import pytest
from PIL import Image
from small_runs import small_run

import uflviz
from uflviz.analysis.confusion import Confusion
from uflviz.analysis.drawing import centre_like_mnist
from uflviz.errors import InputError
from uflviz.methods.softmax.labels import held_out, labelled, unlabelled
from uflviz.methods.stack.model import adversarial_examples, classifier_of, network_cost

STACK = "stacked-autoencoder"


@pytest.fixture(scope="module")
def softmax():
    return uflviz.train("softmax", examples=3000, iterations=20)


def labelled_file(folder, names, each=20, shape=(5, 8)):
    """Noisy copies of a picture a class, sorted by class."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(names)), each)
    x = 200 * rng.integers(2, size=(len(names), *shape))[y] + rng.integers(
        50, size=(len(y), *shape)
    )
    np.savez(folder / "set.npz", x_train=x.astype(np.uint8), y_train=np.array(names)[y])
    return folder / "set.npz", x.astype(np.uint8), np.array(names)[y]


def test_fine_tuning_matches_matlab(reference):
    case = reference("fine_tuning")
    weights = {name: case[name] for name in ("T", "W1", "b1", "W2", "b2")}
    labels = (case["labels"] - case["labels"].min()).astype(int)
    cost = network_cost(weights, case["X"].T, labels, float(case["lambda"]))
    assert cost.total == pytest.approx(case["cost"], abs=1e-10)
    for name in weights:
        np.testing.assert_allclose(cost.gradient[name], case[f"d{name}"], rtol=0, atol=1e-10)
    theta = classifier_of(weights).matlab(np.arange(9))["theta"]
    assert np.array_equal(theta[:, 0], np.concatenate([w.ravel("F") for w in weights.values()]))


def test_a_run_that_resized_its_pictures_takes_them_at_their_own_size(tmp_path):
    _, x, y = labelled_file(tmp_path, ["a", "b"], each=5)
    large = x.repeat(30, 1).repeat(25, 2)
    for index, picture in enumerate(large):
        (tmp_path / "set" / y[index]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(tmp_path / "set" / y[index] / f"{index}.tif")
    uflviz.train("softmax", data=tmp_path / "set").save(tmp_path / "run.npz")
    run = uflviz.load(tmp_path / "run.npz")
    assert run.dataset.layout.shape == (48, 64)
    assert list(run.predict(large)) == list(y)
    assert run.predict(large[0]) == ["a"]
    with pytest.raises(InputError, match="48 × 64"):
        run.predict(large.reshape(len(large), -1))
    known = run.encode(np.concatenate([run.dataset.train.x, run.dataset.test.x]), prepared=True)
    assert np.abs(known - run.encode(large[3])).max(1).min() < 1e-5


def test_adversarial_noise_follows_the_slope_of_the_loss(reference):
    case = reference("fine_tuning")
    weights = {name: case[name] for name in ("T", "W1", "b1", "W2", "b2")}
    x, labels = case["X"].T[:1], np.array([1])

    def loss(at):
        return network_cost(weights, at, labels, 0).total

    slope = np.array([loss(x + step) - loss(x - step) for step in 1e-5 * np.eye(x.size)])
    noise = adversarial_examples(weights, x, labels, 0.05)[0] - x[0]
    np.testing.assert_allclose(noise, 0.05 * slope / np.sqrt(np.mean(slope**2)), atol=1e-5)


@pytest.mark.parametrize(
    ("experiment", "names", "options"),
    [
        ("softmax", list(range(1, 201, 2)), {}),
        (STACK, ["cat", "dog"], {"hidden": "12,8"}),
        (STACK, [1, 5, 9], {"hidden": "12,10,8", "pretraining": False}),
        (STACK, [1, 5, 9], {"hidden": 12, "layers": "contractive", "iterations": 60, "batch": 7}),
        (STACK, [1, 5, 9], {"hidden": "12,8", "layers": "rbm", "iterations": 60}),
    ],
)
def test_any_labelled_set_is_learned_in_its_own_labels(tmp_path, experiment, names, options):
    path, x, y = labelled_file(tmp_path, names)
    run = uflviz.train(experiment, data=path, **options)
    assert run.results()["test_accuracy"] > 0.95
    assert np.mean(run.predict(x) == y) > 0.95
    assert run.filters.shape[1:] == (5, 8)


def test_every_layer_encodes_and_is_drawn_in_pixels():
    run = small_run(STACK, hidden="7,6,5").train()
    x = run.dataset.train.x[:4]
    assert [run.encode(x, layer=layer).shape[1] for layer in (1, 2, 3, None)] == [7, 6, 5, 5]
    with pytest.raises(InputError, match="Choose from 1 to 3"):
        run.encode(x, layer=4)
    with pytest.raises(InputError, match="28 × 28"):
        run.predict(np.zeros((4, 27, 28)))
    ends = [state for state in run.history.snapshots if state.stop]
    assert [len(run.scene(state).filters) for state in ends] == [7, 6, 5, 5, 7]
    *_, before, after = run.state.results
    assert after["test_accuracy_before_fine_tuning"] == before["test_accuracy"]


def test_limited_labels_come_evenly_from_a_sorted_set(tmp_path):
    run = uflviz.start(STACK, data=labelled_file(tmp_path, [1, 2, 3])[0], labels=7)
    assert sorted(np.bincount(labelled(run.dataset, run.settings).train.y)) == [2, 2, 3]
    assert len(unlabelled(run.dataset, run.settings)) == len(run.dataset.train.x)


def test_self_taught_features_never_see_the_classes_that_they_serve():
    run = small_run(STACK, "self-taught").train()
    data, settings = run.dataset, run.settings
    taught, test = labelled(data, settings), held_out(data, settings)
    assert np.array_equal(unlabelled(data, settings), data.train.x[data.train.y >= 5])
    assert set(taught.train.y) == set(test.y) == set(range(5))
    assert len(np.unique(np.concatenate([taught.train.x, test.x]), axis=0)) == sum(data.train.y < 5)
    assert Confusion.of(run.scene().model, test).accuracy == run.results()["test_accuracy"]
    assert run.results()["raw_pixel_test_accuracy"] > 0.8


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([1, 2, 3], {"labels": 2}, "Use at least 3"),
        ([1, 2], {"self_taught": True}, "at least three classes"),
        ([1, 2], {"layers": "rbm", "optimiser": "lbfgs"}, "adam or sgd"),
        ([1, 2], {"output": "sigmoid", "fine_tuning": False}, "only in fine-tuning"),
        ([1, 2], {"hidden": ",".join(["20000"] * 9), "pretraining": False}, "smaller layers"),
        ([7], {}, "class"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, names, options, message):
    with pytest.raises(InputError, match=message):
        uflviz.start(STACK, data=labelled_file(tmp_path, names)[0], **options)


def test_a_confusion_cell_holds_its_examples(softmax):
    test = softmax.dataset.test
    confusion = Confusion.of(softmax.scene().model, test)
    assert confusion.accuracy == softmax.results()["test_accuracy"]
    rows = confusion.examples(4, 9)
    assert len(rows) == confusion.counts[4, 9] > 0
    assert (set(test.y[rows]), set(softmax.predict(test.x[rows]))) == ({4}, {9})
    assert len(confusion.mistakes()) == len(test.x) - confusion.counts.trace()


def test_a_digit_drawn_anywhere_at_any_size_is_read_like_mnists(softmax):
    digits, drawn = softmax.dataset.test.x[:100].reshape(-1, 28, 28), []
    for index, digit in enumerate(digits):
        side, pad = 50 + index, np.zeros((200, 200), np.float32)
        pad[:side, -side:] = Image.fromarray(digit).resize((side, side), Image.Resampling.BILINEAR)
        drawn.append(centre_like_mnist(pad, (28, 28)))
    assert np.mean(softmax.predict(drawn, prepared=True) == softmax.predict(digits)) > 0.9
    assert np.abs(drawn - digits).mean() < 0.04


@pytest.mark.parametrize("shape", [(28, 28), (5, 40), (8, 8, 3), (1, 1)])
def test_any_drawing_fits_any_shape(shape):
    dot = np.zeros((64, 64))
    assert not centre_like_mnist(dot, shape).any()
    dot[3, 60] = 0.5
    for drawing in (dot, np.eye(64), np.ones((64, 64))):
        example = centre_like_mnist(drawing, shape)
        assert (example.shape, example.max()) == (shape, 1)


@pytest.mark.slow
def test_softmax_reaches_the_exercises_figure():
    assert uflviz.train("softmax").results()["test_accuracy"] == pytest.approx(0.926, abs=0.001)


@pytest.mark.slow
def test_the_deep_network_reaches_the_exercises_figures():
    results = uflviz.train(STACK).results()
    assert 0.87 <= results["test_accuracy_before_fine_tuning"] <= 0.89
    assert results["test_accuracy"] >= 0.976


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "least"),
    [("quick", 0.98), ("self-taught", 0.978), ("toolbox", 0.84), ("dbn", 0.9), ("best", 0.989)],
)
def test_the_other_presets_reach_their_figures(preset, least):
    assert uflviz.train(STACK, preset=preset).results()["test_accuracy"] >= least
