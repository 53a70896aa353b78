"""A sweep on disk: a folder for each cell, a table, a picture, and a description of the sweep."""

import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uflviz import progress
from uflviz.analysis.images import thumbnail
from uflviz.arrays import Array
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.exchange.outputs import FILES
from uflviz.files import csv_bytes, make_folder, replacing, write_file
from uflviz.optim.stop import Stop
from uflviz.runs import storage
from uflviz.runs.record import Record
from uflviz.training.kinds import show

MANIFEST, TABLE, PICTURE = "sweep.json", "sweep.csv", "sweep.png"
_SIDE, _GAP, _LINE = 240, 16, 20  # pixels in the picture: a mosaic, a gap, a line of text

Grid = Mapping[str, Sequence[Any]]  # the values of each setting that varies


@dataclass(frozen=True)
class CellResult:
    """What one cell of a sweep has learned, or why it failed."""

    index: int  # in `Sweep.cells`
    folder: Path  # holds run.npz and the rest, unless the cell failed before its first step
    results: Mapping[str, float] = field(default_factory=dict)
    filters: Array | None = None
    error: str | None = None
    seconds: float | None = None
    stop_reason: str = "failed"
    layout: Layout | None = None  # of the cell's examples


def cells_of(grid: Grid) -> list[dict[str, Any]]:
    """Return every combination of the grid's values. The last setting varies fastest."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


class SweepFolder:
    """The files of one sweep, and the results of the cells that have been read or added."""

    def __init__(self, folder: Path, grid: Grid) -> None:
        self._folder, self.grid, self._cells = folder, grid, cells_of(grid)
        self.results: dict[int, CellResult] = {}

    @classmethod
    def read(cls, folder: Path) -> "SweepFolder":
        """Return a sweep that is on disk, with the results of its finished cells."""
        grid = {
            name: [tuple(value) if isinstance(value, list) else value for value in values]
            for name, values in _manifest(folder).get("grid", ())
        }
        sweep = cls(folder, grid)
        if not sweep.read_finished():
            raise InputError(f"{folder} holds no finished cell of a sweep.")
        return sweep

    def require_own(self, identity: Mapping[str, Any]) -> None:
        """Refuse a folder in which this sweep would mix with other results."""
        remedy = "Choose another folder, or add --force to replace it."
        earlier = _manifest(self._folder)
        for name, value in json.loads(json.dumps(identity)).items() if earlier else ():
            if earlier.get(name) != value:
                raise InputError(
                    f"{self._folder} holds another sweep, with other {name} values. {remedy}"
                )
        ours = [self._folder / name for name in (MANIFEST, TABLE, PICTURE)]
        for path in () if earlier else (*ours, *map(self._cell_folder, range(len(self._cells)))):
            if path.exists():
                raise InputError(f"{self._folder} already holds {path.name}. {remedy}")

    def open(self, identity: Mapping[str, Any], force: bool) -> None:
        """Write the description of the sweep. With `force`, first remove the earlier cells."""
        names = [self._cell_folder(index).name for index in range(len(self._cells))]
        if force:
            self._clear({*names, *_manifest(self._folder).get("cells", ())})
        else:
            self.require_own(identity)
        make_folder(self._folder)
        manifest = json.dumps({**identity, "cells": names}, indent=2)
        write_file(self._folder / MANIFEST, manifest.encode() + b"\n")

    def _clear(self, cells: set[str]) -> None:
        """Remove the files that a sweep writes from the cells of these names, and no others."""
        for folder in [path for path in self._folder.glob("*") if path.name in cells]:
            with suppress(OSError):
                for name in reversed(FILES):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()

    def _cell_folder(self, index: int) -> Path:
        return self._folder / "_".join(
            f"{name}={show(x)}" for name, x in self._cells[index].items()
        )

    def read_finished(
        self, belongs: Callable[[int, Record], bool] = lambda index, run: True
    ) -> list[CellResult]:
        """Return the finished cells. Those that are incomplete, or met an error, are left out.

        Raise InputError if a cell holds a run of which `belongs(index, run)` is false. That run
        is no result of this sweep, and training the cell again would destroy it.
        """
        for index in range(len(self._cells)):
            progress.check()
            folder = self._cell_folder(index)
            try:
                run = storage.read(folder / "run.npz")
            except InputError:
                continue
            if not belongs(index, run):
                raise InputError(
                    f"The run in {folder} has been changed since the sweep trained it. Move that "
                    "folder away and the sweep trains the cell again, or add --force to replace "
                    "every cell."
                )
            with suppress(OSError, ValueError, KeyError):
                result = self._result(index, run)
                complete = run.state.finished and all((folder / name).exists() for name in FILES)
                if complete and result.stop_reason != "failed":
                    self.results[index] = result
        return list(self.results.values())

    def add(self, index: int, contents: Mapping[str, bytes]) -> CellResult:
        """Write the files of a cell that has been trained, and return its result."""
        make_folder(self._cell_folder(index))
        for name, content in contents.items():
            write_file(self._cell_folder(index) / name, content)
        with progress.controlled_by(progress.Control()):  # cancelling must not drop a finished cell
            self.results[index] = self._result(index, storage.read(self._cell_folder(index)))
        return self.results[index]

    def add_failure(self, index: int, error: str) -> CellResult:
        self.results[index] = CellResult(index, self._cell_folder(index), error=error)
        return self.results[index]

    def _result(self, index: int, run: Record) -> CellResult:
        """Return a cell's result. Raise ValueError if its summary is that of another run."""
        folder = self._cell_folder(index)
        summary = json.loads((folder / "summary.json").read_bytes())
        if (summary["steps"], summary["seconds"]) != (run.state.step, run.state.seconds):
            raise ValueError("the summary does not describe the run")
        results = {name: math.nan if x is None else x for name, x in summary["results"].items()}
        stop, seconds = summary["stop_reason"], summary["seconds"]
        error = summary["notice"] if stop in ("failed", Stop.NOT_FINITE) else None
        return CellResult(index, folder, results, run.filters, error, seconds, stop, run.layout)

    def write_overview(self) -> None:
        """Write the table and the picture of the results so far."""
        self._write_table()
        self._write_picture()

    def _write_table(self) -> None:
        done = [self.results[index] for index in sorted(self.results)]
        names = dict.fromkeys(name for cell in done for name in cell.results)
        rows: list[list[object]] = [
            [*self.grid, *names, "seconds", "stop_reason", "error", "folder"]
        ]
        for cell in done:
            values = *map(show, self._cells[cell.index].values()), *map(cell.results.get, names)
            rows.append([*values, cell.seconds, cell.stop_reason, cell.error, cell.folder.name])
        write_file(self._folder / TABLE, csv_bytes(rows))

    def _write_picture(self) -> None:
        """Draw the mosaics, with a column for each value of the last setting, or in a square."""
        from PIL import Image, ImageDraw, ImageFont

        count, font = len(self._cells), ImageFont.load_default(15)
        columns = len([*self.grid.values()][-1])
        if columns == count > 8 or (columns == 1 and count > 8):
            columns = math.ceil(math.sqrt(count))
        width, height = _SIDE + _GAP, _SIDE + _GAP + _LINE * (len(self.grid) + 1) + 4
        size = _GAP + columns * width, _GAP + math.ceil(count / columns) * height
        canvas = Image.new("RGB", size, "white")
        draw = ImageDraw.Draw(canvas)
        for index, cell in enumerate(self._cells):
            left, top = _GAP + index % columns * width, _GAP + index // columns * height
            result = self.results.get(index)
            if result is not None and result.filters is not None:
                canvas.paste(thumbnail(result.filters, _SIDE, result.layout), (left, top))
            else:
                draw.rectangle((left, top, left + _SIDE - 1, top + _SIDE - 1), "gainsboro")
            lines = [f"{name} = {show(value)}" for name, value in cell.items()]
            for row, line in enumerate([*lines, _outcome(result)]):
                colour = "black" if row < len(lines) else "dimgrey"
                draw.text((left, top + _SIDE + 4 + row * _LINE), line, colour, font)
        with replacing(self._folder / PICTURE) as file:
            canvas.save(file, "PNG")


def _manifest(folder: Path) -> dict[str, Any]:
    """Return the description of the sweep in a folder. It is empty if there is none."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _outcome(result: CellResult | None) -> str:
    """Return the last line of a cell's caption."""
    if result is None or result.error:
        return "failed" if result else "not trained yet"
    shown = [name for name in ("test_accuracy", "cost") if name in result.results]
    return ", ".join(f"{name.replace('_', ' ')} {result.results[name]:.4g}" for name in shown)
