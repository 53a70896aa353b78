"""The diagram of a `Synthesis`, and walkthroughs that build an example or a photo from bases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from uflviz.analysis.diagram.parts import Example, Network, number
from uflviz.analysis.pages import Chart, Page, Series, Tiles
from uflviz.arrays import Array
from uflviz.layers.synthesis import Synthesis
from uflviz.methods.shared.diagram import input_note, signed_tiles
from uflviz.methods.shared.reconstruction_diagram import Reconstruction
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe, Scene

_TERMS = 11  # bases that an equation shows; the others are summed
_PHOTO_SIDE = 512  # pixels: more than the panel can show
_PHOTO_PATCHES = 64  # along a side, at most
_EXAMPLES = {"signal": 16, "record": 4}  # how many stand in for a photo
_FRAME_MULTIPLICATIONS = 6e8  # of the solving that is done for one frame
_EVERY_COUNT_UNTIL = 24  # bases a patch; later frames of a photo add several at once


def _model(scene: Scene) -> Synthesis:
    assert isinstance(scene.model, Synthesis)
    return scene.model


def _bases(count: int) -> str:
    return "1 basis" if count == 1 else f"{count} bases"


def _noun(scene: Scene) -> str:
    return "patch" if scene.layout.patches else "example"


def _percent(residual: Array, start: Array) -> float:
    """Return the squared error as a percentage of that before the first basis."""
    before = float(np.vdot(start, start))
    return 100 * float(np.vdot(residual, residual)) / before if before else 0.0


def _lit(scene: Scene, weights: Array) -> Array | None:
    """Return how much to light each unit, or None if the mosaic does not show the bases."""
    bases_shown = np.array_equal(scene.filters.reshape(len(scene.filters), -1), _model(scene).A)
    return weights / (weights.max() or 1) if bases_shown else None


def network(scene: Scene, probe: Probe, title: str = "Bases", noun: str = "Basis") -> Network:
    """Return the diagram of an input, the codes of its bases, and their sum."""
    model, whole = _model(scene), Reconstruction.of(scene, probe)
    uncoded = model.offset(whole.x) - model.decode(np.zeros_like(whole.codes[None]))
    return replace(
        whole,
        decode=lambda codes: model.decode(codes) + uncoded,
        title=title,
        noun=noun,
        drive=whole.codes,
    ).network()


def patch_frames(scene: Scene, probe: Probe) -> Iterator[Network]:
    """Yield one example as an equation that gains a basis in each frame, the largest first."""
    model, x, noun = _model(scene), scene.input(probe), _noun(scene)
    offset, ((units,), (codes,)) = model.offset(x)[0], model.ranked(x)
    start, count = x[0] - offset, int(np.count_nonzero(codes))
    sums = np.vstack([np.zeros_like(x), (codes[:count, None] * model.A[units[:count]]).cumsum(0)])
    reach, level = float(np.abs(start).max()) or 1.0, float(offset.mean())
    whole_reach = float(np.abs(x - level).max()) or 1.0
    counts = list(range(min(1, count), min(count, _TERMS) + 1))
    while counts[-1] < count:
        counts.append(min(count, 2 * counts[-1]))

    def whole(title: str, row: Array) -> Tiles:
        return scene.tiles(title, row, limits=(level - whole_reach, level + whole_reach))

    def part(title: str, row: Array) -> Tiles:
        return scene.tiles(title, row, limits=(-reach, reach))

    mean = [Example(whole("mean", np.broadcast_to(offset, x.shape)), sign="=")] * bool(offset.any())
    bases: list[Example] = []
    for unit, code in zip(units[: min(count, _TERMS)], codes, strict=False):
        sign = ("−" if code < 0 else "+") if mean or bases else "= −" if code < 0 else "="
        tiles = signed_tiles(scene, f"basis {unit + 1}", model.A[unit])
        bases.append(Example(tiles, sign=f"{sign} {number(abs(code))} ×"))
    given = Example(whole(noun.capitalize(), x), input_note(scene, probe))
    for before, used in zip([0, *counts], counts, strict=False):
        terms, left = [*mean, *bases[:used]], _percent(start - sums[used], start)
        if not used:
            caption = f"This {noun} is so faint that every code is zero. Try another."
        elif used <= _TERMS:
            caption = (
                f"Basis {units[used - 1] + 1} is added with the code {number(codes[used - 1])}."
            )
        else:
            terms.append(
                Example(part(f"{used - _TERMS} more", sums[used] - sums[_TERMS]), sign="+")
            )
            caption = f"The next {_bases(used - before)} are smaller, and are added together."
        if used:
            terms[-1] = replace(terms[-1], newest=True)
            caption += " The residual is what the sum still lacks."
        if used == count > 0:
            caption += f" This {noun} uses {count} of {_bases(len(model.A))}."
        residual = Example(part("residual", start - sums[used]), sign="+" if terms else "=")
        built = Example(whole("Sum so far", sums[used] + offset), f"error {left:.1f}%", "≈")
        lit = np.zeros(len(model.A))
        lit[units[:used]], lit[units[before:used]] = 0.4, 1
        yield Network(
            caption,
            lit=_lit(scene, lit),
            columns=[given, built],
            strip=[Example(whole(noun, x)), *terms, residual],
            strip_length=2 + len(mean) + min(count, _TERMS + 1),
        )


@dataclass(frozen=True)
class _Photo:
    """A picture cut into patches that do not overlap, or examples that stand in for one."""

    patches: Array  # (count, pixels), row by row
    columns: int
    scene: Scene
    title: str

    @classmethod
    def of(cls, scene: Scene, probe: Probe) -> "_Photo":
        shape = scene.layout.shape
        if len(shape) == 1:
            return cls(scene.examples(probe, _EXAMPLES[scene.layout.kind]), 4, scene, "Examples")
        height, width = shape[:2]
        fitting = [p for p in scene.data.pictures if len(shape) == 2 and min(p.shape) >= 4 * height]
        if not fitting:
            side = min(math.isqrt(len(scene.data.train.x)), max(1, 256 // max(8, height, width)))
            return cls(scene.examples(probe, side**2), side, scene, "Examples, side by side")
        picture = fitting[probe.example % len(fitting)]
        most = min(_PHOTO_SIDE, _PHOTO_PATCHES * height)
        rows, columns = np.minimum(picture.shape, most) // (height, width)
        top, left = (np.array(picture.shape) - (rows * height, columns * width)) // 2
        middle = picture[top : top + rows * height, left : left + columns * width]
        patches = middle.reshape(rows, height, columns, width).swapaxes(1, 2)
        return cls(patches.reshape(rows * columns, -1), columns, scene, "Photo, as prepared")

    def tiles(self, title: str, patches: Array, limits: tuple[float, float]) -> Tiles:
        shape = self.scene.layout.shape
        if len(shape) == 1:
            return self.scene.tiles(title, patches, self.columns, limits)
        cells = patches.reshape(-1, self.columns, *shape).swapaxes(1, 2).copy()
        return Tiles(title, cells.reshape(1, -1, self.columns * shape[1], *shape[2:]), limits)


def photo_frames(scene: Scene, probe: Probe) -> Iterator[Page]:
    """Yield a photo as each of its patches is given 1, 2, 3... bases."""
    model, photo, noun = _model(scene), _Photo.of(scene, probe), _noun(scene)
    x, (black, white) = photo.patches, scene.limits
    start = x - model.offset(x)
    residual, whole = start.copy(), photo.tiles(photo.title, x, (black, white))
    order, S = (np.zeros((len(x), len(model.A)), kind) for kind in (np.intp, x.dtype))
    errors = {0: _percent(start, start)}

    def add(rows: slice, first: int, last: int) -> None:
        codes = np.zeros_like(S[rows])
        np.put_along_axis(codes, order[rows, first:last], S[rows, first:last], 1)
        residual[rows] -= codes @ model.A
        errors[last] = _percent(residual, start)

    def page(caption: str, used: int) -> Page:
        built = photo.tiles(f"{_bases(used)} each", x - residual, (black, white))
        left = photo.tiles("Residual", residual, ((black - white) / 2, (white - black) / 2))
        curve = Series("", np.array([*errors]), np.array([*errors.values()]))
        chart = Chart("Error", f"bases for each {noun}", "% left", [curve], marker=used)
        usage = np.bincount(order[:, :used][S[:, :used] != 0], minlength=len(model.A))
        return Page(caption, [[whole, built], [left, chart]], _lit(scene, usage))

    size = max(1, int(_FRAME_MULTIPLICATIONS / model.multiplications))
    for first in range(0, len(x), size):
        rows = slice(first, first + size)
        order[rows], S[rows] = model.ranked(x[rows])
        add(rows, 0, 1)
        if rows.stop < len(x):
            solved = f"So far, {rows.stop:,} of {len(x):,} have their codes."
            yield page(f"{solved} Each {noun} is drawn with only its largest term.", 1)

    most, used = max(1, int(np.count_nonzero(S, axis=1).max())), 1
    while True:
        ending = f" No {noun} uses more." if used == most else ""
        caption = f"With up to {_bases(used)} each, {errors[used]:.1f}% of the error is left."
        yield page(caption + ending, used)
        if used == most:
            return
        more = min(most, used + 1 if used < _EVERY_COUNT_UNTIL else used + used // 6)
        add(slice(None), used, more)
        used = more


WALKTHROUGHS = (
    Walkthrough("patch", "One example, basis by basis", patch_frames, takes_drawing=True),
    Walkthrough("photo", "Many examples at once", photo_frames),
)
