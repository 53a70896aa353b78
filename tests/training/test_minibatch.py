"""The mini-batch driver and the revival of units, against the rules written out plainly."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from uflviz.layers.centring import Centre
from uflviz.methods.shared.revival import revived
from uflviz.optim.updates import Adam, Sgd, flush_tiny_in_place
from uflviz.training.batches import batch_rows
from uflviz.training.minibatch import Estimate, Rule, minibatch_steps
from uflviz.training.stage import Task

X = np.random.default_rng(0).random((30, 4))
START = {"W": np.random.default_rng(1).normal(size=(3, 4)), "b": np.zeros(3), "c": np.zeros(4)}


def task_of(iterations, weights=START):
    return Task(None, X, None, None, (0, 0), weights, budget=range(iterations))


def in_order(task, size):
    return (np.arange(i * size, (i + 1) * size) % 30 for i in itertools.count(task.iteration))


def tied_gradient(weights, x, mu=0, nu=0):
    """Of half the squared error of h = tanh(W (x - mu) + b), y = W' (h - nu) + c."""
    h = np.tanh((x - mu) @ weights["W"].T + weights["b"])
    dy = ((h - nu) @ weights["W"] + weights["c"] - x) / len(x)
    dz = dy @ weights["W"].T * (1 - h * h)
    return {"W": dz.T @ (x - mu) + (h - nu).T @ dy, "b": dz.sum(0), "c": dy.sum(0)}


def plain(weights, batch):
    return Estimate(tied_gradient(weights, X[batch.rows]))


def last(*arguments):
    return list(minibatch_steps(*arguments, work=1))[-1]


def test_momentum_follows_the_rule_to_the_bit():
    w, U = dict(START), dict.fromkeys(START, 0)
    for rows in itertools.islice(in_order(task_of(0), 7), 120):
        for name, g in tied_gradient(w, X[rows]).items():
            U[name] = 0.9 * U[name] + g
            w[name] = w[name] - 0.05 * U[name]
    found = last(task_of(120), plain, Rule(Sgd(0.9), 0.05, 7, order=in_order))
    for name in w:
        np.testing.assert_array_equal(found.weights[name], w[name])


def test_adam_follows_the_paper_with_a_falling_rate():
    w, m, v = dict(START), dict.fromkeys(START, 0), dict.fromkeys(START, 0)
    for t, rows in enumerate(itertools.islice(in_order(task_of(0), 7), 20), 1):
        for name, g in tied_gradient(w, X[rows]).items():
            m[name], v[name] = 0.9 * m[name] + 0.1 * g, 0.999 * v[name] + 0.001 * g * g
            step = m[name] / (1 - 0.9**t) / (np.sqrt(v[name] / (1 - 0.999**t)) + 1e-8)
            w[name] = w[name] - 0.05 * (21 - t) / 20 * step
    found = last(task_of(20), plain, Rule(Adam(), 0.05, 7, True, in_order))
    for name in w:
        np.testing.assert_allclose(found.weights[name], w[name], rtol=1e-9)


@pytest.mark.parametrize("optimiser", [Sgd(0.9), Adam()])
def test_centring_equals_training_the_centred_model(optimiser):
    mu, nu, rule = X.mean(0), np.array([0.2, -0.4, 0.7]), Rule(optimiser, 0.02, 10)
    centres = Centre("W", "b", mu), Centre("W", "c", nu, transposed=True)

    def shifted(w, sign):
        return {**w, "b": w["b"] + sign * w["W"] @ mu, "c": w["c"] + sign * nu @ w["W"]}

    found = last(task_of(30), lambda w, batch: replace(plain(w, batch), centres=centres), rule)
    centred = last(
        task_of(30, shifted(START, 1)),
        lambda w, batch: Estimate(tied_gradient(w, X[batch.rows], mu, nu)),
        rule,
    )
    for name, w in shifted(centred.weights, -1).items():
        np.testing.assert_allclose(found.weights[name], w, atol=1e-9)


