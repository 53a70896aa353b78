"""The commands that restore a picture. Each returns the exit status."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.cli.terminal import progress_bar
from uflviz.exchange.picture_file import PictureFile
from uflviz.files import make_folder, require_absent, require_writable, write_file
from uflviz.methods.sparse_coding.restoration import denoising, inpainting
from uflviz.training.restorer import Restored


def denoise(arguments: Namespace) -> int:
    file = _read(arguments, stack=True)
    pictures, results = (file.pixels, *file.later), []
    for number, pixels in enumerate(pictures, 1):
        with progress_bar():
            (result,) = denoising.denoising(pixels, arguments.sigma, previews=False)
        which = f"Picture {number} of {len(pictures)}: " * (len(pictures) > 1)
        print(which + _outcome(pixels, result, arguments.sigma is None))
        results.append(result.picture)
    return _write(arguments, file, *results)


def _outcome(pixels: Array, result: Restored, estimated: bool) -> str:
    if not result.sigma:
        remedy = " If it has noise, give its deviation with --sigma." * estimated
        return f"There was no noise to remove, so the picture is unchanged.{remedy}"
    how = ", as estimated from the picture" * estimated
    same = np.flatnonzero(np.atleast_3d(result.picture == pixels).all((0, 1)))
    lines = (f"\nNo noise was found in channel {c + 1}, so it is unchanged." for c in same)
    return f"Removed noise of deviation {result.sigma:.3g}{how}.{''.join(lines)}"


def inpaint(arguments: Namespace) -> int:
    picture, mask = _read(arguments), PictureFile.read(arguments.mask).as_mask()
    with progress_bar():
        result = inpainting.inpaint(picture.pixels, mask)
    remedy = " The mask must be white where pixels are missing." * (not mask.any())
    print(f"Filled in {mask.sum():,} of {mask.size:,} pixels.{remedy}")
    return _write(arguments, picture, result)


def _read(arguments: Namespace, stack: bool = False) -> PictureFile:
    """Return the picture, once it is sure that the result can be written."""
    require_absent(arguments.out, arguments.force)
    require_writable(arguments.out.parent)
    picture = PictureFile.read(arguments.picture, stack)
    picture.require_fits(arguments.out)
    return picture


def _write(arguments: Namespace, picture: PictureFile, pixels: Array, *later: Array) -> int:
    make_folder(arguments.out.parent)
    write_file(arguments.out, replace(picture, pixels=pixels, later=later).encoded(arguments.out))
    print(f"The result is in {arguments.out}.")
    return 0
