"""A photo that is given noise or painted over, and what is shown and said as it is restored."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from uflviz.analysis.mosaic import to_bytes, visible_channels
from uflviz.arrays import Array, as_type
from uflviz.checks import checked_range
from uflviz.progress import blocks
from uflviz.training.restorer import Restored, Restorer

PAINT = (230, 159, 0)  # the colour of missing pixels
_WHOLE_PIXELS, _PART = 1_000_000, (512, 768)  # of a larger photo, only a part is shown


@dataclass(frozen=True)
class Photo:
    """A picture, or a part of one, with the values that count as black and white."""

    pixels: Array  # (height, width) or (height, width, channels)
    black: float
    white: float
    corner: tuple[int, int] = (0, 0)  # the (top, left) of a part

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """Bytes go from 0 to 255. Other types declare no range, so the photo's own is used."""
        low, high = (0, 255) if pixels.dtype == np.uint8 else checked_range(pixels, "The picture")
        return cls(pixels, low, high if high > low else low + 1)

    def part(self, y: float, x: float) -> Self:
        """Return the part round a pixel that is quick to restore. A small photo stays whole."""
        size = np.array(self.pixels.shape[:2])
        if size.prod() <= _WHOLE_PIXELS:
            return self
        height, width = sides = np.minimum(size, _PART)
        top, left = np.clip((y, x) - sides / 2, 0, size - sides).astype(int).tolist()
        pixels = self.pixels[top : top + height, left : left + width]
        return replace(self, pixels=pixels, corner=(top, left))

    def drawn(self, values: Array) -> Array:
        """Return values as RGB bytes. More than three channels are drawn as their mean."""
        values = np.atleast_3d(values)
        values = values.mean(2, keepdims=True) if values.shape[2] > 3 else values
        scaled = (values - np.float64(self.black)) * (2 / (self.white - self.black)) - 1
        shown = np.atleast_3d(visible_channels(to_bytes(scaled)[None])[0])
        return shown.repeat(3 // shown.shape[2], 2)

    def psnr(self, values: Array, where: Array | None = None) -> float:
        """Return the PSNR of the values against this photo, in dB, at some pixels or at all."""
        errors = (values - self.pixels.astype(np.float64)) / (self.white - self.black)
        error = np.mean(np.square(errors if where is None else errors[where]))
        return -10 * math.log10(error) if error else math.inf


@dataclass(frozen=True)
class Stroke:
    points: Sequence[tuple[float, float]]  # (x, y) in the whole photo
    width: float


@dataclass(frozen=True)
class AddedNoise:
    """Noise of a known deviation is added and then removed, so the PSNR can be measured."""

    photo: Photo
    level: int  # the deviation, where black is 0 and white is 255

    @property
    def sigma(self) -> float:
        return self.level * (self.photo.white - self.photo.black) / 255

    @cached_property
    def given(self) -> Array:
        clean, rng = self.photo.pixels, np.random.default_rng(0)
        noisy = np.empty_like(clean)
        for rows in blocks(len(clean), clean[0].size):
            noise = self.sigma * rng.standard_normal(clean[rows].shape, np.float32)
            noisy[rows] = as_type(clean[rows] + noise, clean.dtype)
        return noisy

    def before(self) -> Array:
        return self.photo.drawn(self.given)

    def states(self, restorer: Restorer, previews: bool = True) -> Iterator[Restored]:
        return restorer.denoising(self.given, self.sigma, previews)

    def headline(self, state: Restored | None) -> str:
        if (noisy := self.photo.psnr(self.given)) == math.inf:
            return "Drag the slider to add noise."
        after = f", and {self.photo.psnr(state.picture):.1f} dB after denoising" if state else ""
        return f"The PSNR is {noisy:.1f} dB with the noise{after}."


class OwnNoise(AddedNoise):
    """The photo is denoised as it is. A level of 0 has the noise estimated."""

    @cached_property
    def given(self) -> Array:
        return self.photo.pixels

    def states(self, restorer: Restorer, previews: bool = True) -> Iterator[Restored]:
        return restorer.denoising(self.given, self.sigma or None, previews)

    def headline(self, state: Restored | None) -> str:
        if state is None:
            return "Denoising…"
        if not state.sigma:
            return "No noise was found. If you see some, drag the slider."
        level = 255 * state.sigma / (self.photo.white - self.photo.black)
        noise = "is taken to be" if self.level else "is estimated at"
        return f"The noise {noise} {level:.3g} in 255. The PSNR is unknown."


@dataclass(frozen=True)
class MissingPixels:
    """Pixels are painted over, or removed at random, and then filled in."""

    photo: Photo
    strokes: Sequence[Stroke]
    share: float  # of the pixels, which is removed at random

    @cached_property
    def mask(self) -> Array:
        from PIL import Image, ImageDraw

        height, width = self.photo.pixels.shape[:2]
        pen = ImageDraw.Draw(painted := Image.new("1", (width, height)))
        for stroke in self.strokes:
            points = np.subtract(stroke.points, self.photo.corner[::-1]).astype(int)
            pen.line(points.ravel().tolist(), 1, round(stroke.width))
            for point in points.tolist():
                pen.circle(point, (stroke.width - 1) / 2, 1)
        lost = np.random.default_rng(0).random((height, width), np.float32) < self.share
        return np.where(np.asarray(painted), True, lost)

    def before(self) -> Array:
        shown = self.photo.drawn(self.photo.pixels)
        shown[self.mask] = PAINT
        return shown

    def states(self, restorer: Restorer, previews: bool = True) -> Iterator[Restored]:
        return restorer.inpainting(self.photo.pixels, self.mask, previews)

    def headline(self, state: Restored | None) -> str:
        if not (count := np.count_nonzero(self.mask)):
            return "Paint over the photo to have those pixels filled in."
        if state is None:
            return f"Missing pixels: {count:,}."
        psnr = self.photo.psnr(state.picture, self.mask)
        match = "They are filled in exactly" if psnr == math.inf else f"Their PSNR is {psnr:.1f} dB"
        return f"Missing pixels: {count:,}. {match}."


Damage = AddedNoise | MissingPixels
