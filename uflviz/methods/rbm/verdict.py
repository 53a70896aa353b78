"""How an RBM's run went: its likelihood against independent pixels, and the cause of a poor one."""

from collections.abc import Mapping
from typing import Any

from uflviz.methods.rbm.likelihood import observed
from uflviz.methods.rbm.model import Rbm
from uflviz.methods.rbm.settings import (
    BETA,
    DECAY,
    MOMENTUM,
    MOST_DECAY,
    PERSISTENT,
    RATE,
    SIGMA,
    VISIBLE,
)
from uflviz.methods.rbm.views import baseline_name
from uflviz.methods.softmax.verdict import classifier_verdict
from uflviz.training.common_settings import ITERATIONS, PATCH
from uflviz.training.scene import Scene
from uflviz.training.settings import Settings
from uflviz.training.verdict import (
    FAR,
    FEW_EDGES,
    MANY_DEAD,
    Verdict,
    blamed,
    dead_count,
    edge_count,
    expects_edges,
    final_results,
    joined,
)

_LEAST_GAIN = 0.01  # in nats for each value of an example, over independent values

Remedy = tuple[str, dict[str, Any]]  # the cause in words, and the settings that should mend it


def verdict(scene: Scene) -> Verdict:
    """Return the likelihood once the RBM has been trained, and until then its progress."""
    state, results = scene.state, final_results(scene)
    cause, advice = "", dict[str, Any]()
    if "independent_log_likelihood" in results:
        headline = (
            f"The log-likelihood is about {results['log_likelihood']:.1f} nats, against "
            f"{results['independent_log_likelihood']:.1f} for {baseline_name(scene)}."
        ).replace(" -", " −")
        if state.finished and scene.dataset is not None:
            cause, advice = _remedy(scene, results)
    elif (error := {**state.metrics, **results}.get("reconstruction_error")) is not None:
        headline = f"The reconstruction error is {error:.3g}."
    else:
        headline = "The RBM's weights were imported."
    sentences = [edge_count(scene) if _has_patches(scene) else "", dead_count(scene), cause]
    if state.stage and state.finished:
        classifier = classifier_verdict(scene)
        sentences.append(classifier.headline if advice else classifier.text)
        advice = advice or dict(classifier.advice)
    return Verdict(headline, joined(*sentences), advice)


def _has_patches(scene: Scene) -> bool:
    """Return whether the examples are whitened patches, from which edges should be learned."""
    settings = scene.settings
    return expects_edges(scene.layout) and settings[PATCH] > 0 and settings[VISIBLE] == "gaussian"


def _remedy(scene: Scene, results: Mapping[str, float]) -> Remedy:
    """Return why a run is poor, and what should mend it. A good run has neither."""
    settings, least = scene.settings, _LEAST_GAIN * scene.layout.pixels
    fixed = {name: x for name, x in settings.values.items() if not settings.declared[name].live}
    fixed.pop(ITERATIONS.name)
    usual = Settings.defaults(settings.declared.values()).changed(fixed).suited_to(scene.data)
    gain = results["log_likelihood"] - results["independent_log_likelihood"]
    gap = results["training_log_likelihood"] - results["log_likelihood"]
    many_dead = scene.dead.mean() > MANY_DEAD
    few_edges = _has_patches(scene) and scene.census.edges.mean() < FEW_EDGES
    if gap - 2 * _standard_error(scene) > max(gain, FAR * least):
        words = f"It fits the training examples {gap:.1f} nats better, so it has memorised them."
        if settings[DECAY] < MOST_DECAY:
            more = min(MOST_DECAY, max(usual[DECAY], 10 * settings[DECAY], 1e-3))
            return f"{words} Raise the weight decay, or give it more examples.", {DECAY.name: more}
        return f"{words} Give it more examples.", {}
    if gain >= least and not (many_dead or few_edges):
        return "", {}
    if faults := _unusual(settings, usual):
        return f"The likely cause is that {blamed(scene, faults)}.", faults
    if settings[ITERATIONS] < usual[ITERATIONS] and (gain < least or few_edges):
        return "It has had too few iterations.", {ITERATIONS.name: usual[ITERATIONS]}
    if gain < -least and settings[VISIBLE] == "gaussian" and settings[SIGMA] < 1:
        return "The visible units have too little noise. Start again with a higher sigma.", {}
    if gain < -least and not settings[PERSISTENT]:
        words = "CD-k shapes the model only near the data. Turn persistent on."
        return words, {PERSISTENT.name: True}
    if gain < -least:
        words = "The chains may have lost track of the model. Lower the rate."
        return words, {RATE.name: settings[RATE] / FAR}
    if gain < least:
        return "It has found almost no dependence between the values of an example.", {}
    if few_edges:
        words = "Large patches take longer to give edges. Give it more iterations."
        return words, {ITERATIONS.name: 2 * settings[ITERATIONS]}
    return "This data needs fewer units.", {}


def _standard_error(scene: Scene) -> float:
    """Return the standard error of the held-out log-likelihood. It is large for a small set."""
    rbm, held_out = Rbm.of(scene.state.weights[0]), scene.data.test or scene.data.validation
    if held_out is None:
        return 0.0
    energies = rbm.free_energy(observed(rbm, held_out.x[:1000]))
    return float(energies.std() / len(energies) ** 0.5)


def _unusual(settings: Settings, usual: Settings) -> dict[str, Any]:
    """Return the usual value of each live setting that is far enough from it to do harm."""
    high = [own for own in (RATE, DECAY, BETA) if settings[own] > FAR * usual[own]]
    low = [own for own in (RATE, BETA) if FAR * settings[own] < usual[own]]
    if FAR * (1 - settings[MOMENTUM]) < 1 - usual[MOMENTUM]:
        high.append(MOMENTUM)
    return {own.name: usual[own] for own in (*high, *low)}
