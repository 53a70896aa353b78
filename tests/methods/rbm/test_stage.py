"""The `rbm` experiment as its users meet it."""

import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from diagram_checks import values
from scipy.io import savemat
from scipy.special import expit

import uflviz
from uflviz import blocks
from uflviz.errors import InputError, TrainingError
from uflviz.methods.rbm.stage import RbmStage
from uflviz.methods.rbm.views import preview
from uflviz.methods.rbm.walkthroughs import contrastive_divergence, gibbs_chain
from uflviz.training.scene import Probe

SMALL = {"hidden": 16, "examples": 600, "iterations": 100}
SHORT_COURSE = {"hidden": 50, "iterations": 130}
FIGURES = ("training_loss", "validation_loss", "test_loss", "test_error")
COURSE_TABLE = [
    ({}, "0.242048 0.377375 0.362989 0.096222"),
    ({"rate": 0, "classifier_rate": 0, "iterations": 0}, "2.358900 2.358371 2.358647 0.879222"),
    (
        {"hidden": 50, "rate": 0.05, "classifier_rate": 0.02, "iterations": 130},
        "0.770316 0.854060 0.846029 0.209667",
    ),
    pytest.param({"wrong_variant": True}, "0.249708 0.382287 0.369598", marks=pytest.mark.slow),
    pytest.param(
        {"classifier_rate": 0.1}, "0.022094 0.264582 0.250899 0.074667", marks=pytest.mark.slow
    ),
]


@pytest.fixture(scope="module")
def trained():
    return uflviz.train("rbm", **SMALL)


def labelled(count=60, side=4):
    rng = np.random.default_rng(0)
    y = np.arange(count) % 3
    x = 0.9 * rng.random((3, side, side)).round()[y] + 0.1 * rng.random((count, side, side))
    return {"x_train": x, "y_train": y, "x_test": x[:9], "y_test": y[:9]}


@pytest.mark.parametrize(("settings", "printed"), COURSE_TABLE)
def test_it_prints_what_the_courses_code_prints(course_file, settings, printed):
    run = uflviz.train("rbm", preset="course", data=course_file("data_set.mat"), **settings)
    results = run.results()
    assert " ".join(f"{results[name]:.6f}" for name in FIGURES).startswith(printed)


@pytest.mark.parametrize(
    ("settings", "printed"),
    [
        (SHORT_COURSE, "1.516335 1.568458 1.563492 0.391000"),
        (SHORT_COURSE | {"wrong_variant": True}, "1.545426 1.597977 1.590591 0.407222"),
        pytest.param({}, "0.354616 0.466911 0.462272 0.130667", marks=pytest.mark.slow),
    ],
)
def test_the_course_on_the_bundled_digits(settings, printed):
    """The figures are from a separate script that follows the handout line by line."""
    results = uflviz.train("rbm", preset="course", **settings).results()
    assert " ".join(f"{results[name]:.6f}" for name in FIGURES) == printed


def test_without_the_courses_file_it_says_what_stands_in():
    run = uflviz.train("rbm", preset="course", hidden=5, iterations=2)
    assert run.filters.shape == (5, 16, 16)
    assert run.filters.dtype == np.float64
    assert "stand in" in run.layout.description


def test_the_courses_random_source_serves_as_many_units_as_it_can():
    assert uflviz.start("rbm", preset="course", hidden=1300).step().weights[0]["W"].shape[0] == 1300
    with pytest.raises(InputError, match="at most 1,300"):
        uflviz.start("rbm", preset="course", hidden=1301)
    with pytest.raises(InputError, match="batch of at most 315"):
        uflviz.start("rbm", preset="course", hidden=1000, batch=1000)


def test_a_course_file_that_lacks_a_field_is_refused(tmp_path):
    part = {"inputs": np.random.default_rng(0).random((256, 10)), "targets": np.eye(10)}
    data = {"training": part, "validation": {"inputs": part["inputs"]}, "test": part}
    savemat(tmp_path / "data_set.mat", {"data": data})
    with pytest.raises(InputError, match="targets"):
        uflviz.start("rbm", preset="course", data=tmp_path / "data_set.mat")


