"""The first UFLDL exercise: a sparse autoencoder finds edges in photos and strokes in digits."""

from uflviz.data.dataset import Recipe
from uflviz.training.common_settings import EXAMPLES, HIDDEN, ITERATIONS, LAMBDA, PATCH
from uflviz.training.experiment import Capability, Experiment, Preset
from uflviz.training.kinds import Choice
from uflviz.training.settings import Setting, Settings
from uflviz.training.sparse_autoencoder import BETA, RHO, SparseAutoencoder

INPUTS = Setting(
    "inputs",
    Choice(("whitened", "digits")),
    "whitened",
    "Whitened patches of photos give edges; digits, scaled to [0, 1], give pen strokes.",
)


def recipe(settings: Settings) -> Recipe:
    patch, count = settings[PATCH], settings[EXAMPLES]
    if settings[INPUTS] == "digits":
        return Recipe("digits", "unit", patch, count)
    return Recipe("photos", "squash", patch, count, whiten=True)


EXPERIMENT = Experiment(
    name="sparse-autoencoder",
    title="Sparse autoencoder",
    summary="Ask each unit to stay mostly silent, and noise turns into edge detectors.",
    order=10,
    settings=(BETA, LAMBDA, RHO, HIDDEN, INPUTS, PATCH, EXAMPLES, ITERATIONS),
    presets=(
        Preset("exercise", "25 units on 10,000 whitened patches of 8 × 8"),
        Preset(
            "digits",
            "196 units on 10,000 MNIST digits",
            (INPUTS.at("digits"), PATCH.at(0), HIDDEN.at(196), RHO.at(0.1), LAMBDA.at(3e-3)),
        ),
    ),
    recipe=recipe,
    stages=lambda settings: [SparseAutoencoder(settings[HIDDEN])],
    capabilities=frozenset({Capability.RECONSTRUCTS, Capability.LEARNS_EDGES}),
)
