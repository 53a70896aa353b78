"""The stack, beside PyTorch."""

import itertools

import torch
import torch_batches
import torch_lbfgs
from harness import Result

import uflviz


def tensors(run):
    train, test = run.dataset.train, run.dataset.test
    return [torch.from_numpy(array.copy()) for array in (train.x, train.y, test.x, test.y)]


def stack_flops(run):
    """Of one evaluation an iteration, which leaves out any extra ones of the line search."""
    first, second, top = 784 * 200, 200 * 200, 200 * 10
    products = (5 * first, 5 * second, 2 * top, 2 * first + 3 * second + 3 * top)
    rows, batch = run.history.rows, run.settings.values["batch"]
    return sum(
        2 * products[row.stage] * row.metrics.get("sample", batch) * iterations
        for before, row in itertools.pairwise(rows)
        if (iterations := row.iteration - before.iteration) > 0
    )


def accuracies(run):
    results = run.results()
    return "{test_accuracy_before_fine_tuning:.2%}, then {test_accuracy:.2%}".format(**results)


# The best that was found for Adam without centring: ten epochs a stage.
PEER = {"batch": 750, "iterations": 800, "pretraining-share": 1.0, "rate": 6e-3}


def job_stack_quick():
    """Time to about 98.3%. The second row gives the peer our own, shorter schedule."""
    run = uflviz.train("stacked-autoencoder", preset="quick")
    for title, changes in (("ten epochs a stage", PEER), ("our schedule", {})):
        torch.manual_seed(0)
        seconds, accuracy = torch_batches.stack(*tensors(run), run.settings.values | changes)
        note = f"{accuracies(run)}; PyTorch's Adam with {title} ends at {accuracy:.2%}"
        yield Result("stack, `quick`", run.state.seconds, seconds, stack_flops(run), note)


def job_stack():
    run = uflviz.train("stacked-autoencoder")
    yield Result("stack, `exercise`", run.state.seconds, None, stack_flops(run), accuracies(run))


def job_stack_long():
    run = uflviz.train("stacked-autoencoder")
    torch.manual_seed(0)
    (_, before), (seconds, after) = torch_lbfgs.stack(*tensors(run))
    note = f"{accuracies(run)}; PyTorch {before:.2%}, then {after:.2%}"
    yield Result("stack, `exercise`", run.state.seconds, seconds, stack_flops(run), note)
