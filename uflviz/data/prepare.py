"""From the user's data, or the bundled data, to an experiment's examples."""

import warnings
from dataclasses import replace

from uflviz.data import builtin
from uflviz.data.dataset import Dataset, Recipe
from uflviz.data.origin import AmbiguousData, Origin, Source
from uflviz.data.preparation import examples, patches, stacking
from uflviz.data.readers.contents import Contents, middle
from uflviz.data.readers.source import read
from uflviz.errors import InputError

__all__ = ["AmbiguousData", "Origin", "Source", "prepare"]

# For photos given to an experiment that did not expect to cut any.
SPARE_PATCH, SPARE_COUNT = 16, 10_000
MOST_LISTED = 20  # of the files that were skipped


def prepare(origin: Origin, recipe: Recipe, seed: int) -> Dataset:
    """Read and prepare the data, reporting progress. Raises InputError if it will not do."""
    with warnings.catch_warnings():
        # Remarks on metadata. Whatever harms the pixels raises an error too.
        warnings.filterwarnings("ignore", module="PIL|tifffile")
        try:
            contents = _contents(origin, recipe)
            return _explained(_dataset(contents, origin, recipe, seed), contents, origin, recipe)
        except MemoryError:
            raise InputError(
                "The data does not fit in the memory that is free. Use fewer examples."
            ) from None


def _contents(origin: Origin, recipe: Recipe) -> Contents:
    if origin.source is not None:
        return read(origin)
    if recipe.bundled == "photos":
        return builtin.photos()
    if recipe.side:
        return builtin.course_digits(recipe.side)
    # The first hundred hold every class, however few are trained on.
    return builtin.digits(0 if origin.as_is else recipe.count and max(100, recipe.count))


def _dataset(contents: Contents, origin: Origin, recipe: Recipe, seed: int) -> Dataset:
    if recipe.labelled and contents.train.labels is None:
        raise InputError(
            f"A classifier needs labels, and there are none in {contents.name}. Use a .npz with "
            "x_train and y_train, a subfolder for each class, or a CSV file with a label column."
        )
    bundled = origin.source is None
    if origin.as_is or not _needs_cutting(contents, recipe):
        return examples.whole(contents, recipe, seed, origin.as_is, bundled)
    side = recipe.patch or min(SPARE_PATCH, int(contents.train.sizes().min(1).max()))
    wanted = replace(recipe, patch=side, count=recipe.count or SPARE_COUNT)
    return patches.cut(contents, wanted, seed, bundled)


def _needs_cutting(contents: Contents, recipe: Recipe) -> bool:
    if contents.ready or recipe.labelled:
        return False
    sizes = contents.train.sizes()
    if middle(sizes.prod(1)) > stacking.MOST_PIXELS:
        return True
    return (
        recipe.patch > 0 and contents.train.labels is None and bool((sizes != recipe.patch).any())
    )


def _explained(dataset: Dataset, contents: Contents, origin: Origin, recipe: Recipe) -> Dataset:
    description, skipped = dataset.layout.description, contents.skipped
    notes = [*dataset.notes, *contents.notes, *(f"Skipped: {s}" for s in skipped[:MOST_LISTED])]
    if len(skipped) > MOST_LISTED:
        notes.append(f"Skipped: {len(skipped) - MOST_LISTED:,} more.")
    if dataset.places is not None and not recipe.patch:
        description += "; the pictures are too large to use whole"
    if origin.source is None and recipe.side:
        description += "; bundled digits stand in for the course's data_set.mat"
    if dataset.layout.mended is not None:
        description += "; hot or dead pixels clipped"
    if skipped:
        description += f"; {len(skipped):,} skipped"
    layout = replace(dataset.layout, description=description)
    return replace(dataset, layout=layout, notes=tuple(notes))
