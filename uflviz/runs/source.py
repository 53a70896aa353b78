"""A run's data: where it is, how it was prepared, and the examples once they are loaded."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uflviz.data.dataset import Dataset, Layout, Recipe
from uflviz.data.origin import AmbiguousData, Origin
from uflviz.data.prepare import prepare
from uflviz.errors import DataMissing, InputError
from uflviz.runs.upgrade import UNREADABLE, completed, earlier_readings

IN_MEMORY = np.empty(0)  # the source of a reopened run whose data was never in a file
_REMEDY = "Give its place with --data PATH, or run.relocate(data) in Python."


def absolute(origin: Origin) -> Origin:
    """Return the origin with an absolute path, since the working folder may change later."""
    if isinstance(origin.source, Path) and not origin.source.is_absolute():
        return replace(origin, source=origin.source.absolute())
    return origin


@dataclass(eq=False, repr=False)
class DataSource:
    origin: Origin
    recipe: Recipe
    seed: int
    layout: Layout
    loaded: Dataset | None = None  # a reopened run loads its data when that is first needed

    @classmethod
    def read(cls, origin: Origin, recipe: Recipe, seed: int) -> "DataSource":
        """Read and prepare the data for a new run."""
        dataset = prepare(origin, recipe, seed)
        return cls(absolute(origin), recipe, seed, dataset.layout, dataset)

    @property
    def exists(self) -> bool:
        """Whether the run ever had data. Filters from another program come without any."""
        return bool(self.layout.fingerprint)

    def load(self) -> Dataset:
        """Return the examples. Raise DataMissing if they have moved or changed."""
        if self.loaded is None:
            if not self.exists:
                raise DataMissing("These filters came without their data or their model.")
            if self.origin.source is IN_MEMORY:
                raise DataMissing(f"This run's data was an array, which is not saved. {_REMEDY}")
            try:
                return self._take(self.origin)
            except InputError as error:
                problem = f"This run's data has moved or changed. {error} {_REMEDY}"
                raise DataMissing(problem) from None
        return self.loaded

    def find(self) -> Dataset | None:
        """Return the examples if they can be loaded. Much can be shown from the weights alone."""
        with suppress(DataMissing):
            self.load()
        return self.loaded

    def relocate(self, origin: Origin) -> None:
        """Take the data from a new place. Raise InputError if it is not the same data."""
        self._take(origin)

    def _take(self, origin: Origin) -> Dataset:
        """Load the examples from `origin`, if it holds those that the run was trained on."""
        layout, earlier = self.layout, earlier_readings(origin, self.layout)
        name = origin.source if isinstance(origin.source, Path) else "The data"
        problem = (
            f"{name} does not hold the examples that this run was trained on "
            f"({layout.description})."
        )
        readings = [origin, *earlier]
        for reading in readings:
            try:
                dataset = prepare(reading, self.recipe, self.seed, layout)
            except InputError as error:
                if not earlier:
                    raise
                if isinstance(error, AmbiguousData):
                    choices = (replace(reading, **changes) for _, changes in error.readings)
                    readings.extend(choices)
                problem = str(error) if reading is origin else problem
                continue
            if dataset.layout.fingerprint.endswith(layout.fingerprint):
                if earlier and dataset.places is not None:
                    self.layout = layout = completed(layout, dataset.layout.preparation)
                self.loaded, self.origin = replace(dataset, layout=layout), absolute(reading)
                return self.loaded
        exists = not isinstance(origin.source, Path) or origin.source.exists()
        raise DataMissing(problem + UNREADABLE * bool(earlier and exists))
