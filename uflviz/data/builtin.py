"""The bundled photos and digits."""

import zipfile
from functools import cache

import numpy as np

from uflviz.arrays import Array
from uflviz.bundled import resource
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.pixels import resampling
from uflviz.data.preparation.splits import ranks
from uflviz.data.readers.contents import Contents, Part, Picture
from uflviz.data.readers.numpy_files import array_header
from uflviz.data.readers.pictures import pages
from uflviz.progress import blocks

COURSE_SPLIT = {"train": slice(1000), "validation": slice(1000, 2000), "test": slice(2000, 11_000)}


def read(origin: Origin, recipe: Recipe) -> Contents:
    """Return the bundled data that the recipe asks for."""
    origin.refuse("the bundled data", "shape", "examples_in", "channels", "transpose", "header")
    if recipe.bundled == "photos":
        return Contents("the bundled photos", {"train": Part(photos())}, bundled=True)
    if recipe.side:
        return course_digits(recipe.side)
    # The first hundred hold every class, however few are trained on.
    return digits(0 if origin.as_is else recipe.count and max(100, recipe.count))


@cache
def photos() -> list[Picture]:
    """Return the same list every time, so that its prepared pictures can be cached."""
    return [pages(path, path.name)[0] for path in sorted(resource("photos").glob("*.png"))]


def digits(count: int) -> Contents:
    """Return MNIST's first `count` training digits, or all if it is 0, and its test digits."""
    parts = {
        part: Part(_first(f"x_{part}", wanted), _first(f"y_{part}", wanted).astype(np.int64))
        for part, wanted in (("train", count), ("test", 0))
    }
    note = "MNIST: 60,000 training and 10,000 test digits of 28 × 28, with values from 0 to 255."
    return Contents("MNIST", parts, notes=[note], bundled=True)


def course_digits(side: int) -> Contents:
    """Return digits like those of Hinton's course: filling their frame, and 0 to 9 in turn."""
    enough = 13_000  # the first so many hold 1,100 of each class
    labels = _first("y_train", enough).astype(np.int64)
    order = np.lexsort((labels, ranks(labels)))[:11_000]
    images, labels = _cropped(_first("x_train", enough)[order], side), labels[order]
    parts = {name: Part(images[own], labels[own]) for name, own in COURSE_SPLIT.items()}
    note = f"MNIST digits cropped to {side} × {side}: 1,000 train, 1,000 validate and 9,000 test."
    return Contents("MNIST", parts, notes=[note], bundled=True)


def _first(name: str, count: int) -> Array:
    """Return the first rows of one of MNIST's arrays, and unpack no more than those."""
    with zipfile.ZipFile(resource("mnist.npz")) as archive, archive.open(f"{name}.npy") as file:
        shape, _ = array_header(file)
        array = np.empty((min(count or shape[0], shape[0]), *shape[1:]), np.uint8)
        for block in blocks(len(array), array[0].size, "Reading the digits"):
            file.readinto(array[block].data.cast("B"))  # type: ignore[attr-defined]
    return array


def _cropped(images: Array, side: int) -> Array:
    """Return each digit's smallest enclosing square, brought to `side` pixels."""
    cropped, old = np.empty((len(images), side, side), np.uint8), images.shape[1]
    for block in blocks(len(images), old * old, "Cropping the digits"):
        ink = np.stack([images[block].any(2), images[block].any(1)])
        first, last = ink.argmax(2), old - ink[..., ::-1].argmax(2)
        length = (last - first).max(0)
        down, across = resampling((first + last - length) / 2, length, old, side)
        cropped[block] = np.rint(down @ images[block] @ across.mT)
    return cropped