def noisy(weights, batch):
    chains = batch.carried.get("chains", 0) / 2 + batch.rng.random((7, 4), np.float32)
    x = (X[batch.rows] + chains).astype(np.float32)
    centres = [Centre("W", "b", x.mean(0))]
    return Estimate(tied_gradient(weights, x), {"x": x.sum()}, centres, {"chains": chains})


@pytest.mark.parametrize("optimiser", [Sgd(0.9), Adam()])
def test_going_on_from_any_step_equals_not_stopping(optimiser):
    task = task_of(160, {name: w.astype(np.float32) for name, w in START.items()})
    rule = Rule(optimiser, 0.01, 7, falling=True)
    updates = list(minibatch_steps(task, noisy, rule, 1))
    for index in (0, 1, 17, len(updates) - 2):
        at, done = updates[index], sum(update.iterations for update in updates[: index + 1])
        there = replace(
            task, weights=at.weights, optimiser_state=at.optimiser_state, iteration=done
        )
        np.testing.assert_equal(vars(last(there, noisy, rule)), vars(updates[-1]))


def test_a_new_budget_resets_momentum_and_keeps_what_is_carried():
    rule = Rule(Sgd(0.9), 0.01, 7)
    end = last(task_of(5), noisy, rule)
    again = replace(task_of(0, end.weights), iteration=5, budget=range(5, 9))
    whole, chains, nothing = (
        last(replace(again, optimiser_state=state), noisy, rule).weights["W"]
        for state in (end.optimiser_state, {"chains": end.optimiser_state["chains"]}, {})
    )
    assert np.array_equal(whole, chains) and not np.array_equal(whole, nothing)


def test_revival_replaces_only_dead_and_saturated_units():
    weights = {"W": np.ones((4, 2)) * [[1], [0], [1], [1]], "V": np.ones((2, 4)), "c": np.ones(2)}
    fresh = {name: np.full_like(w, 7) for name, w in weights.items()}
    saturated, axes = np.arange(4) == 3, {"W": 0, "V": 1}
    mended = revived(weights, fresh, axes, saturated, tolerated=0.25)
    assert mended["W"].T.tolist() == mended["V"].tolist() == [[1, 7, 1, 7]] * 2
    assert mended["c"].tolist() == [1, 1]
    assert revived(weights, fresh, axes, saturated, tolerated=0.2) is fresh


def test_only_tiny_numbers_are_flushed():
    numbers = np.array([1e-40, -1e-25, 1e-3, -2.0], np.float32)
    flush_tiny_in_place(numbers)
    assert np.array_equal(numbers, np.float32([0, 0, 1e-3, -2]))


def test_batches_that_do_not_divide_the_data_still_cover_each_epoch():
    def rows(first, count):
        task = Task(None, np.zeros((10, 1)), None, None, (0, 0), iteration=first)
        return np.concatenate(list(itertools.islice(batch_rows(task, 4), count)))

    epochs = rows(0, 5).reshape(2, 10)
    assert (np.sort(epochs) == np.arange(10)).all()
    assert not np.array_equal(*epochs)
    assert np.array_equal(rows(3, 2), rows(0, 5)[12:])


def test_nesterov_momentum_and_gains_follow_their_rules():
    w, U, gains = dict(START), dict.fromkeys(START, 0), {"W": np.array([1, 2, 0.5, 0])}
    for rows in itertools.islice(in_order(task_of(0), 7), 20):
        for name, g in tied_gradient(w, X[rows]).items():
            U[name] = 0.9 * U[name] + g
            w[name] = w[name] - 0.05 * gains.get(name, 1) * (g + 0.9 * U[name])
    found = last(task_of(20), plain, Rule(Sgd(0.9, True), 0.05, 7, order=in_order, gains=gains))
    for name in w:
        np.testing.assert_allclose(found.weights[name], w[name], rtol=1e-9)
