"""Runs that nobody saved, kept so that closing, restarting or a crash does not lose them.

Each is NAME.npz, with a picture in NAME.png, a title in NAME.txt and its worth in NAME.json.
"""

import json
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from uflviz import process
from uflviz.analysis.images import thumbnail
from uflviz.errors import UflvizError
from uflviz.files import as_path, make_folder, replacing, write_file
from uflviz.runs import storage
from uflviz.runs.checkpoints import Checkpoints
from uflviz.runs.history import History
from uflviz.runs.record import Record

MOST_RUNS = 20
MOST_BYTES = 500e6
REAL_TIME = 3.0  # seconds of training from which a run that was never steered is kept
_STEERING_SECONDS = 1.0  # the worth of one change of settings, or of one drag of a slider
_PICTURE_SIDE = 240
_ABANDONED = 3600  # seconds after which a half-written file is surely left from a crash


@dataclass(frozen=True)
class Recent:
    """A kept run or sweep."""

    path: Path
    picture: Path
    title: str
    when: datetime
    worth: float  # the seconds that it would take to make again
    size: int  # in bytes

    @property
    def for_good(self) -> bool:
        return _marker(self.path).exists()


def keep_for_good(path: Path, wanted: bool = True) -> None:
    """Exempt a recent run or sweep from ever being removed, or end that exemption."""
    if wanted:
        write_file(_marker(path), b"")
    else:
        _marker(path).unlink(missing_ok=True)


def _marker(path: Path) -> Path:
    return path.with_name(f"{path.name}.keep")


def surplus(entries: Sequence[Recent], most: int) -> list[Recent]:
    """Return the entries to remove so that `most` remain, within MOST_BYTES.

    The newest stays, and then those of most worth; these first two stay whatever their size.
    Worth counts for less with age, or old entries would fill every place in the end.
    Entries that are kept for good take up no place.
    """

    def worth_now(entry: Recent) -> float:
        return entry.worth / (1 + abs(now - entry.when) / timedelta(weeks=1))

    now = datetime.now()
    counted = sorted((e for e in entries if not e.for_good), key=lambda e: e.when, reverse=True)
    removed, count, size = [], 0, 0
    for entry in counted[:1] + sorted(counted[1:], key=worth_now, reverse=True):
        if count < 2 or (count < most and size + entry.size <= MOST_BYTES):
            count, size = count + 1, size + entry.size
        else:
            removed.append(entry)
    return removed


def folder() -> Path:
    home = os.environ.get("UFLVIZ_HOME")
    return (as_path(home) if home else user_data_path("uflviz", appauthor=False)) / "recent"


def recent_runs() -> list[Recent]:
    """Return the kept runs, newest first."""
    found = []
    for path in folder().glob("[!.]*.npz"):  # macOS leaves a ._ twin on some disks
        with suppress(OSError, UflvizError):  # another window may be removing it
            title, file = path.with_suffix(".txt").read_text("utf-8", "replace"), path.stat()
            when, worth = datetime.fromtimestamp(file.st_mtime), _read_facts(path)["worth"]
            found.append(Recent(path, path.with_suffix(".png"), title, when, worth, file.st_size))
    return sorted(found, key=lambda recent: recent.when, reverse=True)


def keep(run: Record, path: Path | None = None) -> Path:
    """Add the run to the recent ones, or replace the one at `path`, and return its path."""
    run = run.copy()
    path = path or folder() / f"{run.experiment.name}-{secrets.token_hex(4)}.npz"
    make_folder(path.parent)
    source = run.source.origin.source
    data = source.name if isinstance(source, Path) else run.preset
    title = f"{run.experiment.title}, {data}, iteration {run.state.iteration:,}"
    with replacing(path.with_suffix(".png")) as file:
        thumbnail(run.filters, _PICTURE_SIDE, run.layout).save(file, "PNG")
    write_file(path.with_suffix(".txt"), title.encode())
    storage.save(run, path)
    _write_facts(run, path)
    with suppress(OSError, UflvizError):
        _make_room(run, path)
    return path


def rescue(run: Record, unwritten: bool = False) -> str:
    """Keep a run that is about to be lost, and return a sentence that says where, if that worked.

    If the user asked for a file that is `unwritten`, as on a full disk, it is kept for good.
    """
    with process.on_signals(lambda: None, "SIGINT"), suppress(UflvizError, MemoryError):
        path = keep(run)
        keep_for_good(path, unwritten)
        return f"What was learned so far is in {path}."
    return ""


def _paths(run: Record) -> list[History]:
    return [history for history in (run.history, *run.timeline.branches) if history.rows]


def _ends(run: Record) -> set[tuple[int, float]]:
    """Return the last step of each path with its training time, which together identify it."""
    return {(path.rows[-1].step, path.rows[-1].seconds) for path in _paths(run)}


def _worth(run: Record) -> float:
    """Return the seconds of the longest path, and more for each time that the run was steered."""
    steps = {event.step for path in _paths(run) for event in path.events}
    times_steered = sum(step - 1 not in steps for step in steps)  # a drag changes every step
    return max(seconds for _, seconds in _ends(run)) + _STEERING_SECONDS * times_steered


def _write_facts(run: Record, path: Path) -> dict[str, Any]:
    facts = {"worth": _worth(run), "ends": sorted(_ends(run))}
    with suppress(UflvizError):  # they can be worked out again
        write_file(path.with_suffix(".json"), json.dumps(facts).encode())
    return facts


def _read_facts(path: Path) -> dict[str, Any]:
    """Return a kept run's worth and ends. The run is opened only if their file is missing."""
    try:
        return dict(json.loads(path.with_suffix(".json").read_bytes()))
    except (OSError, ValueError):
        return _write_facts(storage.read(path), path)


def _make_room(run: Record, newest: Path) -> None:
    """Remove the earlier versions of this run, and then the surplus.

    A run that is reopened and trained on contains its earlier version. Many such versions of one
    long run would otherwise push out all other runs.
    """
    steps = {(row.step, row.seconds) for path in _paths(run) for row in path.rows}
    entries = recent_runs()
    earlier = [
        entry
        for entry in entries
        if entry.path != newest
        and not entry.for_good
        and steps.issuperset(map(tuple, _read_facts(entry.path)["ends"]))
    ]
    for entry in earlier + surplus([each for each in entries if each not in earlier], MOST_RUNS):
        for suffix in (".npz", ".png", ".txt", ".json") if entry.path != newest else ():
            entry.path.with_suffix(suffix).unlink(missing_ok=True)
    for partial in newest.parent.glob(".uflviz-*.part"):
        if time.time() - partial.stat().st_mtime > _ABANDONED:
            partial.unlink()


class Keeper:
    """Keeps one open run among the recent ones, once it has been steered or trained for a while."""

    def __init__(self, run: Record) -> None:
        self._run, self._kept = run, _ends(run)
        self._checkpoints = Checkpoints()
        self._path: Path | None = None  # once the run has been kept

    def tick(self) -> None:
        """Schedule a checkpoint. Call it after each step; it never waits, and never raises."""
        self._checkpoints.tick(self._keep)

    def close(self) -> None:
        """Keep the run now if it is worth it. Raise InputError if it cannot be written."""
        self._checkpoints.close()
        self._keep()

    def _keep(self) -> None:
        run = self._run.copy()
        worthwhile = any(path.events or path.rows[-1].seconds >= REAL_TIME for path in _paths(run))
        if worthwhile and _ends(run) != self._kept:
            self._path, self._kept = keep(run, self._path), _ends(run)
