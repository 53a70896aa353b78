"""The confusion matrix: how often a classifier takes each class for each other one."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Split
from uflviz.errors import InputError
from uflviz.layers.model import Model


@dataclass(frozen=True)
class Confusion:
    """Classes are indices into `Layout.classes`."""

    counts: Array  # (true class, predicted class)
    truth: Array  # these three have an entry for each example of the split
    predicted: Array
    confidence: Array  # the probability of the predicted class

    @classmethod
    def of(cls, model: Model, split: Split) -> "Confusion":
        """Classify a split. Examples of classes that the model was not taught are left out."""
        if split.y is None:
            raise InputError("A confusion matrix needs labelled examples.")
        p = model.probabilities(split.x)
        classes, predicted = p.shape[1], p.argmax(1)
        cells = (split.y * classes + predicted)[split.y < classes]
        counts = np.bincount(cells, minlength=classes**2).reshape(classes, classes)
        return cls(counts, split.y, predicted, p.max(1))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / max(1, self.counts.sum()))

    def recalls(self) -> dict[int, tuple[int, int]]:
        """Return, for each class in the split, how many of its examples are right, of how many."""
        return {i: (int(row[i]), int(row.sum())) for i, row in enumerate(self.counts) if row.any()}

    def commonest_errors(self) -> list[tuple[int, int]]:
        """Return each pair of a true and a wrongly predicted class, the most frequent first."""
        errors = self.counts - np.diag(self.counts.diagonal())
        cells = np.argsort(-errors, None, "stable")[: np.count_nonzero(errors)]
        return [divmod(int(cell), len(errors)) for cell in cells]

    def examples(self, true: int, predicted: int) -> Array:
        """Return the split's rows in one cell, the most confident first."""
        return self._by_confidence((self.truth == true) & (self.predicted == predicted))

    def mistakes(self) -> Array:
        """Return the split's rows in all cells off the diagonal, the most confident first."""
        return self._by_confidence((self.truth != self.predicted) & (self.truth < len(self.counts)))

    def _by_confidence(self, chosen: Array) -> Array:
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self.confidence[rows], kind="stable")]
