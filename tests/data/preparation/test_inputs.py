"""New examples for a trained run: one preparation, its inverse, and no guess at units."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from small_runs import PRESETS, small_run

import uflviz
from uflviz.bundled import resource
from uflviz.data.dataset import Prepared, Recipe
from uflviz.data.origin import Origin
from uflviz.data.prepare import prepare
from uflviz.training.experiment import Capability

RNG = np.random.default_rng(0)
PHOTO = np.asarray(Image.open(resource("photos") / "camera.png").convert("L"))
SCENES = np.stack([PHOTO[100:220, 150:270], PHOTO[300:420, 200:320] // 2 + 9])
TILES = SCENES.reshape(2, 10, 12, 10, 12).swapaxes(2, 3).reshape(-1, 12, 12)
LABELS = np.arange(len(TILES)) % 10


def trained(name, preset, convert=lambda x: x):
    """Train on patches of the scenes if the experiment cuts photos, and else on labelled tiles."""
    experiment = uflviz.methods.find(name)
    cuts = experiment.recipe(experiment.defaults(preset)).bundled == "photos"
    data = convert(SCENES) if cuts else (convert(TILES), LABELS)
    run = small_run(name, preset, data=data).train()
    side = run.layout.shape[0]
    return run, np.concatenate(np.split(SCENES[:, :side, : 5 * side], 5, 2))


def results(run, x):
    """Return all that the run says of each example, as a row."""
    found = [run.encode(x)]
    if Capability.RECONSTRUCTS in run.experiment.capabilities:
        found += [run.reconstruct(x) / 255, np.sqrt(run.error(x)) / 255]
        found += [run.decode(found[0]) / 255]
    return np.hstack([own.reshape(len(x), -1) for own in found])


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_a_result_depends_on_the_example_and_the_run_alone(name, preset, tmp_path):
    run, x = trained(name, preset)
    expected = results(run, x)
    assert_allclose(np.vstack([results(run, one[None]) for one in x]), expected, atol=2e-4)
    hot = x[:1].astype(float)
    hot[0, 0, 0] = 1e5
    assert_allclose(results(run, np.concatenate([x, hot]))[:-1], expected, atol=2e-4)
    for dtype in ("f2", "f4", ">f8", "i8"):
        assert_array_equal(results(run, x.astype(dtype)), expected)
    run.save(tmp_path / "run.npz")
    for other in (uflviz.load(tmp_path / "run.npz"), pickle.loads(pickle.dumps(run))):
        assert_allclose(results(other, x), expected, atol=1e-5)
        own = run.dataset.train.x[3:9]
        assert_allclose(other.encode(own), run.scene().model.layers(np.float32(own))[-1], atol=1e-5)
    for convert in (lambda x: x * 255.0, lambda x: x + 1000.0):
        assert_allclose(
            trained(name, preset, convert)[0].encode(convert(x)), run.encode(x), atol=2e-3
        )


@pytest.mark.parametrize("scaling", ["squash", "unit", "centred", "zca"])
@pytest.mark.parametrize("shape", [(12, 12), (144,)])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (16, 30_000), (1e-6, 0), (0.02, -3)])
def test_whole_examples_are_prepared_as_in_training_and_restored(scaling, shape, gain, offset):
    raw = TILES.reshape(len(TILES), -1).astype(float) * gain + offset
    dataset = prepare(Origin(raw, shape=shape), Recipe("photos", scaling, 12), 0)
    preparation, x = dataset.layout.preparation, dataset.train.x
    assert_allclose(preparation.apply(raw), x, atol=1e-5)
    whole = (abs(x - 0.5) < 0.399).all(1) | (not preparation.squash)  # the others were clipped
    assert_allclose(preparation.restore(x, raw)[whole], raw[whole], atol=1e-3 * gain, rtol=0)


@pytest.mark.parametrize("scaling", ["squash", "unit", "centred", "zca"])
def test_a_whole_picture_is_prepared_as_in_training(scaling):
    dataset = prepare(Origin(SCENES), Recipe("photos", scaling, 8, 50, whiten=True), 0)
    preparation = dataset.layout.preparation
    for x, (index, top, left) in zip(dataset.train.x, dataset.places, strict=True):
        picture = preparation.pictures.apply(SCENES[index][None]).prepared[0]
        patch = picture[top : top + 8, left : left + 8].reshape(1, -1)
        assert_allclose(preparation.finish(patch)[0], x, atol=1e-5)


@pytest.mark.parametrize("scaling", ["squash", "centred"])
def test_a_raw_patch_is_whitened_nearly_as_in_its_picture_and_restored(scaling):
    dataset = prepare(Origin([PHOTO]), Recipe("photos", scaling, 8, 500, whiten=True), 0)
    preparation, raw, x = dataset.layout.preparation, dataset.raw_sample, dataset.train.x[:64]
    assert (preparation.apply(raw) - x).var() < 0.35 * x.var()
    restored = preparation.restore(preparation.apply(raw), raw)
    assert_allclose(restored.mean(1), raw.mean(1))
    assert (restored - raw).var() < 0.2 * raw.var(1).mean()


@pytest.fixture(scope="module")
def run():
    return uflviz.train("sparse-autoencoder", data=(TILES, LABELS), hidden=16, iterations=80)


def test_results_come_back_in_the_units_and_shape_of_the_input(run):
    x, y = run.dataset.train.x, run.reconstruct(TILES)
    assert abs(y - TILES).mean() < 0.5 * abs(TILES - TILES.mean()).mean()
    assert_allclose(run.decode(run.encode(TILES)), y, atol=1e-3)
    assert_allclose(run.error(TILES), ((y - TILES) ** 2).mean((1, 2)))
    assert_allclose(run.error(x), ((run.reconstruct(x) - x) ** 2).mean(1))
    assert_allclose(run.decode(run.encode(x[0])[0], prepared=True).ravel(), run.reconstruct(x[0]))
    for given in (TILES[3], TILES[3].ravel(), TILES[:2, ..., None], TILES[:0], TILES[:2].tolist()):
        assert run.reconstruct(given).shape == np.shape(given)


def test_the_type_or_the_caller_says_what_is_prepared(run):
    x = run.dataset.train.x
    codes = run.scene().model.encode(np.array(x[:2]))
    for given in (x[:2], x[[0, 1]], [x[0], x[1]], x[:2].reshape(2, 12, 12), x[:2].astype(float)):
        assert_allclose(run.encode(given), codes, atol=1e-6)
    assert_allclose(run.encode(np.array(x[:2]), prepared=True), codes, atol=1e-6)
    assert isinstance(run.reconstruct(x), Prepared)
    assert not any(isinstance(own, Prepared) for own in (x * 255, x.mean(0), run.encode(x)))


def test_other_units_are_refused_with_both_ranges_but_outliers_are_not(run):
    with pytest.raises(
        uflviz.InputError, match=r"of \d+ to 255, and these .* to 1\..*prepared=True"
    ):
        run.encode(TILES / 255)
    with pytest.raises(uflviz.InputError, match="training data's units"):
        run.encode(TILES + 1000.0)
    fractions = small_run("pca", data=SCENES / 255).train()
    with pytest.raises(uflviz.InputError, match=r"to 1, and these run from \d+ to 255"):
        fractions.encode(TILES)
    assert np.isfinite(fractions.encode(TILES / 255 + RNG.normal(size=TILES.shape))).all()
    assert run.error(TILES[:5] * 1e3).min() > run.error(TILES).max()
    assert run.encode(TILES[0] * 0).shape == (1, 16)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (TILES[:, 1:], "12 × 12"),
        (TILES * np.nan, "NaN"),
        (TILES * 1j, "complex"),
        (np.ma.masked_greater(TILES, 200), "mask"),
    ],
)
def test_bad_examples_are_refused(run, bad, message):
    with pytest.raises(uflviz.InputError, match=message):
        run.encode(bad)


@pytest.mark.parametrize("options", [{}, {"outputs": "zca"}, {"own_mean": "always"}, None])
@pytest.mark.parametrize("shape", [(12, 12), (6, 6, 4)])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.02, -3), (1, 1e9), (1e-50, 0)])
def test_an_affine_model_answers_as_it_does_for_prepared_examples(options, shape, gain, offset):
    x = gain * TILES.reshape(-1, *shape).astype(float) + offset
    name = "softmax" if options is None else "pca"
    run = small_run(name, data=(x, LABELS), shape=shape, **options or {}).train()
    preparation, model = run.layout.preparation, run.scene().model
    rows = preparation.apply(x.reshape(len(x), -1))
    if options is None:
        assert_array_equal(run.predict(x), model.probabilities(rows).argmax(1))
    else:
        assert_allclose(codes := run.encode(x), model.encode(rows), atol=1e-4)
        expected = preparation.restore(model.decode(codes)).reshape(x.shape)
        assert_allclose(run.decode(codes), expected, atol=1e-3 * gain, rtol=0)


def test_an_affine_model_refuses_what_a_sample_of_a_large_input_would_miss():
    run, many = small_run("pca", data=TILES).train(), np.tile(TILES, (5, 1, 1)).astype(float)
    for value, message in ((np.nan, "NaN"), (-np.inf, "infinite"), (1e300, "beyond")):
        many[1, 2, 3] = value
        with pytest.raises(uflviz.InputError, match=message):
            run.encode(many)
    mostly_blank = np.zeros_like(many)
    mostly_blank[1] = TILES[0] / 255
    with pytest.raises(uflviz.InputError, match="training data's units"):
        run.encode(mostly_blank)


def test_encode_uses_the_steered_settings():
    run = small_run("sparse-coding", data=SCENES).train()
    before = np.count_nonzero(run.encode(run.dataset.train.x))
    run.steer(lambda_=2)
    assert np.count_nonzero(run.encode(run.dataset.train.x)) < before / 2


def test_new_examples_have_their_axes_as_the_training_data_had():
    upright = RNG.integers(256, size=(60, 4, 6, 3))
    stored = upright.transpose(0, 3, 2, 1)
    options = {"channels": "first", "transpose": True, "patch": 0}
    run = uflviz.train("pca", data=stored, hidden=20, **options)
    codes = run.encode(run.dataset.train.x)
    for given in (upright, stored, stored.reshape(60, -1)):
        assert_allclose(run.encode(given), codes, atol=1e-5)
    assert_allclose(run.reconstruct(stored), run.reconstruct(upright).transpose(0, 3, 2, 1))


def test_a_records_features_go_by_name_and_count_alike_in_its_error():
    age = RNG.normal(45, 10, 300)
    table = pd.DataFrame({"age": age, "income": age * 1000, "height": age / 30})
    table *= RNG.normal(1, 0.01, table.shape)
    run = uflviz.train("pca", data=table, hidden=1)
    assert_array_equal(run.encode(table[["height", "age", "income"]]), run.encode(table))
    assert run.error([45, 45_000, 2.5]) > 10 * run.error(table).max()
    with pytest.raises(uflviz.InputError, match="lacks these columns, or has them twice: income"):
        run.encode(table[["age", "height"]])
