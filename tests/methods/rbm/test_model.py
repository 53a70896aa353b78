"""The RBM against enumeration, and against the check values of the course's handout."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from uflviz.methods.rbm.learner import Learner, Rule
from uflviz.methods.rbm.likelihood import anneal, log_likelihood
from uflviz.methods.rbm.model import ContrastiveDivergence, Rbm, bernoulli
from uflviz.methods.rbm.partition import likelihood_cost, log_partition
from uflviz.methods.rbm.randomness import course_sample, course_uniforms


def random_weights(rng, hidden, visible, spread=1.0):
    shapes = {"W": (hidden, visible), "b": visible, "c": hidden}
    return {name: rng.normal(0, spread, shape) for name, shape in shapes.items()}


def states(units):
    return np.array(list(itertools.product((0.0, 1.0), repeat=units)))


def course_rbm(hidden):
    return Rbm.of({"W": 2 * course_uniforms(256, hidden, seed=0).T - 1})


@pytest.mark.parametrize(("hidden", "visible"), [(3, 5), (5, 3), (1, 1)])
def test_it_agrees_with_a_table_of_every_state(hidden, visible):
    rbm = Rbm.of(random_weights(np.random.default_rng(0), hidden, visible))
    v, h = states(visible), states(hidden)
    goodness = v @ rbm.W.T @ h.T + (v @ rbm.b)[:, None] + h @ rbm.c
    joint = np.exp(goodness - logsumexp(goodness))
    assert log_partition(rbm) == pytest.approx(logsumexp(goodness), abs=1e-12)
    assert log_likelihood(rbm, v, log_partition(rbm)) == pytest.approx(np.log(joint.sum(1)).mean())
    assert np.allclose(rbm.encode(v), joint @ h / joint.sum(1)[:, None])
    assert np.allclose(rbm.decode(h), joint.T @ v / joint.sum(0)[:, None])


def test_the_partition_function_of_the_courses_small_matrix():
    assert f"{log_partition(course_rbm(10)):.6f}" == "281.040088"


@pytest.mark.parametrize(
    ("cases", "seed", "ones", "total"),
    [(1, 0, 46, "121.598898"), (10, 1, 493, "1201.828527"), (37, 2, 1875, "4391.169583")],
)
def test_the_handouts_check_values(cases, seed, ones, total):
    h = course_sample(course_uniforms(cases, 100, seed))
    assert h.sum() == ones
    assert f"{course_rbm(100).decode(h).sum():.6f}" == total


def test_the_courses_seed_rounds_halves_up():
    assert course_uniforms(1, 1, seed=2.5) == course_uniforms(1, 1, seed=3)


@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_exact_value_within_its_bar(seed):
    rng = np.random.default_rng(seed)
    rbm = Rbm.of(random_weights(rng, 10, 40, 0.5)) if seed else course_rbm(10)
    annealing = anneal(rbm, rng.normal(0, 0.3, len(rbm.b)), steps=600, seed=seed)
    assert abs(annealing.log_partition - log_partition(rbm)) < 3 * annealing.error < 0.5


@pytest.mark.parametrize(("k", "persistent", "updates"), [(25, False, 1), (1, True, 25)])
def test_long_chains_give_the_gradient_of_the_likelihood(k, persistent, updates):
    rng = np.random.default_rng(0)
    weights, x = random_weights(rng, 3, 4), states(4)[[1, 7, 7, 12]]
    rows, rate = np.arange(20_000) % 4, 1e-6
    learner = Learner(
        weights, {}, Rule(ContrastiveDivergence(k), rate, 0, 0.1, persistent), len(rows), False
    )
    for _ in range(updates):
        before = learner.snapshot()[0]
        learner.update(x, rows, lambda block: bernoulli(rng))
    for name, exact in likelihood_cost(Rbm.of(weights), x, 0.1).gradient.items():
        assert np.allclose((before[name] - learner.snapshot()[0][name]) / rate, exact, atol=0.015)


def test_the_update_in_blocks_and_without_blank_pixels_is_the_textbooks():
    rng = np.random.default_rng(0)
    weights = random_weights(rng, 200, 400, 0.1)
    weights["b"][::2] = -50
    x = rng.random((101, 400)) * (np.arange(400) % 2)
    learner = Learner(
        weights, {}, Rule(ContrastiveDivergence(), 0.1, 0.5, 0.01), len(x), whole=False
    )
    U = dict.fromkeys(weights, 0)
    for _ in range(3):
        learner.update(x, np.arange(len(x)), lambda block: np.round)
        W, b, c = weights.values()
        h0 = expit(x @ W.T + c).round()
        v1 = expit(h0 @ W + b).round()
        h1 = expit(v1 @ W.T + c)
        ascent = (h0.T @ x - h1.T @ v1) / len(x) - 0.01 * W, (x - v1).mean(0), (h0 - h1).mean(0)
        U = {name: 0.5 * U[name] + 0.1 * g for name, g in zip(U, ascent, strict=True)}
        weights = {name: weights[name] + U[name] for name in U}
    for name, found in learner.snapshot()[0].items():
        assert np.allclose(found, weights[name], rtol=0, atol=1e-12)
