"""What a sweep leaves on disk: a folder a cell, a table, a picture, and what sweep it was."""

import json
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.analysis.images import thumbnail
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.exchange.outputs import FILES
from uflviz.files import csv_bytes, make_folder, replacing, write_file
from uflviz.optim.stop import Stop
from uflviz.training.kinds import show

MANIFEST, TABLE, PICTURE = "sweep.json", "sweep.csv", "sweep.png"
_SIDE, _GAP, _LINE = 240, 16, 20  # pixels in the picture: a mosaic, a gap, a line of text


@dataclass(frozen=True)
class CellResult:
    index: int  # in `Sweep.cells`
    folder: Path  # holds run.npz and the rest, unless the cell failed before its first step
    results: Mapping[str, float] = field(default_factory=dict)
    filters: Array | None = None
    error: str | None = None
    seconds: float | None = None
    stop_reason: str = "failed"


class SweepFolder:
    def __init__(
        self,
        folder: Path,
        grid: Mapping[str, Sequence[object]],
        cells: Sequence[Mapping[str, Any]],
        unstated: Mapping[str, Any],
    ) -> None:
        """`unstated` are the values of any settings that are newer than the folder."""
        self._folder, self._grid, self._cells = folder, grid, cells
        self._unstated = json.loads(json.dumps({k: unstated[k] for k in unstated.keys() - grid}))
        self.results: dict[int, CellResult] = {}

    def require_own(self, identity: Mapping[str, Any]) -> None:
        """Refuse a folder in which this sweep would mix with other results."""
        remedy = "Choose another folder, or add --force to replace it."
        earlier = self._manifest()
        if isinstance(earlier.get("settings"), dict):
            earlier["settings"] = self._unstated | earlier["settings"]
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
        """With `force`, every cell is trained anew."""
        names = [self._cell_folder(index).name for index in range(len(self._cells))]
        if force:
            self._clear({*names, *self._manifest().get("cells", ())})
        else:
            self.require_own(identity)
        make_folder(self._folder)
        manifest = json.dumps({**identity, "cells": names}, indent=2)
        write_file(self._folder / MANIFEST, manifest.encode() + b"\n")

    def _manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self._folder / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _clear(self, cells: set[str]) -> None:
        """Removes only what a sweep writes."""
        for folder in [path for path in self._folder.glob("*") if path.name in cells]:
            with suppress(OSError):
                for name in reversed(FILES):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()

    def _cell_folder(self, index: int) -> Path:
        return self._folder / "_".join(
            f"{name}={show(x)}" for name, x in self._cells[index].items()
        )

    def finished(self) -> Iterator[CellResult]:
        """A cell whose files are incomplete, or which met an error, is to be done again."""
        for index in range(len(self._cells)):
            progress.check()
            try:
                result = self._read(index)
            except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
                continue
            if result.stop_reason != "failed" and all(
                (result.folder / name).exists() for name in FILES
            ):
                self.results[index] = result
        yield from list(self.results.values())

    def add(self, index: int, contents: Mapping[str, bytes]) -> CellResult:
        make_folder(self._cell_folder(index))
        for name, content in contents.items():
            write_file(self._cell_folder(index) / name, content)
        self.results[index] = self._read(index)
        return self.results[index]

    def add_failure(self, index: int, error: str) -> CellResult:
        self.results[index] = CellResult(index, self._cell_folder(index), error=error)
        return self.results[index]

    def _read(self, index: int) -> CellResult:
        folder = self._cell_folder(index)
        summary = json.loads((folder / "summary.json").read_bytes())
        with (folder / "run.npz").open("rb") as file:
            filters = np.load(file)["filters"]
        results = {name: math.nan if x is None else x for name, x in summary["results"].items()}
        stop = summary["stop_reason"]
        error = summary["notice"] if stop in ("failed", Stop.NOT_FINITE) else None
        return CellResult(index, folder, results, filters, error, summary["seconds"], stop)

    def write_overview(self) -> None:
        self._write_table()
        self._write_picture()

    def _write_table(self) -> None:
        done = [self.results[index] for index in sorted(self.results)]
        names = dict.fromkeys(name for cell in done for name in cell.results)
        rows: list[list[object]] = [
            [*self._grid, *names, "seconds", "stop_reason", "error", "folder"]
        ]
        for cell in done:
            values = *map(show, self._cells[cell.index].values()), *map(cell.results.get, names)
            rows.append([*values, cell.seconds, cell.stop_reason, cell.error, cell.folder.name])
        write_file(self._folder / TABLE, csv_bytes(rows))

    def _write_picture(self) -> None:
        """The last setting runs along the rows; one setting alone wraps round."""
        from PIL import Image, ImageDraw, ImageFont

        count, font = len(self._cells), ImageFont.load_default(15)
        columns = len([*self._grid.values()][-1])
        if columns == count > 8 or (columns == 1 and count > 8):
            columns = math.ceil(math.sqrt(count))
        width, height = _SIDE + _GAP, _SIDE + _GAP + _LINE * (len(self._grid) + 1) + 4
        size = _GAP + columns * width, _GAP + math.ceil(count / columns) * height
        canvas = Image.new("RGB", size, "white")
        draw = ImageDraw.Draw(canvas)
        for index, cell in enumerate(self._cells):
            left, top = _GAP + index % columns * width, _GAP + index // columns * height
            result = self.results.get(index)
            if result is not None and result.filters is not None:
                canvas.paste(thumbnail(result.filters, _SIDE), (left, top))
            else:
                draw.rectangle((left, top, left + _SIDE - 1, top + _SIDE - 1), "gainsboro")
            lines = [f"{name} = {show(value)}" for name, value in cell.items()]
            for row, line in enumerate([*lines, _outcome(result)]):
                colour = "black" if row < len(lines) else "dimgrey"
                draw.text((left, top + _SIDE + 4 + row * _LINE), line, colour, font)
        with replacing(self._folder / PICTURE) as file:
            canvas.save(file, "PNG")


def _outcome(result: CellResult | None) -> str:
    if result is None or result.error:
        return "failed" if result else "not trained yet"
    shown = [name for name in ("test_accuracy", "cost") if name in result.results]
    return ", ".join(f"{name.replace('_', ' ')} {result.results[name]:.4g}" for name in shown)
