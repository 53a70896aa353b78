"""Sparse coding: time to SPAMS's objective on held-out patches, and the exercises' floors."""

import math
import statistics

import numpy as np
from harness import Result, timed

import uflviz
from uflviz.methods.sparse_coding.exercise_stage import CodingExercise, TopographicCoding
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
