"""The RBM: the time of one CD-1 update with momentum and weight decay, beside PyTorch's."""

import statistics
import time

import torch
from harness import Result, layer_products, products_seconds, timed

import uflviz

RATE, MOMENTUM, DECAY = 0.02, 0.9, 2e-4


def usual_update(v0, W, b, c, velocities):
    """As the equations read, without autograd."""
    h0 = torch.bernoulli(torch.sigmoid(torch.addmm(c, v0, W.T)))
    v1 = torch.bernoulli(torch.sigmoid(torch.addmm(b, h0, W)))
    h1 = torch.sigmoid(torch.addmm(c, v1, W.T))
    gradients = (h0.T @ v0 - h1.T @ v1) / len(v0) - DECAY * W, (v0 - v1).mean(0), (h0 - h1).mean(0)
    for w, u, g in zip((W, b, c), velocities, gradients, strict=True):
        w += u.mul_(MOMENTUM).add_(g, alpha=RATE)


def tuned_update(v0, W, b, c, velocities):
    """In place, with samples by comparison and the momentum folded into the products."""

    def sample(z):
        return torch.rand_like(z).lt_(z.sigmoid_())

    h0 = sample(torch.addmm(c, v0, W.T))
    v1 = sample(torch.addmm(b, h0, W))
    h1 = torch.addmm(c, v1, W.T).sigmoid_()
    (U, u_b, u_c), step = velocities, RATE / len(v0)
    U.addmm_(h0.T, v0, beta=MOMENTUM, alpha=step).addmm_(h1.T, v1, alpha=-step)
    W += U.add_(W, alpha=-RATE * DECAY)
    b += u_b.mul_(MOMENTUM).add_((v0 - v1).sum(0), alpha=step)
    c += u_c.mul_(MOMENTUM).add_((h0 - h1).sum(0), alpha=step)


def peer_seconds(update, x, start, batch, updates):
    W, b, c = (torch.tensor(start[name]) for name in "Wbc")
    velocities = [torch.zeros_like(w) for w in (W, b, c)]

    def train():
        for _ in range(updates):
            update(x[torch.randint(len(x), (batch,))], W, b, c, velocities)

    return timed(train)[0] / updates


def our_seconds(run, updates):
    """On the run's own clock, so with its metrics and its copies of the weights."""
    before = run.state
    while run.step().iteration < before.iteration + updates:
        pass
    return (run.state.seconds - before.seconds) / (run.state.iteration - before.iteration)


def race(job, hidden, batch, updates=80, rounds=9, **options):
    settings = {"rate": RATE, "momentum": MOMENTUM, "lambda": DECAY, "examples": 12_000}
    run = uflviz.start("rbm", hidden=hidden, batch=batch, **settings, **options)
    start, x = run.step().weights[0], torch.tensor(run.dataset.train.x)
    times = []
    for _ in range(rounds):  # in turns, so that a busy machine slows all alike
        peers = [peer_seconds(u, x, start, batch, updates) for u in (usual_update, tuned_update)]
        time.sleep(0.1)  # PyTorch's threads spin for a while after their work
        times.append((our_seconds(run, updates), *peers))
    ours, usual, tuned = map(statistics.median, zip(*times, strict=True))
    note = f"PyTorch tuned by hand: {1e3 * tuned:.2f} ms, {tuned / ours:.1f}x; median of {rounds}"
    return Result(job, ours, usual, 5 * 2 * batch * hidden * x.shape[1], note)


def job_rbm():
    """The floor counts dense products, of which ours leave out the blank pixels."""
    yield race("RBM 784-500, batch 100, an update", 500, 100)
    seconds = products_seconds(layer_products(100, 784, 500, 2, 1, 2))
    yield Result("its dense products alone", seconds, None, 5 * 2 * 100 * 784 * 500)


def job_rbm_shapes():
    yield race("RBM 784-200, batch 64, an update", 200, 64)
    noise = torch.rand(5000, 28, 28, generator=torch.Generator().manual_seed(0)).numpy()
    yield race("RBM 784-500, batch 100, no blank pixels", 500, 100, data=noise)
