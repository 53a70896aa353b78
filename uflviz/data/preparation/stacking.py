"""Bringing pictures that are to be used whole to one size and one range."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from math import prod

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.pixels import resized, shrink_factor, shrunk
from uflviz.data.preparation.outliers import without_strays
from uflviz.data.preparation.scaling import to_unit
from uflviz.data.readers.contents import (
    Contents,
    Part,
    Picture,
    checked_range,
    in_parallel,
    middle,
    size_text,
)
from uflviz.errors import InputError
from uflviz.memory import require_memory

MOST_PIXELS = 128 * 128  # a larger picture is a photo, and no model's input
SHRUNK_SIDE = 64  # the longer side of photos that have to be used whole


def stacked(contents: Contents, as_is: bool, mend: bool) -> tuple[dict[str, Part], list[str], bool]:
    """Each part as one array, notes on what that took, and whether stray pixels were mended."""
    shape, notes = _shape(contents, as_is)
    lists = [part.images for part in contents.parts.values() if isinstance(part.images, list)]
    mixed = len({picture.depth for pictures in lists for picture in pictures}) > 1
    mended = list[str]()

    def fitted(picture: Picture) -> Array:
        given = picture.read(shrink_factor(picture.shape, shape))[None]
        # Resizing would smear a stray pixel and rescaling would hide it. Others are found later.
        early = mend and (mixed or given.shape[1:3] != shape[:2])
        if (pixels := without_strays(given, picture.name, early)) is not given:
            mended.append(picture.name)
        pixels = resized(pixels[0], *shape[:2])
        return pixels if pixels.ndim == len(shape) else pixels[..., None]

    parts = {name: _stacked(part, shape, contents, fitted) for name, part in contents.parts.items()}
    files = [(np.asarray(part.images), depths) for part, depths in parts.values() if len(depths)]
    kinds = {depth for _, depths in files for depth in np.unique(depths)}
    if len(kinds) > 1 and not as_is:  # or the 8-bit files would be black beside the 16-bit ones
        notes.append("The files differ in bit depth, and those of each depth were scaled to 0..1.")
        for kind in kinds:
            own = np.concatenate([stack[depths == kind] for stack, depths in files])
            scale = to_unit(*checked_range(own, contents.name))
            for stack, depths in files:
                stack[depths == kind] = (stack[depths == kind] - scale.offset) / scale.unit
    return {name: part for name, (part, _) in parts.items()}, notes, bool(mended)


def _shape(contents: Contents, as_is: bool) -> tuple[tuple[int, ...], list[str]]:
    """The one shape that all examples get, and a note if any has to be resized."""
    sizes = contents.train.sizes()
    channels = (3,) * any(part.colour for part in contents.parts.values())
    mixed = (sizes != sizes[0]).any()
    for name, part in contents.parts.items():
        other = np.flatnonzero((part.sizes() != sizes[0]).any(1))
        if not mixed and (len(other) or (part.colour and not contents.train.colour)):
            theirs = part.images[other[0] if len(other) else 0].shape
            raise InputError(
                f"In {contents.name} the {name} pictures are {size_text(theirs)} and the training "
                f"pictures are {size_text(contents.train.images[0].shape)}. They must be alike."
            )
    if as_is and mixed:
        raise InputError(
            f"The pictures in {contents.name} differ in size, so they cannot be used as they are. "
            "Leave out --as-is."
        )
    size = np.array([middle(sides) for sides in sizes.T])
    if size.prod() > MOST_PIXELS and not (as_is or contents.ready):
        size = size * SHRUNK_SIDE / size.max()
    height, width = (max(1, round(side)) for side in size.tolist())
    changed = (sizes != (height, width)).any()
    return (height, width, *channels), [f"Resized to {height} × {width}."] * bool(changed)


def _stacked(
    part: Part, shape: tuple[int, ...], contents: Contents, fitted: Callable[[Picture], Array]
) -> tuple[Part, Array]:
    """The part as one array of pictures of this shape, and the depth of each file."""
    images = part.images
    if not isinstance(images, list):
        if images.shape[1:] == shape:
            return part, np.array([], str)
        images = [Picture(contents.name, image.shape, partial(shrunk, image)) for image in images]

    job = f"{len(images):,} pictures of {size_text(shape)} from {contents.name}"
    require_memory(4 * len(images) * prod(shape), job, "Use fewer or smaller ones.")
    stack, good = np.empty((len(images), *shape), np.float32), list[int]()
    with closing(in_parallel(fitted, images)) as results:
        for index, pixels in enumerate(results):
            progress.report("Reading the pictures", index / len(images))
            if not isinstance(pixels, InputError):
                stack[len(good)] = pixels
                good.append(index)
            elif contents.forgiving and (good or index < len(images) - 1):
                contents.skipped.append(str(pixels))
            else:
                raise pixels
    labels = None if part.labels is None else part.labels[good]
    return Part(stack[: len(good)], labels), np.array([images[index].depth for index in good])
