"""A picture or a TIFF stack, read from a file and written to another with its depth and axes."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from uflviz.arrays import Array, as_type
from uflviz.checks import reading, real_array, require_room
from uflviz.data.origin import Origin
from uflviz.data.pixels import oriented
from uflviz.data.readers.numpy_files import read_npy
from uflviz.data.readers.pictures import FORMATS, ORIENTATION, pages
from uflviz.data.readers.signatures import signature
from uflviz.errors import InputError
from uflviz.exchange.picture_metadata import Metadata
from uflviz.files import by_suffix

_KINDS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".npy": "NPY", ".jpg": "JPEG"}
_KINDS |= {".jpeg": "JPEG", ".bmp": "BMP", ".pgm": "PPM", ".ppm": "PPM"}


@dataclass(frozen=True)
class PictureFile:
    pixels: Array  # (height, width) or (height, width, channels)
    alpha: Array | None = None  # (height, width)
    rgb: bool = True  # if it has three channels: they are red, green and blue
    lossy: bool = False  # it is a JPEG, whose black is not exactly 0
    later: tuple[Array, ...] = ()  # the other pictures of a stack
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def read(cls, path: Path, stack: bool = False) -> Self:
        """Return the file's picture or, with `stack`, all those of a TIFF stack."""
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        kind = signature(path, path.name)
        if kind == "npy":
            pixels = real_array(read_npy(path), path.name)
            if pixels.ndim not in (2, 3) or not pixels.size:
                raise InputError(f"{path.name} holds no picture: its shape is {pixels.shape}.")
            return cls(pixels)
        picture, *others = pages(path, path.name)
        metadata = Metadata.of_tiff(path) if kind == "tiff" else Metadata.of_picture(path)
        if others and not (metadata.planes and stack):
            count = len(others) + 1
            raise InputError(f"{path.name} holds {count} pictures. Give one at a time.")
        if metadata.planes:
            pixels = picture.read(1)
            require_room(path.name, 4 * (len(others) + 1) * pixels.nbytes)
            later = tuple(own.read(1) for own in others)
            return cls(pixels, rgb=False, later=later, metadata=metadata)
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
            lossy = _KINDS.get(path.suffix.lower()) == "JPEG"
            return cls(pixels, rgb=picture.rgb, lossy=lossy, metadata=metadata)
        colours = with_alpha[..., 0] if with_alpha.shape[2] == 2 else with_alpha[..., :-1]
        return cls(colours, with_alpha[..., -1], metadata=metadata)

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
        usual = (".tif",) if self.later else (".png", ".tif", ".jpg", ".npy")
        return {suffix: _KINDS[suffix] for suffix in usual if self._fits(_KINDS[suffix])}

    def require_fits(self, path: Path) -> str:
        """Return the format that the path names. Raise InputError if it cannot hold the picture."""
        kind, dtype = by_suffix(_KINDS, path), self.pixels.dtype
        channels = int(np.prod(self.pixels.shape[2:]))
        if self.later and kind != "TIFF":
            raise InputError(f"{path.name} cannot hold a stack of pictures. Write a .tif file.")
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
        kept, tags = self.metadata, self.metadata.for_tiff()
        if kind == "NPY":
            np.save(file, x)
        elif kind == "PNG":
            return kept.added_to_png(bytes(imagecodecs.png_encode(x)))  # Pillow lacks 16-bit colour
        elif kind == "TIFF" and kept.planes:
            x = kept.planes.joined([x, *self.later])
            tifffile.imwrite(file, x, photometric="minisblack", **tags)
        elif kind == "TIFF":
            tifffile.imwrite(
                file,
                x,
                photometric="rgb" if rgb else "minisblack",
                planarconfig="contig" if x.shape[2:] not in ((), (1,)) else None,
                extrasamples=None if self.alpha is None else ["unassalpha"],
                **tags,
            )
        else:
            image = Image.fromarray(x.squeeze())
            image.save(file, kind, quality=95, icc_profile=kept.profile, exif=kept.exif)
        return file.getvalue()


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
