"""Weights in: a student's theta, or W1 and its fellows."""

import numpy as np
import pytest
from run_checks import assert_same_path, pictures
from scipy.io import loadmat, savemat
from small_runs import PRESETS, small_run

import uflviz
from uflviz import api, methods
from uflviz.data.origin import Origin
from uflviz.exchange.import_weights import UnknownSizes

AUTOENCODER = "sparse-autoencoder"
PHOTOS = Origin(pictures())


def trained_looking(hidden, side, seed=0):
    """Upright filters, and a network with row-major pixels whose decoder resembles them."""
    rng = np.random.default_rng(seed)
    W1 = rng.normal(size=(hidden, side * side)).astype(np.float32)
    W2 = (W1.T + rng.normal(size=W1.T.shape)).astype(np.float32)
    b1, b2 = (rng.normal(size=size).astype(np.float32) for size in W1.shape)
    return {"W1": W1, "W2": W2, "b1": b1, "b2": b2}


def in_matlab(net):
    side = round(len(net["b2"]) ** 0.5)
    order = np.arange(side * side).reshape(side, side).T.ravel()
    return net | {"W1": net["W1"][:, order], "W2": net["W2"][order], "b2": net["b2"][order]}


def packed(net, order="F"):
    return np.concatenate([array.ravel(order) for array in net.values()])


SAVERS = {
    "opttheta.mat": lambda net: {"opttheta": packed(in_matlab(net)), "theta": packed(net) * 0},
    "theta.mat": lambda net: {"theta": packed(in_matlab(net))[:, None]},
    "named.mat": in_matlab,
    "named.npz": lambda net: net,
    "transposed.npz": lambda net: net | {"W1": net["W1"].T, "W2": net["W2"].T},
    "exercise packing.npz": lambda net: {"theta": packed(in_matlab(net))},
    "numpy packing.npz": lambda net: {"theta": packed(net, "C")},
}


def save(path, variables):
    savemat(path, variables) if path.suffix == ".mat" else np.savez(path, **variables)
    return path


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(("hidden", "side"), [(25, 8), (7, 6), (1, 8)])
def test_weights_arrive_upright(tmp_path, name, hidden, side):
    if hidden == 1 and name == "numpy packing.npz":
        hidden = 3  # with one unit the two packings are the same numbers
    net = trained_looking(hidden, side)
    path = save(tmp_path / name, SAVERS[name](net))
    assert api.identify(path) == "weights"
    run = api.import_weights(path, PHOTOS)
    np.testing.assert_equal(dict(run.step().weights[0]), net)
    assert run.filters.shape == (hidden, side, side)


