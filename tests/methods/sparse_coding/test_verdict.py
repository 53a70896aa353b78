import numpy as np
import pytest
from PIL import Image

import uflviz
from uflviz.bundled import resource

QUICK = {"patch": 6, "hidden": 49, "examples": 10_000, "iterations": 100}
MAP = QUICK | {"iterations": 60, "batch": 500}


def followed(run, words):
    verdict = run.verdict()
    assert words in verdict.detail
    run.resume(**verdict.advice)
    return run.train().results()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"lambda_": 0.002}, "lambda is too low"),
        ({"lambda_": 3}, "lambda is too high"),
        ({"preset": "cauchy", "sigma": 3}, "Sigma is too high"),
        ({"preset": "exercise", "gamma": 1, **MAP}, "gamma is too high"),
    ],
)
def test_the_advice_brings_back_the_edges(fault, words):
    run = uflviz.train("sparse-coding", **QUICK | fault)
    results = followed(run, words)
    assert results["edge_detectors"] >= 0.7 * results["units"]
    assert "too" not in run.verdict().text


@pytest.mark.parametrize(("scale", "words"), [(0.01, "too high"), (100, "too low")])
def test_the_advice_suits_the_units_of_signals(scale, words):
    x = scale * np.random.default_rng(0).standard_normal((600, 12))
    run = uflviz.train("sparse-coding", data=x, as_is=True, hidden=24, iterations=30)
    assert "edge" not in run.verdict().text
    results = followed(run, words)
    assert results["variance_explained"] > 0.5
    assert results["bases_a_patch"] < 9


def test_noisy_pictures_are_given_a_higher_lambda():
    picture = np.array(Image.open(resource("photos/camera.png")))
    noisy = picture + 30 * np.random.default_rng(0).standard_normal(picture.shape)
    run = uflviz.train("sparse-coding", data=[noisy], **QUICK)
    before = run.results()["edge_detectors"]
    assert followed(run, "noise")["edge_detectors"] > 1.5 * before


def test_a_map_that_has_not_formed_is_given_more_iterations():
    run = uflviz.train("topographic-coding", **MAP | {"iterations": 3})
    assert f"{run.results()['neighbour_agreement']:.2f}" in run.verdict().headline
    assert followed(run, "more iterations")["neighbour_agreement"] > 0.3
    assert not run.verdict().advice


def test_groups_of_one_are_named_as_the_cause():
    run = uflviz.train("topographic-coding", group=1, **MAP | {"iterations": 10})
    assert "Groups of one" in run.verdict().detail