def test_values_that_are_no_probabilities_are_refused_as_they_are():
    x = np.random.default_rng(0).normal(size=(30, 4, 4))
    with pytest.raises(InputError, match=r"\[0, 1\], or use --visible gaussian"):
        uflviz.start("rbm", data=x, as_is=True, visible="binary")


@pytest.mark.parametrize("preset", ["digits", "course"])
def test_without_labels_only_the_rbm_is_trained(preset, tmp_path):
    x = labelled()["x_train"]
    uflviz.train("rbm", preset=preset, data=x, hidden=4, iterations=5).save(tmp_path / "run.npz")
    run = uflviz.train("rbm", preset=preset, data=x, hidden=4, iterations=5)
    assert [stage.name for stage in run.stages] == ["RBM"]
    assert run.stop_reason == "budget spent"
    assert uflviz.load(tmp_path / "run.npz").reconstruct(x).shape == x.shape
    assert "exactly" in run.report("likelihood").caption
    with pytest.raises(InputError, match="labelled"):
        run.report("rate-search")


@pytest.mark.parametrize("persistent", [False, True])
def test_neither_resuming_nor_threads_change_a_bit(persistent, monkeypatch, tmp_path):
    settings = {"hidden": 80, "examples": 300, "iterations": 8, "persistent": persistent}
    monkeypatch.setattr(blocks, "thread_count", lambda: 2)
    whole = uflviz.train("rbm", **settings)
    monkeypatch.setattr(blocks, "thread_count", lambda: 1)
    for step in (3, 12):
        part = whole.copy()
        part.rewind(step)
        part.save(tmp_path / "run.npz")
        resumed = uflviz.load(tmp_path / "run.npz")
        resumed.loaded = whole.dataset
        assert np.array_equal(resumed.train().filters, whole.filters)
        assert resumed.results() == whole.results()


@pytest.mark.parametrize(
    "wild", [{"rate": 100}, {"rate": 500}, {"rate": 1e8}, {"lambda": 1e4}], ids=str
)
def test_a_blow_up_is_said_and_dragging_back_recovers(trained, wild):
    run = trained.copy()
    run.steer(**wild)
    with pytest.raises(TrainingError, match="grew too large"):
        run.train()
    assert np.abs(run.filters).max() < 40
    run.steer(**{name: trained.settings.values[name] for name in wild})
    error = run.train().results()["reconstruction_error"]
    assert error < 1.1 * trained.results()["reconstruction_error"]


def test_a_wild_classifier_rate_is_said_and_dragging_back_recovers(trained):
    run = trained.copy()
    run.steer(classifier_rate=1e4)
    assert "Lower its rate" in run.train().state.notice
    run.steer(classifier_rate=0.1)
    assert run.train().results()["test_loss"] < 1.1 * trained.results()["test_loss"]
    assert np.array_equal(run.filters, trained.filters)


def test_both_rates_changed_at_once_reach_their_stages(trained):
    run = trained.copy()
    run.steer(rate=0.1, classifier_rate=0.2)
    assert run.step().stage == 0


def test_the_likelihood_of_a_small_model_is_live_and_rises():
    run = uflviz.train("rbm", data=labelled(), hidden=6, iterations=150, rate=0.3)
    curve = [row.metrics["log_likelihood"] for row in run.history.rows if row.stage == 0]
    assert curve[-1] > curve[0] + 1


