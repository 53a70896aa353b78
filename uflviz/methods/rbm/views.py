"""An RBM's pages of findings: its scores, its likelihood, and the best rate for its classifier."""

import collections
import math
from dataclasses import replace

import numpy as np

from uflviz import progress
from uflviz.analysis.pages import Chart, Item, Page, Series, Table, Tiles
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.methods.rbm.classifier import CLASSIFIER_RATE, RbmClassifier
from uflviz.methods.rbm.likelihood import Annealing, anneal, binarised, log_likelihood
from uflviz.methods.rbm.model import Rbm, pixel_log_odds
from uflviz.methods.rbm.partition import enumeration_size, log_partition
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.optim.blocks import single_threaded_blas
from uflviz.training.scene import Probe, Scene
from uflviz.training.stage import Task

_SPLITS = ("training", "validation", "test")
_MOST_ROWS = 10_000  # of a split, for its likelihood
_EXACT_TERMS = 1e9  # a few seconds, as annealing is
_ANNEALING_WORK = 1e9  # weights times temperatures
_FEW_CHAINS = 10
_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
_WIDEST = (1e-6, 1e3)  # the search goes no further, even if the loss is still falling


def scores(scene: Scene, probe: Probe) -> Page:
    if scene.layout.classes is None:
        return Page("The data has no labels, so there is no classifier to score.")
    found = {name: value for own in scene.state.results for name, value in own.items()}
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
    rbm, data = Rbm.of(scene.state.weights[0]), scene.data
    base = pixel_log_odds(data.train.x)
    extras: list[list[Item]] = []
    if enumeration_size(rbm) <= _EXACT_TERMS:
        log_Z, bar = log_partition(rbm), ""
        method = f"log Z = {log_Z:.6f} exactly, summed over {2 ** min(rbm.W.shape):,} states."
    else:
        steps = int(np.clip(_ANNEALING_WORK // rbm.W.size, 1000, 10_000))
        annealing = anneal(rbm, base, steps, seed=probe.seed)
        log_Z, bar = annealing.log_partition, _bar(annealing)
        method, extras = _annealing_words(annealing, steps), [_annealing_items(annealing, scene)]
    pixels_alone = Rbm(np.zeros((0, len(base))), base, np.zeros(0))
    rows = []
    for name, split in zip(_SPLITS, (data.train, data.validation, data.test), strict=True):
        if split is not None:
            v = binarised(split.x[:_MOST_ROWS])
            plain = log_likelihood(pixels_alone, v, log_partition(pixels_alone))
            rows.append((name, f"{log_likelihood(rbm, v, log_Z):.2f}{bar}", f"{plain:.2f}"))
    table = Table(
        "Log-likelihood, in nats an example", ("split", "RBM", "independent pixels"), rows
    )
    caption = f"{method} Higher is better. Binary pictures are drawn from the grey ones."
    return Page(caption, [[table], *extras])


def _bar(annealing: Annealing) -> str:
    """Three standard errors, rounded up."""
    return f" ± {math.ceil(300 * annealing.error) / 100:.2f}"


def _annealing_words(annealing: Annealing, steps: int) -> str:
    words = (
        f"log Z = {annealing.log_partition:.2f}{_bar(annealing)} (three standard "
        f"errors), by annealed importance sampling: {len(annealing.ends)} chains, {steps:,} "
        "temperatures."
    )
    if annealing.effective_chains < _FEW_CHAINS:
        words += (
            f" The estimate rests on about {annealing.effective_chains:.0f} of the chains, so the "
            "true likelihood may lie below the bar."
        )
    return words


def _annealing_items(annealing: Annealing, scene: Scene) -> list[Item]:
    counts, edges = np.histogram(annealing.log_estimates, 20)
    chart = Chart(
        "The chains' estimates",
        "log Z",
        "chains",
        [Series("", (edges[1:] + edges[:-1]) / 2, counts, "bars")],
        marker=annealing.log_partition,
    )
    ends = annealing.ends[:36].reshape(-1, *scene.layout.shape)
    return [chart, Tiles("Where the chains ended", ends, (0.0, 1.0))]


def rate_search(scene: Scene, probe: Probe) -> Page:
    """Each trial is the classifier that a new run would train on this RBM at that rate."""
    data, stage, rbm = scene.data, scene.stages[1], Rbm.of(scene.state.weights[0])
    assert isinstance(stage, RbmClassifier)
    if data.validation is None or data.validation.y is None:
        raise InputError("The search needs labelled examples, and enough to hold some out.")
    features, labels = rbm.encode(data.validation.x), data.validation.y
    x, budget = stage.inputs(data, rbm, scene.settings), range(stage.iterations(scene.settings))
    task = Task(data, x, rbm, scene.settings, (scene.seed, 1), budget=budget)
    task = replace(task, weights=stage.initial(task))
    tried: dict[float, tuple[float, float]] = {}  # the loss and the accuracy

    def best_with(*rates: float) -> float:
        for rate in sorted(set(rates) - set(tried)):
            progress.report(f"Trying the rate {rate:g}", min(0.95, len(tried) / 12))
            trial = replace(task, settings=task.settings.changed({CLASSIFIER_RATE.name: rate}))
            with single_threaded_blas():
                last = collections.deque(stage.descend(trial), maxlen=1)
            T: Array = (last[0] if last else task).weights["T"]
            tried[rate] = SoftmaxRegression(T).loss_and_accuracy(features, labels)
        return min(tried, key=lambda rate: tried[rate][0])

    present = scene.settings[CLASSIFIER_RATE]
    best = best_with(*_RATES, present or _RATES[0])
    while best in (min(tried), max(tried)) and _WIDEST[0] < best < _WIDEST[1]:
        best = best_with(_rounded(best * 3 if best == max(tried) else best / 3))
    for factor in (3 ** (1 / 2), 3 ** (1 / 4)):
        best = best_with(_rounded(best / factor), _rounded(best * factor))
    return _search_page(dict(sorted(tried.items())), best)


def _rounded(rate: float) -> float:
    return float(f"{rate:.2g}")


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
