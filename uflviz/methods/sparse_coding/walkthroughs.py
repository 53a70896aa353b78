"""Stepping through a patch, or a whole photo, as it is built from bases: sparse or principal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uflviz.analysis.pages import Chart, Page, Series, Tiles
from uflviz.arrays import Array
from uflviz.layers.synthesis import ACTIVE_SHARE, Synthesis
from uflviz.training.experiment import Walkthrough
from uflviz.training.scene import Probe, Scene

_PHOTO_SIDE = 512  # pixels: more than the panel can show
_PHOTO_PATCHES = 64  # along a side, at most
_FRAME_EFFORT = 6e8  # multiplications that are solved for one frame
_EVERY_COUNT_UNTIL = 24  # bases a patch; later frames of a photo add several at once


def _model(scene: Scene) -> Synthesis:
    assert isinstance(scene.model, Synthesis)
    return scene.model


def _bases(count: int) -> str:
    return "1 basis" if count == 1 else f"{count} bases"


def _percent(residual: Array, start: Array) -> float:
    """The squared error, against that before the first basis."""
    before = float(np.vdot(start, start))
    return 100 * float(np.vdot(residual, residual)) / before if before else 0.0


def _lit(scene: Scene, weights: Array) -> Array | None:
    """None where the mosaic shows something other than the bases."""
    bases_shown = np.array_equal(scene.filters.reshape(len(scene.filters), -1), _model(scene).A)
    return weights / (weights.max() or 1) if bases_shown else None


def patch_frames(scene: Scene, probe: Probe) -> Iterator[Page]:
    model, x = _model(scene), scene.input(probe)
    level, ((units,), (codes,)) = float(model.offset(x)[0, 0]), model.ranked(x)
    start = x[0] - level
    parts = (codes[:, None] * model.A[units])[: np.count_nonzero(codes)]
    sums = np.vstack([np.zeros_like(x), parts.cumsum(0)])
    errors = np.array([_percent(start - built, start) for built in sums])
    large = int((np.linalg.norm(parts, axis=1) > ACTIVE_SHARE * np.linalg.norm(start)).sum())
    reach = float(np.abs(start).max()) or 1.0

    def tile(title: str, row: Array, grey: float = 0.0, reach: float = reach) -> Tiles:
        return Tiles(title, row.reshape(1, *scene.layout.shape), (grey - reach, grey + reach))

    def page(caption: str, added: Tiles, used: int) -> Page:
        lit = np.zeros(len(model.A))
        lit[units[: min(used, large)]] = 0.4
        lit[units[:large][used - 1 : used]] = 1
        pictures = [tile("Patch", x, level), added, tile("Sum so far", sums[used] + level, level)]
        chart = _error_chart("bases", np.arange(large + 1), errors[: large + 1], min(used, large))
        return Page(
            caption, [pictures, [tile("Residual", start - sums[used]), chart]], _lit(scene, lit)
        )

    begun = "the patch's mean brightness" if level else "flat grey"
    opening = f"The sum starts from {begun}; this patch draws on {large} of {_bases(len(model.A))}."
    faint = "This patch is so faint that every code is zero; try another."
    yield page(opening if len(parts) else faint, tile("No basis yet", sums[0]), 0)
    for used, (unit, code) in enumerate(zip(units[:large], codes, strict=False), 1):
        basis = model.A[unit]
        yield page(
            f"Adding basis {unit + 1} times {code:+.3g}, share {used} of {large}, takes the error "
            f"from {errors[used - 1]:.1f}% to {errors[used]:.1f}%.",
            tile(f"{code:+.3g} × basis {unit + 1}", basis, reach=float(np.abs(basis).max())),
            used,
        )
    if len(parts) > large:
        rest = f"What remains, {_bases(len(parts) - large)} with next to no share,"
        caption = f"{rest} takes the error to {errors[-1]:.1f}%."
        yield page(caption, tile("All the rest", sums[-1] - sums[large]), len(parts))


def _error_chart(x_label: str, counts: Array, errors: Array, marker: int) -> Chart:
    return Chart("Error", x_label, "% left", [Series("", counts, errors)], marker=marker)


@dataclass(frozen=True)
class _Photo:
    """A picture cut into patches that do not overlap."""

    patches: Array  # (count, pixels), row by row
    columns: int
    shape: tuple[int, ...]  # of a patch
    title: str

    @classmethod
    def of(cls, scene: Scene, probe: Probe) -> "_Photo":
        shape = scene.layout.shape
        height, width = shape[:2]
        fitting = [p for p in scene.data.pictures if len(shape) == 2 and min(p.shape) >= 4 * height]
        if not fitting:
            side = min(math.isqrt(len(scene.data.train.x)), max(1, 256 // max(8, *shape)))
            return cls(scene.examples(probe, side**2), side, shape, "Examples, side by side")
        picture = fitting[probe.example % len(fitting)]
        most = min(_PHOTO_SIDE, _PHOTO_PATCHES * height)
        rows, columns = np.minimum(picture.shape, most) // (height, width)
        top, left = (np.array(picture.shape) - (rows * height, columns * width)) // 2
        middle = picture[top : top + rows * height, left : left + columns * width]
        patches = middle.reshape(rows, height, columns, width).swapaxes(1, 2)
        return cls(patches.reshape(rows * columns, -1), columns, shape, "Photo, as prepared")

    def tiles(self, title: str, patches: Array, limits: tuple[float, float]) -> Tiles:
        cells = patches.reshape(-1, self.columns, *self.shape).swapaxes(1, 2).copy()
        picture = cells.reshape(1, -1, self.columns * self.shape[1], *self.shape[2:])
        return Tiles(title, picture, limits)


def photo_frames(scene: Scene, probe: Probe) -> Iterator[Page]:
    model, photo = _model(scene), _Photo.of(scene, probe)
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
        built = photo.tiles(f"{_bases(used)} a patch", x - residual, (black, white))
        left = photo.tiles("Residual", residual, ((black - white) / 2, (white - black) / 2))
        chart = _error_chart(
            "bases a patch", np.array([*errors]), np.array([*errors.values()]), used
        )
        usage = np.bincount(order[:, :used][S[:, :used] != 0], minlength=len(model.A))
        return Page(caption, [[whole, built], [left, chart]], _lit(scene, usage))

    size = max(1, int(_FRAME_EFFORT / model.effort))
    for first in range(0, len(x), size):
        rows = slice(first, first + size)
        order[rows], S[rows] = model.ranked(x[rows])
        add(rows, 0, 1)
        if rows.stop < len(x):
            yield page(f"Solved {rows.stop:,} of {len(x):,} patches; each shows its best basis.", 1)

    most, used = max(1, int(np.count_nonzero(S, axis=1).max())), 1
    while True:
        ending = " No patch uses more." if used == most else ""
        caption = f"With up to {_bases(used)} a patch, {errors[used]:.1f}% of the error is left."
        yield page(caption + ending, used)
        if used == most:
            return
        more = min(most, used + 1 if used < _EVERY_COUNT_UNTIL else used + used // 6)
        add(slice(None), used, more)
        used = more


WALKTHROUGHS = (
    Walkthrough("patch", "A patch, basis by basis", patch_frames, takes_drawing=True),
    Walkthrough("photo", "A whole photo", photo_frames),
)
