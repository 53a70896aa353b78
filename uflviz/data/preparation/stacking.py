"""Bringing pictures that are to be used whole to one size and one range."""

from functools import partial
from math import prod

import numpy as np

from uflviz.arrays import Array
from uflviz.data.pixels import middle, resized, shrink_factor, shrunk
from uflviz.data.preparation.scaling import Preparation, to_unit
from uflviz.data.readers.contents import Contents, Part, Picture, counted, read_each, size_text
from uflviz.errors import InputError
from uflviz.memory import require_memory

MOST_PIXELS = 128 * 128  # a larger picture is a photo, and no model's input
SHRUNK_SIDE = 64  # the longer side of photos that have to be used whole


def shapes(part: Part) -> list[tuple[int, ...]]:
    """Return the shape of each picture of a list, or the one shape of an array's examples."""
    images = part.images
    return [each.shape for each in images] if isinstance(images, list) else [images.shape[1:]]


def channels(part: Part) -> int:
    """Return the number of channels. Grey pictures among colour ones count as colour."""
    return max(prod(shape[2:]) for shape in shapes(part))


def stacked(contents: Contents, as_is: bool) -> tuple[dict[str, Part], list[str]]:
    """Return each part as one array, and notes on what that took."""
    shape, notes = _shape(contents, as_is)
    parts = {name: _stacked(part, shape, contents) for name, part in contents.parts.items()}
    files = [(np.asarray(part.images), depths) for part, depths in parts.values() if len(depths)]
    kinds = {depth for _, depths in files for depth in np.unique(depths)}
    if len(kinds) > 1 and not as_is:  # or the 8-bit files would be black beside the 16-bit ones
        notes.append("The files differ in bit depth, and those of each depth were scaled to 0..1.")
        for kind in kinds:
            own = [stack[depths == kind].reshape(-1, prod(shape)) for stack, depths in files]
            scale = Preparation(unit=255.0) if kind == "u1" else to_unit(np.concatenate(own))
            for (stack, depths), rows in zip(files, own, strict=True):
                stack[depths == kind] = scale.apply(rows).reshape(-1, *shape)
    return {name: part for name, (part, _) in parts.items()}, notes


def _shape(contents: Contents, as_is: bool) -> tuple[tuple[int, ...], list[str]]:
    """Return the one shape that all examples get, and a note if any has to be resized."""
    train, first = shapes(contents.train), shapes(contents.train)[0]
    mixed = any(shape[:2] != first[:2] for shape in train)
    depth, noun = channels(contents.train), "pictures" if len(first) > 1 else "examples"
    for name, part in contents.parts.items():
        for shape in shapes(part):
            if (shape[:2] != first[:2] and not mixed) or prod(shape[2:]) not in (1, depth):
                raise InputError(
                    f"In {contents.name} the {name} {noun} are {size_text(shape)} and the "
                    f"training {noun} are {size_text(first)}. They must be alike."
                )
    if len(first) == 1:
        return first, []
    if as_is and mixed:
        raise InputError(
            f"The pictures in {contents.name} differ in size, so they cannot be used as they are. "
            "Leave out --as-is."
        )
    size = np.array([middle(sides) for sides in np.array([shape[:2] for shape in train]).T])
    if size.prod() > MOST_PIXELS and not (as_is or contents.ready):
        size = size * SHRUNK_SIDE / size.max()
    height, width = (max(1, round(side)) for side in size.tolist())
    notes = [f"Resized to {height} × {width}."] * (mixed or first[:2] != (height, width))
    return (height, width, *[depth] * (depth > 1)), notes


def _stacked(part: Part, shape: tuple[int, ...], contents: Contents) -> tuple[Part, Array]:
    """Return the part as one array of pictures of this shape, and the depth of each file."""
    images = part.images
    if not isinstance(images, list):
        if images.shape[1:] == shape:
            return part, np.array([], str)
        images = [Picture(contents.name, image.shape, partial(shrunk, image)) for image in images]

    def read(picture: Picture) -> Array:
        pixels = resized(picture.read(shrink_factor(picture.shape, shape)), *shape[:2])
        return pixels if pixels.ndim == len(shape) else pixels[..., None]

    job = f"{len(images):,} pictures of {size_text(shape)} from {contents.name}"
    require_memory(4 * len(images) * prod(shape), job, "Use fewer or smaller ones.")
    stack, good = np.empty((len(images), *shape), np.float32), list[int]()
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


def summary(contents: Contents, noun: str, limits: tuple[float, float]) -> str:
    """Return a sentence on the number, sizes and values of what was read."""
    found = [shape for part in contents.parts.values() for shape in shapes(part)]
    sizes = dict.fromkeys(size_text(end(found, key=prod)) for end in (min, max))
    count = sum(len(part.images) for part in contents.parts.values())
    return (
        f"{contents.name}: {counted(count, noun)} of {' to '.join(sizes)}, "
        f"with values from {limits[0]:.5g} to {limits[1]:.5g}."
    )
