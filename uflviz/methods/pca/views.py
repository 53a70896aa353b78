"""Pages of findings for PCA."""

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Table, Tiles
from uflviz.arrays import Array
from uflviz.methods.pca.model import Components, components_for, variance_kept, without_means
from uflviz.training.experiment import View
from uflviz.training.scene import Probe, Scene

_SHOWN = 25


def _model(scene: Scene) -> Components:
    assert isinstance(scene.model, Components)
    return scene.model


def _signed(title: str, pictures: Array, like: Array | None = None) -> Tiles:
    """On one grey scale about 0, which fits `like` if that is given."""
    reach = float(np.quantile(np.abs(pictures if like is None else like), 0.99))
    return Tiles(title, pictures, (-reach, reach))


def spectrum(scene: Scene, probe: Probe) -> Page:
    model = _model(scene)
    variances, k = model.variances, model.k
    ranks, kept = np.arange(1, len(variances) + 1), variance_kept(variances)
    # Taking away each patch's mean leaves one variance that is only rounding.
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
    model, x = _model(scene), scene.examples(probe, _SHOWN)
    shape, centred = (-1, *scene.layout.shape), without_means(x)
    rotated = np.pad(model.pca_whitened(x), [(0, 0), (0, x.shape[1] - model.k)])
    tiles = [
        _signed("Patches, less their means", centred.reshape(shape)),
        _signed(f"Reduced to {model.k}", (model.coefficients(x) @ model.A).reshape(shape), centred),
        _signed("PCA-whitened", rotated.reshape(shape)),
        _signed("ZCA-whitened", model.zca_whitened(x).reshape(shape)),
    ]
    return Page(
        f"Keeping {model.k} components drops the finest detail. PCA whitening lists the rescaled "
        "coefficients, row by row, so it is no longer a picture; ZCA turns them back into pixels, "
        f"with the edges stressed. A smaller ε than {model.epsilon:g} stresses finer detail.",
        [tiles[:2], tiles[2:]],
    )


VIEWS = (
    View("spectrum", "Spectrum and variance kept", spectrum),
    View("whitening", "Reduced and whitened patches", whitening),
)
