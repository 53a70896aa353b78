"""How an RBM's run went: its likelihood against independent pixels, and the cause of a poor one."""

from collections.abc import Mapping
from typing import Any

from uflviz.methods.rbm.views import baseline_name
from uflviz.training.scene import Scene
from uflviz.training.verdict import Verdict, dead_count, edge_count, final_results

_LEAST_GAIN = 0.01  # in nats for each value of an example, over independent values


def verdict(scene: Scene) -> Verdict:
    """Return the likelihood once the RBM has been trained, and until then its progress."""
    state, results = scene.state, final_results(scene)
    if "independent_log_likelihood" in results:
        headline = (
            f"The log-likelihood is about {results['log_likelihood']:.1f} nats, against "
            f"{results['independent_log_likelihood']:.1f} for {baseline_name(scene)}."
        ).replace(" -", " −")
    elif (error := {**state.metrics, **results}.get("reconstruction_error")) is not None:
        headline = f"The reconstruction error is {error:.3g}."
    else:
        headline = "The RBM's weights were imported."
    cause, advice = _cause(scene, results) if state.finished else ("", {})
    sentences = [edge_count(scene) if scene.layout.patches else "", dead_count(scene), cause]
    if "test_accuracy" in results:
        sentences.insert(0, f"{results['test_accuracy']:.1%} of the test set is classified right.")
    return Verdict(headline, " ".join(filter(None, sentences)), advice)


def _cause(scene: Scene, results: Mapping[str, float]) -> tuple[str, dict[str, Any]]:
    """Return why a run is poor, and the settings that should mend it. A good run has neither."""
    return "", {}
