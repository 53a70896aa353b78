"""The cost of fine-tuning, against MATLAB and against finite differences."""

import numpy as np
import pytest

from uflviz.methods.stack.model import adversarial_examples, network_cost


def test_fine_tuning_matches_matlab(reference):
    case = reference("fine_tuning")
    weights = {name: case[name] for name in ("T", "W1", "b1", "W2", "b2")}
    labels = (case["labels"] - case["labels"].min()).astype(int)
    cost = network_cost(weights, case["X"].T, labels, float(case["lambda"]))
    assert cost.total == pytest.approx(case["cost"], abs=1e-10)
    for name in weights:
        np.testing.assert_allclose(cost.gradient[name], case[f"d{name}"], rtol=0, atol=1e-10)


def test_adversarial_noise_follows_the_slope_of_the_loss(reference):
    case = reference("fine_tuning")
    weights = {name: case[name] for name in ("T", "W1", "b1", "W2", "b2")}
    x, labels = case["X"].T[:1], np.array([1])

    def loss(at):
        return network_cost(weights, at, labels, 0).total

    slope = np.array([loss(x + step) - loss(x - step) for step in 1e-5 * np.eye(x.size)])
    noise = adversarial_examples(weights, x, labels, 0.05)[0] - x[0]
    np.testing.assert_allclose(noise, 0.05 * slope / np.sqrt(np.mean(slope**2)), atol=1e-5)
