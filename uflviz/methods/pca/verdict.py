"""What is said of a run of PCA."""

from uflviz.methods.pca.model import Components, components_for, variance_kept
from uflviz.methods.pca.stage import COMPONENTS
from uflviz.training.scene import Scene
from uflviz.training.verdict import Verdict

_POOR, _GOOD = 0.5, 0.9  # shares of the variance


def verdict(scene: Scene) -> Verdict:
    """Return the share of the variance that is kept, with advice if most of it is lost."""
    model = scene.model
    assert isinstance(model, Components)
    if not model.variances.any():
        return Verdict("The centred examples are all zero, so there is no variance to keep.")
    kept, needed = (
        variance_kept(model.variances)[model.k - 1],
        components_for(model.variances, _GOOD),
    )
    verb = "keeps" if model.k == 1 else "keep"
    headline = f"{model.k:,} of {len(model.U):,} components {verb} {kept:.1%} of the variance."
    if kept < _POOR and scene.state.finished:
        detail = f"That is too few to describe the examples: {_GOOD:.0%} takes {needed:,}."
        return Verdict(headline, detail, {COMPONENTS.name: needed})
    return Verdict(headline, f"Keeping {_GOOD:.0%} takes {needed:,}.")
