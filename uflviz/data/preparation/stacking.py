"""Bringing pictures that are to be used whole to one size and one range."""

from math import prod

import numpy as np

from uflviz.arrays import Array, middle
from uflviz.data.preparation.outliers import SOFTNESS
from uflviz.data.preparation.scaling import Preparation, to_unit
from uflviz.data.readers.contents import Contents, Part
from uflviz.errors import InputError
from uflviz.memory import require_memory
from uflviz.words import counted, size_text

MOST_PIXELS = 128 * 128  # a larger picture is a photo, and no model's input
SHRUNK_SIDE = 64  # the longer side of photos that have to be used whole
FEWER = "Use fewer examples, or smaller ones."


def stacked(contents: Contents, as_is: bool) -> dict[str, Part]:
    """Return each part as one array."""
    shape, parts, files = _shape(contents, as_is), dict(contents.parts), []
    for split, part in contents.parts.items():
        if isinstance(part.images, list) or part.shapes != [shape]:
            parts[split], depths = _stacked(contents, split, shape)
            files.append((np.asarray(parts[split].images).reshape(len(depths), -1), depths))
    kinds = {depth for _, depths in files for depth in np.unique(depths)}
    if len(kinds) > 1 and not as_is:  # or the 8-bit files would be black beside the 16-bit ones
        contents.notes.append("The files differ in bit depth, and each depth was scaled to 0..1.")
        for kind in kinds:
            own = np.concatenate([rows[depths == kind] for rows, depths in files])
            scale = to_unit(own, (own.min(), own.max()), 1, SOFTNESS, enough=0.25)
            scale = Preparation(unit=255.0) if kind == "u1" else scale
            for rows, depths in files:
                rows[depths == kind] = scale.apply(rows[depths == kind], least=np.float32)
    return parts


def _shape(contents: Contents, as_is: bool) -> tuple[int, ...]:
    """Return the one shape that all examples get."""
    first, sizes = contents.train.shapes[0], [shape[:2] for shape in contents.train.shapes]
    mixed, depth = len(set(sizes)) > 1, contents.train.channels
    noun = "pictures" if len(first) > 1 else "examples"
    for name, part in contents.parts.items():
        for shape in part.shapes:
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
    contents.notes.extend([f"Resized to {size_text(size)}."] * ({*sizes} != {size}))
    return size + (depth,) * (depth > 1)


def _stacked(contents: Contents, split: str, shape: tuple[int, ...]) -> tuple[Part, Array]:
    """Return one part as an array of pictures of this shape, and the depth of each file."""
    part, good, count = contents.parts[split], list[int](), len(contents.parts[split].images)
    job = f"{count:,} pictures of {size_text(shape)} from {contents.name}"
    require_memory(4 * count * prod(shape), job, FEWER)
    stack = np.empty((count, *shape), np.float32)
    for index, pixels in contents.read_each(lambda own: own.fitted(shape), range(count), split):
        stack[len(good)] = pixels if pixels.ndim == len(shape) else pixels[..., None]
        good.append(index)
    if not good:
        raise InputError(contents.skipped[-1])
    labels, groups = (None if own is None else own[good] for own in (part.labels, part.groups))
    depths = np.array([contents.picture(index, split).depth for index in good])
    return Part(stack[: len(good)], labels, groups), depths


def summary(contents: Contents, noun: str, ends: Array) -> str:
    """Return a sentence on the number and sizes of what was read, and the range of `ends`."""
    found = [shape for part in contents.parts.values() for shape in part.shapes]
    extremes = (end(found, key=lambda shape: prod(shape[:2])) for end in (min, max))
    sizes = " to ".join(dict.fromkeys(map(size_text, extremes)))
    count = counted(sum(len(part.images) for part in contents.parts.values()), noun)
    values = f"values from {ends.min():.5g} to {ends.max():.5g}"
    return f"{contents.name}: {count} of {sizes}, with {values}."
