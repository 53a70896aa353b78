"""The commands that restore a picture. Each returns the exit status."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from uflviz.arrays import Array
from uflviz.cli.terminal import progress_bar
from uflviz.errors import InputError
from uflviz.exchange.picture_file import PictureFile
from uflviz.files import make_folder, require_writable, write_file
from uflviz.methods.sparse_coding.restoration import denoising, inpainting


def denoise(arguments: Namespace) -> int:
    picture = _read(arguments)
    with progress_bar():
        (result,) = denoising.denoising(picture.pixels, arguments.sigma, previews=False)
    if result.sigma:
        estimated = ", as estimated from the picture" * (arguments.sigma is None)
        print(f"Removed noise of deviation {result.sigma:.3g}{estimated}.")
        same = np.atleast_3d(result.picture == picture.pixels).all((0, 1))
        for channel in np.flatnonzero(same):
            print(f"No noise was found in channel {channel + 1}, so it is unchanged.")
    else:
        remedy = " If it has noise, give its deviation with --sigma." * (arguments.sigma is None)
        print(f"There was no noise to remove, so the picture is unchanged.{remedy}")
    return _write(arguments, picture, result.picture)


def inpaint(arguments: Namespace) -> int:
    picture, mask = _read(arguments), PictureFile.read(arguments.mask).as_mask()
    with progress_bar():
        result = inpainting.inpaint(picture.pixels, mask)
    remedy = " The mask must be white where pixels are missing." * (not mask.any())
    print(f"Filled in {mask.sum():,} of {mask.size:,} pixels.{remedy}")
    return _write(arguments, picture, result)


def _read(arguments: Namespace) -> PictureFile:
    """Return the picture, once it is sure that the result can be written."""
    if arguments.out.exists() and not arguments.force:
        raise InputError(f"{arguments.out} exists. Add --force to replace it.")
    require_writable(arguments.out.parent)
    picture = PictureFile.read(arguments.picture)
    picture.require_fits(arguments.out)
    return picture


def _write(arguments: Namespace, picture: PictureFile, pixels: Array) -> int:
    make_folder(arguments.out.parent)
    write_file(arguments.out, replace(picture, pixels=pixels).encoded(arguments.out))
    print(f"The result is in {arguments.out}.")
    return 0
