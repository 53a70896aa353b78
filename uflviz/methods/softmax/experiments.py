"""The UFLDL softmax exercise: a linear classifier of raw pixels."""

from dataclasses import replace

from uflviz.data.dataset import Dataset, Recipe
from uflviz.methods.softmax.assignment import ASSIGNMENTS
from uflviz.methods.softmax.labels import ALL_EXAMPLES, LABELS
from uflviz.methods.softmax.matlab import SoftmaxFormat
from uflviz.methods.softmax.stage import BIASES, Softmax
from uflviz.methods.softmax.verdict import classifier_verdict
from uflviz.methods.softmax.views import CLASS_BY_CLASS, MISTAKES, class_network
from uflviz.training.common_settings import LAMBDA
from uflviz.training.experiment import (
    Capability,
    Experiment,
    Explanation,
    Lesson,
    Preset,
    Suggestion,
)
from uflviz.training.kinds import rounded
from uflviz.training.minibatch import optimiser_settings
from uflviz.training.settings import Settings


def _usual_decay(data: Dataset, settings: Settings) -> float:
    """Return the exercise's weight decay or, for a table, one that falls with its length."""
    if data.layout.kind != "record":
        return LAMBDA.default
    return rounded(min(1e-3, max(1e-6, 0.5 / len(data.train.x))))


SOFTMAX = Experiment(
    name="softmax",
    title="Softmax regression",
    summary="Learn one filter for each class, and classify digits from their raw pixels.",
    order=30,
    settings=(
        replace(LAMBDA, for_data=_usual_decay),
        BIASES,
        LABELS,
        ALL_EXAMPLES,
        *optimiser_settings("lbfgs", adam_rate=3e-3, sgd_rate=0.1, batches=6000, iterations=100),
    ),
    presets=(Preset("exercise", "The UFLDL exercise: all of MNIST"),),
    recipe=lambda settings: Recipe("digits", "unit", count=settings[ALL_EXAMPLES], labelled=True),
    stages=lambda settings: [Softmax()],
    capabilities=frozenset({Capability.CLASSIFIES}),
    views=(MISTAKES,),
    network=class_network,
    walkthroughs=(CLASS_BY_CLASS,),
    verdict=classifier_verdict,
    matlab=SoftmaxFormat(),
    assignments=ASSIGNMENTS,
    explanation=Explanation(
        idea="Each class has a weight for each pixel. An example's score for a class is the sum of "
        "its pixels times those weights, and the softmax turns the scores into probabilities. "
        "It learns no features, so it is the baseline that learned features are compared with.",
        look_for="Light pixels count for a class, and dark pixels against it. More weight decay "
        "turns the filters into blurred digits, and lowers the accuracy.",
        source="The UFLDL tutorial's exercise Softmax Regression.",
    ),
    lessons=(
        Lesson(
            "Do clearer filters classify better?",
            "No. Heavy weight decay makes each filter look like a smooth average digit, but the "
            "test accuracy falls by several points.",
            {"lambda": 0.3, "examples": 5000},
            lambda seen, light: seen["test_accuracy"] < light["test_accuracy"] - 0.04,
            contrast={"lambda": 1e-3, "examples": 5000},
            evidence={"test_accuracy": "Test accuracy"},
            predictions=(
                "Yes. The smoother filters classify better.",
                "No. The smoother filters classify worse.",
            ),
            right=1,
        ),
        Lesson(
            "What happens with only a hundred labelled examples?",
            "The classifier gets all of them right, but nearly a third of the test digits "
            "wrong. Its 7,840 weights are enough to memorise a hundred examples. This is "
            "overfitting.",
            {"labels": 100, "examples": 5000},
            lambda seen, _: seen["training_accuracy"] == 1 and 0.65 < seen["test_accuracy"] < 0.75,
            evidence={"training_accuracy": "Training accuracy", "test_accuracy": "Test accuracy"},
            predictions=(
                "The training and test accuracies are both low.",
                "The training accuracy is 100%, and the test accuracy is much lower.",
                "Both accuracies are above 90%.",
            ),
            right=1,
        ),
    ),
    group="Classifiers and deep networks",
    exercise="UFLDL: Softmax Regression",
    suggestions=(
        Suggestion(
            "Drag λ to 0.1",
            {"lambda": 0.1},
            "Raise the weight decay, and watch the filters and the accuracy.",
        ),
        Suggestion(
            "Put λ back to 0.0001", {"lambda": 0.0001}, "Restore the exercise's weight decay."
        ),
    ),
)

EXPERIMENTS = (SOFTMAX,)
