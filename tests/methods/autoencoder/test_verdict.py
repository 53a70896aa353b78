"""A poor run is told its cause, and the advice mends it."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import uflviz
from uflviz.bundled import resource

QUICK = {"examples": 4000, "iterations": 150}
DIGITS = {"hidden": 25, "examples": 500, "iterations": 200, "batch": 50}


def mended(run, words):
    verdict = run.verdict()
    assert words in verdict.text
    run.resume(**verdict.advice)
    return run.train()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"lambda": 0.5}, "lambda is too high"),
        ({"lambda": 1e-6, "iterations": 400}, "lambda is too low"),
        ({"beta": 0}, "beta is too low"),
        ({"rho": 0.001}, "rho is too low"),
        ({"rho": 0.5}, "rho is too high"),
        ({"iterations": 8}, "still improving"),
    ],
)
def test_the_advice_brings_the_edges_back(fault, words):
    run = mended(uflviz.train("sparse-autoencoder", **QUICK | fault), words)
    assert run.results()["edge_detectors"] >= 20
    assert not run.verdict().advice


def noisy_photos():
    photos = [Image.open(resource(f"photos/{name}.png")) for name in ("camera", "grass", "cat")]
    clean = np.array([np.asarray(photo.convert("L"))[:256, :256] for photo in photos])
    return clean + np.random.default_rng(0).normal(0, 35, clean.shape)


def spots():
    rng, points = np.random.default_rng(0), np.zeros((4, 256, 256))
    points[rng.integers(4, size=48), *rng.integers(256, size=(2, 48))] = 6000
    return gaussian_filter(points, (0, 0.7, 0.7)) + rng.normal(100, 5, points.shape)


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"data": noisy_photos()},
        lambda: {"data": spots()},
        lambda: {"hidden": 120, "examples": 3000, "iterations": 80},
    ],
    ids=["noisy photos", "spots", "many units"],
)
def test_units_that_die_at_the_default_lambda_are_revived_by_the_advice(options):
    run = uflviz.train("sparse-autoencoder", **{"iterations": 200} | options())
    assert run.results()["dead_units"] > 0.2 * len(run.filters)
    run = mended(run, "lambda is too high")
    assert run.results()["dead_units"] <= 0.1 * len(run.filters)
    assert "lambda" not in run.verdict().advice


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [
        ("denoising-autoencoder", {"rate": 1e-5}, "rate is too low"),
        ("denoising-autoencoder", {"rate": 300}, "rate is too high"),
        ("contractive-autoencoder", {"contraction": 1000}, "contraction is too high"),
    ],
)
def test_the_advice_brings_the_error_below_the_mean_examples(name, fault, words):
    results = mended(uflviz.train(name, **DIGITS | fault), words).results()
    assert results["reconstruction_error"] < 0.7 * results["mean_example_error"]


def test_the_headline_is_the_error_against_the_mean_examples():
    run = uflviz.train("denoising-autoencoder", **DIGITS)
    x = np.asarray(run.dataset.test.x)
    error = np.square(run.reconstruct(x, prepared=True) - x).mean()
    share = error / np.square(x - run.dataset.train.x.mean(0)).mean()
    said = float(run.verdict().headline.split("%")[0].split()[-1])
    assert said == pytest.approx(100 * share, abs=2)


def test_a_unit_that_never_varies_is_dead_whatever_its_filter(tmp_path):
    weights = dict(uflviz.train("sparse-autoencoder", **QUICK).state.weights[0])
    weights["b1"] = np.where(np.arange(25) < 3, -100, weights["b1"])
    np.savez(tmp_path / "stuck.npz", **weights)
    run = uflviz.train(
        "sparse-autoencoder", start=tmp_path / "stuck.npz", **QUICK | {"iterations": 0}
    )
    run.save(tmp_path / "run.npz")
    for each in (run, uflviz.load(tmp_path / "run.npz")):
        assert each.results()["dead_units"] == 3
        assert each.results()["edge_detectors"] <= 22
