"""What every classifying stage reports."""

from uflviz.data.dataset import Dataset
from uflviz.models.softmax import Classifier


def split_scores(classifier: Classifier, data: Dataset) -> dict[str, float]:
    """The loss and the accuracy on each labelled split: `test_loss`, `test_accuracy` and so on."""
    scores: dict[str, float] = {}
    splits = {"training": data.train, "validation": data.validation, "test": data.test}
    for name, split in splits.items():
        if split is not None and split.y is not None:
            loss, accuracy = classifier.loss_and_accuracy(split.x, split.y)
            scores |= {f"{name}_loss": loss, f"{name}_accuracy": accuracy}
    return scores
