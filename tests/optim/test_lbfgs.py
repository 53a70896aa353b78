import numpy as np
import pytest
import scipy.optimize
from threadpoolctl import threadpool_info

from uflviz import blocks, progress
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem, compare_gradients
from uflviz.optim.lbfgs import lbfgs
from uflviz.optim.line_search import CURVATURE, SUFFICIENT_DECREASE, Trial, strong_wolfe
from uflviz.optim.stop import Stop


def objective(value, gradient):
    return lambda at: Cost({"f": float(value(at["x"]))}, {"x": gradient(at["x"])})


ROSENBROCK = objective(scipy.optimize.rosen, scipy.optimize.rosen_der)


def quadratic(seed, condition):
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.standard_normal((30, 30))).Q
    A, b = axes * np.geomspace(1, condition, 30) @ axes.T, rng.standard_normal(30)
    return A, b, objective(lambda x: x @ A @ x / 2 - b @ x, lambda x: A @ x - b)


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_what_scipy_finds_in_about_as_many_iterations(seed):
    start = np.random.default_rng(seed).uniform(0, 2, 12)
    options = {"maxcor": 20, "ftol": 0, "gtol": 1e-9}
    theirs = scipy.optimize.minimize(
        scipy.optimize.rosen, start, (), "L-BFGS-B", scipy.optimize.rosen_der, options=options
    )
    points = list(lbfgs(ROSENBROCK, {"x": start}, int(1.3 * theirs.nit)))
    np.testing.assert_allclose(points[-1].weights["x"], theirs.x, atol=1e-6)
    assert (np.diff([point.cost.total for point in points]) <= 0).all()


def test_an_exact_preconditioner_solves_a_quadratic_at_once():
    A, b, cost = quadratic(0, 1e6)

    def exact(weights):
        return lambda gradient: {"x": np.linalg.solve(A, gradient["x"])}

    points = list(lbfgs(cost, {"x": np.zeros(30)}, 50, preconditioner=exact))
    assert len(points) <= 4
    assert points[-1].stop is Stop.CONVERGED
    np.testing.assert_allclose(points[-1].weights["x"], np.linalg.solve(A, b), atol=1e-8)


def test_only_the_last_point_says_why_it_stopped():
    stops = [point.stop for point in lbfgs(ROSENBROCK, {"x": np.zeros(5)}, 3)]
    assert stops == [None, None, Stop.BUDGET]
    assert list(lbfgs(quadratic(1, 10)[2], {"x": np.zeros(30)}, 500))[-1].stop is Stop.CONVERGED


def test_a_wrong_gradient_is_no_progress():
    wrong = objective(lambda x: 1 + x @ x, lambda x: -x)
    assert [point.stop for point in lbfgs(wrong, {"x": np.ones(3)}, 9)] == [Stop.NO_PROGRESS]


def test_cancelling_keeps_the_last_point():
    seen = []

    def cost(at):
        if len(seen) == 2:
            control.cancel()
        progress.check()
        return ROSENBROCK(at)

    with progress.controlled_by(progress.Control()) as control:
        seen.extend(lbfgs(cost, {"x": np.zeros(5)}, 100))
    assert seen[-1].stop is Stop.CANCELLED
    assert seen[-1].cost.total == seen[1].cost.total


def test_it_backs_away_from_a_cost_that_is_not_finite():
    barrier = objective(lambda x: (50 * x - np.log(x)).sum(), lambda x: 50 - 1 / x)
    last = list(lbfgs(barrier, {"x": np.full(3, 0.5)}, 100))[-1]
    assert last.stop is Stop.CONVERGED
    np.testing.assert_allclose(last.weights["x"], 0.02, rtol=1e-5)


@pytest.mark.parametrize("start", [0.0, 1.0])
def test_a_run_that_ends_against_nan_is_no_success(start):
    cliff = objective(lambda x: np.nan if x[0] > 0.5 else 9 - x[0], lambda x: -np.ones(1))
    assert list(lbfgs(cliff, {"x": np.array([start])}, 200))[-1].stop is Stop.NOT_FINITE


@pytest.mark.parametrize("seed", range(20))
def test_the_line_search_meets_both_conditions(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, 4)
    d = -scipy.optimize.rosen_der(x)

    def along(t):
        return Trial(t, scipy.optimize.rosen(x + t * d), scipy.optimize.rosen_der(x + t * d) @ d, t)

    start = along(0.0)
    found = strong_wolfe(along, start, 10 ** rng.uniform(-8, 1), 1e-14)
    assert found.value <= start.value + SUFFICIENT_DECREASE * found.step * start.slope
    assert abs(found.slope) <= -CURVATURE * start.slope


def test_the_gradient_check_passes_the_exercises_self_test_and_fails_a_bug():
    def check(slip):
        cost = objective(
            lambda x: x[0] ** 2 + 3 * x[0] * x[1],
            lambda x: np.array([2 * x[0] + 3 * x[1], 3 * x[0] + slip]),
        )
        return compare_gradients(Problem("quadratic", cost, {"x": np.array([4.0, 10.0])}))

    np.testing.assert_allclose(check(0).numerical, [38, 12])
    assert check(0).passed
    assert not check(1e-5).passed


def test_blocks_nest_and_a_failure_leaves_no_block_running():
    def row_sums(row):
        return sum(blocks.map_blocks(lambda column: row * column, range(5)))

    assert list(blocks.map_blocks(row_sums, range(40))) == [10 * row for row in range(40)]
    running = set()

    def fails_once(block):
        if block == 1:
            raise ZeroDivisionError
        running.add(block)
        np.ones(500_000).sum()
        running.remove(block)

    for _ in range(20):
        with pytest.raises(ZeroDivisionError):
            list(blocks.map_blocks(fails_once, range(8)))
        assert not running


def test_sums_do_not_depend_on_the_number_of_threads(monkeypatch):
    x = np.random.default_rng(0).standard_normal((40_000, 200), np.float32)
    before, sums = threadpool_info(), []
    for threads in (1, 2, 5):
        monkeypatch.setattr(blocks, "thread_count", lambda threads=threads: threads)
        total = blocks.sum_blocks(lambda r: {"s": x[r, :9].T @ x[r]}, blocks.split_rows(*x.shape))
        sums.append(total["s"].tobytes())
    assert len(set(sums)) == 1
    assert threadpool_info() == before
