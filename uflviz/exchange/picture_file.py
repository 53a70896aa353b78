"""One picture, read from a file and written to another with its own depth and channels."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.data.pixels import as_type, oriented
from uflviz.data.readers.contents import reading, real_array
from uflviz.data.readers.numpy_files import read_npy
from uflviz.data.readers.pictures import FORMATS, ORIENTATION, pages
from uflviz.data.readers.signatures import signature
from uflviz.errors import InputError
from uflviz.files import by_suffix

_KINDS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".npy": "NPY", ".jpg": "JPEG"}
_KINDS |= {".jpeg": "JPEG", ".bmp": "BMP", ".pgm": "PPM", ".ppm": "PPM"}


@dataclass(frozen=True)
class PictureFile:
    pixels: Array  # (height, width) or (height, width, channels)
    alpha: Array | None = None  # (height, width)
    rgb: bool = True  # if it has three channels: they are red, green and blue
    hyperstack: bool = False  # its channels are separate planes, as ImageJ and OME store them
    lossy: bool = False  # it is a JPEG, whose black is not exactly 0

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the file's picture. Raise InputError if it holds none, or several."""
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        kind = signature(path, path.name)
        if kind == "npy":
            pixels = real_array(read_npy(path), path.name)
            if pixels.ndim not in (2, 3) or not pixels.size:
                raise InputError(f"{path.name} holds no picture: its shape is {pixels.shape}.")
            return cls(pixels)
        picture, *others = pages(path, path.name)
        if others:
            raise InputError(f"{path.name} holds {len(others) + 1} pictures. Give one at a time.")
        if kind == "tiff":  # asking for one more channel gives its alpha, if it has that
            wanted = (*picture.shape[:2], int(np.prod(picture.shape[2:])) + 1)
            whole = pages(path, path.name, Origin(shape=wanted))[0]
            with_alpha = whole.read(1) if whole.shape == wanted else None
        else:
            with_alpha = _with_alpha(path)
        if with_alpha is None:
            pixels = picture.read(1)
            if kind == "tiff" and pixels.dtype.kind == "f":  # CMYK has been converted to RGB
                pixels = as_type(pixels, picture.depth)
            stacked = kind == "tiff" and _is_hyperstack(path)
            lossy = _KINDS.get(path.suffix.lower()) == "JPEG"
            return cls(pixels, None, picture.rgb, stacked, lossy)
        colours = with_alpha[..., 0] if with_alpha.shape[2] == 2 else with_alpha[..., :-1]
        return cls(colours, with_alpha[..., -1])

    def as_mask(self) -> Array:
        """Return (height, width): true where it is not black, or in a JPEG over half white."""
        light = self.pixels.max(2) if self.pixels.ndim == 3 else self.pixels
        light = light if self.alpha is None else np.where(self.alpha, light, 0)
        mask: Array = light > light.max() / 2 if self.lossy else light != 0
        return mask

    def _fits(self, kind: str) -> bool:
        depths = ("uint8", "uint16") if kind == "PNG" else ("uint8",)
        plain = self.pixels.dtype.name in depths and self.pixels.shape[2:] in ((), (1,), (3,))
        return kind in ("TIFF", "NPY") or (plain and (self.alpha is None or kind == "PNG"))

    def formats(self) -> dict[str, str]:
        """Return the usual suffixes that can hold the picture, each with its format's name."""
        usual = (".png", ".tif", ".jpg", ".npy")
        return {suffix: _KINDS[suffix] for suffix in usual if self._fits(_KINDS[suffix])}

    def require_fits(self, path: Path) -> str:
        """Return the format that the path names. Raise InputError if it cannot hold the picture."""
        kind, dtype = by_suffix(_KINDS, path), self.pixels.dtype
        channels = int(np.prod(self.pixels.shape[2:]))
        if not self._fits(kind):
            raise InputError(
                f"{path.name} cannot hold {channels} channel{'s' * (channels > 1)} of {dtype.name}"
                f"{' with alpha' * (self.alpha is not None)}. Write a .tif or a .npy file."
            )
        return kind

    def encoded(self, path: Path) -> bytes:
        """Return the bytes of a file in the format that the path names."""
        import imagecodecs
        import tifffile
        from PIL import Image

        kind, file, x = self.require_fits(path), io.BytesIO(), self.pixels
        rgb = self.rgb and x.shape[2:] == (3,)
        x = x if self.alpha is None else np.dstack([x, self.alpha])
        x = np.ascontiguousarray(x, x.dtype.newbyteorder("="))
        if kind == "NPY":
            np.save(file, x)
        elif kind == "PNG":
            return bytes(imagecodecs.png_encode(x))
        elif kind == "TIFF" and self.hyperstack:
            imagej = x.dtype.name in ("uint8", "uint16", "int16", "float32")
            options: Any = {"photometric": "minisblack", "metadata": {"axes": "CYX"}}
            tifffile.imwrite(file, np.moveaxis(x, 2, 0), imagej=imagej, **options)
        elif kind == "TIFF":
            tifffile.imwrite(
                file,
                x,
                photometric="rgb" if rgb else "minisblack",
                planarconfig="contig" if x.shape[2:] not in ((), (1,)) else None,
                extrasamples=None if self.alpha is None else ["unassalpha"],
                metadata=None,
            )
        else:
            Image.fromarray(x.squeeze()).save(file, kind, quality=95)
        return file.getvalue()


def _is_hyperstack(path: Path) -> bool:
    import tifffile

    with reading(path.name, "a TIFF picture"), tifffile.TiffFile(path) as tiff:
        return tiff.series[0].axes == "CYX"


def _with_alpha(path: Path) -> Array | None:
    """Return the pixels with alpha as their last channel, or None if the file has no alpha."""
    from imagecodecs import png_decode
    from PIL import Image

    with reading(path.name, "a picture"), Image.open(path, formats=FORMATS) as image:
        if not image.has_transparency_data:
            return None
        if image.format == "PNG" and image.mode in ("LA", "RGBA"):  # Pillow would keep only 8 bits
            pixels = np.asarray(png_decode(path.read_bytes()))
        else:
            pixels = np.asarray(image.convert("LA" if image.mode in ("1", "L") else "RGBA"))
        return oriented(pixels, image.getexif().get(ORIENTATION, 1))
