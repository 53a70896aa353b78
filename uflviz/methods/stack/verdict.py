"""What is said of a stack: its classifier's verdict, and what its features and fine-tuning gave."""

from dataclasses import replace

from uflviz.methods.softmax.verdict import classifier_verdict
from uflviz.training.scene import Scene
from uflviz.training.verdict import Verdict, dead_count, final_results, joined

_COMPARISONS = {
    "test_accuracy_before_fine_tuning": "Before fine-tuning, {:.1%} were.",
    "raw_pixel_test_accuracy": "Without the learned features, {:.1%} are.",
}
_SHORTCUT = "The features were not enough, so the classifier also reads the inputs directly."


def stack_verdict(scene: Scene) -> Verdict:
    verdict, results = classifier_verdict(scene), final_results(scene)
    compared = [say.format(results[name]) for name, say in _COMPARISONS.items() if name in results]
    shortcut = _SHORTCUT if "S" in scene.state.weights[-1] else ""
    return replace(verdict, detail=joined(*compared, shortcut, dead_count(scene), verdict.detail))
