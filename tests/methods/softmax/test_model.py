"""The cost of softmax regression, against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from uflviz.methods.softmax.model import softmax_cost


@pytest.mark.parametrize("biases", [False, True])
def test_the_gradient_is_zero_at_scikit_learns_solution(biases):
    rng, decay = np.random.default_rng(0), 1 / 90  # scikit-learn's default for 90 examples
    labels = np.arange(90) % 3
    x = rng.normal(2 + rng.normal(size=(3, 5))[labels])
    peer = LogisticRegression(fit_intercept=biases, tol=1e-12)
    weights = {"T": peer.fit(x, labels).coef_} | ({"d": peer.intercept_} if biases else {})
    cost = softmax_cost(weights, x, labels, decay)
    assert cost.terms["loss"] == pytest.approx(-peer.predict_log_proba(x)[range(90), labels].mean())
    assert cost.gradient.keys() == weights.keys()
    assert max(np.abs(gradient).max() for gradient in cost.gradient.values()) < 1e-6
