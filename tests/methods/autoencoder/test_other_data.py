"""With no option but their size, the autoencoders learn from data that is unlike MNIST."""

import functools

import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_digits

import uflviz

SMALL = {
    "denoising": {"hidden": 16, "iterations": 300},
    "contractive": {"hidden": 16, "iterations": 300},
    "sparse": {"hidden": 16, "iterations": 800, "preset": "digits", "optimiser": "sgd"},
    "convolutional": {"hidden": 8, "iterations": 1000, "kernel": 5},
}
CONVOLUTIONAL = pytest.param("convolutional", marks=pytest.mark.slow)
COPIES = {
    "inverted": lambda x: 1 - x,
    "offset": lambda x: 1000 + 50 * x,
    "standardised": lambda x: (x - x.mean(0)) / x.std(0),
}


@functools.cache
def ink():
    """Return light blots on a black ground, (400, 12, 12)."""
    noise = np.random.default_rng(0).normal(size=(400, 12, 12))
    return (8 * ndimage.gaussian_filter(noise, (0, 1.5, 1.5), mode="wrap") - 0.6).clip(0, 1)


def error_share(name, data, **options):
    """Return the error as a share of the mean example's, after checking that the units live."""
    run = uflviz.train(f"{name}-autoencoder", data=data, **options)
    results = run.results()
    assert results["dead_units"] <= results["units"] / 4
    return results["reconstruction_error"] / results["mean_example_error"]


@pytest.mark.parametrize("name", ["denoising", "contractive", "sparse", CONVOLUTIONAL])
def test_copies_of_a_set_end_as_well_as_the_set(name):
    plain = error_share(name, ink(), **SMALL[name])
    assert plain < 0.6
    for kind, copy in COPIES.items():
        assert error_share(name, copy(ink()), **SMALL[name]) < plain + 0.03, kind


@pytest.mark.parametrize("name", ["denoising", "contractive"])
def test_a_grey_copy_that_is_left_alone_ends_as_the_set_does(name):
    x, size = load_digits().images[:400].repeat(2, 1) / 16, {"hidden": 48, "iterations": 400}
    plain, grey = (error_share(name, own, **size) for own in (x, 0.1 + 0.8 * x))
    assert grey == pytest.approx(plain, abs=0.03)


def test_a_masked_model_does_not_exaggerate_clean_examples():
    run = uflviz.train("denoising-autoencoder", data=ink(), **SMALL["denoising"])
    assert run.reconstruct(ink()).mean() == pytest.approx(ink().mean(), rel=0.1)


def test_lbfgs_learns_dark_ink_as_it_learns_light_ink():
    light, dark = (
        error_share("contractive", x, hidden=16, optimiser="lbfgs") for x in (ink(), 1 - ink())
    )
    assert dark == pytest.approx(light, abs=0.02)


@pytest.mark.parametrize("name", ["denoising", "contractive", CONVOLUTIONAL])
def test_pictures_with_no_background_are_learned(name):
    rng = np.random.default_rng(0)
    scene = ndimage.gaussian_filter(rng.normal(size=(30, 30)), 2) + 1
    views = np.array([scene[i : i + 24, j : j + 24] for i, j in rng.integers(5, size=(200, 2))])
    most = 0.4 if name == "convolutional" else 0.3  # kernels cannot learn the mean picture
    assert error_share(name, views * rng.uniform(0.7, 1, (200, 1, 1)), **SMALL[name]) < most


@pytest.mark.parametrize("name", ["denoising", "contractive", "sparse"])
@pytest.mark.parametrize("length", [6, 60])
def test_signals_are_learned(name, length):
    rng = np.random.default_rng(0)
    waves = np.cos(np.outer([1, 2, 3], np.linspace(0, np.pi, length)))
    x = 5 + rng.normal(size=(300, 3)) @ waves + rng.normal(0, 0.05, (300, length))
    assert error_share(name, x, shape=(length,), hidden=16, iterations=400) < 0.35


def test_rare_bright_spots_do_not_blow_training_up():
    rng = np.random.default_rng(0)
    spots = ndimage.gaussian_filter(1.0 * (rng.random((2000, 8, 8)) < 5e-4), (0, 0.7, 0.7))
    x = spots + rng.normal(0, 1e-3, spots.shape)
    assert error_share("denoising", x, hidden=36, iterations=600) < 0.7


def test_the_errors_are_those_of_the_reconstruction_and_of_the_mean_example():
    run = uflviz.train("denoising-autoencoder", data=ink(), hidden=4, iterations=5)
    x, results = ink().reshape(400, -1), run.results()
    expected = [np.square(y - x).sum(1).mean() for y in (run.reconstruct(x), x.mean(0))]
    found = [results["reconstruction_error"], results["mean_example_error"]]
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_wide_layer_stays_stable_at_the_full_rate_on_grey_pictures():
    rng = np.random.default_rng(0)
    scene = ndimage.gaussian_filter(rng.normal(size=(40, 40)), 3) + 0.5
    views = np.array([scene[i : i + 32, j : j + 32] for i, j in rng.integers(5, size=(50, 2))])
    x = views * rng.uniform(0.7, 1, (50, 1, 1))
    assert error_share("denoising", x, hidden=128, iterations=250, schedule="constant") < 0.1
