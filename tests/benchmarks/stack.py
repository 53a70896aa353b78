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


def job_stack_quick():
    """The peer has the preset's schedule and the better of two rates. Ours is cut to match it."""
    run, peers = uflviz.train("stacked-autoencoder", preset="quick"), []
    yield Result("stack, `quick`", run.state.seconds, None, stack_flops(run), accuracies(run))
    for rate in (0.01, 0.02):
        torch.manual_seed(0)
        settings = run.settings.values | {"classifier-rate": rate}
        peers.append(torch_batches.stack(*tensors(run), settings))
    seconds, accuracy = min(peers)[0], max(accuracy for _, accuracy in peers)
    for iterations in range(400, 801, 100):
        run = uflviz.train("stacked-autoencoder", preset="quick", iterations=iterations)
        if run.results()["test_accuracy"] >= accuracy:
            break
    note = f"{accuracies(run)} with {iterations} iterations; PyTorch's Adam {accuracy:.2%} with 800"
    job = "stack, `quick`, to the peer's accuracy"
    yield Result(job, run.state.seconds, seconds, stack_flops(run), note)


def job_stack():
    run = uflviz.train("stacked-autoencoder")
    yield Result("stack, `exercise`", run.state.seconds, None, stack_flops(run), accuracies(run))


def job_stack_long():
    run = uflviz.train("stacked-autoencoder")
    torch.manual_seed(0)
    (_, before), (seconds, after) = torch_lbfgs.stack(*tensors(run))
    note = f"{accuracies(run)}; PyTorch {before:.2%}, then {after:.2%}"
    yield Result("stack, `exercise`", run.state.seconds, seconds, stack_flops(run), note)
