"""The sparse autoencoder: time to the cost that PyTorch's L-BFGS has after 400 iterations."""

import math
import statistics

import torch
import torch_lbfgs
from harness import Result, timed

import uflviz


def race(job, seeds, **options):
    ours, peers, work, costs = [], [], [], []
    for seed in range(seeds):
        run = uflviz.start("sparse-autoencoder", seed=seed, **options)
        x = torch.from_numpy(run.dataset.train.x.copy())
        hidden, *penalties = (run.settings.values[k] for k in ("hidden", "rho", "lambda", "beta"))
        torch.manual_seed(seed)
        torch_lbfgs.sparse_autoencoder(x, hidden, *penalties, iterations=2)  # warms it up
        seconds, (cost, _) = timed(lambda: torch_lbfgs.sparse_autoencoder(x, hidden, *penalties))  # noqa: B023
        reached, rows = math.inf, 0
        for state in run.steps():
            rows += state.metrics["sample"]
            if state.metrics["sample"] == len(x) and state.metrics["cost"] <= cost:
                reached = state.seconds
                break
        ours.append(reached)
        peers.append(seconds)
        costs.append(cost)
        work.append(5 * 2 * rows * x.shape[1] * hidden)  # five products an iteration
    note = f"cost {statistics.median(costs):.4f}; median of {seeds}"
    return Result(job, *map(statistics.median, (ours, peers, work)), note)


def job_sparse_autoencoder():
    yield race("sparse autoencoder, `exercise`", 5)
    options = {"patch": 12, "hidden": 60, "examples": 15_000, "rho": 0.03, "lambda_": 3e-4}
    yield race("144-60, 15,000 patches, rho 0.03, lambda 3e-4", 3, **options)
    options = {"hidden": 90, "examples": 4000, "rho": 0.05, "beta": 1, "lambda_": 1e-3}
    yield race("784-90, 4,000 digits, rho 0.05, beta 1, lambda 1e-3", 1, preset="digits", **options)


def job_sparse_autoencoder_digits():
    yield race("sparse autoencoder, `digits`", 1, preset="digits")
