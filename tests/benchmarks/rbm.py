"""The RBM: the time to the held-out likelihood of PyTorch's persistent CD, and scikit-learn's."""

import numpy as np
import torch
from harness import Result, fastest_peer, timed
from sklearn.neural_network import BernoulliRBM

import uflviz
from uflviz.methods.rbm import likelihood
from uflviz.methods.rbm.model import Rbm

PEER_RATE = 0.2  # the best of 0.1, 0.2 and 0.3
OUR_RATE = 0.35  # a little above the default, which is for longer runs
PEER_UPDATES, BATCH, TEMPERATURES = 6000, 100, 3000


def torch_pcd(x, hidden, rate, updates):
    """Return W, b and c after persistent CD with a falling rate, tuned by hand."""

    def sample(p):
        return torch.rand_like(p).lt_(p)

    torch.manual_seed(0)
    W, b, c = 0.01 * torch.randn(hidden, x.shape[1]), x.mean(0).logit(1e-4), torch.zeros(hidden)
    h1 = torch.full((BATCH, hidden), 0.5)
    for update in range(updates):
        v0 = x[torch.randint(len(x), (BATCH,))]
        h0 = torch.addmm(c, v0, W.T).sigmoid_()
        v1 = sample(torch.addmm(b, sample(h1), W).sigmoid_())
        h1 = torch.addmm(c, v1, W.T).sigmoid_()
        step = rate * (1 - update / updates) / BATCH
        W.addmm_(h0.T, v0, alpha=step).addmm_(h1.T, v1, alpha=-step)
        b.add_((v0 - v1).sum(0), alpha=step)
        c.add_((h0 - h1).sum(0), alpha=step)
    return W.numpy(), b.numpy(), c.numpy()


def score(rbm, training, test):
    """Return the test log-likelihood, by annealed importance sampling."""
    log_Z = likelihood.anneal(rbm, training, TEMPERATURES, chains=64).log_partition
    return likelihood.log_likelihood(rbm, likelihood.observed(rbm, test), log_Z)


def race(job, peer_seconds, peer, training, test, budgets, **settings):
    """Train ever longer runs, each from its start, until one is as good as the peer."""
    target = score(peer, training, test)
    settings |= {"hidden": len(peer.W), "rate": OUR_RATE}
    for updates in budgets:
        run = uflviz.start("rbm", data=training, as_is=True, iterations=updates, **settings)
        state = run.train().state
        if (ours := score(Rbm.of(state.weights[0]), training, test)) >= target:
            note = f"{ours:.1f} nats after {updates:,} updates; the peer has {target:.1f}"
            return Result(job, state.seconds, peer_seconds, note=note)
    return Result(job, state.seconds, note=f"only {ours:.1f} nats; the peer has {target:.1f}")


def digits():
    data = uflviz.start("rbm").dataset
    return np.array(data.train.x), np.array(data.test.x)


def job_rbm():
    training, test = digits()
    x = torch.tensor(training)
    seconds, weights = timed(lambda: torch_pcd(x, 256, PEER_RATE, PEER_UPDATES))
    job = "RBM 784-256, to the likelihood of PyTorch's PCD"
    yield race(job, seconds, Rbm(*weights), training, test, range(1500, 4001, 100), lambda_=1e-4)


def job_rbm_scikit_learn():
    """The peer has its default 10 epochs, and the best of the rates and batches that were tried."""
    training, test = (x.reshape(-1, 28, 28) for x in digits())
    shapes = {
        "tall, 20,000 x 196": (training[:20_000, ::2, ::2], test[:, ::2, ::2], 0.03, 10),
        "wide, 1,000 x 3,136": (
            *(x[:1000].repeat(2, 1).repeat(2, 2) for x in (training, test)),
            0.1,
            10,
        ),
    }
    for name, (*pictures, rate, batch) in shapes.items():
        x, held_out = (each.reshape(len(each), -1) for each in pictures)
        peer = BernoulliRBM(64, learning_rate=rate, batch_size=batch, random_state=0)
        seconds, _ = fastest_peer(lambda peer=peer, x=x: peer.fit(x), repeats=1)
        rbm = Rbm(peer.components_, peer.intercept_visible_, peer.intercept_hidden_)
        job = f"RBM of 64 units, {name}, to the likelihood of scikit-learn's"
        yield race(job, seconds, rbm, x, held_out, (50, 100, 200, 400, 800, 1600, 3200))
