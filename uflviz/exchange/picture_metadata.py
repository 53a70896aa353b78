"""What a picture's file says beside its pixels, which a restored copy keeps."""

import io
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from uuid import uuid4
from xml.dom import minidom

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import reading
from uflviz.data.readers.pictures import FORMATS, ORIENTATION

_COUNTS = ("ImageJ", "images", "channels", "slices", "frames")  # tifffile writes these itself
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_IMAGEJ_AXES = ("YX", "CYX", "ZYX", "TYX", "ZCYX", "TCYX", "TZYX", "TZCYX")
_PNG_HEADER = 33  # bytes, after which any other chunk may come


@dataclass(frozen=True)
class Planes:
    """How a TIFF arranges its grey planes."""

    axes: str
    shape: tuple[int, ...]

    def joined(self, pictures: Sequence[Array]) -> Array:
        """Return the file's array, from pictures (height, width[, channels]) in the order read."""
        x = np.stack(pictures)
        if (at := self.axes.find("C")) >= 0:
            x = np.moveaxis(x.reshape(*self.shape[:at], *self.shape[at + 1 :], -1), -1, at)
        return x.reshape(self.shape)


@dataclass(frozen=True)
class Metadata:
    profile: bytes = b""  # the ICC colour profile
    exif: bytes = b""
    planes: Planes | None = None  # if the file is one upright TIFF array of grey planes
    tags: Mapping[str, Any] = field(default_factory=dict)  # keywords for `tifffile.imwrite`

    @classmethod
    def of_picture(cls, path: Path) -> Self:
        from PIL import Image

        with reading(path.name, "a picture"), Image.open(path, formats=FORMATS) as image:
            exif = image.getexif()
            exif.pop(ORIENTATION, None)  # the pixels are read upright
            return cls(_usable(image.info.get("icc_profile")), exif.tobytes() if exif else b"")

    @classmethod
    def of_tiff(cls, path: Path) -> Self:
        import tifffile

        with reading(path.name, "a TIFF picture"), tifffile.TiffFile(path) as tiff:
            series, *others = tiff.series
            page: Any = series.keyframe
            profile = _usable(page.tags.valueof("InterColorProfile"))
            if others or page.tags.valueof("Orientation", 1) != 1:
                return cls(profile)
            grey = page.photometric == tifffile.PHOTOMETRIC.MINISBLACK and page.samplesperpixel == 1
            tags = {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
            if series.kind == "ome" and tiff.ome_metadata:
                tags["description"] = _ome_for_copy(tiff.ome_metadata, len(series))
            elif grey:
                kept = {k: x for k, x in (tiff.imagej_metadata or {}).items() if k not in _COUNTS}
                imagej = series.dtype.name in _IMAGEJ_TYPES and series.axes in _IMAGEJ_AXES
                tags["imagej"] = imagej and (tiff.is_imagej or series.axes != "YX")
                tags["metadata"] = kept | {"axes": series.axes}
            return cls(profile, b"", Planes(series.axes, series.shape) if grey else None, tags)

    def for_tiff(self) -> dict[str, Any]:
        """Return the keywords for `tifffile.imwrite`."""
        return {"metadata": None, "iccprofile": self.profile or None, **self.tags}

    def added_to_png(self, png: bytes) -> bytes:
        """Return a PNG file's bytes with the profile and the EXIF data."""
        from PIL.PngImagePlugin import putchunk

        chunks = io.BytesIO()
        if self.profile:
            putchunk(chunks, b"iCCP", b"ICC\0\0", zlib.compress(self.profile))
        if self.exif:
            putchunk(chunks, b"eXIf", self.exif.removeprefix(b"Exif\0\0"))
        return png[:_PNG_HEADER] + chunks.getvalue() + png[_PNG_HEADER:]


def _usable(profile: bytes | None) -> bytes:
    """Return the profile if its header says that it is for grey or RGB. CMYK is read as RGB."""
    return profile if profile and profile[16:20] in (b"GRAY", b"RGB ") else b""


def _ome_for_copy(xml: str, planes: int) -> bytes:
    """Return OME's metadata for one new file that has the planes in order.

    The old entries name the files that hold the planes, so a reader would open those instead.
    """
    document = minidom.parseString(xml)
    for root in document.getElementsByTagNameNS("*", "OME"):
        root.setAttribute("UUID", uuid4().urn)
    for pixels in document.getElementsByTagNameNS("*", "Pixels"):
        for number, old in enumerate(pixels.getElementsByTagNameNS("*", "TiffData")):
            if not number:
                pixels.insertBefore(new := document.createElement(old.tagName), old)
                new.setAttribute("PlaneCount", str(planes))
            pixels.removeChild(old)
    return document.toxml("UTF-8")
