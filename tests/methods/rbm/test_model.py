"""The RBM against enumeration, and against the check values of the course's handout."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from uflviz.methods.rbm import likelihood
from uflviz.methods.rbm.course import course_sample, course_uniforms
from uflviz.methods.rbm.likelihood import likelihood_cost, log_likelihood, log_partition
from uflviz.methods.rbm.model import ContrastiveDivergence, Rbm, Sampler


def random_weights(rng, hidden, visible, spread=1.0, gaussian=False):
    shapes = {"W": (hidden, visible), "b": visible, "c": hidden}
    weights = {name: rng.normal(0, spread, shape) for name, shape in shapes.items()}
    if gaussian:
        weights |= {"mean": rng.normal(size=visible), "sigma": 0.5 + rng.random(visible)}
    return weights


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


def test_gaussian_units_agree_with_a_mixture_of_one_normal_for_each_hidden_state():
    rbm = Rbm.of(random_weights(np.random.default_rng(0), 3, 2, 0.7, gaussian=True))
    axis, step = np.linspace(-15, 15, 151, retstep=True)
    x, h = np.array(list(itertools.product(axis, axis))), states(3)
    v = (x - rbm.mean) / rbm.sigma
    energy = (np.square(v).sum(1) / 2 - v @ rbm.b)[:, None] - v @ rbm.W.T @ h.T - h @ rbm.c
    assert log_partition(rbm) == pytest.approx(logsumexp(-energy) + 2 * np.log(step))
    joint = np.exp(-energy - log_partition(rbm))
    assert log_likelihood(rbm, v, log_partition(rbm)) == pytest.approx(np.log(joint.sum(1)).mean())
    assert np.allclose(rbm.encode(x), joint @ h / joint.sum(1)[:, None])
    assert np.allclose(rbm.decode(h), joint.T @ x / joint.sum(0)[:, None])
    independent = norm(x.mean(0), x.std(0)).logpdf(x[:9]).sum(1).mean()
    assert likelihood.independent_log_likelihood(rbm, x, x[:9]) == pytest.approx(independent)


@pytest.mark.parametrize("kind", ["course", "binary", "gaussian"])
def test_annealing_finds_the_exact_value_and_in_reverse_bounds_it(kind):
    rng = np.random.default_rng(1)
    rbm = Rbm.of(random_weights(rng, 10, 40, 0.2 if kind == "gaussian" else 0.5, kind != "binary"))
    rbm = course_rbm(10) if kind == "course" else rbm
    training, exact = rng.random((20, len(rbm.b))), log_partition(rbm)
    forward = likelihood.anneal(rbm, training, steps=600)
    assert abs(forward.log_partition - exact) < 3 * forward.error < 0.5
    v = rbm.sample_visible(forward.ends, Sampler(rng))
    hasty, patient = (likelihood.anneal_in_reverse(rbm, training, v, n) for n in (5, 600))
    assert hasty.mean() > exact + 0.5
    assert patient.mean() == pytest.approx(exact, abs=0.3)


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("persistent", [False, True])
def test_long_chains_give_the_gradient_of_the_likelihood(persistent, gaussian):
    rng = np.random.default_rng(0)
    rbm, v = Rbm.of(random_weights(rng, 3, 4, 0.6, gaussian)), states(4)[[1, 7, 7, 12]]
    batch = np.tile(v, (10_000, 1))
    phases = ContrastiveDivergence(15).phases(
        rbm, batch, Sampler(rng), batch if persistent else None
    )
    for name, exact in likelihood_cost(rbm, v, 0).gradient.items():
        assert np.allclose(phases.gradient()[name] / len(batch), exact, atol=0.02)


def test_samples_follow_the_model():
    rng = np.random.default_rng(0)
    rbm, v = Rbm.of(random_weights(rng, 3, 4)), states(4)
    p = np.exp(-rbm.free_energy(v) - log_partition(rbm))
    assert np.allclose(rbm.sample(5000, 20, rng).mean(0), p @ v, atol=0.01)
