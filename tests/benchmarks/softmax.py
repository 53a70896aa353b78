"""Softmax regression beside scikit-learn's LogisticRegression, on wide and on tall data."""

import functools
import warnings

import numpy as np
from harness import Result, fastest, fastest_peer, timed

import uflviz
from uflviz.methods.softmax.model import softmax_cost

ITERATIONS = (10, 14, 20, 28, 40, 56, 80, 112, 160, 224)


def rows(**options):
    """Both seek the same least cost, for the fewest iterations that come within 1% of it."""
    from sklearn.linear_model import LogisticRegression

    def ours(iterations):
        return uflviz.train("softmax", biases=True, iterations=iterations, **options)

    def theirs(iterations):
        peer = LogisticRegression(C=1 / (decay * len(train.x)), tol=1e-7, max_iter=iterations)
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            return peer.fit(train.x, train.y)

    def is_enough(weights):
        cost = softmax_cost(weights, train.x, train.y, decay).total
        return cost <= 1.01 * whole.results()["cost"]

    whole = ours(400)
    train, test, decay = whole.dataset.train, whole.dataset.test, whole.settings["lambda"]
    run = next(run for run in map(ours, ITERATIONS) if is_enough(run.state.weights[0]))
    for iterations in ITERATIONS:
        seconds, peer = timed(functools.partial(theirs, iterations))
        if is_enough({"T": peer.coef_, "d": peer.intercept_}):
            break
    seconds = min(seconds, fastest_peer(functools.partial(theirs, iterations), repeats=1)[0])
    size = "{:,} x {:,}".format(*train.x.shape)
    note = (
        f"{run.results()['test_accuracy']:.2%} after {run.state.iteration} iterations; "
        f"scikit-learn {peer.score(test.x, test.y):.2%} after {iterations}"
    )
    yield Result(f"softmax, {size}", run.state.seconds, seconds, note=note)
    raw = run.layout.preparation.restore(train.x).astype(np.float32)  # in the user's units
    predicting, _ = fastest(lambda: run.predict(raw))
    seconds, _ = fastest_peer(lambda: peer.predict(train.x))
    yield Result(f"softmax's predict, {size}", predicting, seconds)


def job_softmax():
    digits = uflviz.start("softmax").dataset.train
    large = digits.x[:1250].reshape(-1, 28, 28).repeat(2, 1).repeat(2, 2)
    yield from rows(data={"X": np.pad(large, ((0, 0), (4, 4), (4, 4))), "y": digits.y[:1250]})
    yield from rows()
