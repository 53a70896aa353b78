"""Pages of findings for PCA."""

from dataclasses import replace

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table, Tiles
from uflviz.arrays import Array
from uflviz.methods.pca.model import Components, components_for, variance_kept
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene

_SHOWN = {"picture": 25, "signal": 9, "record": 4}


def _model(scene: Scene) -> Components:
    assert isinstance(scene.model, Components)
    return scene.model


def spectrum(scene: Scene, probe: Probe) -> Page:
    """Return the variance of each component, and the share that the first ones keep."""
    model = _model(scene)
    variances, k = model.variances, model.k
    ranks, kept = np.arange(1, len(variances) + 1), variance_kept(variances)
    # Centring can leave a variance that is only rounding error.
    real = variances > 1e-12 * variances[0]
    sizes = [
        Series("variance", ranks[real], variances[real]),
        Series("after whitening", ranks[:k][real[:k]], model.whitened_variances[real[:k]]),
        Series("ε", ranks[[0, -1]], np.full(2, model.epsilon), "dashed"),
    ]
    shares = [Series("", ranks, 100 * kept)]
    charts = [
        Chart("Spectrum", "component", "variance", sizes, log_y=True, marker=k),
        Chart("Variance kept", "components", "% of the variance", shares, marker=k),
    ]
    needs = [(f"{s:.0%}", str(components_for(variances, s))) for s in (0.5, 0.9, 0.95, 0.99)]
    return Page(
        f"The first {k} of {len(variances)} components keep {kept[k - 1]:.1%} of the variance. "
        f"Whitening brings the {(variances[:k] > model.epsilon).sum()} that lie above ε to a "
        "variance between ½ and 1, and leaves the weaker ones lower.",
        [charts, [Table("Components needed", ("variance kept", "components"), needs)]],
    )


def whitening(scene: Scene, probe: Probe) -> Page:
    """Return some examples as they are, reduced, and whitened in both ways."""
    model, x = _model(scene), scene.examples(probe, _SHOWN[scene.layout.kind])
    centred = x - model.offset(x)

    def tiles(title: str, rows: Array, scaled_like: Array) -> Tiles:
        reach = float(np.quantile(np.abs(scaled_like), 0.99))
        return scene.tiles(title, rows, limits=(-reach, reach))

    rotated = np.pad(model.pca_whitened(x), [(0, 0), (0, x.shape[1] - model.k)])
    zca = model.zca(x)
    first = "Examples, less the mean example"
    shown = [
        tiles("Examples, less their own means" if model.mean is None else first, centred, centred),
        tiles(f"Reduced to {model.k}", model.coefficients(x) @ model.A, centred),
        replace(tiles("PCA-whitened", rotated, rotated), layout=None),  # with no feature names
        tiles("ZCA-whitened", zca, zca),
    ]
    return Page(
        f"Keeping {model.k} components drops the weakest detail. PCA whitening lists the rescaled "
        "coefficients in order, so it no longer looks like the example; ZCA rotates them back. "
        f"A smaller ε than {model.epsilon:g} strengthens weaker detail.",
        [shown[:2], shown[2:]],
    )


VIEWS = (
    View("spectrum", "Spectrum and variance kept", spectrum),
    View("whitening", "Reduced and whitened examples", whitening),
)
