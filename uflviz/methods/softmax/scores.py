"""What every classifying stage reports."""

import numpy as np

from uflviz import progress
from uflviz.data.dataset import Dataset
from uflviz.methods.softmax.model import Classifier

_STRETCH = 10_000  # examples between two reports of progress


def split_scores(classifier: Classifier, data: Dataset) -> dict[str, float]:
    """The loss and the accuracy on each labelled split: `test_loss`, `test_accuracy` and so on."""
    scores: dict[str, float] = {}
    splits = {"training": data.train, "validation": data.validation, "test": data.test}
    for name, split in splits.items():
        if split is not None and split.y is not None:
            sums, count = np.zeros(2), len(split.x)
            for first in range(0, count, _STRETCH):
                if count > _STRETCH:
                    progress.report(f"Scoring the {name} examples", first / count)
                x, y = (array[first : first + _STRETCH] for array in (split.x, split.y))
                sums += np.multiply(classifier.loss_and_accuracy(x, y), len(x))
            loss, accuracy = float(sums[0]) / count, round(sums[1]) / count
            scores |= {f"{name}_loss": loss, f"{name}_accuracy": accuracy}
    return scores
