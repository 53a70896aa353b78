"""A run's results as files for other programs, chosen by suffix."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from uflviz.analysis.mosaic import mosaic, to_bytes
from uflviz.analysis.units import dead_units
from uflviz.errors import InputError
from uflviz.runs.files import replacing
from uflviz.runs.run import Run

_SIDE = 720  # pixels that a mosaic is enlarged to, at least


def _write_mosaic(run: Run, file: BinaryIO, format: str, **options: int) -> None:
    from PIL import Image

    filters = run.filters
    pixels = to_bytes(mosaic(filters, dead=dead_units(filters)))
    zoom = -(-_SIDE // max(pixels.shape[:2]))
    Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)).save(file, format, **options)


def _write_jpeg(run: Run, file: BinaryIO) -> None:
    _write_mosaic(run, file, "JPEG", quality=97, subsampling=0)


def _write_metrics(run: Run, file: BinaryIO) -> None:
    rows = run.history.rows
    metrics = dict.fromkeys(name for row in rows for name in row.metrics)
    text = io.StringIO()
    writer = csv.DictWriter(text, ["stage", "step", "seconds", *metrics, "iteration"])
    writer.writeheader()
    for row in rows:
        place = {"stage": run.stages[row.stage].name, "step": row.step, "iteration": row.iteration}
        writer.writerow({**place, "seconds": f"{row.seconds:.6f}", **row.metrics})
    file.write(text.getvalue().encode())


WRITERS: dict[str, Callable[[Run, BinaryIO], None]] = {
    ".jpg": _write_jpeg,
    ".jpeg": _write_jpeg,
    ".png": lambda run, file: _write_mosaic(run, file, "PNG"),
    ".csv": _write_metrics,
}


def export(run: Run, path: Path) -> None:
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(
            f"Cannot export {path.name}: its suffix must be one of {' '.join(WRITERS)}"
        )
    with replacing(path) as file:
        write(run, file)
