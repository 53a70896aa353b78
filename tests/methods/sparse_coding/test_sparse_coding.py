import itertools

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.optimize import minimize
from sklearn.decomposition import sparse_encode
from small_runs import small_run

import uflviz
from uflviz import blocks
from uflviz.analysis.units import Census, dead_units
from uflviz.errors import InputError
from uflviz.methods.sparse_coding.exercise_stage import neighbour_agreement
from uflviz.methods.sparse_coding.model import (
    Dictionary,
    best_bases,
    exercise_cost,
    exercise_prior,
    unit_rows,
)
from uflviz.methods.sparse_coding.model import cost as code_cost
from uflviz.methods.sparse_coding.priors import L1, Cauchy, SmoothedL1, torus_groups
from uflviz.methods.sparse_coding.solvers import ConjugateGradients, training_solver

CODING = [
    ("sparse-coding", "l1"),
    ("sparse-coding", "cauchy"),
    ("sparse-coding", "exercise"),
    ("topographic-coding", "exercise"),
]
SMOOTH = [Cauchy(0.05, 0.1), SmoothedL1(0.05, 1e-5), SmoothedL1(0.05, 1e-5, torus_groups(4, 2))]


def problem(bases, pixels, patches=6):
    rng = np.random.default_rng(0)
    A = unit_rows(rng.standard_normal((bases, pixels), np.float32))
    return A, rng.standard_normal((patches, pixels), np.float32) / 2


@pytest.mark.parametrize("name", ["sparse_coding", "topographic_coding"])
def test_the_exercise_matches_matlab(reference, name):
    case = reference(name)
    A, S, x, gamma = case["A"].T, case["S"].T, case["X"].T, float(case["gamma"])
    V = torus_groups(4, 3).astype(float) if name == "topographic_coding" else None
    assert np.array_equal(np.eye(16) if V is None else V, case["V"])
    prior = exercise_prior(float(case["lambda"]), len(x), float(case["epsilon"]), V)
    cost = exercise_cost(A, S, x, prior, gamma)
    best = best_bases(S.T @ S, S.T @ x, gamma, len(x))
    found = {"cost": cost.total, "dA": cost.gradient["A"].T, "dS": cost.gradient["S"].T}
    for key, value in (found | {"best_A": best.T}).items():
        np.testing.assert_allclose(value, case[key], rtol=0, atol=1e-10)


def test_groups_are_windows_of_the_mosaic():
    for group in torus_groups(5, 2).reshape(-1, 5, 5):
        shifts = itertools.product(range(5), repeat=2)
        assert group.sum() == 4
        assert any(np.roll(group, shift, (0, 1))[:2, :2].all() for shift in shifts)


@pytest.mark.parametrize(("bases", "pixels"), [(6, 4), (4, 7)])
@pytest.mark.parametrize("weight", [0.01, 0.2, 1.0])
def test_l1_codes_are_the_best_of_all_sign_patterns(bases, pixels, weight):
    A, x = problem(bases, pixels)
    candidates = []
    for signs in map(np.array, itertools.product((-1, 0, 1), repeat=bases)):
        S, on = np.zeros((len(x), bases)), signs != 0
        if on.sum() <= pixels:
            S[:, on] = np.linalg.solve(A[on] @ A[on].T, (x @ A[on].T - weight * signs[on]).T).T
            candidates.append(S)

    def costs(S):
        return np.square(x - S @ A).sum(-1) / 2 + weight * np.abs(S).sum(-1)

    found = costs(Dictionary(A, L1(weight)).encode(x))
    np.testing.assert_allclose(found, costs(np.array(candidates)).min(0), rtol=1e-4)


@pytest.mark.parametrize("prior", SMOOTH)
def test_scipy_cannot_improve_smooth_codes(prior):
    A, x = problem(16, 9)
    S = Dictionary(A, prior).encode(x).astype(float)

    def cost(flat):
        found = code_cost(A, flat.reshape(S.shape), x, prior)
        return found.total, found.gradient["S"].ravel()

    best = minimize(cost, S.ravel(), jac=True, method="BFGS", options={"gtol": 1e-9}).fun
    assert cost(S)[0] == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("prior", SMOOTH)
