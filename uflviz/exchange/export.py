"""A run's results as files for other programs, chosen by suffix."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from uflviz import progress
from uflviz.analysis.images import picture
from uflviz.analysis.pages import Page, Tiles
from uflviz.exchange.matlab import write_mat
from uflviz.files import by_suffix, csv_bytes, replacing
from uflviz.reports.arrangement import PLAIN, Arrangement, arranged_tiles
from uflviz.reports.curves import curve_chart, curve_groups
from uflviz.reports.figures import draw_page
from uflviz.reports.paper import write_figure
from uflviz.runs.history import thinned
from uflviz.runs.record import Record

_SIDE = 720  # pixels that a mosaic is enlarged to, at least
_MOSAICS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_FILM_SIDES = 400, 1200  # the least and the most
_FRAMES = 80
_FILM_MS, _LAST_FRAME_MS = 6000, 2000


def _write_mosaic(run: Record, file: BinaryIO, format: str, how: Arrangement = PLAIN) -> None:
    _write_tiles(arranged_tiles(run.scene(), how)[0], file, format)


def _write_tiles(tiles: Tiles, file: BinaryIO, format: str) -> None:
    if tiles.kind == "picture":  # exactly `display_network`'s picture, which has no captions
        tiles = replace(tiles, names=())
    picture(tiles, _SIDE).save(file, format, quality=97, subsampling=0)  # PNG ignores these


def export_tiles(tiles: Tiles, path: Path) -> None:
    """Write filters that belong to no run as `weights.jpg` has them."""
    with replacing(path) as file:
        _write_tiles(tiles, file, by_suffix(_MOSAICS, path))


def _write_gif(run: Record, file: BinaryIO) -> None:
    from PIL import Image, ImageOps

    states, frames = thinned(run.history.snapshots, math.inf, _FRAMES), []
    size = picture(run.scene().filter_tiles(), *_FILM_SIDES).size
    for index, state in enumerate(states):
        progress.report("Drawing the frames", index / len(states))
        # An earlier stage's mosaic may be of another size.
        frame = picture(run.scene(state).filter_tiles(), *_FILM_SIDES)
        frames.append(ImageOps.pad(frame, size, Image.Resampling.NEAREST))
    durations = [min(250, _FILM_MS // len(frames))] * (len(frames) - 1) + [_LAST_FRAME_MS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def _write_metrics(run: Record, file: BinaryIO) -> None:
    rows = run.history.rows
    metrics = dict.fromkeys(name for row in rows for name in row.metrics)
    lines: list[list[object]] = [["stage", "step", "seconds", *metrics, "iteration"]]
    for row in rows:
        if not row.step % 10_000:
            progress.report("Writing the metrics", row.step / len(rows))
        stage, values = run.stages[row.stage].name, map(row.metrics.get, metrics)
        lines.append([stage, row.step, f"{row.seconds:.6f}", *values, row.iteration])
    file.write(csv_bytes(lines))


def curves(run: Record) -> Page:
    """Return the window's charts, for every stage begun."""
    charts = [
        curve_chart(run, index, terms)
        for index, stage in enumerate(run.stages[: run.state.stage + 1])
        for terms in curve_groups(stage.terms)
    ]
    charts = [chart for chart in charts if len(chart.series[0].x)]
    caption = f"{run.experiment.title}, {run.preset}, seed {run.seed}: {run.layout.description}"
    return Page(caption, [charts[first : first + 3] for first in range(0, len(charts), 3)])


WRITERS: dict[str, Callable[[Record, BinaryIO], None]] = {
    **{suffix: partial(_write_mosaic, format=format) for suffix, format in _MOSAICS.items()},
    ".gif": _write_gif,
    ".svg": lambda run, file: draw_page(curves(run), file, "svg"),
    ".pdf": lambda run, file: write_figure(run.scene(), file, "pdf"),
    ".csv": _write_metrics,
    ".mat": write_mat,
}


def export(run: Record, path: Path, arrangement: Arrangement = PLAIN) -> None:
    """Write what the path's suffix names. Another thread may train the run meanwhile."""
    write, present = by_suffix(WRITERS, path), run.copy()
    present.scene()  # refuses a run that has not begun
    if format := _MOSAICS.get(path.suffix.lower()):
        write = partial(_write_mosaic, format=format, how=arrangement)
        if arrangement.order == "activity":
            present.source.load()
    with replacing(path) as file:
        write(present, file)
