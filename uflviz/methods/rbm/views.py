"""An RBM's samples, and its pages of findings: scores, likelihood and the classifier's rate."""

import math
from dataclasses import replace

import numpy as np

from uflviz import progress
from uflviz.analysis.diagram.parts import Example, Network
from uflviz.analysis.pages import Chart, Item, Page, Series, Table, Tiles
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.methods.rbm.classifier import CLASSIFIER_RATE, RbmClassifier
from uflviz.methods.rbm.likelihood import (
    Annealing,
    anneal,
    anneal_in_reverse,
    enumeration_size,
    independent_log_likelihood,
    log_likelihood,
    log_partition,
    observed,
)
from uflviz.methods.rbm.model import Rbm, Sampler
from uflviz.methods.rbm.stage import SCORED_ROWS
from uflviz.methods.shared.diagram import DenseLayer, layered_network
from uflviz.methods.shared.reconstruction_diagram import Reconstruction
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.process import single_threaded_blas
from uflviz.training.kinds import rounded
from uflviz.training.scene import Probe, Scene
from uflviz.training.stage import Task
from uflviz.training.verdict import final_results

_SPLITS = ("training", "validation", "test")
_PREVIEW_STEPS = 30  # of Gibbs sampling, for an RBM that keeps no chains
_SAMPLES, _SAMPLE_STEPS = 32, 1000
_EXACT_TERMS = 1e9  # a few seconds, as annealing is
_ANNEALING_WORK = 1e9  # weights times temperatures
_CHAINS, _FEW_CHAINS = 100, 10
_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
_WIDEST = (1e-6, 1e3)  # the search goes no further, even if the loss is still falling


def persistent_chains(scene: Scene) -> Array | None:
    """Return the visible means of the chains as the RBM last left them, if it keeps any."""
    state = scene.state
    if state.stage:
        ends = [s for s in scene.snapshots if s.stage == 0 and s.step < state.step]
        state = ends[-1] if ends else state
    return state.optimiser_state.get("chains")


def network(scene: Scene, probe: Probe) -> Network:
    """Return the diagram, which ends in the reconstruction or, once there are any, the classes."""
    model, rbm = scene.model, Rbm.of(scene.state.weights[0])
    if not isinstance(model, SoftmaxRegression):
        return Reconstruction.of(scene, probe).network()
    hidden = DenseLayer(scene.filter_tiles(), rbm.W, rbm.encode, True)
    output = model.T, replace(model, below=None).probabilities
    classifier = layered_network(scene, probe, [hidden], output)
    if probe.pointed:
        return classifier
    restored = Example(scene.tiles("Reconstruction", rbm.reconstruct(scene.input(probe))))
    return classifier.with_column(-3, detail=restored)


def preview(scene: Scene, columns: int) -> Tiles:
    """Return two rows of the model's samples, cheaply enough to follow the training."""
    rbm, means = Rbm.of(scene.state.weights[0]), persistent_chains(scene)
    title = "Samples from the model"
    if means is None:
        start = rbm.to_visible(scene.examples(Probe(), 2 * columns))
        means, _ = rbm.gibbs(start, _PREVIEW_STEPS, Sampler(np.random.default_rng(0)))
        title = f"Samples, {_PREVIEW_STEPS} Gibbs steps from the data"
    return scene.tiles(title, rbm.from_visible(means[: 2 * columns]), columns)


def samples(scene: Scene, probe: Probe) -> Page:
    """Return where long Gibbs chains end, from examples and from noise."""
    rbm, draw = Rbm.of(scene.state.weights[0]), Sampler(np.random.default_rng(probe.seed))
    examples = rbm.to_visible(scene.examples(probe, _SAMPLES))
    starts = {"From examples": examples, "From noise": rbm.noise(_SAMPLES, draw)}
    ends = [
        scene.tiles(title, rbm.from_visible(rbm.gibbs(start, _SAMPLE_STEPS, draw)[0]), 8)
        for title, start in starts.items()
    ]
    caption = (
        f"These are the visible means after {_SAMPLE_STEPS:,} Gibbs steps. "
        "A good model gives varied samples that look like the data, wherever its chains start."
    )
    return Page(caption, [ends])


def samples_from_noise(scene: Scene) -> Tiles:
    """Return where long Gibbs chains end that start from noise."""
    tiles = samples(scene, Probe()).items[-1]
    assert isinstance(tiles, Tiles)
    return replace(tiles, title="Samples")


def scores(scene: Scene, probe: Probe) -> Page:
    """Return the classifier's loss and error rate on each split."""
    if scene.layout.classes is None:
        return Page("The data has no labels, so there is no classifier to score.")
    found = final_results(scene)
    rows = [
        (split, f"{found[f'{split}_loss']:.6f}", f"{found[f'{split}_error']:.6f}")
        for split in _SPLITS
        if f"{split}_loss" in found
    ]
    if not rows:
        return Page("The scores come once the RBM, and then its classifier, have been trained.")
    caption = "The classifier sees only the RBM's hidden probabilities, learned without labels."
    return Page(caption, [[Table("Classifier", ("split", "cross-entropy", "error rate"), rows)]])


