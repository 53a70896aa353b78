"""What is said of a classifier, and whether its advice mends a poor run."""

import re

import numpy as np
import pytest
from labelled_sets import copies_of_digits, spectra

import uflviz

STACK = "stacked-autoencoder"
DIGITS = copies_of_digits()[0]


def test_a_good_run_is_set_against_guessing_and_gets_no_advice():
    run = uflviz.train("softmax", data=DIGITS)
    train, test = run.dataset.train, run.dataset.test
    accuracy = np.mean(run.scene().model.probabilities(test.x).argmax(1) == test.y)
    guessing = np.mean(test.y == np.bincount(train.y).argmax())
    assert run.verdict().text == (
        f"{accuracy:.1%} of the test examples are classified right, "
        f"against {guessing:.1%} for always guessing the largest class."
    )
    assert not run.verdict().advice


def test_a_high_accuracy_that_misses_a_rare_class_is_not_praised():
    labels = np.where(np.arange(1000) < 20, "rare", "usual")
    verdict = uflviz.train("softmax", data={"X": DIGITS["X"], "y": labels}).verdict()
    assert "no better than the 98.0% for always guessing" in verdict.headline
    assert re.search(r"0% for class rare \(0 of 4\), \d+% for class usual", verdict.detail)
    assert "Class rare has only 16 training examples" in verdict.detail


@pytest.mark.parametrize(
    ("experiment", "data", "options", "cause"),
    [
        ("softmax", DIGITS, {"lambda_": 1}, "lambda is too high"),
        ("softmax", DIGITS, {"optimiser": "sgd", "rate": 1e-5, "iterations": 200}, "too low"),
        ("softmax", spectra(band=0.003, noise=0.0005), {}, "a lower lambda may help"),
        (STACK, DIGITS, {"hidden": 20, "fine_tuning": False, "lambda_": 1}, "lambda is too high"),
    ],
)
def test_following_the_advice_mends_a_poor_run(experiment, data, options, cause):
    run = uflviz.train(experiment, data=data, **options)
    verdict, before = run.verdict(), run.results()["test_accuracy"]
    assert cause in verdict.detail
    run.resume(**verdict.advice)
    assert run.train().results()["test_accuracy"] > before + 0.1


def test_labels_that_mean_nothing_are_said_to_be_memorised():
    rng = np.random.default_rng(0)
    run = uflviz.train("softmax", data={"X": rng.random((100, 15, 15)), "y": np.arange(100) % 2})
    assert "memorised its training examples" in run.verdict().detail