@pytest.mark.parametrize("joint", [False, True])
def test_every_conjugate_step_lowers_the_cost(prior, joint):
    A, x = (array.astype(float) for array in problem(16, 9))
    solver = ConjugateGradients(A, prior, joint)
    costs = [
        code_cost(A, solver.descend(x, np.zeros((6, 16)), steps), x, prior).total
        for steps in range(12)
    ]
    assert (np.diff(costs) < 0).all()


@pytest.mark.parametrize("prior", [L1(0.2), L1(0.2, non_negative=True), *SMOOTH])
def test_codes_do_not_depend_on_the_other_patches(prior):
    A, x = problem(16, 9, 40)
    x[0], x[1], model = 0, 1000 * x[1], Dictionary(A, prior)
    together = model.encode(x)
    assert not together[0].any()
    alone = np.vstack([model.encode(row[None]) for row in x[2:]])
    np.testing.assert_allclose(together[2:], alone, atol=1e-5)
    assert model.encode(x[:0]).shape == (0, 16)


@pytest.mark.parametrize("weight", [0.01, 0.2])
def test_non_negative_codes_are_as_good_as_scipys(weight):
    A, x = problem(16, 9)
    prior = L1(weight, non_negative=True)
    S = Dictionary(A, prior).encode(x)

    def cost(flat):
        residual = x - flat.reshape(S.shape) @ A
        return np.square(residual).sum() / 2 + weight * flat.sum(), (
            weight - residual @ A.T
        ).ravel()

    best = minimize(cost, np.zeros(S.size), jac=True, bounds=[(0, None)] * S.size, tol=1e-12).fun
    assert S.min() == 0
    assert cost(S.ravel())[0] == pytest.approx(best, rel=1e-4)


def test_non_negative_coding_finds_planted_bases_with_their_signs():
    rng = np.random.default_rng(1)
    planted = unit_rows(rng.standard_normal((12, 16)))
    x = rng.exponential(size=(3000, 12)) * (rng.random((3000, 12)) < 0.15) @ planted
    options = {"hidden": 16, "iterations": 100, "non_negative": True}
    run = uflviz.train("sparse-coding", data=x.reshape(-1, 4, 4), as_is=True, **options)
    assert (planted @ run.filters.reshape(16, 16).T).max(1).min() > 0.97
    assert run.encode(run.dataset.train.x[:100]).min() == 0


@pytest.mark.parametrize("scale", [1, 1000])
def test_planted_bases_are_found_at_any_scale(scale):
    rng = np.random.default_rng(1)
    planted = unit_rows(rng.standard_normal((24, 16)))
    x = rng.standard_normal((5000, 24)) * (rng.random((5000, 24)) < 0.1) @ planted * scale
    options = {"hidden": 30, "iterations": 200, "lambda_": 0.2 * scale}
    run = uflviz.train("sparse-coding", data=x.reshape(-1, 4, 4), as_is=True, **options)
    bases = run.filters.reshape(30, 16)
    np.testing.assert_allclose(np.linalg.norm(bases, axis=1), 1, atol=1e-5)
    assert np.abs(planted @ bases.T).max(1).min() > 0.97


def test_six_steps_nearly_solve_a_crowded_dictionary():
    A, x = problem(200, 16, 50)
    prior = L1(0.2)
    rough, exact = training_solver(A, prior, x).approximate(x), Dictionary(A, prior).encode(x)
    assert code_cost(A, rough, x, prior).total < 1.15 * code_cost(A, exact, x, prior).total


def test_unused_bases_are_replaced():
    """Random bases hardly touch data that lives in four of 100 pixels."""
    x = np.zeros((2000, 10, 10))
    x[:, :2, :2] = np.random.default_rng(0).standard_normal((2000, 2, 2))
    run = uflviz.train("sparse-coding", data=x, as_is=True, hidden=20, iterations=150, lambda_=1)
    assert np.square(run.filters[:, :2, :2]).sum((1, 2)).min() > 0.9


