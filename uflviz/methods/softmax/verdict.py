"""What is said of a classifier: its accuracy against guessing, and the cause of a poor one."""

from typing import Any

import numpy as np

from uflviz.analysis.confusion import Confusion
from uflviz.methods.softmax.labels import labelled, labels_of
from uflviz.methods.softmax.stage import Supervised
from uflviz.methods.softmax.views import class_name
from uflviz.training.scene import Scene
from uflviz.training.verdict import FAR, Verdict, blamed, final_results, joined

_UNEVEN = 2  # the largest class has this many times the training examples of the smallest
_LISTED = 12  # the most classes whose recall is listed
_POOR = 0.5  # a poor classifier makes more than this share of the errors of guessing
_FITTED = 0.9  # the accuracy on the training examples from which they count as learned
_FEW_EXAMPLES = 100  # of a class
_HEAVY_DECAY = 0.1  # of the cost
_LEAST_DECAY, _MOST_DECAY = 1e-6, 1e-2  # that are advised
_CROSS_VALIDATED = "The set is small. Cross-validation on its training examples gives"


def classifier_verdict(scene: Scene) -> Verdict:
    """Return the verdict on a run whose last stage is `Supervised`."""
    results, state = final_results(scene), scene.state
    if len(state.results) <= state.stage or "training_accuracy" not in results:
        return _while_training(scene)
    split = "test" if "test_accuracy" in results else "training"
    accuracy, guessing = results[f"{split}_accuracy"], results.get("largest_class_accuracy")
    headline = f"{accuracy:.1%} of the {split} examples are classified right"
    if guessing is None:
        return Verdict(f"{headline}.")
    joint = "against" if accuracy > guessing else "which is no better than the"
    headline += f", {joint} {guessing:.1%} for always guessing the largest class."
    if not state.finished or scene.dataset is None:
        return Verdict(headline)
    recalls, missed = _recalls(scene)
    poor = 1 - accuracy > _POOR * (1 - guessing)
    cause, advice = _cause(scene, poor, missed)
    folds = results.get("cross_validated_accuracy")
    validated = "" if folds is None else f"{_CROSS_VALIDATED} {folds:.1%}."
    return Verdict(headline, joined(validated, recalls, cause), advice)


def _while_training(scene: Scene) -> Verdict:
    state = scene.state
    if "accuracy" not in state.metrics:
        return Verdict(f"The {scene.stages[state.stage].name} stage learns without labels.")
    right = f"{state.metrics['accuracy']:.0%} of a sample of the training examples"
    return Verdict(f"So far, {right} are classified right.")


def _recalls(scene: Scene) -> tuple[str, int | None]:
    """Return a sentence with the recall of uneven classes, and any class that is mostly missed."""
    sizes = np.bincount(labels_of(labelled(scene.data, scene.settings).train))
    if sizes.max() < _UNEVEN * sizes.min():
        return "", None
    _, split = scene.stages[-1].judged_on(scene.data, scene.settings)
    recalls = Confusion.of(scene.model, split).recalls()
    worst_first = sorted(recalls, key=lambda index: recalls[index][0] / recalls[index][1])
    listed = ", ".join(
        f"{right / size:.0%} for class {class_name(scene, index)} ({right:,} of {size:,})"
        for index in sorted(worst_first[:_LISTED])
        for right, size in [recalls[index]]
    )
    which = "The recall is" if len(recalls) <= _LISTED else "The lowest recalls are"
    right, size = recalls[worst_first[0]]
    missed = worst_first[0] if 2 * right < size else None
    return f"The classes are uneven. {which} {listed}.", missed


def _cause(scene: Scene, poor: bool, missed: int | None) -> tuple[str, dict[str, Any]]:
    """Return why the run is poor, if it is, and the live settings that should mend it."""
    results, settings, stage = final_results(scene), scene.settings, scene.stages[-1]
    assert isinstance(stage, Supervised)
    fit, guessing = results["training_accuracy"], results["largest_class_accuracy"]
    fitted = fit >= _FITTED and 1 - fit <= _POOR * (1 - guessing)
    unfitted = f"Only {fit:.1%} of the training examples are classified right"
    if not fitted and (usual := _unusual_settings(scene)):
        return f"{unfitted}: {blamed(scene, usual)}.", usual
    if missed is not None:
        counts = np.bincount(labels_of(labelled(scene.data, settings).train))
        if counts[missed] < _FEW_EXAMPLES and _UNEVEN * counts[missed] < counts.max():
            few = f"Class {class_name(scene, missed)} has only {counts[missed]} training examples"
            return f"{few}, and is mostly missed. It needs more of them.", {}
    name = stage.decay.name if stage.decay and settings.declared[stage.decay.name].live else ""
    decay = stage.weight_decay(settings)
    metrics, poor = scene.state.metrics, poor or missed is not None
    held_back = metrics["weight_decay"] > _HEAVY_DECAY * metrics["cost"]
    if not fitted and (poor or held_back) and name and decay > _LEAST_DECAY:
        cause = f"{unfitted}. If the classes differ only slightly, a lower {name} may help."
        return cause, {name: max(_LEAST_DECAY, decay / 100)}
    if not poor:
        return "", {}
    if not fitted:
        return f"{unfitted}, so this model cannot tell these classes apart.", {}
    memorised = f"It has memorised its training examples, of which {fit:.1%} are right."
    if name and decay < _MOST_DECAY:
        return f"{memorised} Raise {name}, or give it more examples.", {name: _MOST_DECAY}
    return f"{memorised} Give it more examples, and check their labels.", {}


def _unusual_settings(scene: Scene) -> dict[str, Any]:
    """Return the usual value of each live setting that is far above it, or of a far lower rate."""
    settings = scene.settings
    usual = settings.usual_for(scene.data)
    rates = {stage.rate.name for stage in scene.stages if isinstance(stage, Supervised)}
    return {
        each.name: usual[each]
        for each in settings.in_use()
        if isinstance(each.default, float)
        and (
            settings[each] > FAR * usual[each]
            or (each.name in rates and FAR * settings[each] < usual[each])
        )
    }
