"""The stack, beside PyTorch."""

import functools
import itertools

import torch
import torch_batches
import torch_lbfgs
from harness import Result, layer_products, products_seconds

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


def job_stack_quick():
    """Ten epochs a stage: beside a usual recipe for Adam, and beside our own settings."""
    run = uflviz.train("stacked-autoencoder", preset="quick")
    usual = {"batch": 250, "iterations": 2400, "rate": 3e-3, "classifier-rate": 3e-3}
    usual |= {"classifier-lambda": 3e-3, "fine-noise": 0}
    for title, changes in (("batches of 250 at rate 0.003", usual), ("our settings", {})):
        torch.manual_seed(0)
        seconds, accuracy = torch_batches.stack(*tensors(run), run.settings.values | changes)
        note = f"{accuracies(run)}; PyTorch with {title} ends at {accuracy:.2%}"
        yield Result("stack, `quick`", run.state.seconds, seconds, stack_flops(run), note)
    layer = functools.partial(layer_products, run.settings.values["batch"])
    pretraining = layer(784, 200, 2, 1, 2) + layer(200, 200, 2, 1, 2) + layer(200, 10, 1, 0, 1)
    fine_tuning = layer(784, 200, 1, 0, 1) + layer(200, 200, 1, 1, 1) + layer(200, 10, 1, 1, 1)
    seconds = run.settings.values["iterations"] * products_seconds(pretraining + fine_tuning)
    yield Result("stack, `quick`, its products alone", seconds, None, stack_flops(run))


def job_stack():
    run = uflviz.train("stacked-autoencoder")
    yield Result("stack, `exercise`", run.state.seconds, None, stack_flops(run), accuracies(run))


def job_stack_long():
    run = uflviz.train("stacked-autoencoder")
    torch.manual_seed(0)
    (_, before), (seconds, after) = torch_lbfgs.stack(*tensors(run))
    note = f"{accuracies(run)}; PyTorch {before:.2%}, then {after:.2%}"
    yield Result("stack, `exercise`", run.state.seconds, seconds, stack_flops(run), note)