def test_the_likelihood_of_a_large_model_has_an_error_bar(monkeypatch):
    run = uflviz.train("rbm", data=labelled(), hidden=6, iterations=50, rate=0.3)
    exact = float(run.report("likelihood").rows[0][0].rows[0][1])
    monkeypatch.setattr("uflviz.methods.rbm.views._EXACT_TERMS", 0)
    monkeypatch.setattr("uflviz.methods.rbm.views._ANNEALING_WORK", 0)
    estimate, bar = map(float, run.report("likelihood").rows[0][0].rows[0][1].split("±"))
    assert abs(estimate - exact) < bar + 0.011 < 0.1


def test_the_search_names_a_rate_whose_loss_a_new_run_repeats(trained):
    page = trained.report("rate-search")
    chart = page.rows[0][0]
    rates, losses = chart.series[0].x, chart.series[0].y
    assert rates[0] < chart.marker == rates[losses.argmin()] < rates[-1]
    assert f"is {chart.marker:g}," in page.caption
    again = uflviz.train("rbm", classifier_rate=chart.marker, **SMALL)
    assert again.results()["validation_loss"] == pytest.approx(losses.min(), abs=1e-5)


def test_the_gibbs_chain_goes_a_half_step_at_a_time(trained):
    x = trained.dataset.train.x[3:4]
    frames = list(itertools.islice(gibbs_chain(trained.scene(), Probe(3)), 4))
    chances, sample, reconstruction, onward = frames
    assert [frame.backward for frame in frames] == [False, False, True, True]
    assert np.array_equal(values(chances.columns[0]), x[0])
    assert np.allclose(chances.layers[0].activity, trained.encode(x)[0])
    assert set(sample.lit) == set(values(onward.columns[0])) == {0, 1}
    decoded = trained.scene().model.decode(sample.lit[None])
    assert np.allclose(values(reconstruction.columns[0]), decoded)
    assert np.allclose([values(each) for each in onward.strip], [x[0], decoded[0]])


@pytest.mark.parametrize("noise", [False, True])
def test_clamped_pixels_hold_and_the_rest_fill_in(trained, noise):
    drawing, held = trained.dataset.train.x[0], np.arange(784) < 392
    frames = list(gibbs_chain(trained.scene(), Probe(drawing=drawing, noise=noise, clamp=held)))
    seen = np.array([values(frame.columns[0]).reshape(784, 3) for frame in frames])
    assert np.ptp(seen[:, held], axis=0).max() == 0
    assert np.array_equal(seen[0, held, 0] > 0.5, drawing[held] > 0.47)
    assert not np.allclose(seen[0, ~held, 0], drawing[~held])
    assert np.ptp(seen[:, ~held], axis=0).max() == 1


def test_the_difference_is_that_of_the_two_statistics(trained):
    *_, last = contrastive_divergence(trained.scene(), Probe())
    positive, negative, difference = (tiles.pictures for tiles in last.rows[1])
    assert np.allclose(difference, positive - negative)
    assert 0 < np.abs(difference).sum() < positive.sum()
    assert last.lit.sum() == len(positive)


def test_the_update_in_blocks_is_the_textbooks(monkeypatch):
    monkeypatch.setattr(RbmStage, "sampler", lambda *_: SimpleNamespace(binary=np.round))
    settings = {"hidden": 80, "examples": 120, "batch": 120, "iterations": 3, "lambda": 0.01}
    run = uflviz.start("rbm", preset="cd-1", **settings)
    weights, x = dict(run.step().weights[0]), run.dataset.train.x
    U = dict.fromkeys("Wbc", 0)
    for _ in range(3):
        W, b, c = (weights[name] for name in U)
        h0 = expit(x @ W.T + c).round()
        v1 = expit(h0 @ W + b).round()
        h1 = expit(v1 @ W.T + c)
        ascent = (h0.T @ x - h1.T @ v1) / len(x) - 0.01 * W, (x - v1).mean(0), (h0 - h1).mean(0)
        U = {name: 0.5 * U[name] + 0.05 * g for name, g in zip(U, ascent, strict=True)}
        weights = {name: weights[name] + U[name] for name in U}
    for name, found in run.train(until=3).state.weights[0].items():
        assert np.allclose(found, weights[name], rtol=0, atol=1e-5)