def likelihood(scene: Scene, probe: Probe) -> Page:
    """Return each split's log-likelihood: exact, or by annealing in both directions."""
    rbm, data = Rbm.of(scene.state.weights[0]), scene.data
    training, every = data.train.x, (data.train, data.validation, data.test)
    splits = {name: own.x[:SCORED_ROWS] for name, own in zip(_SPLITS, every, strict=True) if own}
    extras: list[list[Item]] = []
    if enumeration_size(rbm) <= _EXACT_TERMS:
        log_Z = log_partition(rbm)
        columns = {"RBM": (log_Z, "")}
        method = f"log Z = {log_Z:.6f} exactly, summed over every state."
    else:
        steps = int(np.clip(_ANNEALING_WORK // rbm.W.size, 5000, 10_000))
        forward = anneal(rbm, training, steps, _CHAINS, probe.seed)
        *_, held_out = splits.values()
        starts = np.random.default_rng(probe.seed).choice(held_out, _CHAINS)
        back = anneal_in_reverse(rbm, training, observed(rbm, starts), steps, probe.seed)
        columns = {
            "RBM": (forward.log_partition, _bar(forward.error)),
            "RBM, in reverse": (back.mean(), _bar(back.std(ddof=1) / math.sqrt(len(back)))),
        }
        method, extras = _annealing_words(forward, steps), [_annealing_items(forward, back, scene)]
    rows = []
    for name, x in splits.items():
        score = log_likelihood(rbm, observed(rbm, x), log_Z=0)
        cells = (f"{score - log_Z:.2f}{bar}" for log_Z, bar in columns.values())
        rows.append((name, *cells, f"{independent_log_likelihood(rbm, training, x):.2f}"))
    header = ("split", *columns, baseline_name(scene))
    table = Table("Log-likelihood, in nats an example", header, rows)
    drawn = "" if "sigma" in rbm.arrays() else " Binary examples are drawn from the grey ones."
    return Page(f"{method} Higher is better.{drawn}", [[table], *extras])


def baseline_name(scene: Scene) -> str:
    """Return the name of the model that takes each value alone."""
    return f"independent {'pixels' if scene.layout.kind == 'picture' else 'values'}"


def _bar(error: float) -> str:
    """Return three standard errors, rounded up."""
    return f" ± {math.ceil(300 * error) / 100:.2f}"


def _annealing_words(annealing: Annealing, steps: int) -> str:
    words = (
        f"log Z = {annealing.log_partition:.2f}{_bar(annealing.error)} (three standard errors), "
        f"by annealed importance sampling with {_CHAINS} chains and {steps:,} temperatures. This "
        "tends to overstate the likelihood, and the run in reverse tends to understate it."
    )
    if annealing.effective_chains < _FEW_CHAINS:
        words += (
            f" The estimate rests on about {annealing.effective_chains:.0f} of the chains, so the "
            "true likelihood may lie below the bar."
        )
    return words


def _annealing_items(forward: Annealing, back: Array, scene: Scene) -> list[Item]:
    estimates = {"forward": forward.log_estimates, "in reverse": back}
    edges = np.histogram_bin_edges(np.concatenate(list(estimates.values())), 20)
    middles = (edges[1:] + edges[:-1]) / 2
    series = [Series(name, middles, np.histogram(own, edges)[0]) for name, own in estimates.items()]
    chart = Chart("The chains' estimates", "log Z", "chains", series, marker=forward.log_partition)
    ends = Rbm.of(scene.state.weights[0]).from_visible(forward.ends[:36])
    return [chart, scene.tiles("Where the forward chains ended", ends)]


def rate_search(scene: Scene, probe: Probe) -> Page:
    """Return the validation loss of the classifier that a new run would train at each rate."""
    data, stage, rbm = scene.data, scene.stages[-1], Rbm.of(scene.state.weights[0])
    if data.validation is None or data.validation.y is None:
        raise InputError("The search needs labelled examples, and enough to hold some out.")
    assert isinstance(stage, RbmClassifier)
    features, labels = rbm.encode(data.validation.x), data.validation.y
    x, budget = stage.inputs(data, rbm, scene.settings), range(stage.iterations(scene.settings))
    task = Task(data, x, rbm, scene.settings, (scene.seed, 1), budget=budget)
    tried: dict[float, tuple[float, float]] = {}  # the loss and the accuracy

    def best_with(*rates: float) -> float:
        for rate in sorted(set(rates) - set(tried)):
            progress.report(f"Trying the rate {rate:g}", min(0.95, len(tried) / 12))
            trial = replace(task, settings=task.settings.changed({CLASSIFIER_RATE.name: rate}))
            with single_threaded_blas():
                weights = stage.trained(trial)
            tried[rate] = stage.classifier(weights).loss_and_accuracy(features, labels)
        return min(tried, key=lambda rate: tried[rate][0])

    present = scene.settings[CLASSIFIER_RATE]
    best = best_with(*_RATES, present or _RATES[0])
    while best in (min(tried), max(tried)) and _WIDEST[0] < best < _WIDEST[1]:
        best = best_with(rounded(best * 3 if best == max(tried) else best / 3, 2))
    for factor in (3 ** (1 / 2), 3 ** (1 / 4)):
        best = best_with(rounded(best / factor, 2), rounded(best * factor, 2))
    return _search_page(dict(sorted(tried.items())), best)


def _search_page(tried: dict[float, tuple[float, float]], best: float) -> Page:
    rates, losses = np.array(list(tried)), np.array([loss for loss, _ in tried.values()])
    chart = Chart(
        "The same RBM, a classifier for each rate",
        "classifier rate",
        "validation loss",
        [Series("", rates, losses), Series("", rates, losses, "points")],
        log_x=True,
        marker=best,
    )
    table = Table(
        "Rates tried",
        ("classifier rate", "validation loss", "validation error"),
        [(f"{rate:g}", f"{loss:.6f}", f"{1 - right:.6f}") for rate, (loss, right) in tried.items()],
    )
    caption = f"The best classifier rate is {best:g}, with validation loss {tried[best][0]:.6f}."
    if np.ptp(losses) == 0:
        caption = "Every rate gives the same loss. Give the classifier more iterations."
    return Page(caption, [[chart, table]])
