"""Bringing pictures that are to be used whole to one size and one range."""

from functools import partial
from math import prod

import numpy as np

from uflviz.arrays import Array, middle
from uflviz.data.pixels import resized, shrink_factor, shrunk
from uflviz.data.preparation.outliers import SOFTNESS
from uflviz.data.preparation.scaling import Preparation, to_unit
from uflviz.data.readers.contents import Contents, Part, Picture, read_each
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.words import counted, size_text

MOST_PIXELS = 128 * 128  # a larger picture is a photo, and no model's input
SHRUNK_SIDE = 64  # the longer side of photos that have to be used whole
FEWER = "Use fewer examples, or smaller ones."


def shapes(part: Part) -> list[tuple[int, ...]]:
    """Return the shape of each picture of a list, or the one shape of an array's examples."""
    images = part.images
    return [each.shape for each in images] if isinstance(images, list) else [images.shape[1:]]


def channels(part: Part) -> int:
    """Return the number of channels. Grey pictures among colour ones count as colour."""
    return max(prod(shape[2:]) for shape in shapes(part))


def listed(part: Part, name: str) -> list[Picture]:
    """Return the part's pictures one by one, also if they are an array in the data `name`."""
    if isinstance(part.images, list):
        return part.images
    every = enumerate(part.images, 1)
    return [Picture(f"picture {i} of {name}", x.shape, partial(shrunk, x)) for i, x in every]


def stacked(contents: Contents, as_is: bool) -> tuple[dict[str, Part], list[str]]:
    """Return each part as one array, and notes on what that took."""
    shape, notes = _shape(contents, as_is)
    parts, files = dict(contents.parts), list[tuple[Array, Array]]()
    for name, part in contents.parts.items():
        if isinstance(part.images, list) or shapes(part) != [shape]:
            parts[name], depths = _stacked(part, shape, contents)
            files.append((np.asarray(parts[name].images).reshape(len(depths), -1), depths))
    kinds = {depth for _, depths in files for depth in np.unique(depths)}
    if len(kinds) > 1 and not as_is:  # or the 8-bit files would be black beside the 16-bit ones
        notes.append("The files differ in bit depth, and those of each depth were scaled to 0..1.")
        for kind in kinds:
            own = np.concatenate([rows[depths == kind] for rows, depths in files])
            scale = to_unit(own, (own.min(), own.max()), 1, SOFTNESS, enough=0.25)
            scale = Preparation(unit=255.0) if kind == "u1" else scale
            for rows, depths in files:
                rows[depths == kind] = scale.apply(rows[depths == kind], least=np.float32)
    return parts, notes


def _shape(contents: Contents, as_is: bool) -> tuple[tuple[int, ...], list[str]]:
    """Return the one shape that all examples get, and a note if any has to be resized."""
    first, sizes = shapes(contents.train)[0], [shape[:2] for shape in shapes(contents.train)]
    mixed, depth = len(set(sizes)) > 1, channels(contents.train)
    noun = "pictures" if len(first) > 1 else "examples"
    for name, part in contents.parts.items():
        for shape in shapes(part):
            if (shape[:2] != first[:2] and not mixed) or prod(shape[2:]) not in (1, depth):
                raise InputError(
                    f"In {contents.name} the {name} {noun} are {size_text(shape)} and the "
                    f"training {noun} are {size_text(first)}. They must be alike."
                )
    if as_is and mixed:
        raise InputError(f"The pictures in {contents.name} differ in size. Leave out --as-is.")
    median = np.array([middle(sides) for sides in np.array(sizes).T])
    if len(first) > 1 and median.prod() > MOST_PIXELS and not (as_is or contents.ready):
        median *= SHRUNK_SIDE / median.max()
    size = tuple(max(1, round(side)) for side in median.tolist())
    return size + (depth,) * (depth > 1), [f"Resized to {size_text(size)}."] * ({*sizes} != {size})


def _stacked(part: Part, shape: tuple[int, ...], contents: Contents) -> tuple[Part, Array]:
    """Return the part as one array of pictures of this shape, and the depth of each file."""

    def read(picture: Picture) -> Array:
        pixels = resized(picture.read(shrink_factor(picture.shape, shape)), *shape[:2])
        return pixels if pixels.ndim == len(shape) else pixels[..., None]

    images, good = listed(part, contents.name), list[int]()
    job = f"{len(images):,} pictures of {size_text(shape)} from {contents.name}"
    require_memory(4 * len(images) * prod(shape), job, FEWER)
    stack = np.empty((len(images), *shape), np.float32)
    for index, pixels in enumerate(read_each(read, images, contents.forgiving)):
        if isinstance(pixels, str):
            contents.skipped.append(pixels)
        else:
            stack[len(good)] = pixels
            good.append(index)
    if not good:
        raise InputError(contents.skipped[-1])
    labels, groups = (None if own is None else own[good] for own in (part.labels, part.groups))
    return Part(stack[: len(good)], labels, groups), np.array([images[i].depth for i in good])


def summary(contents: Contents, noun: str, ends: Array) -> str:
    """Return a sentence on the number and sizes of what was read, and the range of `ends`."""
    found = [shape for part in contents.parts.values() for shape in shapes(part)]
    extremes = (end(found, key=lambda shape: prod(shape[:2])) for end in (min, max))
    sizes = " to ".join(dict.fromkeys(map(size_text, extremes)))
    count = counted(sum(len(part.images) for part in contents.parts.values()), noun)
    values = f"values from {ends.min():.5g} to {ends.max():.5g}"
    return f"{contents.name}: {count} of {sizes}, with {values}."
