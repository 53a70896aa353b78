import numpy as np
import pytest
import scipy.optimize

import uflviz
from uflviz.methods.autoencoder.model import Autoencoder, sparse_cost
from uflviz.optim.cost import pack, unpack

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 10))]


@pytest.fixture(scope="module")
def trained():
    return uflviz.train("sparse-autoencoder")


def test_the_cost_and_gradient_match_matlab(reference):
    case = reference("sparse_autoencoder")
    net = Autoencoder(*(case[name] for name in ("W1", "W2", "b1", "b2")))
    cost = sparse_cost(net, case["X"].T, *(float(case[k]) for k in ("lambda", "rho", "beta")))
    assert cost.total == pytest.approx(case["cost"], rel=0, abs=1e-10)
    for name, gradient in cost.gradient.items():
        np.testing.assert_allclose(gradient, case[f"d{name}"], rtol=0, atol=1e-10)


def test_the_reported_cost_is_the_formula_on_all_patches(trained):
    w, x = trained.state.weights[0], trained.dataset.train.x.astype(np.float64)
    h = 1 / (1 + np.exp(-(x @ w["W1"].T + w["b1"])))
    y, p = 1 / (1 + np.exp(-(h @ w["W2"].T + w["b2"]))), h.mean(0)
    divergence = 0.01 * np.log(0.01 / p) + 0.99 * np.log(0.99 / (1 - p))
    decay = 1e-4 / 2 * (np.sum(w["W1"] ** 2) + np.sum(w["W2"] ** 2))
    cost = np.sum((y - x) ** 2) / (2 * len(x)) + decay + 3 * divergence.sum()
    assert trained.results()["cost"] == pytest.approx(cost, rel=1e-6)
    np.testing.assert_allclose(trained.encode(x[:9]), h[:9], atol=1e-6)
    np.testing.assert_allclose(trained.reconstruct(x[:9]), y[:9], atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("data", [None, "IMAGES.mat"])
def test_the_defaults_learn_edges(data, seed, course_file):
    run = uflviz.train("sparse-autoencoder", data=data and course_file(data), seed=seed)
    assert run.results()["edge_detectors"] >= 24


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_it_ends_as_low_as_scipy_with_100_pairs(seed, course_file):
    run = uflviz.start("sparse-autoencoder", data=course_file("IMAGES.mat"), seed=seed)
    start = {name: w.astype(np.float64) for name, w in run.step().weights[0].items()}
    x = run.dataset.train.x.astype(np.float64)

    def cost(theta):
        found = sparse_cost(Autoencoder(**unpack(theta, start)), x, 1e-4, 0.01, 3.0)
        return found.total, pack(found.gradient, start)

    options = {"maxcor": 100, "maxiter": 400}
    theirs = scipy.optimize.minimize(
        cost, pack(start, start), (), "L-BFGS-B", True, options=options
    )
    assert run.train().results()["cost"] <= 1.002 * theirs.fun


@pytest.mark.parametrize(
    "way_back", [[1e-4], np.geomspace(1, 1e-4, 9), np.geomspace(1, 1e-4, 80)], ids=len
)
def test_edges_return_when_lambda_is_dragged_back(trained, way_back):
    run = trained.copy()
    run.steer(lambda_=1)
    assert run.train().results()["dead_units"] == 25
    for value in way_back:
        run.steer(lambda_=value)
        run.step()
    assert run.train().results()["edge_detectors"] >= 24


@pytest.mark.parametrize(
    "excursion", [{"beta": 0}, {"beta": 100}, {"lambda": 0}, {"rho": 0.5}, {"rho": 0.001}], ids=str
)
def test_edges_return_after_any_other_excursion(trained, excursion):
    run = trained.copy()
    run.steer(**excursion)
    run.train(until=run.state.step + 60)
    run.steer(**{name: trained.settings.values[name] for name in excursion})
    assert run.train().results()["edge_detectors"] >= 23


def test_a_run_that_nobody_steers_leaves_its_dead_alone():
    run = uflviz.train("sparse-autoencoder", lambda_=1, examples=1000)
    run.resume()
    assert run.step() and run.results()["dead_units"] == 25
