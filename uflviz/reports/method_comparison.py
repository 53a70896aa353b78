"""The classic methods, trained on the same patches and scored on the same held-out ones."""

import time
from collections.abc import Sequence

import numpy as np

from uflviz import methods
from uflviz.analysis.pages import Page, Table
from uflviz.arrays import Array
from uflviz.data.dataset import Dataset, Recipe, Split
from uflviz.data.origin import Origin
from uflviz.data.preparation.whitening import VARIANCE
from uflviz.data.prepare import prepare
from uflviz.errors import InputError
from uflviz.reports.comparison import lettered_mosaics, train_with_progress
from uflviz.runs.record import Record
from uflviz.runs.source import IN_MEMORY, DataSource
from uflviz.runs.timeline import Timeline

_TRAINING, _HELD_OUT = 20_000, 2000  # patches
_ACTIVE = 0.1  # of a unit's strongest response


def compare_methods(origin: Origin, seed: int, patch: int) -> Page:
    """Return a page with each method's filters, error, sparsity, edges and time to encode."""
    recipe = Recipe("photos", "squash", patch, _TRAINING + _HELD_OUT, whiten=True)
    data = prepare(origin, recipe, seed)
    if not data.layout.patches or len(data.train.x) < 20:
        raise InputError("The methods are compared on patches of pictures, and this data has none.")
    squashed = data.train.x
    # The same patches in each method's own units. A share of the variance is the same in both.
    centred = (squashed - squashed.mean()) * np.float32(VARIANCE**0.5 / squashed.std())
    held = max(1, len(squashed) * _HELD_OUT // recipe.count)
    runs, rows = [], []
    for experiment in methods.every():
        if experiment.contender is not None:
            settings = experiment.defaults().changed(experiment.contender)
            x = squashed if experiment.recipe(settings).scaling == "squash" else centred
            own = Dataset(data.layout, Split(x[held:]))
            source = DataSource(Origin(IN_MEMORY), recipe, seed, own.layout, own)
            run = Record(experiment, experiment.preset().name, source, Timeline(settings))
            run.validate()
            runs.append(train_with_progress(run))
            rows.append(_scores(run, np.asarray(x[:held])))
    header = ("method", "units", "error", "active units", "edges", "µs to encode")
    caption = (
        f"Measured on {held:,} held-out patches. The error is the share of their variance that is "
        "left. A unit is active on a patch if it gives over a tenth of its strongest response, so "
        "a sparser code has fewer active units. Edges are counted for methods that aim at them."
    )
    table = Table("The methods on the same patches", header, rows)
    return Page(caption, [lettered_mosaics(runs), [table]])


def _scores(run: Record, x: Array) -> Sequence[str]:
    scene = run.scene()
    began = time.perf_counter()
    responses = np.abs(scene.model.encode(x))
    seconds = time.perf_counter() - began
    error = np.square(scene.model.reconstruct(x) - x).mean() / x.var()
    return (
        run.experiment.title,
        str(responses.shape[1]),
        f"{error:.1%}",
        f"{np.mean(responses > _ACTIVE * responses.max(0)):.1%}",
        f"{scene.census.edges.mean():.0%}" if run.learns_edges else "not counted",
        f"{1e6 * seconds / len(x):.2f}",
    )