def test_inverted_offset_and_standardised_copies_learn_alike():
    split = uflviz.start("rbm", examples=2400).dataset.train
    x = np.array(split.x).reshape(-1, 14, 2, 14, 2).max((2, 4))

    def results(copy):
        data = {"x_train": copy[:1000], "y_train": split.y[:1000]}
        data |= {"x_test": copy[1000:], "y_test": split.y[1000:]}
        return uflviz.train("rbm", data=data, hidden=48, iterations=400).results()

    plain = results(x)
    assert plain["test_accuracy"] > 0.75
    for copy in (1 - x, 40 * x + 1000, (x - x.mean(0)) / (x.std(0) + 1e-6)):
        assert results(copy)["test_accuracy"] == pytest.approx(plain["test_accuracy"], abs=0.03)


def test_signals_get_gaussian_units_and_samples_in_their_own_units():
    rng = np.random.default_rng(0)
    wave = np.sin(np.linspace(0, 6, 20))
    x = 500 + 30 * rng.normal(size=(400, 1)) * wave + rng.normal(0, 5, (400, 20))
    run = uflviz.train("rbm", data=x, hidden=8, iterations=300)
    assert run.settings["visible"] == "gaussian"
    assert run.results()["log_likelihood"] > run.results()["independent_log_likelihood"] + 5
    samples = run.sample(400, steps=100)
    assert samples.shape == (400, 20)
    amplitudes = (samples - 500) @ wave / (wave @ wave)
    assert amplitudes.mean() == pytest.approx(0, abs=15)
    assert amplitudes.std() == pytest.approx(30, rel=0.3)


def test_wide_noise_is_modelled_as_well_as_by_independent_values():
    run = uflviz.train(
        "rbm", data=np.random.default_rng(0).random((60, 500)), hidden=4, iterations=30
    )
    results = run.results()
    assert results["log_likelihood"] > results["independent_log_likelihood"] - 5


def test_samples_depend_on_the_seed_alone_and_bad_requests_are_refused(trained):
    first, again, other = (trained.sample(3, steps=5, seed=seed) for seed in (0, 0, 1))
    assert first.shape == (3, 28, 28)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    for n in (0, 2.5, 10**8):
        with pytest.raises(InputError):
            trained.sample(n)
    with pytest.raises(InputError, match="does not draw samples"):
        uflviz.train("softmax", examples=100, iterations=1).sample(1)


def test_the_preview_shows_the_chains_also_after_the_classifier(trained):
    last = [state for state in trained.history.snapshots if state.stage == 0][-1]
    shown = preview(trained.scene(), 7).pictures.reshape(14, -1)
    assert np.array_equal(shown, last.optimiser_state["chains"][:14])


def test_a_run_without_labels_from_format_1_loses_its_empty_stage():
    path = Path(__file__).parents[2] / "fixtures/format-1/special/rbm-without-labels.npz"
    run = uflviz.load(path)
    assert run.finished and run.stop_reason == "budget spent"
    assert np.array_equal(run.filters, np.load(path)["filters"])
    run.relocate(np.random.default_rng(0).random((30, 5, 5)).round())
    run.resume(iterations=3)
    assert run.train().state.iteration == 7
    assert {row.stage for row in run.history.rows} == {0}


@pytest.mark.slow
def test_the_default_draws_varied_digits():
    run = uflviz.train("rbm")
    assert float(run.report("likelihood").rows[0][0].rows[-1][1].split("±")[0]) > -96
    assert run.results()["test_error"] < 0.043
    assert len(set(run.predict(run.sample(100)))) >= 9


@pytest.mark.slow
def test_it_learns_edges_from_patches():
    run = uflviz.train("rbm", patch=8)
    assert run.settings.values == uflviz.start("rbm", preset="photos").settings.values
    assert run.results()["edge_detectors"] > 0.7 * len(run.filters)