@pytest.mark.parametrize(("name", "preset"), CODING)
def test_neither_a_break_nor_threads_change_the_result(name, preset, tmp_path, monkeypatch):
    options = {"hidden": 64, "batch": 300, "examples": 700}
    whole = small_run(name, preset, **options).train()
    other = 3 if blocks.thread_count() == 1 else 1
    monkeypatch.setattr(blocks, "thread_count", lambda: other)
    broken = small_run(name, preset, **options)
    for _ in range(4):
        broken.step()
    broken.save(tmp_path / "run.npz")
    resumed = uflviz.load(tmp_path / "run.npz").train()
    assert np.array_equal(resumed.filters, whole.filters)
    assert resumed.state.metrics == whole.state.metrics


@pytest.mark.parametrize(("name", "preset"), CODING)
def test_a_lambda_that_silences_the_codes_is_said_and_undone(name, preset):
    run = small_run(name, preset, iterations=30, batch=300).train()
    usual, before = run.settings.values["lambda"], run.results()
    run.steer(lambda_=1e4 * usual)
    assert "Lower λ" in run.train().state.notice
    assert not dead_units(run.filters).all()  # the bases wait, although no code uses them
    assert run.report("codes").caption
    run.steer(lambda_=usual)
    after = run.train().results()
    assert not run.state.notice
    assert after["dead_units"] == 0
    assert after["variance_explained"] > 0.8 * before["variance_explained"]


@pytest.mark.parametrize("name", ["sparse-coding", "topographic-coding"])
def test_the_exercise_recovers_from_heavy_decay(name):
    run = small_run(name, "exercise", hidden=36, iterations=20, batch=300).train()
    before = run.results()["variance_explained"]
    for gamma in (100, 0.01):
        run.steer(gamma=gamma)
        run.train()
    assert run.results()["variance_explained"] > 0.9 * before


def test_a_higher_lambda_keeps_the_exercises_codes_solved():
    run = small_run("sparse-coding", "exercise", hidden=121, iterations=15, batch=300, lambda_=3e-4)
    results, x = run.train().results(), run.dataset.train.x
    assert results["cost"] < np.square(x).sum(1).mean()
    assert results["dead_units"] == 0


def test_the_batch_size_does_not_change_the_exercises_model():
    priors = {small_run(*CODING[2], batch=m).train().scene().model.prior for m in (20, 200)}
    assert priors == {SmoothedL1(2000 * 5e-5 / 2, 1e-5)}


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("topographic-coding", {"hidden": 120}, "Try 100 or 121"),
        ("topographic-coding", {"hidden": 16, "group": 5}, "--group 4 or less"),
        ("sparse-coding", {"preset": "cauchy", "non_negative": True}, "need the L1 penalty"),
        ("sparse-coding", {"lambda_": 0}, "above 0"),
        ("sparse-coding", {"penalty": "smoothed-l1"}, "l1, cauchy"),
    ],
)
def test_bad_settings_are_refused(name, options, advice):
    with pytest.raises(InputError, match=advice):
        small_run(name, **options)


def test_matlab_gets_bases_in_columns(tmp_path):
    run = small_run("topographic-coding", hidden=16).train()
    run.export(tmp_path / "run.mat")
    saved = loadmat(tmp_path / "run.mat")
    assert np.array_equal(saved["weightMatrix"][:, 5].reshape(8, 8, order="F"), run.filters[5])
    assert np.array_equal(saved["groupMatrix"], run.scene().model.groups)


def test_the_histogram_draws_densities():
    run = small_run("sparse-coding", hidden=64, iterations=20).train()
    codes, prior, gaussian = run.report("codes").rows[0][0].series
    assert codes.y.sum() * np.diff(codes.x).min() == pytest.approx(1, abs=0.01)
    for curve in (prior, gaussian):
        assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)
    x = run.dataset.train.x
    noise = np.mean(np.square(x - run.reconstruct(x)))
    slope = np.polyfit(np.abs(prior.x), np.log(prior.y), 1)[0]
    assert slope == pytest.approx(-0.2 / noise, rel=1e-3)


