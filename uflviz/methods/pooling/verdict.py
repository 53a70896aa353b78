"""What is said of convolution and pooling: its classifier's verdict, and the two baselines."""

from dataclasses import replace

from uflviz.methods.softmax.verdict import classifier_verdict
from uflviz.training.scene import Scene
from uflviz.training.verdict import Verdict, dead_count, final_results, joined


def pooling_verdict(scene: Scene) -> Verdict:
    verdict, results, compared = classifier_verdict(scene), final_results(scene), ""
    if "random_filter_test_accuracy" in results:
        compared = (
            f"The same classifier gets {results['raw_pixel_test_accuracy']:.1%} on raw pixels, "
            f"and {results['random_filter_test_accuracy']:.1%} with random filters."
        )
    return replace(verdict, detail=joined(compared, dead_count(scene), verdict.detail))
