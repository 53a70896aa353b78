"""What is said of an autoencoder's run."""

from uflviz.training.scene import Scene
from uflviz.training.verdict import Verdict, dead_count, edge_count, training_progress


def sparse_verdict(scene: Scene) -> Verdict:
    if not scene.layout.patches:
        return training_progress(scene)
    return Verdict(edge_count(scene), dead_count(scene))
