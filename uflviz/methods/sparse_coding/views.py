"""The probabilistic reading of sparse coding: the codes against the prior."""

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table
from uflviz.arrays import Array
from uflviz.methods.sparse_coding.model import Dictionary
from uflviz.methods.sparse_coding.priors import L1
from uflviz.optim.curvature import subsample
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene

_CODES = 60_000  # about how many are counted
_BINS = 61  # odd, so that 0 is the middle of one
_FINE = 21  # points a bin, at which the densities are computed


def histogram(scene: Scene, probe: Probe) -> Page:
    """Return the density of the codes beside the prior and a Gaussian."""
    model = scene.model
    assert isinstance(model, Dictionary)
    x = subsample(scene.data.train.x, max(20, _CODES // len(model.A)))
    S = model.encode(x)
    s, noise = S.ravel().astype(np.float64), float(np.mean(np.square(x - model.decode(S))))
    variance = float(np.mean(s**2))
    title, labels = "The codes and their prior", ("code", "probability density")
    if not variance:
        chart = Chart(title, *labels, [], log_y=True)
        return Page("Every code is zero: at this λ no basis lowers the cost.", [[chart]])

    reach = float(max(np.quantile(np.abs(s), 0.9995), np.median(np.abs(s[s != 0]))))
    counts, edges = np.histogram(s, _BINS, (-reach, reach))
    centres, one = (edges[1:] + edges[:-1]) / 2, 1 / (len(s) * (edges[1] - edges[0]))
    grid = np.linspace(-reach, reach, _BINS * _FINE)
    gaussian = np.exp(-(grid**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    series = [Series("codes", centres[counts > 0], one * counts[counts > 0], "points")]
    for label, density in (
        ("the penalty's prior", _prior(model, grid, noise)),
        ("Gaussian of the same variance", gaussian),
    ):
        visible = density > one / 3  # far below a single code, a curve would only squash the rest
        series.append(Series(label, grid[visible], density[visible]))

    kurtosis = float(np.mean(s**4)) / variance**2
    sizes = f"{variance**0.5:.3g}", f"{kurtosis:.1f}", f"{noise:.3g}"
    facts = f"{len(s):,}", f"{np.mean(s == 0):.1%}", *sizes
    header = ("codes", "exactly 0", "deviation", "kurtosis", "noise variance")
    aside = ", for a unit whose neighbours are 0" if model.map_columns else ""
    return Page(
        f"The codes have a kurtosis of {kurtosis:.1f}; a Gaussian has 3, and more means a sharper "
        "peak and heavier tails. The prior is exp(−penalty / noise variance)"
        f"{aside}; the noise is what the codes leave unexplained.",
        [[Chart(title, *labels, series, log_y=True)], [Table("Statistics", header, [facts])]],
    )


def _prior(model: Dictionary, grid: Array, noise: float) -> Array:
    """Return the density of one code while the others are 0, normalised over the grid."""
    S = np.zeros((len(grid), len(model.A)), np.float32)
    S[:, 0] = grid
    penalty = model.prior.terms(S).sum(1, dtype=np.float64)
    weights = np.exp((penalty.min() - penalty) / (noise + 1e-30))
    if isinstance(model.prior, L1) and model.prior.non_negative:
        weights[grid < 0] = 0
    density: Array = weights / (weights.sum() * (grid[1] - grid[0]))
    return density


VIEWS = (View("codes", "Codes and their prior", histogram),)
