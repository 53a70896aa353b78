"""What is said of an RBM's run, and whether its advice helps."""

import numpy as np
import pytest

import uflviz


def bars(count=600):
    """Pictures of 6 x 6 in which each row and each column is lit now and then."""
    lit = np.random.default_rng(0).random((2, count, 6)) < 0.25
    return (lit[0, :, :, None] | lit[1, :, None, :]).astype(float)


def gain(run):
    return run.results()["log_likelihood"] - run.results()["independent_log_likelihood"]


def test_a_good_run_gives_its_likelihood_against_independent_pixels():
    run = uflviz.train("rbm", data=bars(), hidden=16, iterations=500)
    results, verdict = run.results(), run.verdict()
    for name in ("log_likelihood", "independent_log_likelihood"):
        assert f"−{-results[name]:.1f}" in verdict.headline
    assert gain(run) > 5 and not verdict.advice


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"rate": 1e-4}, "rate is too low"),
        ({"lambda": 1}, "lambda is too high"),
        ({"iterations": 3}, "too few iterations"),
        ({"data": bars(30), "lambda": 0, "iterations": 1500}, "memorised"),
    ],
    ids=["rate", "lambda", "iterations", "memorised"],
)
def test_a_poor_run_gets_a_cause_and_advice_that_mends_it(fault, cause):
    run = uflviz.train("rbm", **{"data": bars(), "hidden": 16, "iterations": 500} | fault)
    verdict, before = run.verdict(), gain(run)
    assert cause in verdict.detail
    run.resume(**verdict.advice)
    assert gain(run.train()) > before + 3


def test_data_without_dependence_is_said_to_have_none():
    noise = np.random.default_rng(0).random((3000, 5, 5)).round()
    verdict = uflviz.train("rbm", data=noise, hidden=4).verdict()
    assert "almost no dependence" in verdict.detail and not verdict.advice


def test_the_course_is_never_still_improving():
    verdict = uflviz.train("rbm", preset="course", hidden=20, iterations=100).verdict()
    assert "classified right" in verdict.detail and "improving" not in verdict.text