@pytest.mark.parametrize(
    ("names", "order", "remark"),
    [
        ("W1 W2 b1 b2", "F", None),
        ("W1 b1 W2 b2", "F", "packed in the order W1, b1, W2, b2, and"),
        ("W1 W2 b1 b2", "C", "packed row by row"),
    ],
)
def test_a_theta_that_is_packed_otherwise_is_read_and_named(tmp_path, names, order, remark):
    net = trained_looking(25, 8)
    theta = packed({name: in_matlab(net)[name] for name in names.split()}, order)
    patches = np.random.default_rng(0).random((64, 200))
    run = api.import_weights(
        save(tmp_path / "a.mat", {"theta": theta, "patches": patches}), Origin()
    )
    np.testing.assert_equal(dict(run.step().weights[0]), net)
    assert remark in run.verdict().text if remark else "packed" not in run.verdict().text


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
@pytest.mark.parametrize("shape", [(64, 100), (100, 64), (64, 500)])
def test_the_weights_say_which_axis_of_the_patches_holds_the_pixels(tmp_path, name, shape):
    patches = np.random.default_rng(0).random(shape)
    path = save(tmp_path / name, trained_looking(25, 8) | {"patches": patches})
    assert uflviz.start(AUTOENCODER, start=path).dataset.train.x.shape == (patches.size // 64, 64)


def test_swapped_sizes_are_told_apart(tmp_path):
    """64 units on 5 × 5 pack to the same length as the exercise's 25 on 8 × 8."""
    path = save(tmp_path / "a.mat", {"opttheta": packed(in_matlab(trained_looking(64, 5)))})
    assert api.import_weights(path, PHOTOS).step().weights[0]["W1"].shape == (64, 25)


def test_it_asks_when_the_sizes_are_open(tmp_path):
    path = save(
        tmp_path / "a.mat", {"theta": np.random.default_rng(0).normal(size=2 * 16 * 36 + 52)}
    )
    with pytest.raises(UnknownSizes, match="--hidden") as asked:
        api.import_weights(path, PHOTOS)
    assert {16, 36} <= set(asked.value.choices)
    assert api.import_weights(path, PHOTOS, hidden=16).layout.shape == (6, 6)
    ready = Origin(np.random.default_rng(0).random((500, 16)))
    assert api.import_weights(path, ready).settings.values["hidden"] == 36


def test_digit_weights_get_the_digits(tmp_path):
    path = save(tmp_path / "a.mat", {"optTheta": packed(in_matlab(trained_looking(5, 28)))})
    assert uflviz.start(AUTOENCODER, start=path, examples=100).preset == "digits"


def test_our_own_export_comes_back_with_its_cost_and_trains_on(tmp_path):
    run = small_run(AUTOENCODER, data=pictures(), seed=3, beta=2, lambda_=2e-5).train()
    run.export(tmp_path / "a.mat")
    assert "patches" in loadmat(tmp_path / "a.mat")
    shown = uflviz.train(AUTOENCODER, start=tmp_path / "a.mat", iterations=0)
    assert np.array_equal(shown.filters, run.filters)
    assert dict(shown.state.metrics) == pytest.approx(dict(run.state.metrics), rel=1e-5)
    further = uflviz.train(AUTOENCODER, start=tmp_path / "a.mat", iterations=4)
    assert further.results()["cost"] < run.results()["cost"]
    further.save(tmp_path / "run.npz")
    assert_same_path(uflviz.train(AUTOENCODER, replay=tmp_path / "run.npz"), further)


@pytest.mark.parametrize(
    ("preset", "shape"),
    [("colour", (100, 8, 8, 3)), ("colour", (300, 8, 8, 3)), ("digits", (9, 4, 6))],
)
def test_an_export_of_any_shape_comes_back(tmp_path, preset, shape):
    x = np.random.default_rng(0).random(shape)
    run = small_run(AUTOENCODER, preset, data=x).train()
    run.export(tmp_path / "a.mat")
    shown = uflviz.train(AUTOENCODER, preset=preset, start=tmp_path / "a.mat", iterations=0)
    np.testing.assert_array_equal(shown.dataset.train.x, run.dataset.train.x)
    np.testing.assert_allclose(shown.filters, run.filters, atol=1e-6)


def labelled_set():
    x = np.random.default_rng(0).integers(256, size=(60, 8, 10), dtype=np.uint8)
    return x, np.array(list("abcdefghij"))[np.arange(60) % 10]


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_every_export_comes_back(tmp_path, name, preset):
    experiment = methods.find(name)
    recipe = experiment.recipe(experiment.defaults(preset))
    data = labelled_set() if recipe.bundled == "digits" else pictures()
    run = small_run(name, preset, data=data, seed=3).train()
    run.export(path := tmp_path / "a.mat")
    assert api.identify(path) == "weights"
    back = api.import_weights(path, Origin()).train(until=0)
    assert (back.experiment.name, back.state.stage) == (name, run.state.stage)
    assert all(back.settings[each] == run.settings[each] for each in run.settings.in_use())
    np.testing.assert_equal(dict(back.scene().model.arrays()), dict(run.scene().model.arrays()))
    raw = run.dataset.raw_sample.round()
    expected = run.layout.preparation.apply(raw)
    np.testing.assert_allclose(back.layout.preparation.apply(raw), expected, atol=1e-5)
    np.testing.assert_equal(back.layout.classes, run.layout.classes)
    if run.dataset.test:
        np.testing.assert_equal(vars(back.dataset.test), vars(run.dataset.test))
    assert back.verdict().text and back.train().finished


def test_an_edited_stack_is_scored_saved_and_replayed(tmp_path):
    name, path = "stacked-autoencoder", tmp_path / "a.mat"
    run = small_run(name, data=labelled_set()).train()
    run.export(path)
    shown = uflviz.train(name, start=path, iterations=0)
    assert shown.results()["test_accuracy"] == run.results()["test_accuracy"]
    variables = {key: value for key, value in loadmat(path).items() if key[0] != "_"}
    variables["W1"][2] = 0
    further = uflviz.start(name, start=save(path, variables)).train(until=0)
    assert further.results()["dead_units"] == 1
    further.train().save(tmp_path / "run.npz")
    further.export(tmp_path / "curves.svg")
    assert_same_path(uflviz.train(name, replay=tmp_path / "run.npz"), further)
    with pytest.raises(uflviz.InputError, match=r"W1 in a\.mat is 9 × 80"):
        uflviz.start(name, start=path, hidden=(5, 9))


NET = trained_looking(25, 8)


@pytest.mark.parametrize(
    ("variables", "options", "cause"),
    [
        ({"theta": np.ones(3288)}, {}, "3,288 numbers"),
        ({"theta": packed(NET)}, {"hidden": 30}, "30 units"),
        ({"theta": packed(NET)}, {"patch": 9}, "9 × 9"),
        ({"theta": packed(NET) * np.nan}, {}, "NaN"),
        ({"theta": packed(NET) * 1j}, {}, "complex"),
        ({"theta": "text"}, {}, "text"),
        (NET | {"experiment": "softmax", "patchShape": 8, "T": 1}, {}, "weights of softmax"),
        ({"W1": NET["W1"], "b1": NET["b1"]}, {}, "lacks W2, b2"),
        (NET | {"b1": np.ones(3)}, {}, "call for"),
        (NET, {"hidden": 3}, "25 hidden units"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(tmp_path, variables, options, cause):
    with pytest.raises(uflviz.InputError, match=cause):
        uflviz.start(
            AUTOENCODER, start=save(tmp_path / "a.mat", variables), data=pictures(), **options
        )


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_weights_cut_short_give_our_error(tmp_path, name):
    path = save(tmp_path / name, NET)
    whole = path.read_bytes()
    for end in np.random.default_rng(0).integers(len(whole), size=30):
        path.write_bytes(whole[:end])
        with pytest.raises(uflviz.InputError):
            uflviz.start(AUTOENCODER, start=path, data=pictures())


def test_runs_and_data_are_not_taken_for_weights(tmp_path):
    small_run(AUTOENCODER, data=pictures()).train().save(tmp_path / "saved.npz")
    np.save(tmp_path / "a.npy", pictures())
    save(tmp_path / "a.mat", {"IMAGES": pictures()})
    kinds = [api.identify(tmp_path / name) for name in ("saved.npz", "a.npy", "a.mat", ".")]
    assert kinds == ["run", "data", "data", "data"]