def test_neighbour_agreement_of_known_maps():
    ys, xs = np.indices((8, 8)) - 3.5
    upright = np.exp(-(xs**2 + ys**2) / 8) * np.sin(1.5 * xs)
    chequered = [upright.T if (row + column) % 2 else upright for row, column in np.ndindex(4, 4)]
    assert neighbour_agreement(Census.of(np.array([upright] * 16))) == pytest.approx(1, abs=0.01)
    assert neighbour_agreement(Census.of(np.array(chequered))) == pytest.approx(-1, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["l1", "cauchy"])
def test_the_bundled_photos_give_edges(preset):
    assert uflviz.train("sparse-coding", preset=preset).results()["edge_detectors"] >= 0.9 * 121


@pytest.mark.slow
def test_the_exercise_finds_living_edges(course_file):
    run = uflviz.train("sparse-coding", preset="exercise", data=course_file("IMAGES.mat"))
    assert run.results()["edge_detectors"] >= 0.9 * 121


@pytest.mark.slow
def test_the_topographic_exercise_finds_a_map(course_file):
    results = uflviz.train("topographic-coding", data=course_file("IMAGES.mat")).results()
    assert results["edge_detectors"] >= 0.9 * 121
    assert results["neighbour_agreement"] >= 0.6


def alike_signals(count):
    """Return signals that are nearly multiples of one curve."""
    rng = np.random.default_rng(0)
    return np.hanning(20) * rng.normal(0, 1, (count, 1)) + rng.normal(0, 0.05, (count, 20))


def test_l1_codes_are_accurate_for_nearly_parallel_bases():
    x = alike_signals(80).astype(np.float32)
    A, x = unit_rows(x[:60]), x[60:]
    exact = sparse_encode(x.astype(float), A.astype(float), algorithm="lasso_lars", alpha=0.2)
    found, best = (
        code_cost(A, S, x, L1(0.2)).total for S in (Dictionary(A, L1(0.2)).encode(x), exact)
    )
    assert found == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("name", ["sparse-coding", "topographic-coding"])
def test_the_exercise_learns_signals_that_are_alike(name):
    run = small_run(name, "exercise", data=alike_signals(300), hidden=121, iterations=20).train()
    assert run.results()["variance_explained"] > 0.85
    assert not run.state.notice


def test_inverted_offset_and_standardised_copies_end_alike():
    x = np.random.default_rng(0).laplace(size=(300, 5, 6))
    for name in ("sparse-coding", "topographic-coding", "pca"):
        copies = (9 * x, 255 - 9 * x, 9 * x + 1000, (x - x.mean()) / x.std())
        costs = [small_run(name, data=y, patch=0).train().results()["cost"] for y in copies]
        np.testing.assert_allclose(costs, costs[0], rtol=0.01)


@pytest.mark.parametrize("name", ["sparse-coding", "topographic-coding", "pca"])
def test_any_dictionary_codes_by_matching_pursuit(name):
    run = small_run(name, hidden=15 if name == "pca" else 64, patch=4).train()
    x = run.dataset.train.x[:50]
    x = x - x.mean(1, keepdims=True)
    three = run.encode(x, prepared=True, bases=3)
    assert np.count_nonzero(three, axis=1).max() == 3
    residuals = [
        np.square(x - run.decode(codes, prepared=True).reshape(x.shape)).sum(1)
        for codes in (three, run.encode(x, prepared=True, tolerance=0.01))
    ]
    assert residuals[1].max() <= 0.01 < residuals[0].max()


def test_matching_pursuit_refuses_what_it_cannot_do():
    for name, options, words in (
        ("sparse-coding", {"bases": 0}, "bases must be"),
        ("sparse-coding", {"tolerance": -1}, "tolerance must be"),
        ("sparse-autoencoder", {"bases": 2}, "needs a dictionary"),
    ):
        run = small_run(name).train()
        with pytest.raises(InputError, match=words):
            run.encode(run.dataset.train.x[:2], **options)
