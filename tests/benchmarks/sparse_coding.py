"""Sparse coding: time to SPAMS's objective on held-out patches, and the exercises' floors."""

import math
import statistics
from functools import partial

import numpy as np
from harness import Result, fastest, fastest_peer, timed

import uflviz
from uflviz.methods.sparse_coding.exercise_stage import CodingExercise, TopographicCoding
from uflviz.methods.sparse_coding.model import Dictionary
from uflviz.methods.sparse_coding.priors import L1
from uflviz.methods.sparse_coding.solvers import ADMM_STEPS

LAMBDA, HELD_OUT = 0.2, 3000


def objective(bases, x):
    """The mean of |x - A s|^2 / 2 + lambda |s|, with SPAMS's own exact codes."""
    import spams

    codes = spams.lasso(x.T, D=np.asfortranarray(bases.T), lambda1=LAMBDA).toarray().T
    return (np.square(x - codes @ bases).sum() / 2 + LAMBDA * np.abs(codes).sum()) / len(x)


def race(patch, hidden, seeds):
    import spams

    ours, peers, work, goals, batches = [], [], [], [], []
    for seed in range(seeds):
        options = {"patch": patch, "hidden": hidden, "lambda_": LAMBDA}
        run = uflviz.start("sparse-coding", seed=seed, **options)
        other = uflviz.start("sparse-coding", seed=seed + 100, examples=HELD_OUT, **options)
        x, held_out = run.dataset.train.x, other.dataset.train.x.copy()
        their = {"K": hidden, "lambda1": LAMBDA, "batchsize": 512, "iter": 400, "verbose": False}
        seconds, bases = timed(lambda: spams.trainDL(x.copy().T, **their))  # noqa: B023
        goal = objective(bases.T, held_out)
        # Judged afterwards, so that SPAMS's idle threads do not spin while ours train.
        states = [run.step() for _ in range(121)][5::5]
        good = (s for s in states if objective(s.weights[0]["A"], held_out) <= goal)
        reached = next(good, None)
        ours.append(reached.seconds if reached else math.inf)
        batches.append(reached.iteration if reached else math.inf)
        work.append(batches[-1] * (ADMM_STEPS + 1) * 4 * 512 * hidden * patch**2)
        peers.append(seconds)
        goals.append(goal)
    goal, batch = statistics.median(goals), statistics.median(batches)
    note = f"objective {goal:.4f}, after {batch} batches; median of {seeds}"
    job = f"L1 dictionary, {patch} x {patch} x {hidden}"
    return Result(job, *map(statistics.median, (ours, peers, work)), note)


def job_dictionary():
    yield race(8, 121, 3)
    yield race(11, 170, 1)
    yield race(7, 200, 1)


def job_dictionary_large():
    yield race(16, 400, 1)


def job_coding_exercises():
    """The floor counts the products of a Gram matrix: one a step, and two more for groups."""
    for name, products in (
        ("sparse-coding", CodingExercise.code_steps),
        ("topographic-coding", 3 * TopographicCoding.code_steps),
    ):
        seconds = [uflviz.train(name, preset="exercise").state.seconds for _ in range(3)]
        flops = 200 * products * 2 * 2000 * 121**2
        yield Result(f"{name}, `exercise`", statistics.median(seconds), None, flops, "median of 3")


def mean_cost(codes, bases, x):
    return (np.square(x - codes @ bases).sum(dtype=float) / 2 + LAMBDA * np.abs(codes).sum()) / len(
        x
    )


def encoding_rows(patch, hidden, count):
    import spams
    from sklearn.decomposition import sparse_encode

    run = uflviz.train("sparse-coding", patch=patch, hidden=hidden, examples=count, iterations=100)
    x, A = np.array(run.dataset.train.x), run.filters.reshape(hidden, -1)
    D, size = np.asfortranarray(A.T), f"{count:,} patches, {patch} x {patch} x {hidden}"
    ours, codes = fastest(lambda: run.encode(x, prepared=True))
    positive = Dictionary(A, L1(LAMBDA, non_negative=True))
    for job, (seconds, S), options in (
        ("encode", (ours, codes), {}),
        ("non-negative encode", fastest(lambda: positive.encode(x)), {"pos": True}),
    ):
        peer, exact = fastest(partial(spams.lasso, x.T, D=D, lambda1=LAMBDA, **options), 2)
        excess = mean_cost(S, A, x) / mean_cost(exact.T.toarray(), A, x) - 1
        yield Result(
            f"{job}, {size}", seconds, peer, note=f"`spams.lasso`; objective {excess:+.0e}"
        )

    few = x[: count // 50]
    peer = fastest_peer(lambda: sparse_encode(few, A, algorithm="lasso_cd", alpha=LAMBDA), 1)[0]
    yield Result(f"encode, {size}", ours, 50 * peer, note="`sparse_encode`, from a fiftieth")
    ours, codes = fastest(lambda: run.encode(x, prepared=True, bases=10))
    peer, theirs = fastest(lambda: spams.omp(x.T, D, L=10, eps=0.0), 2)  # without eps it may stop
    errors = [np.mean((S @ A - x) ** 2) for S in (codes, theirs.T)]
    note = "`spams.omp`; squared error {:.5f} against {:.5f}".format(*errors)
    yield Result(f"matching pursuit of 10 bases, {size}", ours, peer, note=note)
    peer = fastest_peer(lambda: sparse_encode(few, A, algorithm="omp", n_nonzero_coefs=10), 1)[0]
    note = "`sparse_encode`, from a fiftieth"
    yield Result(f"matching pursuit of 10 bases, {size}", ours, 50 * peer, note=note)


def job_encode():
    yield from encoding_rows(8, 121, 100_000)
    yield from encoding_rows(16, 400, 5_000)


def scikit_learn_race(patch, hidden, batches):
    from sklearn.decomposition import MiniBatchDictionaryLearning

    options = {"patch": patch, "hidden": hidden, "lambda_": LAMBDA}
    run = uflviz.start("sparse-coding", examples=512 * batches, **options)
    held_out = np.array(
        uflviz.start("sparse-coding", seed=9, examples=1000, **options).dataset.train.x
    )
    peer = MiniBatchDictionaryLearning(
        hidden, alpha=LAMBDA, batch_size=512, max_iter=1, fit_algorithm="cd", random_state=0
    )
    seconds = fastest_peer(lambda: peer.fit(np.array(run.dataset.train.x)), 1)[0]
    goal, states = objective(peer.components_, held_out), [run.step() for _ in range(61)][4::4]
    good = (s.seconds for s in states if objective(s.weights[0]["A"], held_out) <= goal)
    note = f"`MiniBatchDictionaryLearning`, {batches} batches; objective {goal:.4f}"
    job = f"L1 dictionary, {patch} x {patch} x {hidden}"
    return Result(job, next(good, math.inf), seconds, note=note)


def job_dictionary_scikit_learn():
    yield scikit_learn_race(8, 121, 20)
    yield scikit_learn_race(16, 400, 6)
